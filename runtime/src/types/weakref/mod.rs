//! Weak references.

use crate::prelude::*;

pub(crate) fn run_callback(_reference: &Value) {}
