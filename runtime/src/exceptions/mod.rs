//! The built-in exceptions, and raising and catching them in native code.
//!
//! An exception is an [`Instance`](crate::core::Instance) whose first fields are `BaseException`'s members.

mod base;
mod plain;
mod raise;

pub use base::*;
pub use plain::*;
pub use raise::*;
