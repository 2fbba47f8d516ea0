//! What the built-ins and modules share in calling the operating system.

mod path;
pub mod raw;

use rustix::io::Errno;

pub use self::path::{Path, fspath};
pub use self::raw::descriptor;
use crate::core::state::poll;
use crate::exceptions::{OverflowError, os_error};
use crate::execution::without_lock;
use crate::prelude::*;

/// Makes a call that may wait, while other threads run. If a signal interrupts it, runs the handlers and tries again.
pub fn blocking<T>(mut call: impl FnMut() -> Result<T, Errno>) -> PyResult<Result<T, Errno>> {
    loop {
        match without_lock(&mut call) {
            Err(Errno::INTR) => poll()?,
            result => return Ok(result),
        }
    }
}

pub trait OrRaise<T>: Sized {
    /// Raises the `OSError`, naming these files.
    fn or_raise_about(self, files: &[&Value]) -> PyResult<T>;

    fn or_raise(self) -> PyResult<T> {
        self.or_raise_about(&[])
    }
}

impl<T, E: Into<std::io::Error>> OrRaise<T> for Result<T, E> {
    fn or_raise_about(self, files: &[&Value]) -> PyResult<T> {
        self.map_err(|error| os_error(error, files))
    }
}

/// A parameter that is a descriptor, or has a `fileno` method.
#[derive(Clone, Copy)]
pub struct FileNumber(pub i32);

impl FromArg<'_> for FileNumber {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        let number = match value.is_int() {
            true => value.clone(),
            false => match get_optional_attr(value, name!("fileno"))? {
                Some(method) => call(&method, &[])?,
                None => return Err(type_error!("argument must be an int, or have a fileno() method.")),
            },
        };
        match number.is_int().then(|| number.to()).ok_or_else(|| type_error!("fileno() returned a non-integer"))?? {
            number @ ..0 => Err(value_error!("file descriptor cannot be a negative integer ({number})")),
            number => Ok(Some(Self(number))),
        }
    }
}

/// A parameter that limits a read, unless it is `None` or negative.
#[derive(Clone, Copy, Default)]
pub struct Limit(pub Option<usize>);

impl Limit {
    pub fn most(self) -> usize {
        self.0.unwrap_or(usize::MAX)
    }
}

impl FromArg<'_> for Limit {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value {
            _ if value.is_none() => Ok(Some(Self(None))),
            _ if has_index(value) => Ok(Some(Self(to_index(value, OverflowError::class())?.try_into().ok()))),
            _ => Err(type_error!("argument should be integer or None, not '{}'", value.type_name())),
        }
    }
}

/// An empty buffer with room for that many bytes, which may be too many.
pub fn with_room(bytes: usize) -> PyResult<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(bytes).map_err(|_| exceptions::memory_error()).map(|()| buffer)
}

/// One `read` of at most that many bytes.
pub fn read(fd: i32, most: usize) -> PyResult<Result<Vec<u8>, Errno>> {
    let mut bytes = with_room(most)?;
    let outcome = blocking(|| {
        if most == 0 {
            rustix::io::read(descriptor(fd), &mut [0; 0])
        } else {
            rustix::io::read(descriptor(fd), rustix::buffer::spare_capacity(&mut bytes))
        }
    })?;
    Ok(outcome.map(|_| bytes))
}
