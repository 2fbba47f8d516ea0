//! The storage of `list`: payloads in one array, and either one tag for them all or an array of tags.
//!
//! A list that starts short has its payloads in its own block, until it outgrows that.
//!
//! Invariant: the first `length` payloads, each with its tag, are values that the list owns.

mod queries;
mod ranges;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{NonNull, null_mut};

use nilpy_abi::{Tag, layout};

use super::allocator::Allocator;
use super::header::{Header, Object};
use super::memory::copy_words;
use super::reference::{assert_layout, headed};
use super::release::drop_content;
use super::{Borrowed, PyResult, Ref, Trace, Value, Visitor, heap};
use crate::exceptions::memory_error;
use crate::process::out_of_memory;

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

    pub fn reverse(&self) {
        (0..self.len() / 2).for_each(|index| self.swap(index, self.len() - 1 - index));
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
