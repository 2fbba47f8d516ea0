//! Dataclasses and enumerations, which a library completes at run time. A validity word vouches for what it did.

use nilpy_abi::Tag;
use nilpy_abi::layout::{instance, variant};
use nilpy_abi::plan::Known;
use nilpy_abi::plan::{Assumption, Filled};
use nilpy_abi::primitive::Primitive;
use nilpy_ir::core::{Collection, CompareOp};
use nilpy_ir::machine::{Class, Width};
use smol_str::SmolStr;

use super::comparisons::relation;
use crate::inference::{Atom, Place};
use crate::program::{ClassId, Name};
use crate::representation::Tags;
use crate::shapes::Member;
use crate::specialise::data::Static;
use crate::specialise::emit::{always, compare, equal, in_data};
use crate::specialise::state::{Cell, Content, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// Where a dataclass's constructor gets a field from.
#[derive(Clone, Copy)]
pub enum Source {
    Argument(usize),
    Default,
    /// A new, empty container.
    Empty(Collection, Tag),
}

impl Specialiser<'_, '_> {
    /// Binds a call of a dataclass whose constructor only stores its arguments.
    pub(super) fn record_sources(
        &self,
        class: ClassId,
        count: usize,
        keywords: &[SmolStr],
    ) -> Option<Vec<(Name, Source)>> {
        let mro = &self.guesses.classes[&class].mro;
        let is_simple = |ancestor: &ClassId| {
            !self.guesses.classes[ancestor].has_field_options && !self.program[ancestor.body()].has_pseudo_fields
        };
        let has_hook = self.guesses.definer(mro, "__post_init__".into()).is_some();
        let (fields, given) = (self.guesses.record_fields(class), count - keywords.len());
        let is_named_once = |keyword: &SmolStr| fields.iter().skip(given).any(|field| field.as_str() == keyword);
        (mro.iter().all(is_simple) && !has_hook && given <= fields.len() && keywords.iter().all(is_named_once))
            .then_some(())?;
        let source = |(index, &name): (usize, &Name)| {
            let named = keywords.iter().position(|keyword| keyword == name.as_str()).map(|position| given + position);
            matches!(self.member(class, name), Member::Field(_)).then_some(())?;
            if let Some(argument) = (index < given).then_some(index).or(named) {
                return Some((name, Source::Argument(argument)));
            }
            let default = self.guesses.of(Place::ClassAttribute(self.guesses.definer(mro, name)?, name));
            let is_made = self.guesses.classes[&self.guesses.definer(mro, name)?].has_other_factory;
            Some((
                name,
                match self.guesses.atoms(default)[..] {
                    _ if is_made => return None,
                    [Atom::List(_)] => Source::Empty(Collection::List, Tag::List),
                    [Atom::Dict(_)] => Source::Empty(Collection::Dict, Tag::Dict),
                    [Atom::Set(_)] => Source::Empty(Collection::Set, Tag::Set),
                    _ => Source::Default,
                },
            ))
        };
        fields.iter().enumerate().map(source).collect()
    }

    pub(super) fn construct_record(
        &mut self,
        class: ClassId,
        sources: &[(Name, Source)],
        arguments: &[Slot],
    ) -> Flow<Slot> {
        let fields = sources.iter().map(|&(name, source)| {
            let filled = match source {
                Source::Argument(_) => Filled::Given,
                Source::Default => Filled::Default(self.data.static_at(Static::Default(class, name))),
                Source::Empty(_, tag) => Filled::Empty(tag),
            };
            (name.to_string(), filled)
        });
        let fields = fields.collect();
        let record = self.data.static_at(Static::Class(class));
        self.assume(Assumption::RecordConstructor { class: record, fields });
        arguments.iter().try_for_each(|&slot| self.evaluate(slot).and_then(|()| self.expect(slot)))?;
        let mut values = Vec::new();
        for &(name, source) in sources {
            values.push(match source {
                Source::Argument(index) => arguments[index],
                Source::Default => {
                    let (address, mro) =
                        (in_data(self.data.static_at(Static::Default(class, name))), &self.guesses.classes[&class].mro);
                    let guess = self.guesses.of(Place::ClassAttribute(self.guesses.definer(mro, name)?, name));
                    self.load_cell(address, Cell::TupleItem, guess)?
                }
                Source::Empty(collection, _) => self.build(collection, &[])?,
            });
        }
        let instance = self.new_instance(class);
        let (id, _) = self.as_virtual(instance).expect("just made");
        for (&(name, _), value) in sources.iter().zip(values) {
            let Member::Field(index) = self.member(class, name) else { unreachable!("checked when binding") };
            self.path[Slot::Field(id, index as usize)] = self.pass(value);
            self.path.virtuals.get_mut(&id).expect("a live object").order.push(index);
        }
        Some(instance)
    }

    /// `Colour.RED`, where the slot is known to hold an enumeration.
    pub(super) fn enumeration_member(&mut self, object: Slot, name: Name) -> Option<Slot> {
        let Content::Static(Static::Enumeration(class)) = self.content(object) else { return None };
        self.guesses.enumeration_members(class).contains(&name).then_some(())?;
        let member = self.data.member(class, name);
        self.assume_enumeration(class, Some((name.to_string(), member)));
        Some(self.scratch(Val::known(Static::Member(class, name))))
    }

    fn assume_enumeration(&mut self, class: ClassId, member: Option<(String, u32)>) {
        let (record, is_integer) =
            (self.data.static_at(Static::Enumeration(class)), self.guesses.classes[&class].enumeration == Some(true));
        self.assume(Assumption::Enumeration { class: record, is_integer, member });
    }

    fn is_member_of(&mut self, slot: Slot, class: ClassId) -> nilpy_ir::machine::Condition {
        let (is_instance, payload) = (self.has_tags(slot, Tag::Instance.into()), self.payload(slot));
        let [own] = self.unless(is_instance.negated(), [(0.into(), Class::Word)], false, |s| {
            let address = s.at(payload, instance::CLASS);
            [s.load_changing(Width::U64, address)]
        });
        let record = self.scratch(Val::known(Static::Enumeration(class)));
        equal(own, self.payload(record))
    }

    /// Compares with a known member: by identity within its enumeration, and by value with an integer.
    pub(super) fn compare_with_member(&mut self, op: CompareOp, left: Slot, right: Slot) -> Flow<()> {
        for (member, other, is_swapped) in [(right, left, false), (left, right, true)] {
            let Content::Static(Static::Member(class, name)) = self.content(member) else { continue };
            let record = self.data.member(class, name);
            self.assume_enumeration(class, Some((name.to_string(), record)));
            if self.guesses.classes[&class].enumeration == Some(true) && self.expected(other).tags.has(Tag::Int) {
                self.when_tagged(other, Tag::Int, |s| {
                    let value = s.load(Class::Word, Width::U64, in_data(record).plus(variant::SIZE + variant::PAYLOAD));
                    let relation = if is_swapped { relation(op, false).swapped() } else { relation(op, false) };
                    let integer = s.payload(other);
                    s.flag(compare(relation, integer, value), false)
                })?;
            }
            if matches!(op, CompareOp::Equal | CompareOp::NotEqual) && self.tags(other).has(Tag::Instance) {
                let is_sibling = self.is_member_of(other, class);
                return self.when(is_sibling, |s| {
                    let is_same = equal(s.payload(other), s.payload(member));
                    s.flag(is_same, op == CompareOp::NotEqual)
                });
            }
        }
        Some(())
    }

    /// `member.value` and `member.name`, which `Enum` implements in Python.
    pub(super) fn member_property(&mut self, object: Slot, name: Name) -> Flow<()> {
        let [class] = self.classes_in(object)[..] else { return Some(()) };
        let is_inherited = self.guesses.definer(&self.guesses.classes[&class].mro, name).is_none();
        if !["value", "name"].contains(&name.as_str()) || !is_inherited || !self.guesses.is_known_enumeration(class) {
            return Some(());
        }
        self.load_enumeration(class);
        self.assume_enumeration(class, None);
        let is_member =
            if self.tags(object).meets(Tags::ANY) { self.is_member_of(object, class) } else { always(false) };
        self.when(is_member, |s| s.generic_attribute(Primitive::GetAttribute, &[object], format!("_{name}_").into()))
    }

    /// Checks the global that names an enumeration, which puts the class in its static.
    pub(super) fn load_enumeration(&mut self, class: ClassId) -> Val {
        let (body, record) = (&self.program[class.body()], self.data.static_at(Static::Enumeration(class)));
        let (module, name) = (self.program.module_index(body.module), body.code.name.to_string());
        self.assume(Assumption::Global { module, name, value: Known::First(record) });
        Val::known(Static::Enumeration(class))
    }
}
