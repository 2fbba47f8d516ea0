//! Places that hold a value and can be changed through a shared reference.
//!
//! For plain data use `Cell`. For a collection use `RefCell`, and neither call Python nor release a value while it is
//! borrowed.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ops::Deref;

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::{assert_layout, headed};
use super::{Borrowed, HeapType, Ref, Trace, Value, Visitor, heap};

/// A static that only the holder of the global lock touches.
#[repr(transparent)]
pub struct Global<T>(T);

// SAFETY: runtime code runs only under the global lock.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(content: T) -> Self {
        Self(content)
    }
}

impl<T> Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

mod sealed {
    /// Cloning or tracing it runs no code that could reach the place it is in.
    pub trait Handle: Clone + super::Trace {}
}
use sealed::Handle;

impl Handle for Value {}
impl<T: HeapType> Handle for Ref<T> {}
impl<T: Handle> Handle for Option<T> {}

/// A `Cell` for a [`Value`], a [`Ref`] or an `Option` of one: reading clones, and there is no borrow flag.
#[derive(Default)]
#[repr(transparent)]
pub struct Field<T = Value>(UnsafeCell<T>);

impl<T: Handle> Field<T> {
    #[inline(always)]
    pub const fn new(content: T) -> Self {
        Self(UnsafeCell::new(content))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: cloning a handle cannot reach this field.
        unsafe { (*self.0.get()).clone() }
    }

    #[inline(always)]
    pub fn replace(&self, content: T) -> T {
        // SAFETY: no reference to the content outlives a method.
        unsafe { self.0.get().replace(content) }
    }

    /// The old content is released after the new is in place.
    #[inline(always)]
    pub fn set(&self, content: T) {
        self.replace(content);
    }

    #[inline(always)]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }
}

impl<T: Handle> Field<Option<T>> {
    #[inline(always)]
    pub fn is_set(&self) -> bool {
        // SAFETY: the reference ends here.
        unsafe { (*self.0.get()).is_some() }
    }

    pub fn get_or_insert_with(&self, make: impl FnOnce() -> T) -> T {
        self.get().unwrap_or_else(|| {
            let content = make();
            self.set(Some(content.clone()));
            content
        })
    }
}

impl<T: Handle> From<T> for Field<T> {
    fn from(content: T) -> Self {
        Self::new(content)
    }
}

impl<T: Handle> Trace for Field<T> {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        // SAFETY: a visitor changes no field.
        unsafe { (*self.0.get()).trace(visitor) }
    }

    fn unlink(&self, removed: &mut Vec<Value>) {
        // SAFETY: unlinking a handle only moves it.
        unsafe { (*self.0.get()).unlink_mut(removed) }
    }
}

/// An instance's field, or a global or class attribute. Its content is released by its owner, not by `Drop`.
#[repr(C)]
pub struct Slot {
    tag: Cell<Tag>,
    /// Typed code assumes the content.
    pub watched: Cell<bool>,
    /// Orders an instance's attributes; 0 is no attribute.
    pub stamp: Cell<u32>,
    payload: Cell<u64>,
}

assert_layout!(Slot, slot, tag: TAG, watched: WATCHED, stamp: STAMP, payload: PAYLOAD);

/// Namespace slots are reused but never freed, so a stale cache can hold one harmlessly.
static SPARE_SLOTS: Global<RefCell<Vec<&'static Slot>>> = Global::new(RefCell::new(Vec::new()));

impl Slot {
    pub const fn unset() -> Self {
        Self { tag: Cell::new(Tag::Unset), watched: Cell::new(false), stamp: Cell::new(0), payload: Cell::new(0) }
    }

    pub(super) fn obtain() -> &'static Self {
        SPARE_SLOTS.borrow_mut().pop().unwrap_or_else(|| Box::leak(Box::new(Self::unset())))
    }

    pub(super) fn recycle(&'static self) {
        self.watched.set(false);
        SPARE_SLOTS.borrow_mut().push(self);
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.tag.get()
    }

    /// Only for uses that cannot change the slot.
    #[inline(always)]
    pub(super) fn peek(&self) -> Option<Borrowed<'_>> {
        // SAFETY: a set slot owns a value.
        (self.tag() != Tag::Unset).then(|| unsafe { Borrowed::from_raw(self.tag(), self.payload.get()) })
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Value> {
        self.peek().map(|value| value.clone())
    }

    /// Tells the optimiser if it was watching. In a namespace, only the dict may set or unset a slot.
    #[inline(always)]
    pub fn replace(&self, value: Option<Value>) -> Option<Value> {
        let old = self.exchange(value);
        if self.watched.get() {
            self.watched.set(false);
            crate::typed::reset_assumptions();
        }
        old
    }

    #[inline(always)]
    pub(super) fn exchange(&self, value: Option<Value>) -> Option<Value> {
        let (tag, payload) = value.map_or((Tag::Unset, 0), Value::into_raw);
        let (tag, payload) = (self.tag.replace(tag), self.payload.replace(payload));
        // SAFETY: the slot owned that value.
        (tag != Tag::Unset).then(|| unsafe { Value::from_raw(tag, payload) })
    }
}

impl Trace for Slot {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        if let Some(value) = self.peek() {
            visitor.visit(&value);
        }
    }
}

/// A variable shared with a nested function.
#[repr(C)]
pub struct VariableCell {
    header: Header,
    pub content: Field<Option<Value>>,
}

headed!(VariableCell, Tag::Cell);
assert_layout!(VariableCell, cell, content: CONTENT);

impl VariableCell {
    #[inline]
    pub fn new(content: Option<Value>) -> Ref<Self> {
        heap::place(Self { header: Header::new(Tag::Cell), content: Field::new(content) })
    }
}
