//! `hash`. Numbers and tuples hash as in CPython, because the order of a set shows it.

use dashu_int::IBig;

use crate::prelude::*;

/// A number's hash is its value modulo this prime.
pub const HASH_MODULUS: u64 = (1 << 61) - 1;
pub const HASH_OF_INFINITY: i64 = 314_159;

#[inline(always)]
pub fn hash(value: &Value) -> PyResult<i64> {
    match value.view() {
        View::Int(number) if number.unsigned_abs() < HASH_MODULUS => Ok(valid_hash(number)),
        View::Str(string) => Ok(string.hash()),
        View::Tuple(tuple) => hash_items(tuple),
        _ => hash_object(value),
    }
}

fn hash_object(value: &Value) -> PyResult<i64> {
    super::plain_hash_of_object(value, 0).map_or_else(|| call_hash_method(value), Ok)
}

pub(super) fn hash_scalar(value: &Value) -> Option<i64> {
    Some(match value.view() {
        View::None => hash_identity(value),
        View::Int(number) => signed_hash(number.unsigned_abs() % HASH_MODULUS, number < 0),
        View::Bool(truth) => truth.into(),
        View::HighInt(number) => (number % HASH_MODULUS) as i64,
        View::BigInt(number) => hash_bigint(number),
        View::Float(number) => hash_float(number),
        View::Bytes(bytes) => bytes.hash(),
        _ => return None,
    })
}

#[inline(never)]
fn call_hash_method(value: &Value) -> PyResult<i64> {
    let method = value.class().special(Special::Hash).filter(|method| !method.is_none());
    let result = invoke(&method.ok_or_else(|| type_error!("unhashable type: '{}'", value.type_name()))?, args![value])?;
    match result.as_i64() {
        Some(hash) => Ok(valid_hash(hash)),
        None if result.is_int() => hash(result.base()),
        None => Err(type_error!("__hash__ method should return an integer")),
    }
}

/// CPython keeps -1 for errors.
#[inline]
pub fn valid_hash(hash: i64) -> i64 {
    if hash == -1 { -2 } else { hash }
}

fn signed_hash(residue: u64, is_negative: bool) -> i64 {
    valid_hash(if is_negative { -(residue as i64) } else { residue as i64 })
}

pub fn hash_bigint(number: &IBig) -> i64 {
    let (sign, words) = number.as_sign_words();
    let fold = |residue: u64, &word| ((u128::from(residue) << 64 | u128::from(word)) % u128::from(HASH_MODULUS)) as u64;
    signed_hash(words.iter().rev().fold(0, fold), sign == dashu_int::Sign::Negative)
}

pub fn hash_float(number: f64) -> i64 {
    let bits = number.to_bits();
    let (exponent, fraction) = ((bits >> 52 & 0x7ff) as i64, bits & ((1 << 52) - 1));
    let mantissa = match exponent {
        0x7ff if fraction == 0 => return signed_hash(HASH_OF_INFINITY as u64, number < 0.0),
        // A NaN hashes by its identity.
        0x7ff => return hash_identity(&number.into()),
        0 => fraction << 1,
        _ => fraction | 1 << 52,
    };
    // Modulo this prime, doubling is a rotation of 61 bits.
    let rotation = (exponent - 1075).rem_euclid(61);
    signed_hash(mantissa << rotation & HASH_MODULUS | mantissa >> (61 - rotation), number < 0.0)
}

/// `object.__hash__`.
pub fn hash_identity(value: &Value) -> i64 {
    valid_hash((value.id() as u64).rotate_right(4) as i64)
}

/// The hash of a tuple of these.
#[inline(never)]
pub fn hash_items(items: &[Value]) -> PyResult<i64> {
    combine_hashes(items, hash)
}

/// A simplified xxHash.
#[inline(always)]
pub(crate) fn combine_hashes<T, E>(items: &[T], hash: impl Fn(&T) -> Result<i64, E>) -> Result<i64, E> {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    let mut state = PRIMES[2];
    for item in items {
        state =
            state.wrapping_add((hash(item)? as u64).wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0]);
    }
    let hash = state.wrapping_add(items.len() as u64 ^ PRIMES[2] ^ 3_527_539) as i64;
    Ok(if hash == -1 { 1_546_275_796 } else { hash })
}
