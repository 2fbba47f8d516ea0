//! Gives a class the shape that the optimiser planned for it, for as long as the plan holds.

use nilpy_abi::layout::header;
use nilpy_abi::plan::{self, CodeRef, Found, Lookup};

use super::data::{self, Data};
use super::records::watched_lookup;
use crate::classes::{ClassMethod, MemberDescriptor, Object, Property, StaticMethod};
use crate::core::{ClassFlags, FieldName, Slot};
use crate::execution::Function;
use crate::prelude::*;

/// The plan for a `class` statement that has not run before.
#[derive(Clone, Copy)]
pub struct ClassPlan(&'static Data, &'static plan::Class);

impl ClassPlan {
    pub fn of(body: CodeRef) -> Option<Self> {
        let data = data::get()?;
        let plan = data.plan.classes.iter().find(|class| class.body == body)?;
        (!data.value(plan.record).is_set()).then_some(Self(data, plan))
    }

    /// The name of the class, if the plan is for a copy of it that is yet to be made.
    pub fn remade_as(self) -> Option<&'static str> {
        self.1.remade_as.as_deref()
    }

    /// Lays out a class that has only its base's fields so far. Its members are to take the fields of their names.
    pub fn lay_out(self, class: &Class, members: &[Ref<Str>]) {
        let Self(data, plan) = self;
        data.value(plan.record).set(Some(class.into()));
        for (offset, name) in &plan.slots {
            class.dict().adopt_slot(&Str::interned(name), data.slot(*offset));
        }
        let inherited = class.body().fields.borrow().clone();
        let field = |(index, name): (usize, &String)| {
            let name = Str::interned(name);
            FieldName {
                is_member: inherited.get(index).is_some_and(|field| field.is_member && field.name.is(&name)),
                name,
            }
        };
        let fields: Vec<FieldName> = plan.fields.iter().enumerate().map(field).collect();
        let count_members = |fields: &[FieldName]| fields.iter().filter(|field| field.is_member).count();
        let may_exist = |field: &FieldName| {
            field.is_member || class.has_flag(ClassFlags::DICT) || members.iter().any(|name| name.is(&field.name))
        };
        if count_members(&fields) == count_members(&inherited) && fields.iter().all(may_exist) {
            class.field_count.set(fields.len() as u32);
            class.body().fields.replace(fields);
        }
    }

    /// Called once the class has its MRO.
    pub fn give_shape(self, class: &Class) {
        let Self(data, plan) = self;
        let mut template = vec![None; plan.fields.len()];
        for lookup in &plan.lookups {
            if let Found::Copied(index) | Found::CopiedUnsoundly(index) = lookup.finds {
                template[index as usize] = class.lookup(&Str::interned(&lookup.name));
            }
        }
        class.body().template.replace(template);
        class.shape.set(plan.shape);
        if self.holds(class) {
            data.word(plan.header).set(new_header(plan.shape));
        } else {
            class.shape.set(0);
            self.clear_tables();
        }
    }

    fn clear_tables(self) {
        self.0.word(self.1.header).set(new_header(0));
        self.1.lookups.iter().filter_map(|lookup| lookup.table_entry).for_each(|entry| self.0.word(entry).set(0));
    }

    fn planned_class(self, shape: u16) -> Option<Value> {
        self.0.value(self.0.plan.classes[usize::from(shape) - 1].record).get()
    }

    fn holds(self, class: &Class) -> bool {
        let (plan, mro, fields) = (self.1, class.mro(), class.body().fields.borrow().clone());
        let is_planned =
            |ancestor: &Value, &shape| self.planned_class(shape).is_some_and(|planned| planned.is(ancestor));
        // Others, such as `ABC`, may be in between: the lookups below see what they add.
        let in_program =
            mro.iter().filter(|ancestor| self.0.plan.classes.iter().any(|other| is_planned(ancestor, &other.shape)));
        let has_mro = in_program.clone().count() == plan.ancestors.len()
            && in_program.zip(&plan.ancestors).all(|(ancestor, shape)| is_planned(ancestor, shape));
        let has_fields = plan.fields.iter().enumerate().all(|(index, name)| {
            fields
                .get(index)
                .is_some_and(|field| field.name.to_str() == *name && is_reached_directly(class, field, index))
        });
        let metaclass = class.as_value().class().to_ref();
        let is_plain = [Special::GetAttribute, Special::SetAttr]
            .iter()
            .all(|&special| metaclass.inherits(special, Class::class()))
            && class.inherits(Special::GetAttribute, Object::class())
            && (class.inherits(Special::SetAttr, Object::class()) || !plan.is_written)
            && [Special::Get, Special::Set, Special::Delete].iter().all(|&special| !class.has_special(special))
            && class.native_ancestor().is(Object::class());
        let is_constructed = class.inherits(Special::New, Object::class())
            && metaclass.inherits(Special::Call, Class::class())
            && !class.has_finalizer()
            && !class.has_flag(ClassFlags::ABSTRACT);
        let hides_its_class = mro
            .iter()
            .filter_map(Value::exact::<Class>)
            .any(|c| !c.is_native() && c.dict().get_str(name!("__class__")).is_some());
        let has_name = |name: &String| {
            let getter = |class: &Class| class.lookup(name!("__name__")).unwrap_or_default();
            *class.name() == **name && getter(&metaclass).is(&getter(Class::class()))
        };
        has_mro
            && plan.name.as_ref().is_none_or(has_name)
            && has_fields
            && is_plain
            && !hides_its_class
            && (is_constructed || !plan.is_constructed)
            && (!plan.is_tested || metaclass.is(Class::class()) || is_closed_abstract_base(class))
            && plan.lookups.iter().all(|lookup| self.finds(class, &metaclass, lookup).is_some())
    }

    /// Watches the slot, if its content matters.
    fn finds(self, class: &Class, metaclass: &Class, lookup: &Lookup) -> Option<()> {
        let (name, mro) = (Str::interned(&lookup.name), class.mro());
        let skipped = match lookup.after {
            Some(shape) => {
                mro.iter().position(|ancestor| self.planned_class(shape).is_some_and(|planned| planned.is(ancestor)))?
                    + 1
            }
            None => 0,
        };
        let mut ancestors =
            mro[skipped..].iter().filter_map(Value::exact::<Class>).filter(|ancestor| !ancestor.is_native());
        let slot: Option<&Slot> = ancestors.find_map(|ancestor| ancestor.dict().slot_if_set(&name));
        let has_unplanned_field = class.field_index(&name).is_some_and(|index| index >= self.1.fields.len());
        let is_on_metaclass = metaclass.lookup(&name).is_some_and(|attribute| is_data_descriptor(&attribute));
        (lookup.after.is_some() || !(has_unplanned_field || is_on_metaclass)).then_some(())?;

        let value = slot.and_then(Slot::get);
        let (function, id) = match lookup.finds {
            Found::Nothing => return value.is_none().then_some(()),
            Found::CopiedUnsoundly(_) => return Some(()),
            Found::Slot(offset) => {
                return slot.is_none_or(|slot| std::ptr::eq(slot, self.0.slot(offset))).then_some(());
            }
            Found::Copied(index) => {
                (value?.is(class.body().template.borrow()[index as usize].as_ref()?).then_some(None)?, 0)
            }
            Found::Integer(integer) => (value?.is(&Value::int(integer)).then_some(None)?, 0),
            Found::Method(id) => (value, id),
            Found::Getter(id) => (Some(value?.exact::<Property>()?.getter.get()), id),
            Found::Setter(id) => (Some(value?.exact::<Property>()?.setter.get()), id),
            Found::ClassMethod(id) => (Some(value?.exact::<ClassMethod>()?.function.get()), id),
            Found::StaticMethod(id) => (Some(value?.exact::<StaticMethod>()?.function.get()), id),
        };
        if let Some(function) = function {
            (function.tag() == Tag::Def && function.exact::<Function>()?.typed_id.get() == id).then_some(())?;
            lookup.table_entry.into_iter().for_each(|entry| self.0.word(entry).set(function.payload()));
        }
        slot?.watched.set(true);
        Some(())
    }
}

/// Whether its metaclass is `ABCMeta`, which finds nothing that it or a descendant has added to the MRO's answer.
fn is_closed_abstract_base(class: &Class) -> bool {
    let is_usual = |name: &str| {
        let method = watched_lookup(class.metaclass(), name).unwrap_or_default();
        let routine = method.exact::<Function>().map(|function| function.routine.get());
        routine.is_some_and(|it| it.module_name.exact() == Some(name!("abc")) && it.code.name.to_str() == name)
    };
    let has_hook = class.lookup(name!("__subclasshook__")).is_none_or(|hook| hook.as_builtin().is_none());
    ["__instancecheck__", "__subclasscheck__"].into_iter().all(is_usual)
        && !has_hook
        && !class.has_flag(ClassFlags::REGISTERS)
        && class.subclasses().iter().all(|subclass| is_closed_abstract_base(subclass))
}

fn new_header(shape: u16) -> u64 {
    1 << (8 * header::COUNT) | (Tag::Instance as u64) << (8 * header::TAG) | u64::from(shape) << (8 * header::SHAPE)
}

/// Whether no descriptor stands between an attribute's name and its field.
fn is_reached_directly(class: &Class, field: &FieldName, index: usize) -> bool {
    let attribute = class.lookup(&field.name);
    match attribute.as_ref().and_then(Value::exact::<MemberDescriptor>) {
        Some(member) => member.index_for(class) == Some(index),
        None => !field.is_member && !attribute.as_ref().is_some_and(is_data_descriptor),
    }
}

/// Takes the shape from a class that has just changed, and from its instances, unless the plan still holds.
pub fn recheck_class(class: &Class) {
    recheck_one(class);
    // An abstract base class answers for its descendants.
    if !class.metaclass().is(Class::class()) {
        class.mro().iter().skip(1).filter_map(Value::exact).for_each(recheck_one);
    }
}

fn recheck_one(class: &Class) {
    let Some(data) = data::get().filter(|_| class.shape.get() != 0) else { return };
    let plan = ClassPlan(data, &data.plan.classes[usize::from(class.shape.get()) - 1]);
    if !plan.holds(class) {
        Instance::forget_shape_everywhere(class.shape.replace(0));
        plan.clear_tables();
    }
}

pub fn recheck_all(data: &Data) {
    let classes = data.plan.classes.iter().filter_map(|class| data.value(class.record).get());
    classes.for_each(|class| class.exact().into_iter().for_each(recheck_one));
}
