//! `float.hex` and `float.fromhex`.

use super::{decompose, parse_ascii, with_repr};
use crate::prelude::*;
use crate::types::int::round_to_f64;
use crate::types::text::numeral::{split_sign, trim};

pub fn to_hex(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    match decompose(number) {
        _ if !number.is_finite() => with_repr(number, str::to_owned),
        (0, _) => format!("{sign}0x0.0p+0"),
        (mantissa, exponent) => {
            format!("{sign}0x{}.{:013x}p{:+}", mantissa >> 52, mantissa & ((1 << 52) - 1), exponent + 52)
        }
    }
}

pub fn from_hex(text: &str) -> PyResult<f64> {
    let text = trim(text).to_ascii_lowercase();
    let (negative, size) = split_sign(&text);
    let size = match size {
        "inf" | "infinity" | "nan" => parse_ascii(size),
        _ => match parse_size(size) {
            Some(f64::INFINITY) => return Err(overflow_error!("hexadecimal value too large to represent as a float")),
            size => size,
        },
    };
    size.map(|size| if negative { -size } else { size })
        .ok_or_else(|| value_error!("invalid hexadecimal floating-point string"))
}

fn parse_size(text: &str) -> Option<f64> {
    let text = text.strip_prefix("0x").unwrap_or(text);
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (is_negative, exponent) = split_sign(exponent);
    if exponent.is_empty() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let exponent = exponent
        .chars()
        .try_fold(0, |sum: i64, digit| Some((sum * 10 + i64::from(digit.to_digit(10)?)).min(1 << 50)))?;
    let mut exponent = if is_negative { -exponent } else { exponent } - 4 * fraction.len() as i64;
    let (mut bits, mut inexact) = (0u64, false);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = digit.to_digit(16)?;
        if bits >> 60 == 0 {
            bits = bits << 4 | u64::from(digit);
        } else {
            (exponent, inexact) = (exponent + 4, inexact || digit != 0);
        }
    }
    Some(round_to_f64(bits, inexact, exponent))
}
