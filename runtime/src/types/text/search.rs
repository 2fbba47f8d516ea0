//! Substring search. Wide text is searched as its bytes, and a match that straddles two units is passed over.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::core::Units;

/// How often the first byte may match in vain before a vectorised search is worth preparing.
const FALSE_STARTS: usize = 8;

pub struct Searcher<'a> {
    haystack: &'a [u8],
    /// None if it has a code point that the haystack cannot.
    needle: Option<Cow<'a, [u8]>>,
    /// Turns an index into an offset.
    shift: u32,
}

impl<'a> Searcher<'a> {
    /// The needle must be as narrow as its code points allow.
    #[inline]
    pub fn new(haystack: Units<'a>, needle: Units<'a>) -> Self {
        let width = haystack.width();
        Self { haystack: haystack.memory(), needle: needle.memory_at_width(width), shift: width.ilog2() }
    }

    #[inline]
    pub fn first(&self, range: Range<usize>) -> Option<usize> {
        let needle = self.needle.as_deref()?;
        let (mut start, end) = (range.start << self.shift, range.end << self.shift);
        loop {
            start += find(self.haystack.get(start..end)?, needle)?;
            if start.trailing_zeros() >= self.shift {
                return Some(start >> self.shift);
            }
            start += 1;
        }
    }

    pub fn last(&self, range: Range<usize>) -> Option<usize> {
        let needle = self.needle.as_deref()?;
        let (start, mut end) = (range.start << self.shift, range.end << self.shift);
        loop {
            let haystack = self.haystack.get(start..end)?;
            let found = start
                + if let [only] = *needle { memchr::memrchr(only, haystack) } else { memmem::rfind(haystack, needle) }?;
            if found.trailing_zeros() >= self.shift {
                return Some(found >> self.shift);
            }
            end = found + needle.len() - 1;
        }
    }

    /// The matches that do not overlap, from the left.
    #[inline]
    pub fn all(&self, mut range: Range<usize>) -> impl Iterator<Item = usize> {
        let step = self.needle.as_ref().map_or(0, |needle| needle.len() >> self.shift).max(1);
        std::iter::from_fn(move || self.first(range.clone()).inspect(|found| range.start = found + step))
    }

    pub fn count(&self, range: Range<usize>) -> usize {
        match (self.needle.as_deref(), self.haystack.get(range.clone())) {
            (Some(&[only]), Some(haystack)) => memchr::memchr_iter(only, haystack).count(),
            (Some(needle), Some(haystack)) if self.shift == 0 && haystack.len() > 256 => {
                memmem::find_iter(haystack, needle).count()
            }
            _ => self.all(range).count(),
        }
    }

    #[inline]
    pub fn is_at(&self, index: usize) -> bool {
        self.needle.as_ref().is_some_and(|needle| self.haystack[index << self.shift..].starts_with(needle))
    }
}

#[inline]
fn find_byte(haystack: &[u8], wanted: u8) -> Option<usize> {
    // A separator is usually near, and the library takes a while to start.
    let (near, far) = haystack.split_at(haystack.len().min(8));
    near.iter().position(|&byte| byte == wanted).or_else(|| Some(near.len() + memchr::memchr(wanted, far)?))
}

#[inline]
fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some((&first, rest)) = needle.split_first() else { return Some(0) };
    let mut start = 0;
    for _ in 0..FALSE_STARTS {
        start += find_byte(&haystack[start..], first)? + 1;
        if rest.is_empty() || haystack.get(start) == rest.first() && haystack[start..].starts_with(rest) {
            return Some(start - 1);
        }
    }
    Some(start + memmem::find(&haystack[start..], needle)?)
}
