//! Slices of code units, whatever their width.

use std::borrow::Cow;
use std::ops::Range;

use crate::core::{Unit, Units};
use crate::prelude::*;

impl<'a> Units<'a> {
    #[inline]
    pub fn len(self) -> usize {
        with_units!(self, units => units.len())
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Two(_) => 2,
            Self::Four(_) => 4,
        }
    }

    #[inline]
    pub fn at(self, index: usize) -> u32 {
        match self {
            Self::One(units) => units[index].into(),
            Self::Two(units) => units[index].into(),
            Self::Four(units) => units[index],
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        (0..self.len()).map(move |index| self.at(index))
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::One(units) => Self::One(&units[range]),
            Self::Two(units) => Self::Two(&units[range]),
            Self::Four(units) => Self::Four(&units[range]),
        }
    }

    #[inline]
    pub fn memory(self) -> &'a [u8] {
        with_units!(self, units => bytemuck::must_cast_slice(units))
    }

    /// The memory that the same code points would have at that width, unless it is narrower.
    #[inline]
    pub fn memory_at_width(self, width: usize) -> Option<Cow<'a, [u8]>> {
        if width == self.width() {
            return Some(self.memory().into());
        }
        (width > self.width())
            .then(|| self.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(width)).collect())
    }

    /// The first index in the range whose unit passes the test.
    #[inline]
    pub fn position(self, range: Range<usize>, test: impl Fn(u32) -> bool) -> Option<usize> {
        fn find(units: &[impl Unit], test: impl Fn(u32) -> bool) -> Option<usize> {
            units.iter().position(|&unit| test(unit.into()))
        }
        with_units!(self, units => find(&units[range.clone()], test)).map(|at| range.start + at)
    }

    #[inline]
    pub fn last_position(self, range: Range<usize>, test: impl Fn(u32) -> bool) -> Option<usize> {
        range.rev().find(|&at| test(self.at(at)))
    }
}

impl StrBuilder {
    #[inline]
    pub fn push_all(&mut self, units: Units) {
        match units {
            Units::One(units) => self.push_latin1(units),
            Units::Two(units) => self.push_units(units),
            Units::Four(units) => self.push_units(units),
        }
    }
}
