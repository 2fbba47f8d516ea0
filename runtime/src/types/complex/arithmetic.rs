//! Complex arithmetic, in the order of operations that gives CPython's roundings.

use std::ops::{Add, Mul, Neg, Sub};

use super::Complex;
use crate::prelude::*;

impl From<f64> for Complex {
    fn from(real: f64) -> Self {
        Self::new(real, 0.0)
    }
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.real + other.real, self.imag + other.imag)
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.real - other.real, self.imag - other.imag)
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)
    }
}

impl Neg for Complex {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.real, -self.imag)
    }
}

impl Complex {
    pub const fn new(real: f64, imag: f64) -> Self {
        Self { real, imag }
    }

    pub fn is_zero(self) -> bool {
        self.real == 0.0 && self.imag == 0.0
    }

    pub fn is_finite(self) -> bool {
        self.real.is_finite() && self.imag.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.real.is_infinite() || self.imag.is_infinite()
    }

    /// None for a divisor of zero. Smith's method scales by the divisor's larger part, to avoid overflow.
    pub fn divide(self, by: Self) -> Option<Self> {
        (!by.is_zero()).then(|| {
            if by.real.abs() >= by.imag.abs() {
                let ratio = by.imag / by.real;
                let scale = by.real + by.imag * ratio;
                Self::new((self.real + self.imag * ratio) / scale, (self.imag - self.real * ratio) / scale)
            } else {
                let ratio = by.real / by.imag;
                let scale = by.real * ratio + by.imag;
                Self::new((self.real * ratio + self.imag) / scale, (self.imag * ratio - self.real) / scale)
            }
        })
    }

    pub fn size(self) -> PyResult<f64> {
        match self.real.hypot(self.imag) {
            f64::INFINITY if self.is_finite() => Err(overflow_error!("absolute value too large")),
            size => Ok(size),
        }
    }

    pub fn power(self, exponent: Self) -> PyResult<Self> {
        let is_small_integer = exponent.imag == 0.0 && exponent.real.fract() == 0.0 && exponent.real.abs() <= 100.0;
        match if is_small_integer { self.integer_power(exponent.real as i32) } else { self.polar_power(exponent) } {
            Some(result) if result.is_infinite() => Err(overflow_error!("complex exponentiation")),
            Some(result) => Ok(result),
            None => Err(error!(ZeroDivisionError, "0.0 to a negative or complex power")),
        }
    }

    fn integer_power(self, exponent: i32) -> Option<Self> {
        let (mut result, mut square, mut rest) = (Self::from(1.0), self, exponent.unsigned_abs());
        while rest != 0 {
            if rest & 1 == 1 {
                result = result * square;
            }
            (square, rest) = (square * square, rest >> 1);
        }
        if exponent > 0 { Some(result) } else { Self::from(1.0).divide(result) }
    }

    fn polar_power(self, exponent: Self) -> Option<Self> {
        if self.is_zero() {
            return (exponent.imag == 0.0 && !exponent.real.lt(&0.0)).then_some(0.0.into());
        }
        let (radius, angle) = (self.real.hypot(self.imag), self.imag.atan2(self.real));
        let (mut size, mut phase) = (radius.powf(exponent.real), angle * exponent.real);
        if exponent.imag != 0.0 {
            size /= (angle * exponent.imag).exp();
            phase += exponent.imag * radius.ln();
        }
        // An infinite angle is a domain error, which CPython reports as it does a zero base.
        (!phase.is_infinite()).then(|| Self::new(size * phase.cos(), size * phase.sin()))
    }
}
