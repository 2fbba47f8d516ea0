//! `unicode_escape` and `raw_unicode_escape`.

use super::{Decoded, Decoder, Errors, Fault};
use crate::exceptions::{DeprecationWarning, KeyError};
use crate::execution::{import_module, warn};
use crate::prelude::*;

pub fn encode(text: &Str, is_raw: bool) -> Vec<u8> {
    let mut output = StrBuilder::with_capacity(text.len());
    for code_point in text.code_points() {
        let is_plain =
            if is_raw { code_point < 0x100 } else { (0x20..0x7f).contains(&code_point) && code_point != '\\'.into() };
        if is_plain { output.push(code_point) } else { output.push_escaped(code_point) }
    }
    output.as_latin1().unwrap_or_default().into()
}

/// The byte that a backslash and a letter stand for.
pub fn simple_escape(letter: u8) -> Option<u8> {
    b"\\'\"abfnrtv".iter().position(|&known| known == letter).map(|at| b"\\'\"\x07\x08\x0c\n\r\t\x0b"[at])
}

/// The value of up to `most` digits at the start, and how many there are.
pub fn leading_digits(bytes: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = bytes.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

/// Warns of an escape that Python keeps as it is, or of an octal one that is too large.
pub fn warn_of_escape(escape: &[u8]) -> PyResult<()> {
    let kind = if escape.len() > 1 { "octal " } else { "" };
    warn(DeprecationWarning::class(), &format!("invalid {kind}escape sequence '\\{}'", Str::from_units(escape)))
}

pub fn decode(bytes: &[u8], errors: Errors, is_final: bool, is_raw: bool) -> PyResult<Decoded> {
    let decoder = Decoder { encoding: if is_raw { "rawunicodeescape" } else { "unicodeescape" }, errors, is_final };
    let mut first_invalid = None;
    let decoded = decoder.run(bytes, 0, |bytes, mut at, output| {
        while let Some(start) = memchr::memchr(b'\\', &bytes[at..]).map(|found| at + found) {
            output.push_latin1(&bytes[at..start]);
            let read = match (bytes.get(start + 1), is_raw) {
                (None, _) if !(is_raw && is_final) => Err(Fault::incomplete(start..start + 1, "\\ at end of string")),
                (Some(b'u'), _) => numeric(bytes, start, 4, "truncated \\uXXXX escape"),
                (Some(b'U'), _) => numeric(bytes, start, 8, "truncated \\UXXXXXXXX escape"),
                (Some(b'x'), false) => numeric(bytes, start, 2, "truncated \\xXX escape"),
                (Some(b'N'), false) => named(bytes, start)?,
                (Some(b'\n'), false) => Ok((None, 2)),
                (Some(b'0'..=b'7'), false) => {
                    let (value, count) = leading_digits(&bytes[start + 1..], 8, 3);
                    first_invalid =
                        first_invalid.take().or_else(|| (value > 0o377).then(|| bytes[start + 1..][..count].to_vec()));
                    Ok((Some(value), 1 + count))
                }
                (Some(&letter), false) if let Some(byte) = simple_escape(letter) => Ok((Some(byte.into()), 2)),
                (letter, _) => {
                    first_invalid =
                        first_invalid.take().or_else(|| letter.filter(|_| !is_raw).map(|&letter| vec![letter]));
                    output.push('\\');
                    Ok((letter.map(|&letter| letter.into()), 1 + usize::from(letter.is_some())))
                }
            };
            match read {
                Ok((Some(0x11_0000..), length)) => {
                    let reason = if is_raw { "\\Uxxxxxxxx out of range" } else { "illegal Unicode character" };
                    return Ok(Some(Fault::invalid(start..start + length, reason)));
                }
                Ok((code_point, length)) => {
                    code_point.into_iter().for_each(|code_point| output.push(code_point));
                    at = start + length;
                }
                Err(fault) => return Ok(Some(fault)),
            }
        }
        output.push_latin1(&bytes[at..]);
        Ok(None)
    })?;
    first_invalid.map_or(Ok(()), |escape| warn_of_escape(&escape)).map(|()| decoded)
}

/// What an escape stands for, and its length.
type Escape = Result<(Option<u32>, usize), Fault>;

fn numeric(bytes: &[u8], start: usize, digits: usize, reason: &'static str) -> Escape {
    let (value, count) = leading_digits(&bytes[start + 2..], 16, digits);
    let end = start + 2 + count;
    if count == digits {
        Ok((Some(value), 2 + count))
    } else {
        Err(Fault { range: start..end, reason, is_incomplete: end == bytes.len() })
    }
}

fn named(bytes: &[u8], start: usize) -> PyResult<Escape> {
    const MALFORMED: &str = "malformed \\N character escape";
    let name = match &bytes[start + 2..] {
        [b'{', b'}', ..] => return Ok(Err(Fault::invalid(start..start + 3, MALFORMED))),
        [b'{', rest @ ..] if let Some(end) = memchr::memchr(b'}', rest) => &rest[..end],
        [] | [b'{', ..] => return Ok(Err(Fault::incomplete(start..bytes.len(), MALFORMED))),
        _ => return Ok(Err(Fault::invalid(start..start + 2, MALFORMED))),
    };
    let found = call_method(&import_module("unicodedata")?, name!("lookup"), &[Str::from_units(name).into()])
        .catch::<KeyError>()?;
    Ok(match found.as_ref().and_then(Value::exact::<Str>).filter(|found| found.len() == 1) {
        Some(found) => Ok((Some(found.at(0)), name.len() + 4)),
        None => Err(Fault::invalid(start..start + name.len() + 4, "unknown Unicode character name")),
    })
}
