//! Imports, and the globals of modules.

use super::{Atom, Guesses, Place, Type};
use crate::program::{ModuleId, Name};

impl Guesses<'_> {
    pub(super) fn import(&mut self, name: &str, has_names: bool, level: u32) -> Type {
        let importer = self.program[self.site.function].module;
        let absolute = self.program.absolute_name(importer, name, level);
        let bound = if has_names { &absolute } else { absolute.split('.').next().unwrap_or_default() };
        self.atom(self.program.module_named(bound).map_or(Atom::Library(bound.into()), Atom::Module))
    }

    pub(super) fn module_attribute(&mut self, module: ModuleId, name: Name) -> Type {
        let submodule = self.program.module_named(&format!("{}.{name}", self.program.module(module).name));
        match submodule {
            Some(submodule) => self.atom(Atom::Module(submodule)),
            None => self.read(Place::Global(module, name)),
        }
    }

    pub(super) fn global(&mut self, name: Name) -> Type {
        let module = self.program[self.site.function].module;
        if self.program.binds_global(module, name) {
            self.read(Place::Global(module, name))
        } else {
            self.unbound_global(module, name)
        }
    }
}
