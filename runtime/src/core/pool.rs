//! Small blocks for strings and Rust's buffers: a free list for each size and thread, filled a page at a time.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::null_mut;

use super::allocator::{allocate_chunk, held_bytes};

pub(super) const GRANULE: usize = 16;
pub(super) const LARGEST_SMALL: usize = 512;
const PAGE: usize = 4 << 10;
/// A smaller process does not look for pages to use again.
const FIRST_RECLAIM: usize = 16 << 20;

/// Up to this size, a few blocks that the system gave are kept once they are free, in eight classes to each doubling.
const LARGEST_MEDIUM: usize = 8 << 10;
const MEDIUM_CLASSES: usize = 8 * (LARGEST_MEDIUM / LARGEST_SMALL).ilog2() as usize;
const MOST_SPARE: u8 = 4;

/// The class of a medium block, and the size that all of that class have.
#[inline(always)]
pub(super) fn medium_class(layout: Layout) -> Option<(usize, usize)> {
    ((LARGEST_SMALL + 1..=LARGEST_MEDIUM).contains(&layout.size()) && layout.align() <= GRANULE).then(|| {
        let doubling = (layout.size() - 1).ilog2();
        let eighths = (layout.size() - 1) >> (doubling - 3);
        (8 * (doubling - LARGEST_SMALL.ilog2()) as usize + eighths - 8, (eighths + 1) << (doubling - 3))
    })
}

/// Each block on it starts with the address of the next.
struct FreeList(Cell<*mut u8>);

impl FreeList {
    #[inline(always)]
    fn pop(&self) -> Option<*mut u8> {
        let block = Some(self.0.get()).filter(|block| !block.is_null())?;
        // SAFETY: a free block holds its link.
        self.0.set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    /// # Safety
    /// The block has this list's size, and is no longer used.
    #[inline(always)]
    unsafe fn push(&self, block: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { block.cast::<*mut u8>().write(self.0.replace(block)) }
    }
}

pub(super) struct Pool {
    by_size: [FreeList; LARGEST_SMALL / GRANULE + 1],
    pages: FreeList,
    spare: [(FreeList, Cell<u8>); MEDIUM_CLASSES],
    next_reclaim: Cell<usize>,
}

thread_local! {
    pub(super) static POOL: Pool = const {
        let by_size = [const { FreeList(Cell::new(null_mut())) }; _];
        let spare = [const { (FreeList(Cell::new(null_mut())), Cell::new(0)) }; _];
        Pool { by_size, spare, pages: FreeList(Cell::new(null_mut())), next_reclaim: Cell::new(FIRST_RECLAIM) }
    };
}

impl Pool {
    /// A block of so many granules, or null.
    #[inline(always)]
    pub fn take(&self, granules: usize) -> *mut u8 {
        self.by_size[granules].pop().unwrap_or_else(|| self.refill(granules))
    }

    /// # Safety
    /// The block came from some pool with this size, and is no longer used.
    #[inline(always)]
    pub unsafe fn give_back(&self, block: *mut u8, granules: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.by_size[granules].push(block) }
    }

    #[inline]
    pub fn take_spare(&self, class: usize) -> Option<*mut u8> {
        let (list, count) = &self.spare[class];
        list.pop().inspect(|_| count.update(|count| count - 1))
    }

    /// Says whether it did.
    ///
    /// # Safety
    /// The block is of this medium class, and is no longer used.
    #[inline]
    pub unsafe fn keep_spare(&self, block: *mut u8, class: usize) -> bool {
        let (list, count) = &self.spare[class];
        let has_room = count.get() < MOST_SPARE;
        if has_room {
            count.update(|count| count + 1);
            // SAFETY: the caller's promise.
            unsafe { list.push(block) };
        }
        has_room
    }

    #[cold]
    fn refill(&self, granules: usize) -> *mut u8 {
        let Some(page) = self.pages.pop().or_else(|| self.find_pages()) else { return null_mut() };
        let size = granules * GRANULE;
        // SAFETY: the page is unused. Pushed from the last down, its blocks are handed out in address order.
        (1..PAGE / size).rev().for_each(|at| unsafe { self.by_size[granules].push(page.add(at * size)) });
        page
    }

    fn find_pages(&self) -> Option<*mut u8> {
        if held_bytes() > self.next_reclaim.get() {
            self.next_reclaim.set(held_bytes() / 4 * 5);
            (1..self.by_size.len()).for_each(|granules| self.reclaim(granules));
        }
        self.pages.pop().or_else(|| {
            let chunk = allocate_chunk()?;
            let (start, skipped) = (chunk.as_ptr().cast::<u8>(), chunk.cast::<u8>().align_offset(PAGE));
            // SAFETY: each page is inside the fresh chunk.
            (0..(chunk.len() - skipped) / PAGE)
                .rev()
                .for_each(|at| unsafe { self.pages.push(start.add(skipped + at * PAGE)) });
            self.pages.pop()
        })
    }

    /// Frees the pages of which every block is on this list, so that a size that has gone out of use keeps no memory.
    fn reclaim(&self, granules: usize) {
        // Large from the start, so that it never comes from a pool.
        let (list, mut blocks) = (&self.by_size[granules], Vec::with_capacity(LARGEST_SMALL));
        blocks.extend(std::iter::from_fn(|| list.pop()));
        blocks.sort_unstable();
        for group in blocks.chunk_by(|one, other| one.addr() / PAGE == other.addr() / PAGE).rev() {
            // SAFETY: the blocks were free, and the first of a whole page is the page.
            unsafe {
                if group.len() == PAGE / (granules * GRANULE) {
                    self.pages.push(group[0]);
                } else {
                    group.iter().rev().for_each(|&block| list.push(block));
                }
            }
        }
    }
}
