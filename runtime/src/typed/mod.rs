//! What typed bodies need from the runtime.

use crate::prelude::*;

/// Something that typed code assumes has changed.
#[cold]
pub fn reset_assumptions() {}

/// A class statement or `type()` has made a class, and is about to call `__set_name__` and `__init_subclass__`.
pub fn on_class_created(_class: &Class) {}
