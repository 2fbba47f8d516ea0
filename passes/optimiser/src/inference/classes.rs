//! What a `class` statement makes: ancestors, and the records and enumerations that a library completes.

use super::Origin;
use super::{Atom, ClassGuesses, Guesses, Place, Type};
use crate::program::{ClassId, Name};

/// Bases that add nothing to how instances behave.
const NEUTRAL_BASES: [&str; 4] = ["builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"];

impl Guesses<'_> {
    pub(super) fn make_class(&mut self, body: Type, bases: Type, has_keywords: bool) -> Type {
        let [Atom::Function(body)] = self.atoms(body)[..] else { return Type::UNKNOWN };
        let class = body.as_class();
        if !self.classes.contains_key(&class) {
            let bases = match self.atoms(bases)[..] {
                [Atom::Record(origin, count)] => (0..count).map(|i| self.read(Place::Element(origin, i))).collect(),
                _ => vec![Type::UNKNOWN],
            };
            if bases.contains(&Type::NEVER) {
                return Type::NEVER;
            }
            let mut guesses = self.derive(class, &bases);
            guesses.has_metaclass |= has_keywords;
            guesses.has_own_instance_test |=
                has_keywords || self.program[body].stored_names.contains(&"__subclasshook__".into());
            self.classes.insert(class, guesses);
            self.reach(body);
            self.wake(Place::Classes);
        }
        self.atom(Atom::Class(class))
    }

    fn derive(&self, class: ClassId, bases: &[Type]) -> ClassGuesses {
        let mut derived = ClassGuesses { mro: vec![class], ..ClassGuesses::default() };
        for &base in bases {
            match self.atoms(base)[..] {
                [Atom::Class(base)] => {
                    // Keeping the last mention of a shared ancestor agrees with C3 on all but contrived hierarchies.
                    let base = &self.classes[&base];
                    derived.mro.retain(|ancestor| !base.mro.contains(ancestor));
                    derived.mro.extend(&base.mro);
                    derived.has_foreign_base |= base.has_foreign_base;
                    derived.has_metaclass |= base.has_metaclass;
                    derived.has_own_instance_test |= base.has_own_instance_test;
                    derived.container = derived.container.or(base.container);
                }
                [Atom::Library(name)] if NEUTRAL_BASES.contains(&name.as_str()) => {
                    derived.has_metaclass |= ["abc.ABC", "typing.Protocol"].contains(&name.as_str());
                    derived.has_own_instance_test |= name.as_str() == "typing.Protocol";
                }
                ref other => {
                    (derived.has_foreign_base, derived.has_metaclass, derived.has_own_instance_test) =
                        (true, true, true);
                    let is = |name: &str| other == [Atom::Library(name.into())];
                    let origin = Origin { function: class.body(), point: u32::MAX, part: 0 };
                    derived.container = is("builtins.list")
                        .then_some(Atom::List(origin))
                        .or(is("builtins.dict").then_some(Atom::Mapping(origin)));
                    derived.is_record |= is("typing.NamedTuple");
                    derived.enumeration =
                        (bases.len() == 1 && (is("enum.Enum") || is("enum.IntEnum"))).then(|| is("enum.IntEnum"));
                }
            }
        }
        derived
    }

    /// The container inside an instance whose class leaves the special method to it; or else the atom itself.
    pub(super) fn behind(&self, atom: Atom, method: &str) -> Atom {
        let Atom::Instance(class) = atom else { return atom };
        let class = &self.classes[&class];
        class.container.filter(|_| self.definer(&class.mro, method.into()).is_none()).unwrap_or(atom)
    }

    pub(super) fn instance_of(&mut self, class: ClassId) -> Type {
        if !std::mem::replace(&mut self.classes[&class].instantiated, true) {
            self.wake(Place::Classes);
        }
        self.atom(Atom::Instance(class))
    }

    /// The fields that a library's constructor fills, in the order of its parameters.
    pub fn record_fields(&self, class: ClassId) -> Vec<Name> {
        let records = self.classes[&class].mro.iter().rev().filter(|ancestor| self.classes[*ancestor].is_record);
        let mut fields = Vec::new();
        for name in records.flat_map(|ancestor| &self.program[ancestor.body()].annotated_names) {
            if !fields.contains(name) {
                fields.push(*name);
            }
        }
        fields
    }

    /// Whether compiled code may know the members, which it finds through the global of the class's name.
    pub fn is_known_enumeration(&self, class: ClassId) -> bool {
        let body = &self.program[class.body()];
        let global = self.of(Place::Global(body.module, body.code.name.as_str().into()));
        let compares = body.stored_names.iter().any(|name| super::calls::COMPARISONS.contains(&name.as_str()));
        self.classes[&class].enumeration.is_some()
            && self.program.is_made_once(class)
            && self.atoms(global)[..] == [Atom::Class(class)]
            && !compares
            && !body.stored_names.iter().any(|name| ["name", "value"].contains(&name.as_str()))
    }

    pub fn enumeration_members(&self, class: ClassId) -> Vec<Name> {
        let body = &self.program[class.body()];
        let is_method = |name: Name| body.nested.iter().any(|&method| self.program[method].code.name == name.as_str());
        let names =
            body.stored_names.iter().copied().filter(|&name| !name.as_str().starts_with('_') && !is_method(name));
        names.filter(|_| self.classes[&class].enumeration.is_some()).collect()
    }

    /// Whether `isinstance` is expected to go by the MRO alone. An abstract base class asks its descendants too.
    pub fn is_tested_by_mro(&self, class: ClassId) -> bool {
        let is_open = |heir: &ClassGuesses| {
            let hooks = ["__subclasshook__", "__bases__"].map(Name::from);
            heir.has_own_instance_test || hooks.iter().any(|hook| heir.class_writes.contains_key(hook))
        };
        !self.classes[&class].has_metaclass
            || !self.classes.values().filter(|heir| heir.mro.contains(&class)).any(is_open)
    }

    /// The first of `ancestors` whose body defines the attribute.
    pub fn definer(&self, ancestors: &[ClassId], name: Name) -> Option<ClassId> {
        ancestors.iter().copied().find(|ancestor| self.program[ancestor.body()].stored_names.contains(&name))
    }
}
