//! Lays out numbers by a [`Spec`]. The type `n` follows the C locale.

use std::iter::repeat_n;

use super::Spec;
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::{float, int};

/// The size of a number, in ASCII.
pub struct Numeral<'a> {
    pub negative: bool,
    pub prefix: &'static str,
    /// The part that is grouped.
    pub digits: &'a str,
    pub rest: &'a str,
}

/// The radix and the prefix that an integer type stands for.
pub fn radix_of(letter: u8) -> Option<(u32, &'static str)> {
    Some(match letter {
        0 | b'd' | b'n' => (10, ""),
        b'b' => (2, "0b"),
        b'o' => (8, "0o"),
        b'x' => (16, "0x"),
        b'X' => (16, "0X"),
        _ => return None,
    })
}

/// Calls `then` with whether the integer is negative, and its digits.
pub fn with_digits<R>(
    integer: &Value,
    letter: u8,
    radix: u32,
    then: impl FnOnce(bool, &str) -> PyResult<R>,
) -> PyResult<R> {
    if let (Some(small), 10) = (integer.as_i64(), radix) {
        return then(small < 0, itoa::Buffer::new().format(small.unsigned_abs()));
    }
    let mut text = int::to_radix(integer, radix)?;
    if letter == b'X' {
        text.make_ascii_uppercase();
    }
    then(text.starts_with('-'), text.trim_start_matches('-'))
}

impl StrBuilder {
    pub fn push_int(&mut self, integer: &Value, spec: &Spec) -> PyResult<()> {
        let letter = spec.letter();
        if b"eEfFgG%".contains(&letter) {
            return self.push_float(call_float_method(spec.subject)?, spec);
        }
        match (radix_of(letter), spec) {
            (None, _) if letter != b'c' => Err(spec.unknown_kind()),
            (_, Spec { precision: Some(_), .. }) => {
                Err(value_error!("Precision not allowed in integer format specifier"))
            }
            (_, Spec { no_negative_zero: true, .. }) => {
                Err(value_error!("Negative zero coercion (z) not allowed in integer format specifier"))
            }
            (Some((radix, prefix)), _) => with_digits(integer, letter, radix, |negative, digits| {
                self.push_numeral(
                    &Numeral { negative, prefix: if spec.alternate { prefix } else { "" }, digits, rest: "" },
                    spec,
                )
            }),
            (_, Spec { sign: Some(_), .. }) => Err(value_error!("Sign not allowed with integer format specifier 'c'")),
            (_, Spec { alternate: true, .. }) => {
                Err(value_error!("Alternate form (#) not allowed with integer format specifier 'c'"))
            }
            _ => match integer.to::<i64>()? {
                code_point @ 0..0x11_0000 => self.push_aligned(spec, b'>', 1, |text| text.push(code_point as u32)),
                _ => Err(overflow_error!("%c arg not in range(0x110000)")),
            },
        }
    }

    pub fn push_float(&mut self, number: f64, spec: &Spec) -> PyResult<()> {
        if !b"\0eEfFgGn%".contains(&spec.letter()) {
            return Err(spec.unknown_kind());
        }
        self.push_real(number, spec, spec.letter() == 0)
    }

    /// With `looks_like_float`, a whole number keeps `.0`.
    fn push_real(&mut self, number: f64, spec: &Spec, looks_like_float: bool) -> PyResult<()> {
        let text = float_text(number, spec, looks_like_float)?;
        let is_zero = || {
            number.is_finite()
                && !text.bytes().take_while(|byte| !b"eE".contains(byte)).any(|byte| (b'1'..=b'9').contains(&byte))
        };
        let negative = number.is_sign_negative() && !number.is_nan() && !(spec.no_negative_zero && is_zero());
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        self.push_numeral(&Numeral { negative, prefix: "", digits, rest }, spec)
    }

    pub fn push_complex(&mut self, Complex { real, imag }: Complex, spec: &Spec) -> PyResult<()> {
        if !b"\0eEfFgGn".contains(&spec.letter()) {
            return Err(spec.unknown_kind());
        }
        if spec.fill == '0'.into() {
            return Err(value_error!("Zero padding is not allowed in complex format specifier"));
        }
        if spec.align == Some(b'=') {
            return Err(value_error!("'=' alignment flag is not allowed in complex format specifier"));
        }
        let has_real = spec.letter() != 0 || real.to_bits() != 0;
        let (open, close) = if has_real && spec.letter() == 0 { ("(", "j)") } else { ("", "j") };
        let (mut body, part) = (Self::new(), Spec { width: 0, ..*spec });
        body.push_text(open);
        if has_real {
            body.push_real(real, &part, false)?;
        }
        body.push_real(imag, &Spec { sign: if has_real { Some(b'+') } else { spec.sign }, ..part }, false)?;
        body.push_text(close);
        self.push_aligned(spec, b'>', body.len(), |text| text.push_str(&body.finish()))
    }

    pub(super) fn push_numeral(&mut self, numeral: &Numeral, spec: &Spec) -> PyResult<()> {
        let sign = if numeral.negative { Some(b'-') } else { spec.sign.filter(|&sign| sign != b'-') };
        let fixed = usize::from(sign.is_some()) + numeral.prefix.len() + numeral.rest.len();
        let pads_inside = spec.align == Some(b'=');
        let grouped;
        let digits = match spec.grouping {
            Some(separator) if !numeral.digits.is_empty() => {
                let size = if b"boxX".contains(&spec.letter()) { 4 } else { 3 };
                let least = if pads_inside && spec.fill == '0'.into() { spec.width.saturating_sub(fixed) } else { 0 };
                grouped = group(numeral.digits.as_bytes(), separator, size, least)?;
                &grouped
            }
            _ => numeral.digits.as_bytes(),
        };
        let head = |text: &mut Self| {
            sign.into_iter().for_each(|sign| text.push(sign));
            text.push_latin1(numeral.prefix.as_bytes());
        };
        if pads_inside {
            head(self);
        }
        self.push_aligned(spec, b'>', fixed + digits.len(), |text| {
            if !pads_inside {
                head(text);
            }
            text.push_latin1(digits);
            text.push_latin1(numeral.rest.as_bytes());
        })
    }
}

/// Separates groups from the right, and adds zeros, which are grouped too, up to the `least` length.
fn group(digits: &[u8], separator: u8, size: usize, least: usize) -> PyResult<Vec<u8>> {
    let mut grouped = Vec::new();
    grouped.try_reserve(least.max(2 * digits.len())).map_err(|_| exceptions::memory_error())?;
    let mut rest = digits.iter().rev();
    while rest.len() > 0 || grouped.len() < least {
        if grouped.len() % (size + 1) == size {
            grouped.push(separator);
        }
        grouped.push(rest.next().copied().unwrap_or(b'0'));
    }
    grouped.reverse();
    Ok(grouped)
}

/// The size of a float, without its sign.
fn float_text(number: f64, spec: &Spec, looks_like_float: bool) -> PyResult<String> {
    if spec.precision.is_some_and(|precision| precision > i32::MAX as usize) {
        return Err(value_error!("precision too big"));
    }
    let (letter, precision) = (spec.letter(), spec.precision.unwrap_or(6));
    let number = if letter == b'%' { number * 100.0 } else { number };
    let mut text = match letter.to_ascii_lowercase() {
        _ if number.is_nan() => "nan".into(),
        _ if number.is_infinite() => "inf".into(),
        b'f' | b'%' => float::fixed(number, precision) + if spec.alternate && precision == 0 { "." } else { "" },
        b'e' => {
            let (digits, exponent) = float::scientific(number, precision);
            exponential(&digits, exponent, spec.alternate)
        }
        0 if spec.precision.is_none() => {
            let (digits, exponent) = float::shortest(number);
            general(&digits, exponent, 16, spec.alternate, looks_like_float)
        }
        _ => {
            let precision = precision.max(1);
            let (digits, exponent) = float::scientific(number, precision - 1);
            let kept = if spec.alternate { precision } else { digits.trim_end_matches('0').len().max(1) };
            general(
                &digits[..kept],
                exponent,
                precision as i32 - i32::from(looks_like_float),
                spec.alternate,
                looks_like_float,
            )
        }
    };
    match letter {
        b'%' => text.push('%'),
        b'E' | b'F' | b'G' => text.make_ascii_uppercase(),
        _ => {}
    }
    Ok(text)
}

fn exponential(digits: &str, exponent: i32, keeps_point: bool) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if keeps_point || !rest.is_empty() { "." } else { "" })
}

/// Without an exponent if that is below the limit, and not very negative.
fn general(digits: &str, exponent: i32, limit: i32, keeps_point: bool, looks_like_float: bool) -> String {
    if !(-4..limit).contains(&exponent) {
        return exponential(digits, exponent, keeps_point);
    }
    let whole = exponent.max(0) as usize + 1;
    let mut text: String = repeat_n('0', (-exponent).max(0) as usize).chain(digits.chars()).collect();
    text.extend(repeat_n('0', (whole + usize::from(looks_like_float)).saturating_sub(text.len())));
    if keeps_point || text.len() > whole {
        text.insert(whole, '.');
    }
    text
}
