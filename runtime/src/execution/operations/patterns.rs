//! The mapping and class patterns of `match`.

use crate::classes::Object;
use crate::core::ClassFlags;
use crate::execution::signature::plural;
use crate::prelude::*;

type Found = smallvec::SmallVec<[Value; 6]>;

#[inline(always)]
fn into_tuple(mut values: Found) -> Value {
    Tuple::from_fn(values.len(), |index| std::mem::take(&mut values[index])).into()
}

/// The tuple of the keys' values, or `None`. It asks `get`, so that `__missing__` adds nothing.
pub(super) fn match_keys(subject: &Value, keys: &Tuple) -> PyResult {
    let (mut values, mut absent) = (Found::new(), None);
    for (index, key) in keys.iter().enumerate() {
        if crate::types::tuple::find_equal(keys[..index].iter(), key)?.is_some() {
            return Err(value_error!("mapping pattern checks duplicate key ({})", repr(key)?));
        }
        let value = match subject.exact::<Dict>() {
            Some(dict) => dict.get(key)?,
            None => {
                let absent = &*absent.get_or_insert_with(|| Value::from(Instance::new(Object::class())));
                Some(call_method(subject, name!("get"), args![key, absent])?).filter(|value| !value.is(absent))
            }
        };
        let Some(value) = value else { return Ok(Value::NONE) };
        values.push(value);
    }
    Ok(into_tuple(values))
}

/// The tuple of the attributes that the subpatterns are for, or `None`.
#[inline]
pub(super) fn match_class(subject: &Value, class: &Value, positional: usize, keywords: &Tuple) -> PyResult {
    let named = class.exact::<Class>().ok_or_else(|| type_error!("called match pattern must be a type"))?;
    if is_instance(subject, class)? { class_attributes(subject, named, positional, keywords) } else { Ok(Value::NONE) }
}

#[inline(never)]
fn class_attributes(subject: &Value, named: &Class, positional: usize, keywords: &Tuple) -> PyResult {
    let mut values = Found::new();
    let match_args = match named.lookup(name!("__match_args__")) {
        _ if positional == 0 => None,
        Some(names) if names.tag() == Tag::Tuple && named.metaclass().is(Class::class()) => Some(names),
        _ => get_optional_attr(&named.as_value(), name!("__match_args__"))?,
    };
    let matches_self = positional > 0 && match_args.is_none() && named.has_flag(ClassFlags::MATCH_SELF);
    let match_args: &[Value] = match &match_args {
        Some(names) => names.exact::<Tuple>().ok_or_else(|| {
            type_error!("{}.__match_args__ must be a tuple (got {})", named.full_name(), names.type_name())
        })?,
        None => &[],
    };
    let allowed = match_args.len() + usize::from(matches_self);
    if positional > allowed {
        let name = named.full_name();
        return Err(type_error!(
            "{name}() accepts {allowed} positional sub-pattern{} ({positional} given)",
            plural(allowed)
        ));
    }
    values.extend(matches_self.then(|| subject.clone()));
    let leading = &match_args[..positional.min(match_args.len())];
    let name_at = |index: usize| leading.get(index).unwrap_or_else(|| &keywords[index - leading.len()]);
    for index in 0..leading.len() + keywords.len() {
        let name = name_at(index);
        let text = name.exact::<Str>();
        let text =
            text.ok_or_else(|| type_error!("__match_args__ elements must be strings (got {})", name.type_name()))?;
        if (0..index).any(|earlier| name_at(earlier).exact() == Some(text)) {
            return Err(type_error!("{}() got multiple sub-patterns for attribute {}", named.full_name(), repr(name)?));
        }
        let Some(value) = get_optional_attr(subject, text)? else { return Ok(Value::NONE) };
        values.push(value);
    }
    Ok(into_tuple(values))
}
