//! `time`.

use std::ffi::CString;
use std::time::{Duration, Instant};

use nilpy_runtime::codecs::{decode_path, encode_path};
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;
use nilpy_runtime::system::{OrRaise, blocking};
use nilpy_runtime::types::namespace::SimpleNamespace;
use rustix::io::Errno;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

use crate::c_library::{Calendar, tzset};
use crate::constants::{c_constants, define_all};

struct_sequence!(
    StructTime,
    "time.struct_time",
    ["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"],
    extra["tm_zone", "tm_gmtoff"]
);

/// A parameter in seconds, which may be negative.
pub struct Seconds(pub f64);

impl FromArg<'_> for Seconds {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value.as_float().map_or_else(|| to_float(&index(value)?), Ok)? {
            seconds if seconds.is_nan() => Err(value_error!("Invalid value NaN (not a number)")),
            seconds => Ok(Some(Self(seconds))),
        }
    }
}

impl Seconds {
    /// None if it is negative.
    pub fn duration(&self) -> PyResult<Option<Duration>> {
        match (self.0 * 1e9).ceil() {
            nanoseconds if nanoseconds.abs() >= i64::MAX as f64 => {
                Err(overflow_error!("timestamp too large to convert to C _PyTime_t"))
            }
            nanoseconds => Ok((self.0 >= 0.0).then(|| Duration::from_nanos(nanoseconds as u64))),
        }
    }
}

/// How long is left until a deadline.
pub fn time_left(deadline: Instant) -> Timespec {
    deadline.saturating_duration_since(Instant::now()).try_into().unwrap_or_default()
}

fn nanoseconds(Timespec { tv_sec, tv_nsec }: Timespec) -> i64 {
    tv_sec * 1_000_000_000 + tv_nsec
}

fn seconds(time: Timespec) -> f64 {
    nanoseconds(time) as f64 / 1e9
}

fn clock(number: i32) -> PyResult<ClockId> {
    ClockId::try_from(number).or_raise()
}

fn calendar_at(time: Option<Seconds>, is_local: bool) -> PyResult<Calendar> {
    let time = time.map_or_else(Time::time, |time| time.0).floor();
    if time.abs() >= i64::MAX as f64 {
        return Err(overflow_error!("timestamp out of range for platform time_t"));
    }
    Calendar::at(time as i64, is_local).ok_or(Errno::OVERFLOW).or_raise()
}

fn to_struct(Calendar { fields: tm, zone }: Calendar) -> Value {
    let numbers = [
        tm.tm_mon + 1,
        tm.tm_mday,
        tm.tm_hour,
        tm.tm_min,
        tm.tm_sec,
        (tm.tm_wday + 6) % 7,
        tm.tm_yday + 1,
        tm.tm_isdst,
    ];
    let (year, extra) = (i64::from(tm.tm_year) + 1900, [decode_path(zone.as_bytes()).into(), tm.tm_gmtoff.into()]);
    StructTime::make(&[&[year.into()][..], &numbers.map(Value::from), &extra].concat())
}

fn from_struct(time: &Value, function: &str) -> PyResult<Calendar> {
    let items: &Tuple = time.downcast().ok_or_else(|| type_error!("Tuple or struct_time argument required"))?;
    let numbers = items.iter().map(Value::to).collect::<PyResult<Vec<i32>>>()?;
    let [year, month, tm_mday, tm_hour, tm_min, tm_sec, weekday, day, tm_isdst] = numbers[..] else {
        return Err(type_error!("{function}(): illegal time tuple argument"));
    };
    let mut calendar = Calendar::blank();
    let (tm_year, tm_mon) =
        (year.checked_sub(1900).ok_or_else(|| overflow_error!("year out of range"))?, month.wrapping_sub(1));
    let (tm_wday, tm_yday) = (weekday.wrapping_add(1) % 7, day.wrapping_sub(1));
    calendar.fields =
        libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, tm_wday, tm_yday, tm_isdst, ..calendar.fields };
    if time.class().is(StructTime::class()) {
        calendar.fields.tm_gmtoff = get_attr(time, name!("tm_gmtoff"))?.as_i64().unwrap_or(0);
        let zone = get_attr(time, name!("tm_zone"))?;
        calendar.zone = zone.downcast::<Str>().and_then(|zone| CString::new(zone.to_string()).ok()).unwrap_or_default();
    }
    Ok(calendar)
}

/// For formatting, where a zero stands for the first month or day.
fn checked_struct(time: Option<&Value>, function: &str) -> PyResult<Calendar> {
    let Some(time) = time else { return calendar_at(None, true) };
    let mut calendar = from_struct(time, function)?;
    let tm = &mut calendar.fields;
    for (field, lowest, allowed, what) in [
        (&mut tm.tm_mon, 0, -1..=11, "month"),
        (&mut tm.tm_mday, 1, 0..=31, "day of month"),
        (&mut tm.tm_hour, 0, 0..=23, "hour"),
        (&mut tm.tm_min, 0, 0..=59, "minute"),
        (&mut tm.tm_sec, 0, 0..=61, "seconds"),
        (&mut tm.tm_wday, 0, 0..=6, "day of week"),
        (&mut tm.tm_yday, 0, -1..=365, "day of year"),
    ] {
        *field = lowest.max(
            Some(*field).filter(|field| allowed.contains(field)).ok_or_else(|| value_error!("{what} out of range"))?,
        );
    }
    tm.tm_isdst = tm.tm_isdst.signum();
    Ok(calendar)
}

fn plain_text(calendar: &Calendar) -> String {
    format!("{} {}", calendar.format(c"%a %b %e %H:%M:%S").escape_ascii(), i64::from(calendar.fields.tm_year) + 1900)
}

/// Compares January with July.
fn define_zone(dict: &Dict) -> PyResult<()> {
    const YEAR: f64 = 365.25 * 24.0 * 3600.0;
    let at = |part: f64| calendar_at(Some(Seconds(((Time::time() / YEAR).floor() + part) * YEAR)), true);
    let mut zones = [at(0.0)?, at(0.5)?];
    zones.sort_by_key(|zone| zone.fields.tm_gmtoff);
    let [standard, summer] = zones.each_ref().map(|zone| -zone.fields.tm_gmtoff);
    define_all(dict, &[("timezone", standard), ("altzone", summer), ("daylight", (standard != summer).into())]);
    dict.define("tzname", Tuple::new(zones.map(|zone| decode_path(zone.zone.as_bytes()).into())));
    Ok(())
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, &[("_STRUCT_TM_ITEMS", 11)]);
    define_all(dict, c_constants! { CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_BOOTTIME CLOCK_TAI });
    define_all(dict, c_constants! { CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID });
    define_zone(dict)
}

pub struct Time;

macro_rules! clocks {
    ($($name:ident $in_nanoseconds:ident $clock:ident $c_name:literal,)+) => {
        #[functions(CLOCKS)]
        impl Time {$(
            pub fn $name() -> f64 {
                seconds(clock_gettime(ClockId::$clock))
            }

            fn $in_nanoseconds() -> i64 {
                nanoseconds(clock_gettime(ClockId::$clock))
            }
        )+}

        const NAMED_CLOCKS: &[(&str, ClockId, &str)] = &[$((stringify!($name), ClockId::$clock, $c_name)),+];
    };
}

clocks! {
    time time_ns Realtime "REALTIME",
    monotonic monotonic_ns Monotonic "MONOTONIC",
    perf_counter perf_counter_ns Monotonic "MONOTONIC",
    process_time process_time_ns ProcessCPUTime "PROCESS_CPUTIME_ID",
    thread_time thread_time_ns ThreadCPUTime "THREAD_CPUTIME_ID",
}

#[module("time", classes(StructTime), include(CLOCKS), init = define_constants)]
impl Time {
    fn clock_gettime(clock_id: i32) -> PyResult<f64> {
        clock(clock_id).map(clock_gettime).map(seconds)
    }

    fn clock_gettime_ns(clock_id: i32) -> PyResult<i64> {
        clock(clock_id).map(clock_gettime).map(nanoseconds)
    }

    fn clock_getres(clock_id: i32) -> PyResult<f64> {
        clock(clock_id).map(clock_getres).map(seconds)
    }

    fn get_clock_info(name: &Str) -> PyResult {
        let &(_, clock, c_name) =
            NAMED_CLOCKS.iter().find(|clock| name == clock.0).ok_or_else(|| value_error!("unknown clock"))?;
        let (info, is_adjustable) = (Dict::new(), clock == ClockId::Realtime);
        info.define("adjustable", is_adjustable);
        info.define("implementation", format!("clock_gettime(CLOCK_{c_name})"));
        info.define("monotonic", !is_adjustable);
        info.define("resolution", seconds(clock_getres(clock)));
        call_with_dict(&SimpleNamespace::class().as_value(), &[], Some(&info))
    }

    fn sleep(secs: Seconds) -> PyResult<()> {
        let deadline =
            Instant::now() + secs.duration()?.ok_or_else(|| value_error!("sleep length must be non-negative"))?;
        blocking(|| rustix::event::poll(&mut [], Some(&time_left(deadline))))?.or_raise().map(drop)
    }

    fn gmtime(#[none] secs: Option<Seconds>) -> PyResult {
        calendar_at(secs, false).map(to_struct)
    }

    fn localtime(#[none] secs: Option<Seconds>) -> PyResult {
        calendar_at(secs, true).map(to_struct)
    }

    fn mktime(time: &Value) -> PyResult<f64> {
        from_struct(time, "mktime")?
            .local_seconds()
            .map(|time| time as f64)
            .ok_or_else(|| overflow_error!("mktime argument out of range"))
    }

    fn asctime(time: Option<&Value>) -> PyResult<String> {
        Ok(plain_text(&checked_struct(time, "asctime")?))
    }

    fn ctime(#[none] secs: Option<Seconds>) -> PyResult<String> {
        Ok(plain_text(&calendar_at(secs, true)?))
    }

    fn strftime(format: &Str, time: Option<&Value>) -> PyResult<Ref<Str>> {
        let format = CString::new(encode_path(format)?).map_err(|_| value_error!("embedded null character"))?;
        Ok(decode_path(&checked_struct(time, "strftime")?.format(&format)))
    }

    fn strptime(arguments: &[Value]) -> PyResult {
        call_method(&import_module("_strptime")?, name!("_strptime_time"), arguments)
    }

    fn tzset() -> PyResult<()> {
        tzset();
        define_zone(get_attr(&import_module("time")?, name!("__dict__"))?.to()?)
    }
}
