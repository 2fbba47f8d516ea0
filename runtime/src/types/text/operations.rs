//! The shared methods that search and test.

use std::ops::Range;

use super::Text;
use super::search::Searcher;
use crate::prelude::*;
use crate::types::slice::{clamp, to_bound};
use crate::unicode::Property;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// The `start` and `end` of a search.
#[derive(Clone, Copy)]
pub struct Window(i64, i64);

impl Window {
    #[inline]
    pub fn new(start: Option<&Value>, end: Option<&Value>) -> PyResult<Self> {
        Ok(Self(start.map_or(Ok(None), to_bound)?.unwrap_or(0), end.map_or(Ok(None), to_bound)?.unwrap_or(i64::MAX)))
    }

    /// A start beyond the end stays there, so that not even an empty needle is found.
    #[inline]
    fn of(self, length: usize) -> Range<usize> {
        clamp(self.0, length + usize::from(self.0 > 0))..clamp(self.1, length)
    }
}

impl Text<'_> {
    #[inline]
    fn search<R>(&self, needle: &Self, window: Window, run: impl FnOnce(&Searcher, Range<usize>) -> R) -> R {
        let (haystack, needle) = (self.read(), needle.read());
        run(&Searcher::new(haystack.units(), needle.units()), window.of(haystack.units().len()))
    }

    pub fn find(&self, side: Side, needle: &Value, window: Window) -> PyResult<Option<usize>> {
        let find =
            |searcher: &Searcher, range| if side == Side::Left { searcher.first(range) } else { searcher.last(range) };
        Ok(self.search(&self.needle(needle)?, window, find))
    }

    pub fn index(&self, side: Side, needle: &Value, window: Window) -> PyResult<usize> {
        self.find(side, needle, window)?
            .ok_or_else(|| value_error!("{} not found", if self.is_str() { "substring" } else { "subsection" }))
    }

    pub fn count(&self, needle: &Value, window: Window) -> PyResult<usize> {
        Ok(self.search(&self.needle(needle)?, window, |searcher, range| searcher.count(range)))
    }

    pub fn contains(&self, item: &Value) -> PyResult<bool> {
        let needle = match has_index(item) && !self.is_str() {
            true => self.needle(item)?,
            false => self.argument(item, "'in <string>' requires string as left operand, not ")?,
        };
        Ok(self.search(&needle, Window(0, i64::MAX), |searcher, range| searcher.first(range).is_some()))
    }

    #[inline]
    fn has_one_affix(&self, side: Side, affix: &Self, window: Window) -> bool {
        let length = affix.read().units().len();
        self.search(affix, window, |searcher, range| {
            range.start + length <= range.end
                && searcher.is_at(if side == Side::Left { range.start } else { range.end - length })
        })
    }

    pub fn has_affix(&self, side: Side, affix: &Value, window: Window) -> PyResult<bool> {
        let method = if side == Side::Left { "startswith" } else { "endswith" };
        let is_text =
            |value: &Value| if self.is_str() { value.is_a::<Str>() } else { super::Buffer::is_supported_by(value) };
        if is_text(affix) {
            return Ok(self.has_one_affix(side, &self.argument(affix, "")?, window));
        }
        let kind = if self.is_str() { "str" } else { "bytes" };
        let wrong = || type_error!("{method} first arg must be {kind} or a tuple of {kind}, not {}", affix.type_name());
        for choice in affix.downcast::<Tuple>().ok_or_else(wrong)?.iter() {
            if self.is_str() && !is_text(choice) {
                return Err(type_error!("tuple for {method} must only contain str, not {}", choice.type_name()));
            }
            if self.has_one_affix(side, &self.argument(choice, "")?, window) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn without_affix(&self, side: Side, affix: &Value, complaint: &str) -> PyResult {
        let affix = self.argument(affix, complaint)?;
        let cut = if self.has_one_affix(side, &affix, Window(0, i64::MAX)) { affix.read().units().len() } else { 0 };
        let length = self.read().units().len();
        Ok(self.slice(if side == Side::Left { cut..length } else { 0..length - cut }))
    }

    /// Whether it is not empty, and each unit has one of the properties.
    #[inline]
    pub fn is_all<const N: usize>(&self, properties: [Property; N]) -> bool {
        let content = self.read();
        let (units, lacks) = (content.units(), |unit| !properties.iter().any(|&property| self.has(unit, property)));
        !units.is_empty() && units.position(0..units.len(), lacks).is_none()
    }

    /// Whether it has cased letters, and all of them have the property.
    pub fn is_in_case(&self, property: Property) -> bool {
        let content = self.read();
        let mut cased = content.units().iter().filter(|&unit| self.has(unit, Property::Cased)).peekable();
        cased.peek().is_some() && cased.all(|unit| self.has(unit, property))
    }

    pub fn is_title(&self) -> bool {
        let (mut in_word, mut has_word) = (false, false);
        let is_right = |unit| {
            let is_cased = self.has(unit, Property::Cased);
            has_word |= is_cased;
            std::mem::replace(&mut in_word, is_cased) == self.has(unit, Property::Lower) || !is_cased
        };
        self.read().units().iter().all(is_right) && has_word
    }
}
