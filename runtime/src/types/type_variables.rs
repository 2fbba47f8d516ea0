//! Finding and replacing the type variables among the arguments of an alias or a union.

use crate::prelude::*;

fn index_of(variables: &[Value], wanted: &Value) -> Option<usize> {
    variables.iter().position(|variable| variable.is(wanted))
}

/// A `TypeVarTuple`, which stands for any number of types.
fn is_variadic(variable: &Value) -> bool {
    variable.class().has_special(Special::Iter)
}

fn nested_variables(argument: &Value) -> PyResult<Ref<Tuple>> {
    Ok(get_optional_attr(argument, name!("__parameters__"))?
        .and_then(|nested| nested.downcast_ref())
        .unwrap_or_else(Tuple::empty))
}

pub(super) fn find_variables(arguments: &Tuple) -> PyResult<Ref<Tuple>> {
    let mut variables = Vec::new();
    for argument in arguments.iter().filter(|argument| !argument.is_a::<Class>()) {
        let is_variable = has_attr(argument, name!("__typing_subst__"))?;
        for variable in if is_variable { Tuple::new([argument.clone()]) } else { nested_variables(argument)? }.iter() {
            if index_of(&variables, variable).is_none() {
                variables.push(variable.clone());
            }
        }
    }
    Ok(Tuple::from_vec(variables))
}

fn as_tuple(types: &Value) -> Ref<Tuple> {
    types.downcast_ref().unwrap_or_else(|| Tuple::new([types.clone()]))
}

/// Spells out each `*tuple[...]` of a fixed length.
fn spread(types: &Value) -> PyResult<Ref<Tuple>> {
    let mut spread = Vec::new();
    for item in as_tuple(types).iter() {
        let inner =
            if item.is_a::<Class>() { None } else { get_optional_attr(item, name!("__typing_unpacked_tuple_args__"))? };
        match inner.as_ref().and_then(Value::downcast::<Tuple>) {
            Some(inner) if inner.last().is_none_or(|last| last.tag() != Tag::Ellipsis) => {
                spread.extend_from_slice(inner)
            }
            _ => spread.push(item.clone()),
        }
    }
    Ok(Tuple::from_vec(spread))
}

/// The arguments of `generic[types]`.
pub(super) fn substitute(generic: &Value, arguments: &Tuple, types: &Value) -> PyResult<Ref<Tuple>> {
    let variables = find_variables(arguments)?;
    if variables.is_empty() {
        return Err(type_error!("{} is not a generic class", repr(generic)?));
    }
    let mut types = spread(types)?;
    for variable in variables.iter() {
        if let Some(prepare) =
            get_optional_attr(variable, name!("__typing_prepare_subst__"))?.filter(|prepare| !prepare.is_none())
        {
            types = as_tuple(&call(&prepare, args![generic, &types.as_value()])?);
        }
    }
    if types.len() != variables.len() {
        let amount = if types.len() > variables.len() { "many" } else { "few" };
        return Err(type_error!(
            "Too {amount} arguments for {}; actual {}, expected {}",
            repr(generic)?,
            types.len(),
            variables.len()
        ));
    }
    let mut replaced = Vec::new();
    for argument in arguments.iter() {
        if argument.is_a::<Class>() {
            replaced.push(argument.clone());
            continue;
        }
        let is_unpacked = get_optional_attr(argument, name!("__typing_is_unpacked_typevartuple__"))?
            .map_or(Ok(false), |flag| truth(&flag))?;
        let replacement =
            match (get_optional_attr(argument, name!("__typing_subst__"))?, index_of(&variables, argument)) {
                (Some(replace), Some(at)) => call1(&replace, &types[at])?,
                _ => substitute_within(argument, &variables, &types)?,
            };
        if is_unpacked { replaced.extend_from_slice(&as_tuple(&replacement)) } else { replaced.push(replacement) }
    }
    Ok(Tuple::from_vec(replaced))
}

fn substitute_within(argument: &Value, variables: &[Value], types: &[Value]) -> PyResult {
    let nested = nested_variables(argument)?;
    if nested.is_empty() {
        return Ok(argument.clone());
    }
    let mut chosen = Vec::new();
    for variable in nested.iter() {
        let replacement = index_of(variables, variable).map_or(variable, |at| &types[at]);
        match replacement.downcast::<Tuple>().filter(|_| is_variadic(variable)) {
            Some(several) => chosen.extend_from_slice(several),
            None => chosen.push(replacement.clone()),
        }
    }
    get_item(argument, &Tuple::from_vec(chosen).into())
}
