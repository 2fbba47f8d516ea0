//! What `yield from`, `await` and `async for` do with any iterator.

use nilpy_ir::core::CodeKind;

use super::suspended::{Step, Suspended};
use super::{Coroutine, Generator};
use crate::exceptions::StopIteration;
use crate::execution::{Frame, report_unraisable};
use crate::prelude::*;

#[inline]
pub(super) fn suspended(iterator: &Value) -> Option<&Suspended> {
    match iterator.exact::<Generator>() {
        Some(generator) => Some(&generator.suspended),
        None => iterator.exact::<Coroutine>().map(|coroutine| &coroutine.suspended),
    }
}

#[inline]
pub fn send_to(iterator: &Value, value: Value) -> PyResult<Step> {
    match suspended(iterator) {
        Some(suspended) => suspended.send(value),
        None => send_to_other(iterator, value),
    }
}

#[inline(never)]
fn send_to_other(iterator: &Value, value: Value) -> PyResult<Step> {
    if !value.is_none() || !is_iterator(iterator) {
        return as_step(call_method(iterator, name!("send"), &[value]));
    }
    advance(iterator).transpose().map_or(Ok(Step::Returned(Value::NONE)), as_step)
}

/// Reads a `StopIteration` as the iterator's result.
fn as_step(answer: PyResult) -> PyResult<Step> {
    match answer {
        Err(Raised) if exceptions::pending_matches(StopIteration::class()) => {
            get_attr(&exceptions::take_exception(), name!("value")).map(Step::Returned)
        }
        answer => answer.map(Step::Yielded),
    }
}

/// Takes the iterator, the arguments of `throw`, and whether a `GeneratorExit` closes.
type Throw = fn(&Value, &[Value], bool) -> PyResult<Step>;

/// How to throw into the iterator, if that can be done.
pub(super) fn throw_into(iterator: &Value) -> PyResult<Option<Throw>> {
    let throw: Throw = |iterator, arguments, may_close| match suspended(iterator) {
        Some(suspended) => suspended.throw(arguments, may_close),
        None => as_step(call_method(iterator, name!("throw"), arguments)),
    };
    Ok((suspended(iterator).is_some() || has_attr(iterator, name!("throw"))?).then_some(throw))
}

pub(super) fn close_delegate(iterator: &Value) -> PyResult<()> {
    if let Some(suspended) = suspended(iterator) {
        return suspended.close();
    }
    let close = get_optional_attr(iterator, name!("close")).unwrap_or_else(|Raised| {
        report_unraisable(iterator);
        None
    });
    close.map_or(Ok(()), |close| call(&close, &[]).map(drop))
}

fn is_coroutine(value: &Value) -> bool {
    value.is_a::<Coroutine>() || value.exact::<Generator>().is_some_and(|it| it.suspended.code.is_iterable_coroutine)
}

pub fn yield_from_iterator(iterable: &Value) -> PyResult {
    if !iterable.is_a::<Coroutine>() {
        return iter(iterable);
    }
    let may_await = |frame: &Frame| {
        frame.routine.code.is_iterable_coroutine || frame.routine.code.outline.kind == CodeKind::Coroutine
    };
    match Frame::with_current(may_await) {
        Some(true) => Ok(iterable.clone()),
        _ => Err(type_error!("cannot 'yield from' a coroutine object in a non-coroutine generator")),
    }
}

pub fn awaitable_iterator(awaitable: &Value) -> PyResult {
    if is_coroutine(awaitable) {
        return Ok(awaitable.clone());
    }
    let method = lookup_special(awaitable, name!("__await__"))?;
    let method =
        method.ok_or_else(|| type_error!("object {} can't be used in 'await' expression", awaitable.type_name()))?;
    match call(&method, &[])? {
        coroutine if is_coroutine(&coroutine) => Err(type_error!("__await__() returned a coroutine")),
        iterator if is_iterator(&iterator) => Ok(iterator),
        other => Err(type_error!("__await__() returned non-iterator of type '{}'", other.type_name())),
    }
}

/// For `await`; in `async with`, `origin` is the method that gave the value.
pub fn awaited_iterator(awaitable: &Value, origin: Option<&Str>) -> PyResult {
    if let Some(origin) =
        origin.filter(|_| !is_coroutine(awaitable) && awaitable.class().lookup(name!("__await__")).is_none())
    {
        let class = awaitable.type_name();
        return Err(type_error!(
            "'async with' received an object from {origin} that does not implement __await__: {class}"
        ));
    }
    if awaitable.exact::<Coroutine>().is_some_and(|coroutine| coroutine.suspended.delegate().is_some()) {
        return Err(runtime_error!("coroutine is being awaited already"));
    }
    awaitable_iterator(awaitable)
}

pub fn async_iterator(iterable: &Value) -> PyResult {
    let method = lookup_special(iterable, name!("__aiter__"))?;
    let method = method.ok_or_else(|| {
        type_error!("'async for' requires an object with __aiter__ method, got {}", iterable.type_name())
    })?;
    match call(&method, &[])? {
        iterator if iterator.class().lookup(name!("__anext__")).is_some() => Ok(iterator),
        other => Err(type_error!(
            "'async for' received an object from __aiter__ that does not implement __anext__: {}",
            other.type_name()
        )),
    }
}

pub fn async_next(iterator: &Value) -> PyResult {
    let method = lookup_special(iterator, name!("__anext__"))?;
    let method = method.ok_or_else(|| {
        type_error!("'async for' requires an iterator with __anext__ method, got {}", iterator.type_name())
    })?;
    let awaitable = call(&method, &[])?;
    awaitable_iterator(&awaitable).map_err(|Raised| {
        exceptions::raise_from_pending(|| {
            type_error!("'async for' received an invalid object from __anext__: {}", awaitable.type_name())
        })
    })
}
