//! Operations on files by name.

use nilpy_runtime::codecs::decode_path;
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{FileNumber, OrRaise, Path, descriptor};
use rustix::fs::{self, Access, AtFlags, Gid, Mode, OFlags, Timespec, Timestamps, Uid};

use super::{Posix, Target, directory, link_flags};

pub fn permissions(mode: i32) -> Mode {
    Mode::from_bits_retain(mode as u32)
}

/// The two times of `utime`. `split` gives the whole seconds and the nanoseconds of one.
fn timestamps(pair: &Value, complaint: &str, split: impl Fn(&Value) -> PyResult<(i64, i64)>) -> PyResult<Timestamps> {
    let time = |value| split(value).map(|(tv_sec, tv_nsec)| Timespec { tv_sec, tv_nsec });
    match pair.exact::<Tuple>().map(|pair| &pair[..]) {
        Some([access, modification]) => {
            Ok(Timestamps { last_access: time(access)?, last_modification: time(modification)? })
        }
        _ => Err(type_error!("utime: {complaint}")),
    }
}

#[functions(FUNCTIONS)]
impl Posix {
    fn getcwdb() -> PyResult<Vec<u8>> {
        Ok(rustix::process::getcwd(Vec::new()).or_raise()?.into_bytes())
    }

    fn getcwd() -> PyResult<Ref<Str>> {
        Ok(decode_path(&Self::getcwdb()?))
    }

    fn chdir(#[named] path: Target) -> PyResult<()> {
        match path {
            Target::Path(path) => rustix::process::chdir(&path.bytes).or_raise_about(&[&path.object]),
            Target::Descriptor(fd) => Self::fchdir(FileNumber(fd)),
        }
    }

    fn fchdir(#[named] fd: FileNumber) -> PyResult<()> {
        rustix::process::fchdir(descriptor(fd.0)).or_raise()
    }

    fn access(
        #[named] path: Path,
        mode: i32,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
        #[default(false)] effective_ids: bool,
        #[default(true)] follow_symlinks: bool,
    ) -> bool {
        let flags = link_flags(follow_symlinks) | if effective_ids { AtFlags::EACCESS } else { AtFlags::empty() };
        fs::accessat(directory(dir_fd), &path.bytes, Access::from_bits_retain(mode as _), flags).is_ok()
    }

    #[alias("fchmod")]
    fn chmod(
        #[named] path: Target,
        mode: i32,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        match path {
            _ if !follow_symlinks => {
                Err(error!(NotImplementedError, "chmod: follow_symlinks unavailable on this platform"))
            }
            Target::Path(path) => fs::chmodat(directory(dir_fd), &path.bytes, permissions(mode), AtFlags::empty())
                .or_raise_about(&[&path.object]),
            Target::Descriptor(fd) => fs::fchmod(descriptor(fd), permissions(mode)).or_raise(),
        }
    }

    #[alias("fchown")]
    fn chown(
        #[named] path: Target,
        uid: i64,
        gid: i64,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let given = |id: i64| Some(id as u32).filter(|&id| id != u32::MAX);
        let (user, group) = (given(uid).map(Uid::from_raw), given(gid).map(Gid::from_raw));
        match path {
            Target::Path(path) => fs::chownat(directory(dir_fd), &path.bytes, user, group, link_flags(follow_symlinks))
                .or_raise_about(&[&path.object]),
            Target::Descriptor(fd) => fs::fchown(descriptor(fd), user, group).or_raise(),
        }
    }

    fn lchown(#[named] path: Path, uid: i64, gid: i64) -> PyResult<()> {
        Self::chown(Target::Path(path), uid, gid, None, false)
    }

    fn mkdir(
        #[named] path: Path,
        #[default(0o777)] mode: i32,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::mkdirat(directory(dir_fd), &path.bytes, permissions(mode)).or_raise_about(&[&path.object])
    }

    fn mkfifo(
        #[named] path: Path,
        #[default(0o666)] mode: i32,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::mkfifoat(directory(dir_fd), &path.bytes, permissions(mode)).or_raise()
    }

    fn rmdir(
        #[named] path: Path,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::unlinkat(directory(dir_fd), &path.bytes, AtFlags::REMOVEDIR).or_raise_about(&[&path.object])
    }

    #[alias("remove")]
    fn unlink(
        #[named] path: Path,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::unlinkat(directory(dir_fd), &path.bytes, AtFlags::empty()).or_raise_about(&[&path.object])
    }

    #[alias("replace")]
    fn rename(
        #[named] src: Path,
        dst: Path,
        #[keyword]
        #[none]
        src_dir_fd: Option<i32>,
        #[none] dst_dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::renameat(directory(src_dir_fd), &src.bytes, directory(dst_dir_fd), &dst.bytes)
            .or_raise_about(&[&src.object, &dst.object])
    }

    fn link(
        #[named] src: Path,
        dst: Path,
        #[keyword]
        #[none]
        src_dir_fd: Option<i32>,
        #[none] dst_dir_fd: Option<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        // With no directory CPython calls `link`, which never follows.
        let flags = if follow_symlinks && src_dir_fd.or(dst_dir_fd).is_some() {
            AtFlags::SYMLINK_FOLLOW
        } else {
            AtFlags::empty()
        };
        fs::linkat(directory(src_dir_fd), &src.bytes, directory(dst_dir_fd), &dst.bytes, flags)
            .or_raise_about(&[&src.object, &dst.object])
    }

    fn symlink(
        #[named] src: Path,
        dst: Path,
        _target_is_directory: Option<bool>,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<()> {
        fs::symlinkat(&src.bytes, directory(dir_fd), &dst.bytes).or_raise_about(&[&src.object, &dst.object])
    }

    fn readlink(
        #[named] path: Path,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult {
        Ok(path.like(
            fs::readlinkat(directory(dir_fd), &path.bytes, Vec::new()).or_raise_about(&[&path.object])?.as_bytes(),
        ))
    }

    #[alias("ftruncate")]
    fn truncate(#[named] path: Target, length: i64) -> PyResult<()> {
        match path {
            Target::Path(path) => fs::open(&path.bytes, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())
                .and_then(|file| fs::ftruncate(file, length as u64))
                .or_raise_about(&[&path.object]),
            Target::Descriptor(fd) => fs::ftruncate(descriptor(fd), length as u64).or_raise(),
        }
    }

    fn utime(
        #[named] path: Target,
        #[none] times: Option<&Value>,
        #[keyword] ns: Option<&Value>,
        #[none] dir_fd: Option<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let now = Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
        let times = match (times, ns) {
            (None, None) => Timestamps { last_access: now, last_modification: now },
            (Some(times), None) => timestamps(times, "'times' must be either a tuple of two ints or None", |time| {
                to_float(time).map(|time| (time.floor() as i64, ((time - time.floor()) * 1e9) as i64))
            })?,
            (None, Some(times)) => timestamps(times, "'ns' must be a tuple of two ints", |time| {
                time.to().map(|time: i64| (time.div_euclid(1_000_000_000), time.rem_euclid(1_000_000_000)))
            })?,
            _ => return Err(value_error!("utime: you may specify either 'times' or 'ns' but not both")),
        };
        match path {
            Target::Path(path) => fs::utimensat(directory(dir_fd), &path.bytes, &times, link_flags(follow_symlinks)),
            Target::Descriptor(fd) => fs::futimens(descriptor(fd), &times),
        }
        .or_raise()
    }

    fn umask(mask: i32) -> u32 {
        rustix::process::umask(permissions(mask)).bits()
    }
}
