//! Memory for objects that can hold others: pages of equal blocks, which the cycle collector walks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ptr::NonNull;

use nilpy_abi::layout;

use super::allocator::{allocate_chunk, allocate_leaf, free_leaf};
use super::audit;
use super::header::{Header, Object};
use super::state::{Request, STATE};
use super::{Global, Ref};
use crate::process::out_of_memory;

const GRANULE: usize = layout::heap::GRANULE as usize;
const LARGEST_SMALL: usize = layout::heap::LARGEST_SMALL as usize;
pub(super) const SIZE_CLASSES: usize = LARGEST_SMALL / GRANULE + 1;
const PAGE: usize = 8 << 10;
/// Below this much growth, a collection is not worth its fixed cost.
const LEAST_GROWTH: usize = 2 << 20;

#[repr(C)]
pub(super) struct FreeBlock {
    /// Zero, so its tag reads as `Unset`.
    header: u64,
    next: Option<NonNull<FreeBlock>>,
}

super::reference::assert_layout!(FreeBlock, heap, next: NEXT_FREE);

#[derive(Clone, Copy)]
struct Page {
    start: NonNull<FreeBlock>,
    block_size: usize,
}

impl Page {
    fn blocks(self) -> impl DoubleEndedIterator<Item = Object> {
        // SAFETY: each offset is inside the page.
        (0..PAGE / self.block_size).map(move |at| unsafe { self.start.byte_add(at * self.block_size).cast() })
    }
}

struct Heap {
    pages: RefCell<Vec<Page>>,
    spare_pages: RefCell<Vec<NonNull<FreeBlock>>>,
    large: RefCell<BTreeSet<Object>>,
    size: Cell<usize>,
    next_collection: Cell<usize>,
}

static HEAP: Global<Heap> = Global::new(Heap {
    pages: RefCell::new(Vec::new()),
    spare_pages: RefCell::new(Vec::new()),
    large: RefCell::new(BTreeSet::new()),
    size: Cell::new(0),
    next_collection: Cell::new(LEAST_GROWTH),
});

/// The caller must fill the block before the next safe point.
#[inline(always)]
pub(super) fn allocate(size: usize) -> Object {
    try_allocate(size).unwrap_or_else(|| out_of_memory())
}

#[inline(always)]
pub(super) fn try_allocate(size: usize) -> Option<Object> {
    if size > LARGEST_SMALL {
        return allocate_large(size);
    }
    Some(take_free(size).unwrap_or_else(|| refill(size)))
}

/// A block of a small size, if one is at hand.
#[inline(always)]
pub(super) fn take_free(size: usize) -> Option<Object> {
    audit::count_allocation();
    let list = &STATE.free_lists[size.div_ceil(GRANULE)];
    let block = list.get()?;
    // SAFETY: a block on a free list holds its link.
    list.set(unsafe { block.as_ref().next });
    Some(block.cast())
}

/// Moves a storage type, header included, into a block.
#[inline(always)]
pub(super) fn place<T: super::HeapType>(object: T) -> Ref<T> {
    const { assert!(T::OFFSET == 0) };
    let block = allocate(size_of::<T>());
    // SAFETY: the block is fresh and large enough, and a new header has one count.
    unsafe {
        block.cast().write(object);
        Ref::from_object(block)
    }
}

/// Gives an uninitialised block of a small `size` whose free list is empty.
#[cold]
pub extern "C" fn refill(size: usize) -> NonNull<Header> {
    let mut spare_pages = HEAP.spare_pages.borrow_mut();
    let start = spare_pages.pop().unwrap_or_else(|| {
        let chunk = allocate_chunk().unwrap_or_else(|| out_of_memory());
        // SAFETY: each page is inside the chunk.
        spare_pages.extend((1..chunk.len() / PAGE).rev().map(|at| unsafe { chunk.cast().byte_add(at * PAGE) }));
        chunk.cast()
    });
    let page = Page { start, block_size: size.next_multiple_of(GRANULE) };
    HEAP.pages.borrow_mut().push(page);
    // SAFETY: the page is unused. Freed from the last down, its blocks are handed out in address order.
    page.blocks().rev().filter(|&block| block != start.cast()).for_each(|block| unsafe { free(block, size) });
    grow(PAGE);
    start.cast()
}

#[cold]
fn allocate_large(size: usize) -> Option<Object> {
    let object = allocate_leaf(size)?;
    HEAP.large.borrow_mut().insert(object);
    grow(size);
    Some(object)
}

pub(super) fn size() -> usize {
    HEAP.size.get()
}

fn grow(size: usize) {
    HEAP.size.set(HEAP.size.get() + size);
    if audit::is_on() {
        audit::collect_soon();
    }
    if HEAP.size.get() >= HEAP.next_collection.get() && super::collector::is_enabled() {
        STATE.request(Request::Collection);
    }
}

/// # Safety
/// The block came from [`allocate`] with this size, and is no longer used.
#[inline(always)]
pub(super) unsafe fn free(object: Object, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if size > LARGEST_SMALL {
            return free_large(object, size);
        }
        let block = object.cast();
        block.write(FreeBlock { header: 0, next: STATE.free_lists[size.div_ceil(GRANULE)].replace(Some(block)) });
    }
}

#[cold]
unsafe fn free_large(object: Object, size: usize) {
    HEAP.large.borrow_mut().remove(&object);
    HEAP.size.set(HEAP.size.get() - size);
    // SAFETY: a large object is a leaf block.
    unsafe { free_leaf(object, size) }
}

fn is_free(block: Object) -> bool {
    // SAFETY: every block of a page starts with a header or a zero word.
    unsafe { block.as_ref().tag == nilpy_abi::Tag::Unset }
}

/// `visit` must not allocate or free objects.
pub(super) fn for_each_object(mut visit: impl FnMut(&Header)) {
    // SAFETY: a block that is not free holds an object.
    let mut visit = |object: Object| visit(unsafe { object.as_ref() });
    for page in HEAP.pages.borrow().iter() {
        page.blocks().filter(|&block| !is_free(block)).for_each(&mut visit);
    }
    HEAP.large.borrow().iter().copied().for_each(visit);
}

/// After a collection: sets empty pages aside, puts the free lists in address order, and plans the next one.
pub(super) fn sweep(growth_factor: usize) {
    STATE.free_lists.iter().for_each(|list| list.set(None));
    HEAP.pages.borrow_mut().retain(|page| {
        if page.blocks().all(is_free) {
            HEAP.spare_pages.borrow_mut().push(page.start);
            HEAP.size.set(HEAP.size.get() - PAGE);
            return false;
        }
        // SAFETY: the lists were emptied, so each free block joins one just once.
        page.blocks().rev().filter(|&block| is_free(block)).for_each(|block| unsafe { free(block, page.block_size) });
        true
    });
    if audit::is_on() && size() < LEAST_GROWTH {
        // So that the next allocation of each size asks for a collection again.
        STATE.free_lists.iter().for_each(|list| list.set(None));
    }
    super::allocator::plan_next_collection(growth_factor);
    HEAP.next_collection.set(HEAP.size.get() * growth_factor + LEAST_GROWTH);
}
