//! `bytearray`. Each method converts its arguments, which can run Python code, before it looks at the content.

use super::common::{self, concatenated, repeat};
use super::{Buffer, to_byte};
use crate::codecs::Name;
use crate::exceptions::memory_error;
use crate::prelude::*;
use crate::sequence_iterator;
use crate::types::complex::Complex;
use crate::types::slice::{Bounds, Subscript, clamp, position};
use crate::types::text;

sequence_iterator!(ByteArrayIterator, "bytearray_iterator", Tuple::empty(), |array: &ByteArray, at| array
    .borrow()
    .get(at)
    .copied());

fn gather(value: &Value) -> PyResult<Vec<u8>> {
    match common::listed_bytes(value) {
        Some(bytes) => Ok(bytes),
        None if Buffer::is_supported_by(value) => Buffer::copy_of(value),
        None => iterate(value)?.map(|item| to_byte(&item?)).collect(),
    }
}

fn out_of_range() -> Raised {
    index_error!("bytearray index out of range")
}

impl ByteArray {
    #[inline]
    fn check_resizable(&self, length: usize) -> PyResult<()> {
        if length != self.len() && self.exports.get() > 0 {
            return Err(error!(BufferError, "Existing exports of data: object cannot be re-sized"));
        }
        Ok(())
    }

    /// Makes a change that leaves it with that length.
    #[inline]
    pub fn resize<R>(&self, length: usize, change: impl FnOnce(&mut Vec<u8>) -> R) -> PyResult<R> {
        self.check_resizable(length)?;
        self.modify(|bytes| bytes.try_reserve(length.saturating_sub(bytes.len())).map(|()| change(bytes)))
            .map_err(|_| memory_error())
    }

    fn assign(&self, content: Vec<u8>) -> PyResult<()> {
        self.resize(content.len(), |bytes| *bytes = content)
    }

    fn push_all(&self, more: &[u8]) -> PyResult<()> {
        self.check_resizable(self.len() + more.len())?;
        self.modify_end(|bytes| bytes.try_reserve(more.len()).map(|()| bytes.extend_from_slice(more)))
            .map_err(|_| memory_error())
    }

    fn take_at(&self, at: usize) -> PyResult<u8> {
        self.resize(self.len() - 1, |bytes| bytes.remove(at))
    }

    /// No bytes at all delete the slice, even an extended one.
    fn assign_slice(&self, bounds: Bounds, new: &[u8]) -> PyResult<()> {
        let span = bounds.clip(self.len());
        let length = self.len() - span.count + new.len();
        if span.count == new.len() {
            let bytes = &mut *self.borrow_mut();
            span.positions().zip(new).for_each(|(at, &byte)| bytes[at] = byte);
            Ok(())
        } else if span.step == 1 && span.start == 0 && new.is_empty() {
            self.check_resizable(length).map(|()| self.drop_front(span.count))
        } else if span.step == 1 {
            self.resize(length, |bytes| drop(bytes.splice(span.range(), new.iter().copied())))
        } else if new.is_empty() {
            let mut positions = 0..;
            self.resize(length, |bytes| bytes.retain(|_| positions.next().is_some_and(|at| !span.includes(at))))
        } else {
            Err(value_error!("attempt to assign bytes of size {} to extended slice of size {}", new.len(), span.count))
        }
    }

    fn reduce(&self, this: &Value, protocol: i32) -> PyResult {
        let state = call_method(this, name!("__getstate__"), &[])?;
        let arguments = match protocol {
            _ if self.is_empty() => Tuple::empty().into(),
            ..3 => tuple![Str::from_units(&self.borrow()), "latin-1"],
            _ => tuple![&*self.borrow()],
        };
        Ok(tuple![this.class(), arguments, state])
    }
}

#[class(
    "bytearray",
    builtin,
    subclassable,
    concat,
    match_self,
    unhashable,
    include(text::bytearray::METHODS, common::OF_BYTEARRAY)
)]
impl ByteArray {
    fn __new__(_: Args) -> Ref<Self> {
        Self::new(Vec::new())
    }

    fn __init__(&self, #[named] source: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult<()> {
        self.assign(Vec::new())?;
        self.assign(common::construct("bytearray", source, encoding, errors, gather)?)
    }

    #[alias("__str__")]
    fn __repr__(&self, this: &Value) -> String {
        format!("{}({})", this.class().name(), common::literal(&self.borrow(), true).finish())
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        let other =
            if Buffer::is_supported_by(other) { other.to::<Buffer>().catch::<exceptions::Exception>()? } else { None };
        Ok(other.map_or(Value::NOT_IMPLEMENTED, |other| op.holds(self.borrow()[..].cmp(&other.read())).into()))
    }

    fn __iter__(this: Value) -> Value {
        ByteArrayIterator::over(this)
    }

    fn __setitem__(&self, subscript: &Value, value: &Value) -> PyResult<()> {
        match Subscript::of("bytearray", subscript)? {
            Subscript::Index(index) => {
                let byte = to_byte(value)?;
                position(index, self.len()).map(|at| self.borrow_mut()[at] = byte).ok_or_else(out_of_range)
            }
            Subscript::Slice(_)
                if has_index(value) || value.as_float().is_some() || value.is_a::<Complex>() || value.is_a::<Str>() =>
            {
                Err(type_error!("can assign only bytes, buffers, or iterables of ints in range(0, 256)"))
            }
            Subscript::Slice(bounds) => {
                self.assign_slice(bounds, &common::construct("bytearray", Some(value), None, None, gather)?)
            }
        }
    }

    fn __delitem__(&self, subscript: &Value) -> PyResult<()> {
        match Subscript::of("bytearray", subscript)? {
            Subscript::Index(index) => self.take_at(position(index, self.len()).ok_or_else(out_of_range)?).map(drop),
            Subscript::Slice(bounds) => self.assign_slice(bounds, &[]),
        }
    }

    fn __iadd__<'a>(&self, this: &'a Value, other: &Value) -> PyResult<&'a Value> {
        self.push_all(&concatenated(this, other)?.read()).map(|()| this)
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult<Ref<Self>> {
        let count = to_repeat_count(count)?;
        repeat(&self.borrow(), count).map(Self::new)
    }

    fn __imul__<'a>(&self, this: &'a Value, count: &Value) -> PyResult<&'a Value> {
        let count = to_repeat_count(count)?;
        let repeated = repeat(&self.borrow(), count)?;
        self.assign(repeated).map(|()| this)
    }

    fn __alloc__(&self) -> usize {
        self.modify(|bytes| bytes.capacity() + usize::from(bytes.capacity() > 0))
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        self.reduce(this, 2)
    }

    fn __reduce_ex__(&self, this: &Value, #[default(0)] proto: i32) -> PyResult {
        self.reduce(this, proto)
    }

    fn append(&self, item: &Value) -> PyResult<()> {
        let byte = to_byte(item)?;
        self.resize(self.len() + 1, |bytes| bytes.push(byte))
    }

    fn extend(&self, iterable_of_ints: &Value) -> PyResult<()> {
        match iterable_of_ints.view() {
            View::Bytes(bytes) => self.push_all(bytes),
            _ if Buffer::is_supported_by(iterable_of_ints) || is_iterable(iterable_of_ints) => {
                self.push_all(&gather(iterable_of_ints)?)
            }
            _ => Err(type_error!("can't extend bytearray with {}", iterable_of_ints.type_name())),
        }
    }

    fn insert(&self, index: isize, item: &Value) -> PyResult<()> {
        let byte = to_byte(item)?;
        self.resize(self.len() + 1, |bytes| bytes.insert(clamp(index as i64, bytes.len()), byte))
    }

    fn pop(&self, #[default(-1)] index: isize) -> PyResult<u8> {
        if self.is_empty() {
            return Err(index_error!("pop from empty bytearray"));
        }
        self.take_at(position(index as i64, self.len()).ok_or_else(|| index_error!("pop index out of range"))?)
    }

    fn remove(&self, value: &Value) -> PyResult<()> {
        let found = memchr::memchr(to_byte(value)?, &self.borrow());
        self.take_at(found.ok_or_else(|| value_error!("value not found in bytearray"))?).map(drop)
    }

    fn clear(&self) -> PyResult<()> {
        self.assign(Vec::new())
    }

    fn copy(&self) -> Ref<Self> {
        Self::new(self.borrow().to_vec())
    }

    fn reverse(&self) {
        self.borrow_mut().reverse();
    }
}
