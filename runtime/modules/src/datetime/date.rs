//! `date`.

use chrono::{Datelike, NaiveDate, Weekday};
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::struct_sequence;

use super::clock::Time;
use super::delta::{DAY, TimeDelta};
use super::moment::DateTime;
use super::{in_range, iso, local, pickled_state, text};

pub const YEARS: std::ops::RangeInclusive<i32> = 1..=9999;

#[derive(Trace, Clone, Copy)]
pub struct Date(pub NaiveDate);

/// A `datetime` is a `date` too, but is stored differently.
impl FromArg<'_> for Date {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        Ok(value.downcast().copied().or_else(|| value.downcast::<DateTime>().map(|moment| moment.date)))
    }

    fn expected() -> String {
        "datetime.date".into()
    }
}

impl Date {
    pub fn new(year: i32, month: i32, day: i32) -> PyResult<Self> {
        if !YEARS.contains(&year) {
            return Err(value_error!("year {year} is out of range"));
        }
        NaiveDate::from_ymd_opt(year, in_range(month, 1..=12, "month")?, day as u32)
            .map(Self)
            .ok_or_else(|| value_error!("day is out of range for month"))
    }

    fn checked(date: NaiveDate) -> PyResult<Self> {
        Self::new(date.year(), date.month() as i32, date.day() as i32)
    }

    pub fn at_ordinal(ordinal: i128) -> PyResult<Self> {
        let date = i32::try_from(ordinal).ok().and_then(NaiveDate::from_num_days_from_ce_opt);
        date.filter(|date| YEARS.contains(&date.year()))
            .map(Self)
            .ok_or_else(|| overflow_error!("date value out of range"))
    }

    pub fn in_week(year: i32, week: i32, day: i32) -> PyResult<Self> {
        if !YEARS.contains(&year) {
            return Err(value_error!("Year is out of range: {year}"));
        }
        let monday = NaiveDate::from_isoywd_opt(year, week as u32, Weekday::Mon)
            .ok_or_else(|| value_error!("Invalid week: {week}"))?;
        if !(1..=7).contains(&day) {
            return Err(value_error!("Invalid day: {day} (range is [1, 7])"));
        }
        Self::checked(monday + chrono::Days::new(day as u64 - 1))
    }

    pub fn fields(self) -> [Value; 3] {
        [self.0.year().into(), self.0.month().into(), self.0.day().into()]
    }

    fn made_by(self, class: &Class) -> PyResult {
        if class.is(Self::class()) { Ok(self.into()) } else { call(&class.as_value(), &self.fields()) }
    }

    pub fn pack(self) -> [u8; 4] {
        [(self.0.year() >> 8) as u8, self.0.year() as u8, self.0.month() as u8, self.0.day() as u8]
    }

    pub fn unpack(state: &[u8]) -> PyResult<Self> {
        Self::new(i32::from(state[0]) << 8 | i32::from(state[1]), (state[2] & 0x7f).into(), state[3].into())
    }

    fn shifted(self, days: i64, class: &Class) -> PyResult {
        Self::at_ordinal((i64::from(self.toordinal()) + days).into())?.made_by(class)
    }

    fn at_midnight(self) -> DateTime {
        DateTime { date: self, time: Time::default() }
    }
}

struct IsoCalendarDate;

#[class("datetime.IsoCalendarDate", base = Tuple, members("year", "week", "weekday"), frozen)]
impl IsoCalendarDate {
    fn __new__(#[named] year: i32, week: i32, weekday: i32) -> Value {
        struct_sequence::make(Self::class(), 3, &[year, week, weekday].map(Value::from))
    }

    fn __repr__(this: &Instance) -> PyResult<StrBuilder> {
        struct_sequence::describe(this, &["year", "week", "weekday"])
    }

    /// The class has no public name, so a pickle holds a plain tuple.
    fn __reduce__(this: &Tuple) -> Value {
        tuple![Tuple::class(), tuple![this]]
    }
}

#[methods(CONSTRUCTOR)]
impl Date {
    #[staticmethod]
    #[name("function")]
    fn from_fields(#[named] year: i32, month: i32, day: i32) -> PyResult<Self> {
        Self::new(year, month, day)
    }
}

#[class("datetime.date", subclassable)]
impl Date {
    fn __new__(args: Args) -> PyResult {
        match pickled_state::<4>(args, |state| (1..=12).contains(&state[2])) {
            Some(state) => Ok(Self::unpack(&state)?.into()),
            None => CONSTRUCTOR[0].call(args),
        }
    }

    #[classmethod]
    fn today(cls: &Class) -> PyResult {
        call_method(&cls.as_value(), name!("fromtimestamp"), &[local::time_function(name!("time"), &[])?])
    }

    #[classmethod]
    fn fromtimestamp(cls: &Class, timestamp: &Value) -> PyResult {
        local::moment_at(local::split_timestamp(timestamp, f64::floor)?.0, 0)?.date.made_by(cls)
    }

    #[classmethod]
    fn fromordinal(cls: &Class, ordinal: i32) -> PyResult {
        if ordinal < 1 {
            return Err(value_error!("ordinal must be >= 1"));
        }
        Self::checked(NaiveDate::from_num_days_from_ce_opt(ordinal).unwrap_or(NaiveDate::MAX))?.made_by(cls)
    }

    #[classmethod]
    fn fromisoformat(cls: &Class, text: &Value) -> PyResult {
        iso::parse(text, iso::whole_date)?.made_by(cls)
    }

    #[classmethod]
    fn fromisocalendar(cls: &Class, #[named] year: &Value, week: &Value, day: &Value) -> PyResult {
        let part = |part: &Value| {
            i32::try_from(to_clamped(part)?).map_err(|_| value_error!("ISO calendar component out of range"))
        };
        Self::in_week(part(year)?, part(week)?, part(day)?)?.made_by(cls)
    }

    fn __repr__(date: Self, this: &Value) -> String {
        format!("{}({}, {}, {})", this.type_name(), date.year(), date.month(), date.day())
    }

    fn __str__(this: &Value) -> PyResult {
        call_method(this, name!("isoformat"), &[])
    }

    fn __format__(this: &Value, spec: &Str) -> PyResult {
        text::format_with_strftime(this, spec)
    }

    fn __hash__(self) -> i64 {
        nilpy_runtime::core::hash_bytes(&self.pack())
    }

    fn __compare__(self, other: Self, op: CompareOp) -> bool {
        op.holds(self.0.cmp(&other.0))
    }

    #[alias("__radd__")]
    fn __add__(&self, this: &Value, delta: &TimeDelta) -> PyResult {
        self.shifted(delta.days(), this.class())
    }

    #[reflected]
    fn __sub__(&self, this: &Value, other: &Value) -> PyResult {
        match (other.downcast::<Self>(), other.downcast::<TimeDelta>()) {
            (Some(other), _) => {
                Ok(TimeDelta(i128::from(self.toordinal() - other.toordinal()) * i128::from(DAY)).into())
            }
            (_, Some(delta)) => self.shifted(-delta.days(), this.class()),
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __reduce__(date: Self, this: &Value) -> Value {
        tuple![this.class(), tuple![&date.pack()[..]]]
    }

    fn replace(date: Self, this: &Value, #[named] year: Option<i32>, month: Option<i32>, day: Option<i32>) -> PyResult {
        Ok(this.class().wrap(Self::new(
            year.unwrap_or(date.year()),
            month.unwrap_or(date.month()),
            day.unwrap_or(date.day()),
        )?))
    }

    pub fn isoformat(self) -> String {
        format!("{:04}-{:02}-{:02}", self.year(), self.month(), self.day())
    }

    fn ctime(self) -> String {
        text::ctime(&self.at_midnight())
    }

    fn strftime(this: &Value, #[named] format: &Str) -> PyResult {
        let time = this.downcast::<DateTime>().map(|moment| moment.time.clone()).unwrap_or_default();
        text::strftime(format, &call_method(this, name!("timetuple"), &[])?, &time, this)
    }

    fn timetuple(self) -> PyResult {
        local::struct_time(&self.at_midnight(), -1)
    }

    pub fn toordinal(self) -> i32 {
        self.0.num_days_from_ce()
    }

    pub fn weekday(self) -> u32 {
        self.0.weekday().num_days_from_monday()
    }

    fn isoweekday(self) -> u32 {
        self.weekday() + 1
    }

    fn isocalendar(self) -> Value {
        IsoCalendarDate::__new__(self.0.iso_week().year(), self.0.iso_week().week() as i32, self.isoweekday() as i32)
    }

    #[getter]
    pub fn year(self) -> i32 {
        self.0.year()
    }

    #[getter]
    pub fn month(self) -> i32 {
        self.0.month() as i32
    }

    #[getter]
    pub fn day(self) -> i32 {
        self.0.day() as i32
    }

    #[constant]
    pub fn min() -> PyResult<Self> {
        Self::new(*YEARS.start(), 1, 1)
    }

    #[constant]
    pub fn max() -> PyResult<Self> {
        Self::new(*YEARS.end(), 12, 31)
    }

    #[constant]
    fn resolution() -> TimeDelta {
        TimeDelta(DAY.into())
    }
}
