//! The text streams.

mod codec;
mod newlines;
mod position;
mod string_io;
mod transfer;
mod wrapper;

pub use self::newlines::NewlineDecoder;
pub use self::string_io::StringIo;
pub use self::wrapper::Wrapper;
