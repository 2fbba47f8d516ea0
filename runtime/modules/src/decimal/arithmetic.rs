//! The operations of the General Decimal Arithmetic specification that programs use most.

use std::cmp::Ordering;

use dashu_int::UBig;
use dashu_int::ops::{DivRem, SquareRootRem};

use super::number::{Kind, Number, power_of_ten};
use super::rounding::{Calculator, Rounding};
use super::signals::Signals;

/// An exact power of more digits than this is better approximated.
const LONGEST_EXACT_POWER: i64 = 20_000;

/// Adds a last digit that stands for all that a division or a root left over, so that rounding can be done once.
fn with_remainder(is_negative: bool, coefficient: UBig, exponent: i64) -> Number {
    Number::finite(is_negative, coefficient * 10_u8 + 1_u8, exponent - 1)
}

#[expect(clippy::wrong_self_convention, reason = "the specification names the operations")]
impl Calculator {
    /// The result, if an operand is a NaN.
    #[inline]
    fn propagate(&mut self, left: &Number, right: &Number) -> Option<Number> {
        let find = |kind| [left, right].into_iter().find(|operand| operand.kind == kind);
        let nan = find(Kind::Signalling)
            .inspect(|_| self.signals |= Signals::InvalidOperation)
            .or_else(|| find(Kind::Quiet))?;
        Some(self.fit(Number { kind: Kind::Quiet, ..nan.clone() }))
    }

    pub fn add(&mut self, left: &Number, right: &Number) -> Number {
        self.propagate(left, right).unwrap_or_else(|| self.sum(left, right))
    }

    pub fn subtract(&mut self, left: &Number, right: &Number) -> Number {
        self.propagate(left, right).unwrap_or_else(|| self.sum(left, &right.with_sign(!right.is_negative)))
    }

    fn sum(&mut self, left: &Number, right: &Number) -> Number {
        match (left.is_infinite(), right.is_infinite()) {
            (true, true) if left.is_negative != right.is_negative => return self.invalid(Signals::InvalidOperation),
            (true, _) => return left.clone(),
            (_, true) => return right.clone(),
            _ => {}
        }
        let (high, low) = if left.exponent >= right.exponent { (left, right) } else { (right, left) };
        // An operand far below the last digit kept only sways the rounding, which a single digit does as well.
        let horizon = || (high.exponent - 1).min(high.adjusted() - self.precision - 1);
        let is_negligible = high.exponent != low.exponent && !high.is_zero() && low.adjusted() < horizon();
        let stand_in = is_negligible.then(|| Number::finite(low.is_negative, !low.is_zero(), horizon()));
        let low = stand_in.as_ref().unwrap_or(low);
        let mut total =
            Number::from_integer(high.signed_padded(low.exponent) + low.signed_padded(low.exponent), low.exponent);
        if total.is_zero() {
            total.is_negative =
                if left.is_negative == right.is_negative { left.is_negative } else { self.rounding == Rounding::Floor };
        }
        self.fit(total)
    }

    pub fn multiply(&mut self, left: &Number, right: &Number) -> Number {
        let is_negative = left.is_negative != right.is_negative;
        self.propagate(left, right).unwrap_or_else(|| match left.is_finite() && right.is_finite() {
            true => self.fit(Number::finite(
                is_negative,
                &left.coefficient * &right.coefficient,
                left.exponent + right.exponent,
            )),
            false if left.is_zero() || right.is_zero() => self.invalid(Signals::InvalidOperation),
            false => Number::special(is_negative, Kind::Infinite),
        })
    }

    /// The quotient, if the dividend is not finite or the divisor is a NaN or zero.
    fn irregular_quotient(&mut self, left: &Number, right: &Number) -> Option<Number> {
        let infinity = Number::special(left.is_negative != right.is_negative, Kind::Infinite);
        self.propagate(left, right).or_else(|| match (left.is_infinite(), right.is_zero()) {
            (true, _) if right.is_infinite() => Some(self.invalid(Signals::InvalidOperation)),
            (true, _) => Some(infinity),
            (_, true) if left.is_zero() => Some(self.invalid(Signals::DivisionUndefined)),
            (_, true) => Some(infinity).inspect(|_| self.signals |= Signals::DivisionByZero),
            _ => None,
        })
    }

    pub fn divide(&mut self, left: &Number, right: &Number) -> Number {
        let (is_negative, ideal) = (left.is_negative != right.is_negative, left.exponent - right.exponent);
        if let Some(quotient) = self.irregular_quotient(left, right) {
            return quotient;
        }
        if right.is_infinite() {
            self.signals |= Signals::Clamped;
            return Number::finite(is_negative, 0_u8, self.tiny());
        }
        // An exact quotient needs no more extra digits than this, however great the precision.
        let (enough, full) = (4 * right.digits(), (right.digits() - left.digits() + self.precision + 1).max(0));
        let divide = |shift| (&left.coefficient * power_of_ten(shift)).div_rem(&right.coefficient);
        let (shift, (quotient, remainder)) = Some(enough)
            .filter(|&enough| enough < full)
            .map(|enough| (enough, divide(enough)))
            .filter(|(_, (_, remainder))| remainder.is_zero())
            .unwrap_or_else(|| (full, divide(full)));
        self.fit(match remainder.is_zero() {
            true if left.is_zero() => Number::finite(is_negative, 0_u8, ideal),
            true => Number::finite(is_negative, quotient, ideal - shift).trimmed(ideal),
            false => with_remainder(is_negative, quotient, ideal - shift),
        })
    }

    /// For a finite dividend and a divisor that is not zero. Neither result is fitted yet.
    fn whole_division(&mut self, left: &Number, right: &Number) -> [Number; 2] {
        let (is_negative, exponent) = (left.is_negative != right.is_negative, left.exponent.min(right.exponent));
        let (quotient, remainder) = match left.adjusted() - right.adjusted() {
            _ if right.is_infinite() => return [Number::finite(is_negative, 0_u8, 0), left.clone()],
            size if size < 0 || left.is_zero() => (UBig::ZERO, left.padded(exponent)),
            size if size <= self.precision => left.padded(exponent).div_rem(right.padded(exponent)),
            _ => return [(); 2].map(|()| self.invalid(Signals::DivisionImpossible)),
        };
        match Number::finite(is_negative, quotient, 0) {
            quotient if quotient.digits() > self.precision => {
                [(); 2].map(|()| self.invalid(Signals::DivisionImpossible))
            }
            quotient => [quotient, Number::finite(left.is_negative, remainder, exponent)],
        }
    }

    pub fn divide_int(&mut self, left: &Number, right: &Number) -> Number {
        self.irregular_quotient(left, right).unwrap_or_else(|| {
            let [quotient, _] = self.whole_division(left, right);
            self.fit(quotient)
        })
    }

    pub fn remainder(&mut self, left: &Number, right: &Number) -> Number {
        self.propagate(left, right).unwrap_or_else(|| match left.is_infinite() || right.is_zero() {
            true => self.invalid(if left.is_zero() { Signals::DivisionUndefined } else { Signals::InvalidOperation }),
            false => {
                let [_, remainder] = self.whole_division(left, right);
                self.fit(remainder)
            }
        })
    }

    /// For a whole exponent of modest size and an ordinary base; otherwise none.
    pub fn whole_power(&mut self, base: &Number, exponent: &Number) -> Option<Number> {
        let whole =
            Some(exponent.clone().trimmed(0)).filter(|whole| whole.is_finite() && (0..6).contains(&whole.exponent))?;
        let count = i64::try_from(whole.padded(0))
            .ok()
            .filter(|count| count.saturating_mul(base.digits()) <= LONGEST_EXACT_POWER)?;
        if !base.is_finite() || base.is_zero() || base.exponent.abs() > i32::MAX.into() {
            return None;
        }
        let power = Number::finite(
            base.is_negative && count % 2 == 1,
            base.coefficient.pow(count as usize),
            base.exponent * count,
        );
        if !exponent.is_negative {
            // CPython's gives up on a power this small before it rounds.
            if power.adjusted() < self.tiny() - 2 {
                self.rounding = Rounding::Down;
            }
            return Some(self.fit(power));
        }
        Some(self.divide(&Number::finite(false, 1_u8, 0), &power.trimmed(i64::MAX)))
    }

    pub fn sqrt(&mut self, number: &Number) -> Number {
        let ideal = number.exponent.div_euclid(2);
        match self.propagate(number, number) {
            Some(nan) => return nan,
            None if number.is_zero() => return self.fit(Number::finite(number.is_negative, 0_u8, ideal)),
            None if number.is_negative => return self.invalid(Signals::InvalidOperation),
            None if number.is_infinite() => return number.clone(),
            None => self.rounding = Rounding::HalfEven,
        }
        if let (root, remainder) = number.padded(ideal * 2).sqrt_rem()
            && remainder.is_zero()
        {
            return self.fit(Number::finite(false, root, ideal));
        }
        let exponent = ideal - (self.precision + 1 - number.digits() / 2).max(0);
        self.fit(with_remainder(false, number.padded(exponent * 2).sqrt_rem().0, exponent))
    }

    fn with_sign(&mut self, number: &Number, is_negative: bool) -> Number {
        let is_negative = is_negative && (!number.is_zero() || self.rounding == Rounding::Floor);
        self.propagate(number, number).unwrap_or_else(|| self.fit(number.with_sign(is_negative)))
    }

    pub fn plus(&mut self, number: &Number) -> Number {
        self.with_sign(number, number.is_negative)
    }

    pub fn minus(&mut self, number: &Number) -> Number {
        self.with_sign(number, !number.is_negative)
    }

    pub fn abs(&mut self, number: &Number) -> Number {
        self.with_sign(number, false)
    }

    pub fn normalize(&mut self, number: &Number) -> Number {
        self.propagate(number, number).unwrap_or_else(|| match self.fit(number.clone()) {
            fitted if fitted.is_zero() || fitted.is_infinite() => Number { exponent: 0, ..fitted },
            fitted => fitted.trimmed(self.highest()),
        })
    }

    pub fn quantize(&mut self, number: &Number, model: &Number) -> Number {
        match self.propagate(number, model) {
            Some(nan) => return nan,
            None if number.is_infinite() && model.is_infinite() => return number.clone(),
            None => {}
        }
        let is_possible = number.is_finite()
            && model.is_finite()
            && (self.tiny()..=self.greatest_exponent).contains(&model.exponent)
            && (number.is_zero() || number.adjusted() - model.exponent < self.precision);
        let rescaled = is_possible.then(|| self.rescale(number, model.exponent));
        match rescaled.filter(|result| result.digits() <= self.precision && result.adjusted() <= self.greatest_exponent)
        {
            Some(result) => self.fit(result),
            None => {
                self.signals = Signals::empty();
                self.invalid(Signals::InvalidOperation)
            }
        }
    }

    fn rescale(&mut self, number: &Number, exponent: i64) -> Number {
        let (result, is_inexact) = self.rounding.rescale(number, exponent);
        if exponent > number.exponent && !number.is_zero() {
            self.signals |= if is_inexact { Signals::INEXACT } else { Signals::Rounded };
        }
        result
    }

    pub fn to_integral_exact(&mut self, number: &Number) -> Number {
        self.propagate(number, number)
            .unwrap_or_else(|| if number.exponent >= 0 { number.clone() } else { self.rescale(number, 0) })
    }

    pub fn to_integral_value(&mut self, number: &Number) -> Number {
        let result = self.to_integral_exact(number);
        self.signals -= Signals::INEXACT;
        result
    }

    pub fn compare(&mut self, left: &Number, right: &Number) -> Number {
        self.propagate(left, right).unwrap_or_else(|| Number::from_integer((left.compare(right) as i8).into(), 0))
    }

    fn extreme(&mut self, left: &Number, right: &Number, wanted: Ordering) -> Number {
        let by_form =
            || if left.is_negative { right.exponent.cmp(&left.exponent) } else { left.exponent.cmp(&right.exponent) };
        let chosen = match (left.kind, right.kind) {
            (Kind::Quiet, _) if !right.is_nan() => right,
            (_, Kind::Quiet) if !left.is_nan() => left,
            _ if let Some(nan) = self.propagate(left, right) => return nan,
            _ if left.compare(right).then(right.is_negative.cmp(&left.is_negative)).then_with(by_form) == wanted => {
                left
            }
            _ => right,
        };
        self.fit(chosen.clone())
    }

    pub fn max(&mut self, left: &Number, right: &Number) -> Number {
        self.extreme(left, right, Ordering::Greater)
    }

    pub fn min(&mut self, left: &Number, right: &Number) -> Number {
        self.extreme(left, right, Ordering::Less)
    }
}
