//! `_codecs`: the runtime's codecs and registry as Python functions, and the codecs that only `encodings` needs.

mod charmap;
mod handlers;
mod utf7;

use nilpy_runtime::codecs::escape::{leading_digits, simple_escape, warn_of_escape};
use nilpy_runtime::codecs::registry::{self, Direction};
use nilpy_runtime::codecs::wide::{self, Order};
use nilpy_runtime::codecs::{Decoded, Decoder, Name, Native};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::Buffer;

/// A parameter that is bytes, or a `str` that stands for its UTF-8.
pub struct Data(Ref<Bytes>);

impl FromArg<'_> for Data {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(Some(Self(match value.downcast::<Str>() {
            Some(text) => Bytes::new(text.to_utf8()?.as_bytes()),
            None => value.to::<Buffer>()?.snapshot(),
        })))
    }
}

type Encoded = (Vec<u8>, usize);

fn encode(codec: Native, text: &Str, errors: Option<Name>) -> PyResult<Encoded> {
    Ok((codec.encode(text, errors.as_deref())?.into_owned(), text.len()))
}

fn order(number: i32) -> Option<Order> {
    (number != 0).then_some(if number < 0 { Order::Little } else { Order::Big })
}

fn decode_marked(
    size: usize,
    data: &Buffer,
    errors: Option<Name>,
    given: i32,
    is_final: bool,
) -> PyResult<(Ref<Str>, usize, i32)> {
    let ((text, consumed), found) = wide::decode(&data.snapshot(), errors.as_deref(), is_final, size, order(given))?;
    Ok((text, consumed, found.map_or(0, |order| if order == Order::Little { -1 } else { 1 })))
}

fn unescape(bytes: &[u8], errors: &str) -> PyResult<Vec<u8>> {
    let (mut output, mut at, mut first_invalid) = (Vec::new(), 0, None);
    while let Some(&byte) = bytes.get(at) {
        let after = bytes.get(at + 2..).unwrap_or_default();
        let (unescaped, length) = match (byte, bytes.get(at + 1)) {
            (b'\\', None) => return Err(value_error!("Trailing \\ in string")),
            (b'\\', Some(b'\n')) => (None, 2),
            (b'\\', Some(b'0'..=b'7')) => {
                let (value, count) = leading_digits(&bytes[at + 1..], 8, 3);
                first_invalid = first_invalid.or((value > 0xff).then(|| &bytes[at + 1..][..count]));
                (Some(value as u8), 1 + count)
            }
            (b'\\', Some(b'x')) => match (leading_digits(after, 16, 2), errors) {
                ((value, 2), _) => (Some(value as u8), 4),
                ((_, count), "replace" | "ignore") => ((errors == "replace").then_some(b'?'), 2 + count),
                (_, "strict") => return Err(value_error!("invalid \\x escape at position {at}")),
                _ => return Err(value_error!("decoding error; unknown error handling code: {errors}")),
            },
            (b'\\', Some(&letter)) if let Some(byte) = simple_escape(letter) => (Some(byte), 2),
            _ => {
                first_invalid = first_invalid.or((byte == b'\\').then(|| &bytes[at + 1..][..1]));
                (Some(byte), 1)
            }
        };
        output.extend(unescaped);
        at += length;
    }
    first_invalid.map_or(Ok(()), warn_of_escape).map(|()| output)
}

pub struct Codecs;

macro_rules! native_codecs {
    ($($encode:ident $decode:ident $data:ident $is_final:literal $codec:expr;)+) => {
        #[functions(NATIVE)]
        impl Codecs {$(
            fn $encode(text: &Str, #[none] errors: Option<Name>) -> PyResult<Encoded> {
                encode($codec, text, errors)
            }

            fn $decode(data: $data, #[none] errors: Option<Name>, #[default($is_final)] r#final: bool) -> PyResult<Decoded> {
                $codec.decode(&data.snapshot(), errors.as_deref(), r#final)
            }
        )+}
    };
}

impl Data {
    fn snapshot(self) -> Ref<Bytes> {
        self.0
    }
}

native_codecs! {
    utf_8_encode utf_8_decode Buffer false Native::Utf8;
    ascii_encode ascii_decode Buffer true Native::Ascii;
    latin_1_encode latin_1_decode Buffer true Native::Latin1;
    utf_16_le_encode utf_16_le_decode Buffer false Native::Wide(2, Some(Order::Little));
    utf_16_be_encode utf_16_be_decode Buffer false Native::Wide(2, Some(Order::Big));
    utf_32_le_encode utf_32_le_decode Buffer false Native::Wide(4, Some(Order::Little));
    utf_32_be_encode utf_32_be_decode Buffer false Native::Wide(4, Some(Order::Big));
    unicode_escape_encode unicode_escape_decode Data true Native::Escape { is_raw: false };
    raw_unicode_escape_encode raw_unicode_escape_decode Data true Native::Escape { is_raw: true };
}

macro_rules! marked_codecs {
    ($($encode:ident $decode:ident $extended:ident $size:literal;)+) => {
        #[functions(MARKED)]
        impl Codecs {$(
            fn $encode(text: &Str, #[none] errors: Option<Name>, #[default(0)] byteorder: i32) -> PyResult<Encoded> {
                encode(Native::Wide($size, order(byteorder)), text, errors)
            }

            fn $decode(data: Buffer, #[none] errors: Option<Name>, #[default(false)] r#final: bool) -> PyResult<Decoded> {
                decode_marked($size, &data, errors, 0, r#final).map(|(text, consumed, _)| (text, consumed))
            }

            fn $extended(data: Buffer, #[none] errors: Option<Name>, #[default(0)] byteorder: i32, #[default(false)] r#final: bool) -> PyResult<(Ref<Str>, usize, i32)> {
                decode_marked($size, &data, errors, byteorder, r#final)
            }
        )+}
    };
}

marked_codecs! {
    utf_16_encode utf_16_decode utf_16_ex_decode 2;
    utf_32_encode utf_32_decode utf_32_ex_decode 4;
}

#[module("_codecs", include(NATIVE, MARKED, charmap::FUNCTIONS))]
impl Codecs {
    fn register(search_function: Value) -> PyResult<()> {
        if !is_callable(&search_function) {
            return Err(type_error!("argument must be callable"));
        }
        registry::search_functions().map(|functions| functions.push(search_function))
    }

    fn unregister(search_function: &Value) -> PyResult<()> {
        let functions = registry::search_functions()?;
        if let Some(at) = functions.iter().position(|function| function.is(search_function)) {
            functions.remove_at(at);
            registry::FOUND.set(None);
        }
        Ok(())
    }

    fn lookup(encoding: Name) -> PyResult {
        registry::lookup(&encoding)
    }

    fn encode(#[named] obj: &Value, encoding: Option<Name>, errors: Option<Name>) -> PyResult {
        let encoding = encoding.as_deref().unwrap_or("utf-8");
        registry::apply(&registry::lookup(encoding)?, Direction::Encode, obj, encoding, errors.as_deref())
    }

    fn decode(#[named] obj: &Value, encoding: Option<Name>, errors: Option<Name>) -> PyResult {
        let encoding = encoding.as_deref().unwrap_or("utf-8");
        registry::apply(&registry::lookup(encoding)?, Direction::Decode, obj, encoding, errors.as_deref())
    }

    fn register_error(errors: Name, handler: Value) -> PyResult<()> {
        let register = || registry::HANDLERS.get_or_insert_with(Dict::new).define(&errors, &handler);
        is_callable(&handler).then(register).ok_or_else(|| type_error!("handler must be callable"))
    }

    fn lookup_error(name: Name) -> PyResult {
        handlers::lookup(&name)
    }

    fn utf_7_encode(text: &Str, #[none] _errors: Option<Name>) -> Encoded {
        (utf7::encode(text), text.len())
    }

    fn utf_7_decode(data: Buffer, #[none] errors: Option<Name>, #[default(false)] r#final: bool) -> PyResult<Decoded> {
        let decoder = Decoder { encoding: "utf7", errors: errors.as_deref(), is_final: r#final };
        decoder.run(&data.snapshot(), 0, |bytes, at, output| Ok(utf7::decode(bytes, at, r#final, output)))
    }

    fn escape_encode(data: &Bytes, #[none] _errors: Option<Name>) -> Encoded {
        (data.iter().flat_map(|&byte| byte.escape_ascii().skip(usize::from(byte == b'"'))).collect(), data.len())
    }

    fn escape_decode(data: Data, #[none] errors: Option<Name>) -> PyResult<Encoded> {
        Ok((unescape(&data.0, errors.as_deref().unwrap_or("strict"))?, data.0.len()))
    }

    fn readbuffer_encode(data: Data, #[none] _errors: Option<Name>) -> Encoded {
        (data.0.to_vec(), data.0.len())
    }
}
