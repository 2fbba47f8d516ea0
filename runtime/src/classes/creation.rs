//! The `class` statement and `type.__new__`.

use super::layout::best_base;
use super::mro::update_mro;
use super::{ClassMethod, GetSetDescriptor, MemberDescriptor, Object, StaticMethod, new_super};
use crate::core::{ClassBody, ClassFlags, FieldName, VariableCell};
use crate::exceptions::raise_from_pending;
use crate::execution::{self, Function};
use crate::prelude::*;
use crate::typed::ClassPlan;

/// Tells `type.__new__`, however many metaclasses come between, that the statement under way runs once.
static RUNS_ONCE: Global<Cell<bool>> = Global::new(Cell::new(false));

/// What the optimiser planned for the class that such a statement is about to make.
static PLAN: Global<Cell<Option<ClassPlan>>> = Global::new(Cell::new(None));

/// The `class` statement. `keywords` is a fresh dict, and `body` gives the `__class__` cell if there is one.
pub fn build_class(body: &Value, name: &Str, bases: &Tuple, keywords: Option<&Dict>, once: bool) -> PyResult {
    let resolved = resolve_bases(bases)?;
    let explicit = keywords.and_then(|keywords| keywords.remove_str(name!("metaclass")));
    let mut metaclass = explicit.unwrap_or_else(|| resolved.first().map_or(Class::class(), Value::class).into());
    if let Some(class) = metaclass.exact() {
        metaclass = most_derived_metaclass(class, &resolved)?.into();
    }
    let namespace = match get_optional_attr(&metaclass, name!("__prepare__"))? {
        Some(prepare) => call_with_dict(&prepare, args![&name.as_value(), &resolved.as_value()], keywords)?,
        None => Dict::new().into(),
    };
    if !namespace.class().has_special(Special::GetItem) {
        let owner = metaclass.exact().map_or("<metaclass>".into(), Class::full_name);
        return Err(type_error!("{owner}.__prepare__() must return a mapping, not {}", namespace.type_name()));
    }
    let cell = execution::run_class_body(body, &namespace)?;
    if !resolved.is(bases) {
        set_item(&namespace, &name!("__orig_bases__").as_value(), bases.into())?;
    }
    RUNS_ONCE.set(once);
    let plan = body.exact::<Function>().and_then(crate::typed::planned_code).and_then(ClassPlan::of).filter(|_| once);
    PLAN.set(plan.filter(|plan| plan.remade_as().is_none()));
    let class = call_with_dict(&metaclass, args![&name.as_value(), &resolved.as_value(), &namespace], keywords);
    RUNS_ONCE.set(false);
    PLAN.set(plan.filter(|plan| plan.remade_as().is_some()));
    check_class_cell(&cell, name, class?)
}

fn check_class_cell(cell: &Value, name: &Str, class: Value) -> PyResult {
    let Some(cell) = cell.exact::<VariableCell>().filter(|_| class.is_a::<Class>()) else { return Ok(class) };
    let definition = || Ok(format!("defining {} as {}", repr(&name.as_value())?, repr(&class)?));
    match cell.content.get() {
        Some(content) if content.is(&class) => Ok(class),
        Some(content) => Err(type_error!("__class__ set to {} {}", repr(&content)?, definition()?)),
        None => {
            Err(runtime_error!("__class__ not set {}. Was __classcell__ propagated to type.__new__?", definition()?))
        }
    }
}

fn mro_entries(base: &Value) -> PyResult<Option<Value>> {
    if base.is_a::<Class>() { Ok(None) } else { get_optional_attr(base, name!("__mro_entries__")) }
}

fn resolve_bases(bases: &Tuple) -> PyResult<Ref<Tuple>> {
    let (mut resolved, mut is_changed) = (Vec::new(), false);
    for base in bases.iter() {
        let Some(method) = mro_entries(base)? else {
            resolved.push(base.clone());
            continue;
        };
        let entries = call1(&method, &bases.as_value())?;
        resolved.extend_from_slice(
            entries.downcast::<Tuple>().ok_or_else(|| type_error!("__mro_entries__ must return a tuple"))?,
        );
        is_changed = true;
    }
    Ok(if is_changed { Tuple::from_vec(resolved) } else { bases.to_ref() })
}

fn most_derived_metaclass<'a>(metaclass: &'a Class, bases: &'a Tuple) -> PyResult<&'a Class> {
    bases.iter().map(Value::class).try_fold(metaclass, |winner, candidate| match winner.is_subclass(candidate) {
        true => Ok(winner),
        false if candidate.is_subclass(winner) => Ok(candidate),
        false => Err(type_error!(
            "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the \
             metaclasses of all its bases"
        )),
    })
}

/// `type.__new__(metaclass, name, bases, namespace, **keywords)`.
pub(super) fn create_class(metaclass: &Class, name: &Str, bases: &Tuple, namespace: &Dict, args: Args) -> PyResult {
    for base in bases.iter() {
        if mro_entries(base)?.is_some() {
            return Err(type_error!("type() doesn't support MRO entry resolution; use types.new_class()"));
        }
    }
    let winner = most_derived_metaclass(metaclass, bases)?;
    if !winner.is(metaclass) && !winner.inherits(Special::New, Class::class()) {
        return call_on(&get_attr(&winner.as_value(), name!("__new__"))?, &winner.as_value(), args);
    }
    let bases = if bases.is_empty() { Tuple::new([Object::class().into()]) } else { bases.to_ref() };
    let (base, dict) = (best_base(&bases)?, namespace.copy());
    let slots = Slots::read(name, &base, &bases, &dict)?;
    super::r#type::check_name(name)?;

    let plan = PLAN.take().filter(|plan| plan.remade_as().is_none_or(|planned| name == planned));
    let class = Class::allocate(
        &base,
        base.flags() & ClassFlags::INHERITED | slots.flags | ClassFlags::SUBCLASSABLE,
        RUNS_ONCE.take() || plan.is_some(),
    );
    class.metaclass.set(Some(winner.to_ref().leak()));
    let body = class.body.get_or_init(|| Box::new(ClassBody::new(name.to_ref(), Some(&base), bases.clone())));
    body.dict.get_or_init(|| dict.clone());
    class.field_count.set(base.field_count() as u32);
    complete_namespace(&class, &dict)?;
    plan.into_iter().for_each(|plan| plan.lay_out(&class, &slots.members));
    slots.install(&class, &dict);
    add_defaults(&dict);
    update_mro(&class)?;
    inherit_pattern_kind(&class);
    bases.iter().filter_map(Value::exact::<Class>).for_each(|base| base.add_subclass(&class));
    match plan {
        Some(plan) => plan.give_shape(&class),
        None => seed_fields(&class),
    }

    announce_names(&class)?;
    let class = Value::from(class);
    call_with(&get_attr(&new_super(&class, &class)?, name!("__init_subclass__"))?, args.skip(3))?;
    Ok(class)
}

/// What `__slots__`, or its absence, adds to the base's instances.
struct Slots {
    members: Vec<Ref<Str>>,
    flags: ClassFlags,
}

impl Slots {
    fn read(class_name: &Str, base: &Class, bases: &Tuple, dict: &Dict) -> PyResult<Self> {
        let native = base.native_ancestor();
        let is_variable = [Tuple::class(), Bytes::class(), crate::types::int::Int::class()]
            .iter()
            .any(|class| native.is_subclass(class));
        let allowed = ClassFlags::DICT | if is_variable { ClassFlags::empty() } else { ClassFlags::WEAKREF };
        let allowed = if base.is_subclass(Class::class()) { ClassFlags::empty() } else { allowed - base.flags() };
        let Some(declared) = dict.get_str(name!("__slots__")) else {
            return Ok(Self { members: Vec::new(), flags: allowed });
        };
        let declared = if declared.is_a::<Str>() { vec![declared] } else { collect(&declared)? };
        if !declared.is_empty() && (is_variable || base.is_subclass(Class::class())) {
            return Err(type_error!("nonempty __slots__ not supported for subtype of '{}'", base.full_name()));
        }
        let mut slots = Self { members: Vec::new(), flags: ClassFlags::empty() };
        for name in &declared {
            slots.add(name, class_name, allowed)?;
        }
        let is_implicit = |name: &Str| name == "__qualname__" || name == "__classcell__";
        if let Some(name) = slots.members.iter().find(|name| dict.get_str(name).is_some() && !is_implicit(name)) {
            return Err(value_error!("'{name}' in __slots__ conflicts with class variable"));
        }
        slots.members.sort_by(|left, right| Str::cmp(left, right));
        bases.iter().filter_map(Value::exact::<Class>).for_each(|other| slots.flags |= other.flags() & allowed);
        Ok(slots)
    }

    fn add(&mut self, name: &Value, class_name: &Str, allowed: ClassFlags) -> PyResult<()> {
        let text: &Str = name
            .downcast()
            .ok_or_else(|| type_error!("__slots__ items must be strings, not '{}'", name.type_name()))?;
        if !truth(&call_method(&text.as_value(), name!("isidentifier"), &[])?)? {
            return Err(type_error!("__slots__ must be identifiers"));
        }
        let (flag, refusal) = match &*text.to_str() {
            "__dict__" => (ClassFlags::DICT, "__dict__ slot disallowed: we already got one"),
            "__weakref__" => {
                (ClassFlags::WEAKREF, "__weakref__ slot disallowed: either we already got one, or __itemsize__ != 0")
            }
            text => {
                let owner = class_name.to_str();
                let owner = owner.trim_start_matches('_');
                let is_private = text.starts_with("__") && !text.ends_with("__") && !owner.is_empty();
                self.members.push(Str::interned(&if is_private { format!("_{owner}{text}") } else { text.into() }));
                return Ok(());
            }
        };
        if !(allowed - self.flags).contains(flag) {
            return Err(type_error!("{refusal}"));
        }
        self.flags |= flag;
        Ok(())
    }

    fn install(self, class: &Class, dict: &Dict) {
        for name in self.members {
            let index = class.field_index(&name).unwrap_or(class.field_count());
            if dict.get_str(&name).is_none() {
                dict.set_str(&name, MemberDescriptor::new(class, name.clone(), index));
            }
            if index < class.field_count() {
                class.body().fields.borrow_mut()[index].is_member = true;
            } else {
                class.push_field(FieldName { name, is_member: true });
            }
        }
        for (flag, name) in [(ClassFlags::DICT, name!("__dict__")), (ClassFlags::WEAKREF, name!("__weakref__"))] {
            if self.flags.contains(flag) {
                GetSetDescriptor::install(class, dict, name);
            }
        }
    }
}

fn complete_namespace(class: &Class, dict: &Dict) -> PyResult<()> {
    if dict.get_str(name!("__module__")).is_none()
        && let Some(module) = execution::current_globals().and_then(|globals| globals.get_str(name!("__name__")))
    {
        dict.set_str(name!("__module__"), module);
    }
    if let Some(name) = dict.remove_str(name!("__qualname__")) {
        let text = name
            .downcast_ref()
            .ok_or_else(|| type_error!("type __qualname__ must be a str, not {}", name.type_name()))?;
        class.body().qualified_name.set(text);
    }
    if let Some(cell) = dict.remove_str(name!("__classcell__")) {
        let Some(cell) = cell.exact::<VariableCell>() else {
            return Err(type_error!("__classcell__ must be a nonlocal cell, not {}", repr(&cell.class().as_value())?));
        };
        cell.content.set(Some(class.into()));
    }
    let function = |name| dict.get_str(name).filter(Value::is_a::<Function>);
    if let Some(new) = function(name!("__new__")) {
        dict.set_str(name!("__new__"), StaticMethod::new(new));
    }
    for name in [name!("__init_subclass__"), name!("__class_getitem__")] {
        if let Some(method) = function(name) {
            dict.set_str(name, ClassMethod::new(method));
        }
    }
    Ok(())
}

fn add_defaults(dict: &Dict) {
    let has = |name| dict.get_str(name).is_some();
    if !has(name!("__doc__")) {
        dict.set_str(name!("__doc__"), Value::NONE);
    }
    if has(name!("__eq__")) && !has(name!("__hash__")) {
        dict.set_str(name!("__hash__"), Value::NONE);
    }
}

/// The first ancestor that is a sequence or a mapping decides.
fn inherit_pattern_kind(class: &Class) {
    let kinds = ClassFlags::SEQUENCE | ClassFlags::MAPPING;
    class.set_flag(kinds, false);
    if let Some(ancestor) =
        class.mro().iter().filter_map(Value::exact::<Class>).find(|ancestor| ancestor.has_flag(kinds))
    {
        class.set_flag(ancestor.flags() & kinds, true);
    }
}

/// After the best base's fields: those that the class's own functions store, then the other bases'.
fn seed_fields(class: &Class) {
    let mut names = Vec::new();
    for attribute in class.dict().values() {
        names.extend(attribute.exact().map(execution::stored_attributes).unwrap_or_default());
    }
    for base in class.bases().iter().filter_map(Value::exact::<Class>) {
        names.extend(
            base.body().fields.borrow().iter().filter(|field| !field.is_member).map(|field| field.name.clone()),
        );
    }
    let is_member =
        |name: &Str| class.body().fields.borrow().iter().any(|field| field.is_member && *field.name == *name);
    names.iter().filter(|name| !is_member(name)).for_each(|name| class.add_field(name));
}

fn announce_names(class: &Class) -> PyResult<()> {
    for (name, attribute) in class.dict().iter().collect::<Vec<_>>() {
        if let Some(method) = lookup_special(&attribute, name!("__set_name__"))?
            && call(&method, args![&class.as_value(), &name]).is_err()
        {
            return Err(raise_from_pending(|| match repr(&name) {
                Ok(name) => runtime_error!(
                    "Error calling __set_name__ on '{}' instance {name} in '{}'",
                    attribute.type_name(),
                    class.full_name()
                ),
                Err(raised) => raised,
            }));
        }
    }
    Ok(())
}
