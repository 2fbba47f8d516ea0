//! A dict's entries, and the open-addressed index over them.

use std::mem::{ManuallyDrop, transmute};

use nilpy_abi::Tag;

use super::release::drop_content;
use super::{Borrowed, PyResult, Slot, Str, Trace, Value, Visitor};

/// A table that is made for up to this many entries has no index, and is scanned.
const MOST_SCANNED: usize = 8;
/// Nor has one that grows to this many with names for keys, as a name remembers where it was last found.
const MOST_NAMES_SCANNED: usize = 21;
const LEAST_ROOM: usize = 5;
/// In place of a value's tag: the payload points to a slot.
const FORWARDED: u8 = 0xfe;
/// An index cell whose entry was removed. Its position is past any entry's.
const VACATED: u32 = u32::MAX;

/// A key's hash, folded to the 48 bits that an entry keeps. Small integers stay as they are, and so stay neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyHash(u64);

impl KeyHash {
    #[inline(always)]
    pub fn new(hash: i64) -> Self {
        Self((hash as u64).wrapping_add((hash >> 48) as u64) & (u64::MAX >> 16))
    }

    #[inline(always)]
    pub fn of(key: &Value) -> PyResult<Self> {
        crate::protocols::hash(key).map(Self::new)
    }

    #[inline(always)]
    fn scrambled(self) -> u32 {
        (self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }
}

/// Owns a key and a value, unless it is all zeros.
#[derive(Default)]
#[repr(C)]
pub(super) struct Entry {
    /// The hash, the key's tag and the value's tag.
    word: u64,
    value: u64,
    key: u64,
}

super::reference::assert_layout!(Entry, slot, word: TAG, value: PAYLOAD);

impl Entry {
    #[inline]
    pub fn new(key: Value, hash: KeyHash, value: Value) -> Self {
        let ((key_tag, key), (value_tag, value)) = (key.into_raw(), value.into_raw());
        Self { word: hash.0 << 16 | (key_tag as u64) << 8 | value_tag as u64, key, value }
    }

    #[inline(always)]
    pub fn hash(&self) -> KeyHash {
        KeyHash(self.word >> 16)
    }

    #[inline(always)]
    fn part(&self, tag: u8, payload: u64) -> Option<Borrowed<'_>> {
        // SAFETY: the callers pass a tag that is set or zero, with its payload.
        (tag != 0).then(|| unsafe { Borrowed::from_raw(transmute::<u8, Tag>(tag), payload) })
    }

    #[inline(always)]
    pub fn key(&self) -> Option<Borrowed<'_>> {
        self.part((self.word >> 8) as u8, self.key)
    }

    /// Whether its key is this very value.
    #[inline(always)]
    pub fn has_key(&self, tag: Tag, payload: u64) -> bool {
        self.key == payload && (self.word >> 8) as u8 == tag as u8
    }

    #[inline(always)]
    pub fn slot(&self) -> Option<&'static Slot> {
        // SAFETY: `forward_to` stored a static reference.
        (self.word as u8 == FORWARDED).then(|| unsafe { &*(self.value as *const Slot) })
    }

    /// Where compiled code finds the value.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.slot().map_or(std::ptr::from_ref(self).addr(), |slot| std::ptr::from_ref(slot).addr())
    }

    #[inline(always)]
    fn peek_value(&self) -> Option<Borrowed<'_>> {
        self.slot().map_or_else(|| self.part(self.word as u8, self.value), Slot::peek)
    }

    #[inline(always)]
    pub fn value(&self) -> Value {
        self.peek_value().map(|value| value.clone()).unwrap_or_default()
    }

    /// For an entry in use.
    #[inline(always)]
    fn duplicate(&self) -> Self {
        Self::new(self.key().map(|key| key.clone()).unwrap_or_default(), self.hash(), self.value())
    }

    /// For an entry in use that does not forward.
    #[inline]
    pub fn replace(&mut self, value: Value) -> Value {
        assert!(!matches!(self.word as u8, 0 | FORWARDED));
        // SAFETY: the entry owned the old value, and is given the new one at once.
        let old = unsafe { Value::from_raw(transmute::<u8, Tag>(self.word as u8), self.value) };
        let (tag, payload) = value.into_raw();
        (self.word, self.value) = (self.word & !0xff | tag as u64, payload);
        old
    }

    /// Moves the value into an unset slot.
    pub fn forward_to(&mut self, slot: &'static Slot) {
        let value = match self.slot() {
            Some(earlier) => earlier.replace(None),
            None => Some(self.replace(Value::NONE)),
        };
        slot.replace(value);
        (self.word, self.value) = (self.word & !0xff | u64::from(FORWARDED), slot as *const Slot as u64);
    }

    #[inline]
    pub fn into_parts(self) -> (Value, Value) {
        let mut entry = ManuallyDrop::new(self);
        // SAFETY: the entry owned that key.
        let Some(key) = entry.key().map(|key| unsafe { std::ptr::read(&*key) }) else { return Default::default() };
        (key, entry.slot().map_or_else(|| entry.replace(Value::NONE), |slot| slot.replace(None).unwrap_or_default()))
    }
}

impl Drop for Entry {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(slot) = self.slot() {
            slot.replace(None);
            self.word &= !0xff;
        }
        // SAFETY: the entry owned both values.
        let own = |part: Borrowed| unsafe { std::ptr::read(&*part) };
        self.key().map(own).into_iter().for_each(drop_content);
        self.part(self.word as u8, self.value).map(own).into_iter().for_each(drop_content);
    }
}

impl Trace for Entry {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        if let (Some(key), Some(value)) = (self.key(), self.peek_value()) {
            visitor.visit(&key);
            visitor.visit(&value);
        }
    }
}

pub(super) struct Table {
    pub entries: Vec<Entry>,
    /// A power of two of cells, or none. Below the mask, a position plus one; above it, bits of the hash.
    index: Box<[u32]>,
    /// How many more entries CPython would add before it closed the holes. That decides what an iterator makes of a key
    /// that is removed and added again.
    room: u32,
    /// How many more than that the index can take.
    spare: u32,
    /// No entry before this is in use.
    first: u32,
}

impl Default for Table {
    #[inline]
    fn default() -> Self {
        Self { entries: Vec::new(), index: Box::default(), room: LEAST_ROOM as u32, spare: 0, first: 0 }
    }
}

/// How many entries CPython's table takes, when it is asked for one of this size.
fn usable(size: usize) -> usize {
    (size | 8).next_power_of_two() * 2 / 3
}

/// How many entries CPython's table takes, when it is made for so many.
#[inline]
fn room_for(count: usize) -> usize {
    if count <= LEAST_ROOM { LEAST_ROOM } else { usable((count * 3).div_ceil(2)) }
}

impl Table {
    pub fn with_capacity(capacity: usize) -> Self {
        Self::around(Vec::with_capacity(capacity), capacity, room_for(capacity))
    }

    /// The keys are names, all different.
    #[inline]
    pub fn of_names(entries: Vec<Entry>) -> Self {
        let (length, room) = (entries.len(), room_for(entries.len()));
        if room <= MOST_NAMES_SCANNED {
            return Self { entries, room: (room - length) as u32, ..Self::default() };
        }
        let mut table = Self::around(entries, length, room);
        (0..length).for_each(|position| table.link(table.entries[position].hash(), position));
        table
    }

    /// With an empty index, and entries that are yet to be linked.
    #[inline]
    fn around(mut entries: Vec<Entry>, capacity: usize, room: usize) -> Self {
        let least_cells = (capacity + capacity / 2 + 2).max((room * 3).div_ceil(2));
        let cells = if capacity <= MOST_SCANNED { 0 } else { least_cells.next_power_of_two() };
        let most = u32::try_from(room.max(cells * 2 / 3)).unwrap_or_else(|_| crate::process::out_of_memory());
        entries.shrink_to(most as usize);
        Self { entries, index: vec![0; cells].into(), room: room as u32, spare: most - room as u32, first: 0 }
    }

    pub fn first(&self) -> usize {
        self.first as usize
    }

    /// Goes through a hash's cells until `visit` gives something.
    #[inline(always)]
    fn probe<R>(&self, hash: KeyHash, mut visit: impl FnMut(usize, u32) -> Option<R>) -> R {
        let mut at = hash.0 as usize;
        loop {
            at &= self.index.len() - 1;
            // SAFETY: callers have an index, whose length is a power of two.
            if let Some(result) = visit(at, unsafe { *self.index.get_unchecked(at) }) {
                return result;
            }
            at += hash.scrambled() as usize | 1;
        }
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        (self.index.len() - 1) as u32
    }

    #[inline(always)]
    fn cell_for(&self, hash: KeyHash, position: usize) -> u32 {
        hash.scrambled() & !self.mask() | (position as u32 + 1)
    }

    #[inline(always)]
    pub fn is_indexed(&self) -> bool {
        !self.index.is_empty()
    }

    /// The first entry with the hash that is wanted, and its position. It may be asked about a hole, whose hash is 0.
    #[inline(always)]
    pub fn find(&self, hash: KeyHash, mut is_wanted: impl FnMut(&Entry) -> bool) -> Option<(usize, &Entry)> {
        if !self.is_indexed() {
            // An iterator's `find` would not be inlined.
            for (position, entry) in self.entries.iter().enumerate() {
                if entry.hash() == hash && is_wanted(entry) {
                    return Some((position, entry));
                }
            }
            return None;
        }
        let bits = hash.scrambled() & !self.mask();
        self.probe(
            hash,
            #[inline(always)]
            |_, cell| {
                if cell == 0 {
                    return Some(None);
                }
                // Other hash bits put the position out of range.
                let position = (cell ^ bits).wrapping_sub(1) as usize;
                let entry = self.entries.get(position)?;
                (entry.hash() == hash && is_wanted(entry)).then_some(Some((position, entry)))
            },
        )
    }

    #[inline]
    fn link(&mut self, hash: KeyHash, position: usize) {
        if !self.index.is_empty() {
            let at = self.probe(hash, |at, cell| matches!(cell, 0 | VACATED).then_some(at));
            self.index[at] = self.cell_for(hash, position);
        }
        self.room -= 1;
    }

    #[inline]
    pub fn push(&mut self, entry: Entry, length: usize) {
        if self.room == 0 {
            self.rebuild(length, 0);
        }
        if self.entries.len() == self.entries.capacity() {
            self.grow_entries();
        }
        self.link(entry.hash(), self.entries.len());
        self.entries.push(entry);
    }

    /// Programs keep many small dicts, so the entries do not take all their room at once.
    #[inline(never)]
    fn grow_entries(&mut self) {
        let wanted = if self.entries.is_empty() { LEAST_ROOM } else { (self.entries.len() / 2).max(3) };
        self.entries.reserve_exact(wanted.min((self.room + self.spare) as usize));
    }

    pub fn push_front(&mut self, entry: Entry, length: usize) {
        if self.room == 0 || self.first == 0 {
            self.rebuild(length, length / 2 + 1);
        }
        self.first -= 1;
        self.link(entry.hash(), self.first());
        self.entries[self.first as usize] = entry;
    }

    /// Drops the holes, leaves `gap` new ones in front, and makes room to grow.
    #[inline(never)]
    fn rebuild(&mut self, length: usize, gap: usize) {
        let room = usable(length * 3) + gap;
        if self.entries.len() == length && gap == 0 && room - length <= self.spare as usize {
            self.room = (room - length) as u32;
            self.spare -= self.room;
            return;
        }
        let mut entries = std::mem::take(&mut self.entries);
        if entries.len() != length || gap != 0 {
            entries.retain(|entry| entry.key().is_some());
            entries.splice(0..0, std::iter::repeat_with(Entry::default).take(gap));
        }
        let is_name = |entry: &Entry| entry.key().is_some_and(|key| key.exact().is_some_and(Str::is_interned));
        let is_record = room <= MOST_NAMES_SCANNED && entries.iter().all(is_name);
        *self = Self::around(entries, if is_record { 0 } else { length * 2 + gap }, room);
        (gap..gap + length).for_each(|position| self.link(self.entries[position].hash(), position));
        self.first = gap as u32;
        self.room -= self.first;
    }

    pub fn remove(&mut self, position: usize) -> Entry {
        let entry = std::mem::take(&mut self.entries[position]);
        assert!(entry.key().is_some());
        if !self.index.is_empty() {
            let wanted = self.cell_for(entry.hash(), position);
            let at = self.probe(entry.hash(), |at, cell| (cell == wanted).then_some(at));
            self.index[at] = VACATED;
        }
        while self.entries.get(self.first()).is_some_and(|entry| entry.key().is_none()) {
            self.first += 1;
        }
        entry
    }

    /// Drops the holes at the end. Removal leaves them, so that an iterator finds a key that was added again.
    pub fn trim(&mut self) {
        while self.entries.pop_if(|entry| entry.key().is_none()).is_some() {}
        self.first = self.first.min(self.entries.len() as u32);
    }

    /// A copy that forwards to no slot.
    pub fn duplicate(&self, length: usize) -> Self {
        if self.entries.len() == length {
            return Self {
                entries: self.entries.iter().map(Entry::duplicate).collect(),
                index: self.index.clone(),
                room: self.room,
                spare: self.spare,
                first: 0,
            };
        }
        let mut table = Self::with_capacity(length);
        self.entries
            .iter()
            .filter(|entry| entry.key().is_some())
            .for_each(|entry| table.push(entry.duplicate(), length));
        table
    }
}
