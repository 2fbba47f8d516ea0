//! Operations on descriptors.

use std::io::IsTerminal;
use std::os::fd::IntoRawFd;

use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;
use nilpy_runtime::system::{self, FileNumber, OrRaise, Path, blocking, descriptor, raw};
use nilpy_runtime::types::bytes::Buffer;
use rustix::fs::{self, OFlags};
use rustix::io::{self, Errno, FdFlags};
use rustix::pipe::{PipeFlags, pipe_with};

use super::files::permissions;
use super::{Posix, directory};
use crate::c_library::dup2;

struct_sequence!(TerminalSize, "os.terminal_size", ["columns", "lines"]);

pub fn set_inheritable(fd: i32, is_inheritable: bool) -> Result<(), Errno> {
    io::fcntl_setfd(descriptor(fd), if is_inheritable { FdFlags::empty() } else { FdFlags::CLOEXEC })
}

fn size(length: isize) -> PyResult<usize> {
    usize::try_from(length).map_err(|_| Errno::INVAL).or_raise()
}

#[functions(FUNCTIONS)]
impl Posix {
    fn open(
        #[named] path: Path,
        flags: i32,
        #[default(0o777)] mode: i32,
        #[keyword]
        #[none]
        dir_fd: Option<i32>,
    ) -> PyResult<i32> {
        let flags = OFlags::from_bits_retain(flags as u32) | OFlags::CLOEXEC;
        let file = blocking(|| fs::openat(directory(dir_fd), &path.bytes, flags, permissions(mode)))?;
        Ok(file.or_raise_about(&[&path.object])?.into_raw_fd())
    }

    fn close(#[named] fd: i32) -> PyResult<()> {
        raw::close(fd).or_raise()
    }

    fn closerange(low: i32, high: i32) {
        (low.max(0)..high.min(crate::c_library::sysconf(libc::_SC_OPEN_MAX) as i32)).for_each(|fd| _ = raw::close(fd));
    }

    fn read(fd: i32, length: isize) -> PyResult<Vec<u8>> {
        system::read(fd, size(length)?)?.or_raise()
    }

    fn write(fd: i32, data: Buffer) -> PyResult<usize> {
        let data = data.snapshot();
        blocking(|| io::write(descriptor(fd), &data))?.or_raise()
    }

    fn pread(fd: i32, length: isize, offset: i64) -> PyResult {
        let mut bytes = vec![0; size(length)?];
        let count = blocking(|| io::pread(descriptor(fd), &mut bytes[..], offset as u64))?.or_raise()?;
        Ok(bytes[..count].into())
    }

    fn pwrite(fd: i32, data: Buffer, offset: i64) -> PyResult<usize> {
        let data = data.snapshot();
        blocking(|| io::pwrite(descriptor(fd), &data, offset as u64))?.or_raise()
    }

    fn lseek(fd: i32, position: i64, how: i32) -> PyResult<i64> {
        raw::seek(fd, position, how).or_raise()
    }

    fn dup(fd: i32) -> PyResult<i32> {
        Ok(io::fcntl_dupfd_cloexec(descriptor(fd), 0).or_raise()?.into_raw_fd())
    }

    fn dup2(#[named] fd: i32, fd2: i32, #[default(true)] inheritable: bool) -> PyResult<i32> {
        raw::checked(dup2(fd, fd2)).and_then(|_| set_inheritable(fd2, inheritable)).or_raise().map(|()| fd2)
    }

    fn pipe() -> PyResult<(i32, i32)> {
        Self::pipe2(libc::O_CLOEXEC)
    }

    fn pipe2(flags: i32) -> PyResult<(i32, i32)> {
        let (reader, writer) = pipe_with(PipeFlags::from_bits_retain(flags as u32)).or_raise()?;
        Ok((reader.into_raw_fd(), writer.into_raw_fd()))
    }

    fn fsync(#[named] fd: FileNumber) -> PyResult<()> {
        blocking(|| fs::fsync(descriptor(fd.0)))?.or_raise()
    }

    fn fdatasync(#[named] fd: FileNumber) -> PyResult<()> {
        blocking(|| fs::fdatasync(descriptor(fd.0)))?.or_raise()
    }

    fn isatty(fd: i32) -> bool {
        descriptor(fd).is_terminal()
    }

    fn device_encoding(#[named] fd: i32) -> Option<&'static str> {
        Self::isatty(fd).then_some("UTF-8")
    }

    fn get_terminal_size(#[default(1)] fd: i32) -> PyResult {
        let size = rustix::termios::tcgetwinsize(descriptor(fd)).or_raise()?;
        Ok(TerminalSize::make(&[size.ws_col.into(), size.ws_row.into()]))
    }

    fn get_inheritable(fd: i32) -> PyResult<bool> {
        Ok(!io::fcntl_getfd(descriptor(fd)).or_raise()?.contains(FdFlags::CLOEXEC))
    }

    fn set_inheritable(fd: i32, inheritable: bool) -> PyResult<()> {
        set_inheritable(fd, inheritable).or_raise()
    }

    fn get_blocking(fd: i32) -> PyResult<bool> {
        Ok(!fs::fcntl_getfl(descriptor(fd)).or_raise()?.contains(OFlags::NONBLOCK))
    }

    fn set_blocking(fd: i32, blocking: bool) -> PyResult<()> {
        io::ioctl_fionbio(descriptor(fd), !blocking).or_raise()
    }
}
