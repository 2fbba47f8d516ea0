//! Building collections and strings, taking them apart, and spreading them over a call.

use nilpy_ir::core::{Collection, Conversion};

use crate::exceptions::{AttributeError, TypeError};
use crate::execution::signature::pass_on;
use crate::prelude::*;
use crate::types::slice::Slice;

#[inline]
pub fn build(collection: Collection, items: &[Value]) -> PyResult {
    Ok(match collection {
        Collection::Tuple => Tuple::from_slice(items).into(),
        Collection::List => List::from_slice(items).into(),
        Collection::Set => {
            let set = Set::new();
            items.iter().try_for_each(|item| set.insert(item))?;
            set.into()
        }
        Collection::Dict => {
            let dict = Dict::with_capacity(items.len() / 2);
            items.as_chunks().0.iter().try_for_each(|[key, value]| dict.set(key, value.clone()))?;
            dict.into()
        }
        Collection::Slice => Slice { start: items[0].clone(), stop: items[1].clone(), step: items[2].clone() }.into(),
        Collection::String => Str::concat(items.iter().filter_map(Value::downcast))?.into(),
    })
}

/// `text + suffix` for two exact strings, in place if this is the last reference to `text`.
pub fn concatenate(text: Value, suffix: &Value) -> PyResult {
    let (Some(owned), Some(suffix)) = (Ref::from_exact(&text), suffix.exact()) else {
        unreachable!("both are strings")
    };
    drop(text);
    Str::append(owned, suffix).map(Value::from)
}

#[inline]
pub fn format_field(value: &Value, conversion: Option<Conversion>, spec: Option<&Value>) -> PyResult {
    let spec = spec.and_then(Value::downcast);
    match conversion {
        None => format_value(value, spec),
        Some(Conversion::Str) => format_value(&str_value(value)?, spec),
        Some(Conversion::Repr) => format_value(&repr_value(value)?, spec),
        Some(Conversion::Ascii) => format_value(&ascii(value)?.as_value(), spec),
    }
}

/// Gives `count` values, of which the one at `star` is a list.
pub fn unpack(source: &Value, count: usize, star: Option<u32>) -> PyResult<Vec<Value>> {
    if !is_iterable(source) {
        return Err(type_error!("cannot unpack non-iterable {} object", source.type_name()));
    }
    let (mut iterator, mut items) = (iterate(source)?, Vec::with_capacity(count + 1));
    let Some(star) = star.map(|star| star as usize) else {
        iterator.take(count + 1).try_for_each(|item| item.map(|item| items.push(item)))?;
        return match items.len() {
            got if got < count => Err(value_error!("not enough values to unpack (expected {count}, got {got})")),
            got if got > count => Err(value_error!("too many values to unpack (expected {count})")),
            _ => Ok(items),
        };
    };
    iterator.try_for_each(|item| item.map(|item| items.push(item)))?;
    let Some(starred) = (items.len() + 1).checked_sub(count) else {
        return Err(value_error!("not enough values to unpack (expected at least {}, got {})", count - 1, items.len()));
    };
    let rest: Ref<List> = items.drain(star..star + starred).collect();
    items.insert(star, rest.into());
    Ok(items)
}

pub fn call_spread(callee: &Value, arguments: &Value, keywords: Option<&Value>) -> PyResult {
    if let Some(mapping) = keywords.filter(|mapping| mapping.tag() != Tag::Dict) {
        let dict = Dict::new();
        merge_keywords(&dict, mapping, callee)?;
        return call_spread(callee, arguments, Some(&dict.as_value()));
    }
    if !matches!(arguments.tag(), Tag::Tuple | Tag::List) && !is_iterable(arguments) {
        let (callee, class) = (describe_callee(callee)?, arguments.type_name());
        return Err(type_error!("{callee} argument after * must be an iterable, not {class}"));
    }
    let (arguments, keywords) = (to_tuple(arguments)?, keywords.and_then(Value::exact));
    pass_on(callee, &arguments, keywords).unwrap_or_else(|| call_with_dict(callee, &arguments, keywords))
}

pub(super) fn extend_list(list: &List, iterable: &Value) -> PyResult<()> {
    if !matches!(iterable.tag(), Tag::Tuple | Tag::List) && !is_iterable(iterable) {
        return Err(type_error!("Value after * must be an iterable, not {}", iterable.type_name()));
    }
    list.extend(iterable)
}

pub(super) fn update_dict(dict: &Dict, mapping: &Value) -> PyResult<()> {
    dict.merge(mapping)
        .catch::<AttributeError>()?
        .ok_or_else(|| type_error!("'{}' object is not a mapping", mapping.type_name()))
}

pub(super) fn merge_keywords(keywords: &Dict, mapping: &Value, callee: &Value) -> PyResult<()> {
    let add = |key: Value, value: &dyn Fn() -> PyResult| {
        if keywords.contains(&key)? {
            return Err(type_error!(
                "{} got multiple values for keyword argument '{}'",
                describe_callee(callee)?,
                to_str(&key)?
            ));
        }
        keywords.set(&key, value()?)
    };
    match mapping.downcast::<Dict>().filter(|_| mapping.class().inherits(Special::Iter, Dict::class())) {
        Some(dict) if keywords.is_empty() && mapping.tag() == Tag::Dict => keywords.merge(&dict.as_value()),
        Some(dict) => dict.iter().try_for_each(|(key, value)| add(key, &|| Ok(value.clone()))),
        None => {
            let Some(keys) = call_method(mapping, name!("keys"), &[]).catch::<AttributeError>()? else {
                let message = format!(
                    "{} argument after ** must be a mapping, not {}",
                    describe_callee(callee)?,
                    mapping.type_name()
                );
                return Err(TypeError::raise(&[message.into()]));
            };
            collect(&keys)?.iter().try_for_each(|key| add(key.clone(), &|| get_item(mapping, key)))
        }
    }
}

fn describe_callee(callee: &Value) -> PyResult<String> {
    let Some(name) = get_optional_attr(callee, name!("__qualname__"))? else { return Ok(to_str(callee)?.to_string()) };
    Ok(match get_optional_attr(callee, name!("__module__"))?.filter(|module| !module.is_none()) {
        Some(module) if !equal(&module, &name!("builtins").as_value())? => {
            format!("{}.{}()", to_str(&module)?, to_str(&name)?)
        }
        _ => format!("{}()", to_str(&name)?),
    })
}
