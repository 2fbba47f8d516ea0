//! `Decimal`: making one, its operators, and its conversions.

use dashu_int::{IBig, UBig};
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::int::to_int;

use super::context::Context;
use super::methods::{DECIMAL_METHODS, Operand};
use super::number::{Kind, Number, power_of_ten};
use super::rounding::{Calculator, Rounding};
use super::signals::Signals;
use super::{DECIMAL_TUPLE, format};

#[derive(Trace)]
pub struct Decimal(pub Number);

/// With any digits and spaces as their ASCII forms. A lenient reading also drops underscores and outer spaces.
fn read_text(text: &Str, is_lenient: bool) -> PyResult<Option<Number>> {
    let ascii = |character: char| match character {
        _ if character.is_ascii() || !character.is_numeric() => Ok(character),
        _ => Ok(to_int(&character.to_string().into())
            .catch::<exceptions::ValueError>()?
            .and_then(|digit| char::from_digit(digit.as_i64()? as u32, 10))
            .unwrap_or(character)),
    };
    let text = text.to_str().chars().map(ascii).collect::<PyResult<String>>()?;
    Ok(Number::parse(&if is_lenient { text.trim().replace('_', "") } else { text }))
}

fn read_parts(parts: &[Value]) -> PyResult<Option<Number>> {
    let [sign, digits, exponent] = parts else { return Err(value_error!("argument must be a sequence of length 3")) };
    let sign = sign
        .as_i64()
        .filter(|sign| matches!(sign, 0 | 1))
        .ok_or_else(|| value_error!("sign must be an integer with the value 0 or 1"))?;
    let (kind, exponent) = match exponent.downcast::<Str>().map(Str::to_str).as_deref() {
        Some("F") => (Kind::Infinite, 0),
        Some("n") => (Kind::Quiet, 0),
        Some("N") => (Kind::Signalling, 0),
        Some(_) => return Err(value_error!("string argument in the third position must be 'F', 'n' or 'N'")),
        None if exponent.is_int() => (Kind::Finite, (exponent.to::<isize>()? as i64).clamp(-1 << 61, 1 << 61)),
        None => return Err(value_error!("exponent must be an integer")),
    };
    let digit = |digit: &Value| char::from_digit(digit.as_i64()?.try_into().ok()?, 10);
    let digits = (digits.is_a::<Tuple>() || digits.is_a::<List>()).then(|| collect(digits)).transpose()?;
    let digits: String = digits
        .and_then(|digits| digits.iter().map(digit).collect())
        .ok_or_else(|| value_error!("coefficient must be a tuple of digits"))?;
    let coefficient = digits.parse().ok().filter(|_| kind != Kind::Infinite).unwrap_or_default();
    Ok(Some(Number { is_negative: sign == 1, kind, coefficient, exponent }))
}

/// What a constructor makes of a value. None for text that is no number.
pub fn read_number(value: &Value, context: &Context, is_lenient: bool) -> PyResult<Option<Number>> {
    match value.base().view() {
        View::Str(text) => read_text(text, is_lenient),
        View::Tuple(_) | View::List(_) => read_parts(&collect(value)?),
        View::Float(number) => context.signal(Signals::FloatOperation).map(|()| Some(Number::from_float(number))),
        _ => Ok(Some(Operand::require(value)?.0.into_owned())),
    }
}

impl Decimal {
    pub fn exactly(value: &Value) -> PyResult<Self> {
        let number = value
            .as_float()
            .map(Number::from_float)
            .or_else(|| Some(Number::from_integer(value.as_bigint()?.into_owned(), 0)));
        number.map(Self).ok_or_else(|| type_error!("argument must be int or float"))
    }

    fn require_finite(&self, target: &str) -> PyResult<&Number> {
        match self.0.kind {
            Kind::Finite => Ok(&self.0),
            Kind::Infinite => Err(overflow_error!("cannot convert Infinity to {target}")),
            _ => Err(value_error!("cannot convert NaN to {target}")),
        }
    }

    fn to_integer(&self, rounding: Rounding) -> PyResult<IBig> {
        Ok(rounding.rescale(self.require_finite("integer")?, 0).0.signed_padded(0))
    }

    /// Both sides of a comparison, as decimals. None if the other is no number.
    fn comparable(&self, other: &Value, op: CompareOp, context: &Context) -> PyResult<Option<[Number; 2]>> {
        if let Some(other) = Operand::from_arg(other)? {
            return Ok(Some([self.0.clone(), other.0.into_owned()]));
        }
        let is_complex = op.is_equality() && is_instance(other, &nilpy_runtime::builtins::builtin("complex")?)?;
        let real = if is_complex && !truth(&get_attr(other, name!("imag"))?)? {
            get_attr(other, name!("real"))?
        } else {
            other.clone()
        };
        if let Some(number) = real.as_float() {
            if op.is_equality() {
                context.note(Signals::FloatOperation)
            } else {
                context.signal(Signals::FloatOperation)?
            }
            return Ok(Some([self.0.clone(), Number::from_float(number)]));
        }
        if !is_instance(other, &get_attr(&import_module("numbers")?, name!("Rational"))?)? {
            return Ok(None);
        }
        let part = |name| Ok(Number::from_integer(to_bigint(&get_attr(other, name)?)?, 0));
        let scaled =
            Number { coefficient: &self.0.coefficient * part(name!("denominator"))?.coefficient, ..self.0.clone() };
        Ok(Some([scaled, part(name!("numerator"))?]))
    }
}

fn calculate(operation: impl FnOnce(&mut Calculator) -> Number) -> PyResult<Decimal> {
    Context::or_current(None)?.calculate(operation)
}

#[class("decimal.Decimal", subclassable, include(DECIMAL_METHODS))]
impl Decimal {
    fn __new__(
        #[named]
        #[default(const { &Value::int(0) })]
        value: &Value,
        #[none] context: Option<&Value>,
    ) -> PyResult {
        if value.exact::<Self>().is_some() {
            return Ok(value.clone());
        }
        let (context, mut unlimited) = (Context::or_current(context)?, Calculator::UNLIMITED);
        let number = read_number(value, &context, true)?.map(|number| unlimited.fit(number));
        let exact = |calculator: &mut Calculator| match number {
            Some(number) if (unlimited.signals - Signals::Subnormal).is_empty() => number,
            Some(_) => calculator.invalid(Signals::InvalidOperation),
            None => calculator.invalid(Signals::ConversionSyntax),
        };
        Ok(context.calculate(exact)?.into())
    }

    #[classmethod]
    fn from_float(cls: &Class, value: &Value) -> PyResult {
        call1(&cls.as_value(), &Self::exactly(value)?.into())
    }

    fn __str__(&self) -> PyResult<String> {
        Ok(self.0.text(false, Context::or_current(None)?.has_capitals()))
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("Decimal('{}')", self.__str__()?))
    }

    fn __format__(&self, spec: &Str) -> PyResult<String> {
        format::format(&self.0, &spec.to_str(), &*Context::or_current(None)?)
    }

    fn __reduce__(&self, this: &Value) -> PyResult {
        Ok(tuple![this.class(), tuple![self.__str__()?]])
    }

    #[alias("canonical")]
    #[alias("conjugate")]
    fn __copy__(this: Value) -> Value {
        this
    }

    fn __deepcopy__(this: Value, _memo: &Value) -> Value {
        this
    }

    fn __hash__(&self, this: &Value) -> PyResult<i64> {
        const INVERSE_OF_TEN: u64 = 2_075_258_708_292_324_556;
        let magnitude = match self.0.kind {
            Kind::Signalling => return Err(type_error!("Cannot hash a signaling NaN value")),
            Kind::Quiet => return Ok(hash_identity(this)),
            Kind::Infinite => HASH_OF_INFINITY.into(),
            Kind::Finite => {
                let base = if self.0.exponent < 0 { INVERSE_OF_TEN } else { 10 };
                let scale = modular_power(&base.into(), &self.0.exponent.unsigned_abs().into(), &HASH_MODULUS.into())?;
                to_bigint(&scale)? * &self.0.coefficient
            }
        };
        Ok(hash_bigint(&if self.0.is_negative { -magnitude } else { magnitude }))
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        if let Some(other) = other.downcast::<Self>().filter(|other| !other.0.is_nan() && !self.0.is_nan()) {
            return Ok(op.holds(self.0.compare(&other.0)).into());
        }
        let context = Context::or_current(None)?;
        let Some([left, right]) = self.comparable(other, op, &context)? else { return Ok(Value::NOT_IMPLEMENTED) };
        let ordering = (!left.is_nan() && !right.is_nan()).then(|| left.compare(&right));
        if ordering.is_none() && (!op.is_equality() || [left.kind, right.kind].contains(&Kind::Signalling)) {
            context.signal(Signals::InvalidOperation)?;
        }
        Ok(op.holds_partially(ordering).into())
    }

    fn __bool__(&self) -> bool {
        !self.0.is_zero()
    }

    #[alias("__trunc__")]
    fn __int__(&self) -> PyResult<IBig> {
        self.to_integer(Rounding::Down)
    }

    fn __floor__(&self) -> PyResult<IBig> {
        self.to_integer(Rounding::Floor)
    }

    fn __ceil__(&self) -> PyResult<IBig> {
        self.to_integer(Rounding::Ceiling)
    }

    fn __round__(&self, places: Option<&Value>) -> PyResult {
        let Some(places) = places else { return Ok(self.to_integer(Rounding::HalfEven)?.into()) };
        if !places.is_int() {
            return Err(type_error!("optional arg must be an integer"));
        }
        let model = Number::finite(false, 1_u8, (places.to::<isize>()? as i64).saturating_neg());
        Ok(calculate(|calculator| calculator.quantize(&self.0, &model))?.into())
    }

    fn __float__(&self) -> PyResult {
        match self.0.kind {
            Kind::Signalling => Err(value_error!("cannot convert signaling NaN to float")),
            Kind::Quiet => Ok(Value::fresh_nan(self.0.is_negative)),
            _ => Ok(self.0.text(false, true).parse::<f64>().expect("Rust reads the same syntax").into()),
        }
    }

    fn __complex__(&self) -> PyResult {
        call1(&nilpy_runtime::builtins::builtin("complex")?, &self.__float__()?)
    }

    fn as_tuple(&self) -> PyResult {
        let number = &self.0;
        let digits = if number.is_nan() && number.coefficient.is_zero() {
            String::new()
        } else {
            number.coefficient.to_string()
        };
        let exponent = match number.kind {
            Kind::Finite => number.exponent.into(),
            Kind::Infinite => "F".into(),
            Kind::Quiet => "n".into(),
            Kind::Signalling => "N".into(),
        };
        let digits: Ref<Tuple> = digits.bytes().map(|digit| digit - b'0').collect();
        call(&DECIMAL_TUPLE.get(), &[i32::from(number.is_negative).into(), digits.into(), exponent])
    }

    fn as_integer_ratio(&self) -> PyResult<(IBig, UBig)> {
        let exponent = self.require_finite("integer ratio")?.exponent.min(0);
        let (numerator, denominator) = (self.0.signed_padded(exponent), power_of_ten(-exponent));
        let common = dashu_int::ops::Gcd::gcd(&self.0.padded(exponent), &denominator);
        Ok((numerator / &common, denominator / common))
    }

    fn adjusted(&self) -> i64 {
        if self.0.is_finite() { self.0.adjusted() } else { 0 }
    }

    fn __neg__(&self) -> PyResult<Self> {
        calculate(|calculator| calculator.minus(&self.0))
    }

    fn __pos__(&self) -> PyResult<Self> {
        calculate(|calculator| calculator.plus(&self.0))
    }

    fn __abs__(&self) -> PyResult<Self> {
        calculate(|calculator| calculator.abs(&self.0))
    }

    #[reflected]
    fn __add__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.add(&left.0, &right.0))
    }

    #[reflected]
    fn __sub__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.subtract(&left.0, &right.0))
    }

    #[reflected]
    fn __mul__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.multiply(&left.0, &right.0))
    }

    #[reflected]
    fn __truediv__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.divide(&left.0, &right.0))
    }

    #[reflected]
    fn __floordiv__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.divide_int(&left.0, &right.0))
    }

    #[reflected]
    fn __mod__(left: Operand, right: Operand) -> PyResult<Self> {
        calculate(|calculator| calculator.remainder(&left.0, &right.0))
    }

    #[reflected]
    fn __divmod__(left: Operand, right: Operand) -> PyResult<(Self, Self)> {
        Context::or_current(None)?.divide_with_remainder(&left.0, &right.0)
    }

    #[reflected]
    fn __pow__(base: Operand, exponent: Operand, #[none] modulus: Option<Operand>) -> PyResult {
        Context::or_current(None)?.raise_to_power(&base.0, &exponent.0, modulus.as_ref().map(|modulus| &*modulus.0))
    }

    #[getter]
    fn real(this: Value) -> Value {
        this
    }

    #[getter]
    fn imag(&self) -> Self {
        Self(Number::default())
    }
}
