//! `binascii`.

pub mod base64;
mod quoted;

use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::{Exception, ValueError};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::{Buffer, to_hex, to_separator};

declare_exceptions! {
    ValueError => BinasciiError "binascii.Error";
    Exception => Incomplete "binascii.Incomplete";
}

/// A parameter that is bytes, or a `str` of ASCII.
pub struct Ascii(Ref<Bytes>);

impl FromArg<'_> for Ascii {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value.downcast::<Str>() {
            Some(text) if text.is_ascii() => Ok(Bytes::new(text.raw_bytes())),
            Some(_) => Err(value_error!("string argument should contain only ASCII characters")),
            None => value.to().map(|buffer: Buffer| buffer.snapshot()).map_err(|Raised| {
                type_error!("argument should be bytes, buffer or ASCII string, not '{}'", value.type_name())
            }),
        }
        .map(|bytes| Some(Self(bytes)))
    }
}

/// A parameter that is any integer, cut to 32 bits.
pub struct Checksum(pub u32);

impl FromArg<'_> for Checksum {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(Some(Self(binary(BinaryOp::And, &index(value)?, &u32::MAX.into())?.payload() as u32)))
    }
}

pub struct Binascii;

#[module("binascii", classes(BinasciiError, Incomplete))]
impl Binascii {
    fn b2a_base64(
        data: Buffer,
        #[keyword]
        #[default(true)]
        newline: bool,
    ) -> Vec<u8> {
        let mut text = base64::encode(&data.read());
        text.extend(newline.then_some(b'\n'));
        text
    }

    fn a2b_base64(
        data: Ascii,
        #[keyword]
        #[default(false)]
        strict_mode: bool,
    ) -> PyResult<Vec<u8>> {
        base64::decode(&data.0, strict_mode)
    }

    #[alias("hexlify")]
    fn b2a_hex(#[named] data: Buffer, sep: Option<&Value>, #[default(1)] bytes_per_sep: i32) -> PyResult<Vec<u8>> {
        to_separator(sep).map(|separator| to_hex(&data.read(), separator, bytes_per_sep))
    }

    #[alias("unhexlify")]
    fn a2b_hex(hexstr: Ascii) -> PyResult<Vec<u8>> {
        let (pairs, []) = hexstr.0.as_chunks() else { return Err(error!(BinasciiError, "Odd-length string")) };
        let digit = |digit: u8| {
            char::from(digit).to_digit(16).ok_or_else(|| error!(BinasciiError, "Non-hexadecimal digit found"))
        };
        pairs.iter().map(|&[high, low]| Ok((digit(high)? << 4 | digit(low)?) as u8)).collect()
    }

    fn b2a_uu(
        data: Buffer,
        #[keyword]
        #[default(false)]
        backtick: bool,
    ) -> PyResult<Vec<u8>> {
        if data.len() > 45 {
            return Err(error!(BinasciiError, "At most 45 bytes at once"));
        }
        let bytes = data.read();
        let values = std::iter::once(bytes.len() as u8).chain(bytes.chunks(3).flat_map(base64::sextets));
        Ok(values.map(|value| if value == 0 && backtick { b'`' } else { b' ' + value }).chain([b'\n']).collect())
    }

    fn a2b_uu(data: Ascii) -> PyResult<Vec<u8>> {
        let (first, text) = data.0.split_first().unwrap_or((&0, &[]));
        let length = usize::from(first.wrapping_sub(b' ') & 63);
        let (digits, rest) = text.split_at(text.len().min((4 * length).div_ceil(3)));
        if digits.iter().any(|digit| !matches!(digit, b'\n' | b'\r' | b' '..=b'`')) {
            return Err(error!(BinasciiError, "Illegal char"));
        }
        if rest.iter().any(|digit| !b" `\n\r".contains(digit)) {
            return Err(error!(BinasciiError, "Trailing garbage"));
        }
        Ok(base64::join_sextets(digits.iter().map(|digit| digit.saturating_sub(b' ') & 63).chain(std::iter::repeat(0)))
            .take(length)
            .collect())
    }

    fn b2a_qp(
        #[named] data: Buffer,
        #[default(false)] quotetabs: bool,
        #[default(true)] istext: bool,
        #[default(false)] header: bool,
    ) -> Vec<u8> {
        quoted::encode(&data.read(), quotetabs, istext, header)
    }

    fn a2b_qp(#[named] data: Ascii, #[default(false)] header: bool) -> Vec<u8> {
        quoted::decode(&data.0, header)
    }

    pub fn crc32(data: Buffer, #[default(Checksum(0))] crc: Checksum) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(crc.0);
        hasher.update(&data.read());
        hasher.finalize()
    }

    fn crc_hqx(data: Buffer, crc: Checksum) -> u16 {
        let shift = |crc: u16, _| (crc << 1) ^ ((crc >> 15) * 0x1021);
        data.read().iter().fold(crc.0 as u16, |crc, &byte| (0..8).fold(crc ^ u16::from(byte) << 8, shift))
    }
}
