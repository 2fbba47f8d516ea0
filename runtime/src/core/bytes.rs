//! The storage of `bytes` and `bytearray`.

use std::cell::{self, Cell, RefCell};
use std::ops::Deref;

use nilpy_abi::Tag;

use super::allocator::allocate_leaf;
use super::header::Header;
use super::reference::{assert_layout, headed};
use super::{HeapType, PyResult, Ref, hash_bytes};
use crate::exceptions::memory_error;
use crate::process::out_of_memory;

/// Moves a storage type that holds no values, header included, to the start of a block of `size` bytes.
#[inline]
pub(super) fn place_leaf<T: HeapType>(object: T, size: usize) -> Option<Ref<T>> {
    assert!(T::OFFSET == 0 && size >= size_of::<T>());
    let block = allocate_leaf(size)?;
    // SAFETY: the block is fresh and large enough, and a new header has one count.
    unsafe {
        block.cast().write(object);
        Some(Ref::from_object(block))
    }
}

#[repr(C)]
pub struct Bytes {
    header: Header,
    length: usize,
    hash: Cell<i64>,
    data: [u8; 0],
}

headed!(Bytes, Tag::Bytes);
assert_layout!(Bytes, bytes, length: LENGTH, data: DATA);

impl Bytes {
    pub(super) fn size_for(length: usize) -> usize {
        length.saturating_add(size_of::<Self>())
    }

    fn allocate(length: usize) -> Option<Ref<Self>> {
        place_leaf(
            Self { header: Header::new(Tag::Bytes), length, hash: Cell::new(0), data: [] },
            Self::size_for(length),
        )
    }

    fn data(&self) -> *mut u8 {
        (self as *const Self as usize + size_of::<Self>()) as *mut u8
    }

    pub fn new(content: &[u8]) -> Ref<Self> {
        let bytes = Self::allocate(content.len()).unwrap_or_else(|| out_of_memory());
        // SAFETY: it is new, and was sized for the content.
        unsafe { bytes.data().copy_from_nonoverlapping(content.as_ptr(), content.len()) };
        bytes
    }

    /// `fill` is given zeros.
    pub fn build(length: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Self>> {
        let bytes = Self::allocate(length).ok_or_else(memory_error)?;
        // SAFETY: it is new, and has that length.
        unsafe {
            bytes.data().write_bytes(0, length);
            fill(std::slice::from_raw_parts_mut(bytes.data(), length));
        }
        Ok(bytes)
    }

    pub fn hash(&self) -> i64 {
        if self.hash.get() == 0 {
            self.hash.set(hash_bytes(self));
        }
        self.hash.get()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: that many bytes follow the header.
        unsafe { std::slice::from_raw_parts(self.data(), self.length) }
    }
}

#[repr(C)]
pub struct ByteArray {
    header: Header,
    /// This and `data` repeat what `content` knows, for compiled code.
    length: Cell<usize>,
    data: Cell<*mut u8>,
    content: RefCell<Vec<u8>>,
    /// How many bytes at the front of `content` have been deleted, so that a queue need not move the rest each time.
    skipped: Cell<usize>,
    /// How many views forbid resizing it.
    pub exports: Cell<usize>,
}

headed!(ByteArray, Tag::ByteArray);
assert_layout!(ByteArray, bytearray, length: LENGTH, data: DATA);

impl ByteArray {
    pub fn new(mut content: Vec<u8>) -> Ref<Self> {
        let array = Self {
            header: Header::new(Tag::ByteArray),
            length: Cell::new(content.len()),
            data: Cell::new(content.as_mut_ptr()),
            content: RefCell::new(content),
            skipped: Cell::new(0),
            exports: Cell::new(0),
        };
        place_leaf(array, size_of::<Self>()).unwrap_or_else(|| out_of_memory())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// No Python code may run while it is borrowed.
    #[inline]
    pub fn borrow(&self) -> cell::Ref<'_, [u8]> {
        cell::Ref::map(self.content.borrow(), |content| &content[self.skipped.get()..])
    }

    #[inline]
    pub fn borrow_mut(&self) -> cell::RefMut<'_, [u8]> {
        cell::RefMut::map(self.content.borrow_mut(), |content| &mut content[self.skipped.get()..])
    }

    /// For a change that may resize it. The caller minds `exports`.
    #[inline]
    pub fn modify<R>(&self, change: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        if self.skipped.get() != 0 {
            self.content.borrow_mut().drain(..self.skipped.take());
        }
        self.modify_end(change)
    }

    /// The same for a change that only appends, and so need not start at the first byte.
    #[inline]
    pub fn modify_end<R>(&self, change: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let mut content = self.content.borrow_mut();
        let result = change(&mut content);
        let kept = &mut content[self.skipped.get()..];
        self.length.set(kept.len());
        self.data.set(kept.as_mut_ptr());
        result
    }

    /// Deletes so many bytes from the front. The rest move only once they are the smaller part.
    pub fn drop_front(&self, count: usize) {
        assert!(count <= self.len());
        self.skipped.update(|skipped| skipped + count);
        if self.skipped.get() > self.len() - count { self.modify(|_| ()) } else { self.modify_end(|_| ()) }
    }
}
