//! What the parsers of `int`, `float` and `complex` share.

use std::borrow::Cow;

use crate::prelude::*;
use crate::types::bytes::Buffer;
use crate::unicode::{self, Property};

/// The text of a `str` or a bytes-like object, trimmed, with any script's digits and spaces as ASCII.
pub fn ascii_numeral(value: &Value) -> PyResult<Cow<'_, str>> {
    let translate = |code_point: u32| match code_point {
        ..0x80 => char::from(code_point as u8),
        _ if unicode::has(code_point, Property::Space) => ' ',
        _ => unicode::decimal(code_point).map_or('?', |digit| char::from(b'0' + digit)),
    };
    let text: String = match value.downcast::<Str>() {
        Some(string) => match string.as_ascii() {
            Some(text) => return Ok(trim(text).into()),
            None => string.code_points().map(translate).collect(),
        },
        None => value.to::<Buffer>()?.read().iter().map(|&byte| char::from(byte.min(0x7f))).collect(),
    };
    Ok(trim(&text).to_owned().into())
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|character| matches!(character, ' ' | '\t'..='\r'))
}

/// Whether there is a minus sign, and what follows any sign.
pub fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// None unless each underscore is between two digits.
pub fn without_underscores(text: &str, is_digit: impl Fn(u8) -> bool) -> Option<Cow<'_, str>> {
    let bytes = text.as_bytes();
    if !bytes.contains(&b'_') {
        return Some(text.into());
    }
    let has_digit = |at: usize| bytes.get(at).is_some_and(|&byte| is_digit(byte));
    let is_placed = |(at, _)| has_digit(usize::wrapping_sub(at, 1)) && has_digit(at + 1);
    text.match_indices('_').all(is_placed).then(|| text.replace('_', "").into())
}
