//! The functions of `math` on integers.

use dashu_int::UBig;
use dashu_int::ops::{Gcd, SquareRoot, UnsignedAbs};
use nilpy_runtime::prelude::*;

use super::Math;

fn natural(value: &Value, complaint: &str) -> PyResult<UBig> {
    to_bigint(value)?.try_into().map_err(|_| value_error!("{complaint}"))
}

fn size(value: &Value) -> PyResult<UBig> {
    value.as_i64().map_or_else(|| Ok(to_bigint(value)?.unsigned_abs()), |small| Ok(small.unsigned_abs().into()))
}

fn gcd(a: UBig, b: UBig) -> UBig {
    if a.is_zero() { b } else { a.gcd(b) }
}

/// `top * (top - 1) * ...`, with that many factors. Halving keeps the multiplications balanced.
fn falling(top: &UBig, count: u64) -> UBig {
    match count {
        ..=8 => (0..count).fold(UBig::ONE, |product, step| product * (top - step)),
        _ => falling(top, count / 2) * falling(&(top - count / 2), count - count / 2),
    }
}

fn factor_count(count: &UBig, what: &str) -> PyResult<u64> {
    i64::try_from(count).map(|count| count as u64).map_err(|_| overflow_error!("{what} exceed {}", i64::MAX))
}

fn choice(n: &Value, k: &Value) -> PyResult<(UBig, UBig)> {
    let (n, k) = (index(n)?, index(k)?);
    Ok((natural(&n, "n must be a non-negative integer")?, natural(&k, "k must be a non-negative integer")?))
}

#[functions(FUNCTIONS)]
impl Math {
    fn gcd(integers: &[Value]) -> PyResult {
        match integers {
            [a, b] if let (Some(a @ 1..), Some(b)) = (a.as_i64(), b.as_i64()) => {
                Ok(a.unsigned_abs().gcd(b.unsigned_abs()).into())
            }
            _ => integers.iter().try_fold(UBig::ZERO, |so_far, next| Ok(gcd(so_far, size(next)?))).map(Value::from),
        }
    }

    fn lcm(integers: &[Value]) -> PyResult<UBig> {
        integers.iter().try_fold(UBig::ONE, |so_far, next| {
            let next = size(next)?;
            Ok(if next.is_zero() { next } else { &so_far / gcd(so_far.clone(), next.clone()) * next })
        })
    }

    fn isqrt(n: &Value) -> PyResult {
        match n.as_i64() {
            Some(small @ 0..) => Ok(small.isqrt().into()),
            _ => Ok(natural(n, "isqrt() argument must be nonnegative")?.sqrt().into()),
        }
    }

    fn factorial(n: &Value) -> PyResult<UBig> {
        let n = natural(n, "factorial() not defined for negative values")?;
        Ok(falling(&n, factor_count(&n, "factorial() argument should not")?))
    }

    fn perm(n: &Value, #[none] k: Option<&Value>) -> PyResult<UBig> {
        match k.map(|k| choice(n, k)).transpose()? {
            Some((n, k)) if k > n => Ok(UBig::ZERO),
            Some((n, k)) => Ok(falling(&n, factor_count(&k, "k must not")?)),
            None => Self::factorial(n),
        }
    }

    fn comb(n: &Value, k: &Value) -> PyResult<UBig> {
        let (n, k) = choice(n, k)?;
        if k > n {
            return Ok(UBig::ZERO);
        }
        let count = factor_count(&(&n - &k).min(k), "min(n - k, k) must not")?;
        let in_a_word = |n: u64| (0..count).try_fold(1u64, |ways, step| Some(ways.checked_mul(n - step)? / (step + 1)));
        let small = u64::try_from(&n).ok().and_then(in_a_word);
        Ok(small.map_or_else(|| falling(&n, count) / falling(&count.into(), count), UBig::from))
    }
}
