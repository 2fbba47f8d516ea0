//! The storage of `set` and `frozenset`. Programs print sets, so it probes and grows exactly as CPython's does.

use std::cell::{Cell, UnsafeCell};

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::{assert_layout, headed};
use super::{PyResult, Ref, Trace, Value, Visitor, heap};
use crate::protocols::{equal, hash, plainly_equal};

const LEAST_SIZE: usize = 8;
/// How many neighbours are tried before a jump.
const NEIGHBOURS: usize = 9;
/// The hash of an entry whose key was removed. No key has it.
const VACATED: i64 = -1;

#[derive(Clone, Default)]
struct Entry {
    key: Option<Value>,
    hash: i64,
}

#[repr(C)]
pub struct Set {
    header: Header,
    length: Cell<usize>,
    /// A power of two of them; none until they are needed.
    entries: UnsafeCell<Box<[Entry]>>,
    /// Entries in use or vacated.
    filled: Cell<usize>,
    /// In a set, where `pop` looks next; in a frozen set, its hash or 0.
    pub(crate) memo: Cell<i64>,
}

headed!(Set, Tag::Set | Tag::FrozenSet);
assert_layout!(Set, table, length: LENGTH);

enum Found {
    At(usize),
    /// Where the key would go.
    Absent(usize),
}

/// Goes through a hash's places until `visit` gives something.
#[inline(always)]
fn probe<R>(size: usize, hash: i64, mut visit: impl FnMut(usize) -> Option<R>) -> R {
    let (mut perturbation, mut start) = (hash as usize, hash as usize & (size - 1));
    loop {
        let end = if start + NEIGHBOURS < size { start + NEIGHBOURS + 1 } else { start + 1 };
        if let Some(result) = (start..end).find_map(&mut visit) {
            return result;
        }
        perturbation >>= 5;
        start = (start * 5 + 1).wrapping_add(perturbation) & (size - 1);
    }
}

impl Set {
    pub fn new() -> Ref<Self> {
        Self::with_frozenness(false)
    }

    /// A frozen one is filled before anything else sees it.
    pub fn with_frozenness(is_frozen: bool) -> Ref<Self> {
        let header = Header::new(if is_frozen { Tag::FrozenSet } else { Tag::Set });
        heap::place(Self { header, length: 0.into(), entries: Default::default(), filled: 0.into(), memo: 0.into() })
    }

    pub fn is_frozen(&self) -> bool {
        self.header.tag == Tag::FrozenSet
    }

    /// Not to be kept across anything that can run Python code, such as releasing a value.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    fn entries(&self) -> &mut Box<[Entry]> {
        // SAFETY: this file uses each such reference briefly, and never two at once.
        unsafe { &mut *self.entries.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn table_size(&self) -> usize {
        self.entries().len().max(LEAST_SIZE)
    }

    /// `is_key` must not change the set.
    #[inline(always)]
    fn search(&self, hash: i64, mut is_key: impl FnMut(&Value) -> bool) -> Found {
        let (entries, mut vacated) = (&**self.entries(), None);
        if entries.is_empty() {
            return Found::Absent(hash as usize % LEAST_SIZE);
        }
        probe(entries.len(), hash, |at| match &entries[at] {
            Entry { key: Some(key), hash: known } => (*known == hash && is_key(key)).then_some(Found::At(at)),
            Entry { hash: VACATED, .. } => vacated.replace(at).and(None),
            _ => Some(Found::Absent(vacated.unwrap_or(at))),
        })
    }

    #[inline(always)]
    fn find(&self, key: &Value, hash: i64) -> PyResult<Found> {
        let mut is_unsure = false;
        let found = self.search(hash, |candidate| {
            plainly_equal(candidate, key).unwrap_or_else(|| {
                is_unsure = true;
                true
            })
        });
        if is_unsure { self.find_by_comparing(key, hash) } else { Ok(found) }
    }

    /// Calls `__eq__`, which may change the set: so each answer starts a new search.
    #[inline(never)]
    fn find_by_comparing(&self, key: &Value, hash: i64) -> PyResult<Found> {
        let mut different: Vec<Value> = Vec::new();
        loop {
            let found = self.search(hash, |candidate| !different.iter().any(|other| other.is(candidate)));
            let Found::At(at) = found else { return Ok(found) };
            let candidate = self.entries()[at].key.clone().unwrap_or_default();
            if !equal(&candidate, key)? {
                different.push(candidate);
            } else if self.entries().get(at).and_then(|entry| entry.key.as_ref()).is_some_and(|key| key.is(&candidate))
            {
                return Ok(found);
            }
        }
    }

    #[inline]
    pub fn contains(&self, key: &Value) -> PyResult<bool> {
        self.contains_hashed(key, hash(key)?)
    }

    pub fn contains_hashed(&self, key: &Value, hash: i64) -> PyResult<bool> {
        Ok(matches!(self.find(key, hash)?, Found::At(_)))
    }

    #[inline]
    pub fn insert(&self, key: &Value) -> PyResult<()> {
        self.insert_hashed(key, hash(key)?)
    }

    pub fn insert_hashed(&self, key: &Value, hash: i64) -> PyResult<()> {
        let Found::Absent(at) = self.find(key, hash)? else { return Ok(()) };
        if self.entries().is_empty() {
            self.resize(0);
        }
        let old = std::mem::replace(&mut self.entries()[at], Entry { key: Some(key.clone()), hash });
        self.length.update(|length| length + 1);
        if old.hash != VACATED {
            self.filled.update(|filled| filled + 1);
            if self.is_too_full_for(0) {
                self.resize_for_growth();
            }
        }
        Ok(())
    }

    /// Whether it was there.
    pub fn remove_hashed(&self, key: &Value, hash: i64) -> PyResult<bool> {
        Ok(if let Found::At(at) = self.find(key, hash)? { self.remove_at(at).is_some() } else { false })
    }

    pub(crate) fn remove_at(&self, position: usize) -> Option<Value> {
        let key = self.entries()[position].key.take()?;
        self.entries()[position].hash = VACATED;
        self.length.update(|length| length - 1);
        Some(key)
    }

    fn is_too_full_for(&self, extra: usize) -> bool {
        (self.filled.get() + extra) * 5 >= (self.table_size() - 1) * 3
    }

    fn resize_for_growth(&self) {
        self.resize(self.len() * if self.len() > 50_000 { 2 } else { 4 });
    }

    /// Before adding a known number of keys.
    pub(crate) fn reserve(&self, extra: usize) {
        if self.is_too_full_for(extra) {
            self.resize((self.len() + extra) * 2);
        }
    }

    /// After removing many keys.
    pub(crate) fn compact(&self) {
        if self.filled.get() - self.len() > (self.table_size() - 1) / 4 {
            self.resize_for_growth();
        }
    }

    #[inline(never)]
    fn resize(&self, least: usize) {
        let fresh = vec![Entry::default(); (least + 1).next_power_of_two().max(LEAST_SIZE)];
        let old = std::mem::replace(self.entries(), fresh.into());
        self.place_distinct(old.into_iter());
        self.filled.set(self.len());
    }

    /// Adds keys known to differ, to a table with nothing vacated.
    fn place_distinct(&self, source: impl Iterator<Item = Entry>) {
        let entries = &mut **self.entries();
        for entry in source.filter(|entry| entry.key.is_some()) {
            let at = probe(entries.len(), entry.hash, |at| entries[at].key.is_none().then_some(at));
            entries[at] = entry;
        }
    }

    /// Adds every key of another set.
    pub fn merge(&self, other: &Self) -> PyResult<()> {
        if self.is(other) || other.is_empty() {
            return Ok(());
        }
        self.reserve(other.len());
        if self.filled.get() != 0 {
            return other.iter_hashed().try_for_each(|(key, hash)| self.insert_hashed(&key, hash));
        }
        if self.table_size() == other.table_size() && other.filled.get() == other.len() {
            *self.entries() = other.entries().clone();
        } else {
            if self.entries().is_empty() {
                self.resize(0);
            }
            self.place_distinct(other.entries().iter().cloned());
        }
        self.length.set(other.len());
        self.filled.set(other.len());
        Ok(())
    }

    /// The first key at or after a position, with that position and its hash.
    #[inline]
    pub fn next_entry(&self, from: usize) -> Option<(usize, Value, i64)> {
        let mut rest = self.entries().get(from..)?.iter().zip(from..);
        rest.find_map(|(entry, position)| Some((position, entry.key.clone()?, entry.hash)))
    }

    /// Follows the set as it changes.
    #[inline]
    pub fn iter_hashed(&self) -> impl Iterator<Item = (Value, i64)> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let (position, key, hash) = self.next_entry(from)?;
            from = position + 1;
            Some((key, hash))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        self.iter_hashed().map(|(key, _)| key)
    }

    pub fn swap_contents(&self, other: &Self) {
        if !self.is(other) {
            std::mem::swap(self.entries(), other.entries());
            self.length.swap(&other.length);
            self.filled.swap(&other.filled);
        }
    }

    pub fn clear(&self) {
        self.length.set(0);
        self.filled.set(0);
        drop(std::mem::take(self.entries()));
    }
}

impl Trace for Set {
    fn trace(&self, visitor: &mut Visitor) {
        self.entries().iter().filter_map(|entry| entry.key.as_ref()).for_each(|key| visitor.visit(key));
    }
}
