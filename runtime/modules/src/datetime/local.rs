//! Timestamps and the local zone, by way of the `time` module.

use std::time::SystemTime;

use chrono::Datelike;
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

use super::clock::Time;
use super::date::Date;
use super::delta::{DAY, SECOND, TimeDelta};
use super::moment::DateTime;
use super::zone::{TimeZone, Zone};

/// The count of 1970-01-01.
pub const EPOCH: i128 = 719_163 * DAY as i128;
/// No zone's clocks have ever jumped by more seconds than this.
const LONGEST_JUMP: i64 = 86_400;

pub fn time_function(name: &Str, arguments: &[Value]) -> PyResult {
    call_method(&import_module("time")?, name, arguments)
}

/// Seconds and microseconds since the epoch.
pub fn now() -> (i64, i64) {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    (elapsed.as_secs() as i64, elapsed.subsec_micros().into())
}

pub fn split_timestamp(timestamp: &Value, round: fn(f64) -> f64) -> PyResult<(i64, i64)> {
    let too_large = || overflow_error!("timestamp out of range for platform time_t");
    match timestamp.as_float() {
        None => Ok((index(timestamp)?.as_i64().ok_or_else(too_large)?, 0)),
        Some(seconds) if seconds.is_nan() => Err(value_error!("Invalid value NaN (not a number)")),
        Some(seconds) if seconds.abs() >= i64::MAX as f64 => Err(too_large()),
        Some(seconds) => {
            let microseconds = round(seconds.fract() * 1e6) as i64;
            Ok((seconds as i64 + microseconds.div_euclid(SECOND), microseconds.rem_euclid(SECOND)))
        }
    }
}

fn from_struct_time(fields: &Value, microseconds: i64) -> PyResult<DateTime> {
    let fields = fields.to::<&Tuple>()?.iter().map(Value::to).collect::<PyResult<Vec<i32>>>()?;
    let time = Time::new([fields[3], fields[4], fields[5].min(59), microseconds as i32], Zone::default(), 0);
    Ok(DateTime { date: Date::new(fields[0], fields[1], fields[2])?, time: time? })
}

pub fn utc_moment_at(seconds: i64, microseconds: i64) -> PyResult<DateTime> {
    from_struct_time(&time_function(name!("gmtime"), &[seconds.into()])?, microseconds)
}

pub fn moment_at(seconds: i64, microseconds: i64) -> PyResult<DateTime> {
    from_struct_time(&time_function(name!("localtime"), &[seconds.into()])?, microseconds)
}

/// What the local clock shows at a timestamp, as if that were a timestamp too.
fn clock_at(seconds: i64) -> PyResult<i64> {
    Ok(((moment_at(seconds, 0)?.count() - EPOCH) / i128::from(SECOND)) as i64)
}

/// The local time, with its fold set if the clock has shown it before.
pub fn folded_moment_at(seconds: i64, microseconds: i64) -> PyResult<DateTime> {
    let mut moment = moment_at(seconds, microseconds)?;
    let shown = clock_at(seconds)?;
    let jump = shown - clock_at(seconds - LONGEST_JUMP)? - LONGEST_JUMP;
    moment.time.fold = jump < 0 && clock_at(seconds + jump)? == shown;
    Ok(moment)
}

/// When the local clock shows a time. The fold chooses between two answers, and between the sides of a gap.
pub fn utc_count_of(moment: &DateTime) -> PyResult<i128> {
    let (shown, fold) = ((moment.count() - EPOCH).div_euclid(SECOND.into()) as i64, moment.time.fold);
    let guess_near = |seconds| Ok(shown - (clock_at(seconds)? - seconds));
    let first = guess_near(shown)?;
    let is_first_right = clock_at(first)? == shown;
    let second = guess_near(
        first
            + if !is_first_right {
                0
            } else if fold {
                LONGEST_JUMP
            } else {
                -LONGEST_JUMP
            },
    )?;
    let seconds = match (clock_at(second)? == shown, is_first_right, fold) {
        (true, ..) => second,
        (_, true, _) => first,
        (.., true) => first.min(second),
        (.., false) => first.max(second),
    };
    Ok(moment.count() + i128::from(seconds - shown) * i128::from(SECOND))
}

/// A fixed zone for the local one at a timestamp.
pub fn zone_at(seconds: i64) -> PyResult {
    let fields = time_function(name!("localtime"), &[seconds.into()])?;
    let offset = get_attr(&fields, name!("tm_gmtoff"))?.to::<i64>()? * SECOND;
    TimeZone::make(TimeDelta(offset.into()), Some(get_attr(&fields, name!("tm_zone"))?))
}

pub fn struct_time(moment: &DateTime, is_dst: i32) -> PyResult {
    let (date, [hour, minute, second, _]) = (moment.date, moment.time.parts());
    let fields =
        tuple![date.year(), date.month(), date.day(), hour, minute, second, date.weekday(), date.0.ordinal(), is_dst];
    time_function(name!("struct_time"), &[fields])
}
