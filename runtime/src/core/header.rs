//! The first word of every object.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;

use nilpy_abi::{Tag, layout};

pub(super) type Object = NonNull<Header>;

#[repr(C, align(8))]
pub struct Header {
    pub(super) count: Cell<u32>,
    pub(super) tag: Tag,
    flags: Cell<u8>,
    /// An instance's shape; or two bytes, which lists and strings give their own meanings.
    pub(super) detail: Cell<u16>,
}

const _: () = assert!(
    offset_of!(Header, count) == layout::header::COUNT as usize
        && offset_of!(Header, tag) == layout::header::TAG as usize
        && offset_of!(Header, flags) == layout::header::FLAGS as usize
        && offset_of!(Header, detail) == layout::header::SHAPE as usize
);

impl Header {
    pub(super) const WEAKLY_REFERENCED: u8 = 1;
    pub(super) const FINALIZED: u8 = 2;
    /// Set only during a collection.
    pub(super) const REACHED: u8 = 4;
    pub(super) const INTERNED: u8 = 8;
    pub(super) const ASCII: u8 = 16;
    /// The count of a record that is never freed, which values do not keep up to date.
    pub(super) const IMMORTAL: u32 = 1 << 30;

    #[inline]
    pub(super) const fn new(tag: Tag) -> Self {
        let count = if tag.is_counted() { 1 } else { Self::IMMORTAL };
        Self { count: Cell::new(count), tag, flags: Cell::new(0), detail: Cell::new(0) }
    }

    #[inline(always)]
    pub(super) fn detail_bytes(&self) -> &[Cell<u8>; 2] {
        // SAFETY: a cell is laid out as its content.
        unsafe { &*self.detail.as_ptr().cast() }
    }

    #[inline]
    pub(super) fn has(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline]
    pub(super) fn mark(&self, flag: u8) {
        self.flags.set(self.flags.get() | flag);
    }

    #[inline]
    pub(super) fn unmark(&self, flag: u8) {
        self.flags.set(self.flags.get() & !flag);
    }

    #[inline(always)]
    pub(super) fn retain(&self) {
        self.count.set(self.count.get().wrapping_add(1));
    }

    /// Whether that was the last reference.
    #[inline(always)]
    pub(super) fn discount(&self) -> bool {
        self.count.set(self.count.get().wrapping_sub(1));
        self.count.get() == 0
    }
}
