//! `float`.

mod arithmetic;
mod digits;
mod hex;

use dashu_int::IBig;

pub use self::arithmetic::{arithmetic, compare_with_int, divide_with_remainder, real_power, round};
pub use self::digits::{decompose, fixed, parse_ascii, scientific, shortest, with_repr};
use super::int;
use super::text::numeral::{ascii_numeral, without_underscores};
use crate::format;
use crate::prelude::*;
use crate::types::bytes::Buffer;

/// An operand of float arithmetic: a `float` or an `int`.
#[derive(Clone, Copy)]
pub struct Real(pub f64);

impl FromArg<'_> for Real {
    #[inline]
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value.as_float() {
            None if value.is_int() => int::to_f64(value).map(|number| Some(Self(number))),
            number => Ok(number.map(Self)),
        }
    }
}

/// A float that the program has just made, so that a NaN is like no other.
pub fn fresh(number: f64) -> Value {
    if number.is_nan() { Value::fresh_nan(number.is_sign_negative()) } else { Value::float(number) }
}

/// `float(value)`.
pub fn to_float_value(value: &Value) -> PyResult {
    match value.view() {
        View::Float(_) => Ok(value.clone()),
        View::Int(number) => Ok(Value::float(number as f64)),
        View::Str(_) => parse(value),
        _ if value.class().has_special(Special::Float) || has_index(value) => {
            call_float_method(value).map(Value::float)
        }
        _ if value.is_a::<Str>() || Buffer::is_supported_by(value) => parse(value),
        _ => Err(type_error!("float() argument must be a string or a real number, not '{}'", value.type_name())),
    }
}

fn parse(text: &Value) -> PyResult {
    if let Some(number) = text.exact().and_then(Str::as_ascii).and_then(parse_ascii) {
        return Ok(fresh(number));
    }
    match without_underscores(&ascii_numeral(text)?, |byte| byte.is_ascii_digit()).and_then(|text| parse_ascii(&text)) {
        Some(number) => Ok(fresh(number)),
        None => Err(value_error!("could not convert string to float: {}", repr(text)?)),
    }
}

pub struct Float;

macro_rules! operators {
    ($($name:ident $op:ident)+) => {
        #[methods(OPERATORS)]
        impl Float {$(
            #[reflected]
            fn $name(left: Real, right: Real) -> PyResult {
                arithmetic(BinaryOp::$op, left.0, right.0)
            }
        )+}
    };
}

operators! { __add__ Add __sub__ Subtract __mul__ Multiply __truediv__ Divide __floordiv__ FloorDivide __mod__ Modulo }

#[class("float", builtin, subclassable, match_self, include(OPERATORS))]
impl Float {
    fn __new__(x: Option<&Value>) -> PyResult {
        x.map_or(Ok(Value::float(0.0)), to_float_value)
    }

    fn __repr__(this: f64) -> Value {
        with_repr(this, |text| text.into())
    }

    fn __format__(this: &Value, format_spec: &Str) -> PyResult {
        format::with_spec(this, format_spec, |text, spec| text.push_float(this.to()?, spec))
    }

    fn __hash__(this: &Value) -> PyResult<i64> {
        let number: f64 = this.to()?;
        Ok(if number.is_nan() { hash_identity(this) } else { hash_float(number) })
    }

    fn __compare__(this: f64, other: &Value, op: CompareOp) -> Value {
        let order = match other.as_float() {
            Some(other) => this.partial_cmp(&other),
            None if other.is_int() => compare_with_int(this, other),
            None => return Value::NOT_IMPLEMENTED,
        };
        op.holds_partially(order).into()
    }

    fn __bool__(this: f64) -> bool {
        this != 0.0
    }

    #[reflected]
    fn __divmod__(left: Real, right: Real) -> PyResult<(f64, f64)> {
        divide_with_remainder(left.0, right.0).ok_or_else(|| error!(ZeroDivisionError, "float divmod()"))
    }

    #[reflected]
    fn __pow__(base: Real, exponent: Real, #[none] modulus: Option<&Value>) -> PyResult {
        match modulus {
            Some(_) => Err(type_error!("pow() 3rd argument not allowed unless all arguments are integers")),
            None => arithmetic(BinaryOp::Power, base.0, exponent.0),
        }
    }

    fn __neg__(this: f64) -> f64 {
        -this
    }

    fn __abs__(this: f64) -> f64 {
        this.abs()
    }

    #[alias("__pos__")]
    fn __float__(this: f64) -> f64 {
        this
    }

    #[alias("__trunc__")]
    fn __int__(this: f64) -> PyResult {
        int::from_f64(this)
    }

    fn __floor__(this: f64) -> PyResult {
        int::from_f64(this.floor())
    }

    fn __ceil__(this: f64) -> PyResult {
        int::from_f64(this.ceil())
    }

    fn __round__(this: f64, #[none] ndigits: Option<&Value>) -> PyResult {
        match ndigits {
            Some(digits) => round(this, to_clamped(digits)?).map(Value::float),
            None => int::from_f64(this.round_ties_even()),
        }
    }

    fn __getnewargs__(this: f64) -> Value {
        tuple![this]
    }

    #[classmethod]
    fn __getformat__(cls: &Class, typestr: &Str) -> PyResult<&'static str> {
        match cls {
            _ if typestr == "double" || typestr == "float" => Ok("IEEE, little-endian"),
            _ => Err(value_error!("__getformat__() argument 1 must be 'double' or 'float'")),
        }
    }

    fn conjugate(this: f64) -> f64 {
        this
    }

    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }

    fn as_integer_ratio(this: f64) -> PyResult<(IBig, IBig)> {
        if this.is_nan() {
            return Err(value_error!("cannot convert NaN to integer ratio"));
        }
        if this.is_infinite() {
            return Err(overflow_error!("cannot convert Infinity to integer ratio"));
        }
        let (mantissa, exponent) = decompose(this);
        let zeros = mantissa.trailing_zeros() % 64;
        let exponent = if mantissa == 0 { 0 } else { exponent + zeros as i32 };
        let numerator = IBig::from((mantissa >> zeros) as i64 * this.signum() as i64);
        Ok((numerator << exponent.max(0) as usize, IBig::ONE << (-exponent).max(0) as usize))
    }

    fn hex(this: f64) -> String {
        hex::to_hex(this)
    }

    #[classmethod]
    fn fromhex(cls: &Class, string: &Str) -> PyResult {
        let value = fresh(hex::from_hex(&string.to_str())?);
        if cls.is(Self::class()) { Ok(value) } else { call1(&cls.as_value(), &value) }
    }

    #[getter]
    fn real(this: f64) -> f64 {
        this
    }

    #[getter]
    fn imag(_: &Value) -> f64 {
        0.0
    }
}
