//! Calling a class.

use super::{Object, StaticMethod};
use crate::builtins::iterators::Zip;
use crate::core::ClassFlags;
use crate::exceptions::BaseException;
use crate::prelude::*;
use crate::types::int::Int;
use crate::types::named_tuple;

/// `type.__call__`.
pub fn instantiate(class: &Class, args: Args) -> PyResult {
    if let ([only], None) = (args.values, args.names)
        && let Some(result) = convert(class, only)
    {
        return result;
    }
    if class.is(Zip::class()) && args.names.is_none() {
        return Zip::over(args.values).map(Value::from);
    }
    if let Some(record) = named_tuple::construct(class, args) {
        return Ok(record);
    }
    let is_plain_exception =
        || [Special::New, Special::Init].iter().all(|&it| class.inherits(it, BaseException::class()));
    if class.has_flag(ClassFlags::EXCEPTION) && args.names.is_none() && is_plain_exception() {
        return Ok(BaseException::create(class, args.values).into());
    }
    let new = class.special(Special::New).unwrap_or_default();
    let instance = match new.as_builtin() {
        Some(new) if new.is_owned_by(Object::class()) => class.instantiate_plainly(args)?.into(),
        Some(new) => args.with_first(&class.as_value(), |args| new.call(args))?,
        None => {
            let new = new
                .exact::<StaticMethod>()
                .map_or_else(|| bind_descriptor(new.clone(), None, class), |new| Ok(new.function.get()))?;
            call_on(&new, &class.as_value(), args)?
        }
    };
    if !instance.is_instance_of(class) {
        return Ok(instance);
    }
    let init = instance.class().special(Special::Init).unwrap_or_default();
    if !init.as_builtin().is_some_and(|init| init.is_owned_by(Object::class())) {
        check_initialised(&call_unbound(&init, &instance, args)?)?;
    }
    Ok(instance)
}

/// The commonest calls of a built-in class, which need not go through `__new__` and `__init__`.
#[inline]
fn convert(class: &Class, argument: &Value) -> Option<PyResult> {
    Some(match argument.view() {
        _ if !class.is_native() => return None,
        View::Str(text) if class.is(Int::class()) => {
            Ok(Value::int(text.as_ascii().filter(|it| it.len() < 20)?.parse().ok()?))
        }
        _ if class.is(Class::class()) => Ok(argument.class().into()),
        _ if class.is(List::class()) => to_list(argument).map(Value::from),
        _ if class.is(Tuple::class()) => to_tuple(argument).map(Value::from),
        _ if class.is(Set::class()) => Set::from_iterable(argument, false).map(Value::from),
        _ if class.is(Str::class()) => str_value(argument),
        View::Dict(dict) if class.is(Dict::class()) => Ok(dict.copy().into()),
        _ => return None,
    })
}

/// Checks what `__init__` gave.
pub fn check_initialised(result: &Value) -> PyResult<()> {
    result
        .non_none()
        .map_or(Ok(()), |other| Err(type_error!("__init__() should return None, not '{}'", other.type_name())))
}

impl Class {
    /// What `object.__new__` does for a class that inherits it.
    #[inline]
    pub(super) fn instantiate_plainly(&self, args: Args) -> PyResult<Ref<Instance>> {
        if !args.values.is_empty() && self.leaves_to_object(Special::Init) && !self.has_flag(ClassFlags::STORED) {
            return Err(type_error!("{}() takes no arguments", self.full_name()));
        }
        if self.has_flag(ClassFlags::STORED | ClassFlags::ABSTRACT) {
            self.check_instantiable()?;
        }
        Ok(Instance::new(self))
    }

    #[cold]
    fn check_instantiable(&self) -> PyResult<()> {
        if self.has_flag(ClassFlags::STORED) {
            return Err(type_error!("cannot create '{}' instances", self.full_name()));
        }
        if !self.has_flag(ClassFlags::ABSTRACT) {
            return Ok(());
        }
        let methods = collect(&get_attr(&self.as_value(), name!("__abstractmethods__"))?)?;
        let mut names: Vec<_> =
            methods.iter().map(|name| Ok(name.to::<&Str>()?.to_string())).collect::<PyResult<_>>()?;
        names.sort();
        let plural = if names.len() > 1 { "s" } else { "" };
        Err(type_error!(
            "Can't instantiate abstract class {} with abstract method{plural} {}",
            self.full_name(),
            names.join(", ")
        ))
    }

    /// Whether an ancestor's native `__new__` makes the kind of object that this class's methods expect.
    pub(crate) fn check_made_by(&self, maker: &Class) -> PyResult<()> {
        let native = self.native_ancestor();
        let is_same_kind = native.inherits(Special::New, maker)
            || !native.has_flag(ClassFlags::STORED) && !maker.is(Object::class()) && native.is_subclass(maker);
        if is_same_kind {
            return Ok(());
        }
        Err(type_error!(
            "{}.__new__({}) is not safe, use {}.__new__()",
            maker.full_name(),
            self.full_name(),
            native.full_name()
        ))
    }
}
