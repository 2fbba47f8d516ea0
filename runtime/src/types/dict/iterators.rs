//! The iterators over a dict.

use crate::builtins::builtin;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    #[inline(always)]
    pub fn read(self, dict: &Dict, position: usize) -> Value {
        match self {
            Self::Keys => dict.key_at(position),
            Self::Values => dict.value_at(position),
            Self::Items => (dict.key_at(position), dict.value_at(position)).into(),
        }
    }
}

#[derive(Trace)]
pub struct DictIterator {
    dict: Field<Option<Ref<Dict>>>,
    /// The instance of a subclass that the dict is part of.
    owner: Field<Option<Value>>,
    position: Cell<usize>,
    /// The dict's length at the start; one that no dict has, once it has been seen to change.
    length: Cell<usize>,
    remaining: Cell<usize>,
    part: Part,
    is_reversed: bool,
}

impl DictIterator {
    pub fn over(dict: &Dict, mapping: &Value, part: Part, is_reversed: bool) -> Value {
        let owner = (mapping.tag() != Tag::Dict).then(|| mapping.clone()).into();
        let class = match (part, is_reversed) {
            (Part::Keys, false) => Self::class(),
            (Part::Values, false) => ValueIterator::class(),
            (Part::Items, false) => ItemIterator::class(),
            (Part::Keys, true) => ReverseKeyIterator::class(),
            (Part::Values, true) => ReverseValueIterator::class(),
            (Part::Items, true) => ReverseItemIterator::class(),
        };
        let position = Cell::new(if is_reversed { usize::MAX } else { 0 });
        let (length, remaining) = (dict.len().into(), dict.len().into());
        Ref::new_in(
            class,
            Self { dict: Some(dict.to_ref()).into(), owner, position, length, remaining, part, is_reversed },
        )
        .into()
    }

    /// The dict and the position of its next entry.
    #[inline]
    fn next_entry(&self) -> PyResult<Option<(Ref<Dict>, usize)>> {
        let Some(dict) = self.dict.get() else { return Ok(None) };
        if dict.len() != self.length.get() {
            self.length.set(usize::MAX);
            return Err(runtime_error!("dictionary changed size during iteration"));
        }
        let from = self.position.get();
        let found = if self.is_reversed { dict.previous_position(from) } else { dict.next_position(from) };
        let (Some(at), Some(remaining)) = (found, self.remaining.get().checked_sub(1)) else {
            self.dict.set(None);
            self.owner.set(None);
            return if found.is_some() {
                Err(runtime_error!("dictionary keys changed during iteration"))
            } else {
                Ok(None)
            };
        };
        self.position.set(at + usize::from(!self.is_reversed));
        self.remaining.set(remaining);
        Ok(Some((dict, at)))
    }

    #[inline]
    fn advance(&self) -> PyResult<Option<Value>> {
        Ok(self.next_entry()?.map(|(dict, at)| self.part.read(&dict, at)))
    }

    /// The same as `next_entry`, but none where it goes backwards, has ended, or finds something amiss.
    #[inline(always)]
    fn next_ordinary_entry(&self) -> Option<(Ref<Dict>, usize)> {
        let dict = self.dict.get().filter(|dict| dict.len() == self.length.get() && !self.is_reversed)?;
        let at = dict.next_position(self.position.get())?;
        self.remaining.set(self.remaining.get().checked_sub(1)?);
        self.position.set(at + 1);
        Some((dict, at))
    }

    /// The next key or value, if it is ordinary.
    #[inline(always)]
    pub(crate) fn next_single(&self) -> Option<Value> {
        let (dict, at) = (self.part != Part::Items).then(|| self.next_ordinary_entry())??;
        Some(if self.part == Part::Keys { dict.key_at(at) } else { dict.value_at(at) })
    }

    /// The next key and value of `items()`, if they are ordinary.
    #[inline(always)]
    pub(crate) fn next_pair(&self) -> Option<[Value; 2]> {
        let (dict, at) = (self.part == Part::Items).then(|| self.next_ordinary_entry())??;
        Some([dict.key_at(at), dict.value_at(at)])
    }

    fn reduce(&self) -> PyResult {
        let (position, length, remaining) = (self.position.clone(), self.length.clone(), self.remaining.clone());
        let copy = Self { dict: self.dict.get().into(), owner: None.into(), position, length, remaining, ..*self };
        Ok(tuple![builtin("iter")?, tuple![to_list(&copy.into())?]])
    }
}

macro_rules! iterator_classes {
    ($($class:ident ($($options:tt)+);)+) => {$(
        #[class($($options)+)]
        impl $class {
            fn __next__(this: &DictIterator) -> PyResult<Option<Value>> {
                this.advance()
            }

            fn __length_hint__(this: &DictIterator) -> usize {
                this.dict.get().filter(|dict| dict.len() == this.length.get()).map_or(0, |_| this.remaining.get())
            }

            fn __reduce__(this: &DictIterator) -> PyResult {
                this.reduce()
            }
        }
    )+};
}

struct ValueIterator;
struct ItemIterator;
struct ReverseKeyIterator;
struct ReverseValueIterator;
struct ReverseItemIterator;

iterator_classes! {
    DictIterator ("dict_keyiterator");
    ValueIterator ("dict_valueiterator", shares = DictIterator);
    ItemIterator ("dict_itemiterator", shares = DictIterator);
    ReverseKeyIterator ("dict_reversekeyiterator", shares = DictIterator);
    ReverseValueIterator ("dict_reversevalueiterator", shares = DictIterator);
    ReverseItemIterator ("dict_reverseitemiterator", shares = DictIterator);
}
