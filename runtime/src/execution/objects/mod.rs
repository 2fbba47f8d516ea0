//! The Python objects that stand for code and for its running.

mod code;
mod frame;
mod function;
mod method;
mod module;
mod traceback;

pub use code::Code;
pub use frame::{FrameObject, current_globals, current_locals, implicit_super_arguments};
pub(super) use function::required;
pub use function::{Function, FunctionParts, make_function, run_class_body, stored_attributes};
pub use method::Method;
pub use module::Module;
pub(super) use traceback::add_traceback_entries;
pub use traceback::{SharedEntry, Traceback};
