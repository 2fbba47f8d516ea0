//! The built-in exceptions, and raising and catching them in native code.
//!
//! An exception is an [`Instance`](crate::core::Instance) whose first fields are `BaseException`'s members.

mod base;
mod detailed;
mod group;
mod os;
mod plain;
mod raise;
mod unicode;

pub use base::*;
pub use detailed::*;
pub use group::*;
pub use os::*;
pub use plain::*;
pub use raise::*;
pub use unicode::*;
