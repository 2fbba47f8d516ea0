//! Where Python's arithmetic on floats is more than the processor's.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::digits::{fixed, scaled};
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::int;

/// Gives `NotImplemented` for an operator that floats lack.
#[inline]
pub fn arithmetic(op: BinaryOp, left: f64, right: f64) -> PyResult {
    let by_zero = |what| error!(ZeroDivisionError, "{what}");
    Ok(Value::float(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide if right == 0.0 => return Err(by_zero("float division by zero")),
        BinaryOp::Divide => left / right,
        BinaryOp::FloorDivide => {
            divide_with_remainder(left, right).ok_or_else(|| by_zero("float floor division by zero"))?.0
        }
        BinaryOp::Modulo => divide_with_remainder(left, right).ok_or_else(|| by_zero("float modulo"))?.1,
        BinaryOp::Power => return power(left, right),
        _ => return Ok(Value::NOT_IMPLEMENTED),
    }))
}

/// None for a divisor of zero. The remainder has the divisor's sign.
#[inline]
pub fn divide_with_remainder(left: f64, right: f64) -> Option<(f64, f64)> {
    if right == 0.0 {
        return None;
    }
    let mut remainder = left % right;
    let mut quotient = (left - remainder) / right;
    if remainder == 0.0 {
        remainder = 0f64.copysign(right);
    } else if (remainder < 0.0) != (right < 0.0) {
        (quotient, remainder) = (quotient - 1.0, remainder + right);
    }
    // The quotient is a whole number but for rounding.
    let whole = quotient.floor() + if quotient - quotient.floor() > 0.5 { 1.0 } else { 0.0 };
    Some((if quotient == 0.0 { 0f64.copysign(left / right) } else { whole }, remainder))
}

/// What C's `pow` gives. It errs by under 0.52 of a unit in the last place, so where the true square or square root is
/// within 0.47 of a float, it must give that float.
#[inline]
pub fn real_power(base: f64, exponent: f64) -> f64 {
    let margin = |result: f64| 0.47 * (result - result.next_down());
    if exponent == 2.0 && (1e-30..1e30).contains(&base.abs()) {
        let square = base * base;
        if error_of_square(base).abs() < margin(square) {
            return square;
        }
    } else if exponent == 0.5 && (1e-60..1e60).contains(&base) {
        let root = base.sqrt();
        if (base - root * root - error_of_square(root)).abs() < 2.0 * root * margin(root) {
            return root;
        }
    }
    base.powf(exponent)
}

/// Exactly what rounding `x * x` loses, by Dekker's splitting into halves.
#[inline]
fn error_of_square(x: f64) -> f64 {
    let scaled = x * f64::from((1 << 27) + 1);
    let high = scaled - (scaled - x);
    let low = x - high;
    high * high - x * x + 2.0 * high * low + low * low
}

fn power(base: f64, exponent: f64) -> PyResult {
    let result = real_power(base, exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(Value::float(result))
    } else if base == 0.0 {
        Err(error!(ZeroDivisionError, "0.0 cannot be raised to a negative power"))
    } else if result.is_nan() {
        Complex::from(base).power(exponent.into()).map(Value::from)
    } else {
        Err(exceptions::OverflowError::raise(&[libc::ERANGE.into(), "Numerical result out of range".into()]))
    }
}

/// Exact, however large the integer.
pub fn compare_with_int(number: f64, integer: &Value) -> Option<Ordering> {
    match integer.as_i64() {
        Some(small) if small.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => number.partial_cmp(&(small as f64)),
        _ if !number.is_finite() => number.partial_cmp(&0.0),
        // A float with a fraction is too small to tie with this integer.
        _ => Some(int::compare_ints(&int::from_f64(number).ok()?, integer.base())),
    }
}

/// Rounds the exact value to a number of decimal places, half to even.
pub fn round(number: f64, places: i64) -> PyResult<f64> {
    let size = match places {
        _ if !number.is_finite() => return Ok(number),
        324.. => return Ok(number),
        0.. => match scaled(number, places as usize).filter(|&digits| digits < 1 << f64::MANTISSA_DIGITS) {
            Some(digits) => digits as f64 / 10u64.pow(places as u32) as f64,
            None => fixed(number, places as usize).parse().expect("it is a numeral"),
        },
        ..-308 => 0.0,
        _ => {
            // Doubled, so that one odd half can stand for any fraction.
            let doubled = to_bigint(&int::from_f64(number.abs())?)? * 2u8 + u8::from(number.fract() != 0.0);
            let rounded = int::round_to_multiple(&doubled, &(IBig::from(10).pow(-places as usize) * 2u8)) / 2u8;
            int::to_f64(&rounded.into()).map_err(|_| overflow_error!("rounded value too large to represent"))?
        }
    };
    Ok(size.copysign(number))
}
