//! What `bytes` and `bytearray` share with each other, but not with `str`.

use super::Buffer;
use crate::codecs::{self, Name};
use crate::core::Units;
use crate::exceptions::{OverflowError, TypeError, memory_error};
use crate::prelude::*;
use crate::types::slice::{Subscript, position};
use crate::types::text::Text;

/// An item of a `bytearray`.
#[inline]
pub fn to_byte(value: &Value) -> PyResult<u8> {
    to_clamped(value)?.try_into().map_err(|_| value_error!("byte must be in range(0, 256)"))
}

/// The content of a constructor's result, unless `convert` must make it from an object.
pub(super) fn construct(
    kind: &str,
    source: Option<&Value>,
    encoding: Option<Name>,
    errors: Option<Name>,
    convert: impl FnOnce(&Value) -> PyResult<Vec<u8>>,
) -> PyResult<Vec<u8>> {
    match (source.and_then(Value::downcast::<Str>), encoding) {
        (Some(text), Some(encoding)) => {
            return Ok(codecs::encode(text, &encoding, errors.as_deref())?.to::<&Bytes>()?.to_vec());
        }
        (Some(_), None) => return Err(type_error!("string argument without an encoding")),
        (None, Some(_)) => return Err(type_error!("encoding without a string argument")),
        (None, None) if errors.is_some() => return Err(type_error!("errors without a string argument")),
        (None, None) => {}
    }
    let Some(source) = source else { return Ok(Vec::new()) };
    let count = if has_index(source) { to_index(source, OverflowError::class()).catch::<TypeError>()? } else { None };
    match count {
        Some(..0) => Err(value_error!("negative count")),
        Some(count) => repeat(&[0], count as usize),
        None if Buffer::is_supported_by(source) || is_iterable(source) => convert(source),
        None => Err(type_error!("cannot convert '{}' object to {kind}", source.type_name())),
    }
}

/// The items of a list that holds only integers that are bytes.
pub(super) fn listed_bytes(value: &Value) -> Option<Vec<u8>> {
    let narrow = |numbers: &mut [u64]| {
        numbers.iter().all(|&it| it < 0x100).then(|| numbers.iter().map(|&it| it as u8).collect())
    };
    value.exact::<List>()?.with_numbers(Tag::Int, narrow)?
}

pub(super) fn repeat(bytes: &[u8], count: usize) -> PyResult<Vec<u8>> {
    let (length, mut repeated) = (bytes.len().saturating_mul(count), Vec::new());
    repeated.try_reserve_exact(length).map_err(|_| memory_error())?;
    repeated.extend_from_slice(&bytes[..bytes.len().min(length)]);
    while repeated.len() < length {
        repeated.extend_from_within(..repeated.len().min(length - repeated.len()));
    }
    Ok(repeated)
}

pub(super) fn item(this: &Text, subscript: &Value) -> PyResult {
    let is_array = matches!(this, Text::ByteArray(_));
    let (subscript, bytes) = (Subscript::of(if is_array { "bytearray" } else { "byte" }, subscript)?, this.read());
    match subscript {
        Subscript::Index(index) => match position(index, bytes.len()) {
            Some(at) => Ok(bytes[at].into()),
            None => Err(index_error!("{}index out of range", if is_array { "bytearray " } else { "" })),
        },
        Subscript::Slice(bounds) => Ok(match bounds.clip(bytes.len()) {
            span if span.step == 1 => this.slice(span.range()),
            span => this.like(&span.positions().map(|at| bytes[at]).collect::<Vec<_>>()),
        }),
    }
}

pub(super) fn concatenated(this: &Value, other: &Value) -> PyResult<Buffer> {
    other.to().map_err(|Raised| type_error!("can't concat {} to {}", other.type_name(), this.type_name()))
}

pub(super) fn literal(bytes: &[u8], escapes_apostrophes: bool) -> StrBuilder {
    let mut text = StrBuilder::with_capacity(bytes.len() + 3);
    text.push('b');
    text.push_quoted(Units::One(bytes), |byte| (0x20..0x7f).contains(&byte), escapes_apostrophes);
    text
}

/// The separator of `hex`.
pub fn to_separator(separator: Option<&Value>) -> PyResult<Option<u8>> {
    let Some(separator) = separator else { return Ok(None) };
    if length(separator)? != 1 {
        return Err(value_error!("sep must be length 1."));
    }
    let unit = match separator.base().view() {
        View::Str(string) if !string.is_empty() => string.at(0),
        View::Bytes(bytes) if !bytes.is_empty() => bytes[0].into(),
        _ => return Err(type_error!("sep must be str or bytes.")),
    };
    if unit < 0x80 { Ok(Some(unit as u8)) } else { Err(value_error!("sep must be ASCII.")) }
}

/// Groups count from the right, or from the left if their size is negative.
pub fn to_hex(bytes: &[u8], separator: Option<u8>, group: i32) -> Vec<u8> {
    let mut digits = Vec::with_capacity(2 * bytes.len());
    for (at, byte) in bytes.iter().enumerate() {
        if let Some(separator) = separator
            && at > 0
            && if group < 0 { at } else { bytes.len() - at }.checked_rem(group.unsigned_abs() as usize) == Some(0)
        {
            digits.push(separator);
        }
        digits.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
    digits
}

fn from_hex(text: &Str) -> PyResult<Vec<u8>> {
    let invalid = |at| value_error!("non-hexadecimal number found in fromhex() arg at position {at}");
    if let Some(at) = text.code_points().position(|code_point| code_point >= 0x80) {
        return Err(invalid(at));
    }
    let (text, mut bytes, mut at) = (text.raw_bytes(), Vec::with_capacity(text.len() / 2), 0);
    let digit = |at: usize| text.get(at).and_then(|&digit| char::from(digit).to_digit(16)).ok_or_else(|| invalid(at));
    while let Some(&next) = text.get(at) {
        if !matches!(next, b' ' | b'\t'..=b'\r') {
            bytes.push((digit(at)? << 4 | digit(at + 1)?) as u8);
            at += 1;
        }
        at += 1;
    }
    Ok(bytes)
}

fn translate(this: &Text, table: &Value, delete: Option<Buffer>) -> PyResult {
    let table = table.non_none().map(Value::to::<Buffer>).transpose()?;
    let table: [u8; 256] = match table {
        Some(table) => {
            (*table.read()).try_into().map_err(|_| value_error!("translation table must be 256 characters long"))?
        }
        None => std::array::from_fn(|byte| byte as u8),
    };
    let mut is_kept = [true; 256];
    delete.iter().for_each(|delete| delete.read().iter().for_each(|&byte| is_kept[usize::from(byte)] = false));
    let bytes = this.read();
    Ok(this.like(
        &bytes
            .iter()
            .map(|&byte| usize::from(byte))
            .filter(|&byte| is_kept[byte])
            .map(|byte| table[byte])
            .collect::<Vec<_>>(),
    ))
}

fn translation_table(from: &[u8], to: &[u8]) -> PyResult<Vec<u8>> {
    if from.len() != to.len() {
        return Err(value_error!("maketrans arguments must have same length"));
    }
    let mut table: Vec<u8> = (0..=u8::MAX).collect();
    from.iter().zip(to).for_each(|(&from, &to)| table[usize::from(from)] = to);
    Ok(table)
}

macro_rules! declare {
    ($($table:ident: $type:ident),+) => {$(
        #[methods($table)]
        impl $type {
            fn __len__(&self) -> usize {
                self.len()
            }

            fn __getitem__(this: Text, subscript: &Value) -> PyResult {
                item(&this, subscript)
            }

            fn __add__(&self, this: &Value, other: &Value) -> PyResult {
                let (text, other) = (Text::$type(self), concatenated(this, other)?);
                Ok(text.like(&[&*text.read(), &*other.read()].concat()))
            }

            #[reflected]
            fn __mod__(template: &Self, arguments: &Value) -> PyResult {
                let bytes = Text::$type(template).read().to_vec();
                Ok(Text::$type(template).finish(crate::format::percent::format(Units::One(&bytes), true, arguments)?))
            }

            fn __sizeof__(&self) -> usize {
                size_of::<Self>() + self.len()
            }

            fn decode(this: Buffer, #[named] encoding: Option<Name>, errors: Option<Name>) -> PyResult {
                codecs::decode_object(&this, encoding, errors)
            }

            fn hex(this: Text, #[named] sep: Option<&Value>, #[default(1)] bytes_per_sep: i32) -> PyResult<Ref<Str>> {
                let separator = to_separator(sep)?;
                Ok(Str::from_units(&to_hex(&this.read(), separator, bytes_per_sep)))
            }

            #[classmethod]
            fn fromhex(cls: &Class, string: &Str) -> PyResult {
                let bytes = Value::from(from_hex(string)?);
                if cls.is(Bytes::class()) { Ok(bytes) } else { call1(&cls.as_value(), &bytes) }
            }

            fn isascii(this: Text) -> bool {
                this.read().is_ascii()
            }

            fn translate(this: Text, table: &Value, #[named] delete: Option<Buffer>) -> PyResult {
                translate(&this, table, delete)
            }

            #[staticmethod]
            fn maketrans(frm: Buffer, to: Buffer) -> PyResult<Vec<u8>> {
                translation_table(&frm.read(), &to.read())
            }
        }
    )+};
}

declare!(OF_BYTES: Bytes, OF_BYTEARRAY: ByteArray);
