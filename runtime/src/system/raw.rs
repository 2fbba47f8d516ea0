//! Descriptors that a Python program holds as bare numbers.

#![allow(unsafe_code)]

use std::os::fd::BorrowedFd;

use rustix::io::Errno;

pub fn descriptor(fd: i32) -> BorrowedFd<'static> {
    // SAFETY: the Python program owns its descriptors, and the runtime keeps none of its own, so a stale number can
    // only give the error that the program would get in CPython. No process has a descriptor as high as the stand-in.
    unsafe { BorrowedFd::borrow_raw(if fd < 0 { i32::MAX } else { fd }) }
}

pub fn close(fd: i32) -> Result<(), Errno> {
    // SAFETY: as for `descriptor`.
    checked(unsafe { libc::close(fd) }).map(drop)
}

/// The result of a C function that returns -1 and sets `errno` when it fails.
pub fn checked<T: PartialEq + From<i8>>(result: T) -> Result<T, Errno> {
    if result == T::from(-1) {
        Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO))
    } else {
        Ok(result)
    }
}

/// `lseek`, with any `whence`.
pub fn seek(fd: i32, offset: i64, whence: i32) -> Result<i64, Errno> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::lseek(fd, offset, whence) })
}
