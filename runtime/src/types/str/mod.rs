//! `str`. Most of its methods are shared with bytes, in [`text`](super::text).

mod translate;

use std::borrow::Cow;

use super::slice::Bounds;
use super::slice::{Subscript, position};
use super::text::search::Searcher;
use super::text::{self, Recasing, Text};
use crate::codecs::{self, Name};
use crate::core::Units;
use crate::format::template::{self, Arguments};
use crate::format::{self, percent};
use crate::prelude::*;
use crate::sequence_iterator;
use crate::types::bytes::Buffer;
use crate::unicode::{self, Case, Property};

sequence_iterator!(StrIterator, "str_iterator", Str::empty(), |string: &Str, at| string.character(at));
sequence_iterator!(AsciiIterator, "str_ascii_iterator", Str::empty(), |string: &Str, at| string.character(at));

impl Str {
    pub(crate) fn get_slice(&self, bounds: Bounds) -> Ref<Self> {
        let span = bounds.clip(self.len());
        if span.step == 1 {
            return self.slice(span.range());
        }
        with_units!(self.units(), units => {
            Self::from_units(&span.positions().map(|at| units[at]).collect::<Vec<_>>())
        })
    }

    #[inline]
    pub fn character(&self, at: usize) -> Option<Ref<Self>> {
        (at < self.len()).then(|| Self::from_code_point(self.at(at)))
    }

    pub fn contains_str(&self, needle: &Self) -> bool {
        Searcher::new(self.units(), needle.units()).first(0..self.len()).is_some()
    }

    pub fn is_identifier(&self) -> bool {
        let property = |at| if at == 0 { Property::IdentifierStart } else { Property::IdentifierContinue };
        !self.is_empty()
            && self.code_points().enumerate().all(|(at, code_point)| unicode::has(code_point, property(at)))
    }

    /// As Rust text. A lone surrogate is a `UnicodeEncodeError`.
    pub fn to_utf8(&self) -> PyResult<Cow<'_, str>> {
        match self.as_ascii() {
            Some(text) => Ok(text.into()),
            None => Ok(String::from_utf8(codecs::utf8::encode(self, codecs::STRICT)?)
                .expect("it was encoded strictly")
                .into()),
        }
    }
}

impl StrBuilder {
    /// Writes a literal, in the quotes that need less escaping.
    pub fn push_quoted(&mut self, units: Units, is_printable: impl Fn(u32) -> bool, escapes_apostrophes: bool) {
        let has = |quote: char| units.position(0..units.len(), |unit| unit == quote.into()).is_some();
        let quote = u32::from(if has('\'') && !has('"') { '"' } else { '\'' });
        let escaped = if escapes_apostrophes { '\''.into() } else { quote };
        let mut copied = 0;
        self.push(quote);
        while let Some(at) =
            units.position(copied..units.len(), |unit| unit == escaped || unit == '\\'.into() || !is_printable(unit))
        {
            self.push_all(units.slice(copied..at));
            self.push_escaped(units.at(at));
            copied = at + 1;
        }
        self.push_all(units.slice(copied..units.len()));
        self.push(quote);
    }

    pub fn push_escaped(&mut self, code_point: u32) {
        match u8::try_from(code_point) {
            Ok(byte @ (b'\t' | b'\n' | b'\r' | b'\\' | b'\'' | b'"')) => write!(self, "{}", byte.escape_ascii()),
            _ => self.push_numeric_escape(code_point),
        }
    }

    pub fn push_numeric_escape(&mut self, code_point: u32) {
        match code_point {
            ..0x100 => write!(self, "\\x{code_point:02x}"),
            0x100..0x1_0000 => write!(self, "\\u{code_point:04x}"),
            _ => write!(self, "\\U{code_point:08x}"),
        }
    }
}

#[class("str", builtin, subclassable, concat, match_self, include(text::string::METHODS, translate::METHODS))]
impl Str {
    fn __new__(#[named] object: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult {
        match object {
            None => Ok(Self::empty().into()),
            Some(object) if encoding.is_none() && errors.is_none() => str_value(object),
            Some(object) if object.is_a::<Self>() => Err(type_error!("decoding str is not supported")),
            Some(object) if Buffer::is_supported_by(object) => codecs::decode_object(&object.to()?, encoding, errors),
            Some(object) => Err(type_error!("decoding to str: need a bytes-like object, {} found", object.type_name())),
        }
    }

    fn __str__(&self) -> &Self {
        self
    }

    fn __repr__(&self) -> StrBuilder {
        let mut text = StrBuilder::with_capacity(self.len() + 2);
        text.push_quoted(self.units(), |unit| unicode::has(unit, Property::Printable), false);
        text
    }

    fn __format__(&self, this: &Value, format_spec: &Self) -> PyResult {
        format::with_spec(this, format_spec, |text, spec| text.push_padded_str(self, spec))
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> bool {
        op.holds(self.cmp(other))
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self, this: Value) -> Value {
        if self.is_ascii() { AsciiIterator::over(this) } else { StrIterator::over(this) }
    }

    fn __getitem__(&self, subscript: &Value) -> PyResult<Ref<Self>> {
        match Subscript::new(subscript)? {
            Some(Subscript::Index(index)) => position(index, self.len())
                .and_then(|at| self.character(at))
                .ok_or_else(|| index_error!("string index out of range")),
            Some(Subscript::Slice(bounds)) => Ok(self.get_slice(bounds)),
            None => Err(type_error!("string indices must be integers, not '{}'", subscript.type_name())),
        }
    }

    fn __add__(&self, other: &Value) -> PyResult<Ref<Self>> {
        let wrong = || type_error!("can only concatenate str (not \"{}\") to str", other.type_name());
        Self::concat([self, other.downcast().ok_or_else(wrong)?].into_iter())
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult<Ref<Self>> {
        let count = to_repeat_count(count)?;
        if self.len().saturating_mul(count) > isize::MAX as usize {
            return Err(overflow_error!("repeated string is too long"));
        }
        self.repeat(count)
    }

    #[reflected]
    fn __mod__(template: &Self, arguments: &Value) -> PyResult<StrBuilder> {
        percent::format(template.units(), false, arguments)
    }

    fn __getnewargs__(&self) -> Value {
        tuple![self]
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + self.raw_bytes().len()
    }

    fn format(&self, args: Args) -> PyResult<StrBuilder> {
        template::format(self, Arguments::Call(args))
    }

    fn format_map(&self, mapping: &Value) -> PyResult<StrBuilder> {
        template::format(self, Arguments::Mapping(mapping))
    }

    fn encode(&self, #[named] encoding: Option<Name>, errors: Option<Name>) -> PyResult {
        codecs::encode(self, encoding.as_deref().unwrap_or("utf-8"), errors.as_deref())
    }

    fn casefold(this: Text) -> Value {
        this.recase(Recasing::All(Case::Folded))
    }

    fn isascii(&self) -> bool {
        self.is_ascii()
    }

    fn isdecimal(this: Text) -> bool {
        this.is_all([Property::Decimal])
    }

    fn isnumeric(this: Text) -> bool {
        this.is_all([Property::Numeric])
    }

    fn isprintable(&self) -> bool {
        self.is_empty() || Text::Str(self).is_all([Property::Printable])
    }

    fn isidentifier(&self) -> bool {
        self.is_identifier()
    }
}
