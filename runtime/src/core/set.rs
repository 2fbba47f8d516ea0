//! The storage of `set` and `frozenset`: bare words while every key is a modest integer, and otherwise entries.

use std::cell::{Cell, UnsafeCell};

use nilpy_abi::Tag;

use super::header::Header;
use super::reference::{assert_layout, headed};
use super::set_table::*;
use super::{PyResult, Ref, Trace, Value, Visitor, heap};
use crate::protocols::{PlainKey, equal, hash};

const LEAST_SIZE: usize = 8;

#[repr(C)]
pub struct Set {
    header: Header,
    content: UnsafeCell<Content>,
    /// In a set, where `pop` looks next; in a frozen set, its hash or 0.
    pub(crate) memo: Cell<i64>,
}

/// At most one of `words` and `entries` has places, a power of two of them.
#[derive(Default)]
#[repr(C)]
struct Content {
    length: usize,
    /// Places occupied or vacated.
    filled: usize,
    words: Box<[Word]>,
    entries: Box<[Entry]>,
    /// Among words: a bit for each key in `0..128`, and how many other keys there are.
    low_keys: [u64; 2],
    other_keys: usize,
}

headed!(Set, Tag::Set | Tag::FrozenSet);
assert_layout!(Set, table, content: LENGTH);

impl Content {
    #[inline(always)]
    fn holds_words(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline(always)]
    fn size(&self) -> usize {
        (self.words.len() + self.entries.len()).max(LEAST_SIZE)
    }

    #[inline(always)]
    fn is_too_full_for(&self, extra: usize) -> bool {
        (self.filled + extra) * 5 >= (self.size() - 1) * 3
    }

    #[inline(never)]
    fn resize(&mut self, least: usize) {
        let size = (least + 1).next_power_of_two().max(LEAST_SIZE);
        if self.holds_words() {
            self.words = self.words_in(size);
        } else {
            let mut fresh = Entry::unused(size);
            std::mem::take(&mut self.entries)
                .into_iter()
                .filter(Entry::is_occupied)
                .for_each(|entry| place_distinct(&mut fresh, entry));
            self.entries = fresh;
        }
        self.filled = self.length;
    }

    /// Its words in so many places, with none vacated.
    #[inline]
    fn words_in(&self, size: usize) -> Box<[Word]> {
        let mut keys = self.low_keys[0];
        if self.other_keys != 0 || self.low_keys[1] != 0 || keys.unbounded_shr(size.min(64) as u32) != 0 {
            return rehashed(&self.words, size);
        }
        // No two collide, so their order does not matter.
        let mut words = Word::unused(size);
        while keys != 0 {
            words[keys.trailing_zeros() as usize] = Word::from(keys.trailing_zeros()) << 1 | 1;
            keys &= keys - 1;
        }
        words
    }

    fn resize_for_growth(&mut self) {
        self.resize(self.length * if self.length > 50_000 { 2 } else { 4 });
    }

    #[inline(always)]
    fn reserve(&mut self, extra: usize) {
        if self.is_too_full_for(extra) {
            self.resize((self.length + extra) * 2);
        }
    }

    /// After a key has been put in a place.
    #[inline(always)]
    fn count_in(&mut self, was_unused: bool) {
        self.length += 1;
        self.filled += usize::from(was_unused);
        if was_unused && self.is_too_full_for(0) {
            self.resize_for_growth();
        }
    }

    #[inline(always)]
    fn low_bit(word: Word) -> Option<(usize, u64)> {
        ((word as u64) < 256).then(|| (word as usize >> 7, 1 << (word >> 1 & 63)))
    }

    #[inline(always)]
    fn find_word(&self, word: Word) -> Found {
        if self.words.is_empty() {
            Found::Absent(word.hash() as usize % LEAST_SIZE)
        } else {
            search(&self.words, word.hash(), |other| *other == word)
        }
    }

    #[inline(always)]
    fn has_word(&self, word: Word) -> bool {
        match Self::low_bit(word) {
            Some((half, bit)) => self.low_keys[half] & bit != 0,
            None => self.other_keys != 0 && matches!(self.find_word(word), Found::At(_)),
        }
    }

    #[inline(always)]
    fn low_bits(&self) -> u128 {
        u128::from(self.low_keys[1]) << 64 | u128::from(self.low_keys[0])
    }

    /// Visits its words in order, but may leave out the low keys that are not `wanted`.
    #[inline(always)]
    fn for_each_word(&self, wanted: u128, mut visit: impl FnMut(Word)) {
        if self.other_keys != 0 || self.low_keys[1] != 0 {
            for_each_occupied(&self.words, |&word| visit(word));
        } else if wanted.is_power_of_two() {
            visit(Word::from(wanted.trailing_zeros()) << 1 | 1);
        } else if wanted != 0 {
            let is_wanted = |&word: &Word| (wanted as u64).wrapping_shr((word >> 1) as u32) & word as u64 & 1 != 0;
            all_chosen(&self.words, is_wanted, |&word| {
                visit(word);
                true
            });
        }
    }

    #[inline(always)]
    fn toggle_word(&mut self, word: Word, change: isize) {
        match Self::low_bit(word) {
            Some((half, bit)) => self.low_keys[half] ^= bit,
            None => self.other_keys = self.other_keys.wrapping_add_signed(change),
        }
    }

    #[inline(always)]
    fn insert_word(&mut self, word: Word) {
        if self.words.is_empty() {
            self.words = Word::unused(LEAST_SIZE);
        }
        if let Found::Absent(at) = self.find_word(word) {
            let was_unused = std::mem::replace(&mut self.words[at], word).is_unused();
            self.toggle_word(word, 1);
            self.count_in(was_unused);
        }
    }

    fn leave_words(&mut self) {
        let words = std::mem::take(&mut self.words);
        self.entries = if words.is_empty() {
            Entry::unused(LEAST_SIZE)
        } else {
            words.into_iter().map(Entry::from_word).collect()
        };
    }

    /// Fills one that has never held a key.
    #[inline]
    fn copy_from(&mut self, other: &Self) {
        let size =
            if self.is_too_full_for(other.length) { (other.length * 2 + 1).next_power_of_two() } else { self.size() };
        let is_same = size == other.size() && other.filled == other.length;
        (self.words, self.entries) = match other.holds_words() {
            true => (if is_same { other.words.clone() } else { other.words_in(size) }, Box::default()),
            false => (Box::default(), if is_same { other.entries.clone() } else { rehashed(&other.entries, size) }),
        };
        (self.length, self.filled, self.low_keys, self.other_keys) =
            (other.length, other.length, other.low_keys, other.other_keys);
    }
}

impl Set {
    #[inline]
    pub fn new() -> Ref<Self> {
        Self::with_frozenness(false)
    }

    /// A frozen one is filled before anything else sees it.
    #[inline]
    pub fn with_frozenness(is_frozen: bool) -> Ref<Self> {
        let header = Header::new(if is_frozen { Tag::FrozenSet } else { Tag::Set });
        heap::place(Self { header, content: Default::default(), memo: 0.into() })
    }

    pub fn is_frozen(&self) -> bool {
        self.header.tag == Tag::FrozenSet
    }

    /// Not to be kept across anything that can run Python code, such as releasing a value.
    #[inline(always)]
    fn content(&self) -> &Content {
        // SAFETY: this file uses each such reference briefly, and never while it changes the same set.
        unsafe { &*self.content.get() }
    }

    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    fn content_mut(&self) -> &mut Content {
        // SAFETY: as for `content`.
        unsafe { &mut *self.content.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.content().length
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn table_size(&self) -> usize {
        self.content().size()
    }

    /// The key as a word, if this set holds words.
    #[inline(always)]
    fn word(&self, key: &Value) -> Option<Word> {
        word_for(key).filter(|_| self.content().holds_words())
    }

    /// `is_key` must not change the set.
    #[inline(always)]
    fn search(&self, hash: i64, mut is_key: impl FnMut(&Value) -> bool) -> Found {
        match self.content() {
            content if !content.holds_words() => {
                search(&content.entries, hash, |entry| entry.hash == hash && entry.has_key(&mut is_key))
            }
            content if content.words.is_empty() => Found::Absent(hash as usize % LEAST_SIZE),
            content => search(&content.words, hash, |word| {
                word.is_occupied() && word.hash() == hash && word.has_key(&mut is_key)
            }),
        }
    }

    fn find(&self, key: &Value, hash: i64) -> PyResult<Found> {
        self.find_plainly(key, hash).map_or_else(|| self.find_by_comparing(key, hash), Ok)
    }

    /// The same, unless that would take Python code.
    #[inline(always)]
    fn find_plainly(&self, key: impl PlainKey, hash: i64) -> Option<Found> {
        let mut is_sure = true;
        let found = self.search(
            hash,
            #[inline(always)]
            |candidate| key.ends_search_at(candidate, &mut is_sure),
        );
        is_sure.then_some(found)
    }

    /// For compiled code: whether it has the key. With `ADDS`, it is given it first.
    #[inline(always)]
    pub(crate) fn has_plainly<const ADDS: bool>(&self, key: impl PlainKey) -> Option<bool> {
        let hash = key.key_hash()?;
        match self.find_plainly(key, hash)? {
            Found::At(_) => return Some(true),
            Found::Absent(at) if ADDS => self.put(at, key.to_value(), hash),
            Found::Absent(_) => {}
        }
        Some(ADDS)
    }

    #[inline(always)]
    pub(crate) fn has_integer<const ADDS: bool>(&self, number: i64) -> Option<bool> {
        let Some(word) = self.word(&number.into()) else { return self.has_plainly::<ADDS>(number) };
        if ADDS {
            self.content_mut().insert_word(word);
        }
        Some(ADDS || self.content().has_word(word))
    }

    /// The first key that a search would compare with one of that hash.
    pub(crate) fn key_with_hash(&self, hash: i64) -> Option<Value> {
        let Found::At(at) = self.search(hash, |_| true) else { return None };
        self.next_entry(at).map(|(_, key, _)| key)
    }

    /// Calls `__eq__`, which may change the set: so each answer starts a new search.
    #[inline(never)]
    fn find_by_comparing(&self, key: &Value, hash: i64) -> PyResult<Found> {
        let mut different: Vec<Value> = Vec::new();
        loop {
            let found = self.search(hash, |candidate| !different.iter().any(|other| other.is(candidate)));
            let Found::At(at) = found else { return Ok(found) };
            let candidate = self.next_entry(at).map(|(_, key, _)| key).unwrap_or_default();
            if !equal(&candidate, key)? {
                different.push(candidate);
            } else if self.next_entry(at).is_some_and(|(position, key, _)| position == at && key.is(&candidate)) {
                return Ok(found);
            }
        }
    }

    #[inline]
    pub fn contains(&self, key: &Value) -> PyResult<bool> {
        self.contains_hashed(key, hash(key)?)
    }

    #[inline]
    pub fn contains_hashed(&self, key: &Value, hash: i64) -> PyResult<bool> {
        match self.word(key) {
            Some(word) => Ok(self.content().has_word(word)),
            None => Ok(matches!(self.find(key, hash)?, Found::At(_))),
        }
    }

    #[inline]
    pub fn insert(&self, key: &Value) -> PyResult<()> {
        self.insert_hashed(key, hash(key)?)
    }

    pub fn insert_hashed(&self, key: &Value, hash: i64) -> PyResult<()> {
        let Some(word) = self.word(key) else { return self.insert_entry(key, hash) };
        self.content_mut().insert_word(word);
        Ok(())
    }

    #[inline(never)]
    fn insert_entry(&self, key: &Value, hash: i64) -> PyResult<()> {
        if let Found::Absent(at) = self.find(key, hash)? {
            self.put(at, key.clone(), hash);
        }
        Ok(())
    }

    /// Adds a key where a search found that it would go.
    fn put(&self, at: usize, key: Value, hash: i64) {
        let content = self.content_mut();
        if content.holds_words() {
            content.leave_words();
        }
        let was_unused = std::mem::replace(&mut content.entries[at], Entry { key: Some(key), hash }).is_unused();
        content.count_in(was_unused);
    }

    /// Whether it was there.
    #[inline]
    pub fn remove_hashed(&self, key: &Value, hash: i64) -> PyResult<bool> {
        let found = self.word(key).map_or_else(|| self.find(key, hash), |word| Ok(self.content().find_word(word)))?;
        let Found::At(at) = found else { return Ok(false) };
        self.remove_at(at);
        Ok(true)
    }

    /// For a place that is occupied.
    #[inline]
    pub(crate) fn remove_at(&self, position: usize) -> Option<Value> {
        let content = self.content_mut();
        content.length -= 1;
        if !content.holds_words() {
            return std::mem::replace(&mut content.entries[position], Entry::VACATED).key;
        }
        let word = std::mem::replace(&mut content.words[position], VACATED_WORD);
        content.toggle_word(word, -1);
        Some(word.key())
    }

    /// Before adding a known number of keys.
    pub(crate) fn reserve(&self, extra: usize) {
        self.content_mut().reserve(extra);
    }

    /// After removing many keys.
    pub(crate) fn compact(&self) {
        if self.content().filled - self.len() > (self.table_size() - 1) / 4 {
            self.content_mut().resize_for_growth();
        }
    }

    /// Adds every key of another set.
    pub fn merge(&self, other: &Self) -> PyResult<()> {
        if self.is(other) || other.is_empty() {
            return Ok(());
        }
        let (content, source) = (self.content_mut(), other.content());
        if content.filled == 0 || content.length == 0 && content.is_too_full_for(source.length) {
            content.copy_from(source);
            return Ok(());
        }
        content.reserve(source.length);
        if !content.holds_words() || !source.holds_words() {
            return other.iter_hashed().try_for_each(|(key, hash)| self.insert_hashed(&key, hash));
        }
        source.for_each_word(source.low_bits() & !content.low_bits(), |word| content.insert_word(word));
        Ok(())
    }

    #[inline(always)]
    fn both_words<'a>(&'a self, other: &'a Self) -> Option<(&'a Content, &'a Content)> {
        Some((self.content(), other.content())).filter(|(own, others)| own.holds_words() && others.holds_words())
    }

    /// Its keys that another has, or else lacks, added in order to a new set; if both hold words.
    #[inline]
    pub(crate) fn select_numbers(&self, other: &Self, are_shared: bool, is_frozen: bool) -> Option<Ref<Self>> {
        let ((source, filter), selected) = (self.both_words(other)?, Self::with_frozenness(is_frozen));
        let low = source.low_bits() & if are_shared { filter.low_bits() } else { !filter.low_bits() };
        source.for_each_word(low, |word| {
            if filter.has_word(word) == are_shared {
                selected.content_mut().insert_word(word);
            }
        });
        Some(selected)
    }

    /// Whether it has all the keys of another, or else none of them; if both hold words.
    #[inline]
    pub(crate) fn agrees_on_numbers(&self, other: &Self, has_all: bool) -> Option<bool> {
        let (own, others) = self.both_words(other)?;
        let agrees =
            |half: usize| others.low_keys[half] & if has_all { !own.low_keys[half] } else { own.low_keys[half] } == 0;
        Some(
            agrees(0)
                && agrees(1)
                && (others.other_keys == 0
                    || all_chosen(&others.words, Place::is_occupied, |&word| own.has_word(word) == has_all)),
        )
    }

    /// Its least and greatest keys, if it has some and all are in `0..128`.
    #[inline]
    pub(crate) fn low_extremes(&self) -> Option<(u32, u32)> {
        let content = Some(self.content()).filter(|content| content.holds_words() && content.other_keys == 0)?;
        let bits = content.low_bits();
        Some((bits.trailing_zeros(), bits.checked_ilog2()?))
    }

    /// The first key at or after a position, with that position and its hash.
    #[inline]
    pub fn next_entry(&self, from: usize) -> Option<(usize, Value, i64)> {
        let content = self.content();
        if content.holds_words() { next_key(&content.words, from) } else { next_key(&content.entries, from) }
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

    /// Appends its keys to a list.
    pub(crate) fn push_onto(&self, list: &super::List) {
        for_each_occupied(&self.content().words, |word| list.push(word.key()));
        for_each_occupied(&self.content().entries, |entry| list.push(entry.key()));
    }

    pub fn swap_contents(&self, other: &Self) {
        if !self.is(other) {
            std::mem::swap(self.content_mut(), other.content_mut());
        }
    }

    pub fn clear(&self) {
        drop(std::mem::take(self.content_mut()));
    }

    /// Whether freeing it is no more than freeing its memory.
    #[inline(always)]
    pub(super) fn is_inert(&self) -> bool {
        self.content().holds_words() && !self.header.has(Header::WEAKLY_REFERENCED)
    }
}

impl Trace for Set {
    fn trace(&self, visitor: &mut Visitor) {
        self.content().entries.iter().filter_map(|entry| entry.key.as_ref()).for_each(|key| visitor.visit(key));
    }
}
