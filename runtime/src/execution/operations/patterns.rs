//! The mapping and class patterns of `match`.

use crate::classes::Object;
use crate::core::ClassFlags;
use crate::execution::signature::plural;
use crate::prelude::*;

/// The tuple of the keys' values, or `None`. It asks `get`, so that `__missing__` adds nothing.
pub(super) fn match_keys(subject: &Value, keys: &Tuple) -> PyResult {
    let (absent, seen) = (Value::from(Instance::new(Object::class())), Set::new());
    let mut values = Vec::with_capacity(keys.len());
    for key in keys.iter() {
        if seen.contains(key)? {
            return Err(value_error!("mapping pattern checks duplicate key ({})", repr(key)?));
        }
        seen.insert(key)?;
        match call_method(subject, name!("get"), args![key, &absent])? {
            value if value.is(&absent) => return Ok(Value::NONE),
            value => values.push(value),
        }
    }
    Ok(Tuple::from_vec(values).into())
}

/// The tuple of the attributes that the subpatterns are for, or `None`.
pub(super) fn match_class(subject: &Value, class: &Value, positional: usize, keywords: &Tuple) -> PyResult {
    let named = class.exact::<Class>().ok_or_else(|| type_error!("called match pattern must be a type"))?;
    if !is_instance(subject, class)? {
        return Ok(Value::NONE);
    }
    let mut values = Vec::with_capacity(positional + keywords.len());
    let match_args = if positional == 0 { None } else { get_optional_attr(class, name!("__match_args__"))? };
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
    let names = || match_args.iter().take(positional).chain(keywords.iter());
    for (index, name) in names().enumerate() {
        let text = name.exact::<Str>();
        let text =
            text.ok_or_else(|| type_error!("__match_args__ elements must be strings (got {})", name.type_name()))?;
        if names().take(index).any(|earlier| earlier.exact() == Some(text)) {
            return Err(type_error!("{}() got multiple sub-patterns for attribute {}", named.full_name(), repr(name)?));
        }
        let Some(value) = get_optional_attr(subject, text)? else { return Ok(Value::NONE) };
        values.push(value);
    }
    Ok(Tuple::from_vec(values).into())
}
