//! Builds a `str` piece by piece, a byte per code point for as long as that will do.

use std::fmt;

use super::{PyResult, Ref, Str, Unit, Units, Value};

#[derive(Default)]
pub struct StrBuilder {
    narrow: Vec<u8>,
    /// Takes over, with all that came before, at the first code point above 255.
    wide: Vec<u32>,
}

impl StrBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Self { narrow: Vec::with_capacity(capacity), wide: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn push(&mut self, code_point: impl Into<u32>) {
        let code_point = code_point.into();
        match u8::try_from(code_point) {
            Ok(byte) if self.wide.is_empty() => self.narrow.push(byte),
            _ if self.wide.is_empty() => self.widen_with(code_point),
            _ => self.wide.push(code_point),
        }
    }

    #[inline(never)]
    fn widen_with(&mut self, code_point: u32) {
        self.wide.reserve(self.narrow.capacity());
        self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(u32::from));
        self.wide.push(code_point);
    }

    #[inline]
    pub fn push_latin1(&mut self, bytes: &[u8]) {
        if self.wide.is_empty() {
            self.narrow.extend_from_slice(bytes);
        } else {
            self.wide.extend(bytes.iter().map(|&byte| u32::from(byte)));
        }
    }

    pub fn push_units<U: Unit>(&mut self, units: &[U]) {
        let mut rest = units.iter().map(|&unit| -> u32 { unit.into() });
        while self.wide.is_empty()
            && let Some(code_point) = rest.next()
        {
            self.push(code_point);
        }
        self.wide.extend(rest);
    }

    pub fn push_text(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_latin1(text.as_bytes());
        } else {
            text.chars().for_each(|character| self.push(character));
        }
    }

    pub fn push_str(&mut self, string: &Str) {
        self.push_slice(string, 0..string.len());
    }

    pub fn push_slice(&mut self, string: &Str, range: std::ops::Range<usize>) {
        match string.units() {
            Units::One(units) => self.push_latin1(&units[range]),
            Units::Two(units) => self.push_units(&units[range]),
            Units::Four(units) => self.push_units(&units[range]),
        }
    }

    /// Makes room for that many more code points, which may be too many.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> PyResult<()> {
        let reserved = if self.wide.is_empty() { self.narrow.try_reserve(count) } else { self.wide.try_reserve(count) };
        reserved.map_err(|_| crate::exceptions::memory_error())
    }

    #[inline]
    pub fn push_repeated(&mut self, code_point: u32, count: usize) -> PyResult<()> {
        self.reserve(count)?;
        (0..count).for_each(|_| self.push(code_point));
        Ok(())
    }

    pub fn as_latin1(&self) -> Option<&[u8]> {
        self.wide.is_empty().then_some(&self.narrow)
    }

    /// Lets `write!` be used with no result to check.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        fmt::write(self, arguments).expect("a builder takes any text");
    }

    pub fn finish(self) -> Ref<Str> {
        if self.wide.is_empty() { Str::from_units(&self.narrow) } else { Str::from_units(&self.wide) }
    }
}

impl fmt::Write for StrBuilder {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_text(text);
        Ok(())
    }
}

impl FromIterator<u32> for StrBuilder {
    fn from_iter<I: IntoIterator<Item = u32>>(code_points: I) -> Self {
        let mut builder = Self::new();
        code_points.into_iter().for_each(|code_point| builder.push(code_point));
        builder
    }
}

impl From<StrBuilder> for Value {
    fn from(builder: StrBuilder) -> Self {
        builder.finish().into()
    }
}
