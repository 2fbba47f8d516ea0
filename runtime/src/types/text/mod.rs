//! What `str`, `bytes` and `bytearray` have in common, written once over their code units.

mod edit;
mod methods;
pub mod numeral;
mod operations;
pub mod search;
mod split;
mod units;

use std::cell;
use std::ops::Range;

pub use self::edit::Recasing;
pub use self::methods::{bytearray, bytes, string};
pub use self::operations::{Side, Window};
use crate::core::Units;
use crate::prelude::*;
use crate::types::bytes::{Buffer, to_byte};
use crate::unicode::{self, Property};

/// The receiver of a shared method, or an argument of a kind that suits it.
pub enum Text<'a> {
    Str(&'a Str),
    Bytes(&'a Bytes),
    ByteArray(&'a ByteArray),
    /// The last two are only arguments.
    Buffer(Buffer),
    Byte([u8; 1]),
}

/// No Python code may run while this lives.
pub enum Content<'a> {
    Fixed(Units<'a>),
    Borrowed(cell::Ref<'a, [u8]>),
}

impl Content<'_> {
    #[inline]
    pub fn units(&self) -> Units<'_> {
        match self {
            Self::Fixed(units) => *units,
            Self::Borrowed(bytes) => Units::One(bytes),
        }
    }
}

impl std::ops::Deref for Content<'_> {
    type Target = [u8];

    /// The bytes, unless it is a wide `str`.
    #[inline]
    fn deref(&self) -> &[u8] {
        self.units().memory()
    }
}

impl<'a> FromArg<'a> for Text<'a> {
    #[inline]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(match value.base().view() {
            View::Str(string) => Some(Self::Str(string)),
            View::Bytes(bytes) => Some(Self::Bytes(bytes)),
            View::ByteArray(array) => Some(Self::ByteArray(array)),
            _ => None,
        })
    }
}

impl Text<'_> {
    #[inline]
    pub fn is_str(&self) -> bool {
        matches!(self, Self::Str(_))
    }

    #[inline(always)]
    pub fn read(&self) -> Content<'_> {
        if let Self::Str(string) = self { Content::Fixed(string.units()) } else { self.read_any() }
    }

    fn read_any(&self) -> Content<'_> {
        match self {
            Self::Str(string) => Content::Fixed(string.units()),
            Self::Bytes(bytes) => Content::Fixed(Units::One(bytes)),
            Self::ByteArray(array) => Content::Borrowed(array.borrow()),
            Self::Buffer(buffer) => buffer.read(),
            Self::Byte(byte) => Content::Fixed(Units::One(byte)),
        }
    }

    /// An argument that must be text. `complaint` starts the error for a `str`, and the wrong type ends it.
    #[inline]
    fn argument<'b>(&self, value: &'b Value, complaint: &str) -> PyResult<Text<'b>> {
        match value.base().view() {
            View::Str(string) if self.is_str() => Ok(Text::Str(string)),
            _ if self.is_str() => Err(type_error!("{complaint}{}", value.type_name())),
            View::Bytes(bytes) => Ok(Text::Bytes(bytes)),
            _ => value.to().map(Text::Buffer),
        }
    }

    /// Something to search for, which among bytes may be an integer.
    #[inline]
    fn needle<'b>(&self, value: &'b Value) -> PyResult<Text<'b>> {
        match value {
            _ if self.is_str() || Buffer::is_supported_by(value) => self.argument(value, "must be str, not "),
            _ if has_index(value) => Ok(Text::Byte([to_byte(value)?])),
            _ => Err(type_error!("argument should be integer or bytes-like object, not '{}'", value.type_name())),
        }
    }

    /// Part of it, as a value of the same kind.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Value {
        if let Self::Str(string) = self { string.slice(range).into() } else { self.slice_bytes(range) }
    }

    fn slice_bytes(&self, range: Range<usize>) -> Value {
        match self {
            Self::Bytes(bytes) if range.len() == bytes.len() => (*bytes).into(),
            _ => self.like(&self.read()[range]),
        }
    }

    fn whole(&self) -> Value {
        let length = self.read().units().len();
        self.slice(0..length)
    }

    /// A value of the same kind with this Latin-1 content.
    pub fn like(&self, bytes: &[u8]) -> Value {
        match self {
            Self::Str(_) => Str::from_units(bytes).into(),
            Self::ByteArray(_) => ByteArray::new(bytes.into()).into(),
            _ => bytes.into(),
        }
    }

    pub fn finish(&self, built: StrBuilder) -> Value {
        match built.as_latin1() {
            Some(bytes) => self.like(bytes),
            None => built.into(),
        }
    }

    /// Bytes have the properties of ASCII, less the four separators that only `str` counts as space.
    #[inline(always)]
    fn has(&self, unit: u32, property: Property) -> bool {
        unicode::has(unit, property) && (self.is_str() || unit < 0x80 && !(0x1c..0x20).contains(&unit))
    }
}
