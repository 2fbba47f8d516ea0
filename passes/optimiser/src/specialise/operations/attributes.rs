//! Reading and writing attributes: fields, properties, and the three lowerings of class attributes.

use nilpy_abi::Tag;
use nilpy_abi::layout::{instance, slot};
use nilpy_abi::plan::Cause;
use nilpy_abi::plan::Then;
use nilpy_abi::primitive::Primitive;
use nilpy_ir::machine::{Address, Class, Condition, Relation, Width, WordOp};

use crate::inference::{Place, Type};
use crate::program::{ClassId, Name};
use crate::representation::Tags;
use crate::shapes::{Member, class_member};
use crate::specialise::data::Static;
use crate::specialise::emit::{equal, in_data};
use crate::specialise::state::{Cell, Slot, Val};
use crate::specialise::{Flow, Specialiser};

/// Values that could have a `__get__` or a `__set__`.
const MAYBE_DESCRIPTORS: Tags =
    Tags::of(&[Tag::Builtin, Tag::Def, Tag::Closure, Tag::Object, Tag::Instance, Tag::Class, Tag::LocalClass]);

impl Specialiser<'_, '_> {
    pub(super) fn generic_attribute(&mut self, which: Primitive, slots: &[Slot], name: Name) -> Flow<Slot> {
        self.fall_back(slots)?;
        let arguments = self.attribute_arguments(slots, name);
        self.call_primitive(which, &arguments, Then::Nothing)
    }

    pub(super) fn attribute_arguments(&mut self, slots: &[Slot], name: Name) -> Vec<nilpy_ir::machine::Operand> {
        let mut arguments = self.words(slots);
        let site = in_data(self.data.attribute_site(name, self.site()));
        arguments.push(self.address_of(site));
        arguments
    }

    pub(super) fn get_attribute(&mut self, object: Slot, name: Name) -> Flow<Slot> {
        if let Some(result) = self.module_attribute(object, name) {
            return result;
        }
        if let Some(member) = self.enumeration_member(object, name) {
            return Some(member);
        }
        self.expect(object)?;
        self.complex_part(object, name.as_str())?;
        self.reflective_attribute(object, name)?;
        self.member_property(object, name)?;
        self.hint_by_attribute(object, name);
        self.rule_out_lacking(object, name);
        let predict = |s: &Self, class| {
            Some(s.member(class, name))
                .filter(|member| is_data(*member) || matches!(member, Member::Property(_) | Member::Method(_)))
        };
        self.by_class(object, &[name], predict, |s, member| match member {
            Member::Method(function) => s.bind(function, object),
            Member::Property(getter) => s.invoke_static(getter, &[object], Then::Nothing),
            _ => s.read_data(object, name, member, |_, value| Some(value)),
        })?;
        let on_class = |s: &Self, class| s.class_member(class, name);
        self.by_class_value(
            object,
            |s, class| matches!(on_class(s, class), Member::Shared(_) | Member::Method(_) | Member::StaticMethod(_)),
            |s, class| s.read_from_class(class, name),
        )?;
        self.generic_attribute(Primitive::GetAttribute, &[object], name)
    }

    /// What looking at the class itself finds.
    pub(super) fn class_member(&self, class: ClassId, name: Name) -> Member {
        let info = &self.guesses.classes[&class];
        // A record's class attributes are defaults, which a library may remove or replace.
        if self.guesses.record_fields(class).contains(&name) {
            Member::Unpredictable
        } else {
            class_member(self.guesses, &info.mro, name)
        }
    }

    pub(super) fn read_from_class(&mut self, class: ClassId, name: Name) -> Flow<Slot> {
        let member = match self.member(class, name) {
            literal @ Member::Literal(_) => literal,
            _ => self.class_member(class, name),
        };
        self.rely_on(class, name, member);
        match member {
            Member::Literal(value) => Some(self.scratch(Val::constant_int(value as i64))),
            Member::Shared(definer) => self.read_shared(definer, name),
            Member::Method(function) | Member::StaticMethod(function) => {
                Some(self.scratch(Val::known(Static::Function(function))))
            }
            _ => unreachable!("{member:?} is not read from a class"),
        }
    }

    /// Reads a field or a class attribute of an instance whose shape is known, and passes it to `use_it`.
    pub(super) fn read_data(
        &mut self,
        object: Slot,
        name: Name,
        member: Member,
        use_it: impl Fn(&mut Self, Slot) -> Flow<Slot>,
    ) -> Flow<Slot> {
        let guess = self.result_guess();
        let value = match (member, self.as_virtual(object).map(|(id, _)| id)) {
            (Member::Literal(value), _) => self.scratch(Val::constant_int(value as i64)),
            (Member::Shared(definer), _) => self.read_shared(definer, name)?,
            (Member::Field(index) | Member::Copied(index, _) | Member::Override(index, _), Some(id)) => {
                match (self.path[Slot::Field(id, index as usize)], member) {
                    (value, _) if !value.is_unset() => self.scratch(value.alias()),
                    (_, Member::Copied(_, definer) | Member::Override(_, definer)) => {
                        self.read_shared(definer, name)?
                    }
                    _ => return self.leave(Cause::Guard),
                }
            }
            (Member::Field(index) | Member::Copied(index, _), None) => {
                let field = self.field(object, index);
                let value = self.load_cell(field, Cell::Field { is_copy: false }, guess)?;
                if matches!(member, Member::Copied(..)) { self.not_a_descriptor(value)? } else { value }
            }
            (Member::Override(index, definer), None) => {
                let field = self.field(object, index);
                let is_set = Condition::Memory(Relation::NotEqual, Width::U8, field, (Tag::Unset as i64).into());
                self.when(is_set, |s| {
                    s.load_cell(field, Cell::Field { is_copy: false }, guess).and_then(|value| use_it(s, value))
                })?;
                self.read_shared(definer, name)?
            }
            _ => unreachable!("{member:?} is not data"),
        };
        use_it(self, value)
    }

    pub(super) fn field(&mut self, object: Slot, index: u32) -> Address {
        let payload = self.payload(object);
        self.at(payload, instance::FIELDS + index as i32 * slot::SIZE)
    }

    fn read_shared(&mut self, definer: ClassId, name: Name) -> Flow<Slot> {
        let address = in_data(self.data.class_slot(definer, name));
        let value = self.load_cell(address, Cell::Namespace, self.guesses.of(Place::ClassAttribute(definer, name)))?;
        self.not_a_descriptor(value)
    }

    /// A class with a shape has no descriptor methods.
    fn not_a_descriptor(&mut self, value: Slot) -> Flow<Slot> {
        let keeps = if self.expected(value).tags.has(Tag::Instance) { Tag::Instance.into() } else { Tags::NONE };
        self.narrow(value, Tags::ANY.without(MAYBE_DESCRIPTORS).with(keeps))?;
        if self.tags(value).has(Tag::Instance) && self.as_virtual(value).is_none() {
            let is_instance = self.has_tags(value, Tag::Instance.into());
            self.unless(is_instance.negated(), [], false, |s| {
                let shape = s.shape_of(value);
                s.guard_in_place(equal(shape, 0).negated());
                []
            });
        }
        Some(value)
    }

    pub(super) fn set_attribute(&mut self, object: Slot, name: Name, value: Slot) -> Flow<Slot> {
        self.evaluate(value)?;
        self.expect(value)?;
        self.expect(object)?;
        self.hint_by_attribute(object, name);
        let old = self.classes_in(object).into_iter().fold(self.guesses.of(Place::AnyField(name)), |all, class| {
            let (own, shared) = (
                self.guesses.of(Place::Field(class, name)),
                self.guesses.definer(&self.guesses.classes[&class].mro, name),
            );
            let copied = shared.map_or(Type::NEVER, |definer| self.guesses.of(Place::ClassAttribute(definer, name)));
            [own, copied].into_iter().fold(all, |all, ty| self.guesses.types.join(all, ty))
        });
        let old = if self.is_only_instances(object) { old } else { self.guesses.types.join(old, Type::UNKNOWN) };
        let predict = |s: &Self, class| match s.member(class, name) {
            _ if s.guesses.classes[&class].mro.iter().any(|ancestor| s.guesses.classes[ancestor].is_frozen) => None,
            Member::Field(index) | Member::Override(index, _) => Some(Member::Field(index)),
            Member::Property(_) => {
                s.guesses.setter(class, name).filter(|&setter| s.program[setter].is_defined_once()).map(Member::Setter)
            }
            copied @ Member::Copied(..) => Some(copied),
            _ => None,
        };
        for ((first, last), member) in self.cases(object, predict).0 {
            for class in (first..=last).map(|number| self.analyses.shapes.class(number)) {
                self.data.rely_on_plain_stores(class);
                if let Member::Setter(_) = member {
                    self.rely_on(class, name, member);
                }
            }
        }
        self.by_class(object, &[name], predict, |s, member| match member {
            Member::Setter(setter) => s.invoke_static(setter, &[object, value], Then::Nothing),
            Member::Field(index) | Member::Copied(index, _) => {
                s.write_field(object, index, member != Member::Field(index), value, old)
            }
            _ => unreachable!("{member:?} is not written"),
        })?;

        let is_data = !self.tags(value).meets(MAYBE_DESCRIPTORS) && !name.as_str().starts_with("__");
        self.by_class_value(
            object,
            |s, class| is_data && s.class_member(class, name) == Member::Shared(class),
            |s, class| {
                let address = in_data(s.data.class_slot(class, name));
                s.store_cell(
                    address,
                    Cell::Namespace,
                    value,
                    s.guesses.of(Place::ClassAttribute(class, name)),
                    |_| {},
                )?;
                s.none()
            },
        )?;
        self.generic_attribute(Primitive::SetAttribute, &[object, value], name)
    }

    fn write_field(&mut self, object: Slot, index: u32, is_copy: bool, value: Slot, old: Type) -> Flow<Slot> {
        if let Some(id) = self.as_virtual(object).map(|(id, _)| id).filter(|&id| !self.reaches(self.content(value), id))
        {
            let order = &mut self.path.virtuals.get_mut(&id).expect("a live object").order;
            if !order.contains(&index) {
                order.push(index);
            }
            let new = self.pass(value);
            let old = std::mem::replace(&mut self.path[Slot::Field(id, index as usize)], new);
            let old = self.scratch(old);
            self.release_replaced(old);
            return self.none();
        }
        let (field, payload) = (self.field(object, index), self.payload(object));
        self.store_cell(field, Cell::Field { is_copy }, value, old, |s| {
            let last = s.at(payload, instance::LAST_STAMP);
            let stamp = s.load(Class::Word, Width::U32, last);
            let stamp = s.word(WordOp::Add, stamp, 1);
            s.store(Width::U32, last, stamp);
            s.store(Width::U32, field.plus(slot::STAMP), stamp);
        })?;
        self.none()
    }
}

pub fn is_data(member: Member) -> bool {
    matches!(
        member,
        Member::Field(_) | Member::Copied(..) | Member::Override(..) | Member::Shared(_) | Member::Literal(_)
    )
}
