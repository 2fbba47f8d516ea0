//! The places of a set. Programs print sets, so they are probed and filled exactly as CPython's are.

use super::Value;
use crate::protocols::{HASH_MODULUS, valid_hash};

/// How many neighbours are tried before a jump.
const NEIGHBOURS: usize = 9;

pub(super) trait Place: Clone {
    /// So many places that were never used.
    fn unused(count: usize) -> Box<[Self]>;
    fn is_unused(&self) -> bool;
    fn is_occupied(&self) -> bool;
    fn hash(&self) -> i64;
    /// For a place that is occupied.
    fn key(&self) -> Value;
    fn has_key(&self, test: impl FnOnce(&Value) -> bool) -> bool;
}

/// An integer that is its own hash, but for -1, doubled plus one.
pub(super) type Word = i64;
pub(super) const VACATED_WORD: Word = 2;

#[inline(always)]
pub(super) fn word_for(key: &Value) -> Option<Word> {
    let number = key.payload() as i64;
    (key.tag() == nilpy_abi::Tag::Int && number.unsigned_abs() < HASH_MODULUS).then_some(number << 1 | 1)
}

impl Place for Word {
    #[inline(always)]
    fn unused(count: usize) -> Box<[Self]> {
        // A size that is known here needs no call to clear.
        match count {
            8 => Box::new([0; 8]),
            16 => Box::new([0; 16]),
            32 => Box::new([0; 32]),
            _ => vec![0; count].into(),
        }
    }

    #[inline(always)]
    fn is_unused(&self) -> bool {
        *self == 0
    }

    #[inline(always)]
    fn is_occupied(&self) -> bool {
        self & 1 != 0
    }

    #[inline(always)]
    fn hash(&self) -> i64 {
        valid_hash(self >> 1)
    }

    #[inline(always)]
    fn key(&self) -> Value {
        Value::int(self >> 1)
    }

    #[inline(always)]
    fn has_key(&self, test: impl FnOnce(&Value) -> bool) -> bool {
        test(&self.key())
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    pub key: Option<Value>,
    /// With no key: 0, or -1 once it has been vacated.
    pub hash: i64,
}

impl Entry {
    pub const VACATED: Self = Self { key: None, hash: -1 };

    pub fn from_word(word: Word) -> Self {
        match word.is_occupied() {
            true => Self { key: Some(word.key()), hash: word.hash() },
            false => Self { key: None, hash: -i64::from(word == VACATED_WORD) },
        }
    }
}

impl Place for Entry {
    fn unused(count: usize) -> Box<[Self]> {
        (0..count).map(|_| Self { key: None, hash: 0 }).collect()
    }

    #[inline(always)]
    fn is_unused(&self) -> bool {
        self.key.is_none() && self.hash == 0
    }

    #[inline(always)]
    fn is_occupied(&self) -> bool {
        self.key.is_some()
    }

    #[inline(always)]
    fn hash(&self) -> i64 {
        self.hash
    }

    #[inline(always)]
    fn key(&self) -> Value {
        self.key.clone().unwrap_or_default()
    }

    #[inline(always)]
    fn has_key(&self, test: impl FnOnce(&Value) -> bool) -> bool {
        self.key.as_ref().is_some_and(test)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Found {
    At(usize),
    /// Where the key would go.
    Absent(usize),
}

/// Goes through a hash's places until `visit` gives something.
#[inline(always)]
fn probe<P, R>(places: &[P], hash: i64, mut visit: impl FnMut(usize, &P) -> Option<R>) -> R {
    let mask = places.len() - 1;
    let (mut perturbation, mut start) = (hash as usize, hash as usize & mask);
    let mut at = start;
    loop {
        if let Some(result) = visit(at, &places[at]) {
            return result;
        }
        at += 1;
        if at > start + NEIGHBOURS || start + NEIGHBOURS > mask {
            perturbation >>= 5;
            start = (start * 5 + 1).wrapping_add(perturbation) & mask;
            at = start;
        }
    }
}

/// There must be places. `is_wanted` may be asked about any that was ever used.
#[inline(always)]
pub(super) fn search<P: Place>(places: &[P], hash: i64, mut is_wanted: impl FnMut(&P) -> bool) -> Found {
    let mut vacated = None;
    probe(
        places,
        hash,
        #[inline(always)]
        |at, place| {
            if place.is_unused() {
                return Some(Found::Absent(vacated.unwrap_or(at)));
            }
            if !place.is_occupied() {
                vacated = Some(at);
            }
            is_wanted(place).then_some(Found::At(at))
        },
    )
}

/// Adds a key that is not there, to places of which none is vacated.
#[inline(always)]
pub(super) fn place_distinct<P: Place>(places: &mut [P], place: P) {
    let at = probe(places, place.hash(), |at, other| other.is_unused().then_some(at));
    // An unused place owns nothing.
    std::mem::forget(std::mem::replace(&mut places[at], place));
}

/// Visits the chosen places in order, for as long as `visit` says to go on, and says whether it always did.
/// Finding them as bits saves a branch per place that no processor could predict.
#[inline(always)]
pub(super) fn all_chosen<P>(places: &[P], is_chosen: impl Fn(&P) -> bool, mut visit: impl FnMut(&P) -> bool) -> bool {
    for group in places.chunks(64) {
        let mut chosen = 0_u64;
        for eight in group.as_chunks::<8>().0.iter().rev() {
            chosen = eight.iter().rev().fold(chosen, |bits, place| bits << 1 | u64::from(is_chosen(place)));
        }
        while chosen != 0 {
            if !visit(&group[chosen.trailing_zeros() as usize]) {
                return false;
            }
            chosen &= chosen - 1;
        }
    }
    true
}

#[inline(always)]
pub(super) fn for_each_occupied<P: Place>(places: &[P], mut visit: impl FnMut(&P)) {
    all_chosen(places, P::is_occupied, |place| {
        visit(place);
        true
    });
}

/// The same keys in so many places, with none vacated.
#[inline]
pub(super) fn rehashed<P: Place>(places: &[P], size: usize) -> Box<[P]> {
    let mut fresh = P::unused(size);
    for_each_occupied(places, |place| place_distinct(&mut fresh, place.clone()));
    fresh
}

/// The first key at or after a position, with that position and its hash.
#[inline(always)]
pub(super) fn next_key<P: Place>(places: &[P], from: usize) -> Option<(usize, Value, i64)> {
    let at = from + places.get(from..)?.iter().position(Place::is_occupied)?;
    Some((at, places[at].key(), places[at].hash()))
}
