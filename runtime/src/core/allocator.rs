//! The allocator behind strings and every Rust buffer: the thread's pool, then the system's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use super::pool::{GRANULE, LARGEST_SMALL, POOL, medium_class};
use super::state::{Request, STATE};

/// Small enough that `malloc` serves it from its heap, not with a system call of its own.
const SMALL_CHUNK: usize = 64 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// Memory to cut blocks from, which is never given back. To save page faults, a small program gets its pages all at
/// once, and one that has grown gets huge pages.
pub(super) fn allocate_chunk() -> Option<NonNull<[u8]>> {
    let is_small = HELD.load(Relaxed) < 2 * HUGE_PAGE as isize;
    let (chunk, size) = if is_small {
        (advise(allocate_leaf(SMALL_CHUNK)?.as_ptr().cast(), SMALL_CHUNK, libc::MADV_POPULATE_WRITE), SMALL_CHUNK)
    } else {
        (map_huge_page(), HUGE_PAGE)
    };
    Some(NonNull::slice_from_raw_parts(NonNull::new(chunk)?, size))
}

fn map_huge_page() -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping is cut down to its aligned part.
    unsafe {
        let mapping = libc::mmap(null_mut(), 2 * HUGE_PAGE, access, kind, -1, 0);
        if mapping == libc::MAP_FAILED {
            return null_mut();
        }
        let before = mapping.align_offset(HUGE_PAGE);
        libc::munmap(mapping, before);
        libc::munmap(mapping.add(before + HUGE_PAGE), HUGE_PAGE - before);
        prefer_huge_pages(accounted(mapping.add(before).cast(), HUGE_PAGE as isize), HUGE_PAGE)
    }
}

fn prefer_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !block.is_null() { advise(block, size, libc::MADV_HUGEPAGE) } else { block }
}

fn advise(block: *mut u8, size: usize, advice: i32) -> *mut u8 {
    // SAFETY: neither kind of advice changes any content, so it does no harm to the rest of the first page.
    unsafe { libc::madvise(block.map_addr(|address| address & !0xfff).cast(), size + (block.addr() & 0xfff), advice) };
    block
}

#[inline(always)]
fn size_class(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST_SMALL && align <= GRANULE).then(|| size.div_ceil(GRANULE))
}

/// Bytes held from the system, and how many there may be before a collection. A few small objects in a dead cycle can
/// hold large buffers, which the collector's own pages would not show.
static HELD: AtomicIsize = AtomicIsize::new(0);
static HELD_LIMIT: AtomicIsize = AtomicIsize::new(LEAST_GROWTH);
const LEAST_GROWTH: isize = 32 << 20;

pub(super) fn held_bytes() -> usize {
    HELD.load(Relaxed) as usize
}

fn account(change: isize) {
    if HELD.fetch_add(change, Relaxed) > HELD_LIMIT.load(Relaxed) {
        HELD_LIMIT.store(isize::MAX, Relaxed);
        STATE.request(Request::Collection);
    }
}

/// Counts what the system gave, if it did.
fn accounted(block: *mut u8, change: isize) -> *mut u8 {
    account(if block.is_null() { 0 } else { change });
    block
}

pub(super) fn plan_next_collection(growth_factor: usize) {
    HELD_LIMIT.store(HELD.load(Relaxed) * growth_factor as isize + LEAST_GROWTH, Relaxed);
}

/// What to ask the system for.
#[inline(always)]
fn padded(layout: Layout) -> Layout {
    let size = medium_class(layout).map_or(layout.size(), |(_, size)| size);
    Layout::from_size_align(size, layout.align()).unwrap_or(layout)
}

#[inline(never)]
fn allocate_large(layout: Layout) -> *mut u8 {
    let spare = medium_class(layout).and_then(|(class, _)| POOL.with(|pool| pool.take_spare(class)));
    spare.unwrap_or_else(|| {
        let layout = padded(layout);
        // SAFETY: no layout given to an allocator is empty.
        prefer_huge_pages(accounted(unsafe { System.alloc(layout) }, layout.size() as isize), layout.size())
    })
}

#[inline(never)]
unsafe fn free_large(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's block came from the system with this layout, padded.
    unsafe {
        if !medium_class(layout).is_some_and(|(class, _)| POOL.with(|pool| pool.keep_spare(block, class))) {
            account(-(padded(layout).size() as isize));
            System.dealloc(block, padded(layout));
        }
    }
}

pub(super) struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: a small block is on at most one free list, of its own size class, and chunks are never given back.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        super::audit::count_allocation();
        let Some(class) = size_class(layout.size(), layout.align()) else {
            return allocate_large(layout);
        };
        POOL.with(|pool| pool.take(class))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `alloc` with this layout, and is no longer used.
        unsafe {
            match size_class(layout.size(), layout.align()) {
                Some(class) => POOL.with(|pool| pool.give_back(block, class)),
                None => free_large(block, layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout; a block that was allocated has that size.
        unsafe {
            if size_class(layout.size(), layout.align()).is_none() && medium_class(layout).is_none() {
                return prefer_huge_pages(
                    accounted(System.alloc_zeroed(layout), layout.size() as isize),
                    layout.size(),
                );
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block came from `alloc` with this layout, and the copy fits both blocks.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (size_class(layout.size(), layout.align()), size_class(size, layout.align())) {
                (None, None) if padded(layout) == padded(wanted) => block,
                (None, None) if medium_class(wanted).is_none() => {
                    let growth = size as isize - padded(layout).size() as isize;
                    prefer_huge_pages(accounted(System.realloc(block, padded(layout), size), growth), size)
                }
                (old @ Some(_), new) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

/// A block for an object that holds no others.
#[inline]
pub(super) fn allocate_leaf(size: usize) -> Option<super::header::Object> {
    let layout = Layout::from_size_align(size, GRANULE).ok()?;
    // SAFETY: an object is never empty.
    std::ptr::NonNull::new(unsafe { Allocator.alloc(layout) }.cast())
}

/// # Safety
/// The block came from [`allocate_leaf`] with this size, and is no longer used.
#[inline]
pub(super) unsafe fn free_leaf(object: super::header::Object, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { Allocator.dealloc(object.as_ptr().cast(), Layout::from_size_align_unchecked(size, GRANULE)) }
}
