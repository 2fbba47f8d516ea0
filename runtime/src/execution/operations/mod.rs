//! The meaning of those operations of the core IR that no protocol covers, as functions on values with no frame.

mod displays;
mod statements;
mod intrinsics;
mod loops;
mod patterns;

pub use displays::*;
pub use statements::*;
pub use intrinsics::*;
pub use loops::*;
