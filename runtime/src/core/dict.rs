//! The storage of `dict`: entries in insertion order, found through an index once there are more than a few.
//!
//! A dict that serves as a namespace can give out a stable [`Slot`] per name. The entry then forwards to that slot.

use std::cell::{Cell, UnsafeCell};

use nilpy_abi::Tag;
use rustc_hash::FxHashMap;

use super::View;
use super::dict_table::{Entry, KeyHash, Table};
use super::header::Header;
use super::reference::{assert_layout, headed};
use super::{PyResult, Ref, Slot, Str, Trace, Value, Visitor, heap};
use crate::protocols::{PlainKey, equal};

#[repr(C)]
pub struct Dict {
    header: Header,
    length: Cell<usize>,
    table: UnsafeCell<Table>,
    /// By the address of the interned name.
    slots: UnsafeCell<Option<Box<FxHashMap<usize, NamedSlot>>>>,
}

struct NamedSlot {
    _name: Ref<Str>,
    slot: &'static Slot,
    is_adopted: bool,
}

headed!(Dict, Tag::Dict);
assert_layout!(Dict, table, length: LENGTH);

impl Dict {
    #[inline]
    pub fn new() -> Ref<Self> {
        Self::with_table(Table::default(), 0)
    }

    pub fn with_capacity(capacity: usize) -> Ref<Self> {
        if capacity == 0 { Self::new() } else { Self::with_table(Table::with_capacity(capacity), 0) }
    }

    /// The names are all different.
    pub(crate) fn of_names(names: &[Value], values: &[Value]) -> Ref<Self> {
        let entry = |(name, value): (&Value, &Value)| {
            let hash = name.exact().map(Str::hash).expect("a name is a string");
            Entry::new(name.clone(), KeyHash::new(hash), value.clone())
        };
        Self::with_table(Table::of_names(names.iter().zip(values).map(entry).collect()), names.len())
    }

    #[inline]
    fn with_table(table: Table, length: usize) -> Ref<Self> {
        heap::place(Self {
            header: Header::new(Tag::Dict),
            length: length.into(),
            table: table.into(),
            slots: None.into(),
        })
    }

    /// Not to be kept across anything that can run Python code, such as releasing a value.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    fn table(&self) -> &mut Table {
        // SAFETY: this file uses each such reference briefly, and never two at once.
        unsafe { &mut *self.table.get() }
    }

    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    fn slots(&self) -> &mut Option<Box<FxHashMap<usize, NamedSlot>>> {
        // SAFETY: as for `table`.
        unsafe { &mut *self.slots.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of a key's entry, good until the dict changes.
    #[inline(always)]
    pub fn find(&self, key: &Value, hash: KeyHash) -> PyResult<Option<usize>> {
        self.find_plainly(key, hash).map_or_else(|| self.find_by_comparing(key, hash), Ok)
    }

    /// The same, unless that would take Python code.
    #[inline(always)]
    fn find_plainly(&self, key: impl PlainKey, hash: KeyHash) -> Option<Option<usize>> {
        let mut is_sure = true;
        let found = self.table().find(
            hash,
            #[inline(always)]
            |entry| entry.key().is_some_and(|candidate| key.ends_search_at(&candidate, &mut is_sure)),
        );
        is_sure.then_some(found.map(|(position, _)| position))
    }

    /// For compiled code: where the key's value is, or 0. With `ADDS`, a key that is absent is added, with `None`.
    #[inline(always)]
    pub(crate) fn locate<const ADDS: bool>(&self, key: impl PlainKey) -> Option<usize> {
        let hash = KeyHash::new(key.key_hash()?);
        match self.find_plainly(key, hash)? {
            Some(position) => Some(self.table().entries[position].address()),
            None if !ADDS => Some(0),
            None if self.slots().is_some() => None,
            None => Some(self.add_blank(key.to_value(), hash)),
        }
    }

    #[inline(always)]
    pub(crate) fn is_indexed(&self) -> bool {
        self.table().is_indexed()
    }

    /// Likewise, if no key has the hash, or the first that does is this very one.
    #[inline(always)]
    pub(crate) fn locate_same(&self, key: &Value, hash: i64) -> Option<usize> {
        let Some((position, entry)) = self.table().find(KeyHash::new(hash), |_| true) else { return Some(0) };
        key.exact::<Str>().into_iter().for_each(|text| text.last_position().set(position as u8));
        entry.has_key(key.tag(), key.payload()).then(|| entry.address())
    }

    /// Likewise, if this very string is where it was last found.
    #[inline(always)]
    pub(crate) fn locate_again(&self, key: &Str) -> Option<usize> {
        self.find_again(key).map(|(_, entry)| entry.address())
    }

    #[inline(always)]
    fn find_again(&self, key: &Str) -> Option<(usize, &Entry)> {
        let position = usize::from(key.last_position().get());
        let entry = self.table().entries.get(position)?;
        entry.has_key(Tag::Str, std::ptr::from_ref(key) as u64).then_some((position, entry))
    }

    #[inline(always)]
    fn find_text(&self, key: &Str) -> Option<Option<usize>> {
        let search = || {
            let found = self.find_plainly(key, KeyHash::new(key.hash()))?;
            Some(found.inspect(|&position| key.last_position().set(position as u8)))
        };
        self.find_again(key).map_or_else(search, |(position, _)| Some(Some(position)))
    }

    #[inline(never)]
    fn add_blank(&self, key: Value, hash: KeyHash) -> usize {
        self.push(key, hash, Value::NONE);
        self.table().entries.last().map_or(0, Entry::address)
    }

    /// Calls `__eq__`, which may change the dict: so each answer starts a new search.
    #[inline(never)]
    fn find_by_comparing(&self, key: &Value, hash: KeyHash) -> PyResult<Option<usize>> {
        let mut different: Vec<Value> = Vec::new();
        loop {
            let is_untried = |entry: &Entry| {
                entry.key().is_some_and(|candidate| !different.iter().any(|other| other.is(&candidate)))
            };
            let Some((position, _)) = self.table().find(hash, is_untried) else { return Ok(None) };
            let candidate = self.key_at(position);
            if !equal(&candidate, key)? {
                different.push(candidate);
            } else if self.table().entries.get(position).and_then(Entry::key).is_some_and(|key| key.is(&candidate)) {
                return Ok(Some(position));
            }
        }
    }

    /// An error from another key's `__eq__` counts as a miss.
    fn find_str(&self, key: &Str) -> Option<usize> {
        let compare = || self.find_by_comparing(&key.as_value(), KeyHash::new(key.hash()));
        self.find_text(key).map_or_else(compare, Ok).unwrap_or_else(|_| {
            crate::exceptions::take_exception();
            None
        })
    }

    #[inline]
    pub fn key_at(&self, position: usize) -> Value {
        self.table().entries[position].key().expect("the entry is in use").clone()
    }

    #[inline]
    pub fn value_at(&self, position: usize) -> Value {
        self.table().entries[position].value()
    }

    pub fn hash_at(&self, position: usize) -> KeyHash {
        self.table().entries[position].hash()
    }

    #[inline]
    pub fn replace_at(&self, position: usize, value: Value) -> Value {
        match self.table().entries[position].slot() {
            Some(slot) => slot.replace(Some(value)).unwrap_or_default(),
            None => self.table().entries[position].replace(value),
        }
    }

    pub fn remove_at(&self, position: usize) -> (Value, Value) {
        self.length.update(|length| length - 1);
        self.table().remove(position).into_parts()
    }

    pub fn pop_last(&self) -> Option<(Value, Value)> {
        self.table().trim();
        self.previous_position(usize::MAX).map(|position| self.remove_at(position))
    }

    /// Adds a key that is not there.
    #[inline]
    pub fn push(&self, key: Value, hash: KeyHash, value: Value) {
        let mut entry = Entry::new(key, hash, value);
        if self.slots().is_some() {
            self.forward_if_named(&mut entry);
        }
        self.table().push(entry, self.len());
        self.length.update(|length| length + 1);
    }

    #[inline(never)]
    fn forward_if_named(&self, entry: &mut Entry) {
        let name = entry.key().and_then(|key| key.downcast::<Str>().map(Str::intern));
        if let Some(named) = name.and_then(|name| self.slots().as_ref()?.get(&name.address())) {
            entry.forward_to(named.slot);
        }
    }

    #[inline]
    pub fn get(&self, key: &Value) -> PyResult<Option<Value>> {
        Ok(self.position(key)?.map(|position| self.value_at(position)))
    }

    /// Hashes a key and finds it.
    #[inline]
    pub fn position(&self, key: &Value) -> PyResult<Option<usize>> {
        let found = match key.view() {
            View::Int(number) => {
                PlainKey::key_hash(number).and_then(|hash| self.find_plainly(number, KeyHash::new(hash)))
            }
            View::Str(text) => self.find_text(text),
            _ => None,
        };
        found.map_or_else(|| self.position_of_any(key), Ok)
    }

    #[inline(never)]
    fn position_of_any(&self, key: &Value) -> PyResult<Option<usize>> {
        self.find(key, KeyHash::of(key)?)
    }

    #[inline]
    pub fn contains(&self, key: &Value) -> PyResult<bool> {
        Ok(self.position(key)?.is_some())
    }

    pub fn set(&self, key: &Value, value: Value) -> PyResult<()> {
        self.set_hashed(key, KeyHash::of(key)?, value)
    }

    #[inline]
    pub fn set_hashed(&self, key: &Value, hash: KeyHash, value: Value) -> PyResult<()> {
        match self.find(key, hash)? {
            Some(position) => drop(self.replace_at(position, value)),
            None => self.push(key.clone(), hash, value),
        }
        Ok(())
    }

    pub fn remove(&self, key: &Value) -> PyResult<Option<Value>> {
        Ok(self.position(key)?.map(|position| self.remove_at(position).1))
    }

    pub fn get_str(&self, key: &Str) -> Option<Value> {
        self.find_str(key).map(|position| self.value_at(position))
    }

    pub fn set_str(&self, key: &Str, value: impl Into<Value>) {
        self.store_str(key, value.into());
    }

    fn store_str(&self, key: &Str, value: Value) {
        match self.find_str(key) {
            Some(position) => drop(self.replace_at(position, value)),
            None => self.push(key.into(), KeyHash::new(key.hash()), value),
        }
    }

    /// For filling a namespace.
    pub fn define(&self, name: &str, value: impl Into<Value>) {
        self.store_str(&Str::interned(name), value.into());
    }

    pub fn remove_str(&self, key: &Str) -> Option<Value> {
        self.find_str(key).map(|position| self.remove_at(position).1)
    }

    /// The first entry at or after a position.
    #[inline]
    pub fn next_position(&self, from: usize) -> Option<usize> {
        let table = self.table();
        (from.max(table.first())..table.entries.len()).find(|&position| table.entries[position].key().is_some())
    }

    /// The last entry before a position; `usize::MAX` is after them all.
    pub fn previous_position(&self, before: usize) -> Option<usize> {
        let entries = &self.table().entries;
        entries[..before.min(entries.len())].iter().rposition(|entry| entry.key().is_some())
    }

    /// Follows the dict as it changes.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let mut from = 0;
        std::iter::from_fn(move || self.next_position(from).inspect(|position| from = position + 1))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Value, Value)> {
        self.positions().map(|position| (self.key_at(position), self.value_at(position)))
    }

    pub fn keys(&self) -> impl Iterator<Item = Value> {
        self.positions().map(|position| self.key_at(position))
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.positions().map(|position| self.value_at(position))
    }

    /// Makes an entry the first.
    pub fn move_to_front(&self, position: usize) {
        let entry = self.table().remove(position);
        self.table().push_front(entry, self.len() - 1);
    }

    /// Makes an entry the last.
    pub fn move_to_back(&self, position: usize) {
        let entry = self.table().remove(position);
        self.table().push(entry, self.len() - 1);
    }

    /// Before adding up to so many keys, so that a small dict is moved only once.
    pub(crate) fn expect(&self, extra: usize) {
        if !self.is_indexed() && extra <= 8 {
            self.table().entries.reserve_exact(extra);
        }
    }

    pub fn copy(&self) -> Ref<Self> {
        Self::with_table(self.table().duplicate(self.len()), self.len())
    }

    /// Becomes a copy of another, if it is empty and no namespace. Says whether it did.
    pub(crate) fn take_copy_of(&self, other: &Self) -> bool {
        let is_blank = self.is_empty() && self.slots().is_none();
        if is_blank {
            *self.table() = other.table().duplicate(other.len());
            self.length.set(other.len());
        }
        is_blank
    }

    pub fn clear(&self) {
        self.length.set(0);
        let entries = std::mem::take(self.table()).entries;
        if self.slots().is_some() {
            // Every slot is emptied before the first value is released.
            drop(entries.into_iter().filter(|entry| entry.key().is_some()).map(Entry::into_parts).collect::<Vec<_>>());
        }
    }

    /// The slot of a name, set or not. It is this dict's for as long as the dict lives.
    pub fn slot(&self, name: &Str) -> &'static Slot {
        let name = name.intern();
        let known = self.slots().as_ref().and_then(|slots| slots.get(&name.address())).map(|named| named.slot);
        known.unwrap_or_else(|| self.attach(name, Slot::obtain(), false))
    }

    /// The slot of a name that is set.
    pub fn slot_if_set(&self, name: &Str) -> Option<&'static Slot> {
        let position = self.find_str(name)?;
        Some(self.table().entries[position].slot().unwrap_or_else(|| self.slot(name)))
    }

    /// Makes an unset slot that of a name which has none yet.
    pub fn adopt_slot(&self, name: &Str, slot: &'static Slot) {
        self.attach(name.intern(), slot, true);
    }

    fn attach(&self, name: Ref<Str>, slot: &'static Slot, is_adopted: bool) -> &'static Slot {
        if let Some(position) = self.find_str(&name) {
            self.table().entries[position].forward_to(slot);
        }
        self.slots().get_or_insert_default().insert(name.address(), NamedSlot { _name: name, slot, is_adopted });
        slot
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        if self.slots().is_some() {
            self.clear();
            self.slots()
                .iter()
                .flat_map(|slots| slots.values())
                .filter(|named| !named.is_adopted)
                .for_each(|named| named.slot.recycle());
        }
    }
}

impl Trace for Dict {
    fn trace(&self, visitor: &mut Visitor) {
        self.table().entries.iter().for_each(|entry| entry.trace(visitor));
    }
}
