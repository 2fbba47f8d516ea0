//! Reading ISO 8601. Each reader gives none for text of the wrong shape, and raises for a field out of range.

use nilpy_runtime::exceptions::ValueError;
use nilpy_runtime::prelude::*;

use super::clock::Time;
use super::date::Date;
use super::delta::{SECOND, TimeDelta};
use super::moment::DateTime;
use super::zone::{TimeZone, Zone};

pub fn parse<T>(given: &Value, read: impl FnOnce(&[u8]) -> Option<PyResult<T>>) -> PyResult<T> {
    let text: &Str = given.downcast().ok_or_else(|| type_error!("fromisoformat: argument must be str"))?;
    // Only the separator can be outside ASCII, and which it is does not matter.
    let bytes: Vec<u8> = text.code_points().map(|character| character.min(0xff) as u8).collect();
    read(&bytes).unwrap_or_else(|| Err(value_error!("Invalid isoformat string: {}", repr(given)?)))
}

fn digits(text: &mut &[u8], count: usize) -> Option<i32> {
    text.split_off(..count)?
        .iter()
        .try_fold(0, |number, digit| Some(number * 10 + char::from(*digit).to_digit(10)? as i32))
}

fn skip(text: &mut &[u8], wanted: u8) -> bool {
    text.strip_prefix(&[wanted]).map(|rest| *text = rest).is_some()
}

pub fn whole_date(mut text: &[u8]) -> Option<PyResult<Date>> {
    let text = &mut text;
    let (year, is_dashed, is_weekly) = (digits(text, 4)?, skip(text, b'-'), skip(text, b'W'));
    let period = digits(text, 2)?;
    let day = match is_weekly && text.is_empty() {
        true => 1,
        false if skip(text, b'-') == is_dashed => digits(text, if is_weekly { 1 } else { 2 })?,
        false => return None,
    };
    match is_weekly {
        _ if !text.is_empty() => None,
        true => Date::in_week(year, period, day).catch::<ValueError>().transpose(),
        false => Some(Date::new(year, period, day)),
    }
}

/// Hour, minute, second and microsecond.
fn clock(mut text: &[u8]) -> Option<[i32; 4]> {
    let (text, mut parts) = (&mut text, [0; 4]);
    let has_colons = text.get(2) == Some(&b':');
    for (at, part) in parts[..3].iter_mut().enumerate() {
        *part = digits(text, 2)?;
        if text.is_empty() {
            return Some(parts);
        }
        if skip(text, b'.') || skip(text, b',') {
            break;
        }
        if at == 2 || skip(text, b':') != has_colons {
            return None;
        }
    }
    let count = text.len().clamp(1, 6);
    parts[3] = digits(text, count)? * 10_i32.pow(6 - count as u32);
    text.iter().all(u8::is_ascii_digit).then_some(parts)
}

pub fn time(text: &[u8]) -> Option<PyResult<Time>> {
    let (parts, zone) = text.split_at(text.iter().position(|byte| b"Z+-".contains(byte)).unwrap_or(text.len()));
    let parts = clock(parts)?;
    let zone = match zone {
        [] => Ok(Value::NONE),
        b"Z" => Ok(TimeZone::utc()),
        [b'Z', ..] => return None,
        [sign, offset @ ..] => {
            let [hour, minute, second, microsecond] = clock(offset)?.map(i64::from);
            let offset = i128::from((hour * 3600 + minute * 60 + second) * SECOND + microsecond);
            TimeZone::make(TimeDelta(if *sign == b'-' { -offset } else { offset }), None)
        }
    };
    Some(zone.and_then(|zone| Time::new(parts, Zone(zone), 0)))
}

/// Any character can come between the date and the time, a digit or a dash included.
fn date_length(text: &[u8]) -> usize {
    match text.get(4..).unwrap_or_default() {
        [b'-', b'W', _, _, b'-', _, following, ..] if following.is_ascii_digit() => 8,
        [b'-', b'W', _, _, b'-', ..] => 10,
        [b'-', b'W', ..] => 8,
        [b'-', ..] => 10,
        [b'W', rest @ ..] => match rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
            count @ ..4 => 5 + count,
            count => 8 - count % 2,
        },
        _ => 8,
    }
}

pub fn date_and_time(text: &[u8]) -> Option<PyResult<DateTime>> {
    let (date, rest) = text.split_at_checked(date_length(text))?;
    let time = rest.get(1..).map_or(Some(Ok(Time::default())), time)?;
    Some(time.map(|time| whole_date(date).map(|date| Ok(DateTime { date: date?, time }))).transpose()?.flatten())
}
