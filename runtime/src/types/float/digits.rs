//! Between floats and decimal digits. All but [`with_repr`] take a finite number, and ignore its sign.

use std::iter::repeat_n;

/// Every float's expansion has ended by this many places.
const EXACT_PLACES: usize = 1100;

/// The size of a finite number as `mantissa * 2**exponent`.
pub fn decompose(number: f64) -> (u64, i32) {
    let (field, fraction) = ((number.to_bits() >> 52 & 0x7ff) as i32, number.to_bits() & ((1 << 52) - 1));
    if field == 0 { (fraction, -1074) } else { (fraction | 1 << 52, field - 1075) }
}

/// `number * 10**places`, rounded half to even, if machine arithmetic can do it exactly.
pub fn scaled(number: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(number);
    let product = u128::from(mantissa) * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let shift = u32::try_from(-exponent).ok().filter(|&shift| shift > 0)?.min(127);
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    (whole + u128::from(rest > half || rest == half && whole & 1 == 1)).try_into().ok()
}

/// With that many digits after the point.
pub fn fixed(number: f64, places: usize) -> String {
    let Some(digits) = scaled(number, places) else {
        let mut text = format!("{:.*}", places.min(EXACT_PLACES), number.abs());
        text.extend(repeat_n('0', places.saturating_sub(EXACT_PLACES)));
        return text;
    };
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits);
    let mut text = String::with_capacity(32);
    text.extend(repeat_n('0', (places + 1).saturating_sub(digits.len())));
    text.push_str(digits);
    if places > 0 {
        text.insert(text.len() - places, '.');
    }
    text
}

/// One digit and that many more, with the power of ten of the first.
pub fn scientific(number: f64, places: usize) -> (String, i32) {
    let (mut digits, exponent) = split_exponent(&format!("{:.*e}", places.min(EXACT_PLACES), number.abs()));
    digits.extend(repeat_n('0', places.saturating_sub(EXACT_PLACES)));
    (digits, exponent)
}

/// The fewest digits that identify the number, with the power of ten of the first.
pub fn shortest(number: f64) -> (String, i32) {
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format_finite(number.abs());
    let (digits, exponent) = split_exponent(text);
    let whole = text.find(['.', 'e']).unwrap_or(text.len());
    match digits.find(|digit| digit != '0') {
        Some(zeros) => (digits.trim_matches('0').into(), exponent + whole as i32 - 1 - zeros as i32),
        None => ("0".into(), 0),
    }
}

fn split_exponent(text: &str) -> (String, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    (mantissa.replace('.', ""), exponent.parse().expect("it is an exponent"))
}

pub fn with_repr<R>(number: f64, then: impl FnOnce(&str) -> R) -> R {
    let sign = if number < 0.0 { "-" } else { "" };
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        then(ryu::Buffer::new().format_finite(number))
    } else if number.is_nan() {
        then("nan")
    } else if number.is_infinite() {
        then(&format!("{sign}inf"))
    } else {
        let (digits, exponent) = shortest(number);
        let (first, rest) = digits.split_at(1);
        then(&format!("{sign}{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." }))
    }
}

/// Rust's grammar for a float is Python's, once spaces and underscores are gone.
pub fn parse_ascii(text: &str) -> Option<f64> {
    text.parse().ok()
}
