//! Between text and bytes. The common encodings are native, and need neither the registry nor the library.

pub mod escape;
pub mod handlers;
pub mod registry;
pub mod single_byte;
mod transcode;
pub mod utf8;
pub mod wide;

use std::borrow::Cow;

pub use self::transcode::{Decoded, Decoder, Encoder, Fault};
use self::wide::Order;
use crate::prelude::*;
use crate::types::bytes::Buffer;

/// The name of an error handler.
pub type Errors<'a> = Option<&'a str>;

pub const STRICT: Errors = None;

/// A parameter that CPython takes as a C string.
pub struct Name<'a>(Cow<'a, str>);

impl<'a> FromArg<'a> for Name<'a> {
    #[inline]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        match value.downcast::<Str>().map(Str::to_utf8).transpose()? {
            Some(text) if text.contains('\0') => Err(value_error!("embedded null character")),
            text => Ok(text.map(Self)),
        }
    }

    fn expected() -> String {
        "str".into()
    }
}

impl std::ops::Deref for Name<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Native {
    Utf8,
    Ascii,
    Latin1,
    /// The size of a unit, and its order unless a mark gives that.
    Wide(usize, Option<Order>),
    Escape {
        is_raw: bool,
    },
}

impl Native {
    pub fn named(encoding: &str) -> Option<Self> {
        Self::spelled(encoding).or_else(|| Self::spelled(&registry::normalise(encoding)))
    }

    fn spelled(encoding: &str) -> Option<Self> {
        Some(match encoding {
            "utf-8" | "utf_8" | "utf8" => Self::Utf8,
            "ascii" | "us_ascii" => Self::Ascii,
            "latin-1" | "latin_1" | "latin1" | "latin" | "iso_8859_1" | "iso8859_1" => Self::Latin1,
            "utf_16" | "utf16" => Self::Wide(2, None),
            "utf_16_le" | "utf_16le" => Self::Wide(2, Some(Order::Little)),
            "utf_16_be" | "utf_16be" => Self::Wide(2, Some(Order::Big)),
            "utf_32" | "utf32" => Self::Wide(4, None),
            "utf_32_le" | "utf_32le" => Self::Wide(4, Some(Order::Little)),
            "utf_32_be" | "utf_32be" => Self::Wide(4, Some(Order::Big)),
            "unicode_escape" => Self::Escape { is_raw: false },
            "raw_unicode_escape" => Self::Escape { is_raw: true },
            _ => return None,
        })
    }

    /// CPython reaches these codecs through the registry, which adds their name to an error.
    fn blame(self, doing: &str, encoding: &str) -> Raised {
        if matches!(self, Self::Wide(_, Some(_)) | Self::Escape { .. }) {
            registry::name_codec(doing, encoding)
        } else {
            Raised
        }
    }

    pub fn encode<'a>(self, text: &'a Str, errors: Errors) -> PyResult<Cow<'a, [u8]>> {
        Ok(Cow::Owned(match self {
            Self::Utf8 | Self::Ascii if text.is_ascii() => return Ok(text.raw_bytes().into()),
            Self::Latin1 if text.width() == 1 => return Ok(text.raw_bytes().into()),
            Self::Utf8 => utf8::encode(text, errors)?,
            Self::Ascii => single_byte::encode(text, errors, "ascii", 128)?,
            Self::Latin1 => single_byte::encode(text, errors, "latin-1", 256)?,
            Self::Wide(size, order) => wide::encode(text, errors, size, order)?,
            Self::Escape { is_raw } => escape::encode(text, is_raw),
        }))
    }

    /// Unless the input is final, an incomplete sequence at its end is left unconsumed.
    pub fn decode(self, bytes: &[u8], errors: Errors, is_final: bool) -> PyResult<Decoded> {
        let decoder = |encoding| Decoder { encoding, errors, is_final };
        match self {
            Self::Utf8 | Self::Ascii if bytes.is_ascii() => Ok((Str::from_units(bytes), bytes.len())),
            Self::Latin1 => Ok((Str::from_units(bytes), bytes.len())),
            Self::Utf8 => decoder("utf-8").run(bytes, 0, utf8::decode),
            Self::Ascii => decoder("ascii").run(bytes, 0, single_byte::decode_ascii),
            Self::Wide(size, order) => wide::decode(bytes, errors, is_final, size, order).map(|(decoded, _)| decoded),
            Self::Escape { is_raw } => escape::decode(bytes, errors, is_final, is_raw),
        }
    }
}

/// `text.encode(encoding, errors)`
pub fn encode(text: &Str, encoding: &str, errors: Errors) -> PyResult {
    if let Some(native) = Native::named(encoding) {
        return Ok((*native.encode(text, errors).map_err(|Raised| native.blame("encoding", encoding))?).into());
    }
    let codec = registry::lookup_text_codec(encoding, "codecs.encode()")?;
    match registry::apply(&codec, registry::Direction::Encode, &text.as_value(), encoding, errors)? {
        result if result.is_a::<Bytes>() => Ok(result),
        result => Err(type_error!(
            "'{encoding}' encoder returned '{}' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
            result.type_name()
        )),
    }
}

/// `bytes.decode(encoding, errors)`
pub fn decode(bytes: &[u8], encoding: &str, errors: Errors) -> PyResult {
    if let Some(native) = Native::named(encoding) {
        return Ok(native.decode(bytes, errors, true).map_err(|Raised| native.blame("decoding", encoding))?.0.into());
    }
    if bytes.is_empty() {
        return Ok(Str::empty().into());
    }
    let codec = registry::lookup_text_codec(encoding, "codecs.decode()")?;
    let view = crate::types::memoryview::MemoryView::of(&bytes.into())?.into();
    match registry::apply(&codec, registry::Direction::Decode, &view, encoding, errors)? {
        result if result.is_a::<Str>() => Ok(result),
        result => Err(type_error!(
            "'{encoding}' decoder returned '{}' instead of 'str'; use codecs.decode() to decode to arbitrary types",
            result.type_name()
        )),
    }
}

pub fn decode_object(buffer: &Buffer, encoding: Option<Name>, errors: Option<Name>) -> PyResult {
    decode(&buffer.snapshot(), encoding.as_deref().unwrap_or("utf-8"), errors.as_deref())
}

/// `os.fsdecode`
pub fn decode_path(bytes: &[u8]) -> Ref<Str> {
    Native::Utf8.decode(bytes, Some("surrogateescape"), true).expect("any byte can be escaped").0
}

/// `os.fsencode`
pub fn encode_path(text: &Str) -> PyResult<Cow<'_, [u8]>> {
    Native::Utf8.encode(text, Some("surrogateescape"))
}
