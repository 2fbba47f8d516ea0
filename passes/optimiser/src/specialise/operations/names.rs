//! Globals and built-ins. One that is bound once to something known becomes that thing, behind a validity word.

use nilpy_abi::Tag;
use nilpy_abi::plan::{Assumption, Known};

use super::builtins::is_intrinsic;
use crate::inference::{Atom, Place};
use crate::program::{ModuleId, Name};
use crate::specialise::data::Static;
use crate::specialise::emit::{always, in_data};
use crate::specialise::state::{Cell, Content, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn load_global(&mut self, module: ModuleId, name: Name) -> Flow<Slot> {
        let (guess, is_bound) = (self.result_guess(), self.program.binds_global(module, name));
        let everywhere = if is_bound { self.guesses.of(Place::Global(module, name)) } else { guess };
        let (value, known) = match self.guesses.atoms(everywhere)[..] {
            [Atom::Literal(value)] if !self.program.reassigned_globals(module).contains(&name) => {
                (self.integer_constant(value), Known::Integer(value))
            }
            [Atom::Function(function)] if self.program[function].is_defined_once() => {
                self.known_static(Static::Function(function))
            }
            [Atom::Class(class)] if self.analyses.shapes.0.contains_key(&class) => {
                self.known_static(Static::Class(class))
            }
            [Atom::Class(class)] if self.guesses.is_known_enumeration(class) => {
                let enumeration = self.load_enumeration(class);
                (enumeration, Known::Static(self.data.static_at(Static::Enumeration(class))))
            }
            [Atom::Module(imported)] => self.known_static(Static::Module(imported)),
            [Atom::Library(path)] if is_intrinsic(path.as_str()) => self.known_static(Static::Native(path)),
            [Atom::NotImplemented] => (
                Val::singleton(Tag::NotImplemented),
                self.known_static(Static::Native("builtins.NotImplemented".into())).1,
            ),
            _ if !is_bound => self.known_static(Static::Unbound(module, name)),
            _ => {
                let slot = in_data(self.data.global(module, name));
                return self.load_cell(slot, Cell::Namespace, guess);
            }
        };
        self.assume(Assumption::Global {
            module: self.program.module_index(module),
            name: name.to_string(),
            value: known,
        });
        if let Content::Static(function @ Static::Function(_)) = value.content {
            let record = self.data.static_at(function);
            let word = self.data.assumption(Assumption::Intact(record));
            self.path.known.validate(word);
        }
        Some(self.scratch(value))
    }

    fn known_static(&mut self, value: Static) -> (Val, Known) {
        let offset = self.data.static_at(value);
        let known = match value {
            Static::Native(path) => Known::Native(offset, path.to_string()),
            Static::Module(module) => Known::Module(offset, self.program.module_index(module)),
            Static::Unbound(..) => Known::First(offset),
            _ => Known::Static(offset),
        };
        (Val::known(value), known)
    }

    /// An attribute of a module that compiled code knows, if it is worth knowing too.
    pub(super) fn module_attribute(&mut self, object: Slot, name: Name) -> Option<Flow<Slot>> {
        match self.content(object) {
            Content::Static(Static::Module(module)) if self.program.binds_global(module, name) => {
                Some(self.load_global(module, name))
            }
            Content::Static(module @ Static::Native(path)) if path.as_str() == "math" => {
                let path = Name::from(format!("math.{name}"));
                let constant = match name.as_str() {
                    "pi" => Some(std::f64::consts::PI),
                    "tau" => Some(std::f64::consts::TAU),
                    "e" => Some(std::f64::consts::E),
                    "inf" => Some(f64::INFINITY),
                    _ => None,
                };
                let (value, known) = match constant {
                    Some(value) => (Val::float((value.to_bits() as i64).into()), Known::Float(value.to_bits())),
                    None if is_intrinsic(path.as_str()) => self.known_static(Static::Native(path)),
                    None => return None,
                };
                let module = self.data.static_at(module);
                self.assume(Assumption::ModuleAttribute { module, name: name.to_string(), value: known });
                Some(Some(self.scratch(value)))
            }
            _ => None,
        }
    }

    pub(super) fn store_global(&mut self, name: Name, value: Slot) -> Flow<Slot> {
        let module = self.program[self.frame().function].module;
        let slot = in_data(self.data.global(module, name));
        self.store_cell(slot, Cell::Namespace, value, self.guesses.of(Place::Global(module, name)), |_| {})?;
        self.none()
    }

    pub(super) fn is_builtin(&mut self, value: Slot, name: &str) -> Flow<Slot> {
        match self.content(value) {
            Content::Static(Static::Native(path)) => {
                self.flag(always(path.as_str().strip_prefix("builtins.") == Some(name)), false)
            }
            // The unfused form is right for any callee.
            _ => self.flag(always(false), false),
        }
    }
}
