//! Module specs, with the attributes that `importlib` expects of its own.

use super::parent_name;
use crate::exceptions::AttributeError;
use crate::prelude::*;

pub struct ModuleSpec;

#[class("_frozen_importlib.ModuleSpec", members(), dict)]
impl ModuleSpec {
    fn __repr__(this: &Value) -> PyResult<String> {
        let shown = |key: &str| repr(&get_attr(this, &Str::interned(key))?);
        Ok(format!("ModuleSpec(name={}, loader={}, origin={})", shown("name")?, shown("loader")?, shown("origin")?))
    }
}

/// Without a file, the origin is `built-in`, or nothing for a package.
pub(super) fn new_spec(name: &Str, loader: &Value, file: Option<&str>, folder: Option<&str>) -> Value {
    let text = name.to_str();
    let attributes = [
        ("name", name.into()),
        ("loader", loader.clone()),
        ("origin", file.or(folder.is_none().then_some("built-in")).into()),
        ("submodule_search_locations", folder.map(|folder| List::from_slice(&[folder.into()])).into()),
        ("parent", if folder.is_some() { &text } else { parent_name(&text) }.into()),
        ("has_location", file.is_some().into()),
        ("loader_state", Value::NONE),
        ("cached", Value::NONE),
        ("_uninitialized_submodules", List::new().into()),
    ];
    let spec = Instance::new(ModuleSpec::class());
    attributes.into_iter().for_each(|(key, value)| spec.dict().define(key, value));
    spec.into()
}

/// Gives a new module the attributes that come from its spec.
pub(super) fn describe_module(module: &Value, spec: &Value) -> PyResult<()> {
    let copy = |from: &Str, to: &Str, is_optional: bool| match get_attr(spec, from)? {
        value if value.is_none() && is_optional => Ok(()),
        value => set_attr(module, to, value).catch::<AttributeError>().map(drop),
    };
    copy(name!("loader"), name!("__loader__"), false)?;
    copy(name!("parent"), name!("__package__"), false)?;
    set_attr(module, name!("__spec__"), spec.clone()).catch::<AttributeError>()?;
    copy(name!("submodule_search_locations"), name!("__path__"), true)?;
    if truth(&get_attr(spec, name!("has_location"))?)? {
        copy(name!("origin"), name!("__file__"), false)?;
        copy(name!("cached"), name!("__cached__"), false)?;
    }
    Ok(())
}
