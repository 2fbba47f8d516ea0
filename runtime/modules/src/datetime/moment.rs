//! `datetime`.

use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

use super::clock::Time;
use super::date::Date;
use super::delta::{DAY, SECOND, TimeDelta};
use super::zone::{TimeZone, Zone};
use super::{iso, local, pickled_state, text};

#[derive(Trace, Clone)]
pub struct DateTime {
    pub date: Date,
    pub time: Time,
}

impl DateTime {
    /// Microseconds from the day before the first, by its own clock.
    pub fn count(&self) -> i128 {
        (i64::from(self.date.toordinal()) * DAY + self.time.elapsed).into()
    }

    pub fn at_count(count: i128, zone: Zone) -> PyResult<Self> {
        let date = Date::at_ordinal(count.div_euclid(DAY.into()))?;
        Ok(Self { date, time: Time { elapsed: count.rem_euclid(DAY.into()) as i64, zone, fold: false } })
    }

    pub fn shifted(&self, microseconds: i128) -> PyResult<Self> {
        Self::at_count(self.count() + microseconds, self.time.zone.clone())
    }

    pub fn made_by(self, class: &Class) -> PyResult {
        if class.is(Self::class()) { Ok(self.into()) } else { self.time.call_class(class, &self.date.fields()) }
    }

    /// The same instant in a zone, as an instance of a class.
    fn in_zone(utc_count: i128, zone: Zone, class: &Class) -> PyResult {
        call_method(&zone.0.clone(), name!("fromutc"), &[Self::at_count(utc_count, zone)?.made_by(class)?])
    }

    fn at_timestamp(class: &Class, (seconds, microseconds): (i64, i64), zone: Option<Zone>) -> PyResult {
        match zone.filter(|zone| !zone.0.is_none()) {
            Some(zone) => Self::in_zone(local::utc_moment_at(seconds, microseconds)?.count(), zone, class),
            None => local::folded_moment_at(seconds, microseconds)?.made_by(class),
        }
    }

    /// The difference, or none if only one of them has an offset.
    fn since(&self, this: &Value, other: &Self, that: &Value) -> PyResult<Option<i128>> {
        let difference = self.count() - other.count();
        Ok(
            match if self.time.zone.0.is(&other.time.zone.0) {
                (None, None)
            } else {
                (self.utcoffset(this)?, other.utcoffset(that)?)
            } {
                (None, None) => Some(difference),
                (Some(own), Some(others)) => Some(difference - own.0 + others.0),
                _ => None,
            },
        )
    }

    fn with_fold(&self, fold: bool, class: &Class) -> Value {
        class.wrap(Self { date: self.date, time: Time { fold, ..self.time.clone() } })
    }

    /// Such a time equals none in another zone.
    fn is_ambiguous(&self, this: &Value) -> PyResult<bool> {
        Ok(self.utcoffset(this)? != self.utcoffset(&self.with_fold(!self.time.fold, this.class()))?)
    }
}

#[methods(CONSTRUCTOR)]
impl DateTime {
    #[staticmethod]
    #[name("function")]
    fn from_fields(
        #[named] year: i32,
        month: i32,
        day: i32,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<Zone>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Self> {
        Ok(Self {
            date: Date::new(year, month, day)?,
            time: Time::default().with([hour, minute, second, microsecond], tzinfo, fold)?,
        })
    }
}

#[class("datetime.datetime", base = Date, subclassable)]
impl DateTime {
    fn __new__(args: Args) -> PyResult {
        match pickled_state::<10>(args, |state| (1..=12).contains(&(state[2] & 0x7f))) {
            Some(state) => Ok(Self {
                date: Date::unpack(&state)?,
                time: Time::unpack(&state[4..], Zone::from_pickle(args)?, state[2])?,
            }
            .into()),
            None => CONSTRUCTOR[0].call(args),
        }
    }

    #[classmethod]
    fn now(cls: &Class, #[named] tz: Option<Zone>) -> PyResult {
        Self::at_timestamp(cls, local::now(), tz)
    }

    #[classmethod]
    fn utcnow(cls: &Class) -> PyResult {
        let (seconds, microseconds) = local::now();
        local::utc_moment_at(seconds, microseconds)?.made_by(cls)
    }

    #[classmethod]
    fn fromtimestamp(cls: &Class, #[named] timestamp: &Value, tz: Option<Zone>) -> PyResult {
        Self::at_timestamp(cls, local::split_timestamp(timestamp, f64::round_ties_even)?, tz)
    }

    #[classmethod]
    fn utcfromtimestamp(cls: &Class, timestamp: &Value) -> PyResult {
        let (seconds, microseconds) = local::split_timestamp(timestamp, f64::round_ties_even)?;
        local::utc_moment_at(seconds, microseconds)?.made_by(cls)
    }

    #[classmethod]
    fn combine(cls: &Class, #[named] date: Date, time: &Time, tzinfo: Option<Zone>) -> PyResult {
        Self { date, time: time.with([None; 4], tzinfo, None)? }.made_by(cls)
    }

    #[classmethod]
    fn fromisoformat(cls: &Class, text: &Value) -> PyResult {
        iso::parse(text, iso::date_and_time)?.made_by(cls)
    }

    #[classmethod]
    fn strptime(cls: &Class, text: &Str, format: &Str) -> PyResult {
        call_method(
            &import_module("_strptime")?,
            name!("_strptime_datetime"),
            &[cls.into(), text.into(), format.into()],
        )
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        let (date, (zone, fold)) = (self.date, self.time.keywords()?);
        Ok(format!(
            "{}({}, {}, {}, {}{fold}{zone})",
            this.type_name(),
            date.year(),
            date.month(),
            date.day(),
            self.time.listed()
        ))
    }

    fn __str__(this: &Value) -> PyResult {
        call_method(this, name!("isoformat"), &[" ".into()])
    }

    fn __hash__(&self, this: &Value) -> PyResult<i64> {
        let offset =
            self.utcoffset(&if self.time.fold { self.with_fold(false, this.class()) } else { this.clone() })?;
        TimeDelta(self.count() - offset.map_or(0, |offset| offset.0)).__hash__()
    }

    fn __compare__(&self, this: &Value, that: &Value, op: CompareOp) -> PyResult {
        let Some(other) = that.downcast::<Self>() else {
            return match that.is_a::<Date>() {
                false => Ok(Value::NOT_IMPLEMENTED),
                true if op.is_equality() => op.on_equality(|| Ok(false)),
                true => Err(type_error!("can't compare {} to {}", this.type_name(), that.type_name())),
            };
        };
        match self.since(this, other, that)? {
            Some(0) if op.is_equality() && !self.time.zone.0.is(&other.time.zone.0) => {
                op.on_equality(|| Ok(!self.is_ambiguous(this)? && !other.is_ambiguous(that)?))
            }
            Some(difference) => Ok(op.holds(difference.cmp(&0)).into()),
            None if op.is_equality() => op.on_equality(|| Ok(false)),
            None => Err(type_error!("can't compare offset-naive and offset-aware datetimes")),
        }
    }

    #[alias("__radd__")]
    fn __add__(&self, this: &Value, delta: &TimeDelta) -> PyResult {
        self.shifted(delta.0)?.made_by(this.class())
    }

    #[reflected]
    fn __sub__(&self, this: &Value, that: &Value) -> PyResult {
        match (that.downcast::<Self>(), that.downcast::<TimeDelta>()) {
            (Some(other), _) => {
                let difference = self.since(this, other, that)?;
                Ok(TimeDelta(
                    difference.ok_or_else(|| type_error!("can't subtract offset-naive and offset-aware datetimes"))?,
                )
                .into())
            }
            (_, Some(delta)) => self.shifted(-delta.0)?.made_by(this.class()),
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    #[alias("__reduce__")]
    fn __reduce_ex__(&self, this: &Value, #[default(2)] protocol: i32) -> Value {
        self.time.reduce(this.class(), &self.date.pack(), 2, protocol)
    }

    fn replace(
        &self,
        this: &Value,
        #[named] year: Option<i32>,
        month: Option<i32>,
        day: Option<i32>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<Zone>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult {
        let date = Date::new(
            year.unwrap_or(self.date.year()),
            month.unwrap_or(self.date.month()),
            day.unwrap_or(self.date.day()),
        )?;
        Ok(this.class().wrap(Self { date, time: self.time.with([hour, minute, second, microsecond], tzinfo, fold)? }))
    }

    fn astimezone(
        &self,
        this: &Value,
        #[named]
        #[none]
        tz: Option<Zone>,
    ) -> PyResult {
        if tz.as_ref().is_some_and(|zone| zone.0.is(&self.time.zone.0)) {
            return Ok(this.clone());
        }
        let utc_count =
            self.utcoffset(this)?.map_or_else(|| local::utc_count_of(self), |offset| Ok(self.count() - offset.0))?;
        Self::at_count(utc_count, Zone::default())?;
        let zone = tz.map_or_else(
            || local::zone_at(((utc_count - local::EPOCH).div_euclid(SECOND.into())) as i64).map(Zone),
            Ok,
        )?;
        Self::in_zone(utc_count, zone, this.class())
    }

    fn timestamp(&self, this: &Value) -> PyResult {
        if self.time.zone.0.is_none() {
            let seconds = (local::utc_count_of(self)? - local::EPOCH).div_euclid(SECOND.into());
            return Ok((seconds as f64 + f64::from(self.microsecond()) / 1e6).into());
        }
        let epoch = Self::at_count(local::EPOCH, Zone(TimeZone::utc()))?;
        self.__sub__(this, &epoch.into())?.to::<&TimeDelta>()?.total_seconds()
    }

    fn isoformat(&self, this: &Value, #[named] sep: Option<&Value>, timespec: Option<&Str>) -> PyResult<StrBuilder> {
        let character = |sep: &Value| {
            let text = sep.downcast::<Str>().filter(|text| text.len() == 1);
            text.map(|text| text.at(0)).ok_or_else(|| {
                type_error!("isoformat() argument 1 must be a unicode character, not {}", sep.type_name())
            })
        };
        let mut text = StrBuilder::new();
        text.push_text(&self.date.isoformat());
        text.push(sep.map_or(Ok('T'.into()), character)?);
        text.push_text(&self.time.iso_text(timespec, this)?);
        Ok(text)
    }

    fn ctime(&self) -> String {
        text::ctime(self)
    }

    fn timetuple(&self, this: &Value) -> PyResult {
        local::struct_time(self, self.dst(this)?.map_or(-1, |dst| (dst.0 != 0).into()))
    }

    fn utctimetuple(&self, this: &Value) -> PyResult {
        local::struct_time(&self.shifted(-self.utcoffset(this)?.map_or(0, |offset| offset.0))?, 0)
    }

    fn date(&self) -> Date {
        self.date
    }

    fn time(&self) -> Time {
        Time { zone: Zone::default(), ..self.time }
    }

    fn timetz(&self) -> Time {
        self.time.clone()
    }

    fn utcoffset(&self, this: &Value) -> PyResult<Option<TimeDelta>> {
        self.time.zone.offset(this)
    }

    fn dst(&self, this: &Value) -> PyResult<Option<TimeDelta>> {
        self.time.zone.dst(this)
    }

    fn tzname(&self, this: &Value) -> PyResult {
        self.time.zone.name(this)
    }

    #[getter]
    fn hour(&self) -> i32 {
        self.time.hour()
    }

    #[getter]
    fn minute(&self) -> i32 {
        self.time.minute()
    }

    #[getter]
    fn second(&self) -> i32 {
        self.time.second()
    }

    #[getter]
    fn microsecond(&self) -> i32 {
        self.time.microsecond()
    }

    #[getter]
    fn tzinfo(&self) -> &Value {
        &self.time.zone.0
    }

    #[getter]
    fn fold(&self) -> i32 {
        self.time.fold.into()
    }

    #[constant]
    fn min() -> PyResult<Self> {
        Ok(Self { date: Date::min()?, time: Time::default() })
    }

    #[constant]
    fn max() -> PyResult<Self> {
        Ok(Self { date: Date::max()?, time: Time::max() })
    }

    #[constant]
    fn resolution() -> TimeDelta {
        TimeDelta(1)
    }
}
