//! `stat` and its relatives.

use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;
use nilpy_runtime::system::{OrRaise, Path, descriptor};
use rustix::fs::{self, Stat};

use super::{Posix, Target, directory, link_flags};

struct_sequence!(
    Status,
    "os.stat_result",
    ["st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size", ".st_atime", ".st_mtime", ".st_ctime"],
    extra["st_atime", "st_mtime", "st_ctime", "st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blksize", "st_blocks", "st_rdev"]
);

struct_sequence!(
    VolumeStatus,
    "os.statvfs_result",
    ["f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_favail", "f_flag", "f_namemax"],
    extra["f_fsid"]
);

pub fn describe(it: &Stat) -> Value {
    let times = [(it.st_atime, it.st_atime_nsec), (it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec)];
    Status::make(
        &[
            &[
                it.st_mode.into(),
                it.st_ino.into(),
                it.st_dev.into(),
                it.st_nlink.into(),
                it.st_uid.into(),
                it.st_gid.into(),
                it.st_size.into(),
            ][..],
            &times.map(|(seconds, _)| seconds.into()),
            &times.map(|(seconds, nanoseconds)| (seconds as f64 + nanoseconds as f64 * 1e-9).into()),
            &times.map(|(seconds, nanoseconds)| (i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds)).into()),
            &[it.st_blksize.into(), it.st_blocks.into(), it.st_rdev.into()],
        ]
        .concat(),
    )
}

#[functions(FUNCTIONS)]
impl Posix {
    fn stat(
        #[named] path: Target,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult {
        let status = match &path {
            Target::Path(path) => fs::statat(directory(dir_fd), &path.bytes, link_flags(follow_symlinks)),
            Target::Descriptor(fd) => fs::fstat(descriptor(*fd)),
        };
        Ok(describe(&status.or_raise_about(&[&path.object()])?))
    }

    fn lstat(
        #[named] path: Path,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult {
        Self::stat(Target::Path(path), dir_fd, false)
    }

    fn fstat(#[named] fd: i32) -> PyResult {
        Ok(describe(&fs::fstat(descriptor(fd)).or_raise()?))
    }

    #[alias("fstatvfs")]
    fn statvfs(#[named] path: Target) -> PyResult {
        let status = match &path {
            Target::Path(path) => fs::statvfs(&path.bytes),
            Target::Descriptor(fd) => fs::fstatvfs(descriptor(*fd)),
        };
        let it = status.or_raise_about(&[&path.object()])?;
        let numbers = [
            it.f_bsize,
            it.f_frsize,
            it.f_blocks,
            it.f_bfree,
            it.f_bavail,
            it.f_files,
            it.f_ffree,
            it.f_favail,
            it.f_flag.bits(),
            it.f_namemax,
            it.f_fsid,
        ];
        Ok(VolumeStatus::make(&numbers.map(Value::from)))
    }

    fn major(device: i64) -> u32 {
        fs::major(device as u64)
    }

    fn minor(device: i64) -> u32 {
        fs::minor(device as u64)
    }

    fn makedev(major: i32, minor: i32) -> u64 {
        fs::makedev(major as u32, minor as u32)
    }
}
