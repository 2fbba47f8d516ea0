//! Fitting a number to a context.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::DivRem;
use nilpy_runtime::prelude::*;

use super::number::{Kind, Number, power_of_ten};
use super::signals::Signals;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    ZeroFiveUp,
}

impl Rounding {
    const ALL: [Self; 8] = [
        Self::Up,
        Self::Down,
        Self::Ceiling,
        Self::Floor,
        Self::HalfUp,
        Self::HalfDown,
        Self::HalfEven,
        Self::ZeroFiveUp,
    ];
    pub const NAMES: [&str; 8] = [
        "ROUND_UP",
        "ROUND_DOWN",
        "ROUND_CEILING",
        "ROUND_FLOOR",
        "ROUND_HALF_UP",
        "ROUND_HALF_DOWN",
        "ROUND_HALF_EVEN",
        "ROUND_05UP",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether to go away from zero, when what is dropped is not zero and compares so with a half.
    fn increments(self, is_negative: bool, last_digit: u8, dropped: Ordering) -> bool {
        match self {
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
            Self::HalfUp => dropped.is_ge(),
            Self::HalfDown => dropped.is_gt(),
            Self::HalfEven => dropped.is_gt() || dropped.is_eq() && last_digit % 2 == 1,
            Self::ZeroFiveUp => last_digit.is_multiple_of(5),
        }
    }

    /// A finite number at another exponent, and whether that changed its value.
    pub fn rescale(self, number: &Number, exponent: i64) -> (Number, bool) {
        if exponent <= number.exponent {
            return (Number::finite(number.is_negative, number.padded(exponent), exponent), false);
        }
        let unit = power_of_ten((exponent - number.exponent).min(number.digits() + 1));
        let (kept, dropped) = (&number.coefficient).div_rem(&unit);
        let is_inexact = !dropped.is_zero();
        let increments = is_inexact && self.increments(number.is_negative, &kept % 10_u8, (dropped << 1).cmp(&unit));
        (Number::finite(number.is_negative, kept + u8::from(increments), exponent), is_inexact)
    }

    /// The same, to at most so many digits and no lower an exponent than `least`.
    pub fn shorten(self, number: &Number, digits: i64, least: i64) -> (Number, bool) {
        let (rounded, is_inexact) = self.rescale(number, least.max(number.adjusted() + 1 - digits));
        (if rounded.digits() > digits { self.rescale(&rounded, rounded.exponent + 1).0 } else { rounded }, is_inexact)
    }
}

impl FromArg<'_> for Rounding {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        let known =
            value.downcast::<Str>().and_then(|name| Self::ALL.into_iter().find(|rounding| name == rounding.name()));
        known.map(Some).ok_or_else(|| {
            type_error!(
                "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
                 ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]"
            )
        })
    }
}

/// A context's settings, and the signals that one operation has met.
#[derive(Clone, Copy)]
pub struct Calculator {
    pub precision: i64,
    pub rounding: Rounding,
    pub least_exponent: i64,
    pub greatest_exponent: i64,
    pub clamps: bool,
    pub signals: Signals,
}

impl Calculator {
    /// The least exponent of a last digit.
    pub fn tiny(&self) -> i64 {
        self.least_exponent - self.precision + 1
    }

    /// The greatest exponent of the last digit of a full coefficient.
    pub fn top(&self) -> i64 {
        self.greatest_exponent - self.precision + 1
    }

    pub fn highest(&self) -> i64 {
        if self.clamps { self.top() } else { self.greatest_exponent }
    }

    pub fn invalid(&mut self, signal: Signals) -> Number {
        self.signals |= signal;
        Number::special(false, Kind::Quiet)
    }

    #[inline]
    pub fn fit(&mut self, number: Number) -> Number {
        let is_ordinary = number.is_finite() && (self.least_exponent..=self.top()).contains(&number.exponent);
        if is_ordinary && number.digits() <= self.precision { number } else { self.round(number) }
    }

    fn round(&mut self, mut number: Number) -> Number {
        if !number.is_finite() {
            let room = self.precision - i64::from(self.clamps);
            if number.digits() > room {
                number.coefficient %= power_of_ten(room);
            }
            return number;
        }
        if number.is_zero() {
            return self.clamp(number);
        }
        let is_subnormal = number.adjusted() < self.least_exponent;
        self.signals.set(Signals::Subnormal, is_subnormal || self.signals.contains(Signals::Subnormal));
        if number.digits() > self.precision || number.exponent < self.tiny() {
            let (rounded, is_inexact) = self.rounding.shorten(&number, self.precision, self.tiny());
            self.signals |= match (is_inexact, is_subnormal) {
                (false, _) => Signals::Rounded,
                (true, false) => Signals::INEXACT,
                (true, true) if rounded.is_zero() => Signals::INEXACT | Signals::Underflow | Signals::Clamped,
                (true, true) => Signals::INEXACT | Signals::Underflow,
            };
            number = rounded;
        }
        if number.adjusted() > self.greatest_exponent { self.overflow(number.is_negative) } else { self.clamp(number) }
    }

    fn clamp(&mut self, number: Number) -> Number {
        let exponent = number.exponent.min(self.highest()).max(self.tiny());
        if exponent == number.exponent {
            return number;
        }
        self.signals |= Signals::Clamped;
        Number::finite(number.is_negative, number.padded(exponent), exponent)
    }

    fn overflow(&mut self, is_negative: bool) -> Number {
        self.signals |= Signals::Overflow | Signals::INEXACT;
        match self.rounding.increments(is_negative, 9, Ordering::Greater) {
            true => Number::special(is_negative, Kind::Infinite),
            false => Number::finite(is_negative, power_of_ten(self.precision) - UBig::ONE, self.top()),
        }
    }
}
