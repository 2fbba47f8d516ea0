//! `math`.

mod complex;
mod gamma;
mod integers;
mod sums;

use std::f64::consts;

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::{float, int};

use crate::c_library as c;

fn domain_error() -> Raised {
    value_error!("math domain error")
}

fn range_error() -> Raised {
    overflow_error!("math range error")
}

/// Raises if finite arguments gave a NaN, or an infinity, for which `on_infinity` has the error.
#[inline]
fn checked<const N: usize>(result: f64, arguments: [f64; N], on_infinity: fn() -> Raised) -> PyResult<f64> {
    match result {
        _ if result.is_finite() => Ok(result),
        _ if result.is_nan() && !arguments.iter().any(|argument| argument.is_nan()) => Err(domain_error()),
        _ if result.is_infinite() && arguments.iter().all(|argument| argument.is_finite()) => Err(on_infinity()),
        _ => Ok(result),
    }
}

fn frexp(x: f64) -> (f64, i32) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let (mantissa, exponent) = float::decompose(x);
    let bits = mantissa.ilog2() + 1;
    ((mantissa as f64 / (1u64 << bits) as f64).copysign(x), exponent + bits as i32)
}

/// An integer may be too large for a float, and still have a logarithm.
fn logarithm(x: &Value, function: fn(f64) -> f64) -> PyResult<f64> {
    if x.is_int()
        && x.as_i64().is_none()
        && !int::is_negative(x)
        && int::to_f64(x).catch::<exceptions::OverflowError>()?.is_none()
    {
        let bits = int::bit_length(x);
        let fraction = to_float(&binary(BinaryOp::Divide, x.base(), &(dashu_int::IBig::ONE << bits).into())?)?;
        let (fraction, carry) = frexp(fraction);
        return Ok(function(fraction) + function(2.0) * (bits as f64 + f64::from(carry)));
    }
    let x = if int::is_negative(x) { -1.0 } else { to_float(x)? };
    checked(function(x), [x], domain_error)
}

fn rounded(x: &Value, method: &Str, function: fn(f64) -> f64) -> PyResult {
    match x.view() {
        View::Float(x) => int::from_f64(function(x)),
        View::Int(_) => Ok(x.clone()),
        _ => lookup_special(x, method)?
            .map_or_else(|| int::from_f64(function(to_float(x)?)), |method| call(&method, &[])),
    }
}

fn tolerances(relative: f64, absolute: f64) -> PyResult<()> {
    if relative < 0.0 || absolute < 0.0 { Err(value_error!("tolerances must be non-negative")) } else { Ok(()) }
}

pub struct Math;

/// Declares functions of one float, grouped by what an infinite result means.
macro_rules! elementary {
    ($($on_infinity:ident: $($name:ident $function:path),+;)+) => {
        #[functions(ELEMENTARY)]
        impl Math {$($(
            fn $name(x: f64) -> PyResult<f64> {
                checked($function(x), [x], $on_infinity)
            }
        )+)+}
    };
}

elementary! {
    domain_error: acos f64::acos, acosh c::acosh, asin f64::asin, asinh c::asinh, atan f64::atan, atanh c::atanh,
        cbrt c::cbrt, cos f64::cos, erf c::erf, erfc c::erfc, fabs f64::abs, log1p f64::ln_1p, sin f64::sin,
        sqrt f64::sqrt, tan f64::tan, tanh f64::tanh;
    range_error: cosh f64::cosh, exp f64::exp, exp2 f64::exp2, expm1 f64::exp_m1, sinh f64::sinh;
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    for (name, value) in
        [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)]
    {
        dict.define(name, float::fresh(value));
    }
    Ok(())
}

#[module("math", include(ELEMENTARY, integers::FUNCTIONS, sums::FUNCTIONS), init = define_constants)]
impl Math {
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    fn degrees(x: f64) -> f64 {
        x * (180.0 / consts::PI)
    }

    fn radians(x: f64) -> f64 {
        x * (consts::PI / 180.0)
    }

    fn floor(x: &Value) -> PyResult {
        rounded(x, name!("__floor__"), f64::floor)
    }

    fn ceil(x: &Value) -> PyResult {
        rounded(x, name!("__ceil__"), f64::ceil)
    }

    fn trunc(x: &Value) -> PyResult {
        let missing = || type_error!("type {} doesn't define __trunc__ method", x.type_name());
        call(&lookup_special(x, name!("__trunc__"))?.ok_or_else(missing)?, &[])
    }

    fn fmod(x: f64, y: f64) -> PyResult<f64> {
        checked(x % y, [x, y], range_error)
    }

    fn remainder(x: f64, y: f64) -> PyResult<f64> {
        checked(c::remainder(x, y), [x, y], range_error)
    }

    fn modf(x: f64) -> (f64, f64) {
        (if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc())
    }

    fn frexp(x: f64) -> (f64, i32) {
        frexp(x)
    }

    fn ldexp(x: f64, i: &Value) -> PyResult<f64> {
        if !i.is_int() {
            return Err(type_error!("Expected an int as second argument to ldexp."));
        }
        checked(c::ldexp(x, to_clamped(i)?.clamp(-5000, 5000) as i32), [x], range_error)
    }

    fn pow(x: f64, y: f64) -> PyResult<f64> {
        checked(x.powf(y), [x, y], if x == 0.0 { domain_error } else { range_error })
    }

    fn log(arguments: &[Value]) -> PyResult {
        match arguments {
            [x] => logarithm(x, f64::ln).map(Value::float),
            [x, base] => float::arithmetic(BinaryOp::Divide, logarithm(x, f64::ln)?, logarithm(base, f64::ln)?),
            _ => Err(type_error!("math.log requires 1 to 2 arguments")),
        }
    }

    fn log2(x: &Value) -> PyResult<f64> {
        logarithm(x, f64::log2)
    }

    fn log10(x: &Value) -> PyResult<f64> {
        logarithm(x, f64::log10)
    }

    fn gamma(x: f64) -> PyResult<f64> {
        checked(gamma::gamma(x), [x], range_error)
    }

    fn lgamma(x: f64) -> PyResult<f64> {
        checked(gamma::log_gamma(x), [x], range_error)
    }

    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    fn isclose(
        #[named] a: f64,
        b: f64,
        #[keyword]
        #[default(1e-9)]
        rel_tol: f64,
        #[default(0.0)] abs_tol: f64,
    ) -> PyResult<bool> {
        tolerances(rel_tol, abs_tol)?;
        Ok(a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= abs_tol.max(rel_tol * a.abs().max(b.abs())))
    }

    fn nextafter(x: f64, y: f64) -> f64 {
        c::nextafter(x, y)
    }

    fn ulp(x: f64) -> f64 {
        match x.abs() {
            size if !size.is_finite() => size,
            f64::MAX => f64::MAX - f64::MAX.next_down(),
            size => size.next_up() - size,
        }
    }
}
