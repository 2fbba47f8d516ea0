//! Attributes by a computed name, as in `getattr(self, "visit_" + type(node).__name__)`.
//!
//! Ahead of such a lookup each class has a path of its own, on which the name is a constant.

use nilpy_abi::Tag;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::Constant;
use nilpy_ir::machine::Class;

use crate::inference::Atom;
use crate::program::Name;
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::data::Static;
use crate::specialise::state::{Content, Hold, Slot, Val};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn text_in(&self, slot: Slot) -> Option<Name> {
        match (self.content(slot), self.constant_in(slot)) {
            (Content::Static(Static::Text(text)), _) => Some(text),
            (_, Some(Constant::Str(text))) => Some(text.as_str().into()),
            _ => None,
        }
    }

    /// Gives what `compute` makes of known strings, if a lookup by name is near.
    pub(super) fn fold_text(&mut self, slots: &[Slot], compute: impl FnOnce(&[&str]) -> Option<String>) -> Flow<()> {
        let texts: Option<Vec<&str>> = slots.iter().map(|&slot| Some(self.text_in(slot)?.as_str())).collect();
        match texts.filter(|_| self.looks_up_soon()).and_then(|texts| compute(&texts)) {
            Some(text) => self.always(|s| Some(s.scratch(Val::known(Static::Text(text.into()))))),
            None => Some(()),
        }
    }

    /// `type(value)`
    pub(super) fn type_of(&mut self, value: Slot) -> Flow<Slot> {
        self.known_class_of(value, Self::any_type_of)?;
        self.any_type_of(value)
    }

    fn any_type_of(&mut self, value: Slot) -> Flow<Slot> {
        let words = self.words(&[value]);
        let [tag, payload] = self.primitive(Primitive::TypeOf, &words, Class::Word);
        Some(self.scratch(Val::variant(tag, payload, Tags::of(&[Tag::Class, Tag::LocalClass]), Hold::Owned)))
    }

    /// `otherwise` is for an instance of any other class. Goes on with what is no instance.
    fn known_class_of(&mut self, value: Slot, otherwise: impl FnOnce(&mut Self, Slot) -> Flow<Slot>) -> Flow<()> {
        let count = self.classes_in(value).len();
        if count == 0 || count > 1 && !self.looks_up_soon() {
            return Some(());
        }
        self.when_tagged(value, Tag::Instance, |s| {
            s.by_class(
                value,
                &[],
                |_, class| Some(class),
                |s, class| Some(s.scratch(Val::known(Static::Class(class)))),
            )?;
            otherwise(s, value)
        })
    }

    /// An instance's `__class__`, or a known class's `__name__`.
    pub(super) fn reflective_attribute(&mut self, object: Slot, name: Name) -> Flow<()> {
        match (name.as_str(), self.content(object)) {
            ("__class__", _) => {
                self.known_class_of(object, |s, _| s.generic_attribute(Primitive::GetAttribute, &[object], name))
            }
            ("__name__", Content::Static(Static::Class(class))) => self.always(|s| {
                s.data.rely_on_name(class);
                s.guard_class(class)?;
                let text = s.program[class.body()].code.name.as_str().into();
                Some(s.scratch(Val::known(Static::Text(text))))
            }),
            _ => Some(()),
        }
    }

    /// Runs `body` for each name that the value is expected to be. Goes on with any other.
    fn by_name(&mut self, slot: Slot, body: impl Fn(&mut Self, Name) -> Flow<Slot>) -> Flow<()> {
        if let Some(name) = self.text_in(slot) {
            return self.always(|s| body(s, name));
        }
        for &atom in self.guesses.atoms(self.path[slot].guess).iter() {
            let Atom::Text(name) = atom else { continue };
            let interned = self.scratch(Val::known(Static::Text(name)));
            let is_it = self.is_identical(slot, interned);
            self.when(is_it, |s| body(s, name))?;
        }
        Some(())
    }

    /// `getattr(object, name)`
    pub(super) fn get_by_name(&mut self, object: Slot, name: Slot) -> Flow<()> {
        self.by_name(name, |s, name| s.get_attribute(object, name))
    }

    /// `getattr(object, name, default)`, where the name was computed and is that of a method or of nothing.
    pub(super) fn method_or(&mut self, object: Slot, name: Slot, default: Slot) -> Flow<()> {
        let Content::Static(Static::Text(name)) = self.content(name) else { return Some(()) };
        if name.as_str().starts_with("__") || self.expected(object).tags.has(Tag::None) {
            return Some(());
        }
        let fallback = "__getattr__".into();
        let predict = |s: &Self, class| match s.member(class, name) {
            Member::Method(function) => Some(Some(function)),
            Member::Absent if s.is_plain_without(class, &[fallback]) => Some(None),
            _ => None,
        };
        self.by_class(object, &[name, fallback], predict, |s, found| {
            found.map_or(Some(default), |function| s.bind(function, object))
        })
    }

    /// `setattr(object, name, value)`
    pub(super) fn set_by_name(&mut self, object: Slot, name: Slot, value: Slot) -> Flow<()> {
        self.by_name(name, |s, known| {
            // What a property's setter returns must not become the result.
            if s.guesses.classes.keys().any(|&class| s.guesses.setter(class, known).is_some()) {
                return s.call_native(Static::Native("builtins.setattr".into()), &[object, name, value]);
            }
            s.set_attribute(object, known, value)
        })
    }
}
