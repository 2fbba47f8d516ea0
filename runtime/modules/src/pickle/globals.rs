//! Between a class or function and the module and name under which it is pickled.

use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::execution::{import_module, sys_attribute};
use nilpy_runtime::prelude::*;

use super::PicklingError;

pub fn module_attribute(module: &str, name: &Str) -> PyResult {
    get_attr(&import_module(module)?, name)
}

/// The module and name in the other major version of Python, by two tables of `_compat_pickle`.
pub fn translate(module: Value, name: Value, [names, modules]: [&Str; 2]) -> PyResult<(Value, Value)> {
    let look_up = |table, key: &Value| module_attribute("_compat_pickle", table)?.to::<&Dict>()?.get(key);
    match look_up(names, &tuple![&module, &name])? {
        Some(pair) => Ok((get_item(&pair, &0.into())?, get_item(&pair, &1.into())?)),
        None => Ok((look_up(modules, &module)?.unwrap_or(module), name)),
    }
}

/// What a dotted name leads to, after the object that has its last part.
pub fn follow(start: &Value, path: &Str) -> PyResult<Option<(Value, Value)>> {
    let mut found = (Value::NONE, start.clone());
    for part in path.to_str().split('.') {
        let Some(attribute) = get_optional_attr(&found.1, &Str::new(part))? else { return Ok(None) };
        found = (found.1, attribute);
    }
    Ok(Some(found))
}

pub fn is_local(path: &Str) -> bool {
    path.to_str().split('.').any(|part| part == "<locals>")
}

fn module_of(object: &Value, path: &Str) -> PyResult {
    if let Some(module) = get_optional_attr(object, name!("__module__"))?.filter(|module| !module.is_none()) {
        return Ok(module);
    }
    let modules = sys_attribute(name!("modules"))
        .and_then(|modules| modules.downcast().map(Dict::copy))
        .unwrap_or_else(Dict::new);
    for (name, module) in modules.iter() {
        let is_main = name.downcast::<Str>().is_some_and(|name| name == "__main__");
        if !is_main && follow(&module, path)?.is_some_and(|(_, found)| found.is(object)) {
            return Ok(name);
        }
    }
    Ok("__main__".into())
}

/// The name of the module in which a path leads back to the object; and its holder, unless that is the module.
pub fn locate(object: &Value, path: &Str) -> PyResult<(Value, Option<Value>)> {
    if is_local(path) {
        return Err(error!(AttributeError, "Can't pickle local object {}", repr(&path.into())?));
    }
    let name = module_of(object, path)?;
    let failure = |reason: String| Err(error!(PicklingError, "Can't pickle {}: {reason}", repr(object)?));
    let Some(module) = name.to::<&Str>().and_then(|name| import_module(&name.to_str())).catch::<Exception>()? else {
        return failure(format!("import of module {} failed", repr(&name)?));
    };
    match follow(&module, path).catch::<Exception>()?.flatten() {
        Some((holder, found)) if found.is(object) => Ok((name, Some(holder).filter(|holder| !holder.is(&module)))),
        Some(_) => failure(format!("it's not the same object as {}.{path}", to_str(&name)?)),
        None => failure(format!("attribute lookup {path} on {} failed", to_str(&name)?)),
    }
}
