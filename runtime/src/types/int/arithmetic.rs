//! Arithmetic on integers of any size. What fits 128 bits never touches the big-number library.

use std::cmp::Ordering;

use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, DivRem, RemEuclid, UnsignedAbs};
use dashu_int::{IBig, Sign};

use super::{Integer, bit_length, round_to_f64, to_f64};
use crate::exceptions::memory_error;
use crate::prelude::*;
use crate::types::float;

/// A result of more bits is a `MemoryError`, since the library would abort if it could not allocate them.
const MOST_BITS: u128 = 1 << 34;

#[inline(always)]
fn narrow(value: &Value) -> Option<i128> {
    match value.view() {
        View::Int(number) => Some(number.into()),
        View::Bool(truth) => Some(truth.into()),
        View::HighInt(number) => Some(number.into()),
        View::BigInt(number) => i128::try_from(&**number).ok(),
        _ => None,
    }
}

pub fn is_negative(integer: &Value) -> bool {
    match integer.base().view() {
        View::Int(number) => number < 0,
        View::BigInt(number) => number.sign() == Sign::Negative,
        _ => false,
    }
}

pub fn compare_ints(left: &Value, right: &Value) -> Ordering {
    match (narrow(left), narrow(right)) {
        (Some(left), Some(right)) => left.cmp(&right),
        _ => Integer(left).big().cmp(&Integer(right).big()),
    }
}

/// Any operator but `@`, on two integers that are not of a subclass. A `bool` counts as an `int`.
#[inline]
pub fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> PyResult {
    if let (Some(left), Some(right)) = (narrow(left), narrow(right))
        && let Some(result) = narrow_arithmetic(op, left, right)
    {
        return Ok(result);
    }
    wide_arithmetic(op, Integer(left), Integer(right))
}

#[inline(always)]
fn narrow_arithmetic(op: BinaryOp, left: i128, right: i128) -> Option<Value> {
    let is_exact_float = |number: i128| number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
    Some(Value::from(match op {
        BinaryOp::Add => left.checked_add(right)?,
        BinaryOp::Subtract => left.checked_sub(right)?,
        BinaryOp::Multiply => left.checked_mul(right)?,
        BinaryOp::FloorDivide => narrow_division(left, right)?.0,
        BinaryOp::Modulo => narrow_division(left, right)?.1,
        BinaryOp::Divide if right != 0 && is_exact_float(left) && is_exact_float(right) => {
            return Some(Value::float(left as i64 as f64 / right as i64 as f64));
        }
        BinaryOp::Power => left.checked_pow(right.try_into().ok()?)?,
        BinaryOp::ShiftLeft if (0..128).contains(&right) && left << right >> right == left => left << right,
        BinaryOp::ShiftRight if right >= 0 => left >> right.min(127),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    }))
}

#[inline]
fn narrow_division(left: i128, right: i128) -> Option<(i128, i128)> {
    let quotient = match (u64::try_from(left), u64::try_from(right)) {
        (Ok(left), Ok(right)) => left.checked_div(right)?.into(),
        _ => left.checked_div(right)?,
    };
    let remainder = left - quotient * right;
    Some(if remainder != 0 && (remainder < 0) != (right < 0) {
        (quotient - 1, remainder + right)
    } else {
        (quotient, remainder)
    })
}

#[inline(never)]
fn wide_arithmetic(op: BinaryOp, left: Integer, right: Integer) -> PyResult {
    match (op, left.0.as_i64(), right.0.as_i64()) {
        (BinaryOp::Add | BinaryOp::Subtract, _, Some(0)) | (BinaryOp::Multiply, _, Some(1)) => return Ok(left.exact()),
        (BinaryOp::Add, Some(0), _) | (BinaryOp::Multiply, Some(1), _) => return Ok(right.exact()),
        _ => {}
    }
    let (a, b) = (&*left.big(), &*right.big());
    Ok(Value::from(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::FloorDivide if let Some(quotient) = small_quotient(a, b) => return Ok(quotient.into()),
        BinaryOp::FloorDivide => wide_division(a, b)?.0,
        BinaryOp::Modulo if b.is_zero() => return Err(error!(ZeroDivisionError, "integer modulo by zero")),
        BinaryOp::Modulo => match a % b {
            remainder if !remainder.is_zero() && remainder.sign() != b.sign() => remainder + b,
            remainder => remainder,
        },
        BinaryOp::Divide => return true_division(a, b).map(Value::float),
        BinaryOp::Power => return power(left, right),
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if b.sign() == Sign::Negative => {
            return Err(value_error!("negative shift count"));
        }
        BinaryOp::ShiftLeft => match u128::try_from(b) {
            _ if a.is_zero() => IBig::ZERO,
            Ok(count @ ..MOST_BITS) => a << count as usize,
            Ok(count) if count < 15 << 62 => return Err(memory_error()),
            _ => return Err(overflow_error!("too many digits in integer")),
        },
        BinaryOp::ShiftRight => a >> usize::try_from(b).unwrap_or(usize::MAX).min(a.bit_len() + 1),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::MatrixMultiply => return Ok(Value::NOT_IMPLEMENTED),
    }))
}

/// The quotient of two long positive numbers of about the same length, if their leading words settle it.
fn small_quotient(left: &IBig, right: &IBig) -> Option<u64> {
    let ((Sign::Positive, top), (Sign::Positive, bottom @ [_, _, ..])) = (left.as_sign_words(), right.as_sign_words())
    else {
        return None;
    };
    // Both are cut at the same bit, so that the longer keeps 127.
    let cut = left.bit_len().max(right.bit_len()).checked_sub(127)?;
    let leading = |words: &[u64]| {
        let word = |at: usize| u128::from(words.get(cut / 64 + at).copied().unwrap_or(0));
        (word(1) << 64 | word(0)) >> (cut % 64) | word(2) << 64 << (64 - cut % 64)
    };
    let (top, bottom) = (leading(top), leading(bottom));
    let (least, most) = (top / (bottom + 1), (top + 1).checked_div(bottom)?);
    u64::try_from(least).ok().filter(|_| least == most)
}

fn wide_division(left: &IBig, right: &IBig) -> PyResult<(IBig, IBig)> {
    if right.is_zero() {
        return Err(error!(ZeroDivisionError, "integer division or modulo by zero"));
    }
    let (quotient, remainder) = left.div_rem(right);
    let rounded_up = !remainder.is_zero() && remainder.sign() != right.sign();
    Ok(if rounded_up { (quotient - 1, remainder + right) } else { (quotient, remainder) })
}

pub fn divide_with_remainder(left: Integer, right: Integer) -> PyResult<(Value, Value)> {
    match narrow(left.0).zip(narrow(right.0)).and_then(|(left, right)| narrow_division(left, right)) {
        Some((quotient, remainder)) => Ok((quotient.into(), remainder.into())),
        None => {
            wide_division(&left.big(), &right.big()).map(|(quotient, remainder)| (quotient.into(), remainder.into()))
        }
    }
}

/// Correctly rounded, through a quotient with a few more bits than a float has.
fn true_division(left: &IBig, right: &IBig) -> PyResult<f64> {
    if right.is_zero() {
        return Err(error!(ZeroDivisionError, "division by zero"));
    }
    let (top, bottom) = (left.unsigned_abs(), right.unsigned_abs());
    let scale = top.bit_len() as i64 - bottom.bit_len() as i64 - 60;
    let (quotient, remainder) =
        if scale < 0 { (top << -scale as usize).div_rem(bottom) } else { top.div_rem(bottom << scale as usize) };
    let size = round_to_f64(quotient.try_into().expect("it has at most 61 bits"), !remainder.is_zero(), scale);
    if size.is_infinite() {
        return Err(overflow_error!("integer division result too large for a float"));
    }
    Ok(if left.sign() == right.sign() { size } else { -size })
}

fn power(base: Integer, exponent: Integer) -> PyResult {
    if is_negative(exponent.0) {
        return float::arithmetic(BinaryOp::Power, to_f64(base.0)?, to_f64(exponent.0)?);
    }
    match (base.0.as_i64(), exponent.0.as_i64()) {
        (Some(unit @ -1..=1), _) => Ok(Value::int(if exponent.big().bit(0) { unit } else { unit * unit })),
        (_, Some(count)) if count as u128 * (bit_length(base.0) as u128) < MOST_BITS => {
            Ok(base.big().pow(count as usize).into())
        }
        _ => Err(memory_error()),
    }
}

pub fn modular_power(base: Integer, exponent: Integer, modulus: Integer) -> PyResult {
    if let (Some(base), Some(exponent @ 0..), Some(modulus @ 1..)) =
        (base.0.as_i64(), exponent.0.as_i64(), modulus.0.as_i64())
    {
        return Ok(word_power(base.rem_euclid(modulus) as u64, exponent as u64, modulus as u64).into());
    }
    let (exponent, modulus) = (&*exponent.big(), &*modulus.big());
    if modulus.is_zero() {
        return Err(value_error!("pow() 3rd argument cannot be 0"));
    }
    if modulus.unsigned_abs().is_one() {
        return Ok(Value::int(0));
    }
    let ring = ConstDivisor::new(modulus.unsigned_abs());
    // The library's own reduction fails on some operands of two words.
    let mut base = ring.reduce((&*base.big()).rem_euclid(modulus));
    if exponent.sign() == Sign::Negative {
        base = base.inv().ok_or_else(|| value_error!("base is not invertible for the given modulus"))?;
    }
    let residue = IBig::from(base.pow(&exponent.unsigned_abs()).residue());
    Ok(if modulus.sign() == Sign::Negative && !residue.is_zero() { residue + modulus } else { residue }.into())
}

fn word_power(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let multiply = |a: u64, b: u64| match a.checked_mul(b) {
        Some(product) => product % modulus,
        None => (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64,
    };
    let mut result = 1 % modulus;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = multiply(result, base);
        }
        (base, exponent) = (multiply(base, base), exponent >> 1);
    }
    result
}

/// The nearest multiple of a positive step; the even one of two.
pub fn round_to_multiple(number: &IBig, step: &IBig) -> IBig {
    let (quotient, remainder) = wide_division(number, step).expect("the step is not zero");
    let rounds_up =
        (remainder * 2u8).cmp(step).then(if quotient.bit(0) { Ordering::Greater } else { Ordering::Less }).is_gt();
    (quotient + u8::from(rounds_up)) * step
}
