//! Running Python code.
//!
//! A [`Code`] with its globals is a [`Routine`]. At its first call that is decoded into one site per point of the core
//! IR, each with a handler. A [`Frame`] is then run by the routine's generic body, which calls those handlers for all
//! but the simplest operations, or by the interpreter, which calls them for everything.

mod entry;
mod evaluation;
mod frame;
pub mod generators;
mod handlers;
pub mod import;
mod interpreter;
mod objects;
pub mod operations;
pub(crate) mod record_methods;
mod routine;
mod signature;
mod site;
mod staging;
pub mod system;
mod unit;

pub use entry::{Entry, FunctionAddress, generic_entry};
pub use evaluation::{BUILTINS, CompileMode, CompileRequest, Compiler, SourceText};
pub use frame::{Frame, check_depth};
pub use generators::Generator;
pub use import::import_module;
pub use interpreter::run_in_namespace;
pub use objects::*;
pub use routine::Routine;
pub use signature::{Signature, call_function, call_releasing};
pub use system::{flush_output, main, report_unraisable, serve, sys_attribute, warn, without_lock};
pub use unit::{Unit, constant_value, program, source_text};

pub use crate::io::write_text;
