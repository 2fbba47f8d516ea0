//! How `pickle` and `copy` take an ordinary object apart.

use super::Object;
use crate::core::ClassFlags;
use crate::execution::import_module;
use crate::prelude::*;

fn copyreg(name: &Str) -> PyResult {
    get_attr(&import_module("copyreg")?, name)
}

fn cannot_pickle(object: &Value) -> Raised {
    type_error!("cannot pickle '{}' object", object.type_name())
}

fn is_objects_own(method: &Value) -> bool {
    let builtin = method.as_builtin().or(method.exact().map(|bound: &super::BoundBuiltin| bound.builtin));
    builtin.is_some_and(|builtin| builtin.is_owned_by(Object::class()))
}

/// The positional and keyword arguments for `__new__`, if the class says what they are.
fn new_arguments(object: &Value) -> PyResult<Option<(Ref<Tuple>, Ref<Dict>)>> {
    let result_of = |name: &Str| -> PyResult<Option<Ref<Tuple>>> {
        let Some(method) = lookup_special(object, name)? else { return Ok(None) };
        let result = call(&method, &[])?;
        result
            .downcast_ref()
            .map(Some)
            .ok_or_else(|| type_error!("{name} should return a tuple, not '{}'", result.type_name()))
    };
    let Some(pair) = result_of(name!("__getnewargs_ex__"))? else {
        return Ok(result_of(name!("__getnewargs__"))?.map(|positional| (positional, Dict::new())));
    };
    let [positional, keywords] = &pair[..] else {
        return Err(value_error!("__getnewargs_ex__ should return a tuple of len 2, not {}", pair.len()));
    };
    let wrong = |place, wanted, item: &Value| {
        type_error!(
            "{place} item of the tuple returned by __getnewargs_ex__ must be a {wanted}, not '{}'",
            item.type_name()
        )
    };
    let positional = positional.downcast_ref().ok_or_else(|| wrong("first", "tuple", positional))?;
    Ok(Some((positional, keywords.downcast_ref().ok_or_else(|| wrong("second", "dict", keywords))?)))
}

fn slot_names(class: &Class) -> PyResult<Vec<Value>> {
    let names = match class.dict().get_str(name!("__slotnames__")) {
        Some(names) => names,
        None if class.is_native() || !class.mro().iter().filter_map(Value::exact).any(has_slots) => Value::NONE,
        None => call1(&copyreg(name!("_slotnames"))?, &class.as_value())?,
    };
    match names.downcast::<List>() {
        Some(names) => Ok(names.to_vec()),
        None if names.is_none() => Ok(Vec::new()),
        None => {
            Err(type_error!("{}.__slotnames__ should be a list or None, not {}", class.full_name(), names.type_name()))
        }
    }
}

fn has_slots(class: &Class) -> bool {
    class.dict().get_str(name!("__slots__")).is_some()
}

/// `object.__getstate__()`.
pub fn default_state(object: &Value) -> PyResult {
    let attributes =
        match object.exact::<Instance>().filter(|instance| !instance.has_dict() && instance.base().is_none()) {
            Some(instance) => Some(instance.attributes().into_iter().collect()),
            None => instance_dict(object).map(|dict| dict.copy()),
        };
    let attributes = Value::from(attributes.filter(|dict| !dict.is_empty()));
    let slots = Dict::new();
    for name in slot_names(object.class())? {
        if let Some(value) = get_optional_attr(object, attribute_name(&name)?)? {
            slots.set(&name, value)?;
        }
    }
    Ok(if slots.is_empty() { attributes } else { tuple![attributes, slots] })
}

/// `object.__getstate__()`, or what overrides it.
pub fn state_of(object: &Value) -> PyResult {
    call_method(object, name!("__getstate__"), &[])
}

/// The result of `__reduce_ex__` from protocol 2 on.
fn reduce_to_new(object: &Value) -> PyResult {
    let (class, native) = (object.class(), object.class().native_ancestor());
    if native.has_flag(ClassFlags::STORED) && native.inherits(Special::New, Object::class()) {
        return Err(cannot_pickle(object));
    }
    let arguments = new_arguments(object)?;
    let has_hidden_content =
        !native.is(Object::class()) && (native.has_flag(ClassFlags::STORED) || native.field_count() != 0);
    let get_state = get_attr(object, name!("__getstate__"))?;
    if has_hidden_content
        && arguments.is_none()
        && !object.is_a::<List>()
        && !object.is_a::<Dict>()
        && is_objects_own(&get_state)
    {
        return Err(cannot_pickle(object));
    }
    let (maker, arguments) = match arguments {
        Some((positional, keywords)) if !keywords.is_empty() => {
            (name!("__newobj_ex__"), tuple![class, positional, keywords])
        }
        Some((positional, _)) => {
            (name!("__newobj__"), Tuple::from_vec([&[class.into()], &positional[..]].concat()).into())
        }
        None => (name!("__newobj__"), tuple![class]),
    };
    let state = call(&get_state, &[])?;
    let items = object.is_a::<List>().then(|| iter(object)).transpose()?;
    let entries = object.is_a::<Dict>().then(|| iter(&call_method(object, name!("items"), &[])?)).transpose()?;
    Ok(tuple![copyreg(maker)?, arguments, state, items, entries])
}

fn reduce(object: &Value, protocol: i32) -> PyResult {
    if protocol >= 2 {
        reduce_to_new(object)
    } else {
        call(&copyreg(name!("_reduce_ex"))?, args![object, &protocol.into()])
    }
}

#[methods(METHODS)]
impl Object {
    fn __reduce__(this: &Value) -> PyResult {
        reduce(this, 0)
    }

    fn __reduce_ex__(this: &Value, protocol: i32) -> PyResult {
        match get_optional_attr(this, name!("__reduce__"))? {
            Some(method) if !is_objects_own(&get_attr(&this.class().as_value(), name!("__reduce__"))?) => {
                call(&method, &[])
            }
            _ => reduce(this, protocol),
        }
    }

    fn __getstate__(this: &Value) -> PyResult {
        default_state(this)
    }
}
