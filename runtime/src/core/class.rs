//! The record of a class. What classes do is in [`crate::classes`].

use std::cell::{Cell, OnceCell, RefCell};

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::headed;
use super::{Dict, Field, PayloadTable, Ref, Slot, Str, Trace, Tuple, Value, Visitor, Weak, heap};
use crate::classes::Special;
use crate::native::ClassSpec;

#[repr(C)]
pub struct Class {
    header: Header,
    /// Changes when a name comes to, or goes from, this class or an ancestor. Unique, or 0 until a cache wants it.
    pub(crate) version: Cell<u64>,
    payload: Option<&'static PayloadTable>,
    spec: Option<&'static ClassSpec>,
    /// For a class written in Python, the nearest native one among its layout's ancestors.
    pub(crate) native_ancestor: Option<&'static Class>,
    /// Where each special method was found, once it has been looked up.
    pub(crate) specials: OnceCell<Box<[Cell<Option<&'static Slot>>; Special::COUNT]>>,
    /// Which special methods are those of its built-in base, and which are `object`'s.
    pub(crate) left_to_base: Cell<Answers>,
    pub(crate) left_to_object: Cell<Answers>,
    /// None for `type`. A metaclass is never freed.
    pub(crate) metaclass: Cell<Option<&'static Class>>,
    /// A native class makes this when it is first needed.
    pub(crate) body: OnceCell<Box<ClassBody>>,
    /// The length of the body's `fields`.
    pub(crate) field_count: Cell<u32>,
    /// What the optimiser planned for new instances, or 0.
    pub shape: Cell<u16>,
    pub(crate) flags: Cell<ClassFlags>,
}

// SAFETY: runtime code runs only under the global lock.
unsafe impl Sync for Class {}

headed!(Class, Tag::Class | Tag::LocalClass);

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct ClassFlags: u16 {
        const SUBCLASSABLE = 1;
        /// Its instances take any attribute.
        const DICT = 1 << 1;
        const WEAKREF = 1 << 2;
        /// Its instances are, or wrap, a value that is not an `Instance`.
        const STORED = 1 << 3;
        /// Its `+` and `*` concatenate and repeat, and are tried after the other operand's.
        const CONCAT = 1 << 4;
        /// Matches sequence patterns.
        const SEQUENCE = 1 << 5;
        /// Matches mapping patterns.
        const MAPPING = 1 << 6;
        /// A class pattern with one positional sub-pattern matches the subject itself.
        const MATCH_SELF = 1 << 7;
        const EXCEPTION = 1 << 8;
        const ABSTRACT = 1 << 9;
        const UNHASHABLE = 1 << 10;
        /// Has a `__class_getitem__` that makes a generic alias.
        const GENERIC = 1 << 11;
        /// The members that it adds are read-only, and its getters pass for such members.
        const FROZEN = 1 << 12;
        /// An abstract base class with which some class has been registered.
        const REGISTERS = 1 << 13;
    }
}

/// What has been found out so far, with a bit for each special method.
#[derive(Clone, Copy)]
pub(crate) struct Answers {
    pub yes: u64,
    pub no: u64,
}

impl Answers {
    pub const NONE: Self = Self { yes: 0, no: 0 };
}

pub struct ClassBody {
    pub name: Field<Ref<Str>>,
    pub qualified_name: Field<Ref<Str>>,
    /// The base whose layout it extends.
    pub base: Field<Option<Ref<Class>>>,
    pub bases: Field<Ref<Tuple>>,
    pub mro: Field<Ref<Tuple>>,
    pub(crate) dict: OnceCell<Ref<Dict>>,
    /// Names the fields of its instances. Only ever appended to.
    pub fields: RefCell<Vec<FieldName>>,
    /// While it has a shape: what the fields of a new instance hold, with no stamp.
    pub template: RefCell<Vec<Option<Value>>>,
    pub(crate) subclasses: RefCell<Vec<Weak>>,
    /// Other classes in whose MRO a metaclass has put it.
    pub(crate) dependents: RefCell<Vec<Weak>>,
}

#[derive(Clone)]
pub struct FieldName {
    /// Interned.
    pub name: Ref<Str>,
    /// Reached through a descriptor, as with `__slots__`, and never part of `__dict__`.
    pub is_member: bool,
}

impl Class {
    const fn blank(tag: Tag, flags: ClassFlags) -> Self {
        Self {
            header: Header::new(tag),
            version: Cell::new(0),
            payload: None,
            spec: None,
            native_ancestor: None,
            specials: OnceCell::new(),
            left_to_base: Cell::new(Answers::NONE),
            left_to_object: Cell::new(Answers::NONE),
            metaclass: Cell::new(None),
            body: OnceCell::new(),
            field_count: Cell::new(0),
            shape: Cell::new(0),
            flags: Cell::new(flags),
        }
    }

    /// Only for the static that `#[class]` declares.
    #[doc(hidden)]
    pub const fn native(spec: &'static ClassSpec, payload: Option<&'static PayloadTable>) -> Self {
        let mut class = Self::blank(Tag::Class, spec.flags);
        (class.spec, class.payload) = (Some(spec), payload);
        class
    }

    /// A class written in Python, with no body yet. One whose statement runs `once` is never freed.
    pub(crate) fn allocate(base: &Self, flags: ClassFlags, once: bool) -> Ref<Self> {
        let class = Self {
            payload: base.payload,
            native_ancestor: Some(base.native_ancestor().to_ref().leak()),
            ..Self::blank(if once { Tag::Class } else { Tag::LocalClass }, flags)
        };
        if once { super::audit::held_outside(Box::leak(Box::new(class)).to_ref()) } else { heap::place(class) }
    }

    /// The declaration of a native class.
    #[inline(always)]
    pub fn spec(&self) -> Option<&'static ClassSpec> {
        self.spec
    }

    pub(crate) fn payload_table(&self) -> Option<&'static PayloadTable> {
        self.payload
    }

    #[inline(always)]
    pub(super) fn stores(&self, table: &PayloadTable) -> bool {
        self.payload.is_some_and(|own| std::ptr::eq(own, table))
    }
}

impl Trace for Class {
    fn trace(&self, visitor: &mut Visitor) {
        if let Some(body) = self.body.get() {
            body.base.trace(visitor);
            body.bases.trace(visitor);
            body.mro.trace(visitor);
            body.dict.trace(visitor);
            body.template.trace(visitor);
        }
    }

    fn unlink(&self, removed: &mut Vec<Value>) {
        self.invalidate();
        removed.push(self.body().mro.replace(Tuple::empty()).into());
        self.body().template.unlink(removed);
    }
}
