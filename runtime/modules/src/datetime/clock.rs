//! `time`, which is also the second half of a `datetime`.

use nilpy_runtime::prelude::*;

use super::delta::{DAY, SECOND, TimeDelta};
use super::zone::Zone;
use super::{in_range, iso, pickled_state, text};

#[derive(Trace, Clone, Default)]
pub struct Time {
    /// Microseconds since midnight.
    pub elapsed: i64,
    pub zone: Zone,
    pub fold: bool,
}

impl Time {
    /// From the hour, minute, second and microsecond.
    pub fn new([hour, minute, second, microsecond]: [i32; 4], zone: Zone, fold: i32) -> PyResult<Self> {
        let seconds = in_range(hour, 0..=23, "hour")? * 3600
            + in_range(minute, 0..=59, "minute")? * 60
            + in_range(second, 0..=59, "second")?;
        let elapsed = i64::from(seconds) * SECOND + i64::from(in_range(microsecond, 0..=999_999, "microsecond")?);
        if matches!(fold, 0 | 1) {
            Ok(Self { elapsed, zone, fold: fold == 1 })
        } else {
            Err(value_error!("fold must be either 0 or 1"))
        }
    }

    pub fn parts(&self) -> [i32; 4] {
        let seconds = (self.elapsed / SECOND) as i32;
        [seconds / 3600, seconds / 60 % 60, seconds % 60, (self.elapsed % SECOND) as i32]
    }

    pub fn with(&self, parts: [Option<i32>; 4], zone: Option<Zone>, fold: Option<i32>) -> PyResult<Self> {
        let parts = std::array::from_fn(|at| parts[at].unwrap_or(self.parts()[at]));
        Self::new(parts, zone.unwrap_or_else(|| self.zone.clone()), fold.unwrap_or(self.fold.into()))
    }

    /// Calls a subclass with these fields after some others.
    pub fn call_class(&self, class: &Class, leading: &[Value]) -> PyResult {
        let keywords = Dict::new();
        self.fold.then(|| keywords.define("fold", 1));
        call_with_dict(
            &class.as_value(),
            &[leading, &self.parts().map(Value::from), args![&self.zone.0]].concat(),
            Some(&keywords),
        )
    }

    /// The arguments in a `repr`, without the trailing zeros.
    pub fn listed(&self) -> String {
        let parts = self.parts();
        let shown = parts.iter().rposition(|&part| part != 0).unwrap_or(0).max(1);
        parts[..=shown].iter().map(i32::to_string).collect::<Vec<_>>().join(", ")
    }

    /// The keyword arguments in a `repr`: the zone and the fold.
    pub fn keywords(&self) -> PyResult<(String, &'static str)> {
        let zone = self.zone.0.non_none().map(|zone| Ok(format!(", tzinfo={}", repr(zone)?))).transpose()?;
        Ok((zone.unwrap_or_default(), if self.fold { ", fold=1" } else { "" }))
    }

    /// What `__reduce_ex__` gives. From protocol 4 on, the fold is the top bit of the byte at `fold_at`.
    pub fn reduce(&self, class: &Class, leading: &[u8], fold_at: usize, protocol: i32) -> Value {
        let [hour, minute, second, microsecond] = self.parts();
        let mut state = [leading, &[hour as u8, minute as u8, second as u8], &microsecond.to_be_bytes()[1..]].concat();
        state[fold_at] |= u8::from(self.fold && protocol > 3) << 7;
        tuple![class, [&state.into()].into_iter().chain(self.zone.0.non_none()).collect::<Ref<Tuple>>()]
    }

    pub fn unpack(state: &[u8], zone: Zone, fold_byte: u8) -> PyResult<Self> {
        let microsecond = i32::from_be_bytes([0, state[3], state[4], state[5]]);
        Self::new(
            [(state[0] & 0x7f).into(), state[1].into(), state[2].into(), microsecond],
            zone,
            (fold_byte >> 7).into(),
        )
    }

    /// In ISO 8601 form. `moment` is what the zone is asked about.
    pub fn iso_text(&self, timespec: Option<&Str>, moment: &Value) -> PyResult<String> {
        let [hour, minute, second, microsecond] = self.parts();
        let length = match &*timespec.map_or("auto".into(), Str::to_str) {
            "hours" => 2,
            "minutes" => 5,
            "auto" if microsecond == 0 => 8,
            "seconds" => 8,
            "milliseconds" => 12,
            "microseconds" | "auto" => 15,
            _ => return Err(value_error!("Unknown timespec value")),
        };
        Ok(format!("{hour:02}:{minute:02}:{second:02}.{microsecond:06}")[..length].to_owned()
            + &text::offset_text(self.zone.offset(moment)?, ":"))
    }
}

#[methods(CONSTRUCTOR)]
impl Time {
    #[staticmethod]
    #[name("function")]
    fn from_fields(
        #[named] hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<Zone>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult<Self> {
        Self::default().with([hour, minute, second, microsecond], tzinfo, fold)
    }
}

#[class("datetime.time", subclassable)]
impl Time {
    fn __new__(args: Args) -> PyResult {
        match pickled_state::<6>(args, |state| state[0] & 0x7f < 24) {
            Some(state) => Ok(Self::unpack(&state, Zone::from_pickle(args)?, state[0])?.into()),
            None => CONSTRUCTOR[0].call(args),
        }
    }

    #[classmethod]
    fn fromisoformat(cls: &Class, text: &Value) -> PyResult {
        let time = iso::parse(text, |text| iso::time(text.strip_prefix(b"T").unwrap_or(text)))?;
        if cls.is(Self::class()) { Ok(time.into()) } else { time.call_class(cls, &[]) }
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        self.keywords().map(|(zone, fold)| format!("{}({}{zone}{fold})", this.type_name(), self.listed()))
    }

    fn __str__(this: &Value) -> PyResult {
        call_method(this, name!("isoformat"), &[])
    }

    fn __format__(this: &Value, spec: &Str) -> PyResult {
        text::format_with_strftime(this, spec)
    }

    fn __hash__(&self) -> PyResult<i64> {
        TimeDelta(i128::from(self.elapsed) - self.utcoffset()?.map_or(0, |offset| offset.0)).__hash__()
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult<bool> {
        let offsets =
            if self.zone.0.is(&other.zone.0) { (None, None) } else { (self.utcoffset()?, other.utcoffset()?) };
        match offsets {
            (None, None) => Ok(op.holds(self.elapsed.cmp(&other.elapsed))),
            (Some(own), Some(others)) => {
                Ok(op.holds((i128::from(self.elapsed) - own.0).cmp(&(i128::from(other.elapsed) - others.0))))
            }
            _ if op.is_equality() => Ok(op == CompareOp::NotEqual),
            _ => Err(type_error!("can't compare offset-naive and offset-aware times")),
        }
    }

    #[alias("__reduce__")]
    fn __reduce_ex__(&self, this: &Value, #[default(2)] protocol: i32) -> Value {
        self.reduce(this.class(), &[], 0, protocol)
    }

    fn replace(
        &self,
        this: &Value,
        #[named] hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<Zone>,
        #[keyword] fold: Option<i32>,
    ) -> PyResult {
        Ok(this.class().wrap(self.with([hour, minute, second, microsecond], tzinfo, fold)?))
    }

    fn isoformat(&self, #[named] timespec: Option<&Str>) -> PyResult<String> {
        self.iso_text(timespec, Value::none())
    }

    fn strftime(&self, #[named] format: &Str) -> PyResult {
        let [hour, minute, second, _] = self.parts();
        text::strftime(format, &tuple![1900, 1, 1, hour, minute, second, 0, 1, -1], self, Value::none())
    }

    fn utcoffset(&self) -> PyResult<Option<TimeDelta>> {
        self.zone.offset(Value::none())
    }

    fn dst(&self) -> PyResult<Option<TimeDelta>> {
        self.zone.dst(Value::none())
    }

    fn tzname(&self) -> PyResult {
        self.zone.name(Value::none())
    }

    #[getter]
    pub fn hour(&self) -> i32 {
        self.parts()[0]
    }

    #[getter]
    pub fn minute(&self) -> i32 {
        self.parts()[1]
    }

    #[getter]
    pub fn second(&self) -> i32 {
        self.parts()[2]
    }

    #[getter]
    pub fn microsecond(&self) -> i32 {
        self.parts()[3]
    }

    #[getter]
    fn tzinfo(&self) -> &Value {
        &self.zone.0
    }

    #[getter]
    fn fold(&self) -> i32 {
        self.fold.into()
    }

    #[constant]
    fn min() -> Self {
        Self::default()
    }

    #[constant]
    pub fn max() -> Self {
        Self { elapsed: DAY - 1, ..Self::default() }
    }

    #[constant]
    fn resolution() -> TimeDelta {
        TimeDelta(1)
    }
}
