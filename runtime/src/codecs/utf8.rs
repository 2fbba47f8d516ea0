//! UTF-8.

use super::handlers::SURROGATES;
use super::{Encoder, Errors, Fault};
use crate::prelude::*;

/// Encodes even a surrogate.
#[inline]
pub fn push(code_point: u32, output: &mut Vec<u8>) {
    let tail = |shift: u32| 0x80 | (code_point >> shift) as u8 & 0x3f;
    match code_point {
        ..0x80 => output.push(code_point as u8),
        0x80..0x800 => output.extend([0xc0 | (code_point >> 6) as u8, tail(0)]),
        0x800..0x1_0000 => output.extend([0xe0 | (code_point >> 12) as u8, tail(6), tail(0)]),
        _ => output.extend([0xf0 | (code_point >> 18) as u8, tail(12), tail(6), tail(0)]),
    }
}

pub fn encode(text: &Str, errors: Errors) -> PyResult<Vec<u8>> {
    let encoder = Encoder { encoding: "utf-8", errors, reason: "surrogates not allowed", unit_size: 1 };
    encoder.run(text, Vec::new(), |code_point, output| {
        Ok((!SURROGATES.contains(&code_point)).then(|| push(code_point, output)).is_some())
    })
}

pub fn decode(bytes: &[u8], at: usize, output: &mut StrBuilder) -> PyResult<Option<Fault>> {
    let Some(chunk) = bytes[at..].utf8_chunks().next() else { return Ok(None) };
    output.push_text(chunk.valid());
    let start = at + chunk.valid().len();
    let range = start..start + chunk.invalid().len();
    Ok(Some(match bytes[start..] {
        [] => return Ok(None),
        [0x80..0xc2 | 0xf5..=0xff, ..] => Fault::invalid(range, "invalid start byte"),
        _ if range.end == bytes.len() => Fault::incomplete(range, "unexpected end of data"),
        // `surrogatepass` may accept this once it is whole.
        [0xed, 0xa0..0xc0] => Fault::incomplete(range, "invalid continuation byte"),
        _ => Fault::invalid(range, "invalid continuation byte"),
    }))
}
