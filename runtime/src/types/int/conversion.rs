//! Between integers and floats or bytes.

use dashu_int::{IBig, Sign, UBig};

use super::{Integer, is_negative};
use crate::prelude::*;

/// Of the absolute value.
pub fn bit_length(integer: &Value) -> usize {
    if let Some(small) = integer.as_i64() {
        return (u64::BITS - small.unsigned_abs().leading_zeros()) as usize;
    }
    let big = Integer(integer).big();
    let words = big.as_sign_words().1;
    64 * words.len() - words.last().map_or(0, |top| top.leading_zeros() as usize)
}

/// The float nearest to `bits * 2**exponent`, or to a little more than that if `inexact`. It may be infinite.
pub fn round_to_f64(bits: u64, inexact: bool, exponent: i64) -> f64 {
    const LEAST_EXPONENT: i64 = -1074;
    if bits == 0 {
        return 0.0;
    }
    let (wide, exponent) = (
        u128::from(bits) << (bits.leading_zeros() + 1) | u128::from(inexact),
        exponent - i64::from(bits.leading_zeros()) - 1,
    );
    // `wide` has 65 bits, of which a normal float keeps 53.
    let dropped = (LEAST_EXPONENT - exponent).clamp(12, 100);
    let (kept, rest, half) = ((wide >> dropped) as u64, wide & ((1 << dropped) - 1), 1 << (dropped - 1));
    let mantissa = kept + u64::from(rest > half || rest == half && kept & 1 == 1);
    // The mantissa's leading one, and any carry, add to the exponent field.
    let field = (exponent + dropped - LEAST_EXPONENT).clamp(0, 0x7ff) as u64;
    f64::from_bits(((field << 52) + mantissa).min(f64::INFINITY.to_bits()))
}

pub fn to_f64(integer: &Value) -> PyResult<f64> {
    if let Some(small) = integer.as_i64() {
        return Ok(small as f64);
    }
    let big = Integer(integer).big();
    let (sign, words) = big.as_sign_words();
    let size = match *words {
        [ref rest @ .., next, top] => {
            let leading = (u128::from(top) << 64 | u128::from(next)) << top.leading_zeros();
            let inexact = leading as u64 != 0 || rest.iter().any(|&word| word != 0);
            round_to_f64((leading >> 64) as u64, inexact, bit_length(integer) as i64 - 64)
        }
        _ => words[0] as f64,
    };
    if size.is_infinite() {
        return Err(overflow_error!("int too large to convert to float"));
    }
    Ok(if sign == Sign::Negative { -size } else { size })
}

/// Rounds towards zero.
#[inline]
pub fn from_f64(number: f64) -> PyResult {
    if number.abs() < i64::MAX as f64 { Ok(Value::int(number as i64)) } else { from_large_f64(number) }
}

fn from_large_f64(number: f64) -> PyResult {
    if number.is_nan() {
        return Err(value_error!("cannot convert float NaN to integer"));
    }
    if number.is_infinite() {
        return Err(overflow_error!("cannot convert float infinity to integer"));
    }
    let (mantissa, exponent) = crate::types::float::decompose(number);
    let size = IBig::from(mantissa) << exponent as usize;
    Ok(if number < 0.0 { -size } else { size }.into())
}

pub fn from_bytes(bytes: &[u8], little_endian: bool, signed: bool) -> Value {
    let top = if little_endian { bytes.last() } else { bytes.first() };
    let negative = signed && top.is_some_and(|&top| top >= 0x80);
    if bytes.len() <= 8 {
        let (start, push) = (-i128::from(negative), |number: i128, &byte: &u8| number << 8 | i128::from(byte));
        return if little_endian { bytes.iter().rfold(start, push) } else { bytes.iter().fold(start, push) }.into();
    }
    let unsigned = IBig::from(if little_endian { UBig::from_le_bytes(bytes) } else { UBig::from_be_bytes(bytes) });
    if negative { unsigned - (IBig::ONE << (8 * bytes.len())) } else { unsigned }.into()
}

pub fn to_bytes(integer: &Value, bytes: &mut [u8], little_endian: bool, signed: bool) -> PyResult<()> {
    let negative = is_negative(integer);
    if negative && !signed {
        return Err(overflow_error!("can't convert negative int to unsigned"));
    }
    // In two's complement, a negative number is the inverse of one that is not.
    let (small, large);
    let magnitude: &[u8] = match integer.as_i64() {
        Some(number) => {
            small = if negative { !number } else { number }.to_le_bytes();
            &small[..small.iter().rposition(|&byte| byte != 0).map_or(0, |top| top + 1)]
        }
        None => {
            let big = Integer(integer).big();
            large = if negative { !&*big } else { big.into_owned() }.into_parts().1.to_le_bytes();
            &large
        }
    };
    if magnitude.len() + usize::from(signed && magnitude.last().is_some_and(|&top| top >= 0x80)) > bytes.len() {
        return Err(overflow_error!("int too big to convert"));
    }
    let (low, high) = bytes.split_at_mut(magnitude.len());
    low.copy_from_slice(magnitude);
    high.fill(0);
    if negative {
        bytes.iter_mut().for_each(|byte| *byte = !*byte);
    }
    if !little_endian {
        bytes.reverse();
    }
    Ok(())
}
