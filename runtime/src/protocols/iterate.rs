//! Iteration.

use crate::core::state::poll_if_requested;
use crate::exceptions::StopIteration;
use crate::prelude::*;
use crate::types::dict::iterators::{DictIterator, Part};
use crate::types::iterators::{ListIterator, SequenceIterator, TupleIterator};
use crate::types::set::SetIterator;

pub fn iter(iterable: &Value) -> PyResult {
    match iterable.view() {
        _ if iterable.tag() == Tag::Generator => return Ok(iterable.clone()),
        View::List(_) => return Ok(ListIterator::over(iterable.clone())),
        View::Tuple(_) => return Ok(TupleIterator::over(iterable.clone())),
        View::Dict(dict) => return Ok(DictIterator::over(dict, iterable, Part::Keys, false)),
        View::Set(set) => return Ok(SetIterator::over(set, iterable.clone()).into()),
        _ => {}
    }
    let not_iterable = || type_error!("'{}' object is not iterable", iterable.type_name());
    match iterable.class().special(Special::Iter) {
        Some(method) if method.is_none() => Err(not_iterable()),
        Some(method) => match invoke(&method, args![iterable])? {
            iterator if is_iterator(&iterator) => Ok(iterator),
            other => Err(type_error!("iter() returned non-iterator of type '{}'", other.type_name())),
        },
        None if is_sequence(iterable) => Ok(SequenceIterator::over(iterable.clone())),
        None => Err(not_iterable()),
    }
}

pub fn is_iterable(value: &Value) -> bool {
    value.class().has_special(Special::Iter) || is_sequence(value)
}

#[inline]
pub fn is_iterator(value: &Value) -> bool {
    value.tag() == Tag::Generator || value.class().has_special(Special::Next)
}

/// The next item, or none at the end.
#[inline(always)]
pub fn next(iterator: &Value) -> PyResult<Option<Value>> {
    advance(iterator).or_else(|Raised| end_quietly().map(|()| None))
}

#[cold]
fn end_quietly() -> PyResult<()> {
    Err::<(), _>(Raised).catch::<StopIteration>().map(drop)
}

/// The same, but a `StopIteration` that had to be made is left pending.
#[inline(always)]
pub fn advance(iterator: &Value) -> PyResult<Option<Value>> {
    iterator.object_class().and_then(|class| class.spec()?.step).unwrap_or(step_other)(iterator)
}

fn step_other(iterator: &Value) -> PyResult<Option<Value>> {
    iterator.class().spec().and_then(|spec| spec.step).unwrap_or(call_next_method)(iterator)
}

fn call_next_method(iterator: &Value) -> PyResult<Option<Value>> {
    let item = call_special(Special::Next, args![iterator])?;
    item.map(Some).ok_or_else(|| type_error!("'{}' object is not an iterator", iterator.type_name()))
}

/// A `for` loop in Rust. The common sequences need no iterator object.
pub struct Items {
    source: Value,
    position: usize,
}

#[inline]
pub fn iterate(iterable: &Value) -> PyResult<Items> {
    let source = if matches!(iterable.tag(), Tag::List | Tag::Tuple | Tag::Str | Tag::Bytes) {
        iterable.clone()
    } else {
        iter(iterable)?
    };
    Ok(Items { source, position: 0 })
}

impl Items {
    fn step(&mut self) -> PyResult<Option<Value>> {
        poll_if_requested()?;
        next(&self.source)
    }
}

impl Iterator for Items {
    type Item = PyResult;

    #[inline]
    fn next(&mut self) -> Option<PyResult> {
        self.position += 1;
        match self.source.view() {
            View::List(list) => list.get(self.position - 1).map(Ok),
            View::Tuple(tuple) => tuple.get(self.position - 1).cloned().map(Ok),
            View::Str(string) => string.character(self.position - 1).map(|character| Ok(character.into())),
            View::Bytes(bytes) => bytes.get(self.position - 1).map(|&byte| Ok(byte.into())),
            _ => self.step().transpose(),
        }
    }
}

pub fn to_list(iterable: &Value) -> PyResult<Ref<List>> {
    let list = List::new();
    list.extend(iterable)?;
    Ok(list)
}

pub fn collect(iterable: &Value) -> PyResult<Vec<Value>> {
    match iterable.view() {
        View::Tuple(tuple) => Ok(tuple.to_vec()),
        View::List(list) => Ok(list.to_vec()),
        _ => Ok(to_list(iterable)?.take_all()),
    }
}

pub fn to_tuple(iterable: &Value) -> PyResult<Ref<Tuple>> {
    match iterable.view() {
        View::Tuple(tuple) => Ok(tuple.to_ref()),
        View::List(list) => Ok(list.to_tuple()),
        _ => Ok(to_list(iterable)?.to_tuple()),
    }
}
