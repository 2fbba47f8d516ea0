//! Between integers and their digits.

use dashu_int::{IBig, UBig};

use super::{Integer, bit_length};
use crate::prelude::*;
use crate::types::text::numeral::{ascii_numeral, split_sign, without_underscores};

/// `sys.get_int_max_str_digits()`; 0 for no limit.
pub static MAX_STR_DIGITS: Global<Cell<usize>> = Global::new(Cell::new(4300));

fn exceeds_limit(digits: usize) -> bool {
    (1..digits).contains(&MAX_STR_DIGITS.get())
}

#[cold]
fn too_many_digits(detail: &str) -> Raised {
    let limit = MAX_STR_DIGITS.get();
    value_error!(
        "Exceeds the limit ({limit} digits) for integer string conversion{detail}; use sys.set_int_max_str_digits() to increase the limit"
    )
}

/// Lower-case digits, after a minus sign if it needs one.
pub fn to_radix(integer: &Value, radix: u32) -> PyResult<String> {
    if let Some(small) = integer.as_i64() {
        let mut digits = [b'-'; 65];
        let (mut start, mut rest) = (digits.len(), small.unsigned_abs());
        while rest != 0 || start == digits.len() {
            start -= 1;
            digits[start] = b"0123456789abcdef"[(rest % u64::from(radix)) as usize];
            rest /= u64::from(radix);
        }
        return Ok(str::from_utf8(&digits[start - usize::from(small < 0)..]).unwrap_or_default().into());
    }
    // The first test spares the work for a number that is far too long.
    if radix == 10 && exceeds_limit(bit_length(integer) / 4) {
        return Err(too_many_digits(""));
    }
    let big = Integer(integer).big();
    let text = match i128::try_from(&*big) {
        Ok(narrow) if radix == 10 => itoa::Buffer::new().format(narrow).into(),
        _ => big.in_radix(radix as _).to_string(),
    };
    if radix == 10 && exceeds_limit(text.trim_start_matches('-').len()) { Err(too_many_digits("")) } else { Ok(text) }
}

/// Reads a `str` or a bytes-like object. Base 0 goes by the prefix, as a literal does.
pub fn parse(text: &Value, base: u32) -> PyResult {
    if let (10, Some(Ok(small))) = (base, text.exact().and_then(Str::as_ascii).map(str::parse)) {
        return Ok(Value::int(small));
    }
    if let Some(value) = parse_ascii(&ascii_numeral(text)?, base)? {
        return Ok(value);
    }
    let shown = match text.is_a::<Str>() {
        true => repr(text)?,
        false => repr(&Value::from(&*text.to::<crate::types::bytes::Buffer>()?.read()))?,
    };
    Err(value_error!("invalid literal for int() with base {base}: {}", shown.slice(0..shown.len().min(200))))
}

fn parse_ascii(text: &str, base: u32) -> PyResult<Option<Value>> {
    let (negative, text) = split_sign(text);
    let announced = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 0,
    };
    let (radix, digits) = match base {
        _ if announced != 0 && (base == 0 || base == announced) => {
            (announced, text[2..].strip_prefix('_').unwrap_or(&text[2..]))
        }
        0 if text.starts_with('0') && text.bytes().any(|byte| !b"0_".contains(&byte)) => return Ok(None),
        0 => (10, text),
        _ => (base, text),
    };
    let is_digit = |byte: u8| char::from(byte).is_digit(radix);
    let Some(digits) =
        without_underscores(digits, is_digit).filter(|digits| !digits.is_empty() && digits.bytes().all(is_digit))
    else {
        return Ok(None);
    };
    if let Ok(small) = i64::from_str_radix(&digits, radix) {
        return Ok(Some(Value::int(if negative { -small } else { small })));
    }
    if !radix.is_power_of_two() && exceeds_limit(digits.len()) {
        return Err(too_many_digits(&format!(": value has {} digits", digits.len())));
    }
    Ok(UBig::from_str_radix(&digits, radix as _)
        .ok()
        .map(IBig::from)
        .map(|size| if negative { -size } else { size }.into()))
}
