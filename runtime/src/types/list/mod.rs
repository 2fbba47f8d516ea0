//! `list`.

mod sort;
mod timsort;

use nilpy_abi::layout;

use super::iterators::{Cursor, ListIterator, ListReverseIterator};
use super::range::Range;
use super::slice::{Bounds, Span, Subscript, clamp, position};
use super::tuple::{count_equal, find_equal, search_range};
use crate::exceptions::{TypeError, memory_error};
use crate::prelude::*;

impl List {
    pub fn to_tuple(&self) -> Ref<Tuple> {
        Tuple::from_fn(self.len(), |at| self.get(at).unwrap_or_default())
    }

    /// The first position in a range whose item is equal.
    pub(crate) fn find(&self, item: &Value, range: std::ops::Range<usize>) -> PyResult<Option<usize>> {
        let scan = |numbers: &mut [u64]| {
            numbers.get(range.start..range.end.min(numbers.len()))?.iter().position(|&number| number == item.payload())
        };
        if let (View::Str(wanted), Some(Tag::Str)) = (item.view(), self.uniform_tag()) {
            let is_wanted = |&at: &usize| self.get(at).is_some_and(|other| other.exact() == Some(wanted));
            return Ok((range.start..range.end.min(self.len())).find(is_wanted));
        }
        let offset = match (item.tag() == Tag::Int).then(|| self.with_numbers(Tag::Int, scan)).flatten() {
            Some(offset) => offset,
            None => find_equal(range.clone().map_while(|at| self.get(at)), item)?,
        };
        Ok(offset.map(|offset| range.start + offset))
    }

    fn assignable(&self, index: i64) -> PyResult<usize> {
        position(index, self.len()).ok_or_else(|| index_error!("list assignment index out of range"))
    }

    /// The items to assign to a slice, in a list that is not this one.
    fn replacement(&self, iterable: &Value, complaint: &str) -> PyResult<Ref<Self>> {
        match iterable.view() {
            View::List(list) if !list.is(self) => Ok(list.to_ref()),
            View::List(_) | View::Tuple(_) => to_list(iterable),
            _ => to_list(&iter(iterable).catch::<TypeError>()?.ok_or_else(|| type_error!("{complaint}"))?),
        }
    }

    fn assign_extended(&self, span: Span, items: &Self) -> PyResult<()> {
        if items.len() != span.count {
            return Err(value_error!(
                "attempt to assign sequence of size {} to extended slice of size {}",
                items.len(),
                span.count
            ));
        }
        let replaced = span.positions().zip(items.iter()).map(|(at, item)| self.replace(at, item));
        drop(replaced.filter(|old| old.tag().is_counted()).collect::<Vec<_>>());
        Ok(())
    }

    #[inline]
    pub(crate) fn get_slice(&self, bounds: Bounds) -> Ref<Self> {
        let span = bounds.clip(self.len());
        if span.step == 1 { self.slice(span.range()) } else { self.select(span.positions()) }
    }

    #[inline]
    pub(crate) fn set_slice(&self, bounds: Bounds, iterable: Value) -> PyResult<()> {
        if bounds.step != 1 {
            let items = self.replacement(&iterable, "must assign iterable to extended slice")?;
            return self.assign_extended(bounds.clip(self.len()), &items);
        }
        let items = self.replacement(&iterable, "can only assign an iterable")?;
        drop(iterable);
        let span = bounds.clip(self.len());
        if span.count == self.len()
            && span.count > layout::list::MOST_INLINE as usize
            && items.as_value().reference_count() == Some(1)
        {
            self.swap_contents(&items);
            return Ok(());
        }
        self.splice(span.range(), &items)
    }

    pub(crate) fn joined(&self, other: &Self) -> PyResult<Ref<Self>> {
        let list = Self::with_capacity(self.len() + other.len());
        list.extend_from(self, 0..self.len())?;
        list.extend_from(other, 0..other.len()).map(|()| list)
    }

    /// The same, reusing a list that nothing else refers to.
    pub(crate) fn join(left: Ref<Self>, right: Ref<Self>) -> PyResult<Ref<Self>> {
        let is_spare = |list: &Self| list.as_value().reference_count() == Some(1);
        match (is_spare(&left), is_spare(&right)) {
            (true, true) => left.take_items_of(&right).map(|()| left),
            (true, false) => left.extend_from(&right, 0..right.len()).map(|()| left),
            (false, _) => left.joined(&right),
        }
    }

    pub(crate) fn repeated(&self, count: usize) -> PyResult<Ref<Self>> {
        if let Some(only) = self.get(0).filter(|_| self.len() == 1) {
            return Self::filled_with(&only, count);
        }
        let list = self.copy();
        list.repeat(count).map(|()| list)
    }

    /// Repeats its items until there are `count` times as many.
    fn repeat(&self, count: usize) -> PyResult<()> {
        let length = self.len().checked_mul(count).ok_or_else(memory_error)?;
        if length == 0 {
            self.clear();
        }
        self.reserve(length - self.len())?;
        while self.len() < length {
            self.extend_from(self, 0..self.len().min(length - self.len()))?;
        }
        Ok(())
    }
}

#[class("list", builtin, subclassable, generic, concat, sequence, match_self)]
impl List {
    fn __new__(_args: Args) -> Ref<Self> {
        Self::new()
    }

    fn __init__(&self, iterable: Option<&Value>) -> PyResult<()> {
        if !self.is_empty() {
            self.clear();
        }
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        guarded_repr(this, "[...]", |text| text.push_reprs("[", &mut self.iter(), "]"))
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        if op.is_equality() && self.len() != other.len() {
            return op.on_equality(|| Ok(false));
        }
        for (at, (first, second)) in self.iter().zip(other.iter()).enumerate() {
            // Comparing may have shortened either list.
            if !equal(&first, &second)? && at < self.len().min(other.len()) {
                return if op.is_equality() { op.on_equality(|| Ok(false)) } else { compare(op, &first, &second) };
            }
        }
        Ok(op.holds(self.len().cmp(&other.len())).into())
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self, this: Value) -> Value {
        ListIterator::over(this)
    }

    fn __reversed__(&self, this: Value) -> Value {
        Cursor::start(ListReverseIterator::class(), this, self.len() as i64 - 1)
    }

    fn __contains__(&self, item: &Value) -> PyResult<bool> {
        Ok(self.find(item, 0..usize::MAX)?.is_some())
    }

    fn __getitem__(&self, subscript: &Value) -> PyResult {
        match Subscript::of("list", subscript)? {
            Subscript::Slice(bounds) => Ok(self.get_slice(bounds).into()),
            Subscript::Index(index) => position(index, self.len())
                .and_then(|at| self.get(at))
                .ok_or_else(|| index_error!("list index out of range")),
        }
    }

    fn __setitem__(&self, subscript: &Value, value: Value) -> PyResult<()> {
        match Subscript::of("list", subscript)? {
            Subscript::Index(index) => self.assignable(index).map(|at| drop(self.replace(at, value))),
            Subscript::Slice(bounds) => self.set_slice(bounds, value),
        }
    }

    fn __delitem__(&self, subscript: &Value) -> PyResult<()> {
        let span = match Subscript::of("list", subscript)? {
            Subscript::Index(index) => return self.assignable(index).map(|at| drop(self.remove_at(at))),
            Subscript::Slice(bounds) => bounds.clip(self.len()),
        };
        if span.step == 1 {
            return self.splice(span.range(), &Self::new());
        }
        let kept: Ref<Self> =
            self.iter().enumerate().filter(|&(at, _)| !span.includes(at)).map(|(_, item)| item).collect();
        self.swap_contents(&kept);
        Ok(())
    }

    fn __add__(&self, other: &Value) -> PyResult<Ref<Self>> {
        let Some(other) = other.downcast::<Self>() else {
            return Err(type_error!("can only concatenate list (not \"{}\") to list", other.type_name()));
        };
        self.joined(other)
    }

    fn __iadd__(&self, this: Value, iterable: &Value) -> PyResult {
        self.extend(iterable).map(|()| this)
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult<Ref<Self>> {
        self.repeated(to_repeat_count(count)?)
    }

    fn __imul__(&self, this: Value, count: &Value) -> PyResult {
        self.repeat(to_repeat_count(count)?).map(|()| this)
    }

    fn append(&self, item: Value) {
        self.push(item);
    }

    pub fn extend(&self, iterable: &Value) -> PyResult<()> {
        if let Some(list) = iterable.downcast::<Self>().filter(|list| iterable.tag() == Tag::List || list.is(self)) {
            return self.extend_from(list, 0..list.len());
        }
        if let Some(items) = iterable.exact::<Tuple>() {
            return self.reserve(items.len()).map(|()| items.iter().for_each(|item| self.push(item.clone())));
        }
        if let Some(set) = iterable.exact::<Set>() {
            return self.reserve(set.len()).map(|()| set.push_onto(self));
        }
        if let Some((start, _, step)) = iterable.exact().and_then(Range::as_small) {
            let count = length(iterable)?;
            self.reserve(count)?;
            (0..count as i64).for_each(|at| self.push(Value::int(start.wrapping_add(at.wrapping_mul(step)))));
            return Ok(());
        }
        let mut items = iterate(iterable)?;
        self.reserve(length_hint(iterable)?.filter(|&hint| hint <= isize::MAX as usize - self.len()).unwrap_or(0))?;
        items.try_for_each(|item| {
            let item = item?;
            self.reserve(1).map(|()| self.push(item))
        })
    }

    fn insert(&self, index: isize, item: Value) {
        self.insert_at(clamp(index as i64, self.len()), item);
    }

    fn py_pop(&self, index: Option<isize>) -> PyResult {
        match index {
            Some(index) if !self.is_empty() => position(index as i64, self.len())
                .map(|at| self.remove_at(at))
                .ok_or_else(|| index_error!("pop index out of range")),
            _ => self.pop().ok_or_else(|| index_error!("pop from empty list")),
        }
    }

    fn remove(&self, item: &Value) -> PyResult<()> {
        let at = self.find(item, 0..usize::MAX)?.ok_or_else(|| value_error!("list.remove(x): x not in list"))?;
        if at < self.len() {
            self.remove_at(at);
        }
        Ok(())
    }

    fn index(&self, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> PyResult<usize> {
        match self.find(item, search_range(start, stop, || self.len())?)? {
            Some(at) => Ok(at),
            None => Err(value_error!("{} is not in list", repr(item)?)),
        }
    }

    fn count(&self, item: &Value) -> PyResult<usize> {
        count_equal(self.iter(), item)
    }

    pub fn copy(&self) -> Ref<Self> {
        self.slice(0..self.len())
    }

    fn py_clear(&self) {
        self.clear();
    }

    fn py_reverse(&self) {
        self.reverse();
    }

    pub fn sort(
        &self,
        #[keyword]
        #[none]
        key: Option<&Value>,
        #[default(0)] reverse: i32,
    ) -> PyResult<()> {
        sort::sort(self, key, reverse != 0)
    }
}
