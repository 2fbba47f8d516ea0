//! The gamma function, by the Lanczos approximation with 13 terms. CPython uses it too, rather than the C library's.
//!
//! A pole gives a NaN, and an overflow an infinity.

use std::f64::consts::PI;

const G: f64 = 6.024_680_040_776_73;

/// The coefficients of a ratio of polynomials, from the constant terms up.
const TERMS: [(f64, f64); 13] = [
    (23531376880.41076, 0.0),
    (42919803642.6491, 39916800.0),
    (35711959237.35567, 120543840.0),
    (17921034426.03721, 150917976.0),
    (6039542586.352028, 105258076.0),
    (1439720407.3117216, 45995730.0),
    (248874557.86205417, 13339535.0),
    (31426415.585400194, 2637558.0),
    (2876370.6289353725, 357423.0),
    (186056.26539522348, 32670.0),
    (8071.672002365816, 1925.0),
    (210.82427775157936, 66.0),
    (2.5066282746310002, 1.0),
];

fn series(x: f64) -> f64 {
    // A large argument would overflow the polynomials, so they are evaluated in its reciprocal.
    let (top, bottom) = match x < 5.0 {
        true => TERMS.iter().rfold((0.0, 0.0), |(top, bottom), (a, b)| (top * x + a, bottom * x + b)),
        false => TERMS.iter().fold((0.0, 0.0), |(top, bottom), (a, b)| (top / x + a, bottom / x + b)),
    };
    top / bottom
}

/// `sin(pi * x)` for a positive `x`, accurate near its zeros.
fn sin_pi(x: f64) -> f64 {
    let turn = x % 2.0;
    match (2.0 * turn).round() as u8 {
        0 => (PI * turn).sin(),
        1 => (PI * (turn - 0.5)).cos(),
        2 => (PI * (1.0 - turn)).sin(),
        3 => -(PI * (turn - 1.5)).cos(),
        _ => (PI * (turn - 2.0)).sin(),
    }
}

pub fn gamma(x: f64) -> f64 {
    let size = x.abs();
    match x {
        _ if x <= 0.0 && x == x.floor() || x.is_nan() => return f64::NAN,
        1.0..=23.0 if x == x.floor() => return (1..x as u8).map(f64::from).product(),
        _ if size < 1e-20 => return 1.0 / x,
        _ if x > 200.0 => return f64::INFINITY,
        _ if x < -200.0 => return 0.0 / -sin_pi(size),
        _ => {}
    }
    let y = size + (G - 0.5);
    // What was lost in rounding that sum, as a correction to the result.
    let correction = if size > G - 0.5 { y - size - (G - 0.5) } else { y - (G - 0.5) - size } * G / y;
    let power = if size < 140.0 { [y.powf(size - 0.5), 1.0] } else { [y.powf(size / 2.0 - 0.25); 2] };
    if x < 0.0 {
        let reflected = -PI / sin_pi(size) / size * y.exp() / series(size);
        (reflected - correction * reflected) / power[0] / power[1]
    } else {
        let scaled = series(size) / y.exp();
        (scaled + correction * scaled) * power[0] * power[1]
    }
}

pub fn log_gamma(x: f64) -> f64 {
    let size = x.abs();
    match x {
        _ if !x.is_finite() => size,
        _ if x <= 0.0 && x == x.floor() => f64::NAN,
        1.0 | 2.0 => 0.0,
        _ if size < 1e-20 => -size.ln(),
        _ => {
            let positive = series(size).ln() - G + (size - 0.5) * ((size + G - 0.5).ln() - 1.0);
            if x < 0.0 { PI.ln() - sin_pi(size).abs().ln() - size.ln() - positive } else { positive }
        }
    }
}
