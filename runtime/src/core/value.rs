//! The 16-byte variant that holds any Python value, and the result of an operation that can raise.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, transmute};
use std::ops::Deref;
use std::ptr::NonNull;

use nilpy_abi::{Tag, layout};

use super::header::{Header, Object};
use super::{BigInt, ByteArray, Bytes, Class, Dict, HeapType, Instance, List, Ref, Set, Str, Tuple, release};
use crate::native::Builtin;

/// Says that an exception is pending in the thread state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Raised;

pub type PyResult<T = Value> = Result<T, Raised>;

/// A set [`Tag`], a word wide. Its spare numbers let `Option` and `PyResult` of a value stay in two registers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
#[rustfmt::skip]
#[expect(dead_code, reason = "made by transmuting a tag")]
enum TagWord {
    T1 = 1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13, T14, T15, T16, T17, T18, T19, T20, T21, T22, T23, T24,
    T25, T26,
}

/// Owns one reference to what it holds.
#[repr(C)]
pub struct Value {
    tag: TagWord,
    payload: u64,
}

const _: () = {
    assert!(TagWord::T26 as usize == Tag::ALL.len() - 1);
    assert!(Tag::Closure as u8 == 11 && Tag::Set as u8 == 21 && Tag::Object as u8 == 26, "`View` counts on these");
    assert!(size_of::<PyResult<Option<Value>>>() == layout::variant::SIZE as usize);
    let (unset, raised) = (ManuallyDrop::new(None::<Value>), ManuallyDrop::new(PyResult::<Value>::Err(Raised)));
    // SAFETY: the first word of both is the tag, which is initialised.
    assert!(unsafe { *(&raw const unset).cast::<u64>() == 0 && *(&raw const raised).cast::<u64>() == 0 });
};

/// A value of exactly a built-in type, for matching. It is laid out as the value is, so making one costs nothing.
#[repr(u64)]
pub enum View<'a> {
    None = Tag::None as u64,
    Bool(bool),
    Int(i64),
    HighInt(u64),
    Float(f64),
    NotImplemented,
    Ellipsis,
    Builtin(&'static Builtin),
    Class(&'a Class),
    Def,
    Closure,
    Method = Tag::Method as u64,
    BigInt(&'a BigInt),
    Str(&'a Str),
    Bytes(&'a Bytes),
    ByteArray(&'a ByteArray),
    Tuple(&'a Tuple),
    List(&'a List),
    Dict(&'a Dict),
    /// A set or a frozen set.
    Set(&'a Set),
    Cell = Tag::Cell as u64,
    Generator,
    Instance(&'a Instance),
    Object,
}

impl Value {
    pub const NONE: Self = Self::immediate(Tag::None, 0);
    pub const TRUE: Self = Self::immediate(Tag::Bool, 1);
    pub const FALSE: Self = Self::immediate(Tag::Bool, 0);
    pub const NOT_IMPLEMENTED: Self = Self::immediate(Tag::NotImplemented, 0);
    pub const ELLIPSIS: Self = Self::immediate(Tag::Ellipsis, 0);

    /// `None`, for a borrower.
    pub fn none() -> &'static Self {
        const { &Self::NONE }
    }

    /// Takes over a reference.
    ///
    /// # Safety
    /// The tag is set, and the payload is what it says.
    #[inline(always)]
    pub const unsafe fn from_raw(tag: Tag, payload: u64) -> Self {
        // SAFETY: every set tag has a tag word.
        Self { tag: unsafe { transmute::<u64, TagWord>(tag as u64) }, payload }
    }

    #[inline(always)]
    pub fn into_raw(self) -> (Tag, u64) {
        let value = ManuallyDrop::new(self);
        (value.tag(), value.payload)
    }

    #[inline(always)]
    pub(super) const fn immediate(tag: Tag, payload: u64) -> Self {
        assert!(tag as u8 >= Tag::None as u8 && tag as u8 <= Tag::Ellipsis as u8);
        // SAFETY: these tags take any payload.
        unsafe { Self::from_raw(tag, payload) }
    }

    #[inline(always)]
    pub const fn int(value: i64) -> Self {
        Self::immediate(Tag::Int, value as u64)
    }

    #[inline(always)]
    pub const fn float(value: f64) -> Self {
        Self::immediate(Tag::Float, value.to_bits())
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Self {
        Self::immediate(Tag::Bool, value as u64)
    }

    /// A NaN with an identity of its own: a serial number in the low half of its payload.
    pub fn fresh_nan(negative: bool) -> Self {
        let serial = super::state::STATE.next_nan_serial();
        Self::immediate(Tag::Float, f64::NAN.to_bits() | u64::from(negative) << 63 | u64::from(serial))
    }

    /// A new reference to a live object.
    #[inline]
    pub(super) fn retaining(header: &Header) -> Self {
        header.retain();
        // SAFETY: a header holds its object's tag.
        unsafe { Self::from_raw(header.tag, header as *const Header as u64) }
    }

    #[inline(always)]
    pub const fn tag(&self) -> Tag {
        // SAFETY: every tag word is a tag.
        unsafe { transmute::<u8, Tag>(self.tag as u8) }
    }

    #[inline(always)]
    pub const fn payload(&self) -> u64 {
        self.payload
    }

    /// Python's `is`.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.tag == other.tag && self.payload == other.payload
    }

    /// Python's `id`.
    pub fn id(&self) -> u128 {
        if self.tag() >= Tag::Builtin { self.payload.into() } else { u128::from(self.payload) << 4 | self.tag as u128 }
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.tag() == Tag::None
    }

    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.tag() == Tag::NotImplemented
    }

    /// The value, unless it is `None`.
    #[inline]
    pub fn non_none(&self) -> Option<&Self> {
        (!self.is_none()).then_some(self)
    }

    /// How many references there are to it, if they are counted.
    #[inline]
    pub fn reference_count(&self) -> Option<u32> {
        self.header().filter(|_| self.tag().is_counted()).map(|header| header.count.get())
    }

    #[inline(always)]
    pub(super) fn header(&self) -> Option<&Header> {
        // SAFETY: from `Class` on, the payload points to a live object.
        (self.tag() >= Tag::Class).then(|| unsafe { self.object().as_ref() })
    }

    /// # Safety
    /// The payload is a pointer.
    #[inline(always)]
    pub(super) unsafe fn object(&self) -> Object {
        // SAFETY: the caller's promise.
        unsafe { NonNull::new_unchecked(self.payload as *mut Header) }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let kind = match self.tag as u64 {
            tag if tag == Tag::LocalClass as u64 => Tag::Class as u64,
            tag if tag == Tag::FrozenSet as u64 => Tag::Set as u64,
            tag => tag,
        };
        // SAFETY: the variants are in the order of their tags, each tag says what the payload is, and `self` keeps
        // that alive. The low byte of a `bool`'s payload comes first.
        unsafe { transmute::<[u64; 2], View>([kind, self.payload]) }
    }

    /// The storage of a value of exactly that type.
    #[inline(always)]
    pub fn exact<T: HeapType>(&self) -> Option<&T> {
        // SAFETY: `holds` vouches for the type, and `self` keeps the object alive.
        T::holds(self).then(|| unsafe { self.object().byte_add(T::OFFSET).cast().as_ref() })
    }

    /// The storage of a value of that type or of a subclass.
    #[inline]
    pub fn downcast<T: HeapType>(&self) -> Option<&T> {
        self.exact().or_else(|| self.wrapped()?.exact())
    }

    pub fn downcast_ref<T: HeapType>(&self) -> Option<Ref<T>> {
        Ref::from_exact(self).or_else(|| Ref::from_exact(self.wrapped()?))
    }

    #[inline]
    pub fn is_a<T: HeapType>(&self) -> bool {
        self.downcast::<T>().is_some()
    }

    #[inline(never)]
    fn wrapped(&self) -> Option<&Self> {
        self.exact::<Instance>()?.base()
    }

    /// The built-in value inside an instance of a subclass; otherwise the value itself.
    #[inline]
    pub fn base(&self) -> &Self {
        if self.tag() == Tag::Instance { self.wrapped().unwrap_or(self) } else { self }
    }

    #[inline]
    pub fn as_builtin(&self) -> Option<&'static Builtin> {
        if let View::Builtin(builtin) = self.view() { Some(builtin) } else { None }
    }

    /// A `float` or an instance of a subclass.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        if let View::Float(value) = self.base().view() { Some(value) } else { None }
    }

    /// `type(self)`.
    #[inline]
    pub fn class(&self) -> &Class {
        match self.view() {
            View::Instance(instance) => instance.class(),
            _ => self.object_class().unwrap_or_else(|| crate::classes::class_by_tag(self)),
        }
    }

    /// The class of a value tagged `Object`.
    #[inline(always)]
    pub(crate) fn object_class(&self) -> Option<&'static Class> {
        // SAFETY: such an object's class follows its header.
        (self.tag() == Tag::Object).then(|| unsafe { self.object().add(1).cast::<&Class>().read() })
    }
}

impl Value {
    /// `__class__` assignment on a module.
    pub(crate) fn set_object_class(&self, class: &'static Class) {
        assert!(self.object_class().and_then(Class::payload_table).is_some_and(|table| class.stores(table)));
        // SAFETY: the object's class follows its header, and the new one has the same content.
        unsafe { self.object().add(1).cast().write(class) }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if self.tag().is_counted() {
            // SAFETY: a counted payload points to a live object.
            unsafe { self.object().as_ref().retain() };
        }
        Self { tag: self.tag, payload: self.payload }
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: a counted payload points to a live object, of which this value owns one count.
        unsafe {
            if self.tag().is_counted() && self.object().as_ref().discount() {
                release(self.object());
            }
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<&'static Builtin> for Value {
    #[inline]
    fn from(builtin: &'static Builtin) -> Self {
        // SAFETY: the payload is a static record.
        unsafe { Self::from_raw(Tag::Builtin, builtin as *const Builtin as u64) }
    }
}

/// A value that owns nothing, made from a typed reference without touching the count.
#[repr(transparent)]
pub struct Borrowed<'a>(ManuallyDrop<Value>, PhantomData<&'a Value>);

impl Borrowed<'_> {
    /// # Safety
    /// As for [`Value::from_raw`], and something else keeps the object alive meanwhile.
    #[inline(always)]
    pub(super) unsafe fn from_raw(tag: Tag, payload: u64) -> Self {
        // SAFETY: the caller's promise.
        Self(ManuallyDrop::new(unsafe { Value::from_raw(tag, payload) }), PhantomData)
    }
}

impl Deref for Borrowed<'_> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Scattered values side by side, as a call wants them, without touching their counts.
pub struct BorrowedArray<'a, const N: usize>([Borrowed<'a>; N]);

impl<'a, const N: usize> BorrowedArray<'a, N> {
    #[inline(always)]
    pub fn new(values: [&'a Value; N]) -> Self {
        // SAFETY: the originals outlive the array.
        Self(std::array::from_fn(|at| unsafe { Borrowed::from_raw(values[at].tag(), values[at].payload) }))
    }

    /// `first`, then as much of `rest` as fits, then padding.
    #[inline(always)]
    pub fn prepend(first: &'a Value, rest: &'a [Value]) -> Self {
        Self::new(std::array::from_fn(|at| rest.get(at.wrapping_sub(1)).unwrap_or(first)))
    }
}

impl<const N: usize> Deref for BorrowedArray<'_, N> {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: `Borrowed` is a transparent wrapper.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), N) }
    }
}

/// `&[Value]` as the C calling convention passes it: a pointer, then a length.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ValueSlice<'a>(*const Value, usize, PhantomData<&'a [Value]>);

impl<'a> ValueSlice<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self(values.as_ptr(), values.len(), PhantomData)
    }

    #[inline(always)]
    pub fn get(self) -> &'a [Value] {
        // SAFETY: it was made from such a slice.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}
