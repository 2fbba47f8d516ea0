//! What is quicker on a list's payloads than on its items.

use std::ptr::null_mut;

use nilpy_abi::Tag;

use super::List;
use crate::core::{PyResult, Ref, Str, Value};
use crate::protocols::{less, plainly_equal, plainly_less};

impl List {
    /// Whether they are equal, if both hold nothing but `Int`s.
    pub(crate) fn has_same_integers(&self, other: &Self) -> Option<bool> {
        // SAFETY: the invariant; a list that is not empty has an array.
        let words = |list: &Self| unsafe { std::slice::from_raw_parts(list.payloads.get(), list.len()) };
        let holds_integers = |list: &Self| list.uniform_tag() == Some(Tag::Int) && !list.is_empty();
        (holds_integers(self) && holds_integers(other)).then(|| words(self) == words(other))
    }

    /// `list[first] < list[second]`, for two indices in range.
    #[inline]
    pub fn is_less(&self, first: usize, second: usize) -> PyResult<bool> {
        assert!(first < self.len() && second < self.len());
        // SAFETY: both places are in range, and the items are retained before any Python code can run.
        let (first, second) = unsafe { (self.peek(first), self.peek(second)) };
        plainly_less(&first, &second).map_or_else(|| less(&first.clone(), &second.clone()), Ok)
    }

    /// `item in self`, unless that would take Python code.
    #[inline]
    pub(crate) fn has_plainly(&self, item: &Value) -> Option<bool> {
        // SAFETY: each index is in range, and nothing here can change the list.
        let mut items = (0..self.len()).map(|index| unsafe { self.peek(index) });
        if item.tag() == Tag::Int && self.strategy() == Tag::Int as u8 {
            return Some(items.any(|other| other.payload() == item.payload()));
        }
        items.map(|other| plainly_equal(&other, item)).find(|&answer| answer != Some(false)).unwrap_or(Some(false))
    }

    /// Lends the payloads of a list of nothing but `Int`s or nothing but `Float`s. Meanwhile the list seems empty.
    #[inline]
    pub fn with_numbers<R>(&self, tag: Tag, act: impl FnOnce(&mut [u64]) -> R) -> Option<R> {
        if self.strategy() != tag as u8 || !matches!(tag, Tag::Int | Tag::Float) || self.is_empty() {
            return None;
        }
        let (length, capacity) = (self.length.replace(0), self.capacity.replace(0));
        let payloads = self.payloads.replace(null_mut());
        // SAFETY: nothing else can reach the array, and any word is a payload for these tags.
        let result = act(unsafe { std::slice::from_raw_parts_mut(payloads, length) });
        assert!(self.capacity() == 0 && self.strategy() == tag as u8);
        self.length.set(length);
        self.capacity.set(capacity);
        self.payloads.set(payloads);
        Some(result)
    }

    /// `separator.join(self)`, if it has several items and all are exactly `str`.
    pub fn join_strings(&self, separator: &Str) -> Option<PyResult<Ref<Str>>> {
        (self.strategy() == Tag::Str as u8 && self.len() > 1).then(|| {
            // SAFETY: each payload points to a string that the list keeps alive, and joining runs no Python code.
            let strings = unsafe { std::slice::from_raw_parts(self.payloads.get().cast::<&Str>(), self.len()) };
            Str::concat_with(Some(separator), strings.iter().copied())
        })
    }
}
