//! The named operations, most of which are methods both of a `Decimal` and of a `Context`.

use std::borrow::Cow;

use nilpy_runtime::prelude::*;

use super::context::Context;
use super::fallback::delegate;
use super::number::{Kind, Number};
use super::object::Decimal;
use super::rounding::{Calculator, Rounding};

/// A `Decimal` or an `int`.
pub struct Operand<'a>(pub Cow<'a, Number>);

impl<'a> FromArg<'a> for Operand<'a> {
    #[inline]
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        let own = value.downcast::<Decimal>().map(|decimal| Cow::Borrowed(&decimal.0));
        Ok(own.or_else(|| Some(Cow::Owned(Number::from_integer(value.as_bigint()?.into_owned(), 0)))).map(Self))
    }
}

impl<'a> Operand<'a> {
    pub fn require(value: &'a Value) -> PyResult<Self> {
        Self::from_arg(value)?
            .ok_or_else(|| type_error!("conversion from {} to Decimal is not supported", value.type_name()))
    }
}

/// The same, as a method takes it.
struct Argument<'a>(Cow<'a, Number>);

impl<'a> FromArg<'a> for Argument<'a> {
    fn from_arg(value: &'a Value) -> PyResult<Option<Self>> {
        Ok(Some(Self(Operand::require(value)?.0)))
    }
}

impl Context {
    pub fn divide_with_remainder(&self, left: &Number, right: &Number) -> PyResult<(Decimal, Decimal)> {
        let mut calculator = self.calculator();
        let results = (Decimal(calculator.divide_int(left, right)), Decimal(calculator.remainder(left, right)));
        self.signal(calculator.signals).map(|()| results)
    }

    pub fn raise_to_power(&self, base: &Number, exponent: &Number, modulus: Option<&Number>) -> PyResult {
        let mut calculator = self.calculator();
        match modulus.is_none().then(|| calculator.whole_power(base, exponent)).flatten() {
            Some(power) => self.signal(calculator.signals).map(|()| Decimal(power).into()),
            None => delegate(self, "power", &[base, exponent].into_iter().chain(modulus).collect::<Vec<_>>()),
        }
    }
}

fn with_rounding(
    context: Option<&Value>,
    rounding: Option<Rounding>,
    operation: impl FnOnce(&mut Calculator) -> Number,
) -> PyResult<Decimal> {
    Context::or_current(context)?.calculate(|calculator| {
        calculator.rounding = rounding.unwrap_or(calculator.rounding);
        operation(calculator)
    })
}

fn quantum(number: &Number) -> (bool, bool, i64) {
    (number.is_nan(), number.is_infinite(), number.exponent)
}

macro_rules! operations {
    (
        calculated: $($calculated:ident($($first:ident),*))+;
        calculated_on_context: $($on_context:ident($($second:ident),*))+;
        delegated: $($delegated:ident($($third:ident),*))+;
        plain: {$($plain:ident($number:ident $(, $fourth:ident)?) -> $result:ty = $body:expr;)+}
        decimal: {$($decimal_methods:tt)+}
        context: {$($context_methods:tt)+}
    ) => {
        #[methods(DECIMAL_METHODS)]
        impl Decimal {
            $(fn $calculated(
                &self,
                $(#[named] $first: Argument,)*
                #[named] #[none] context: Option<&Value>,
            ) -> PyResult<Self> {
                Context::or_current(context)?.calculate(|calculator| calculator.$calculated(&self.0 $(, &$first.0)*))
            })+
            $(fn $delegated(
                &self,
                $(#[named] $third: Argument,)*
                #[named] #[none] context: Option<&Value>,
            ) -> PyResult {
                delegate(&*Context::or_current(context)?, stringify!($delegated), &[&self.0 $(, &$third.0)*])
            })+
            $(fn $plain(&self $(, #[named] $fourth: Argument, #[none] _context: Option<&Value>)?) -> $result {
                let $number = &self.0;
                $body
            })+
            $($decimal_methods)+
        }

        #[methods(CONTEXT_METHODS)]
        impl Context {
            $(fn $calculated(&self, number: Argument $(, $first: Argument)*) -> PyResult<Decimal> {
                self.calculate(|calculator| calculator.$calculated(&number.0 $(, &$first.0)*))
            })+
            $(fn $on_context(&self, number: Argument $(, $second: Argument)*) -> PyResult<Decimal> {
                self.calculate(|calculator| calculator.$on_context(&number.0 $(, &$second.0)*))
            })+
            $(fn $delegated(&self, number: Argument $(, $third: Argument)*) -> PyResult {
                delegate(self, stringify!($delegated), &[&number.0 $(, &$third.0)*])
            })+
            $(fn $plain(&self, number: Argument $(, $fourth: Argument)?) -> $result {
                let $number = &*number.0;
                $body
            })+
            $($context_methods)+
        }
    };
}

operations! {
    calculated: sqrt() normalize() compare(other) max(other) min(other);
    calculated_on_context:
        add(other) subtract(other) multiply(other) divide(other) divide_int(other) remainder(other) quantize(other)
        plus() minus() abs() to_integral_exact() to_integral_value();
    delegated:
        exp() ln() log10() logb() scaleb(other) fma(other, third) remainder_near(other)
        next_minus() next_plus() next_toward(other) max_mag(other) min_mag(other)
        compare_signal(other) compare_total(other) compare_total_mag(other) number_class() is_normal() is_subnormal()
        logical_invert() logical_and(other) logical_or(other) logical_xor(other) rotate(other) shift(other);
    plain: {
        is_finite(number) -> bool = number.is_finite();
        is_infinite(number) -> bool = number.is_infinite();
        is_nan(number) -> bool = number.is_nan();
        is_qnan(number) -> bool = number.kind == Kind::Quiet;
        is_snan(number) -> bool = number.kind == Kind::Signalling;
        is_signed(number) -> bool = number.is_negative;
        is_zero(number) -> bool = number.is_zero();
        is_canonical(_number) -> bool = true;
        copy_abs(number) -> Decimal = Decimal(number.with_sign(false));
        copy_negate(number) -> Decimal = Decimal(number.with_sign(!number.is_negative));
        copy_sign(number, other) -> Decimal = Decimal(number.with_sign(other.0.is_negative));
        same_quantum(number, other) -> bool = quantum(number) == quantum(&other.0);
    }
    decimal: {
        fn quantize(
            &self,
            #[named] exp: Argument,
            #[none] rounding: Option<Rounding>,
            #[none] context: Option<&Value>,
        ) -> PyResult<Self> {
            with_rounding(context, rounding, |calculator| calculator.quantize(&self.0, &exp.0))
        }

        #[alias("to_integral")]
        fn to_integral_value(
            &self,
            #[named] #[none] rounding: Option<Rounding>,
            #[none] context: Option<&Value>,
        ) -> PyResult<Self> {
            with_rounding(context, rounding, |calculator| calculator.to_integral_value(&self.0))
        }

        fn to_integral_exact(
            &self,
            #[named] #[none] rounding: Option<Rounding>,
            #[none] context: Option<&Value>,
        ) -> PyResult<Self> {
            with_rounding(context, rounding, |calculator| calculator.to_integral_exact(&self.0))
        }

        fn to_eng_string(&self, #[named] #[none] context: Option<&Value>) -> PyResult<String> {
            Ok(self.0.text(true, Context::or_current(context)?.has_capitals()))
        }

        fn radix(&self) -> Self {
            Self(Number::finite(false, 10_u8, 0))
        }
    }
    context: {
        fn divmod(&self, left: Argument, right: Argument) -> PyResult<(Decimal, Decimal)> {
            self.divide_with_remainder(&left.0, &right.0)
        }

        fn power(&self, #[named] a: Argument, b: Argument, #[none] modulo: Option<Argument>) -> PyResult {
            self.raise_to_power(&a.0, &b.0, modulo.as_ref().map(|modulus| &*modulus.0))
        }

        fn to_integral(&self, number: Argument) -> PyResult<Decimal> {
            self.to_integral_value(number)
        }

        fn to_sci_string(&self, number: Argument) -> String {
            number.0.text(false, self.has_capitals())
        }

        fn to_eng_string(&self, number: Argument) -> String {
            number.0.text(true, self.has_capitals())
        }

        #[alias("canonical")]
        fn copy_decimal(&self, number: Argument) -> Decimal {
            Decimal(number.0.into_owned())
        }

        fn radix(&self) -> Decimal {
            Decimal(Number::finite(false, 10_u8, 0))
        }
    }
}
