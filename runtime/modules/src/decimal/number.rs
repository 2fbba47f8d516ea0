//! A decimal number, and its conversions that need no context.

use std::cmp::Ordering;

use dashu_int::{IBig, UBig};

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Kind {
    #[default]
    Finite,
    Infinite,
    Quiet,
    Signalling,
}

/// `coefficient * 10**exponent`. A NaN's coefficient is its payload.
#[derive(Clone, Default)]
pub struct Number {
    pub is_negative: bool,
    pub kind: Kind,
    pub coefficient: UBig,
    pub exponent: i64,
}

pub fn power_of_ten(exponent: i64) -> UBig {
    let small = u32::try_from(exponent).ok().and_then(|exponent| 10_u128.checked_pow(exponent));
    small.map_or_else(|| UBig::from(10_u8).pow(exponent as usize), UBig::from)
}

impl Number {
    pub fn finite(is_negative: bool, coefficient: impl Into<UBig>, exponent: i64) -> Self {
        Self { is_negative, kind: Kind::Finite, coefficient: coefficient.into(), exponent }
    }

    pub fn special(is_negative: bool, kind: Kind) -> Self {
        Self { is_negative, kind, ..Self::default() }
    }

    pub fn from_integer(integer: IBig, exponent: i64) -> Self {
        let (sign, magnitude) = integer.into_parts();
        Self::finite(sign == dashu_int::Sign::Negative, magnitude, exponent)
    }

    pub fn from_float(number: f64) -> Self {
        let Ok((mantissa, exponent)) = dashu_base::FloatEncoding::decode(number) else {
            return if number.is_nan() {
                Self::special(false, Kind::Quiet)
            } else {
                Self::special(number < 0.0, Kind::Infinite)
            };
        };
        let zeros = if mantissa == 0 { 0 } else { mantissa.trailing_zeros() };
        let (odd, exponent) = (
            UBig::from(mantissa.unsigned_abs() >> zeros),
            if mantissa == 0 { 0 } else { i64::from(exponent) + i64::from(zeros) },
        );
        let coefficient =
            if exponent >= 0 { odd << exponent as usize } else { odd * UBig::from(5_u8).pow(-exponent as usize) };
        Self::finite(number.is_sign_negative(), coefficient, exponent.min(0))
    }

    /// An exponent too large for any context comes out as one that still is.
    pub fn parse(text: &str) -> Option<Self> {
        let (is_negative, text) =
            (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase());
        let digits = |digits: &str| {
            digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse::<UBig>().unwrap_or_default())
        };
        if text == "inf" || text == "infinity" {
            return Some(Self::special(is_negative, Kind::Infinite));
        }
        if let Some((kind, payload)) = [(Kind::Quiet, "nan"), (Kind::Signalling, "snan")]
            .iter()
            .find_map(|(kind, name)| Some((*kind, text.strip_prefix(name)?)))
        {
            return Some(Self { coefficient: digits(payload)?, ..Self::special(is_negative, kind) });
        }
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let size = digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
            .filter(|_| exponent.ends_with(|last: char| last.is_ascii_digit()))?;
        let size = i64::try_from(size).unwrap_or(i64::MAX).min(1 << 61);
        let coefficient = digits(&format!("{whole}{fraction}")).filter(|_| whole.len() + fraction.len() != 0)?;
        Some(Self::finite(
            is_negative,
            coefficient,
            if exponent.starts_with('-') { -size } else { size } - fraction.len() as i64,
        ))
    }

    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.kind, Kind::Quiet | Kind::Signalling)
    }

    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    #[inline]
    pub fn digits(&self) -> i64 {
        1 + match u64::try_from(&self.coefficient) {
            Ok(small) => small.max(1).ilog10().into(),
            Err(_) => u128::try_from(&self.coefficient)
                .map_or_else(|_| self.coefficient.ilog(&10_u8.into()) as i64, |wide| wide.ilog10().into()),
        }
    }

    /// The exponent of its first digit.
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.digits() - 1
    }

    pub fn with_sign(&self, is_negative: bool) -> Self {
        Self { is_negative, ..self.clone() }
    }

    /// Its coefficient at an exponent that is no greater than its own.
    pub fn padded(&self, exponent: i64) -> UBig {
        if exponent == self.exponent || self.is_zero() {
            self.coefficient.clone()
        } else {
            &self.coefficient * power_of_ten(self.exponent - exponent)
        }
    }

    pub fn signed_padded(&self, exponent: i64) -> IBig {
        if self.is_negative { -IBig::from(self.padded(exponent)) } else { self.padded(exponent).into() }
    }

    /// Drops trailing zeros until its exponent reaches a limit.
    pub fn trimmed(mut self, limit: i64) -> Self {
        while self.exponent < limit && !self.is_zero() && &self.coefficient % 10_u8 == 0 {
            (self.coefficient, self.exponent) = (self.coefficient / 10_u8, self.exponent + 1);
        }
        self
    }

    /// For two that are not NaNs.
    pub fn compare(&self, other: &Self) -> Ordering {
        let side = |number: &Self| {
            if number.is_zero() {
                0
            } else if number.is_negative {
                -1
            } else {
                1
            }
        };
        side(self).cmp(&side(other)).then_with(|| match side(self) {
            0 => Ordering::Equal,
            1 => self.compare_magnitude(other),
            _ => other.compare_magnitude(self),
        })
    }

    fn compare_magnitude(&self, other: &Self) -> Ordering {
        if self.is_infinite() || other.is_infinite() {
            return self.is_infinite().cmp(&other.is_infinite());
        }
        let exponent = self.exponent.min(other.exponent);
        self.adjusted().cmp(&other.adjusted()).then_with(|| self.padded(exponent).cmp(&other.padded(exponent)))
    }

    /// Without its sign, with the point so many digits in. Gives the whole digits, the fraction and the exponent.
    pub fn split_at_point(&self, point: i64) -> (String, String, i64) {
        let digits = self.coefficient.to_string();
        let (length, zeros) = (digits.len() as i64, |count: i64| "0".repeat(count as usize));
        let (whole, fraction) = match point {
            ..=0 => ("0".into(), zeros(-point) + &digits),
            _ if point >= length => (digits + &zeros(point - length), String::new()),
            _ => (digits[..point as usize].into(), digits[point as usize..].into()),
        };
        (whole, fraction, self.exponent + length - point)
    }

    /// Whether `str` writes it with no exponent.
    pub fn is_plain(&self) -> bool {
        self.exponent <= 0 && self.adjusted() >= -6
    }

    /// The name of an infinity or a NaN, without its sign.
    pub fn special_name(&self) -> Option<String> {
        let payload = || if self.coefficient.is_zero() { String::new() } else { self.coefficient.to_string() };
        match self.kind {
            Kind::Finite => None,
            Kind::Infinite => Some("Infinity".into()),
            Kind::Quiet => Some(format!("NaN{}", payload())),
            Kind::Signalling => Some(format!("sNaN{}", payload())),
        }
    }

    pub fn text(&self, is_engineering: bool, has_capitals: bool) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        if let Some(name) = self.special_name() {
            return format!("{sign}{name}");
        }
        let (whole, fraction, exponent) = self.split_at_point(match is_engineering {
            _ if self.is_plain() => self.adjusted() + 1,
            false => 1,
            true if self.is_zero() => (self.adjusted() + 2).rem_euclid(3) - 1,
            true => self.adjusted().rem_euclid(3) + 1,
        });
        let text = format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." });
        if exponent == 0 { text } else { format!("{text}{}{exponent:+}", if has_capitals { 'E' } else { 'e' }) }
    }
}
