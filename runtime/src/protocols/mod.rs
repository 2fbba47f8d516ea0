//! Python's operations on any value. Each takes a short cut for common built-in types, and otherwise goes by the
//! special methods of the value's class, native or not.

mod attribute;
mod attribute_cache;
mod call;
mod compare;
mod hash;
mod item;
mod iterate;
mod number;
mod plain;
mod subclass;
mod text;

pub use attribute::*;
pub use attribute_cache::*;
pub use call::*;
pub use compare::*;
pub use hash::*;
pub use item::*;
pub use iterate::*;
pub use number::*;
pub use plain::*;
pub use subclass::*;
pub use text::*;
