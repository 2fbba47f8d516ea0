//! The storage of `str`: code points, lone surrogates included, at the least width that holds them all.

use std::alloc::{GlobalAlloc, Layout};
use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::ptr::NonNull;

use nilpy_abi::{Tag, layout};

use super::allocator::{Allocator, allocate_leaf, free_leaf};
use super::header::Header;
use super::memory::{copy_bytes, same_bytes};
use super::reference::{assert_layout, headed};
use super::{Global, PyResult, Ref, StrBuilder, Value};
use crate::exceptions::memory_error;
use crate::process::out_of_memory;

#[repr(C)]
pub struct Str {
    pub(super) header: Header,
    length: usize,
    hash: Cell<i64>,
    data: [u8; 0],
}

headed!(Str, Tag::Str);
assert_layout!(Str, str, length: LENGTH, hash: HASH, data: DATA);
const _: () = assert!(layout::str::WIDTH == layout::header::SHAPE);

/// One stored code point: `u8`, `u16` or `u32`.
pub trait Unit: Copy + Ord + Into<u32> + 'static {
    fn truncate(code_point: u32) -> Self;
}

macro_rules! units {
    ($($type:ty),+) => {$(
        impl Unit for $type {
            #[inline(always)]
            fn truncate(code_point: u32) -> Self {
                code_point as Self
            }
        }
    )+};
}
units!(u8, u16, u32);

#[derive(Clone, Copy)]
pub enum Units<'a> {
    One(&'a [u8]),
    Two(&'a [u16]),
    Four(&'a [u32]),
}

/// Evaluates an expression on the slice inside some [`Units`], whatever its width.
#[macro_export]
macro_rules! with_units {
    ($units:expr, $slice:ident => $body:expr) => {
        match $units {
            $crate::core::Units::One($slice) => $body,
            $crate::core::Units::Two($slice) => $body,
            $crate::core::Units::Four($slice) => $body,
        }
    };
}

#[inline(always)]
fn widen(unit: impl Unit) -> u32 {
    unit.into()
}

static SEED: Global<Cell<u64>> = Global::new(Cell::new(0));

/// Must come before the first hash.
pub fn seed_hashes(seed: u64) {
    SEED.set(seed);
}

/// Never -1, and 0 only for no bytes.
#[inline]
pub fn hash_bytes(bytes: &[u8]) -> i64 {
    let mut hasher = foldhash::quality::FixedState::with_seed(SEED.get()).build_hasher();
    hasher.write(bytes);
    match hasher.finish() as i64 {
        _ if bytes.is_empty() => 0,
        -1 | 0 => -2,
        hash => hash,
    }
}

/// The empty string comes after the 256 of one character.
static SHORT: Global<[Cell<Option<&Str>>; 257]> = Global::new([const { Cell::new(None) }; _]);

/// Large strings get up to an eighth to spare, so that repeated appending moves them seldom.
#[inline]
fn block_size(data_size: usize) -> usize {
    let size = size_of::<Str>() + data_size;
    if size <= 512 { size.next_multiple_of(16) } else { size.next_multiple_of(1 << (size.ilog2() - 3)) }
}

impl Str {
    /// A string whose code points are yet to be written. `widest` is any code point of the same class as its largest.
    #[inline]
    fn allocate(length: usize, widest: u32) -> Option<Ref<Self>> {
        let width = if widest < 0x100 {
            1
        } else if widest < 0x1_0000 {
            2
        } else {
            4
        };
        let object = allocate_leaf(block_size((length < 1 << 56).then(|| length * width)?))?;
        let header = Header::new(Tag::Str);
        header.detail.set(width as u16);
        header.mark(if widest < 0x80 { Header::ASCII } else { 0 });
        // SAFETY: the block is fresh and large enough.
        unsafe {
            object.cast().write(Self { header, length, hash: Cell::new(0), data: [] });
            Some(Ref::from_object(object))
        }
    }

    /// # Safety
    /// Nothing else refers to the string, and the units fit its length and width.
    #[inline]
    unsafe fn write<U: Unit>(&self, at: usize, units: &[U]) {
        unsafe fn convert<U: Unit, T: Unit>(target: *mut T, units: &[U]) {
            // SAFETY: the caller's promise.
            units.iter().enumerate().for_each(|(at, &unit)| unsafe { target.add(at).write(T::truncate(unit.into())) });
        }
        // SAFETY: the caller's promise.
        unsafe {
            let target = self.data().add(at * self.width());
            match self.width() {
                width if width == size_of::<U>() => copy_bytes(units.as_ptr().cast(), target, size_of_val(units)),
                1 => convert(target, units),
                2 => convert(target.cast::<u16>(), units),
                _ => convert(target.cast::<u32>(), units),
            }
        }
    }

    #[inline(always)]
    fn data(&self) -> *mut u8 {
        (self as *const Self as usize + size_of::<Self>()) as *mut u8
    }

    #[inline]
    fn copy_of<U: Unit>(units: &[U], widest: u32) -> Ref<Self> {
        let string = Self::allocate(units.len(), widest).unwrap_or_else(|| out_of_memory());
        // SAFETY: it is new, and was sized for these units.
        unsafe { string.write(0, units) };
        string
    }

    #[inline(never)]
    pub(super) unsafe fn free(string: NonNull<Self>) {
        // SAFETY: the caller gives up the string.
        unsafe {
            if string.as_ref().is_interned() {
                string.as_ref().forget_interned();
            }
            free_leaf(string.cast(), block_size(string.as_ref().raw_bytes().len()));
        }
    }

    #[inline]
    fn short(index: usize) -> Ref<Self> {
        #[cold]
        fn make(index: usize) -> &'static Str {
            let string = Str::copy_of(u8::try_from(index).ok().as_slice(), index as u32 & 0xff).intern().leak();
            SHORT[index].set(Some(string));
            string
        }
        SHORT[index].get().unwrap_or_else(|| make(index)).to_ref()
    }

    pub fn empty() -> Ref<Self> {
        Self::short(256)
    }

    #[inline]
    pub fn from_code_point(code_point: u32) -> Ref<Self> {
        if code_point < 0x100 { Self::short(code_point as usize) } else { Self::copy_of(&[code_point], code_point) }
    }

    /// From code points of any width; `&[u8]` is Latin-1.
    #[inline]
    pub fn from_units<U: Unit>(units: &[U]) -> Ref<Self> {
        Self::from_bounded(units, || units.iter().fold(U::truncate(0), |widest, &unit| widest.max(unit)).into())
    }

    #[inline]
    fn from_bounded<U: Unit>(units: &[U], widest: impl FnOnce() -> u32) -> Ref<Self> {
        match units {
            [] => Self::empty(),
            [only] => Self::from_code_point((*only).into()),
            _ => Self::copy_of(units, widest()),
        }
    }

    pub fn new(text: &str) -> Ref<Self> {
        if text.is_ascii() {
            return Self::from_bounded(text.as_bytes(), || 0);
        }
        text.chars().map(u32::from).collect::<StrBuilder>().finish()
    }

    /// The pieces end to end, with one allocation.
    #[inline]
    pub fn concat<'a>(pieces: impl Iterator<Item = &'a Self> + Clone) -> PyResult<Ref<Self>> {
        Self::concat_with(None, pieces)
    }

    /// The same, with a separator between them. There must then be at least two.
    #[inline]
    pub fn concat_with<'a>(
        separator: Option<&'a Self>,
        pieces: impl Iterator<Item = &'a Self> + Clone,
    ) -> PyResult<Ref<Self>> {
        let separator = separator.filter(|separator| !separator.is_empty());
        let (gap, widest) = separator.map_or((0, 0), |separator| (separator.len(), separator.widest()));
        let measure =
            |(length, widest): (usize, u32), piece: &Self| (length + piece.len() + gap, widest | piece.widest());
        let (length, widest) = pieces.clone().fold((0, widest), measure);
        let length = length - gap;
        if length <= 1 {
            return Ok(pieces.chain(separator).find(|piece| !piece.is_empty()).map_or_else(Self::empty, Self::to_ref));
        }
        let string = Self::allocate(length, widest).ok_or_else(memory_error)?;
        let append = |at: usize, piece: &Self| {
            assert!(at + piece.len() <= length);
            // SAFETY: it is new, and the piece fits.
            with_units!(piece.units(), units => unsafe { string.write(at, units) });
            at + piece.len()
        };
        let end = pieces.fold(0, |at, piece| {
            let at = append(at, piece);
            separator.filter(|_| at < length).map_or(at, |separator| append(at, separator))
        });
        assert!(end == length);
        Ok(string)
    }

    /// `self + suffix`.
    #[inline]
    pub fn joined(&self, suffix: &Self) -> PyResult<Ref<Self>> {
        let (Units::One(first), Units::One(second), 2..) = (self.units(), suffix.units(), self.len() + suffix.len())
        else {
            return Self::concat([self, suffix].into_iter());
        };
        let string =
            Self::allocate(first.len() + second.len(), self.widest() | suffix.widest()).ok_or_else(memory_error)?;
        // SAFETY: it is new, and was sized for both.
        unsafe {
            copy_bytes(first.as_ptr(), string.data(), first.len());
            copy_bytes(second.as_ptr(), string.data().add(first.len()), second.len());
        }
        Ok(string)
    }

    /// `string + suffix`, in place if nothing else refers to `string`.
    pub fn append(string: Ref<Self>, suffix: &Self) -> PyResult<Ref<Self>> {
        let is_private = string.header.count.get() == 1 && !string.is_interned() && !string.is(suffix);
        if !is_private || suffix.width() > string.width() {
            return string.joined(suffix);
        }
        let (length, width) = (string.len(), string.width());
        let (size, new_size) = (block_size(length * width), block_size((length + suffix.len()) * width));
        let mut block = string.address() as *mut Self;
        // SAFETY: this is the only reference, and it is forgotten once the block may have moved.
        unsafe {
            if new_size != size {
                block = Allocator.realloc(block.cast(), Layout::from_size_align_unchecked(size, 16), new_size).cast();
            }
            let block = NonNull::new(block).ok_or_else(memory_error)?;
            std::mem::forget(string);
            (*block.as_ptr()).length += suffix.len();
            let string = Ref::<Self>::from_object(block.cast());
            string.hash.set(0);
            string.header.unmark(if suffix.is_ascii() { 0 } else { Header::ASCII });
            with_units!(suffix.units(), units => string.write(length, units));
            Ok(string)
        }
    }

    /// With each character changed, if it is ASCII and longer than those that are shared.
    #[inline]
    pub(crate) fn map_ascii(&self, change: impl Fn(&u8) -> u8) -> Option<Ref<Self>> {
        let string = (self.is_ascii() && self.len() > 1).then(|| Self::allocate(self.len(), 0))??;
        for (at, byte) in self.raw_bytes().iter().enumerate() {
            // SAFETY: it is new, and as long as this one. The mask keeps it ASCII.
            unsafe { string.data().add(at).write(change(byte) & 0x7f) };
        }
        Some(string)
    }

    pub fn repeat(&self, count: usize) -> PyResult<Ref<Self>> {
        let length = self.len().checked_mul(count).ok_or_else(memory_error)?;
        if length <= self.len() {
            return Ok(self.slice(0..length));
        }
        let string = Self::allocate(length, self.widest()).ok_or_else(memory_error)?;
        let (mut filled, size) = (self.raw_bytes().len(), length * self.width());
        // SAFETY: it is new, and each copy doubles the filled part without passing the end.
        unsafe {
            string.data().copy_from_nonoverlapping(self.data(), filled);
            while filled < size {
                let step = filled.min(size - filled);
                string.data().add(filled).copy_from_nonoverlapping(string.data(), step);
                filled += step;
            }
        }
        Ok(string)
    }

    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Ref<Self> {
        match self.units() {
            _ if range == (0..self.len()) => self.to_ref(),
            Units::One(units) if self.is_ascii() => Self::from_bounded(&units[range], || 0),
            units => with_units!(units, units => Self::from_units(&units[range])),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.header.detail_bytes()[0].get().into()
    }

    /// Where a dict last had it as a key. Dicts that are used as records keep their keys in the same places.
    #[inline(always)]
    pub(super) fn last_position(&self) -> &Cell<u8> {
        &self.header.detail_bytes()[1]
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.header.has(Header::ASCII)
    }

    #[inline]
    fn widest(&self) -> u32 {
        if self.is_ascii() { 0x7f } else { u32::MAX >> (32 - 8 * self.width()) }
    }

    #[inline(always)]
    pub fn units(&self) -> Units<'_> {
        // SAFETY: that many units of that width follow the header.
        unsafe {
            match self.width() {
                1 => Units::One(std::slice::from_raw_parts(self.data(), self.length)),
                2 => Units::Two(std::slice::from_raw_parts(self.data().cast(), self.length)),
                _ => Units::Four(std::slice::from_raw_parts(self.data().cast(), self.length)),
            }
        }
    }

    /// The units' memory.
    #[inline(always)]
    pub fn raw_bytes(&self) -> &[u8] {
        // SAFETY: as for `units`.
        unsafe { std::slice::from_raw_parts(self.data(), self.length * self.width()) }
    }

    #[inline]
    pub fn as_ascii(&self) -> Option<&str> {
        // SAFETY: ASCII is UTF-8.
        self.is_ascii().then(|| unsafe { std::str::from_utf8_unchecked(self.raw_bytes()) })
    }

    /// As Rust text; a lone surrogate becomes U+FFFD.
    pub fn to_str(&self) -> Cow<'_, str> {
        self.as_ascii().map_or_else(|| self.chars().collect(), Cow::Borrowed)
    }

    fn chars(&self) -> impl Iterator<Item = char> {
        self.code_points().map(|code_point| char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// The code point at an index that is in range.
    #[inline]
    pub fn at(&self, index: usize) -> u32 {
        with_units!(self.units(), units => widen(units[index]))
    }

    pub fn code_points(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.at(index))
    }

    #[inline]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == 0 { self.compute_hash() } else { self.hash.get() }
    }

    #[inline(always)]
    pub(crate) fn known_hash(&self) -> Option<i64> {
        Some(self.hash.get()).filter(|&hash| hash != 0)
    }

    #[inline(never)]
    fn compute_hash(&self) -> i64 {
        self.hash.set(hash_bytes(self.raw_bytes()));
        self.hash.get()
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || self.length == other.length && same_bytes(self.raw_bytes(), other.raw_bytes())
    }
}

impl Eq for Str {}

impl PartialEq<str> for Str {
    fn eq(&self, text: &str) -> bool {
        self.as_ascii().map_or_else(|| self.code_points().eq(text.chars().map(u32::from)), |ascii| ascii == text)
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.units(), other.units()) {
            (Units::One(left), Units::One(right)) => left.cmp(right),
            _ => self.code_points().cmp(other.code_points()),
        }
    }
}

impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.as_ascii() {
            Some(text) => formatter.pad(text),
            None => self.chars().try_for_each(|character| formatter.write_char(character)),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Str::new(text).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Str::new(&text).into()
    }
}
