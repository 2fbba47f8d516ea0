//! The pending exception: setting it, testing it and taking it.

use std::fmt;

use super::*;
use crate::core::ClassFlags;
use crate::core::state::THREAD;
use crate::prelude::*;

/// Raises an exception of a class in [`exceptions`](crate::exceptions) or in scope, with a formatted message.
#[macro_export]
macro_rules! error {
    ($class:ident, $($message:tt)+) => {
        $crate::exceptions::raise_message(
            {
                #[allow(unused_imports)]
                use $crate::exceptions::*;
                <$class as $crate::native::NativeClass>::class()
            },
            format_args!($($message)+),
        )
    };
}

#[macro_export]
macro_rules! type_error {
    ($($message:tt)+) => { $crate::error!(TypeError, $($message)+) };
}

#[macro_export]
macro_rules! value_error {
    ($($message:tt)+) => { $crate::error!(ValueError, $($message)+) };
}

#[macro_export]
macro_rules! index_error {
    ($($message:tt)+) => { $crate::error!(IndexError, $($message)+) };
}

#[macro_export]
macro_rules! attribute_error {
    ($($message:tt)+) => { $crate::error!(AttributeError, $($message)+) };
}

#[macro_export]
macro_rules! overflow_error {
    ($($message:tt)+) => { $crate::error!(OverflowError, $($message)+) };
}

#[macro_export]
macro_rules! runtime_error {
    ($($message:tt)+) => { $crate::error!(RuntimeError, $($message)+) };
}

#[cold]
pub fn raise_message(class: &Class, message: fmt::Arguments) -> Raised {
    raise_new(class, &[fmt::format(message).into()])
}

/// `raise class(*arguments)`.
pub fn raise_new(class: &Class, arguments: &[Value]) -> Raised {
    new_exception(class, arguments).map_or(Raised, raise)
}

/// `class(*arguments)`.
pub fn new_exception(class: &Class, arguments: &[Value]) -> PyResult {
    if class.is_native() && class.field_count() == BaseException::MEMBERS {
        return Ok(BaseException::create(class, arguments).into());
    }
    crate::classes::instantiate(class, arguments.into())
}

/// Makes an exception instance pending, with the one being handled as its context.
pub fn raise(exception: Value) -> Raised {
    if let Some(context) = THREAD.current_exception() {
        Exception::link_context(&exception, context);
    }
    restore_exception(exception)
}

/// Makes it pending as it is.
#[inline]
pub fn restore_exception(exception: Value) -> Raised {
    THREAD.pending.set(Some(exception));
    Raised
}

/// The pending exception, which no longer is.
#[inline]
pub fn take_exception() -> Value {
    THREAD.pending.take().expect("an exception is pending")
}

pub fn pending_matches(class: &Class) -> bool {
    THREAD.pending.get().is_some_and(|exception| exception.is_instance_of(class))
}

/// Replaces the pending exception by the one that `replacement` raises, as `raise ... from` would.
pub fn raise_from_pending(replacement: impl FnOnce() -> Raised) -> Raised {
    let cause = take_exception();
    let Raised = replacement();
    let exception = take_exception();
    Exception::link_context(&exception, cause.clone());
    Exception::set_cause(&exception, cause);
    restore_exception(exception)
}

pub fn is_exception(value: &Value) -> bool {
    value.tag() == Tag::Instance && value.class().has_flag(ClassFlags::EXCEPTION)
}

pub fn is_exception_class(value: &Value) -> bool {
    value.exact::<Class>().is_some_and(|class| class.has_flag(ClassFlags::EXCEPTION))
}

pub trait Catch<T> {
    /// `except E`, which gives none.
    fn catch<E: NativeClass>(self) -> PyResult<Option<T>>;
}

#[cold]
fn discard_pending(class: &Class) -> PyResult<()> {
    pending_matches(class).then(|| drop(take_exception())).ok_or(Raised)
}

impl<T> Catch<T> for PyResult<T> {
    #[inline]
    fn catch<E: NativeClass>(self) -> PyResult<Option<T>> {
        self.map_or_else(|Raised| discard_pending(E::class()).map(|()| None), |result| Ok(Some(result)))
    }
}

pub trait Throwable: NativeClass {
    /// `raise Self(*arguments)`.
    fn raise(arguments: &[Value]) -> Raised {
        raise_new(Self::class(), arguments)
    }
}

impl<T: NativeClass> Throwable for T {}

#[cold]
pub fn key_error(key: &Value) -> Raised {
    KeyError::raise(args![key])
}

pub fn stop_iteration() -> Raised {
    StopIteration::raise(&[])
}

#[cold]
pub fn memory_error() -> Raised {
    MemoryError::raise(&[])
}

#[cold]
pub fn recursion_error(place: &str) -> Raised {
    error!(RecursionError, "maximum recursion depth exceeded{place}")
}

/// The `AttributeError` of a failed lookup.
#[cold]
pub fn no_attribute(object: &Value, name: &Str) -> Raised {
    let Raised = match object.exact::<Class>() {
        Some(class) => attribute_error!("type object '{}' has no attribute '{name}'", class.full_name()),
        None => attribute_error!("'{}' object has no attribute '{name}'", object.type_name()),
    };
    note_failed_lookup(object, name)
}

/// Gives a pending `AttributeError` its `name` and `obj`, unless it has them.
#[cold]
pub fn note_failed_lookup(object: &Value, name: &Str) -> Raised {
    crate::execution::system::halt_if_needed(object, name);
    let exception = take_exception();
    if let Some(error) = exception.exact::<Instance>().filter(|_| exception.is_instance_of(AttributeError::class())) {
        let (name_member, object_member) = (FIRST_MEMBER, FIRST_MEMBER + 1);
        if error.field(name_member).is_none() && error.field(object_member).is_none() {
            error.set_field(name_member, name.into());
            error.set_field(object_member, object.clone());
        }
    }
    restore_exception(exception)
}
