//! What typed bodies need from the runtime.

use crate::prelude::*;

/// Something that typed code assumes has changed.
#[cold]
pub fn reset_assumptions() {}

/// A class statement or `type()` has made a class, and is about to call `__set_name__` and `__init_subclass__`.
pub fn on_class_created(_class: &Class) {}

/// The program is about to start.
pub fn start() {}

/// The first run of an embedded module is about to start.
pub fn on_module_started(_module: u32, _globals: &Dict) {}

/// A `def` or `lambda` has made a function.
pub fn on_function_created(_function: &Ref<crate::execution::Function>) {}

/// Offers the frame, at an entry of its generic body, to the typed body of that number.
pub fn enter(_frame: &crate::execution::Frame, _function: u32) -> nilpy_abi::Flow {
    nilpy_abi::Flow::Next
}
