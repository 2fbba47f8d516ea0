//! The namespaces of the modules that have typed code.

use super::data;
use crate::execution::Unit;
use crate::prelude::*;

/// Called before the first run of an embedded module, whose namespace then holds its globals where typed code looks.
pub fn on_module_started(module: u32, globals: &Dict) {
    let Some(data) = data::get() else { return };
    for (offset, _, name) in data.plan.globals.iter().filter(|(_, own, _)| *own == module) {
        globals.adopt_slot(&Str::interned(name), data.slot(*offset));
    }
}

/// Those of its first run, which are the only ones that typed code is for.
pub fn globals(module: u32) -> Option<Ref<Dict>> {
    Unit::embedded(module).first_globals().map(Dict::to_ref)
}
