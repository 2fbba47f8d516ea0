//! The `_io` module, `open`, `input`, and the standard streams.

mod base;
mod buffered;
mod bytes_io;
mod console;
mod file;
mod open;
mod text;

pub use self::console::{BUILTINS, standard_stream, write_text};
use crate::exceptions::{BlockingIOError, Exception, OSError, ValueError, restore_exception, take_exception};
use crate::prelude::*;

const DEFAULT_BUFFER_SIZE: usize = 8192;

pub struct UnsupportedOperation;

#[class("io.UnsupportedOperation", base = OSError, mixin = ValueError, members(), subclassable)]
impl UnsupportedOperation {}

pub struct Io;

#[module(
    "_io",
    include(open::FUNCTIONS),
    classes(
        BlockingIOError,
        UnsupportedOperation,
        base::IoBase,
        base::RawBase,
        base::BufferedBase,
        base::TextBase,
        buffered::Reader,
        buffered::Writer,
        buffered::Random,
        buffered::Pair,
        bytes_io::BytesIo,
        file::FileIo,
        text::NewlineDecoder,
        text::StringIo,
        text::Wrapper,
    )
)]
impl Io {
    #[constant]
    fn DEFAULT_BUFFER_SIZE() -> usize {
        DEFAULT_BUFFER_SIZE
    }

    fn text_encoding(encoding: Value, _stacklevel: Option<i32>) -> Value {
        if encoding.is_none() { "locale".into() } else { encoding }
    }
}

/// `open`, for the `builtins` module.
pub fn open_function() -> Value {
    (&open::FUNCTIONS[0]).into()
}

fn unsupported(what: &str) -> Raised {
    error!(UnsupportedOperation, "{what}")
}

fn closed_file() -> Raised {
    value_error!("I/O operation on closed file.")
}

fn is_closed(file: &Value) -> PyResult<bool> {
    match file.exact::<file::FileIo>() {
        Some(file) => Ok(file.descriptor().is_none()),
        None => get_optional_attr(file, name!("closed"))?.map_or(Ok(false), |closed| truth(&closed)),
    }
}

/// Runs `then` whatever came of `first`. If both fail, the first exception is the context of the second.
fn finally<T>(first: PyResult<impl Sized>, then: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let Err(Raised) = first else { return then() };
    let earlier = take_exception();
    if then().is_ok() {
        return Err(restore_exception(earlier));
    }
    let later = take_exception();
    Exception::link_context(&later, earlier);
    Err(restore_exception(later))
}

/// Appends ` name=...` for each of these attributes that the file has.
fn push_attributes(text: &mut StrBuilder, file: &Value, names: &[&Str]) -> PyResult<()> {
    for name in names {
        if let Some(value) = get_optional_attr(file, name).catch::<ValueError>()?.flatten() {
            write!(text, " {name}=");
            text.push_repr(&value)?;
        }
    }
    Ok(())
}

/// A file's `repr`, which `write` makes. It is an error for that to need the same `repr`.
fn describe(file: &Value, write: impl FnOnce(&mut StrBuilder) -> PyResult<()>) -> PyResult {
    let text = guarded_repr(file, "", write)?;
    if truth(&text)? {
        Ok(text)
    } else {
        Err(runtime_error!("reentrant call inside {}.__repr__", file.class().full_name()))
    }
}
