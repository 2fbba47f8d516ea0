//! Writing dates and times.

use nilpy_runtime::prelude::*;

use super::clock::Time;
use super::delta::{SECOND, TimeDelta};
use super::local::time_function;
use super::moment::DateTime;

/// As in `+05:30`, with seconds and microseconds only if there are any. Empty for no offset.
pub fn offset_text(offset: Option<TimeDelta>, separator: &str) -> String {
    let Some(TimeDelta(offset)) = offset else { return String::new() };
    let (seconds, microseconds) = (offset.abs() as i64 / SECOND, offset.abs() as i64 % SECOND);
    let text =
        format!("{}{:02}{separator}{:02}", if offset < 0 { '-' } else { '+' }, seconds / 3600, seconds / 60 % 60);
    match (seconds % 60, microseconds) {
        (0, 0) => text,
        (seconds, 0) => format!("{text}{separator}{seconds:02}"),
        (seconds, _) => format!("{text}{separator}{seconds:02}.{microseconds:06}"),
    }
}

pub fn ctime(moment: &DateTime) -> String {
    let (date, [hour, minute, second, _]) = (moment.date, moment.time.parts());
    let weekday = &"MonTueWedThuFriSatSun"[date.weekday() as usize * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[(date.month() as usize - 1) * 3..][..3];
    format!("{weekday} {month} {:2} {hour:02}:{minute:02}:{second:02} {:04}", date.day(), date.year())
}

/// Fills in what `time.strftime` cannot know, and leaves it the rest. `moment` is what the zone is asked about.
pub fn strftime(format: &Str, fields: &Value, time: &Time, moment: &Value) -> PyResult {
    let (mut filled, mut characters) = (StrBuilder::new(), format.code_points());
    while let Some(character) = characters.next() {
        let directive = if character == '%'.into() { characters.next() } else { None };
        match directive.and_then(char::from_u32) {
            Some('f') => write!(filled, "{:06}", time.microsecond()),
            Some('z') => filled.push_text(&offset_text(time.zone.offset(moment)?, "")),
            Some('Z') => {
                if let Some(name) = time.zone.name(moment)?.non_none() {
                    filled.push_str(call_method(name, name!("replace"), &["%".into(), "%%".into()])?.to()?);
                }
            }
            _ => [character].into_iter().chain(directive).for_each(|character| filled.push(character)),
        }
    }
    time_function(name!("strftime"), args![&filled.into(), fields])
}

pub fn format_with_strftime(value: &Value, spec: &Str) -> PyResult {
    if spec.is_empty() { str_value(value) } else { call_method(value, name!("strftime"), &[spec.into()]) }
}
