//! `cmath`, by Kahan's formulas. An argument that is not finite has the result that C99's annex G gives it.

use std::f64::consts::{E, FRAC_PI_2, LN_2, LN_10};

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::complex::{Complex, to_complex};

use super::{domain_error, range_error, tolerances};
use crate::c_library::{asinh, ldexp};

/// Above this, a sum or a square could overflow.
const LARGE: f64 = f64::MAX / 4.0;
const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[derive(Clone, Copy)]
pub struct Number(Complex);

impl FromArg<'_> for Number {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        to_complex(value).map(|z| Some(Self(z)))
    }
}

fn has_nan(z: Complex) -> bool {
    z.real.is_nan() || z.imag.is_nan()
}

fn is_large(z: Complex) -> bool {
    z.real.abs() > LARGE || z.imag.abs() > LARGE
}

/// `ln(2 * abs(z))`, for a large number.
fn log_of_twice(z: Complex) -> f64 {
    (z.real / 2.0).hypot(z.imag / 2.0).ln() + LN_2 * 2.0
}

/// A NaN has no sign to give.
fn signed(size: f64, sign: f64) -> f64 {
    if sign.is_nan() { size } else { size.copysign(sign) }
}

fn sqrt(z: Complex) -> Complex {
    let (x, y) = (z.real.abs(), z.imag.abs());
    let larger = match z.real {
        _ if y == INFINITY => return Complex::new(INFINITY, z.imag),
        INFINITY => return Complex::new(INFINITY, z.imag * 0.0),
        f64::NEG_INFINITY => return Complex::new(y * 0.0, signed(INFINITY, z.imag)),
        _ if z.is_zero() => return Complex::new(0.0, z.imag),
        _ if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => {
            ldexp((ldexp(x, 53) + ldexp(x, 53).hypot(ldexp(y, 53))).sqrt(), -27)
        }
        _ => 2.0 * (x / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt(),
    };
    let smaller = y / (2.0 * larger);
    if z.real >= 0.0 {
        Complex::new(larger, smaller.copysign(z.imag))
    } else {
        Complex::new(smaller, larger.copysign(z.imag))
    }
}

fn log(z: Complex) -> PyResult<Complex> {
    let (x, y) = (z.real.abs(), z.imag.abs());
    let real = match x.hypot(y) {
        0.0 => return Err(domain_error()),
        _ if is_large(z) => (x / 2.0).hypot(y / 2.0).ln() + LN_2,
        _ if x < f64::MIN_POSITIVE && y < f64::MIN_POSITIVE => ldexp(x, 53).hypot(ldexp(y, 53)).ln() - 53.0 * LN_2,
        0.71..=1.73 => ((x.max(y) - 1.0) * (x.max(y) + 1.0) + x.min(y) * x.min(y)).ln_1p() / 2.0,
        size => size.ln(),
    };
    Ok(Complex::new(real, z.imag.atan2(z.real)))
}

fn acos(z: Complex) -> PyResult<Complex> {
    if is_large(z) || has_nan(z) {
        let angle = if z.real == 0.0 { FRAC_PI_2 } else { z.imag.abs().atan2(z.real) };
        return Ok(Complex::new(angle, signed(log_of_twice(z), -z.imag)));
    }
    let (a, b) = (sqrt(Complex::new(1.0 - z.real, -z.imag)), sqrt(Complex::new(1.0 + z.real, z.imag)));
    Ok(Complex::new(2.0 * a.real.atan2(b.real), asinh(b.real * a.imag - b.imag * a.real)))
}

fn acosh(z: Complex) -> PyResult<Complex> {
    if is_large(z) || has_nan(z) {
        return Ok(Complex::new(log_of_twice(z), z.imag.atan2(z.real)));
    }
    let (a, b) = (sqrt(Complex::new(z.real - 1.0, z.imag)), sqrt(Complex::new(z.real + 1.0, z.imag)));
    Ok(Complex::new(asinh(a.real * b.real + a.imag * b.imag), 2.0 * a.imag.atan2(b.real)))
}

fn inverse_sinh(z: Complex) -> PyResult<Complex> {
    if is_large(z) || has_nan(z) {
        let angle = if z.imag == 0.0 { z.imag } else { z.imag.atan2(z.real.abs()) };
        return Ok(Complex::new(signed(log_of_twice(z), z.real), angle));
    }
    let (a, b) = (sqrt(Complex::new(1.0 + z.imag, -z.real)), sqrt(Complex::new(1.0 - z.imag, z.real)));
    Ok(Complex::new(asinh(a.real * b.imag - b.real * a.imag), z.imag.atan2(a.real * b.real - a.imag * b.imag)))
}

fn atanh(z: Complex) -> PyResult<Complex> {
    let (x, y) = (z.real, z.imag.abs());
    let right_angle = if y.is_nan() { NAN } else { FRAC_PI_2.copysign(z.imag) };
    Ok(match x {
        _ if z.is_infinite() || x == 0.0 && y.is_nan() => Complex::new(signed(0.0, x), right_angle),
        _ if x < 0.0 => -atanh(-z)?,
        _ if x > LARGE.sqrt() || y > LARGE.sqrt() => {
            let half = (x / 2.0).hypot(y / 2.0);
            Complex::new(x / 4.0 / half / half, if has_nan(z) { NAN } else { right_angle })
        }
        1.0 if y == 0.0 => return Err(domain_error()),
        1.0 if y < f64::MIN_POSITIVE.sqrt() => {
            Complex::new(-(y.sqrt() / y.hypot(2.0).sqrt()).ln(), (2f64.atan2(-y) / 2.0).copysign(z.imag))
        }
        _ => Complex::new(
            (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p() / 4.0,
            -(-2.0 * z.imag).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0,
        ),
    })
}

/// `real(x) * cos(y) + imag(x) * sin(y) * 1j`, where both functions grow like `exp`.
fn spiral(z: Complex, real: fn(f64) -> f64, imag: fn(f64) -> f64) -> PyResult<Complex> {
    let (x, y) = (z.real, z.imag);
    if z.is_finite() {
        let (x, rest) =
            if x.abs() > LARGE.ln() && real(x) != 0.0 && real(x).abs() > 1.0 { (x - x.signum(), E) } else { (x, 1.0) };
        let result = Complex::new(real(x) * y.cos() * rest, imag(x) * y.sin() * rest);
        return if result.is_infinite() { Err(range_error()) } else { Ok(result) };
    }
    let (is_even, real, imag) = (imag(0.0) == 0.0, real(x), imag(x));
    match y {
        0.0 if x.is_nan() => Ok(Complex::new(NAN, if is_even { 0.0 } else { y })),
        0.0 => Ok(Complex::new(real, y * imag.signum())),
        _ if y.is_finite() => Ok(Complex::new(real * y.cos(), imag * y.sin())),
        _ if real == 0.0 && x.is_infinite() => Ok(0.0.into()),
        _ if y.is_infinite() && !x.is_nan() => Err(domain_error()),
        _ => Ok(Complex::new(
            if real == 0.0 && x == 0.0 || x.is_infinite() { real.abs() } else { NAN },
            if imag == 0.0 && x == 0.0 { 0.0 } else { NAN },
        )),
    }
}

fn cosh(z: Complex) -> PyResult<Complex> {
    spiral(z, f64::cosh, f64::sinh)
}

fn sinh(z: Complex) -> PyResult<Complex> {
    spiral(z, f64::sinh, f64::cosh)
}

fn tanh(z: Complex) -> PyResult<Complex> {
    let (x, y) = (z.real, z.imag);
    Ok(match x.abs() {
        INFINITY if !y.is_finite() => Complex::new(x.signum(), 0.0),
        _ if y.is_infinite() && x.is_finite() => return Err(domain_error()),
        _ if has_nan(z) => Complex::new(NAN, if y == 0.0 { y } else { NAN }),
        size if size > LARGE.ln() => Complex::new(x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * size).exp()),
        _ => {
            let (across, along, shrink) = (x.tanh(), y.tan(), 1.0 / x.cosh());
            let scale = 1.0 + (across * along) * (across * along);
            Complex::new(across * (1.0 + along * along) / scale, along / scale * shrink * shrink)
        }
    })
}

fn turned(z: Complex) -> Complex {
    Complex::new(-z.imag, z.real)
}

/// A circular function, from its hyperbolic twin.
fn circular(z: Complex, hyperbolic: fn(Complex) -> PyResult<Complex>) -> PyResult<Complex> {
    hyperbolic(turned(z)).map(|result| -turned(result))
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    dict.define("infj", Complex::new(0.0, INFINITY));
    dict.define("nanj", Complex::new(0.0, NAN));
    super::define_constants(dict)
}

pub struct ComplexMath;

macro_rules! elementary {
    ($z:ident: $($name:ident => $result:expr,)+) => {
        #[functions(ELEMENTARY)]
        impl ComplexMath {$(
            fn $name(Number($z): Number) -> PyResult<Complex> {
                $result
            }
        )+}
    };
}

elementary! { z:
    acos => acos(z),
    acosh => acosh(z),
    asin => circular(z, inverse_sinh),
    asinh => inverse_sinh(z),
    atan => circular(z, atanh),
    atanh => atanh(z),
    cos => cosh(turned(z)),
    cosh => cosh(z),
    exp => spiral(z, f64::exp, f64::exp),
    log10 => log(z).map(|result| Complex::new(result.real / LN_10, result.imag / LN_10)),
    sin => circular(z, sinh),
    sinh => sinh(z),
    sqrt => Ok(sqrt(z)),
    tan => circular(z, tanh),
    tanh => tanh(z),
}

#[module("cmath", include(ELEMENTARY), init = define_constants)]
impl ComplexMath {
    fn log(z: Number, base: Option<Number>) -> PyResult<Complex> {
        base.map_or_else(|| log(z.0), |base| log(z.0)?.divide(log(base.0)?).ok_or_else(domain_error))
    }

    fn phase(z: Number) -> f64 {
        z.0.imag.atan2(z.0.real)
    }

    fn polar(z: Number) -> PyResult<(f64, f64)> {
        Ok((z.0.size().map_err(|Raised| range_error())?, Self::phase(z)))
    }

    fn rect(r: f64, phi: f64) -> PyResult<Complex> {
        match phi {
            0.0 => Ok(Complex::new(r, if r.is_nan() { 0.0 } else { phi * r.signum() })),
            _ if phi.is_finite() => Ok(Complex::new(r * phi.cos(), r * phi.sin())),
            _ if r == 0.0 => Ok(0.0.into()),
            _ if phi.is_infinite() && !r.is_nan() => Err(domain_error()),
            _ => Ok(Complex::new(if r.is_infinite() { INFINITY } else { NAN }, NAN)),
        }
    }

    fn isfinite(z: Number) -> bool {
        z.0.is_finite()
    }

    fn isinf(z: Number) -> bool {
        z.0.is_infinite()
    }

    fn isnan(z: Number) -> bool {
        has_nan(z.0)
    }

    fn isclose(
        #[named] a: Number,
        b: Number,
        #[keyword]
        #[default(1e-9)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        let ((a, b), size) = ((a.0, b.0), |z: Complex| z.real.hypot(z.imag));
        tolerances(rel_tol, abs_tol)?;
        Ok(a == b || a.is_finite() && b.is_finite() && size(a - b) <= abs_tol.max(rel_tol * size(a).max(size(b))))
    }
}
