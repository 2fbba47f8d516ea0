//! `complex`.

mod arithmetic;

use nilpy_abi::layout;

use super::float::{self, Real};
use super::text::numeral::{ascii_numeral, trim, without_underscores};
use crate::core::HeapType;
use crate::format::{self, Spec};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Trace)]
#[repr(C)]
pub struct Complex {
    pub real: f64,
    pub imag: f64,
}

const _: () = assert!(<Complex as HeapType>::OFFSET == layout::complex::REAL as usize);

/// An operand of complex arithmetic: a `complex`, a `float` or an `int`.
pub struct Operand(Complex);

impl FromArg<'_> for Operand {
    #[inline]
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value.downcast() {
            Some(&complex) => Ok(Some(Self(complex))),
            None => Ok(Real::from_arg(value)?.map(|Real(real)| Self(real.into()))),
        }
    }
}

/// Converts through `__complex__`, `__float__` or `__index__`.
pub fn to_complex(value: &Value) -> PyResult<Complex> {
    match value.downcast() {
        Some(&complex) => Ok(complex),
        None => call_complex_method(value)?.map_or_else(|| to_float(value).map(Complex::from), Ok),
    }
}

fn call_complex_method(value: &Value) -> PyResult<Option<Complex>> {
    if matches!(value.tag(), Tag::Int | Tag::Float) {
        return Ok(None);
    }
    let Some(method) = lookup_special(value, name!("__complex__"))? else { return Ok(None) };
    let result = call(&method, &[])?;
    let &complex = result
        .downcast()
        .ok_or_else(|| type_error!("__complex__ returned non-complex (type {})", result.type_name()))?;
    if result.tag() == Tag::Instance {
        warn_of_subclass_result("__complex__", "complex", &result)?;
    }
    Ok(Some(complex))
}

fn is_number(value: &Value) -> bool {
    value.is_a::<Complex>() || value.class().has_special(Special::Float) || has_index(value)
}

/// `real + imag * 1j`, which keeps the sign of a zero in an argument that is not itself complex.
fn from_parts(real: &Value, imag: Option<&Value>) -> PyResult<Complex> {
    if imag.is_some_and(Value::is_a::<Str>) {
        return Err(type_error!("complex() second arg can't be a string"));
    }
    let converted = call_complex_method(real)?;
    if converted.is_none() && !is_number(real) {
        return Err(type_error!("complex() first argument must be a string or a number, not '{}'", real.type_name()));
    }
    if let Some(imag) = imag.filter(|imag| !is_number(imag)) {
        return Err(type_error!("complex() second argument must be a number, not '{}'", imag.type_name()));
    }
    let as_real = |value: &Value| float::to_float_value(value)?.to::<f64>();
    let first = converted.map_or_else(|| as_real(real).map(Complex::from), Ok)?;
    let (real, second) = match imag.map(|imag| (imag, imag.downcast::<Complex>())) {
        Some((_, Some(second))) => (first.real - second.imag, second.real),
        Some((imag, None)) => (first.real, as_real(imag)?),
        None => return Ok(first),
    };
    Ok(Complex::new(real, if converted.is_some() { second + first.imag } else { second }))
}

fn parse(text: &str) -> Option<Complex> {
    let text = trim(text.strip_prefix('(').map_or(Some(text), |inner| inner.strip_suffix(')'))?);
    let Some(text) = text.strip_suffix(['j', 'J']) else { return float::parse_ascii(text).map(Complex::from) };
    let is_between_parts = |&(at, _): &(usize, &str)| at > 0 && !text[..at].ends_with(['e', 'E']);
    let (real, imag) = match text.rmatch_indices(['+', '-']).find(is_between_parts) {
        Some((at, _)) => (float::parse_ascii(&text[..at])?, &text[at..]),
        None => (0.0, text),
    };
    let imag = match imag {
        "" | "+" => 1.0,
        "-" => -1.0,
        _ => float::parse_ascii(imag)?,
    };
    Some(Complex::new(real, imag))
}

#[class("complex", subclassable)]
impl Complex {
    fn __new__(#[named] real: Option<&Value>, imag: Option<&Value>) -> PyResult {
        match (real.unwrap_or(&Value::int(0)), imag) {
            (real, None) if real.exact::<Self>().is_some() => Ok(real.clone()),
            (text, Some(_)) if text.is_a::<Str>() => {
                Err(type_error!("complex() can't take second arg if first is a string"))
            }
            (text, None) if text.is_a::<Str>() => {
                match without_underscores(&ascii_numeral(text)?, |byte| byte.is_ascii_digit()) {
                    Some(text) => {
                        parse(&text).map(Value::from).ok_or_else(|| value_error!("complex() arg is a malformed string"))
                    }
                    None => Err(value_error!("could not convert string to complex: {}", repr(text)?)),
                }
            }
            (real, imag) => from_parts(real, imag).map(Value::from),
        }
    }

    fn __repr__(&self) -> PyResult<StrBuilder> {
        let mut text = StrBuilder::new();
        text.push_complex(*self, &Spec::default()).map(|()| text)
    }

    fn __format__(&self, this: &Value, format_spec: &Str) -> PyResult {
        format::with_spec(this, format_spec, |text, spec| text.push_complex(*self, spec))
    }

    fn __hash__(&self, this: &Value) -> i64 {
        let [real, imag] =
            [self.real, self.imag].map(|part| if part.is_nan() { hash_identity(this) } else { hash_float(part) });
        valid_hash(real.wrapping_add(imag.wrapping_mul(1_000_003)))
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        if other.is_int() {
            return op.on_equality(|| {
                Ok(self.imag == 0.0 && float::compare_with_int(self.real, other).is_some_and(|order| order.is_eq()))
            });
        }
        Operand::from_arg(other)?.map_or(Ok(Value::NOT_IMPLEMENTED), |other| op.on_equality(|| Ok(*self == other.0)))
    }

    fn __bool__(&self) -> bool {
        !self.is_zero()
    }

    #[reflected]
    fn __add__(left: Operand, right: Operand) -> Self {
        left.0 + right.0
    }

    #[reflected]
    fn __sub__(left: Operand, right: Operand) -> Self {
        left.0 - right.0
    }

    #[reflected]
    fn __mul__(left: Operand, right: Operand) -> Self {
        left.0 * right.0
    }

    #[reflected]
    fn __truediv__(left: Operand, right: Operand) -> PyResult<Self> {
        left.0.divide(right.0).ok_or_else(|| error!(ZeroDivisionError, "complex division by zero"))
    }

    #[reflected]
    fn __pow__(base: Operand, exponent: Operand, #[none] modulus: Option<&Value>) -> PyResult<Self> {
        if modulus.is_some() { Err(value_error!("complex modulo")) } else { base.0.power(exponent.0) }
    }

    fn __neg__(&self) -> Self {
        -*self
    }

    #[alias("__complex__")]
    fn __pos__(this: &Value) -> &Value {
        this.base()
    }

    fn __abs__(&self) -> PyResult<f64> {
        self.size()
    }

    fn __getnewargs__(&self) -> (f64, f64) {
        (self.real, self.imag)
    }

    fn conjugate(&self) -> Self {
        Self::new(self.real, -self.imag)
    }

    #[getter]
    fn real(&self) -> f64 {
        self.real
    }

    #[getter]
    fn imag(&self) -> f64 {
        self.imag
    }
}
