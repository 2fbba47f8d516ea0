//! Typed references, and how a Rust struct becomes an object.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::header::{Header, Object};
use super::{Borrowed, Class, Trace, Value, Visitor, heap, release};
use crate::native::NativeClass;

/// What a value can point to.
///
/// # Safety
/// When `holds` is true, a `Self` lies `OFFSET` bytes into the value's object.
pub unsafe trait HeapType: 'static {
    const OFFSET: usize;
    fn holds(value: &Value) -> bool;
    /// The class to name when a value is of the wrong type.
    fn expected() -> &'static Class;
}

/// A struct that lives behind a header as the content of a native object. `#[class]` implements this.
pub trait Payload: NativeClass + Trace + Sized + 'static {
    /// With a tag of its own it follows the header directly; under `Object`, its class comes between.
    const TAG: Tag = Tag::Object;
    fn table() -> &'static TypedTable<Self>;
}

/// How to trace and free an object whose Rust type is not known.
pub struct PayloadTable {
    pub(super) size: usize,
    pub(super) drop: Option<unsafe fn(Object)>,
    pub(super) trace: unsafe fn(Object, &mut Visitor),
    pub(super) clear: unsafe fn(Object, &mut Vec<Value>),
}

pub struct TypedTable<T>(PayloadTable, PhantomData<fn(T)>);

impl<T: Payload> TypedTable<T> {
    #[expect(clippy::new_without_default, reason = "only for statics")]
    pub const fn new() -> Self {
        assert!(T::OFFSET % align_of::<T>() == 0);
        // SAFETY: the table is only used on live objects that hold a `T`.
        let table = unsafe {
            PayloadTable {
                size: T::OFFSET + size_of::<T>(),
                drop: match std::mem::needs_drop::<T>() {
                    true => Some(|object| object.byte_add(T::OFFSET).cast::<T>().drop_in_place()),
                    false => None,
                },
                trace: |object, visitor| object.byte_add(T::OFFSET).cast::<T>().as_ref().trace(visitor),
                clear: |object, removed| object.byte_add(T::OFFSET).cast::<T>().as_ref().unlink(removed),
            }
        };
        Self(table, PhantomData)
    }

    pub const fn erased(&self) -> &PayloadTable {
        &self.0
    }
}

// SAFETY: `Ref::allocate` is the only maker of such objects, and each dedicated tag has one payload type.
unsafe impl<T: Payload> HeapType for T {
    const OFFSET: usize = if matches!(T::TAG, Tag::Object) { 16 } else { 8 };

    #[inline(always)]
    fn holds(value: &Value) -> bool {
        match T::TAG {
            Tag::Object => value.object_class().is_some_and(|class| class.stores(T::table().erased())),
            Tag::Closure => matches!(value.tag(), Tag::Def | Tag::Closure),
            tag => value.tag() == tag,
        }
    }

    fn expected() -> &'static Class {
        T::class()
    }
}

/// Owns one reference to an object of exactly a built-in type. As wide as a pointer, and points to the header.
#[repr(transparent)]
pub struct Ref<T: HeapType>(Object, PhantomData<T>);

impl<T: Payload> Ref<T> {
    #[inline]
    pub fn new(payload: T) -> Self {
        Self::allocate(T::class(), payload)
    }

    /// For a struct that serves several native classes, declared with `shares = T`.
    pub fn new_in(class: &'static Class, payload: T) -> Self {
        assert!(class.stores(T::table().erased()));
        Self::allocate(class, payload)
    }

    #[inline]
    fn allocate(class: &'static Class, payload: T) -> Self {
        let object = heap::allocate(T::OFFSET + size_of::<T>());
        // SAFETY: the block is fresh and large enough.
        unsafe {
            object.write(Header::new(T::TAG));
            if T::TAG == Tag::Object {
                object.add(1).cast().write(class);
            }
            object.byte_add(T::OFFSET).cast().write(payload);
        }
        Self(object, PhantomData)
    }

    /// A function that is never freed, tagged `Def`.
    pub fn new_def(payload: T) -> Self {
        #[repr(C)]
        struct Record<T>(Header, T);
        assert!(T::TAG == Tag::Closure);
        Self(NonNull::from(Box::leak(Box::new(Record(Header::new(Tag::Def), payload)))).cast(), PhantomData)
    }
}

impl<T: HeapType> Ref<T> {
    /// # Safety
    /// The object holds a `T`, and the caller gives up one count.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: Object) -> Self {
        Self(object, PhantomData)
    }

    #[inline]
    pub fn from_exact(value: &Value) -> Option<Self> {
        let header = value.header().filter(|_| T::holds(value))?;
        header.retain();
        Some(Self(header.into(), PhantomData))
    }

    #[inline(always)]
    pub(super) fn header(&self) -> &Header {
        // SAFETY: `self` keeps the object alive.
        unsafe { self.0.as_ref() }
    }

    /// Lends it as a value.
    #[inline(always)]
    pub fn as_value(&self) -> Borrowed<'_> {
        // SAFETY: `self` keeps the object alive.
        unsafe { Borrowed::from_raw(self.header().tag, self.0.as_ptr() as u64) }
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Keeps the object for the rest of the process.
    pub fn leak(self) -> &'static T {
        // SAFETY: the count that is never given back keeps it alive.
        unsafe { ManuallyDrop::new(self).0.byte_add(T::OFFSET).cast().as_ref() }
    }
}

impl<T: HeapType> Deref for Ref<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: `self` keeps the object alive.
        unsafe { self.0.byte_add(T::OFFSET).cast().as_ref() }
    }
}

impl<T: HeapType> Clone for Ref<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.header().retain();
        Self(self.0, PhantomData)
    }
}

impl<T: HeapType> Drop for Ref<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.header().discount() {
            // SAFETY: that was the last reference.
            unsafe { release(self.0) }
        }
    }
}

impl<T: HeapType + std::fmt::Display> std::fmt::Display for Ref<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        T::fmt(self, formatter)
    }
}

impl<T: HeapType> From<Ref<T>> for Value {
    #[inline(always)]
    fn from(reference: Ref<T>) -> Self {
        let reference = ManuallyDrop::new(reference);
        // SAFETY: the value takes over the count.
        unsafe { Self::from_raw(reference.header().tag, reference.0.as_ptr() as u64) }
    }
}

impl<T: HeapType> From<&Ref<T>> for Value {
    #[inline]
    fn from(reference: &Ref<T>) -> Self {
        reference.clone().into()
    }
}

impl<T: Payload> From<T> for Value {
    #[inline]
    fn from(payload: T) -> Self {
        Ref::new(payload).into()
    }
}

/// Declares a storage type that starts with its own header and exists only as an object, so that a plain Rust
/// reference to it can become a value again.
macro_rules! headed {
    ($type:ident, $tags:pat) => {
        headed!($type, $tags, Self);
    };
    ($type:ident, $tags:pat, $class:ty) => {
        // SAFETY: those tags are given to this type alone.
        unsafe impl $crate::core::HeapType for $type {
            const OFFSET: usize = 0;

            #[inline(always)]
            fn holds(value: &$crate::core::Value) -> bool {
                matches!(value.tag(), $tags)
            }

            fn expected() -> &'static $crate::core::Class {
                <$class as $crate::native::NativeClass>::class()
            }
        }

        impl $type {
            #[inline(always)]
            pub fn to_ref(&self) -> $crate::core::Ref<Self> {
                self.header.retain();
                // SAFETY: it is an object, and was just retained.
                unsafe { $crate::core::Ref::from_object(std::ptr::NonNull::from(self).cast()) }
            }

            /// Lends it as a value.
            #[inline(always)]
            pub fn as_value(&self) -> $crate::core::Borrowed<'_> {
                // SAFETY: it is an object with one of its tags, alive while it is borrowed.
                unsafe {
                    std::hint::assert_unchecked(matches!(self.header.tag, $tags));
                    $crate::core::Borrowed::from_raw(self.header.tag, self as *const Self as u64)
                }
            }

            /// Whether both are one object.
            #[inline(always)]
            pub fn is(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl From<&$type> for $crate::core::Value {
            #[inline(always)]
            fn from(object: &$type) -> Self {
                object.to_ref().into()
            }
        }
    };
}
pub(super) use headed;

/// Checks a struct against the offsets that compiled code uses.
macro_rules! assert_layout {
    ($type:ty, $module:ident, $($field:ident: $offset:ident),+) => {
        const _: () = {
            $(assert!(std::mem::offset_of!($type, $field) == nilpy_abi::layout::$module::$offset as usize);)+
        };
    };
}
pub(super) use assert_layout;
