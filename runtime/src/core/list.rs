//! The storage of `list`: payloads in one array, and either one tag for them all or an array of tags.
//!
//! A list that starts short has its payloads in its own block, until it outgrows that.
//!
//! Invariant: the first `length` payloads, each with its tag, are values that the list owns.

use super::memory::{FEW_WORDS, copy_few_words, copy_words};
use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{NonNull, null_mut};

use nilpy_abi::{Tag, layout};

use super::allocator::Allocator;
use super::header::{Header, Object};
use super::reference::{assert_layout, headed};
use super::release::drop_content;
use super::{Borrowed, PyResult, Ref, Str, Trace, Value, Visitor, heap};
use crate::exceptions::memory_error;
use crate::process::out_of_memory;
use crate::protocols::{less, plainly_equal, plainly_less};

const MIXED: u8 = layout::list::MIXED;
const MOST_INLINE: usize = layout::list::MOST_INLINE as usize;

#[repr(C)]
pub struct List {
    header: Header,
    length: Cell<usize>,
    payloads: Cell<*mut u64>,
    capacity: Cell<usize>,
    tags: Cell<*mut Tag>,
}

headed!(List, Tag::List);
assert_layout!(List, list, length: LENGTH, payloads: PAYLOADS, capacity: CAPACITY, tags: TAGS);
const _: () =
    assert!(layout::list::STRATEGY == layout::header::SHAPE && size_of::<List>() == layout::list::INLINE as usize);

/// Moves an array to a new, larger capacity.
#[inline(always)]
unsafe fn resize<T>(array: *mut T, old: usize, new: usize) -> Option<*mut T> {
    let layout = Layout::array::<T>(new).ok()?;
    // SAFETY: the caller's array has the old capacity, and the new one is not zero.
    let array = unsafe {
        match old {
            0 => Allocator.alloc(layout),
            _ => Allocator.realloc(array.cast(), Layout::array::<T>(old).ok()?, layout.size()),
        }
    };
    (!array.is_null()).then_some(array.cast())
}

impl List {
    #[inline]
    fn blank() -> Self {
        let header = Header::new(Tag::List);
        Self {
            header,
            length: 0.into(),
            payloads: null_mut::<u64>().into(),
            capacity: 0.into(),
            tags: Cell::new(null_mut()),
        }
    }

    /// The size of a block with room for so many payloads.
    #[inline(always)]
    fn size_for(room: usize) -> usize {
        size_of::<Self>() + room * size_of::<u64>()
    }

    /// # Safety
    /// The block is fresh, and has that room. The strategy is not `MIXED`.
    #[inline(always)]
    unsafe fn in_block(block: Object, room: usize, strategy: u8) -> Ref<Self> {
        let list = Self::blank();
        list.header.detail.set(u16::from_le_bytes([strategy, room as u8]));
        list.capacity.set(room);
        // SAFETY: the caller's promise.
        unsafe {
            list.payloads.set(block.cast::<Self>().add(1).as_ptr().cast());
            block.cast().write(list);
            Ref::from_object(block)
        }
    }

    #[inline]
    pub fn new() -> Ref<Self> {
        Self::with_capacity(layout::list::FIRST_ROOM as usize)
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Ref<Self> {
        // An odd number of words fills the block's last granule.
        let room = if capacity <= MOST_INLINE { capacity | 1 } else { 1 };
        // SAFETY: the block was sized for that room.
        let list = unsafe { Self::in_block(heap::allocate(Self::size_for(room)), room, 0) };
        if capacity > room {
            list.grow_to(capacity).unwrap_or_else(|| out_of_memory());
        }
        list
    }

    #[inline(always)]
    fn is_inline(&self) -> bool {
        self.payloads.get().addr() == std::ptr::from_ref(self).addr() + size_of::<Self>()
    }

    #[inline(always)]
    fn block_size(&self) -> usize {
        Self::size_for(usize::from(self.header.detail_bytes()[1].get()) % (MOST_INLINE + 1).next_power_of_two())
    }

    #[inline(always)]
    pub(super) unsafe fn free(list: NonNull<Self>) {
        #[inline(never)]
        unsafe fn with_contents(list: NonNull<List>) {
            // SAFETY: as below.
            unsafe {
                let size = list.as_ref().block_size();
                list.drop_in_place();
                heap::free(list.cast(), size);
            }
        }
        // SAFETY: the caller gives up the list.
        unsafe {
            match list.as_ref() {
                bare if bare.owns_nothing() && bare.is_inline() => heap::free(list.cast(), bare.block_size()),
                _ => with_contents(list),
            }
        }
    }

    #[inline(always)]
    pub fn from_fn(count: usize, mut item: impl FnMut(usize) -> Value) -> Ref<Self> {
        let list = Self::with_capacity(count);
        for index in 0..count {
            let item = item(index);
            match index {
                0 => list.set_strategy(item.tag() as u8),
                _ => list.admit(item.tag() as u8),
            }
            // SAFETY: there is room, and the item was admitted.
            unsafe { list.write(index, item) };
            list.length.set(index + 1);
        }
        list
    }

    pub fn from_slice(items: &[Value]) -> Ref<Self> {
        Self::from_fn(items.len(), |index| items[index].clone())
    }

    pub fn from_vec(items: Vec<Value>) -> Ref<Self> {
        items.into_iter().collect()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    #[inline(always)]
    fn strategy(&self) -> u8 {
        self.header.detail_bytes()[0].get()
    }

    #[inline(always)]
    fn set_strategy(&self, strategy: u8) {
        self.header.detail_bytes()[0].set(strategy);
    }

    /// The tag of every item, if the list is stored that way.
    #[inline(always)]
    pub fn uniform_tag(&self) -> Option<Tag> {
        Tag::ALL.get(usize::from(self.strategy())).copied()
    }

    #[inline(always)]
    fn owns_nothing(&self) -> bool {
        self.strategy() < Tag::FIRST_COUNTED as u8
    }

    /// The index is in range, and the result is not used after the list may have changed.
    #[inline(always)]
    unsafe fn peek(&self, index: usize) -> Borrowed<'_> {
        // SAFETY: the invariant; a strategy other than `MIXED` is a tag.
        unsafe {
            let tag = match self.strategy() {
                MIXED => self.tags.get().add(index).read(),
                tag => std::mem::transmute::<u8, Tag>(tag),
            };
            Borrowed::from_raw(tag, self.payloads.get().add(index).read())
        }
    }

    /// Takes an item, leaving its place to be overwritten or cut off.
    #[inline(always)]
    unsafe fn read(&self, index: usize) -> Value {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::read(&*self.peek(index)) }
    }

    /// The place is within the capacity and owns nothing, and the strategy admits the item.
    #[inline(always)]
    unsafe fn write(&self, index: usize, item: Value) {
        let (tag, payload) = item.into_raw();
        // SAFETY: the caller's promise.
        unsafe {
            self.payloads.get().add(index).write(payload);
            if self.strategy() == MIXED {
                self.tags.get().add(index).write(tag);
            }
        }
    }

    /// Makes the strategy allow for items of another.
    #[inline(always)]
    fn admit(&self, strategy: u8) {
        if self.strategy() != strategy && self.strategy() != MIXED {
            self.change_strategy(strategy);
        }
    }

    fn change_strategy(&self, strategy: u8) {
        if self.is_empty() && strategy != MIXED {
            return self.set_strategy(strategy);
        }
        if self.capacity() != 0 {
            // SAFETY: the new array has the list's capacity.
            unsafe {
                self.tags.set(resize(null_mut(), 0, self.capacity()).unwrap_or_else(|| out_of_memory()));
                self.tags.get().write_bytes(self.strategy(), self.len());
            }
        }
        self.set_strategy(MIXED);
    }

    /// Gives each item a tag of its own. The payloads stay where they are.
    pub(crate) fn mix(&self) {
        self.admit(MIXED);
    }

    /// Moves the payloads out of the list's own block, to an array of a capacity that is not zero.
    #[inline]
    fn move_out(&self, capacity: usize) -> Option<()> {
        assert!(capacity >= self.len());
        // SAFETY: the new array has room for them.
        unsafe {
            let payloads = resize(null_mut(), 0, capacity)?;
            copy_words(self.payloads.replace(payloads), payloads, self.len());
        }
        Some(())
    }

    fn grow_to(&self, capacity: usize) -> Option<()> {
        // SAFETY: both arrays have the list's capacity.
        unsafe {
            match self.is_inline() {
                true => self.move_out(capacity)?,
                false => self.payloads.set(resize(self.payloads.get(), self.capacity(), capacity)?),
            }
            if self.strategy() == MIXED {
                self.tags.set(resize(self.tags.get(), self.capacity(), capacity).unwrap_or_else(|| out_of_memory()));
            }
        }
        self.capacity.set(capacity);
        Some(())
    }

    /// Makes room for `extra` more items.
    #[inline(always)]
    pub fn reserve(&self, extra: usize) -> PyResult<()> {
        if extra <= self.capacity() - self.len() { Ok(()) } else { self.grow_by(extra) }
    }

    #[inline(never)]
    fn grow_by(&self, extra: usize) -> PyResult<()> {
        let usual = if self.capacity() < 1024 { self.capacity() * 2 } else { self.capacity() / 2 * 3 };
        self.grow_to(self.len().saturating_add(extra).max(usual).max(4)).ok_or_else(memory_error)
    }

    #[inline(always)]
    fn make_room(&self, extra: usize) {
        self.reserve(extra).unwrap_or_else(|_| out_of_memory());
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Value> {
        // SAFETY: the index is in range.
        (index < self.len()).then(|| unsafe { self.peek(index).clone() })
    }

    /// Gives back the item that was at an index in range.
    #[inline]
    pub fn replace(&self, index: usize, item: Value) -> Value {
        assert!(index < self.len());
        self.admit(item.tag() as u8);
        // SAFETY: the place is in range, and is refilled at once.
        unsafe {
            let old = self.read(index);
            self.write(index, item);
            old
        }
    }

    #[inline]
    pub fn push(&self, item: Value) {
        self.make_room(1);
        self.admit(item.tag() as u8);
        // SAFETY: there is room, and the item was admitted.
        unsafe { self.write(self.len(), item) };
        self.length.set(self.len() + 1);
    }

    #[inline]
    pub fn pop(&self) -> Option<Value> {
        self.length.set(self.len().checked_sub(1)?);
        // SAFETY: the place was just cut off.
        Some(unsafe { self.read(self.len()) })
    }

    /// Moves the items from `from` on to start at `to`, and sets the length to match.
    #[inline]
    unsafe fn shift_tail(&self, from: usize, to: usize) {
        let count = self.len() - from;
        if count != 0 {
            // SAFETY: the caller made room.
            unsafe {
                self.payloads.get().add(to).copy_from(self.payloads.get().add(from), count);
                if self.strategy() == MIXED {
                    self.tags.get().add(to).copy_from(self.tags.get().add(from), count);
                }
            }
        }
        self.length.set(to + count);
    }

    pub fn insert_at(&self, index: usize, item: Value) {
        assert!(index <= self.len());
        self.make_room(1);
        self.admit(item.tag() as u8);
        // SAFETY: there is room, and the gap is filled at once.
        unsafe {
            self.shift_tail(index, index + 1);
            self.write(index, item);
        }
    }

    pub fn remove_at(&self, index: usize) -> Value {
        assert!(index < self.len());
        // SAFETY: the place is in range, and the gap is closed at once.
        unsafe {
            let item = self.read(index);
            self.shift_tail(index + 1, index);
            item
        }
    }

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

    /// Visits the values that hold a count, among some places in range. `visit` must not change the list.
    #[inline(always)]
    unsafe fn for_each_counted(&self, places: impl Iterator<Item = usize>, visit: impl Fn(Value)) {
        let (payloads, tags) = (self.payloads.get(), self.tags.get());
        // SAFETY: the caller's promise. Each value that `visit` is given stands for the list's own.
        unsafe {
            match self.uniform_tag() {
                Some(tag) if tag.is_counted() => {
                    places.for_each(|at| visit(Value::from_raw(tag, payloads.add(at).read())))
                }
                Some(_) => {}
                None => places.for_each(|at| visit(Value::from_raw(tags.add(at).read(), payloads.add(at).read()))),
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

    /// Whether they are equal, if both hold nothing but `Int`s.
    pub(crate) fn has_same_integers(&self, other: &Self) -> Option<bool> {
        // SAFETY: the invariant; a list that is not empty has an array.
        let words = |list: &Self| unsafe { std::slice::from_raw_parts(list.payloads.get(), list.len()) };
        let holds_integers = |list: &Self| list.uniform_tag() == Some(Tag::Int) && !list.is_empty();
        (holds_integers(self) && holds_integers(other)).then(|| words(self) == words(other))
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

    /// A list of one item, so many times.
    pub fn filled_with(item: &Value, count: usize) -> PyResult<Ref<Self>> {
        let list = Self::with_capacity(if count <= MOST_INLINE { count } else { 0 });
        if count != 0 {
            list.set_strategy(item.tag() as u8);
            list.reserve(count)?;
            list.length.set(count);
            // SAFETY: it has room, and the item's strategy.
            unsafe {
                std::slice::from_raw_parts_mut(list.payloads.get().cast(), count).fill(MaybeUninit::new(item.payload()))
            };
            item.header()
                .filter(|_| item.tag().is_counted())
                .inspect(|header| header.count.update(|held| held.wrapping_add(count as u32)));
        }
        Ok(list)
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

    pub fn swap_contents(&self, other: &Self) {
        for list in [self, other].into_iter().filter(|list| list.is_inline()) {
            if list.is_empty() && list.strategy() != MIXED {
                list.payloads.set(null_mut());
                list.capacity.set(0);
            } else {
                list.move_out(list.capacity()).unwrap_or_else(|| out_of_memory());
            }
        }
        self.header.detail_bytes()[0].swap(&other.header.detail_bytes()[0]);
        self.length.swap(&other.length);
        self.payloads.swap(&other.payloads);
        self.capacity.swap(&other.capacity);
        self.tags.swap(&other.tags);
    }

    pub fn clear(&self) {
        if self.owns_nothing() && self.is_inline() { self.length.set(0) } else { self.swap_contents(&Self::blank()) }
    }

    #[inline]
    pub fn swap(&self, first: usize, second: usize) {
        assert!(first < self.len() && second < self.len());
        // SAFETY: both places are in range.
        unsafe {
            self.payloads.get().add(first).swap(self.payloads.get().add(second));
            if self.strategy() == MIXED {
                self.tags.get().add(first).swap(self.tags.get().add(second));
            }
        }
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

    pub fn reverse(&self) {
        (0..self.len() / 2).for_each(|index| self.swap(index, self.len() - 1 - index));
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

    /// Follows the list as it changes, as Python's iterator does.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(|index| self.get(index))
    }

    pub fn to_vec(&self) -> Vec<Value> {
        // SAFETY: each index is in range.
        (0..self.len()).map(|index| unsafe { self.peek(index).clone() }).collect()
    }

    /// Moves the items out.
    pub fn take_all(&self) -> Vec<Value> {
        // SAFETY: the places were just cut off.
        (0..self.length.replace(0)).map(|index| unsafe { self.read(index) }).collect()
    }
}

impl Drop for List {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the invariant; both arrays have the list's capacity.
        unsafe {
            self.for_each_counted((0..self.len()).rev(), drop_content);
            if self.capacity() != 0 {
                if !self.is_inline() {
                    Allocator
                        .dealloc(self.payloads.get().cast(), Layout::from_size_align_unchecked(self.capacity() * 8, 8));
                }
                if self.strategy() == MIXED {
                    Allocator.dealloc(self.tags.get().cast(), Layout::from_size_align_unchecked(self.capacity(), 1));
                }
            }
        }
    }
}

impl Trace for List {
    fn trace(&self, visitor: &mut Visitor) {
        if self.uniform_tag().is_none_or(super::trace::is_tracked) || visitor.wants_leaves() {
            // SAFETY: each index is in range.
            (0..self.len()).for_each(|index| visitor.visit(&*unsafe { self.peek(index) }));
        }
    }
}

impl<T: Into<Value>> FromIterator<T> for Ref<List> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let list = List::with_capacity(items.size_hint().0);
        items.for_each(|item| list.push(item.into()));
        list
    }
}
