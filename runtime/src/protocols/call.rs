//! Calling anything.

use crate::classes::{BoundBuiltin, instantiate};
use crate::core::state::RecursionGuard;
use crate::execution::{self, Method, call_function};
use crate::prelude::*;

#[inline]
pub fn call(callee: &Value, arguments: &[Value]) -> PyResult {
    call_with(callee, arguments.into())
}

#[inline]
pub fn call1(callee: &Value, argument: &Value) -> PyResult {
    let arguments = std::slice::from_ref(argument);
    if matches!(callee.tag(), Tag::Def | Tag::Closure) {
        call_function(callee, None, arguments.into())
    } else {
        call(callee, arguments)
    }
}

pub fn call_with(callee: &Value, args: Args) -> PyResult {
    if matches!(callee.tag(), Tag::Def | Tag::Closure) {
        return call_function(callee, None, args);
    }
    match callee.view() {
        View::Builtin(builtin) if builtin.kind < crate::native::BuiltinKind::Getter => builtin.call(args),
        View::Class(class) if class.metaclass().is(Class::class()) => instantiate(class, args),
        _ => call_object(callee, args),
    }
}

#[inline(never)]
fn call_object(callee: &Value, args: Args) -> PyResult {
    if let Some(method) = callee.exact::<Method>() {
        return call_on(&method.function, &method.receiver, args);
    }
    if let Some(bound) = callee.exact::<BoundBuiltin>() {
        return bound.call(args);
    }
    let method = callee.class().special(Special::Call);
    let method = method.ok_or_else(|| type_error!("'{}' object is not callable", callee.type_name()))?;
    let _guard = RecursionGuard::enter(" while calling a Python object")?;
    call_unbound(&method, callee, args)
}

impl BoundBuiltin {
    #[inline(always)]
    pub(crate) fn call(&self, args: Args) -> PyResult {
        match args.values {
            [] => self.builtin.call(std::slice::from_ref(&self.receiver).into()),
            [only] => self.builtin.call(Args::new(args![&self.receiver, only], args.names)),
            _ => args.with_first(&self.receiver, |args| self.builtin.call(args)),
        }
    }
}

/// `callee(first, *args)`.
#[inline]
pub fn call_on(callee: &Value, first: &Value, args: Args) -> PyResult {
    if matches!(callee.tag(), Tag::Def | Tag::Closure) {
        return call_function(callee, Some(first), args);
    }
    call_with_first(callee, first, args)
}

#[inline(never)]
fn call_with_first(callee: &Value, first: &Value, args: Args) -> PyResult {
    args.with_first(first, |args| call_with(callee, args))
}

/// Whether binding it to an instance would only make that the first argument.
#[inline(always)]
pub fn is_plain_method(attribute: &Value) -> bool {
    matches!(attribute.tag(), Tag::Def | Tag::Closure)
        || attribute.as_builtin().is_some_and(|builtin| builtin.is_method())
}

/// Calls a class attribute as a method of `receiver`.
pub fn call_unbound(attribute: &Value, receiver: &Value, args: Args) -> PyResult {
    if is_plain_method(attribute) {
        return call_on(attribute, receiver, args);
    }
    call_with(&bind_descriptor(attribute.clone(), Some(receiver), receiver.class())?, args)
}

/// The same, where the receiver is the first of the values.
#[inline]
pub fn invoke(attribute: &Value, values: &[Value]) -> PyResult {
    match attribute.as_builtin() {
        Some(builtin) if builtin.is_method() => builtin.call(values.into()),
        _ => call_unbound(attribute, &values[0], values[1..].into()),
    }
}

/// Calls a special method of the first value, if it has that method.
#[inline]
pub fn call_special(special: Special, values: &[Value]) -> PyResult<Option<Value>> {
    values[0].class().special(special).map(|method| invoke(&method, values)).transpose()
}

/// A method of the value's class, bound, as Python looks up any special method.
pub fn lookup_special(value: &Value, name: &Str) -> PyResult<Option<Value>> {
    value.class().lookup(name).map(|method| bind_descriptor(method, Some(value), value.class())).transpose()
}

/// `object.name(*arguments)`.
pub fn call_method(object: &Value, name: &Str, arguments: &[Value]) -> PyResult {
    match load_method(object, name, &AttributeCache::new())? {
        (method, true) => call_on(&method, object, arguments.into()),
        (callee, false) => call(&callee, arguments),
    }
}

/// `callee(*arguments, **keywords)`.
pub fn call_with_dict(callee: &Value, arguments: &[Value], keywords: Option<&Dict>) -> PyResult {
    with_dict_args(arguments, keywords, |args| call_with(callee, args))
}

pub fn with_dict_args(arguments: &[Value], keywords: Option<&Dict>, then: impl FnOnce(Args) -> PyResult) -> PyResult {
    let Some(keywords) = keywords.filter(|keywords| !keywords.is_empty()) else { return then(arguments.into()) };
    let mut keys = keywords.keys();
    let names = Tuple::from_fn(keywords.len(), |_| keys.next().unwrap_or_default());
    if !names.iter().all(Value::is_a::<Str>) {
        return Err(type_error!("keywords must be strings"));
    }
    let values: smallvec::SmallVec<[_; 8]> = arguments.iter().cloned().chain(keywords.values()).collect();
    then(Args::new(&values, Some(&names)))
}

pub fn is_callable(value: &Value) -> bool {
    matches!(value.tag(), Tag::Def | Tag::Closure | Tag::Method) || value.class().has_special(Special::Call)
}

/// Calls `__del__`.
pub fn call_finalizer(value: &Value) {
    if let Some(method) = value.class().special(Special::Del)
        && call_unbound(&method, value, Args::default()).is_err()
    {
        execution::report_unraisable(&method);
    }
}
