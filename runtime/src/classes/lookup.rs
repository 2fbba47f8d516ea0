//! Finding a name along a class's MRO, and the caches in front of that.
//!
//! Caches hold slots, not values, so a store to an existing class attribute usually invalidates nothing.

use super::{MemberDescriptor, Object};
use crate::core::Answers;
use crate::core::{ClassFlags, FieldName, Slot};
use crate::native::{Builtin, BuiltinKind};
use crate::prelude::*;
use crate::types::named_tuple::TupleGetter;

/// Past this many fields, a class's instances keep further attributes in a dict.
const MOST_FIELDS: usize = 48;
const CACHE_SIZE: usize = 2048;

static ABSENT: Global<Slot> = Global::new(Slot::unset());
static LAST_VERSION: Global<Cell<u64>> = Global::new(Cell::new(0));
static CACHE: Global<[Cached; CACHE_SIZE]> = Global::new([const { Cached::empty() }; _]);

/// What one version of a class says about a name. A field index is `NO_FIELD` where there is none.
#[derive(Clone, Copy)]
pub struct Resolution {
    pub(crate) version: u64,
    /// The class attribute.
    pub(crate) slot: Option<&'static Slot>,
    /// Where instances keep their own attribute of that name.
    pub(crate) field: u16,
    /// The field that, if it is set, is the result of a read.
    pub(crate) read: u16,
    /// The field that a write goes to, unless the instance has a dict.
    pub(crate) write: u16,
    /// The item of a named tuple that a read gives.
    pub(crate) item: u8,
    /// Reads go through `object.__getattribute__`.
    pub(crate) is_plain: bool,
}

impl Resolution {
    pub(crate) const NO_FIELD: u16 = u16::MAX;
    pub(crate) const NO_ITEM: u8 = u8::MAX;
    pub(crate) const ZERO: Self =
        Self { version: 0, slot: None, field: 0, read: 0, write: 0, item: 0, is_plain: false };

    /// The result of a read, if it lies in the instance.
    #[inline(always)]
    pub(crate) fn read_from(&self, instance: &Instance) -> Option<Value> {
        match self.item {
            Self::NO_ITEM => instance.field(self.read.into()),
            item => instance.base()?.exact::<Tuple>()?.get(usize::from(item)).cloned(),
        }
    }

    /// The native getter that a read calls.
    #[inline(always)]
    pub(crate) fn native_getter(&self) -> Option<&'static Builtin> {
        self.class_attribute()?.as_builtin().filter(|builtin| self.is_plain && builtin.kind == BuiltinKind::Getter)
    }

    #[inline(always)]
    pub(crate) fn class_attribute(&self) -> Option<Value> {
        self.slot?.get()
    }
}

struct Cached {
    name: Cell<usize>,
    /// Keeps the name's address from being reused.
    held: Field<Option<Ref<Str>>>,
    resolution: Cell<Resolution>,
}

impl Cached {
    const fn empty() -> Self {
        Self { name: Cell::new(0), held: Field::new(None), resolution: Cell::new(Resolution::ZERO) }
    }
}

impl Class {
    fn find_slot(&self, name: &Str) -> Option<&'static Slot> {
        self.mro().iter().find_map(|ancestor| ancestor.exact::<Class>()?.dict().slot_if_set(name))
    }

    /// A class attribute, inherited or not, with no descriptor called.
    #[inline]
    pub fn lookup(&self, name: &Str) -> Option<Value> {
        self.resolve(name).class_attribute()
    }

    #[inline(always)]
    fn cache_entry(&self, address: usize) -> &'static Cached {
        &CACHE[(address >> 4 ^ (self.version.get() as usize).wrapping_mul(37)) % CACHE_SIZE]
    }

    #[inline]
    pub(crate) fn resolve(&self, name: &Str) -> Resolution {
        let address = name as *const Str as usize;
        let cached = self.cache_entry(address);
        if cached.name.get() == address && cached.resolution.get().version == self.version.get() {
            return cached.resolution.get();
        }
        self.resolve_afresh(name)
    }

    #[inline(never)]
    fn resolve_afresh(&self, name: &Str) -> Resolution {
        if !name.is_interned() {
            return self.resolve(&name.intern());
        }
        if self.version.get() == 0 {
            LAST_VERSION.update(|version| version + 1);
            self.version.set(LAST_VERSION.get());
        }
        let (version, slot) = (self.version.get(), self.find_slot(name));
        let field = self.field_index(name).map_or(Resolution::NO_FIELD, |index| index as u16);
        let direct = match slot.and_then(Slot::get) {
            None => field,
            Some(attribute) => match attribute.exact::<MemberDescriptor>() {
                Some(member) => member.index_for(self).map_or(Resolution::NO_FIELD, |index| index as u16),
                // A class written in Python could yet be given a `__set__`.
                None if attribute.class().is_native() && !is_data_descriptor(&attribute) => field,
                None => Resolution::NO_FIELD,
            },
        };
        let is_plain = self.inherits(Special::GetAttribute, Object::class());
        let read = if is_plain { direct } else { Resolution::NO_FIELD };
        let write = if self.inherits(Special::SetAttr, Object::class()) { direct } else { Resolution::NO_FIELD };
        let getter = slot.and_then(Slot::get).filter(|_| is_plain);
        let item = getter
            .and_then(|getter| u8::try_from(getter.exact::<TupleGetter>()?.index).ok())
            .unwrap_or(Resolution::NO_ITEM);
        let resolution = Resolution { version, slot, field, read, write, item, is_plain };
        let cached = self.cache_entry(name as *const Str as usize);
        cached.name.set(name as *const Str as usize);
        cached.resolution.set(resolution);
        cached.held.set(Some(name.to_ref()));
        resolution
    }

    #[inline(always)]
    fn special_slot(&self, special: Special) -> &'static Slot {
        self.specials
            .get()
            .and_then(|table| table[special as usize].get())
            .unwrap_or_else(|| self.find_special(special))
    }

    #[cold]
    fn find_special(&self, special: Special) -> &'static Slot {
        let slot = self.find_slot(special.name()).unwrap_or(&ABSENT);
        self.specials.get_or_init(|| Box::new([const { Cell::new(None) }; _]))[special as usize].set(Some(slot));
        slot
    }

    /// A special method, unbound.
    #[inline(always)]
    pub fn special(&self, special: Special) -> Option<Value> {
        self.special_slot(special).get()
    }

    #[inline(always)]
    pub fn has_special(&self, special: Special) -> bool {
        self.special_tag(special) != Tag::Unset
    }

    /// Never looks it up.
    #[inline(always)]
    pub(crate) fn is_known_to_lack(&self, special: Special) -> bool {
        self.specials
            .get()
            .and_then(|table| table[special as usize].get())
            .is_some_and(|slot| std::ptr::eq(slot, &*ABSENT))
    }

    #[inline(always)]
    pub(crate) fn has_finalizer(&self) -> bool {
        self.has_special(Special::Del)
    }

    /// Whether a special method is the one that a native class defines.
    #[inline]
    pub fn inherits(&self, special: Special, owner: &Class) -> bool {
        self.special(special).and_then(|method| method.as_builtin()).is_some_and(|method| method.is_owned_by(owner))
    }

    /// Whether a special method is that of `base`, the built-in value inside one of its instances.
    #[inline(always)]
    pub(crate) fn leaves_to(&self, base: &Value, special: Special) -> bool {
        self.is_left(&self.left_to_base, special, || base.class())
    }

    #[inline(always)]
    pub(crate) fn leaves_to_object(&self, special: Special) -> bool {
        self.is_left(&self.left_to_object, special, Object::class)
    }

    #[inline(always)]
    fn is_left<'a>(&self, known: &Cell<Answers>, special: Special, owner: impl FnOnce() -> &'a Class) -> bool {
        known.get().yes & special.bit() != 0
            || known.get().no & special.bit() == 0 && self.learn_if_left(known, special, owner())
    }

    #[inline(never)]
    fn learn_if_left(&self, known: &Cell<Answers>, special: Special, owner: &Class) -> bool {
        let (is_left, Answers { yes, no }) = (self.inherits(special, owner), known.get());
        known.set(if is_left {
            Answers { yes: yes | special.bit(), no }
        } else {
            Answers { yes, no: no | special.bit() }
        });
        is_left
    }

    /// The tag of a special method, which is `Unset` if there is none.
    #[inline(always)]
    pub(crate) fn special_tag(&self, special: Special) -> Tag {
        self.special_slot(special).tag()
    }

    /// Makes every cache forget this class and its descendants.
    pub(crate) fn invalidate(&self) {
        self.version.set(0);
        self.left_to_base.set(Answers::NONE);
        self.left_to_object.set(Answers::NONE);
        self.specials.get().into_iter().for_each(|table| table.iter().for_each(|special| special.set(None)));
        crate::typed::recheck_class(self);
        let dependents: Vec<_> =
            self.body().dependents.borrow().iter().filter_map(|class| class.upgrade()?.downcast_ref()).collect();
        self.subclasses().iter().chain(&dependents).for_each(|class| class.invalidate());
    }

    /// Sets or deletes one of its own attributes, and gives the old value.
    pub fn set_attribute(&self, name: &Str, value: Option<Value>) -> Option<Value> {
        let may_be_descriptor = |tag| matches!(tag, Tag::Instance | Tag::Object | Tag::Builtin);
        if let (Some(slot), Some(new)) = (self.dict().slot_if_set(name), &value) {
            let is_dunder = name.raw_bytes().starts_with(b"__");
            let affects_caches = is_dunder || may_be_descriptor(slot.tag()) || may_be_descriptor(new.tag());
            let old = slot.replace(value);
            if affects_caches {
                self.invalidate();
            }
            return old;
        }
        let old = self.dict().remove_str(name);
        value.into_iter().for_each(|value| self.dict().set_str(&name.intern(), value));
        self.invalidate();
        old
    }

    /// The field in which instances keep an attribute with an interned name.
    pub fn field_index(&self, name: &Str) -> Option<usize> {
        self.body().fields.borrow().iter().position(|field| !field.is_member && field.name.is(name))
    }

    /// Gives later instances a field for an attribute, if they can have one.
    pub fn add_field(&self, name: &Str) {
        let name = name.intern();
        let can_grow = !self.is_native() && self.has_flag(ClassFlags::DICT) && self.field_count() < MOST_FIELDS;
        if can_grow && self.field_index(&name).is_none() && self.native_dict_field().is_none() {
            self.push_field(FieldName { name, is_member: false });
        }
    }

    pub(super) fn push_field(&self, field: FieldName) {
        self.body().fields.borrow_mut().push(field);
        self.field_count.update(|count| count + 1);
        self.version.set(0);
        crate::typed::recheck_class(self);
    }

    /// Where the native part of its instances keeps their `__dict__`, if it does.
    pub(crate) fn native_dict_field(&self) -> Option<crate::native::DictField> {
        if !self.flags().contains(ClassFlags::STORED | ClassFlags::DICT) {
            return None;
        }
        self.native_ancestor().spec()?.dict.or_else(|| self.native_ancestor().base()?.native_dict_field())
    }
}
