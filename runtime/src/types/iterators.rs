//! The iterators that go through a sequence by index, and the one behind `iter(callable, sentinel)`.

use crate::builtins::builtin;
use crate::exceptions::{IndexError, StopIteration};
use crate::prelude::*;

/// A position in a sequence, which is let go at the end.
#[derive(Trace)]
pub struct Cursor {
    sequence: Field<Option<Value>>,
    position: Cell<i64>,
}

impl Cursor {
    pub fn start(class: &'static Class, sequence: Value, position: i64) -> Value {
        Ref::new_in(class, Self { sequence: Some(sequence).into(), position: position.into() }).into()
    }

    /// Gives the item that `item` finds at the position, and moves by `step`.
    #[inline(always)]
    pub fn advance(
        &self,
        step: i64,
        item: impl FnOnce(&Value, usize) -> PyResult<Option<Value>>,
    ) -> PyResult<Option<Value>> {
        let Some(sequence) = self.sequence.get() else { return Ok(None) };
        let found = usize::try_from(self.position.get()).map_or(Ok(None), |at| item(&sequence, at))?;
        match found {
            Some(_) => self.position.update(|position| position + step),
            None => self.sequence.set(None),
        }
        Ok(found)
    }

    /// How many items are left, going forwards.
    pub fn remaining(&self, length: impl FnOnce(&Value) -> PyResult<usize>) -> PyResult<usize> {
        self.sequence
            .get()
            .map_or(Ok(0), |sequence| Ok(length(&sequence)?.saturating_sub(self.position.get() as usize)))
    }

    /// For `__reduce__`: `maker` is called on the sequence, or on `empty` once there is none.
    pub fn reduce(&self, maker: Value, empty: Value) -> Value {
        match self.sequence.get() {
            Some(sequence) => tuple![maker, tuple![sequence], self.position.get()],
            None => tuple![maker, tuple![empty]],
        }
    }

    /// For `__setstate__`: the position is kept in `lowest..=lowest + length`.
    pub fn seek(&self, position: i64, lowest: i64, length: impl FnOnce(&Value) -> PyResult<usize>) -> PyResult<()> {
        if let Some(sequence) = self.sequence.get() {
            self.position.set(position.clamp(lowest, lowest + length(&sequence)? as i64));
        }
        Ok(())
    }

    fn remaining_backwards(&self, length: impl FnOnce(&Value) -> PyResult<usize>) -> PyResult<i64> {
        let left = self.position.get() + 1;
        self.sequence.get().map_or(Ok(0), |sequence| Ok(if (length(&sequence)? as i64) < left { 0 } else { left }))
    }
}

/// Declares the iterator of a built-in sequence, with `Name::over(sequence)`. `item` gives an `Option` of anything
/// that converts into a value, and the storage has a `len`.
#[macro_export]
macro_rules! sequence_iterator {
    ($class:ident, $name:literal, $empty:expr, |$sequence:ident: &$storage:ty, $at:ident| $item:expr) => {
        pub struct $class;

        impl $class {
            pub fn over(sequence: Value) -> Value {
                $crate::types::iterators::Cursor::start(Self::class(), sequence, 0)
            }

            fn length(sequence: &Value) -> PyResult<usize> {
                Ok(sequence.to::<&$storage>()?.len())
            }
        }

        #[class($name, shares = $crate::types::iterators::Cursor)]
        impl $class {
            fn __next__(this: &$crate::types::iterators::Cursor) -> PyResult<Option<Value>> {
                this.advance(1, |sequence, $at| {
                    Ok(sequence.downcast().and_then(|$sequence: &$storage| $item).map(Value::from))
                })
            }

            fn __length_hint__(this: &$crate::types::iterators::Cursor) -> PyResult<usize> {
                this.remaining(Self::length)
            }

            fn __reduce__(this: &$crate::types::iterators::Cursor) -> PyResult {
                Ok(this.reduce($crate::builtins::builtin("iter")?, $empty.into()))
            }

            fn __setstate__(this: &$crate::types::iterators::Cursor, position: isize) -> PyResult<()> {
                this.seek(position as i64, 0, Self::length)
            }
        }
    };
}

sequence_iterator!(TupleIterator, "tuple_iterator", Tuple::empty(), |tuple: &Tuple, at| tuple.get(at));
sequence_iterator!(ListIterator, "list_iterator", List::new(), |list: &List, at| list.get(at));

/// What `zip` and its like draw their items from. A list or a tuple needs no iterator object.
#[derive(Trace)]
pub struct Feed {
    /// An iterator; or with a position, a sequence that is let go at its end.
    source: Field,
    position: Cell<Option<usize>>,
}

impl Feed {
    #[inline]
    pub fn new(iterable: &Value) -> PyResult<Self> {
        let position = matches!(iterable.tag(), Tag::List | Tag::Tuple).then_some(0);
        let source = if position.is_some() { iterable.clone() } else { iter(iterable)? };
        Ok(Self { source: source.into(), position: position.into() })
    }

    /// As [`advance`] does for an iterator.
    #[inline(always)]
    pub fn advance(&self) -> PyResult<Option<Value>> {
        let source = self.source.get();
        let Some(at) = self.position.get() else { return advance(&source) };
        let item =
            source.exact::<List>().map_or_else(|| source.exact::<Tuple>()?.get(at).cloned(), |list| list.get(at));
        match item {
            Some(_) => self.position.set(Some(at + 1)),
            None => self.source.set(Value::NONE),
        }
        Ok(item)
    }

    /// As [`next`] does for an iterator.
    #[inline(always)]
    pub fn next(&self) -> PyResult<Option<Value>> {
        Ok(self.advance().catch::<StopIteration>()?.flatten())
    }

    /// Its iterator, which it goes on sharing with the caller.
    pub fn iterator(&self) -> Value {
        if let Some(at) = self.position.take() {
            let sequence = self.source.get();
            self.source.set(match sequence.tag() {
                Tag::List => Cursor::start(ListIterator::class(), sequence, at as i64),
                Tag::Tuple => Cursor::start(TupleIterator::class(), sequence, at as i64),
                _ => TupleIterator::over(tuple![]),
            });
        }
        self.source.get()
    }
}

/// `sequence[at]`, or none at the end.
fn item_or_end(sequence: &Value, at: usize) -> PyResult<Option<Value>> {
    Ok(get_item(sequence, &at.into()).catch::<IndexError>().catch::<StopIteration>()?.flatten())
}

pub use Cursor as SequenceIterator;

impl Cursor {
    /// An iterator over anything with a `__getitem__`.
    pub fn over(sequence: Value) -> Value {
        Self::start(Self::class(), sequence, 0)
    }
}

#[class("iterator")]
impl Cursor {
    fn __next__(&self) -> PyResult<Option<Value>> {
        if self.position.get() == i64::MAX {
            return Err(overflow_error!("iter index too large"));
        }
        self.advance(1, item_or_end)
    }

    fn __length_hint__(&self) -> PyResult {
        match self.sequence.get() {
            Some(sequence) if !sequence.class().has_special(Special::Len) => Ok(Value::NOT_IMPLEMENTED),
            _ => Ok(self.remaining(length)?.into()),
        }
    }

    fn __reduce__(&self) -> PyResult {
        Ok(self.reduce(builtin("iter")?, tuple![]))
    }

    fn __setstate__(&self, position: isize) -> PyResult<()> {
        self.seek(position as i64, 0, |_| Ok(i64::MAX as usize))
    }
}

pub struct ListReverseIterator;

fn list_length(list: &Value) -> PyResult<usize> {
    Ok(list.to::<&List>()?.len())
}

#[class("list_reverseiterator", shares = Cursor)]
impl ListReverseIterator {
    fn __next__(this: &Cursor) -> PyResult<Option<Value>> {
        this.advance(-1, |list, at| Ok(list.downcast::<List>().and_then(|list| list.get(at))))
    }

    fn __length_hint__(this: &Cursor) -> PyResult<i64> {
        this.remaining_backwards(list_length)
    }

    fn __reduce__(this: &Cursor) -> PyResult {
        Ok(this.reduce(builtin("reversed")?, List::new().into()))
    }

    fn __setstate__(this: &Cursor, position: isize) -> PyResult<()> {
        this.seek(position as i64, -1, list_length)
    }
}

pub struct Reversed;

#[class("reversed", shares = Cursor, subclassable)]
impl Reversed {
    pub fn __new__(cls: &Class, sequence: &Value) -> PyResult {
        match sequence.class().special(Special::Reversed) {
            Some(method) if !method.is_none() => invoke(&method, args![sequence]),
            None if is_sequence(sequence) => {
                Ok(cls.wrap(Cursor::start(Self::class(), sequence.clone(), length(sequence)? as i64 - 1)))
            }
            _ => Err(type_error!("'{}' object is not reversible", sequence.type_name())),
        }
    }

    fn __next__(this: &Cursor) -> PyResult<Option<Value>> {
        this.advance(-1, item_or_end).inspect_err(|Raised| this.sequence.set(None))
    }

    fn __length_hint__(this: &Cursor) -> PyResult<i64> {
        this.remaining_backwards(length)
    }

    fn __reduce__(cursor: &Cursor, this: &Value) -> Value {
        cursor.reduce(this.class().into(), tuple![])
    }

    fn __setstate__(this: &Cursor, position: isize) -> PyResult<()> {
        this.seek(position as i64, -1, length)
    }
}

#[derive(Trace)]
pub struct CallableIterator {
    callable: Field<Option<Value>>,
    sentinel: Value,
}

impl CallableIterator {
    pub fn new(callable: Value, sentinel: Value) -> Self {
        Self { callable: Some(callable).into(), sentinel }
    }
}

#[class("callable_iterator")]
impl CallableIterator {
    fn __next__(&self) -> PyResult<Option<Value>> {
        let Some(callable) = self.callable.get() else { return Ok(None) };
        match call(&callable, &[]).catch::<StopIteration>()? {
            Some(item) if self.callable.is_set() && !equal(&self.sentinel, &item)? => Ok(Some(item)),
            _ => Ok(self.callable.take().and(None)),
        }
    }

    fn __reduce__(&self) -> PyResult {
        let maker = builtin("iter")?;
        Ok(tuple![
            maker,
            self.callable.get().map_or_else(|| tuple![tuple![]], |callable| tuple![callable, &self.sentinel])
        ])
    }
}
