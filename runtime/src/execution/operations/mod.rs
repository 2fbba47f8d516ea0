//! The meaning of those operations of the core IR that no protocol covers, as functions on values with no frame.

mod displays;
mod exceptions;
mod intrinsics;
mod loops;
mod patterns;

pub use displays::*;
pub use exceptions::*;
pub use intrinsics::*;
pub use loops::*;
