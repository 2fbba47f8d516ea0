//! ASCII and Latin-1.

use super::{Encoder, Errors, Fault};
use crate::prelude::*;

pub fn encode(text: &Str, errors: Errors, encoding: &str, limit: u32) -> PyResult<Vec<u8>> {
    let encoder = Encoder { encoding, errors, reason: &format!("ordinal not in range({limit})"), unit_size: 1 };
    encoder.run(text, Vec::new(), |code_point, output| {
        Ok((code_point < limit).then(|| output.push(code_point as u8)).is_some())
    })
}

pub fn decode_ascii(bytes: &[u8], at: usize, output: &mut StrBuilder) -> PyResult<Option<Fault>> {
    let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii()).count();
    output.push_latin1(&bytes[at..end]);
    Ok((end < bytes.len()).then(|| Fault::invalid(end..end + 1, "ordinal not in range(128)")))
}
