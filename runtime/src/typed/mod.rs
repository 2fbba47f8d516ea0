//! What typed bodies need from the runtime: their data, the checks behind their assumptions, their exits, and the
//! primitives that they call.

// These are entry points from machine code, whose types are laid out as `nilpy_abi` says.
#![allow(unsafe_code, improper_ctypes_definitions)]

mod assumptions;
mod classes;
mod data;
mod exits;
mod functions;
mod modules;
mod primitives;
mod records;
mod stack;
mod trace;
mod unwinding;

pub use self::assumptions::reset_assumptions;
pub use self::classes::{ClassPlan, recheck_class};
pub use self::data::{on_array_class_created, start};
pub use self::functions::{Typed, enter, on_function_created, planned_code};
pub use self::modules::on_module_started;
pub use self::stack::running_between;
