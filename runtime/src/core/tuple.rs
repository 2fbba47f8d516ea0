//! The storage of `tuple`.

use std::cell::OnceCell;
use std::ops::Deref;
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::{assert_layout, headed};
use super::release::drop_content;
use super::{Global, Ref, Value, heap};

#[repr(C)]
pub struct Tuple {
    header: Header,
    length: usize,
    items: [Value; 0],
}

headed!(Tuple, Tag::Tuple);
assert_layout!(Tuple, tuple, length: LENGTH, items: ITEMS);

static EMPTY: Global<OnceCell<Ref<Tuple>>> = Global::new(OnceCell::new());

impl Tuple {
    #[inline(always)]
    fn size_for(length: usize) -> usize {
        size_of::<Self>() + length * size_of::<Value>()
    }

    #[inline(always)]
    fn items(&self) -> *mut Value {
        (self as *const Self as usize + size_of::<Self>()) as *mut Value
    }

    /// `items` yields exactly `length` values, and runs no Python code.
    #[inline(always)]
    fn fill(length: usize, items: impl Iterator<Item = Value>) -> Ref<Self> {
        let block = heap::allocate(Self::size_for(length));
        // SAFETY: the block is fresh, sized for the items, and full before anything else sees it.
        unsafe {
            block.cast().write(Self { header: Header::new(Tag::Tuple), length, items: [] });
            let tuple = Ref::<Self>::from_object(block);
            items.enumerate().for_each(|(at, item)| tuple.items().add(at).write(item));
            tuple
        }
    }

    pub fn empty() -> Ref<Self> {
        EMPTY.get_or_init(|| Self::fill(0, std::iter::empty())).clone()
    }

    #[inline]
    pub fn new<const N: usize>(items: [Value; N]) -> Ref<Self> {
        if N == 0 { Self::empty() } else { Self::fill(N, items.into_iter()) }
    }

    pub fn from_slice(items: &[Value]) -> Ref<Self> {
        if items.is_empty() { Self::empty() } else { Self::fill(items.len(), items.iter().cloned()) }
    }

    pub fn from_vec(items: Vec<Value>) -> Ref<Self> {
        if items.is_empty() { Self::empty() } else { Self::fill(items.len(), items.into_iter()) }
    }

    /// `item` may run any code.
    #[inline]
    pub fn from_fn(length: usize, mut item: impl FnMut(usize) -> Value) -> Ref<Self> {
        if length == 0 {
            return Self::empty();
        }
        let tuple = Self::fill(length, std::iter::repeat_n(Value::NONE, length));
        // SAFETY: the index is in range, and the `None` there needs no release.
        (0..length).for_each(|at| unsafe { tuple.items().add(at).write(item(at)) });
        tuple
    }

    #[inline(never)]
    pub(super) unsafe fn free(tuple: NonNull<Self>) {
        // SAFETY: the caller gives up the tuple, which owns its items.
        unsafe {
            let length = tuple.as_ref().length;
            (0..length).rev().for_each(|at| drop_content(tuple.as_ref().items().add(at).read()));
            heap::free(tuple.cast(), Self::size_for(length));
        }
    }
}

impl Deref for Tuple {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: that many values follow the header.
        unsafe { std::slice::from_raw_parts(self.items(), self.length) }
    }
}

impl<T: Into<Value>> FromIterator<T> for Ref<Tuple> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Tuple::from_vec(items.into_iter().map(Into::into).collect())
    }
}

/// A tuple, as a `Value`, of anything that converts into one.
#[macro_export]
macro_rules! tuple {
    ($($item:expr),* $(,)?) => {
        $crate::core::Value::from($crate::core::Tuple::new([$($crate::core::Value::from($item)),*]))
    };
}
