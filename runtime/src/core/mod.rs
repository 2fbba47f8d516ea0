//! Values and their memory: the one part of the object model that uses `unsafe`.
//!
//! Everything here belongs to the thread that holds the global lock. Releasing a value can run any Python code, so
//! no storage type releases one while it is half changed.

#![allow(unsafe_code)]

mod allocator;
pub mod audit;
mod bytes;
mod cell;
mod class;
pub mod collector;
mod dict;
mod dict_table;
mod header;
pub mod heap;
mod instance;
mod int;
mod intern;
mod list;
mod memory;
pub mod parking;
mod pool;
mod reference;
mod release;
mod set;
mod set_table;
pub mod state;
mod str;
mod str_builder;
mod trace;
mod tuple;
mod value;
mod weak;

pub use bytes::{ByteArray, Bytes};
pub use cell::{Field, Global, Slot, VariableCell};
pub(crate) use class::Answers;
pub use class::{Class, ClassBody, ClassFlags, FieldName};
pub use dict::Dict;
pub use dict_table::KeyHash;
pub use header::Header;
pub use instance::Instance;
pub use int::BigInt;
pub use intern::StaticName;
pub use list::List;
pub use reference::{HeapType, Payload, PayloadTable, Ref, TypedTable};
pub use release::{release, release_tagged, size_of_value};
pub use set::Set;
pub use str::{Str, Unit, Units, hash_bytes, seed_hashes};
pub use str_builder::StrBuilder;
pub use trace::{Probe, Trace, TraceField, TraceNothing, Visitor};
pub use tuple::Tuple;
pub use value::{Borrowed, BorrowedArray, PyResult, Raised, Value, ValueSlice, View};
pub use weak::Weak;
