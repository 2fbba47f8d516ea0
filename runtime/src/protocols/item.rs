//! Length, subscripts and membership.

use crate::core::ClassFlags;
use crate::exceptions::{OverflowError, TypeError, key_error};
use crate::prelude::*;
use crate::types::alias::GenericAlias;
use crate::types::slice::{Bounds, Slice, position};

#[inline]
pub fn length(value: &Value) -> PyResult<usize> {
    match value.view() {
        View::List(list) => Ok(list.len()),
        View::Str(string) => Ok(string.len()),
        View::Tuple(tuple) => Ok(tuple.len()),
        View::Dict(dict) => Ok(dict.len()),
        View::Set(set) => Ok(set.len()),
        _ => call_length_method(value),
    }
}

fn call_length_method(value: &Value) -> PyResult<usize> {
    if let Some(base) = behind(value, Special::Len) {
        return length(base);
    }
    let result = call_special(Special::Len, args![value])?;
    let result = result.ok_or_else(|| type_error!("object of type '{}' has no len()", value.type_name()))?;
    checked_length(&result)
}

/// What `__len__` gave.
pub(crate) fn checked_length(result: &Value) -> PyResult<usize> {
    if let View::Int(length @ 0..) = result.view() {
        return Ok(length as usize);
    }
    let result = index(result)?;
    if to_clamped(&result)? < 0 {
        return Err(value_error!("__len__() should return >= 0"));
    }
    Ok(to_index(&result, OverflowError::class())? as usize)
}

/// `operator.length_hint`, with none for its default.
pub fn length_hint(value: &Value) -> PyResult<Option<usize>> {
    if value.class().has_special(Special::Len)
        && let Some(length) = length(value).catch::<TypeError>()?
    {
        return Ok(Some(length));
    }
    let hint = call_special(Special::LengthHint, args![value]).catch::<TypeError>()?.flatten();
    let Some(hint) = hint.filter(|hint| !hint.is_not_implemented()) else { return Ok(None) };
    if !hint.is_int() {
        return Err(type_error!("__length_hint__ must be an integer, not {}", hint.type_name()));
    }
    usize::try_from(hint.to::<isize>()?).map(Some).map_err(|_| value_error!("__length_hint__() should return >= 0"))
}

pub fn get_item(object: &Value, index: &Value) -> PyResult {
    let found = match (object.view(), index.view()) {
        (View::List(list), View::Int(at)) => position(at, list.len()).and_then(|at| list.get(at)),
        (View::Tuple(tuple), View::Int(at)) => position(at, tuple.len()).map(|at| tuple[at].clone()),
        (View::Str(string), View::Int(at)) => {
            position(at, string.len()).map(|at| Str::from_code_point(string.at(at)).into())
        }
        (View::Bytes(bytes), View::Int(at)) => position(at, bytes.len()).map(|at| bytes[at].into()),
        (View::ByteArray(array), View::Int(at)) => position(at, array.len()).map(|at| array.borrow()[at].into()),
        (View::Dict(dict), _) => return dict.get(index)?.ok_or_else(|| key_error(index)),
        (View::List(_) | View::Tuple(_), View::Instance(_)) if index.base().tag() == Tag::Int => {
            return get_item(object, index.base());
        }
        _ => match behind(object, Special::GetItem).map(|base| (base, base.view())) {
            Some((_, View::Dict(dict))) => {
                return dict.get(index)?.map_or_else(|| crate::types::dict::missing(object, index), Ok);
            }
            Some((base, View::List(_) | View::Tuple(_))) if index.tag() == Tag::Int => return get_item(base, index),
            _ => None,
        },
    };
    found.map_or_else(|| call_get_item(object, index), Ok)
}

#[inline(never)]
fn call_get_item(object: &Value, index: &Value) -> PyResult {
    if let Some(item) = call_special(Special::GetItem, args![object, index])? {
        return Ok(item);
    }
    match object.exact::<Class>() {
        Some(class) if class.is(Class::class()) => Ok(GenericAlias::new(object.clone(), index).into()),
        Some(class) => {
            match get_optional_attr(object, name!("__class_getitem__"))?.filter(|method| !method.is_none()) {
                Some(method) => call1(&method, index),
                None => Err(type_error!("type '{}' is not subscriptable", class.full_name())),
            }
        }
        None => Err(type_error!("'{}' object is not subscriptable", object.type_name())),
    }
}

/// `object[start:stop:step]`, which for a common sequence makes no slice object.
pub fn get_slice(object: &Value, start: &Value, stop: &Value, step: &Value) -> PyResult {
    if let View::List(list) = object.view() {
        return Ok(list.get_slice(Bounds::new(start, stop, step)?).into());
    }
    if step.is_none() && object.tag() == Tag::Bytes || matches!(object.tag(), Tag::Str | Tag::Tuple) {
        let bounds = Bounds::new(start, stop, step)?;
        match object.view() {
            View::Str(string) => return Ok(string.get_slice(bounds).into()),
            View::Bytes(bytes) => return Ok(bytes[bounds.clip(bytes.len()).range()].into()),
            View::Tuple(tuple) => return Ok(tuple.slice(bounds.clip(tuple.len())).into()),
            _ => {}
        }
    }
    get_item(object, &Slice { start: start.clone(), stop: stop.clone(), step: step.clone() }.into())
}

/// `object[start:stop:step] = value`, which for a list makes no slice object.
pub fn set_slice(object: &Value, start: &Value, stop: &Value, step: &Value, value: Value) -> PyResult<()> {
    match object.view() {
        View::List(list) => list.set_slice(Bounds::new(start, stop, step)?, value),
        _ => set_item(object, &Slice { start: start.clone(), stop: stop.clone(), step: step.clone() }.into(), value),
    }
}

/// The built-in value inside an instance whose class leaves a method to that value's type.
#[inline]
pub fn behind(value: &Value, method: Special) -> Option<&Value> {
    let instance = value.exact::<Instance>()?;
    instance.base().filter(|base| instance.class().leaves_to(base, method))
}

pub fn set_item(object: &Value, index: &Value, value: Value) -> PyResult<()> {
    match (object.view(), index.view()) {
        (View::List(list), View::Int(at)) if let Some(at) = position(at, list.len()) => {
            list.replace(at, value);
            Ok(())
        }
        (View::ByteArray(array), View::Int(at))
            if let (Some(at), View::Int(byte @ 0..256)) = (position(at, array.len()), value.view()) =>
        {
            array.borrow_mut()[at] = byte as u8;
            Ok(())
        }
        (View::Dict(dict), _) => dict.set(index, value),
        _ if let Some(dict) = behind(object, Special::SetItem).and_then(Value::exact::<Dict>) => dict.set(index, value),
        (View::List(list), _) if let Some(slice) = index.exact::<Slice>() => list.set_slice(slice.bounds()?, value),
        _ => call_special(Special::SetItem, args![object, index, &value])?.map(drop).ok_or_else(|| {
            match object.class().has_special(Special::DelItem) {
                true => attribute_error!("__setitem__"),
                false => type_error!("'{}' object does not support item assignment", object.type_name()),
            }
        }),
    }
}

pub fn delete_item(object: &Value, index: &Value) -> PyResult<()> {
    call_special(Special::DelItem, args![object, index])?.map(drop).ok_or_else(|| {
        let class = object.class();
        let is_sized =
            !class.is_native() || [Special::Len, Special::Contains].iter().any(|&special| class.has_special(special));
        match class.has_special(Special::SetItem) {
            true => attribute_error!("__delitem__"),
            false if is_sized && has_index(index) => {
                type_error!("'{}' object doesn't support item deletion", object.type_name())
            }
            false => type_error!("'{}' object does not support item deletion", object.type_name()),
        }
    })
}

/// `item in container`.
pub fn contains(container: &Value, item: &Value) -> PyResult<bool> {
    match container.view() {
        View::Dict(dict) => return dict.contains(item),
        _ if let Some(dict) = behind(container, Special::Contains).and_then(Value::exact::<Dict>) => {
            return dict.contains(item);
        }
        View::List(list) => return Ok(list.find(item, 0..usize::MAX)?.is_some()),
        View::Tuple(items) => return Ok(crate::types::tuple::find_equal(items.iter().cloned(), item)?.is_some()),
        View::Set(set) if !matches!(item.tag(), Tag::Set | Tag::Instance) => return set.contains(item),
        View::Str(string) if let Some(needle) = item.exact() => return Ok(string.contains_str(needle)),
        _ => {}
    }
    match container.class().special(Special::Contains) {
        Some(method) if method.is_none() => Err(type_error!("'{}' object is not a container", container.type_name())),
        Some(method) => truth(&invoke(&method, args![container, item])?),
        None => Ok(search(container, item)?.is_some()),
    }
}

/// Iterates until an item is equal, and gives its index.
pub fn search(iterable: &Value, item: &Value) -> PyResult<Option<usize>> {
    let items = iterate(iterable).catch::<TypeError>()?;
    let items = items.ok_or_else(|| type_error!("argument of type '{}' is not iterable", iterable.type_name()))?;
    for (at, candidate) in items.enumerate() {
        if equal(&candidate?, item)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

/// Whether it can be indexed, and is not a dict or another native mapping.
pub fn is_sequence(value: &Value) -> bool {
    let is_native_mapping = value.base().tag() != Tag::Instance && value.base().class().has_flag(ClassFlags::MAPPING);
    value.class().has_special(Special::GetItem) && !is_native_mapping
}
