//! Dispatch on the class of an instance.
//!
//! A class has its shape only while every lookup that we rely on finds what we predicted, so a guard on the shape is
//! the only check that a field, a method or an operator needs.

use nilpy_abi::Tag;
use nilpy_abi::layout::header;
use nilpy_abi::plan::{Found, Lookup};
use nilpy_ir::core::{Inst, Op, Point};
use nilpy_ir::machine::{Class, Condition, Relation, Width, WordOp};

use crate::inference::Atom;
use crate::inference::Type;
use crate::lowerings::signatures::MOST_CALLEES;
use crate::program::{ClassId, Name, Site};
use crate::representation::Tags;
use crate::shapes::{Member, class_member};
use crate::specialise::data::Static;
use crate::specialise::emit::{always, compare, equal, in_data};
use crate::specialise::state::Val;
use crate::specialise::state::{Computation, Content, Slot};
use crate::specialise::{Flow, Specialiser};

/// With more cases than this, the runtime's inline cache is as good.
const MOST_CASES: usize = 6;

/// The first and last of some consecutive shapes.
pub type Shapes = (u16, u16);

impl Specialiser<'_, '_> {
    pub(in crate::specialise) fn member(&self, class: ClassId, name: Name) -> Member {
        self.analyses.shapes.member(self.guesses, &self.analyses.attributes, class, name)
    }

    /// What an operator finds, which looks only at the class.
    pub(super) fn special(&self, class: ClassId, name: Name) -> Member {
        let info = &self.guesses.classes[&class];
        // `dataclass` adds comparisons.
        let is_record = info.mro.iter().any(|ancestor| self.guesses.classes[ancestor].is_record);
        let is_comparison = ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"].contains(&name.as_str());
        match class_member(self.guesses, &info.mro, name) {
            Member::Absent if is_record && is_comparison => Member::Unpredictable,
            member => member,
        }
    }

    pub(super) fn is_plain_without(&self, class: ClassId, names: &[Name]) -> bool {
        self.analyses.shapes.0.contains_key(&class)
            && names.iter().all(|&name| self.special(class, name) == Member::Absent)
    }

    /// Makes the class's shape depend on the lookup.
    pub(super) fn rely_on(&mut self, class: ClassId, name: Name, member: Member) {
        let Some(mut finds) = self.data.found(member, name) else { return };
        if let (Member::Copied(index, definer), Found::Copied(_)) = (member, finds) {
            self.rely_on(class, name, Member::Shared(definer));
            if self.analyses.options.faults.copy_without_proof {
                finds = Found::CopiedUnsoundly(index);
            }
        }
        self.data.rely_on(class, Lookup { name: name.to_string(), after: None, finds, table_entry: None });
    }

    /// Where nothing is known of a value, supposes that it is an instance of a class that has the attribute.
    pub(super) fn hint_by_attribute(&mut self, slot: Slot, name: Name) {
        if self.expected(slot).is_open && self.classes_in(slot).is_empty() && self.tags(slot).has(Tag::Instance) {
            for class in self.guesses.classes_with(name) {
                let (instance, guess) = (self.guesses.types.of(Atom::Instance(class)), self.path[slot].guess);
                self.path[slot].guess =
                    [instance, Type::UNKNOWN].into_iter().fold(guess, |all, ty| self.guesses.types.join(all, ty));
            }
        }
    }

    /// Stops expecting the classes that lack an attribute, as reading it would raise.
    pub(super) fn rule_out_lacking(&mut self, slot: Slot, name: Name) {
        let classes = self.classes_in(slot);
        let lacks = |&class: &ClassId| {
            self.is_plain_without(class, &["__getattr__".into()])
                && self.member(class, name) == Member::Absent
                && !self.guesses.may_gain_attribute(class, name)
        };
        let lacking: Vec<Atom> = classes.iter().copied().filter(lacks).map(Atom::Instance).collect();
        if (1..classes.len()).contains(&lacking.len()) && !self.catches_here() {
            self.path[slot].guess = self.guesses.types.filter(self.path[slot].guess, |atom| !lacking.contains(&atom));
        }
    }

    /// The classes of which the value is expected to be an instance.
    pub(super) fn classes_in(&self, slot: Slot) -> Vec<ClassId> {
        if let Some((_, object)) = self.as_virtual(slot) {
            return Vec::from_iter(object.class());
        }
        let atoms = self.guesses.atoms(self.path[slot].guess);
        let classes =
            atoms.iter().filter_map(|atom| if let Atom::Instance(class) = *atom { Some(class) } else { None });
        let known = self.content(slot).counted_payload().and_then(|payload| self.path.known.shapes_of(payload));
        let is_possible = |class: &ClassId| {
            let number = self.analyses.shapes.0.get(class).map(|shape| shape.number);
            known.is_none_or(|(first, last)| number.is_some_and(|number| (first..=last).contains(&number)))
        };
        if self.tags(slot).has(Tag::Instance) { classes.filter(is_possible).collect() } else { Vec::new() }
    }

    /// Gathers the expected classes into runs of shapes that have the same prediction. Also says whether that is all.
    pub(super) fn cases<P: PartialEq + Copy>(
        &self,
        slot: Slot,
        predict: impl Fn(&Self, ClassId) -> Option<P>,
    ) -> (Vec<(Shapes, P)>, bool) {
        let shapes = &self.analyses.shapes;
        let classes = self.classes_in(slot);
        let predicted = classes.iter().filter_map(|&class| Some((shapes.0.get(&class)?.number, predict(self, class)?)));
        let mut predicted: Vec<(u16, P)> = predicted.collect();
        predicted.sort_by_key(|&(number, _)| number);
        let is_all = predicted.len() == classes.len();
        let mut cases: Vec<(Shapes, P)> = Vec::new();
        for (number, prediction) in predicted {
            match cases.last_mut() {
                Some(((_, last), same))
                    if *same == prediction
                        && (*last + 1..number)
                            .all(|between| predict(self, shapes.class(between)) == Some(prediction)) =>
                {
                    *last = number;
                }
                _ => cases.push(((number, number), prediction)),
            }
        }
        (cases, is_all)
    }

    /// Whether the value can only be expected to be one of its guessed instances, or `None`.
    pub(super) fn is_only_instances(&self, slot: Slot) -> bool {
        let expected = self.expected(slot);
        let has_unknown = self
            .guesses
            .atoms(self.path[slot].guess)
            .iter()
            .any(|atom| matches!(atom, Atom::Unknown | Atom::Library(_)));
        let is_known = self.as_virtual(slot).is_some() || !has_unknown;
        is_known && !expected.is_open && expected.tags.within(Tags::of(&[Tag::Instance, Tag::None]))
    }

    /// Exits unless the class has its shape.
    pub(in crate::specialise) fn guard_class(&mut self, class: ClassId) -> Flow<()> {
        let word = self.data.class_header(class);
        if self.path.known.validate(word) {
            self.guard(Condition::Memory(Relation::NotEqual, Width::U16, in_data(word).plus(header::SHAPE), 0.into()))?;
        }
        Some(())
    }

    /// The shape of the value, or 0 if it is no instance.
    pub(super) fn shape_of(&mut self, slot: Slot) -> nilpy_ir::machine::Operand {
        let (is_instance, (tag, payload)) = (self.has_tags(slot, Tag::Instance.into()), self.parts(slot));
        self.path.known.result_of(Computation::Shape(tag, payload)).unwrap_or_else(|| {
            let [shape] = self.unless(is_instance.negated(), [(0.into(), Class::Word)], false, |s| {
                let address = s.at(payload, header::SHAPE);
                [s.load_changing(Width::U16, address)]
            });
            self.path.known.remember(Computation::Shape(tag, payload), shape);
            shape
        })
    }

    pub(in crate::specialise) fn has_shape(&mut self, slot: Slot, (first, last): Shapes) -> Condition {
        let payload = self.payload(slot);
        match self.path.known.shapes_of(payload) {
            Some((low, high)) if first <= low && high <= last => return always(true),
            Some((low, high)) if high < first || last < low => return always(false),
            _ => {}
        }
        if first == last && self.is(slot, Tag::Instance) && !self.frame().has_usual_case {
            return Condition::Memory(
                Relation::Equal,
                Width::U16,
                self.at(payload, header::SHAPE),
                i64::from(first).into(),
            );
        }
        let shape = self.shape_of(slot);
        if first == last {
            return equal(shape, i64::from(first));
        }
        let offset = self.word(WordOp::Subtract, shape, i64::from(first));
        compare(Relation::BelowEqual, offset, i64::from(last - first))
    }

    pub(in crate::specialise) fn learn_shapes(&mut self, slot: Slot, (first, last): Shapes) {
        self.refine(slot, Tag::Instance.into());
        let payload = self.payload(slot);
        let (low, high) = self.path.known.shapes_of(payload).unwrap_or((first, last));
        self.path.known.has_shapes(payload, (first.max(low), last.min(high)));
    }

    /// Runs `body` for each prediction among the expected classes, relying on their lookups of `names`. Goes on if
    /// anything else is expected.
    pub(super) fn by_class<P: PartialEq + Copy>(
        &mut self,
        slot: Slot,
        names: &[Name],
        predict: impl Fn(&Self, ClassId) -> Option<P>,
        mut body: impl FnMut(&mut Self, P) -> Flow<Slot>,
    ) -> Flow<()> {
        let (cases, is_all) = self.cases(slot, predict);
        if cases.is_empty() || cases.len() > self.most_cases() {
            return Some(());
        }
        let is_all = is_all && self.is_only_instances(slot);
        if is_all {
            self.narrow(slot, Tag::Instance)?;
        }
        for (index, &(shapes, prediction)) in cases.iter().enumerate() {
            self.rely_on_all(shapes, names);
            if self.as_virtual(slot).is_some() {
                self.guard_class(self.analyses.shapes.class(shapes.0))?;
                return self.always(|s| body(s, prediction));
            }
            let condition = self.has_shape(slot, shapes);
            self.case(condition, is_all && index + 1 == cases.len(), |s| {
                s.learn_shapes(slot, shapes);
                body(s, prediction)
            })?;
        }
        Some(())
    }

    /// A case that goes on to its own call saves a second dispatch, on the callee.
    pub(super) fn dispatches_call(&self) -> bool {
        let Some(Inst { op: Op::LoadMethod { .. }, dst, .. }) = self.program.instruction(self.site()) else {
            return false;
        };
        let call = self.called_soon(Site { point: Point(self.frame().point.0 + 1), ..self.site() });
        call == *dst && !self.is_cold()
    }

    pub(super) fn most_cases(&self) -> usize {
        if self.dispatches_call() || self.looks_up_soon() { MOST_CALLEES } else { MOST_CASES }
    }

    pub(super) fn rely_on_all(&mut self, (first, last): Shapes, names: &[Name]) {
        for class in (first..=last).map(|number| self.analyses.shapes.class(number)) {
            for &name in names {
                let member =
                    if name.as_str().starts_with("__") { self.special(class, name) } else { self.member(class, name) };
                self.rely_on(class, name, member);
            }
        }
    }

    /// Runs `body` for each expected class that the value may be, with the slot knowing it.
    pub(super) fn by_class_value(
        &mut self,
        slot: Slot,
        usable: impl Fn(&Self, ClassId) -> bool,
        mut body: impl FnMut(&mut Self, ClassId) -> Flow<Slot>,
    ) -> Flow<()> {
        let atoms = match self.content(slot) {
            Content::Static(Static::Class(class)) => [Atom::Class(class)].into(),
            Content::Variant { tags, .. } if tags.has(Tag::Class) => self.guesses.atoms(self.path[slot].guess),
            _ => return Some(()),
        };
        let classes = atoms.iter().filter_map(|atom| if let Atom::Class(class) = *atom { Some(class) } else { None });
        let classes: Vec<ClassId> =
            classes.filter(|&class| self.analyses.shapes.0.contains_key(&class) && usable(self, class)).collect();
        let is_all = classes.len() == atoms.iter().filter(|&&atom| atom != Atom::None).count();
        for (index, &class) in classes.iter().enumerate().take(if classes.len() > MOST_CASES { 0 } else { MOST_CASES })
        {
            let known = self.scratch(Val::known(Static::Class(class)));
            let is_it = self.is_identical(slot, known);
            self.case(is_it, is_all && index + 1 == classes.len(), |s| {
                s.guard_class(class).and_then(|()| body(s, class))
            })?;
        }
        Some(())
    }
}
