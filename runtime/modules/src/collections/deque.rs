//! `deque`.

use std::collections::VecDeque;

use nilpy_runtime::classes::state_of;
use nilpy_runtime::exceptions::{IndexError, memory_error};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::slice::{clamp, position};
use nilpy_runtime::types::tuple::search_range;

#[derive(Trace, Default)]
pub struct Deque {
    items: RefCell<VecDeque<Value>>,
    bound: Cell<Option<usize>>,
    /// Counts changes of length or order, for iterators to notice.
    changes: Cell<u64>,
}

fn mutated() -> Raised {
    runtime_error!("deque mutated during iteration")
}

impl Deque {
    #[inline]
    fn len(&self) -> usize {
        self.items.borrow().len()
    }

    fn get(&self, at: usize) -> Option<Value> {
        self.items.borrow().get(at).cloned()
    }

    fn to_vec(&self) -> Vec<Value> {
        self.items.borrow().iter().cloned().collect()
    }

    /// What `change` gives is released once the items are no longer borrowed.
    #[inline]
    fn change<R>(&self, change: impl FnOnce(&mut VecDeque<Value>) -> R) -> R {
        self.changes.update(|changes| changes + 1);
        change(&mut self.items.borrow_mut())
    }

    #[inline]
    fn is_over(&self, length: usize) -> bool {
        self.bound.get().is_some_and(|bound| length > bound)
    }

    fn add_all(&self, iterable: &Value, add: fn(&Self, Value)) -> PyResult<()> {
        let is_itself = iterable.downcast::<Self>().is_some_and(|other| std::ptr::eq(self, other));
        iterate(&if is_itself { to_list(iterable)?.into() } else { iterable.clone() })?
            .try_for_each(|item| item.map(|item| add(self, item)))
    }

    fn locate(&self, index: &Value) -> PyResult<usize> {
        if !has_index(index) {
            return Err(type_error!("sequence index must be integer, not '{}'", index.type_name()));
        }
        position(to_index(index, IndexError::class())?, self.len())
            .ok_or_else(|| index_error!("deque index out of range"))
    }

    /// The first equal item in a range. `complain` raises if comparing changes the deque.
    fn find(&self, item: &Value, range: std::ops::Range<usize>, complain: fn() -> Raised) -> PyResult<Option<usize>> {
        let changes = self.changes.get();
        for (at, candidate) in range.map_while(|at| Some((at, self.get(at)?))) {
            let is_equal = equal(&candidate, item)?;
            if self.changes.get() != changes {
                return Err(complain());
            }
            if is_equal {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn repeat(&self, count: usize) -> PyResult<()> {
        let items = self.to_vec();
        let total =
            items.len().checked_mul(count).filter(|&total| total <= isize::MAX as usize).ok_or_else(memory_error)?;
        let kept = total.min(self.bound.get().unwrap_or(total));
        let mut repeated = VecDeque::new();
        repeated.try_reserve(kept).map_err(|_| memory_error())?;
        repeated.extend((total - kept..total).map(|at| items[at % items.len()].clone()));
        self.change(|items| std::mem::replace(items, repeated));
        Ok(())
    }
}

#[class("collections.deque", subclassable, weakref, generic, concat, sequence)]
impl Deque {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    fn __init__(&self, #[named] iterable: Option<&Value>, #[none] maxlen: Option<&Value>) -> PyResult<()> {
        if maxlen.is_some_and(|maxlen| !maxlen.is_int()) {
            return Err(type_error!("an integer is required"));
        }
        let bound = maxlen.map(|maxlen| {
            usize::try_from(maxlen.to::<isize>()?).map_err(|_| value_error!("maxlen must be non-negative"))
        });
        self.bound.set(bound.transpose()?);
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        let end = self.bound.get().map_or("])".into(), |bound| format!("], maxlen={bound})"));
        guarded_repr(this, "[...]", |text| {
            text.push_reprs(&format!("{}([", this.class().name()), &mut collect(this)?.into_iter(), &end)
        })
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        if op.is_equality() && self.len() != other.len() {
            return op.on_equality(|| Ok(false));
        }
        compare_slices(op, &self.to_vec(), &other.to_vec())
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(this: Ref<Self>) -> Value {
        DequeIterator::start(DequeIterator::class(), this, 0)
    }

    fn __reversed__(this: Ref<Self>) -> Value {
        DequeIterator::start(ReverseIterator::class(), this, 0)
    }

    fn __contains__(&self, item: &Value) -> PyResult<bool> {
        Ok(self.find(item, 0..usize::MAX, mutated)?.is_some())
    }

    fn __getitem__(&self, index: &Value) -> PyResult<Option<Value>> {
        Ok(self.get(self.locate(index)?))
    }

    fn __setitem__(&self, index: &Value, mut item: Value) -> PyResult<()> {
        self.locate(index).map(|at| std::mem::swap(&mut self.items.borrow_mut()[at], &mut item))
    }

    fn __delitem__(&self, index: &Value) -> PyResult<()> {
        self.locate(index).map(|at| drop(self.change(|items| items.remove(at))))
    }

    fn __add__(&self, this: &Value, other: &Value) -> PyResult {
        if !other.is_a::<Self>() {
            return Err(type_error!("can only concatenate deque (not \"{}\") to deque", other.type_name()));
        }
        let copy = self.copy(this)?;
        copy.to::<&Self>()?.extend(other).map(|()| copy)
    }

    fn __iadd__(&self, this: Value, iterable: &Value) -> PyResult {
        self.extend(iterable).map(|()| this)
    }

    #[alias("__rmul__")]
    fn __mul__(&self, this: &Value, count: &Value) -> PyResult {
        let (count, copy) = (to_repeat_count(count)?, self.copy(this)?);
        copy.to::<&Self>()?.repeat(count).map(|()| copy)
    }

    fn __imul__(&self, this: Value, count: &Value) -> PyResult {
        self.repeat(to_repeat_count(count)?).map(|()| this)
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        let arguments = self.bound.get().map_or_else(|| tuple![], |bound| tuple![Tuple::empty(), bound]);
        Ok(tuple![this.class(), arguments, state_of(this)?, iter(this)?])
    }

    fn append(&self, item: Value) {
        self.change(|items| {
            items.push_back(item);
            if self.is_over(items.len()) { items.pop_front() } else { None }
        });
    }

    fn appendleft(&self, item: Value) {
        self.change(|items| {
            items.push_front(item);
            if self.is_over(items.len()) { items.pop_back() } else { None }
        });
    }

    fn pop(&self) -> PyResult {
        self.change(VecDeque::pop_back).ok_or_else(|| index_error!("pop from an empty deque"))
    }

    fn popleft(&self) -> PyResult {
        self.change(VecDeque::pop_front).ok_or_else(|| index_error!("pop from an empty deque"))
    }

    fn extend(&self, iterable: &Value) -> PyResult<()> {
        self.add_all(iterable, Self::append)
    }

    fn extendleft(&self, iterable: &Value) -> PyResult<()> {
        self.add_all(iterable, Self::appendleft)
    }

    fn insert(&self, index: isize, item: Value) -> PyResult<()> {
        if self.is_over(self.len() + 1) {
            return Err(index_error!("deque already at its maximum size"));
        }
        self.change(|items| items.insert(clamp(index as i64, items.len()), item));
        Ok(())
    }

    fn remove(&self, item: &Value) -> PyResult<()> {
        let Some(at) = self.find(item, 0..usize::MAX, || index_error!("deque mutated during iteration"))? else {
            return Err(value_error!("{} is not in deque", repr(item)?));
        };
        self.change(|items| items.remove(at));
        Ok(())
    }

    #[counted_errors]
    fn index(&self, item: &Value, start: Option<&Value>, stop: Option<&Value>) -> PyResult<usize> {
        match self.find(item, search_range(start, stop, || self.len())?, mutated)? {
            Some(at) => Ok(at),
            None => Err(value_error!("{} is not in deque", repr(item)?)),
        }
    }

    fn count(&self, item: &Value) -> PyResult<usize> {
        let (mut count, mut from) = (0, 0);
        while let Some(at) = self.find(item, from..usize::MAX, mutated)? {
            (count, from) = (count + 1, at + 1);
        }
        Ok(count)
    }

    fn rotate(&self, #[default(1)] steps: isize) {
        if self.len() > 1 {
            self.change(|items| items.rotate_right(steps.rem_euclid(items.len() as isize) as usize));
        }
    }

    fn reverse(&self) {
        self.change(|items| items.make_contiguous().reverse());
    }

    fn clear(&self) {
        if self.len() != 0 {
            self.change(std::mem::take);
        }
    }

    #[alias("__copy__")]
    fn copy(&self, this: &Value) -> PyResult {
        if this.exact::<Self>().is_some() {
            return Ok(Self { items: self.items.clone(), bound: self.bound.clone(), changes: 0.into() }.into());
        }
        let arguments: Vec<_> = [this.clone()].into_iter().chain(self.bound.get().map(Value::from)).collect();
        let copy = call(&this.class().as_value(), &arguments)?;
        if copy.is_a::<Self>() {
            Ok(copy)
        } else {
            Err(type_error!("{}() must return a deque, not {}", this.type_name(), copy.type_name()))
        }
    }

    #[getter]
    fn maxlen(&self) -> Option<usize> {
        self.bound.get()
    }
}

#[derive(Trace)]
pub struct DequeIterator {
    deque: Ref<Deque>,
    remaining: Cell<usize>,
    changes: u64,
}

pub struct ReverseIterator;

impl DequeIterator {
    fn start(class: &'static Class, deque: Ref<Deque>, skipped: isize) -> Value {
        let (remaining, changes) = (deque.len().saturating_sub(skipped.max(0) as usize).into(), deque.changes.get());
        Ref::new_in(class, Self { deque, remaining, changes }).into()
    }

    #[inline]
    fn advance(&self, is_reversed: bool) -> PyResult<Option<Value>> {
        if self.deque.changes.get() != self.changes && !(is_reversed && self.remaining.get() == 0) {
            self.remaining.set(0);
            return Err(mutated());
        }
        let Some(after) = self.remaining.get().checked_sub(1) else { return Ok(None) };
        self.remaining.set(after);
        Ok(self.deque.get(if is_reversed { after } else { self.deque.len().wrapping_sub(after + 1) }))
    }
}

macro_rules! iterator_classes {
    ($($class:ident $is_reversed:literal ($($options:tt)+);)+) => {$(
        #[class($($options)+)]
        impl $class {
            fn __new__(deque: Ref<Deque>, #[default(0)] skipped: isize) -> Value {
                DequeIterator::start(Self::class(), deque, skipped)
            }

            fn __next__(this: &DequeIterator) -> PyResult<Option<Value>> {
                this.advance($is_reversed)
            }

            fn __length_hint__(this: &DequeIterator) -> usize {
                this.remaining.get()
            }

            fn __reduce__(this: &DequeIterator) -> Value {
                tuple![Self::class(), (&this.deque, this.deque.len().saturating_sub(this.remaining.get()))]
            }
        }
    )+};
}

iterator_classes! {
    DequeIterator false ("_collections._deque_iterator");
    ReverseIterator true ("_collections._deque_reverse_iterator", shares = DequeIterator);
}
