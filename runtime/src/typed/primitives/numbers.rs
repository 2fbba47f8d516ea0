//! Operators and arithmetic.

use super::{Lent, provide};
use crate::prelude::*;
use crate::process::out_of_memory;
use crate::protocols::plain_arithmetic;
use crate::types::{float, int};

provide! {
    Unary => unary_operator,
    Binary => binary_operator,
    InPlace => in_place_operator,
    Compare => comparison,
    IntegerBinary => integer_binary,
    Truth => truth_of,
    MultiplyModulo => multiply_modulo,
    DivideIntegers => divide_integers,
    UnsignedToDouble => unsigned_to_double,
    BitLength => bit_length,
    BitCount => bit_count,
    FloatModulo => float_modulo,
    FloatFloorDivide => float_floor_divide,
    Power => power,
    Hypotenuse => hypotenuse,
}

extern "C" fn unary_operator(op: UnaryOp, value: Lent) -> PyResult {
    unary(op, &value)
}

extern "C" fn binary_operator(op: BinaryOp, left: Lent, right: Lent) -> PyResult {
    binary(op, &left, &right)
}

extern "C" fn in_place_operator(op: BinaryOp, left: Lent, right: Lent) -> PyResult {
    in_place(op, &left, &right)
}

extern "C" fn comparison(op: CompareOp, left: Lent, right: Lent) -> PyResult {
    compare(op, &left, &right)
}

/// Guards have ruled out a zero divisor, and a shift that is negative or huge.
pub(in crate::typed) extern "C" fn integer_binary(op: BinaryOp, left: Lent, right: Lent) -> Value {
    plain_arithmetic(op, &left, &right)
        .unwrap_or_else(|| int::arithmetic(op, &left, &right).unwrap_or_else(|_| out_of_memory()))
}

extern "C" fn truth_of(value: Lent) -> PyResult {
    truth(&value).map(Value::bool)
}

extern "C" fn multiply_modulo(a: i64, b: i64, c: i64, modulus: i64) -> i64 {
    let whole = i128::from(a) * i128::from(b) + i128::from(c);
    let remainder = match u64::try_from(whole) {
        Ok(small) => (small % modulus.unsigned_abs()) as i64,
        Err(_) => whole.rem_euclid(modulus.into()) as i64,
    };
    if modulus < 0 && remainder != 0 { remainder + modulus } else { remainder }
}

extern "C" fn divide_integers(left: i64, right: i64) -> f64 {
    let quotient = int::arithmetic(BinaryOp::Divide, &left.into(), &right.into());
    quotient.ok().and_then(|quotient| quotient.as_float()).expect("the divisor is not zero")
}

extern "C" fn unsigned_to_double(value: u64) -> f64 {
    value as f64
}

extern "C" fn bit_length(magnitude: u64) -> u64 {
    (u64::BITS - magnitude.leading_zeros()).into()
}

extern "C" fn bit_count(magnitude: u64) -> u64 {
    magnitude.count_ones().into()
}

extern "C" fn float_modulo(left: f64, right: f64) -> f64 {
    float::divide_with_remainder(left, right).map_or(f64::NAN, |(_, remainder)| remainder)
}

extern "C" fn float_floor_divide(left: f64, right: f64) -> f64 {
    float::divide_with_remainder(left, right).map_or(f64::NAN, |(quotient, _)| quotient)
}

extern "C" fn power(base: f64, exponent: f64) -> f64 {
    float::real_power(base, exponent)
}

extern "C" fn hypotenuse(left: f64, right: f64) -> f64 {
    left.hypot(right)
}

macro_rules! functions_of_a_double {
    ($($primitive:ident => $method:ident,)*) => {
        $(extern "C" fn $method(value: f64) -> f64 {
            value.$method()
        })*
        provide! { $($primitive => $method,)* }
    };
}

functions_of_a_double! {
    Sine => sin,
    Cosine => cos,
    Tangent => tan,
    Exponential => exp,
    Logarithm => ln,
    ArcTangent => atan,
    HyperbolicTangent => tanh,
}
