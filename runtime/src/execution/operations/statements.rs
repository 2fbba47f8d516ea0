//! The `raise` and `with` statements, and `NameError`.

use crate::exceptions::{Exception, NameError, is_exception, is_exception_class};
use crate::prelude::*;

/// The `raise` statement.
pub fn raise(exception: &Value, cause: Option<&Value>) -> Raised {
    let prepare = || {
        let exception = instantiate(exception, "exceptions")?;
        match cause {
            Some(cause) if cause.is_none() => Exception::set_cause(&exception, Value::NONE),
            Some(cause) => Exception::set_cause(&exception, instantiate(cause, "exception causes")?),
            None => {}
        }
        Ok(exception)
    };
    prepare().map_or_else(|Raised| Raised, exceptions::raise)
}

fn instantiate(exception: &Value, role: &str) -> PyResult {
    if is_exception(exception) {
        return Ok(exception.clone());
    }
    if !is_exception_class(exception) {
        return Err(type_error!("{role} must derive from BaseException"));
    }
    match call(exception, &[])? {
        instance if is_exception(&instance) => Ok(instance),
        other => Err(type_error!(
            "calling {} should have returned an instance of BaseException, not {}",
            repr(exception)?,
            repr(&other.class().as_value())?
        )),
    }
}

/// One of the two methods of a context manager.
pub(super) fn manager_method(manager: &Value, name: &Str, is_async: bool, is_exit: bool) -> PyResult {
    lookup_special(manager, name)?.ok_or_else(|| {
        let kind = if is_async { "asynchronous " } else { "" };
        let missed = if is_exit { format!(" (missed {name} method)") } else { String::new() };
        type_error!("'{}' object does not support the {kind}context manager protocol{missed}", manager.type_name())
    })
}

#[cold]
pub fn undefined_name(name: &Str) -> Raised {
    if let Some(builtins) = crate::execution::import::modules().get_str(name!("builtins")) {
        crate::execution::system::halt_if_needed(&builtins, name);
    }
    name_error(format!("name '{name}' is not defined"), name)
}

#[cold]
pub fn name_error(message: String, name: &Str) -> Raised {
    raise_with_attributes(NameError::class(), message, &[(name!("name"), name.into())])
}

#[cold]
pub fn raise_with_attributes(class: &Class, message: String, attributes: &[(&Str, Value)]) -> Raised {
    let exception = exceptions::new_exception(class, &[message.into()]).and_then(|exception| {
        attributes.iter().try_for_each(|(name, value)| set_attr(&exception, name, value.clone()))?;
        Ok(exception)
    });
    exception.map_or(Raised, exceptions::raise)
}
