//! `isinstance` and `issubclass`.

use crate::core::state::RecursionGuard;
use crate::prelude::*;
use crate::types::union::Union;

/// The classes of a tuple or a union.
fn alternatives(classes: &Value) -> Option<&Tuple> {
    classes.downcast::<Tuple>().or_else(|| classes.exact::<Union>().map(|union| &*union.members))
}

fn any_of(classes: &Tuple, mut check: impl FnMut(&Value) -> PyResult<bool>) -> PyResult<bool> {
    classes.iter().map(&mut check).find(|found| *found != Ok(false)).unwrap_or(Ok(false))
}

/// Whether nothing can make the value claim another `__class__` than its own.
#[inline]
pub(crate) fn is_honest(value: &Value) -> bool {
    if !matches!(value.tag(), Tag::Instance | Tag::Object | Tag::Class | Tag::LocalClass) {
        return true;
    }
    let resolution = value.class().resolve(name!("__class__"));
    resolution.is_plain && resolution.slot.is_some_and(|slot| slot.tag() == Tag::Builtin)
}

/// The answer, if it takes no call to find.
#[inline]
fn plain_instance_check(value: &Value, class: &Value) -> Option<bool> {
    let class = class.exact::<Class>()?;
    if value.class().is(class) {
        return Some(true);
    }
    class
        .metaclass()
        .is(Class::class())
        .then(|| value.is_instance_of(class))
        .filter(|&answer| answer || is_honest(value))
}

pub fn is_instance(value: &Value, classes: &Value) -> PyResult<bool> {
    if let Some(answer) = plain_instance_check(value, classes) {
        return Ok(answer);
    }
    let _guard = RecursionGuard::enter(" in __instancecheck__")?;
    if let Some(classes) = alternatives(classes) {
        return any_of(classes, |class| {
            plain_instance_check(value, class).map_or_else(|| is_instance(value, class), Ok)
        });
    }
    call_special(Special::InstanceCheck, args![classes, value])?
        .map_or_else(|| default_instance_check(value, classes), |result| truth(&result))
}

/// `type.__instancecheck__`, which also believes a `__class__` attribute.
pub fn default_instance_check(value: &Value, class: &Value) -> PyResult<bool> {
    let claimed = || get_optional_attr(value, name!("__class__"));
    let Some(class) = class.exact::<Class>() else {
        require_class(class, "isinstance() arg 2 must be a type, a tuple of types, or a union")?;
        return claimed()?.map_or(Ok(false), |claimed| descends_from(&claimed, class));
    };
    if value.is_instance_of(class) {
        return Ok(true);
    }
    Ok(!is_honest(value)
        && claimed()?.is_some_and(|claimed| claimed.exact::<Class>().is_some_and(|claimed| claimed.is_subclass(class))))
}

pub fn is_subclass(derived: &Value, classes: &Value) -> PyResult<bool> {
    if classes.class().is(Class::class()) {
        return default_subclass_check(derived, classes);
    }
    let _guard = RecursionGuard::enter(" in __subclasscheck__")?;
    if let Some(classes) = alternatives(classes) {
        return any_of(classes, |class| is_subclass(derived, class));
    }
    call_special(Special::SubclassCheck, args![classes, derived])?
        .map_or_else(|| default_subclass_check(derived, classes), |result| truth(&result))
}

/// `type.__subclasscheck__`.
pub fn default_subclass_check(derived: &Value, class: &Value) -> PyResult<bool> {
    if let (Some(derived), Some(class)) = (derived.exact::<Class>(), class.exact()) {
        return Ok(derived.is_subclass(class));
    }
    require_class(derived, "issubclass() arg 1 must be a class")?;
    require_class(class, "issubclass() arg 2 must be a class, a tuple of classes, or a union")?;
    descends_from(derived, class)
}

/// Anything with a tuple of `__bases__` passes for a class.
fn claimed_bases(class: &Value) -> PyResult<Option<Ref<Tuple>>> {
    Ok(get_optional_attr(class, name!("__bases__"))?.and_then(|bases| bases.downcast_ref()))
}

fn require_class(class: &Value, message: &str) -> PyResult<()> {
    claimed_bases(class)?.map(drop).ok_or_else(|| type_error!("{message}"))
}

fn descends_from(derived: &Value, class: &Value) -> PyResult<bool> {
    if derived.is(class) {
        return Ok(true);
    }
    let _guard = RecursionGuard::enter(" in __issubclass__")?;
    claimed_bases(derived)?.map_or(Ok(false), |bases| any_of(&bases, |base| descends_from(base, class)))
}
