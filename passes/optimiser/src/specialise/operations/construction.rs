//! Calling a class that is known. The instance is not allocated until something needs its address.

use nilpy_abi::plan::Then;
use smol_str::SmolStr;

use crate::inference::Atom;
use crate::program::ClassId;
use crate::shapes::Member;
use crate::specialise::data::Static;
use crate::specialise::state::Kind;
use crate::specialise::state::{Slot, Val, Virtual};
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    pub(super) fn can_construct(&self, class: ClassId, arguments: &[Slot], keywords: &[SmolStr]) -> bool {
        let is_small = self.analyses.shapes.0[&class].fields.len() <= Virtual::MOST_FIELDS;
        let is_known = match self.initialiser(class) {
            Member::Method(_) => true,
            Member::Absent if self.guesses.record_fields(class).is_empty() => arguments.is_empty(),
            Member::Absent => self.record_sources(class, arguments.len(), keywords).is_some(),
            _ => false,
        };
        is_small && is_known && self.analyses.classrefs.is_plain(self.guesses, class)
    }

    /// `Absent` also where `dataclass` writes it.
    fn initialiser(&self, class: ClassId) -> Member {
        let (mro, name) = (&self.guesses.classes[&class].mro, "__init__".into());
        let definer = self.guesses.definer(mro, name);
        let mut before_definer = mro.iter().take_while(|&&ancestor| Some(ancestor) != definer);
        if before_definer.any(|ancestor| self.guesses.classes[ancestor].is_record) {
            Member::Absent
        } else {
            self.special(class, name)
        }
    }

    pub(super) fn new_instance(&mut self, class: ClassId) -> Slot {
        self.data.rely_on_construction(class);
        let fields = vec![Val::UNSET; self.analyses.shapes.0[&class].fields.len()];
        let instance = self.new_virtual(Kind::Instance(class), fields);
        self.path[instance].guess = self.guesses.types.of(Atom::Instance(class));
        instance
    }

    pub(super) fn construct(&mut self, class: ClassId, arguments: &[Slot], keywords: &[SmolStr]) -> Flow<Slot> {
        let initialiser = self.initialiser(class);
        if initialiser == Member::Absent && !self.guesses.record_fields(class).is_empty() {
            return self.construct_record(class, &self.record_sources(class, arguments.len(), keywords)?, arguments);
        }
        self.rely_on(class, "__init__".into(), initialiser);
        let instance = self.new_instance(class);
        let Member::Method(function) = initialiser else { return Some(instance) };
        let callee = self.scratch(Val::known(Static::Function(function)));
        self.invoke(function, callee, &[&[instance], arguments].concat(), keywords, Then::Construct(instance))
    }
}
