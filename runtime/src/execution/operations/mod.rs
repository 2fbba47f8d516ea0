//! The meaning of those operations of the core IR that no protocol covers, as functions on values with no frame.

mod displays;
mod intrinsics;
mod loops;
mod patterns;
mod statements;

pub use displays::*;
pub use intrinsics::*;
pub use loops::*;
pub use statements::*;
