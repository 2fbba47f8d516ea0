//! Copying runs of items between lists: extending, slicing and splicing.

use std::ops::Range;

use super::{List, MIXED};
use crate::core::memory::{FEW_WORDS, copy_few_words, copy_words};
use crate::core::{PyResult, Ref, heap};

impl List {
    /// Copies items of `source`, without their counts, into places from `at` on that own nothing, under a strategy
    /// that admits them.
    #[inline(always)]
    unsafe fn copy_bits(&self, at: usize, source: &Self, range: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            let (from, to) = (source.payloads.get().add(range.start), self.payloads.get().add(at));
            copy_words(from, to, range.len());
            match (self.strategy(), source.strategy()) {
                (MIXED, MIXED) => self.tags.get().add(at).copy_from(source.tags.get().add(range.start), range.len()),
                (MIXED, tag) => self.tags.get().add(at).write_bytes(tag, range.len()),
                _ => {}
            }
        }
    }

    /// Takes a count for each of some places that were just copied.
    #[inline(always)]
    unsafe fn retain(&self, places: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.for_each_counted(places, |item| std::mem::forget((item.clone(), item))) }
    }

    #[inline(always)]
    unsafe fn copy_in(&self, at: usize, source: &Self, range: Range<usize>) {
        if !range.is_empty() {
            // SAFETY: as for `copy_bits`.
            unsafe {
                self.copy_bits(at, source, range.clone());
                self.retain(at..at + range.len());
            }
        }
    }

    /// Appends part of a list, which may be this one.
    pub fn extend_from(&self, source: &Self, range: Range<usize>) -> PyResult<()> {
        if !range.is_empty() {
            assert!(range.end <= source.len());
            self.reserve(range.len())?;
            self.admit(source.strategy());
            // SAFETY: there is room, and the items were admitted.
            unsafe { self.copy_in(self.len(), source, range.clone()) };
            self.length.set(self.len() + range.len());
        }
        Ok(())
    }

    /// Moves the items of another list to the end.
    pub(crate) fn take_items_of(&self, source: &Self) -> PyResult<()> {
        if !source.is_empty() {
            assert!(!self.is(source));
            self.reserve(source.len())?;
            self.admit(source.strategy());
            // SAFETY: there is room, the items were admitted, and the source gives them up.
            unsafe { self.copy_bits(self.len(), source, 0..source.len()) };
            self.length.set(self.len() + source.length.replace(0));
        }
        Ok(())
    }

    /// An empty list with this one's strategy.
    #[inline(always)]
    fn empty_like(&self, capacity: usize) -> Ref<Self> {
        let list = Self::with_capacity(capacity);
        match self.strategy() {
            MIXED if capacity != 0 => list.mix(),
            MIXED => {}
            strategy => list.set_strategy(strategy),
        }
        list
    }

    /// Whether so many of its items can be copied with no call, and with no branch on how many they are.
    #[inline(always)]
    fn has_few(&self, first: usize, step: isize, count: usize) -> bool {
        let last = first.wrapping_add_signed((count as isize).wrapping_sub(1).wrapping_mul(step));
        self.owns_nothing() && (1..=FEW_WORDS).contains(&count) && first.max(last) < self.len()
    }

    /// A slice with a step of 1 or -1, if it is of the quickest kind.
    #[inline(always)]
    pub(crate) fn slice_of_few<const STEP: isize>(&self, first: usize, count: usize) -> Option<Ref<Self>> {
        let block = self.has_few(first, STEP, count).then(|| heap::take_free(Self::size_for(count | 1)))??;
        // SAFETY: the block has room for the items, which are in range and have no counts.
        unsafe {
            let list = Self::in_block(block, count | 1, self.strategy());
            copy_few_words(self.payloads.get().add(first), STEP, list.payloads.get(), count);
            list.length.set(count);
            Some(list)
        }
    }

    /// Overwrites a range by the items of another list, if that is of the quickest kind. Says whether it did.
    #[inline(always)]
    pub(crate) fn overwrite_few(&self, first: usize, count: usize, source: &Self) -> bool {
        let fits = self.has_few(first, 1, count) && source.len() == count && source.strategy() == self.strategy();
        if fits {
            // SAFETY: the places are in range, and have no counts. A list that is its own source is copied onto itself.
            unsafe { copy_few_words(source.payloads.get(), 1, self.payloads.get().add(first), count) };
        }
        fits
    }

    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Ref<Self> {
        assert!(range.end <= self.len());
        let list = self.empty_like(range.len());
        list.length.set(range.len());
        // SAFETY: it has room, and the same strategy.
        unsafe { list.copy_in(0, self, range) };
        list
    }

    /// The items at some positions in range.
    #[inline(always)]
    pub fn select(&self, positions: impl ExactSizeIterator<Item = usize>) -> Ref<Self> {
        let (count, length) = (positions.len(), self.len());
        let list = self.empty_like(count);
        let (mut filled, from, to) = (0, self.payloads.get(), list.payloads.get());
        let is_mixed = self.strategy() == MIXED;
        for position in positions.take(count) {
            assert!(position < length);
            // SAFETY: the position is in range, there is room, and the strategies are the same.
            unsafe {
                to.add(filled).write(from.add(position).read());
                if is_mixed {
                    list.tags.get().add(filled).write(self.tags.get().add(position).read());
                }
            }
            filled += 1;
        }
        list.length.set(filled);
        // SAFETY: those places were just copied.
        unsafe { list.retain(0..filled) };
        list
    }

    /// Replaces a range by the items of another list.
    #[inline(always)]
    pub fn splice(&self, range: Range<usize>, source: &Self) -> PyResult<()> {
        assert!(range.start <= range.end && range.end <= self.len() && !self.is(source));
        if range.len() == source.len() && self.strategy() == source.strategy() && self.owns_nothing() {
            // SAFETY: the places are in range, and neither the old items nor the new have counts.
            unsafe { self.copy_in(range.start, source, 0..source.len()) };
            return Ok(());
        }
        self.splice_with_care(range, source)
    }

    fn splice_with_care(&self, range: Range<usize>, source: &Self) -> PyResult<()> {
        self.reserve(source.len().saturating_sub(range.len()))?;
        if !source.is_empty() {
            self.admit(source.strategy());
        }
        // SAFETY: the old items are taken out, the gap is resized and filled, and only then are they released.
        unsafe {
            let removed = (!self.owns_nothing() && !range.is_empty()).then(|| self.empty_like(range.len()));
            if let Some(removed) = &removed {
                removed.copy_bits(0, self, range.clone());
                removed.length.set(range.len());
            }
            if range.len() != source.len() {
                self.shift_tail(range.end, range.start + source.len());
            }
            self.copy_in(range.start, source, 0..source.len());
        }
        Ok(())
    }
}
