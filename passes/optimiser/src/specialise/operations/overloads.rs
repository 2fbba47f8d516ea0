//! Special methods that the user's classes define, and the order in which an operator tries them.

use nilpy_abi::Tag;
use nilpy_abi::plan::Then;
use nilpy_ir::core::BinaryOp;
use nilpy_ir::machine::{Relation, WordOp};

use crate::operators::binary_method;
use crate::program::FunctionId;
use crate::program::{ClassId, Name};
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::emit::compare;
use crate::specialise::state::Slot;
use crate::specialise::{Flow, Specialiser};

impl Specialiser<'_, '_> {
    /// Runs `body` for each definition of a special method among the expected classes.
    pub(super) fn by_special(
        &mut self,
        object: Slot,
        name: &str,
        body: impl FnMut(&mut Self, FunctionId) -> Flow<Slot>,
    ) -> Flow<()> {
        let name = Name::from(name);
        let predict =
            |s: &Self, class| if let Member::Method(function) = s.special(class, name) { Some(function) } else { None };
        self.by_class(object, &[name], predict, body)
    }

    /// Calls a special method of the expected classes that define it.
    pub(super) fn special_method(
        &mut self,
        object: Slot,
        name: &str,
        arguments: &[Slot],
        then: Then<Slot>,
    ) -> Flow<()> {
        let arguments = [&[object], arguments].concat();
        self.by_special(object, name, |s, function| s.invoke_static(function, &arguments, then))
    }

    pub(super) fn operator_method(&mut self, op: BinaryOp, in_place: bool, left: Slot, right: Slot) -> Flow<()> {
        let [plain, augmented] = ["", "i"].map(|prefix| Name::from(format!("__{prefix}{}__", binary_method(op))));
        let then = Then::Binary { op: op as u8, in_place, left, right };
        if in_place
            && self.classes_in(left).iter().any(|&class| matches!(self.special(class, augmented), Member::Method(_)))
        {
            return self.special_method(
                left,
                augmented.as_str(),
                &[right],
                Then::InPlace { op: op as u8, left, right },
            );
        }
        self.method_before_reflection(left, right, plain, in_place.then_some(augmented), then)
    }

    /// Calls the left operand's method, where the right is no instance of a subclass, which would go first.
    pub(super) fn method_before_reflection(
        &mut self,
        left: Slot,
        right: Slot,
        name: Name,
        absent: Option<Name>,
        then: Then<Slot>,
    ) -> Flow<()> {
        let predict = |s: &Self, class: ClassId| {
            let Member::Method(function) = s.special(class, name) else { return None };
            absent.is_none_or(|absent| s.special(class, absent) == Member::Absent).then_some((function, class))
        };
        let names: Vec<Name> = [name].into_iter().chain(absent).collect();
        let rights = self.classes_in(right);
        let inherits =
            |class: ClassId, heir: &ClassId| *heir != class && self.guesses.classes[heir].mro.contains(&class);
        if self.classes_in(left).iter().any(|&class| rights.iter().any(|heir| inherits(class, heir)))
            || self.expected(right).is_open
        {
            return Some(());
        }
        self.expect(right)?;
        self.by_class(left, &names, predict, |s, (function, class)| {
            s.guard_not_subclass(right, class)?;
            s.invoke_static(function, &[left, right], then)
        })
    }

    fn guard_not_subclass(&mut self, slot: Slot, class: ClassId) -> Flow<()> {
        if !self.tags(slot).has(Tag::Instance) || self.as_virtual(slot).is_some() {
            return Some(());
        }
        let is_unrelated = |s: &Self, other: ClassId| {
            (other == class || !s.guesses.classes[&other].mro.contains(&class)).then_some(())
        };
        let (cases, _) = self.cases(slot, is_unrelated);
        let is_instance = self.has_tags(slot, Tag::Instance.into());
        let Some(&(shapes, ())) = cases.first().filter(|_| cases.len() == 1) else {
            let shape = self.shape_of(slot);
            let mut is_fine = self.test(is_instance.negated());
            for ((first, last), ()) in cases {
                let offset = self.word(WordOp::Subtract, shape, i64::from(first));
                let is_within = self.test(compare(Relation::BelowEqual, offset, i64::from(last - first)));
                is_fine = self.word(WordOp::Or, is_fine, is_within);
            }
            return self.guard(self.is_nonzero(is_fine));
        };
        if self.is(slot, Tag::Instance) {
            let has_shape = self.has_shape(slot, shapes);
            self.guard(has_shape)?;
            self.learn_shapes(slot, shapes);
        } else {
            self.unless(is_instance.negated(), [], false, |s| {
                let has_shape = s.has_shape(slot, shapes);
                s.guard_in_place(has_shape);
                []
            });
        }
        Some(())
    }

    /// Exits unless the value is a scalar, or an instance of an expected class, none of which has those special methods.
    pub(super) fn guard_default_behaviour(&mut self, slot: Slot, names: &[Name]) -> Flow<()> {
        self.narrow(slot, Tags::of(&[Tag::None, Tag::Instance]))?;
        let (cases, _) = self.cases(slot, |s, class| s.is_plain_without(class, names).then_some(()));
        cases.iter().for_each(|&(shapes, ())| self.rely_on_all(shapes, names));
        if let Some((_, object)) = self.as_virtual(slot) {
            return self.guard_class(object.class().expect("an instance"));
        }
        let mut is_fine = self.has_tags(slot, Tag::None.into());
        for (shapes, ()) in cases {
            let has_shape = self.has_shape(slot, shapes);
            let (before, now) = (self.test(is_fine), self.test(has_shape));
            let either = self.word(WordOp::Or, before, now);
            is_fine = self.is_nonzero(either);
        }
        self.guard(is_fine)
    }
}
