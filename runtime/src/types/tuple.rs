//! `tuple`, and the searches that it shares with other sequences.

use super::iterators::TupleIterator;
use super::slice::{Span, Subscript, clamp, position};
use crate::exceptions::memory_error;
use crate::prelude::*;

impl Tuple {
    pub(crate) fn joined(&self, other: &Self) -> Ref<Self> {
        match (self.len(), other.len()) {
            (0, _) => other.to_ref(),
            (_, 0) => self.to_ref(),
            (first, second) => {
                Self::from_fn(first + second, |at| self.get(at).unwrap_or_else(|| &other[at - first]).clone())
            }
        }
    }

    pub fn slice(&self, span: Span) -> Ref<Self> {
        if span.step == 1 && span.count == self.len() {
            return self.to_ref();
        }
        Self::from_fn(span.count, |index| self[span.at(index)].clone())
    }
}

/// The positions that `index(value, start, stop)` searches, which may run past the end of a sequence that grows.
pub fn search_range(
    start: Option<&Value>,
    stop: Option<&Value>,
    length: impl Fn() -> usize,
) -> PyResult<std::ops::Range<usize>> {
    let bound = |bound: Option<&Value>, default| match bound {
        Some(bound) if has_index(bound) => to_clamped(bound),
        Some(_) => Err(type_error!("slice indices must be integers or have an __index__ method")),
        None => Ok(default),
    };
    let [start, stop] =
        [bound(start, 0)?, bound(stop, i64::MAX)?].map(|at| if at < 0 { clamp(at, length()) } else { at as usize });
    Ok(start..stop)
}

/// How many items come before the first that is equal.
pub fn find_equal<T: std::borrow::Borrow<Value>>(
    items: impl Iterator<Item = T>,
    wanted: &Value,
) -> PyResult<Option<usize>> {
    for (at, item) in items.enumerate() {
        if equal(item.borrow(), wanted)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

pub fn count_equal<T: std::borrow::Borrow<Value>>(items: impl Iterator<Item = T>, wanted: &Value) -> PyResult<usize> {
    items.map(|item| equal(item.borrow(), wanted).map(usize::from)).sum()
}

#[class("tuple", builtin, subclassable, generic, concat, sequence, match_self)]
impl Tuple {
    fn __new__(iterable: Option<&Value>) -> PyResult<Ref<Self>> {
        iterable.map_or_else(|| Ok(Self::empty()), to_tuple)
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        let close = if self.len() == 1 { ",)" } else { ")" };
        guarded_repr(this, "(...)", |text| text.push_reprs("(", &mut self.iter().cloned(), close))
    }

    fn __hash__(&self) -> PyResult<i64> {
        hash_items(self)
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        compare_slices(op, self, other)
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(this: Value) -> Value {
        TupleIterator::over(this)
    }

    fn __getitem__(&self, subscript: &Value) -> PyResult {
        match Subscript::of("tuple", subscript)? {
            Subscript::Index(index) => position(index, self.len())
                .map(|at| self[at].clone())
                .ok_or_else(|| index_error!("tuple index out of range")),
            Subscript::Slice(bounds) => Ok(self.slice(bounds.clip(self.len())).into()),
        }
    }

    fn __contains__(&self, item: &Value) -> PyResult<bool> {
        Ok(find_equal(self.iter(), item)?.is_some())
    }

    fn __add__(&self, other: &Value) -> PyResult<Ref<Self>> {
        let Some(other) = other.downcast::<Self>() else {
            return Err(type_error!("can only concatenate tuple (not \"{}\") to tuple", other.type_name()));
        };
        Ok(self.joined(other))
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult<Ref<Self>> {
        let length = self.len().checked_mul(to_repeat_count(count)?).ok_or_else(memory_error)?;
        if length == self.len() {
            return Ok(self.to_ref());
        }
        let mut items = Vec::new();
        items.try_reserve_exact(length).map_err(|_| memory_error())?;
        items.extend(self.iter().cycle().take(length).cloned());
        Ok(Self::from_vec(items))
    }

    fn __getnewargs__(&self) -> Value {
        tuple![self]
    }

    fn index(&self, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> PyResult<usize> {
        let range = search_range(start, stop, || self.len())?;
        let found = find_equal(self.iter().take(range.end).skip(range.start), item)?;
        found.map(|offset| range.start + offset).ok_or_else(|| value_error!("tuple.index(x): x not in tuple"))
    }

    fn count(&self, item: &Value) -> PyResult<usize> {
        count_equal(self.iter(), item)
    }
}
