//! The storage of an instance of a class written in Python, or of a native class that is made of members.

use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::{assert_layout, headed};
use super::release::drop_content;
use super::{Class, Dict, Field, Global, Ref, Slot, Trace, Value, Visitor, heap};
use crate::classes::Special;

#[repr(C)]
pub struct Instance {
    header: Header,
    /// Owned as a value would own it.
    class: Cell<NonNull<Class>>,
    extra: OnceCell<Box<Extra>>,
    last_stamp: Cell<u32>,
    field_count: u32,
    fields: [Slot; 0],
}

struct Extra {
    /// Once there is one, it holds every attribute that is not a member.
    dict: Field<Option<Ref<Dict>>>,
    base: Option<Value>,
}

static RELEASES_IN_ORDER_OF_STORES: Global<Cell<bool>> = Global::new(Cell::new(false));

headed!(Instance, Tag::Instance, crate::classes::Object);
assert_layout!(Instance, instance, class: CLASS, extra: EXTRA);
assert_layout!(Instance, instance, last_stamp: LAST_STAMP, field_count: FIELD_COUNT, fields: FIELDS);

impl Instance {
    #[inline(always)]
    fn size_for(field_count: usize) -> usize {
        size_of::<Self>() + field_count * size_of::<Slot>()
    }

    #[inline]
    pub fn new(class: &Class) -> Ref<Self> {
        let count = class.field_count();
        let block = heap::allocate(Self::size_for(count)).cast::<Self>();
        let header = Header::new(Tag::Instance);
        header.detail.set(class.shape.get());
        std::mem::forget(Value::from(class));
        let instance = Self {
            header,
            class: Cell::new(class.into()),
            extra: OnceCell::new(),
            last_stamp: Cell::new(0),
            field_count: count as u32,
            fields: [],
        };
        // SAFETY: the block is fresh, and sized for the fields.
        let instance = unsafe {
            block.write(instance);
            (0..count).for_each(|index| block.add(1).cast::<Slot>().add(index).write(Slot::unset()));
            Ref::<Self>::from_object(block.cast())
        };
        if class.shape.get() != 0 {
            for (field, copy) in instance.fields().iter().zip(class.body().template.borrow().iter()) {
                field.exchange(copy.clone());
            }
        }
        instance
    }

    /// An instance of a subclass of the built-in type of `base`.
    pub fn wrapping(class: &Class, base: Value) -> Ref<Self> {
        // The instance's finaliser, inherited or not, stands in for that of a value that only it holds.
        if let Some(header) = base.header().filter(|_| class.has_finalizer()) {
            header.mark(Header::FINALIZED);
        }
        let instance = Self::new(class);
        instance.extra.get_or_init(|| Box::new(Extra { dict: Field::new(None), base: Some(base) }));
        instance
    }

    #[inline(always)]
    pub fn class(&self) -> &Class {
        // SAFETY: the instance keeps its class alive, and `set_class` every earlier one.
        unsafe { self.class.get().as_ref() }
    }

    /// The old class is never released, as it may still be borrowed.
    pub(crate) fn set_class(&self, class: &Class) {
        std::mem::forget(Value::from(class));
        self.class.set(class.into());
        self.forget_shape();
    }

    pub fn shape(&self) -> u16 {
        self.header.detail.get()
    }

    fn forget_shape(&self) {
        self.header.detail.set(0);
    }

    /// Walks the whole heap.
    pub(crate) fn forget_shape_everywhere(shape: u16) {
        heap::for_each_object(|header| {
            if header.tag == Tag::Instance && header.detail.get() == shape {
                header.detail.set(0);
            }
        });
    }

    #[inline(always)]
    pub fn fields(&self) -> &[Slot] {
        let first = (self as *const Self as usize + size_of::<Self>()) as *const Slot;
        // SAFETY: that many slots follow.
        unsafe { std::slice::from_raw_parts(first, self.field_count as usize) }
    }

    /// The attribute or member in a field, if the instance has it.
    #[inline(always)]
    pub fn field(&self, index: usize) -> Option<Value> {
        self.fields().get(index).filter(|field| field.stamp.get() != 0)?.get()
    }

    #[inline(always)]
    pub fn set_field(&self, index: usize, value: Value) {
        let field = &self.fields()[index];
        if field.stamp.get() == 0 {
            self.last_stamp.update(|stamp| stamp.wrapping_add(1).max(1));
            field.stamp.set(self.last_stamp.get());
        }
        field.exchange(Some(value));
    }

    pub fn take_field(&self, index: usize) -> Option<Value> {
        let field = self.fields().get(index).filter(|field| field.stamp.get() != 0)?;
        field.stamp.set(0);
        field.exchange(None)
    }

    /// A member of a native class, which reads as `None` while it is unset.
    #[inline]
    pub fn member(&self, index: usize) -> Value {
        self.field(index).unwrap_or_default()
    }

    /// The value of its built-in base.
    #[inline]
    pub fn base(&self) -> Option<&Value> {
        self.extra.get()?.base.as_ref()
    }

    #[inline(always)]
    pub fn has_dict(&self) -> bool {
        self.extra.get().is_some_and(|extra| extra.dict.is_set())
    }

    /// Its `__dict__`, if the attributes have moved to one.
    #[inline]
    pub fn existing_dict(&self) -> Option<Ref<Dict>> {
        self.extra.get()?.dict.get()
    }

    /// Its `__dict__`. The attributes leave their fields for good.
    pub fn dict(&self) -> Ref<Dict> {
        self.existing_dict().unwrap_or_else(|| {
            let dict = Dict::new();
            self.attributes().into_iter().for_each(|(name, value)| dict.set_str(&name, value));
            self.set_dict(dict.clone());
            dict
        })
    }

    /// The attributes that are in fields, oldest first.
    pub fn attributes(&self) -> Vec<(Ref<super::Str>, Value)> {
        let names = self.class().body().fields.borrow();
        let mut fields: Vec<_> = self.fields().iter().zip(names.iter()).collect();
        fields.retain(|(field, name)| field.stamp.get() != 0 && !name.is_member);
        fields.sort_unstable_by_key(|(field, _)| field.stamp.get());
        fields.into_iter().filter_map(|(field, name)| Some((name.name.clone(), field.get()?))).collect()
    }

    /// Empties the fields that are not members, and gives what they held.
    fn forget_attributes(&self) -> Vec<Value> {
        let mut removed = Vec::new();
        for (field, name) in self.fields().iter().zip(self.class().body().fields.borrow().iter()) {
            if !name.is_member {
                field.stamp.set(0);
                removed.extend(field.exchange(None));
            }
        }
        removed
    }

    pub fn set_dict(&self, dict: Ref<Dict>) {
        self.forget_shape();
        let _removed = self.forget_attributes();
        self.extra.get_or_init(|| Box::new(Extra { dict: Field::new(None), base: None })).dict.set(Some(dict));
    }

    /// Whether nothing could tell if only the value of its built-in base were kept.
    #[inline]
    pub(crate) fn dies_silently(&self) -> bool {
        let holds_object = |field: &Slot| field.tag().is_counted();
        let is_bare = !self.has_dict() && !self.fields().iter().any(holds_object);
        is_bare && !self.header.has(Header::WEAKLY_REFERENCED) && !self.class().has_finalizer()
    }

    /// Whether nothing but its fields needs attention when it dies.
    #[inline(always)]
    pub(super) fn is_ordinary(&self) -> bool {
        self.extra.get().is_none()
            && !self.header.has(Header::WEAKLY_REFERENCED)
            && self.class().is_known_to_lack(Special::Del)
    }

    /// CPython lets go of attributes in the order that they were first stored, which planned fields are not in.
    pub(crate) fn release_in_order_of_stores(is_wanted: bool) {
        RELEASES_IN_ORDER_OF_STORES.set(is_wanted);
    }

    #[cold]
    fn release_oldest_first(&self) {
        let holding = || self.fields().iter().filter(|field| field.tag().is_counted());
        if !holding().is_sorted_by_key(|field| field.stamp.get()) {
            let attributes = self.attributes();
            self.forget_attributes();
            drop(attributes);
        }
    }

    #[inline(never)]
    pub(super) unsafe fn free(instance: NonNull<Self>) {
        // SAFETY: the caller gives up the instance, which owns its fields, its extra and its class.
        unsafe {
            let class = std::ptr::read(&*instance.as_ref().class().as_value());
            if RELEASES_IN_ORDER_OF_STORES.get() && instance.as_ref().class().shape.get() != 0 {
                instance.as_ref().release_oldest_first();
            }
            for field in instance.as_ref().fields() {
                if let Some(value) = field.peek() {
                    drop_content(std::ptr::read(&*value));
                }
            }
            let size = Self::size_for(instance.as_ref().fields().len());
            instance.drop_in_place();
            heap::free(instance.cast(), size);
            drop_content(class);
        }
    }
}

impl Trace for Instance {
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(&self.class().as_value());
        self.fields().iter().for_each(|field| field.trace(visitor));
        if let Some(extra) = self.extra.get() {
            extra.dict.trace(visitor);
            extra.base.trace(visitor);
        }
    }

    fn unlink(&self, removed: &mut Vec<Value>) {
        for field in self.fields() {
            field.stamp.set(0);
            removed.extend(field.exchange(None));
        }
    }
}
