//! The runtime that every compiled program carries: one complete, generic meaning for each of Python's operations.
//!
//! [`core`] stores values, [`protocols`] operates on any of them, [`classes`] is the data model, and [`native`] says
//! how the built-in [`types`] and [`builtins`] are declared. [`execution`] runs Python code.

#![deny(unsafe_code)]

// The macros name this crate by its path, here as elsewhere.
extern crate self as nilpy_runtime;

pub mod builtins;
pub mod classes;
pub mod codecs;
pub mod core;
pub mod exceptions;
pub mod execution;
pub mod format;
pub mod io;
pub mod native;
pub mod process;
pub mod protocols;
pub mod system;
pub mod typed;
pub mod types;
pub mod unicode;

/// What nearly every file of built-ins needs.
pub mod prelude {
    pub use std::cell::{Cell, RefCell};

    pub use nilpy_abi::Tag;
    pub use nilpy_ir::core::{BinaryOp, CompareOp, UnaryOp};
    pub use nilpy_macros::{Trace, class, functions, methods, module};

    pub use crate::classes::Special;
    pub use crate::core::{
        ByteArray, Bytes, Class, Dict, Field, Global, Instance, List, PyResult, Raised, Ref, Set, Str, StrBuilder,
        Trace, Tuple, Value, View,
    };
    pub use crate::exceptions::{self, Catch, Throwable};
    pub use crate::native::{Args, FromArg, NativeClass};
    pub use crate::process::halt;
    pub use crate::protocols::*;
    pub use crate::{
        args, attribute_error, error, index_error, name, overflow_error, runtime_error, tuple, type_error, value_error,
        with_units,
    };
}
