//! Base 64, with CPython's leniency and its messages.

use nilpy_runtime::prelude::*;

use super::BinasciiError;

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub fn digit_value(digit: u8) -> Option<u8> {
    const VALUES: [Option<u8>; 256] = {
        let (mut values, mut value) = ([None; 256], 0);
        while value < DIGITS.len() {
            values[DIGITS[value] as usize] = Some(value as u8);
            value += 1;
        }
        values
    };
    VALUES[usize::from(digit)]
}

/// Up to three bytes as four sextets.
#[inline]
pub fn sextets(group: &[u8]) -> [u8; 4] {
    let bits = (0..3).fold(0, |bits, at| bits << 8 | u32::from(group.get(at).copied().unwrap_or(0)));
    [18, 12, 6, 0].map(|shift| (bits >> shift) as u8 & 63)
}

pub fn join_sextets(sextets: impl Iterator<Item = u8>) -> impl Iterator<Item = u8> {
    let (mut bits, mut count) = (0u16, 0);
    sextets.filter_map(move |sextet| {
        (bits, count) = (bits << 6 | u16::from(sextet), count + 6);
        count = u8::checked_sub(count, 8)?;
        Some((bits >> count) as u8)
    })
}

pub fn encode(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len() / 3 * 4 + 5);
    bytes.chunks(3).for_each(|group| text.extend(sextets(group).map(|sextet| DIGITS[usize::from(sextet)])));
    text.iter_mut().rev().take((3 - bytes.len() % 3) % 3).for_each(|digit| *digit = b'=');
    text
}

pub fn decode(text: &[u8], is_strict: bool) -> PyResult<Vec<u8>> {
    let refuse = |problem| Err(error!(BinasciiError, "{problem}"));
    if is_strict && text.first() == Some(&b'=') {
        return refuse("Leading padding not allowed");
    }
    let (mut values, mut pads, mut is_padded) = (Vec::with_capacity(text.len()), 0, false);
    for (at, &digit) in text.iter().enumerate() {
        match digit_value(digit) {
            Some(_) if is_strict && is_padded => return refuse("Discontinuous padding not allowed"),
            Some(value) => {
                values.push(value);
                pads = 0;
            }
            None if digit == b'=' => {
                (is_padded, pads) = (true, pads + usize::from(values.len() % 4 >= 2));
                if values.len() % 4 + pads >= 4 {
                    return if is_strict && at + 1 < text.len() {
                        refuse("Excess data after padding")
                    } else {
                        Ok(join_sextets(values.into_iter()).collect())
                    };
                }
            }
            None if is_strict => return refuse("Only base64 data is allowed"),
            None => {}
        }
    }
    match values.len() % 4 {
        0 => Ok(join_sextets(values.into_iter()).collect()),
        1 => Err(error!(
            BinasciiError,
            "Invalid base64-encoded string: number of data characters ({}) cannot be 1 more than a multiple of 4",
            values.len()
        )),
        _ => refuse("Incorrect padding"),
    }
}
