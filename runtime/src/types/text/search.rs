//! Substring search. Wide text is searched as its bytes, and a match that straddles two units is passed over.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem;

use crate::core::Units;

/// Below this many bytes, preparing a vectorised search costs more than it saves.
const SHORT: usize = 64;

pub struct Searcher<'a> {
    haystack: &'a [u8],
    /// None if it has a code point that the haystack cannot.
    needle: Option<Cow<'a, [u8]>>,
    /// Turns an index into an offset.
    shift: u32,
    finder: OnceCell<Box<memmem::Finder<'static>>>,
}

impl<'a> Searcher<'a> {
    /// The needle must be as narrow as its code points allow.
    #[inline]
    pub fn new(haystack: Units<'a>, needle: Units<'a>) -> Self {
        let width = haystack.width();
        Self {
            haystack: haystack.memory(),
            needle: needle.memory_at_width(width),
            shift: width.ilog2(),
            finder: OnceCell::new(),
        }
    }

    #[inline]
    pub fn first(&self, range: Range<usize>) -> Option<usize> {
        let needle = self.needle.as_deref()?;
        let (mut start, end) = (range.start << self.shift, range.end << self.shift);
        loop {
            start += self.find(self.haystack.get(start..end)?, needle)?;
            if start.trailing_zeros() >= self.shift {
                return Some(start >> self.shift);
            }
            start += 1;
        }
    }

    #[inline]
    fn find(&self, haystack: &[u8], needle: &[u8]) -> Option<usize> {
        match *needle {
            [] => Some(0),
            [only] if haystack.len() < 16 => haystack.iter().position(|&byte| byte == only),
            [only] => memchr::memchr(only, haystack),
            [first, ..] if haystack.len() < SHORT => {
                haystack.windows(needle.len()).position(|it| it[0] == first && it == needle)
            }
            _ => self.finder.get_or_init(|| Box::new(memmem::Finder::new(needle).into_owned())).find(haystack),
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
            _ => self.all(range).count(),
        }
    }

    #[inline]
    pub fn is_at(&self, index: usize) -> bool {
        self.needle.as_ref().is_some_and(|needle| self.haystack[index << self.shift..].starts_with(needle))
    }
}
