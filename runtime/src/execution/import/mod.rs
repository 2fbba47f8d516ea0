//! The `import` statement, through `sys.modules` and `sys.meta_path`.
//!
//! This does what `importlib` does, so that a program need not carry it. The two work together where a program has both.

mod finder;
mod lock;
mod spec;

pub use finder::Importer;

use super::operations::{is_builtin, raise_with_attributes};
use super::{Module, Routine, sys_attribute};
use crate::exceptions::{AttributeError, ImportError, KeyError, ModuleNotFoundError};
use crate::prelude::*;

/// The modules whose bodies are running.
static INITIALISING: Global<RefCell<Vec<Value>>> = Global::new(RefCell::new(Vec::new()));

/// `sys.modules` as it was first bound.
pub fn modules() -> Ref<Dict> {
    static MODULES: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));
    MODULES.get_or_insert_with(Dict::new)
}

pub(super) fn is_initialising(module: &Value) -> bool {
    INITIALISING.borrow().iter().any(|running| running.is(module))
}

/// `importlib.import_module`.
pub fn import_module(name: &str) -> PyResult {
    import_absolute(&Str::interned(name))
}

pub fn import_statement(routine: &Routine, name: &Str, from_list: &Value, level: u32) -> PyResult {
    let builtins = routine.builtins_mapping.as_ref().and_then(Value::downcast).unwrap_or(&*routine.builtins);
    match builtins.get_str(name!("__import__")) {
        Some(original) if is_builtin(&original, name!("__import__")) => {
            import_relative(name, Some(&routine.globals), from_list, level)
        }
        Some(hook) => {
            call(&hook, &[name.into(), (&routine.globals).into(), Value::NONE, from_list.clone(), level.into()])
        }
        None => Err(error!(ImportError, "__import__ not found")),
    }
}

/// `__import__`.
pub(super) fn import_relative(name: &Str, globals: Option<&Dict>, from_list: &Value, level: u32) -> PyResult {
    let qualify = |name: &Str| match level {
        0 if name.is_empty() => Err(value_error!("Empty module name")),
        0 => Ok(name.to_ref()),
        _ => Ok(Str::new(format!("{}.{name}", anchor(globals, level)?).trim_end_matches('.'))),
    };
    let module = import_absolute(&*qualify(name)?)?;
    if truth(from_list)? {
        import_submodules(&module, from_list, true)?;
        return Ok(module);
    }
    match name.code_points().position(|point| point == '.'.into()) {
        Some(dot) => import_absolute(&*qualify(&name.slice(0..dot))?),
        None => Ok(module),
    }
}

/// The package that a relative import starts from.
fn anchor(globals: Option<&Dict>, level: u32) -> PyResult<String> {
    let globals = globals.ok_or_else(|| type_error!("globals must be a dict"))?;
    let known = |key| globals.get_str(key).filter(|value| !value.is_none());
    let text = |value: Value, what: &str| {
        value.downcast().map(Str::to_string).ok_or_else(|| type_error!("{what} must be a string"))
    };
    let package = match (known(name!("__package__")), known(name!("__spec__"))) {
        (Some(package), _) => text(package, "package")?,
        (None, Some(spec)) => text(get_attr(&spec, name!("parent"))?, "__spec__.parent")?,
        (None, None) => {
            let name = text(
                known(name!("__name__")).ok_or_else(|| error!(KeyError, "'__name__' not in globals"))?,
                "__name__",
            )?;
            if known(name!("__path__")).is_some() { name } else { parent_name(&name).into() }
        }
    };
    if package.is_empty() {
        return Err(error!(ImportError, "attempted relative import with no known parent package"));
    }
    let base = package.rsplitn(level as usize, '.').nth(level as usize - 1);
    base.map(Into::into).ok_or_else(|| error!(ImportError, "attempted relative import beyond top-level package"))
}

fn parent_name(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(parent, _)| parent)
}

fn import_absolute(name: &Str) -> PyResult {
    let _lock = lock::hold(name);
    match modules().get_str(name) {
        Some(blocked) if blocked.is_none() => {
            Err(not_found(format!("import of {name} halted; None in sys.modules"), name))
        }
        Some(module) => Ok(module),
        None => find_and_load(name)?
            .map_or_else(|| Err(not_found(format!("No module named {}", repr(&name.as_value())?), name)), Ok),
    }
}

fn not_found(message: String, name: &Str) -> Raised {
    raise_with_attributes(ModuleNotFoundError::class(), message, &[(name!("name"), name.into())])
}

fn find_and_load(name: &Str) -> PyResult<Option<Value>> {
    let text = name.to_str();
    let Some((parent_name, child)) = text.rsplit_once('.') else {
        return find_spec(name, Value::none())?.map(|spec| load(name, &spec)).transpose();
    };
    let parent = import_absolute(&Str::new(parent_name))?;
    if let Some(module) = modules().get_str(name) {
        return Ok(Some(module));
    }
    let not_a_package = || not_found(format!("No module named '{name}'; '{parent_name}' is not a package"), name);
    let path = get_optional_attr(&parent, name!("__path__"))?.ok_or_else(not_a_package)?;
    let Some(spec) = find_spec(name, &path)? else { return Ok(None) };
    let module = load(name, &spec)?;
    set_attr(&parent, &Str::interned(child), module.clone()).catch::<AttributeError>()?;
    Ok(Some(module))
}

fn find_spec(name: &Str, path: &Value) -> PyResult<Option<Value>> {
    for finder in collect(&sys_attribute(name!("meta_path")).unwrap_or_default())? {
        let Some(find) = get_optional_attr(&finder, name!("find_spec"))? else { continue };
        if let Some(spec) = call(&find, args![&name.as_value(), path, Value::none()])?.non_none() {
            return Ok(Some(spec.clone()));
        }
    }
    Ok(None)
}

fn load(name: &Str, spec: &Value) -> PyResult {
    let loader = get_attr(spec, name!("loader"))?;
    let created =
        loader.non_none().map(|loader| call_method(loader, name!("create_module"), args![spec])).transpose()?;
    let module = created.filter(|created| !created.is_none()).unwrap_or_else(|| Module::new(name).into());
    spec::describe_module(&module, spec)?;
    modules().set_str(name, module.clone());
    INITIALISING.borrow_mut().push(module.clone());
    let outcome = loader.non_none().map(|loader| call_method(loader, name!("exec_module"), args![&module])).transpose();
    INITIALISING.borrow_mut().retain(|running| !running.is(&module));
    // The module may have put something else in its place. That moves to the end.
    let loaded = modules().remove_str(name);
    outcome?;
    let loaded = loaded.ok_or_else(|| KeyError::raise(&[name.into()]))?;
    modules().set_str(name, loaded.clone());
    Ok(loaded)
}

/// In `from package import names`, a name may be a submodule that has yet to be imported.
fn import_submodules(package: &Value, names: &Value, expand_star: bool) -> PyResult<()> {
    let is_plain_module =
        package.exact::<Module>().map(Module::dict).is_some_and(|dict| dict.get_str(name!("__path__")).is_none());
    if is_plain_module || !has_attr(package, name!("__path__"))? {
        return Ok(());
    }
    for name in collect(names)? {
        let name: &Str = name
            .downcast()
            .ok_or_else(|| type_error!("Item in ``from list'' must be str, not {}", name.type_name()))?;
        if name == "*" {
            let all = get_optional_attr(package, name!("__all__"))?.filter(|_| expand_star);
            all.map(|all| import_submodules(package, &all, false)).transpose()?;
        } else if !has_attr(package, name)? {
            let full_name = Str::new(&format!("{}.{name}", to_str(&get_attr(package, name!("__name__"))?)?));
            let _lock = lock::hold(&full_name);
            match modules().get_str(&full_name) {
                Some(_) => drop(import_absolute(&full_name)?),
                None => drop(find_and_load(&full_name)?),
            }
        }
    }
    Ok(())
}

pub fn import_from(module: &Value, name: &Str) -> PyResult {
    if let Some(value) = get_optional_attr(module, name)? {
        return Ok(value);
    }
    let text = |key| Ok(get_optional_attr(module, key)?.filter(Value::is_a::<Str>));
    let (package, file) = (text(name!("__name__"))?, text(name!("__file__"))?);
    let shown =
        package.as_ref().map(to_str).transpose()?.map_or("<unknown module name>".into(), |name| name.to_string());
    // In a circular import, a submodule is in `sys.modules` before it is an attribute.
    if let Some(submodule) = modules().get_str(&Str::new(&format!("{shown}.{name}"))) {
        return Ok(submodule);
    }
    super::system::halt_if_needed(module, name);
    let message = match file.as_ref().map(to_str).transpose()? {
        Some(file) if is_initialising(module) => format!(
            "cannot import name '{name}' from partially initialized module '{shown}' (most likely due to a circular import) ({file})"
        ),
        Some(file) => format!("cannot import name '{name}' from '{shown}' ({file})"),
        None => format!("cannot import name '{name}' from '{shown}' (unknown location)"),
    };
    Err(raise_with_attributes(
        ImportError::class(),
        message,
        &[(name!("name"), package.into()), (name!("path"), file.into())],
    ))
}

pub(super) fn import_star(module: &Value, namespace: &Value) -> PyResult<()> {
    let all = get_optional_attr(module, name!("__all__"))?;
    let names = match &all {
        Some(all) => all.clone(),
        None => get_optional_attr(module, name!("__dict__"))?
            .ok_or_else(|| error!(ImportError, "from-import-* object has no __dict__ and no __all__"))?,
    };
    for key in collect(&names)? {
        let Some(name) = key.downcast::<Str>() else {
            let (what, list) = if all.is_some() { ("Item", "__all__") } else { ("Key", "__dict__") };
            let module = to_str(&get_attr(module, name!("__name__"))?)?;
            return Err(type_error!("{what} in {module}.{list} must be str, not {}", key.type_name()));
        };
        if all.is_some() || name.code_points().next() != Some('_'.into()) {
            set_item(namespace, &key, get_attr(module, name)?)?;
        }
    }
    Ok(())
}
