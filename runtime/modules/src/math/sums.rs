//! The functions of `math` that combine many numbers.

use nilpy_runtime::prelude::*;

use super::{Math, frexp};
use crate::c_library::ldexp;

/// The rounded sum, and what the rounding lost. `large` is at least as large as `small`.
fn exact_sum(large: f64, small: f64) -> (f64, f64) {
    let sum = large + small;
    (sum, small - (sum - large))
}

/// Shewchuk's partial sums: they do not overlap, they grow in size, and together they are exact.
#[derive(Default)]
struct Partials(Vec<f64>);

impl Partials {
    /// Returns false if the sum overflows.
    fn add(&mut self, mut x: f64) -> bool {
        self.0.retain_mut(|partial| {
            (x, *partial) = if x.abs() < partial.abs() { exact_sum(*partial, x) } else { exact_sum(x, *partial) };
            *partial != 0.0
        });
        self.0.extend((x != 0.0).then_some(x));
        x.is_finite()
    }

    fn total(mut self) -> f64 {
        let (mut sum, mut lost) = (self.0.pop().unwrap_or(0.0), 0.0);
        while lost == 0.0
            && let Some(next) = self.0.pop()
        {
            (sum, lost) = exact_sum(sum, next);
        }
        // What looked like a tie is broken by the partials that remain.
        let breaks_tie =
            self.0.last().is_some_and(|next| next.signum() == lost.signum()) && sum + 2.0 * lost - sum == 2.0 * lost;
        if breaks_tie { sum + 2.0 * lost } else { sum }
    }
}

/// A sum of squares near 1, with the rounding errors of three kinds of term kept apart.
struct Squares(f64, [f64; 3]);

impl Squares {
    fn add(&mut self, kind: usize, term: f64) {
        let (sum, lost) = exact_sum(self.0, term);
        self.0 = sum;
        self.1[kind] += lost;
    }

    /// Adds all but the smallest part of a square, and gives that part.
    fn add_square(&mut self, x: f64, sign: f64) -> f64 {
        // Veltkamp's splitting, into halves whose products are exact.
        let spread = x * 134_217_729.0;
        let high = spread - (spread - x);
        self.add(0, sign * high * high);
        self.add(1, sign * 2.0 * high * (x - high));
        sign * (x - high) * (x - high)
    }

    fn value(&self) -> f64 {
        self.0 - 1.0 + (self.1[0] + self.1[1] + self.1[2])
    }
}

/// The Euclidean norm, nearly always correctly rounded.
fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    let (exponent, mut squares) = (frexp(largest).1, Squares(1.0, [0.0; 3]));
    match largest {
        f64::INFINITY => largest,
        _ if coordinates.iter().any(|x| x.is_nan()) => f64::NAN,
        _ if largest == 0.0 || coordinates.len() == 1 => largest,
        _ if exponent < -1023 => {
            coordinates.iter().for_each(|x| squares.add(0, (x / largest) * (x / largest)));
            largest * squares.value().sqrt()
        }
        _ => {
            let scale = ldexp(1.0, -exponent);
            for x in coordinates {
                squares.1[2] += squares.add_square(x.abs() * scale, 1.0);
            }
            // One step of Newton's method corrects the root.
            let root = squares.value().sqrt();
            let smallest = squares.add_square(root, -1.0);
            squares.add(2, smallest);
            (root + squares.value() / (2.0 * root)) / scale
        }
    }
}

#[functions(FUNCTIONS)]
impl Math {
    fn fsum(seq: &Value) -> PyResult<f64> {
        let (mut partials, mut special, mut infinities) = (Partials::default(), 0.0, 0.0_f64);
        for item in iterate(seq)? {
            let x = to_float(&item?)?;
            if !x.is_finite() {
                (partials, special) = (Partials::default(), special + x);
                infinities += if x.is_infinite() { x } else { 0.0 };
            } else if !partials.add(x) {
                return Err(overflow_error!("intermediate overflow in fsum"));
            }
        }
        if infinities.is_nan() {
            Err(value_error!("-inf + inf in fsum"))
        } else {
            Ok(if special == 0.0 { partials.total() } else { special })
        }
    }

    fn prod(
        iterable: &Value,
        #[keyword]
        #[default(1.into())]
        start: Value,
    ) -> PyResult {
        iterate(iterable)?.try_fold(start, |product, item| binary(BinaryOp::Multiply, &product, &item?))
    }

    fn hypot(coordinates: &[Value]) -> PyResult<f64> {
        match coordinates {
            [x, y] => Ok(norm(&[to_float(x)?, to_float(y)?])),
            _ => Ok(norm(&coordinates.iter().map(to_float).collect::<PyResult<Vec<_>>>()?)),
        }
    }

    fn dist(p: &Value, q: &Value) -> PyResult<f64> {
        let (p, q) = (to_tuple(p)?, to_tuple(q)?);
        if p.len() != q.len() {
            return Err(value_error!("both points must have the same number of dimensions"));
        }
        Ok(norm(&p.iter().zip(q.iter()).map(|(p, q)| Ok(to_float(p)? - to_float(q)?)).collect::<PyResult<Vec<_>>>()?))
    }
}
