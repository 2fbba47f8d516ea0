//! `timedelta`.

use dashu_int::IBig;
use nilpy_runtime::prelude::*;

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
const MOST_DAYS: i128 = 999_999_999;

/// In microseconds.
#[derive(Trace, Clone, Copy, PartialEq)]
pub struct TimeDelta(pub i128);

fn too_large() -> Raised {
    overflow_error!("Python int too large to convert to C int")
}

impl TimeDelta {
    pub fn new(microseconds: i128) -> PyResult<Self> {
        match microseconds.div_euclid(DAY.into()) {
            days if days.abs() <= MOST_DAYS => Ok(Self(microseconds)),
            days if i32::try_from(days).is_ok() => {
                Err(overflow_error!("days={days}; must have magnitude <= {MOST_DAYS}"))
            }
            _ => Err(too_large()),
        }
    }

    fn from_integer(microseconds: &Value) -> PyResult {
        Ok(Self::new(i128::try_from(to_bigint(microseconds)?).map_err(|_| too_large())?)?.into())
    }

    /// Rounds half to even.
    fn scaled(&self, numerator: IBig, denominator: IBig) -> PyResult {
        if denominator.is_zero() {
            return Err(error!(ZeroDivisionError, "integer division or modulo by zero"));
        }
        let (product, divisor) = (numerator * self.0 * denominator.signum(), &denominator * denominator.signum());
        let (quotient, remainder) = dashu_int::ops::DivRemEuclid::div_rem_euclid(product, &divisor);
        let rounds_up = IBig::from(remainder) * 2 + (&quotient & IBig::ONE) > divisor;
        Self::from_integer(&(quotient + u8::from(rounds_up)).into())
    }
}

/// An `int` or a `float`, as a fraction.
struct Ratio(IBig, IBig);

impl FromArg<'_> for Ratio {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        if value.as_float().is_none() {
            return Ok(value.as_bigint().map(|number| Self(number.into_owned(), IBig::ONE)));
        }
        let ratio = call_method(value, name!("as_integer_ratio"), &[])?;
        match ratio.downcast::<Tuple>().map(|ratio| &ratio[..]) {
            Some([numerator, denominator]) => Ok(Some(Self(to_bigint(numerator)?, to_bigint(denominator)?))),
            Some(_) => Err(value_error!("as_integer_ratio() must return a 2-tuple")),
            None => Err(type_error!(
                "unexpected return type from as_integer_ratio(): expected tuple, got '{}'",
                ratio.type_name()
            )),
        }
    }
}

/// An amount of some unit in whole microseconds, and the fraction of one that is left.
fn component(amount: &Value, unit: i64, name: &str) -> PyResult<(i128, f64)> {
    let whole = |amount: &Value| {
        i128::try_from(to_bigint(amount)? * unit).ok().filter(|total| total.abs() < 1 << 120).ok_or_else(too_large)
    };
    match amount.as_float() {
        Some(number) => {
            let part = number.fract() * unit as f64;
            Ok((whole(&nilpy_runtime::types::int::to_int(&number.into())?)? + part as i128, part.fract()))
        }
        None if amount.is_int() => Ok((whole(amount)?, 0.0)),
        None => Err(type_error!("unsupported type for timedelta {name} component: {}", amount.type_name())),
    }
}

#[class("datetime.timedelta", frozen, subclassable)]
impl TimeDelta {
    fn __new__(
        #[named] days: Option<&Value>,
        seconds: Option<&Value>,
        microseconds: Option<&Value>,
        milliseconds: Option<&Value>,
        minutes: Option<&Value>,
        hours: Option<&Value>,
        weeks: Option<&Value>,
    ) -> PyResult<Self> {
        let components = [
            (microseconds, 1, "microseconds"),
            (milliseconds, 1000, "milliseconds"),
            (seconds, SECOND, "seconds"),
            (minutes, 60 * SECOND, "minutes"),
            (hours, 3600 * SECOND, "hours"),
            (days, DAY, "days"),
            (weeks, 7 * DAY, "weeks"),
        ];
        let (mut total, mut leftover) = (0, 0.0);
        for (amount, unit, name) in components {
            let (whole, fraction) = amount.map_or(Ok((0, 0.0)), |amount| component(amount, unit, name))?;
            (total, leftover) = (total + whole, leftover + fraction);
        }
        let odd = total & 1;
        let is_tie = leftover.fract().abs() == 0.5;
        Self::new(
            total
                + if is_tie {
                    (leftover + odd as f64).round_ties_even() as i128 - odd
                } else {
                    leftover.round() as i128
                },
        )
    }

    fn __repr__(&self, this: &Value) -> String {
        let parts = [("days", self.days()), ("seconds", self.seconds()), ("microseconds", self.microseconds())];
        let parts: Vec<_> =
            parts.iter().filter(|(_, amount)| *amount != 0).map(|(name, amount)| format!("{name}={amount}")).collect();
        format!("{}({})", this.type_name(), if parts.is_empty() { "0".into() } else { parts.join(", ") })
    }

    fn __str__(&self) -> String {
        let (days, seconds, microseconds) = (self.days(), self.seconds(), self.microseconds());
        let days =
            if days == 0 { String::new() } else { format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }) };
        let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
        format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }

    pub fn __hash__(&self) -> PyResult<i64> {
        hash_items(&[self.days(), self.seconds(), self.microseconds()].map(Value::int))
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> bool {
        op.holds(self.0.cmp(&other.0))
    }

    fn __bool__(&self) -> bool {
        self.0 != 0
    }

    fn __pos__(&self) -> Self {
        *self
    }

    fn __neg__(&self) -> PyResult<Self> {
        Self::new(-self.0)
    }

    fn __abs__(&self) -> PyResult<Self> {
        Self::new(self.0.abs())
    }

    #[reflected]
    fn __add__(&self, other: &Self) -> PyResult<Self> {
        Self::new(self.0 + other.0)
    }

    #[reflected]
    fn __sub__(&self, other: &Self) -> PyResult<Self> {
        Self::new(self.0 - other.0)
    }

    #[alias("__rmul__")]
    fn __mul__(&self, factor: Ratio) -> PyResult {
        self.scaled(factor.0, factor.1)
    }

    #[reflected]
    fn __truediv__(&self, divisor: &Value) -> PyResult {
        match divisor.downcast::<Self>() {
            Some(divisor) => binary(BinaryOp::Divide, &self.0.into(), &divisor.0.into()),
            None => Ratio::from_arg(divisor)?
                .map_or(Ok(Value::NOT_IMPLEMENTED), |divisor| self.scaled(divisor.1, divisor.0)),
        }
    }

    #[reflected]
    fn __floordiv__(&self, divisor: &Value) -> PyResult {
        match divisor.downcast::<Self>() {
            Some(divisor) => binary(BinaryOp::FloorDivide, &self.0.into(), &divisor.0.into()),
            None if divisor.is_int() => Self::from_integer(&binary(BinaryOp::FloorDivide, &self.0.into(), divisor)?),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[reflected]
    fn __mod__(&self, divisor: &Self) -> PyResult {
        Self::from_integer(&binary(BinaryOp::Modulo, &self.0.into(), &divisor.0.into())?)
    }

    #[reflected]
    fn __divmod__(&self, divisor: &Self) -> PyResult<(Value, Value)> {
        Ok((self.__floordiv__(&(*divisor).into())?, self.__mod__(divisor)?))
    }

    fn __reduce__(&self, this: &Value) -> Value {
        tuple![this.class(), (self.days(), self.seconds(), self.microseconds())]
    }

    pub fn total_seconds(&self) -> PyResult {
        binary(BinaryOp::Divide, &self.0.into(), &SECOND.into())
    }

    #[getter]
    pub fn days(&self) -> i64 {
        self.0.div_euclid(DAY.into()) as i64
    }

    #[getter]
    fn seconds(&self) -> i64 {
        self.0.rem_euclid(DAY.into()) as i64 / SECOND
    }

    #[getter]
    fn microseconds(&self) -> i64 {
        self.0.rem_euclid(SECOND.into()) as i64
    }

    #[constant]
    fn min() -> Self {
        Self(-MOST_DAYS * i128::from(DAY))
    }

    #[constant]
    fn max() -> Self {
        Self((MOST_DAYS + 1) * i128::from(DAY) - 1)
    }

    #[constant]
    fn resolution() -> Self {
        Self(1)
    }
}
