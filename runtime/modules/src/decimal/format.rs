//! `Decimal.__format__`.

use nilpy_runtime::prelude::*;

use super::context::Context;
use super::number::Number;

struct Spec {
    fill: char,
    align: char,
    sign: char,
    drops_negative_zero: bool,
    pads_with_zeros: bool,
    width: usize,
    is_grouped: bool,
    precision: Option<i64>,
    style: Option<char>,
}

fn take(text: &mut &str, choices: &str) -> Option<char> {
    text.chars().next().filter(|first| choices.contains(*first)).inspect(|_| *text = &text[1..])
}

fn take_number(text: &mut &str) -> Option<usize> {
    let (digits, rest) = text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    digits.parse().ok().inspect(|_| *text = rest)
}

impl Spec {
    fn parse(mut text: &str) -> Option<Self> {
        const ALIGNMENTS: &str = "<>=^";
        let fill =
            text.chars().next().filter(|_| text.chars().nth(1).is_some_and(|second| ALIGNMENTS.contains(second)));
        text = &text[fill.map_or(0, char::len_utf8)..];
        let text = &mut text;
        let align = take(text, ALIGNMENTS);
        let spec = Self {
            fill: fill.unwrap_or(' '),
            align: align.unwrap_or('>'),
            sign: take(text, "+- ").unwrap_or('-'),
            drops_negative_zero: take(text, "z").is_some(),
            pads_with_zeros: take(text, "0").is_some(),
            width: take_number(text).unwrap_or(0),
            is_grouped: take(text, ",").is_some(),
            precision: if take(text, ".").is_some() { Some(take_number(text)?.try_into().ok()?) } else { None },
            style: take(text, "eEfFgGn%"),
        };
        let conflicts =
            spec.pads_with_zeros && (align.is_some() || spec.width == 0) || spec.is_grouped && spec.style == Some('n');
        (text.is_empty() && !conflicts).then_some(spec)
    }

    /// The number as it is shown, its whole digits, and what follows them.
    fn digits(&self, number: &Number, context: &Context) -> (Number, String, String) {
        let (style, rounding) =
            (self.style.unwrap_or(if context.has_capitals() { 'G' } else { 'g' }), context.calculator().rounding);
        let number = Number { exponent: number.exponent + if style == '%' { 2 } else { 0 }, ..number.clone() };
        let (number, point) = match (style, self.precision) {
            ('e' | 'E', Some(places)) if number.is_zero() => (number, Some(1 - places)),
            ('e' | 'E', Some(places)) => (rounding.shorten(&number, places + 1, i64::MIN).0, Some(1)),
            ('e' | 'E', None) => (number, Some(1)),
            ('f' | 'F' | '%', Some(places)) => (rounding.rescale(&number, -places).0, None),
            ('f' | 'F' | '%', None) => (rounding.rescale(&number, number.exponent.min(0)).0, None),
            (_, digits) => {
                let number = rounding.shorten(&number, digits.unwrap_or(number.digits()).max(1), number.exponent).0;
                let point = (!number.is_plain()).then_some(1);
                (number, point)
            }
        };
        let (whole, fraction, exponent) = number.split_at_point(point.unwrap_or(number.adjusted() + 1));
        let mut rest = if fraction.is_empty() { fraction } else { format!(".{fraction}") };
        if point.is_some() {
            rest += &format!("{}{exponent:+}", if style.is_uppercase() { 'E' } else { 'e' });
        }
        (number, whole, rest)
    }

    /// With commas, and with leading zeros up to a width.
    fn group(&self, whole: &str, width: usize) -> String {
        let (mut digits, mut reversed) = (whole.chars().rev().peekable(), String::new());
        while digits.peek().is_some() || reversed.len() < width {
            if self.is_grouped && reversed.len() % 4 == 3 {
                reversed.push(',');
            }
            reversed.push(digits.next().unwrap_or('0'));
        }
        reversed.chars().rev().collect()
    }
}

pub fn format(number: &Number, spec: &str, context: &Context) -> PyResult<String> {
    let spec = Spec::parse(spec).ok_or_else(|| value_error!("invalid format string"))?;
    if String::new().try_reserve(spec.width.max(spec.precision.unwrap_or(0) as usize)).is_err() {
        return Err(exceptions::memory_error());
    }
    let (shown, whole, mut rest) = number
        .special_name()
        .map_or_else(|| spec.digits(number, context), |name| (number.clone(), String::new(), name));
    rest.extend(spec.style.filter(|&style| style == '%'));
    let is_negative = shown.is_negative && !(spec.drops_negative_zero && shown.is_zero());
    let sign: String =
        if is_negative { Some('-') } else { Some(spec.sign).filter(|&sign| sign != '-') }.into_iter().collect();
    let zeros_to =
        if spec.pads_with_zeros && number.is_finite() { spec.width.saturating_sub(sign.len() + rest.len()) } else { 0 };
    let body = spec.group(&whole, zeros_to) + &rest;
    let (spare, fill) =
        (spec.width.saturating_sub(sign.len() + body.len()), |count| spec.fill.to_string().repeat(count));
    Ok(match spec.align {
        '<' => format!("{sign}{body}{}", fill(spare)),
        '>' => format!("{}{sign}{body}", fill(spare)),
        '=' => format!("{sign}{}{body}", fill(spare)),
        _ => format!("{}{sign}{body}{}", fill(spare / 2), fill(spare - spare / 2)),
    })
}
