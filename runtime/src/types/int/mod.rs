//! `int` and `bool`.

mod arithmetic;
mod conversion;
mod text;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

pub use self::arithmetic::{arithmetic, compare_ints, is_negative, round_to_multiple};
pub use self::conversion::{bit_length, from_bytes, from_f64, round_to_f64, to_bytes, to_f64};
pub use self::text::{MAX_STR_DIGITS, parse, to_radix};
use crate::exceptions::DeprecationWarning;
use crate::execution::warn;
use crate::format;
use crate::prelude::*;
use crate::types::bytes::{Buffer, to_byte_string};

/// An operand that is an `int`, with any subclass cut away.
#[derive(Clone, Copy)]
pub struct Integer<'a>(pub &'a Value);

impl<'a> FromArg<'a> for Integer<'a> {
    #[inline]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(value.is_int().then(|| Self(value.base())))
    }

    fn expected() -> String {
        "int".into()
    }
}

impl<'a> Integer<'a> {
    pub fn big(self) -> std::borrow::Cow<'a, IBig> {
        self.0.as_bigint().expect("it is an integer")
    }

    fn exact(self) -> Value {
        self.0.as_i64().map_or_else(|| self.0.clone(), Value::int)
    }
}

/// `int(value)`.
pub fn to_int(value: &Value) -> PyResult {
    match value.view() {
        View::Int(_) => return Ok(value.clone()),
        View::Float(number) => return from_f64(number),
        View::Str(_) => return parse(value, 10),
        _ => {}
    }
    if let Some(result) = call_special(Special::Int, args![value])? {
        if !result.is_int() {
            return Err(type_error!("__int__ returned non-int (type {})", result.type_name()));
        }
        if matches!(result.tag(), Tag::Bool | Tag::Instance) {
            warn_of_subclass_result("__int__", "int", &result)?;
        }
        return index(&result);
    }
    if has_index(value) {
        return index(value);
    }
    if let Some(truncate) = lookup_special(value, name!("__trunc__"))? {
        warn(DeprecationWarning::class(), "The delegation of int() to __trunc__ is deprecated.")?;
        let result = call(&truncate, &[])?;
        if !has_index(&result) {
            return Err(type_error!("__trunc__ returned non-Integral (type {})", result.type_name()));
        }
        return index(&result);
    }
    if value.is_a::<Str>() || Buffer::is_supported_by(value) {
        return parse(value, 10);
    }
    Err(type_error!(
        "int() argument must be a string, a bytes-like object or a real number, not '{}'",
        value.type_name()
    ))
}

fn is_little_endian(order: Option<&Str>) -> PyResult<bool> {
    match order {
        Some(order) if order == "little" => Ok(true),
        Some(order) if order != "big" => Err(value_error!("byteorder must be either 'little' or 'big'")),
        _ => Ok(false),
    }
}

pub struct Int;

macro_rules! operators {
    ($($name:ident $op:ident)+) => {
        #[methods(OPERATORS)]
        impl Int {$(
            #[reflected]
            fn $name(left: Integer, right: Integer) -> PyResult {
                arithmetic(BinaryOp::$op, left.0, right.0)
            }
        )+}
    };
}

operators! {
    __add__ Add __sub__ Subtract __mul__ Multiply __truediv__ Divide __floordiv__ FloorDivide __mod__ Modulo
    __lshift__ ShiftLeft __rshift__ ShiftRight __and__ And __or__ Or __xor__ Xor
}

#[class("int", builtin, subclassable, match_self, include(OPERATORS))]
impl Int {
    fn __new__(x: Option<&Value>, #[named] base: Option<&Value>) -> PyResult {
        match (x, base.map(to_clamped).transpose()?) {
            (None, None) => Ok(Value::int(0)),
            (None, _) => Err(type_error!("int() missing string argument")),
            (Some(x), None) => to_int(x),
            (Some(x), Some(base @ (0 | 2..=36))) => match x.base().tag() {
                Tag::Str | Tag::Bytes | Tag::ByteArray => parse(x, base as u32),
                _ => Err(type_error!("int() can't convert non-string with explicit base")),
            },
            _ => Err(value_error!("int() base must be >= 2 and <= 36, or 0")),
        }
    }

    fn __repr__(this: Integer) -> PyResult {
        match this.0.as_i64() {
            Some(small) => Ok(itoa::Buffer::new().format(small).into()),
            None => to_radix(this.0, 10).map(Value::from),
        }
    }

    fn __format__(this: &Value, format_spec: &Str) -> PyResult {
        format::with_spec(this, format_spec, |text, spec| text.push_int(this.base(), spec))
    }

    fn __hash__(this: Integer) -> PyResult<i64> {
        hash(this.0)
    }

    fn __compare__(this: Integer, other: Integer, op: CompareOp) -> bool {
        op.holds(compare_ints(this.0, other.0))
    }

    fn __bool__(this: Integer) -> bool {
        this.0.as_i64() != Some(0)
    }

    #[reflected]
    fn __divmod__(left: Integer, right: Integer) -> PyResult<(Value, Value)> {
        arithmetic::divide_with_remainder(left, right)
    }

    #[reflected]
    fn __pow__(base: Integer, exponent: Integer, #[none] modulus: Option<Integer>) -> PyResult {
        match modulus {
            Some(modulus) => arithmetic::modular_power(base, exponent, modulus),
            None => arithmetic(BinaryOp::Power, base.0, exponent.0),
        }
    }

    fn __neg__(this: Integer) -> PyResult {
        arithmetic(BinaryOp::Subtract, &Value::int(0), this.0)
    }

    fn __invert__(this: Integer) -> PyResult {
        arithmetic(BinaryOp::Subtract, &Value::int(-1), this.0)
    }

    fn __abs__(this: Integer) -> PyResult {
        if is_negative(this.0) { Self::__neg__(this) } else { Ok(this.exact()) }
    }

    #[alias("__index__")]
    #[alias("__pos__")]
    fn __int__(this: Integer) -> Value {
        this.exact()
    }

    #[alias("__trunc__")]
    #[alias("__floor__")]
    #[alias("__ceil__")]
    fn conjugate(this: Integer) -> Value {
        this.exact()
    }

    fn __float__(this: Integer) -> PyResult<f64> {
        to_f64(this.0)
    }

    fn __round__(this: Integer, ndigits: Option<&Value>) -> PyResult {
        match ndigits.map(to_clamped).transpose()?.filter(|&digits| digits < 0) {
            Some(digits) if digits.unsigned_abs() > bit_length(this.0) as u64 => Ok(Value::int(0)),
            Some(digits) => Ok(round_to_multiple(&this.big(), &IBig::from(10).pow(-digits as usize)).into()),
            None => Ok(this.exact()),
        }
    }

    fn __getnewargs__(this: Integer) -> Value {
        tuple![this.exact()]
    }

    fn __sizeof__(this: Integer) -> usize {
        size_of::<Value>() + this.big().bit_len() / 64 * 8
    }

    fn bit_length(this: Integer) -> usize {
        bit_length(this.0)
    }

    fn bit_count(this: Integer) -> usize {
        match this.0.as_i64() {
            Some(small) => small.unsigned_abs().count_ones() as usize,
            None => (&*this.big()).unsigned_abs().count_ones(),
        }
    }

    fn as_integer_ratio(this: Integer) -> (Value, i64) {
        (this.exact(), 1)
    }

    fn to_bytes(
        this: Integer,
        #[named]
        #[default(1)]
        length: isize,
        byteorder: Option<&Str>,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult<Ref<Bytes>> {
        let little_endian = is_little_endian(byteorder)?;
        let length = usize::try_from(length).map_err(|_| value_error!("length argument must be non-negative"))?;
        let mut outcome = Ok(());
        let bytes = Bytes::build(length, |bytes| outcome = to_bytes(this.0, bytes, little_endian, signed))?;
        outcome.map(|()| bytes)
    }

    #[classmethod]
    fn from_bytes(
        cls: &Class,
        #[named] bytes: &Value,
        byteorder: Option<&Str>,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult {
        let little_endian = is_little_endian(byteorder)?;
        let value = from_bytes(&to_byte_string(bytes)?, little_endian, signed);
        if cls.is(Self::class()) { Ok(value) } else { call1(&cls.as_value(), &value) }
    }

    #[getter]
    #[alias("numerator")]
    fn real(this: Integer) -> Value {
        this.exact()
    }

    #[getter]
    fn imag(_: &Value) -> i64 {
        0
    }

    #[getter]
    fn denominator(_: &Value) -> i64 {
        1
    }
}

pub struct Bool;

#[class("bool", builtin, base = Int, match_self)]
impl Bool {
    fn __new__(#[default(false)] x: bool) -> bool {
        x
    }

    fn __repr__(this: bool) -> &'static Str {
        if this { name!("True") } else { name!("False") }
    }

    #[reflected]
    fn __and__(left: Integer, right: Integer) -> PyResult {
        logical(BinaryOp::And, left, right)
    }

    #[reflected]
    fn __or__(left: Integer, right: Integer) -> PyResult {
        logical(BinaryOp::Or, left, right)
    }

    #[reflected]
    fn __xor__(left: Integer, right: Integer) -> PyResult {
        logical(BinaryOp::Xor, left, right)
    }
}

fn logical(op: BinaryOp, Integer(left): Integer, Integer(right): Integer) -> PyResult {
    let result = arithmetic(op, left, right)?;
    Ok(if left.tag() == Tag::Bool && right.tag() == Tag::Bool { Value::bool(result.payload() != 0) } else { result })
}
