//! What the built-in types do in Python.

pub mod alias;
pub mod bytes;
pub mod cell;
pub mod complex;
pub mod dict;
pub mod float;
pub mod int;
pub mod iterators;
pub mod list;
pub mod mapping_proxy;
pub mod memoryview;
pub mod named_tuple;
pub mod namespace;
pub mod range;
pub mod set;
pub mod singletons;
pub mod slice;
pub mod str;
pub mod struct_sequence;
pub mod text;
pub mod tuple;
mod type_variables;
pub mod union;
pub mod weakref;
