//! `tzinfo` and `timezone`.

use nilpy_runtime::classes::state_of;
use nilpy_runtime::prelude::*;

use super::delta::{DAY, SECOND, TimeDelta};
use super::moment::DateTime;
use super::text::offset_text;

const OFFSET_RULE: &str = "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24)";

/// A `tzinfo` or `None`.
#[derive(Trace, Clone, Default)]
pub struct Zone(pub Value);

impl FromArg<'_> for Zone {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        if !value.is_none() && !value.is_instance_of(TzInfo::class()) {
            return Err(type_error!(
                "tzinfo argument must be None or of a tzinfo subclass, not type '{}'",
                value.type_name()
            ));
        }
        Ok(Some(Self(value.clone())))
    }
}

impl Zone {
    pub fn from_pickle(args: Args) -> PyResult<Self> {
        let zone = args.positional().get(1).unwrap_or(Value::none());
        if zone.is_none() || zone.is_instance_of(TzInfo::class()) {
            Ok(Self(zone.clone()))
        } else {
            Err(type_error!("bad tzinfo state arg"))
        }
    }

    /// What `utcoffset` or `dst` says about a datetime or `None`.
    fn ask(&self, method: &Str, moment: &Value) -> PyResult<Option<TimeDelta>> {
        let answer = if self.0.is_none() { Value::NONE } else { call_method(&self.0, method, args![moment])? };
        match answer.downcast::<TimeDelta>() {
            Some(offset) if offset.0.abs() < DAY.into() => Ok(Some(*offset)),
            Some(_) => Err(value_error!("{OFFSET_RULE}.")),
            None if answer.is_none() => Ok(None),
            None => Err(type_error!("tzinfo.{method}() must return None or timedelta, not '{}'", answer.type_name())),
        }
    }

    pub fn offset(&self, moment: &Value) -> PyResult<Option<TimeDelta>> {
        self.0.exact::<TimeZone>().map_or_else(|| self.ask(name!("utcoffset"), moment), |zone| Ok(Some(zone.offset)))
    }

    pub fn dst(&self, moment: &Value) -> PyResult<Option<TimeDelta>> {
        self.ask(name!("dst"), moment)
    }

    pub fn name(&self, moment: &Value) -> PyResult {
        match if self.0.is_none() { Value::NONE } else { call_method(&self.0, name!("tzname"), args![moment])? } {
            name if name.is_none() || name.is_a::<Str>() => Ok(name),
            other => Err(type_error!("tzinfo.tzname() must return None or a string, not '{}'", other.type_name())),
        }
    }
}

pub struct TzInfo;

fn not_overridden(method: &str) -> Raised {
    error!(NotImplementedError, "a tzinfo subclass must implement {method}()")
}

fn own_moment<'a>(zone: &Value, moment: &'a Value) -> PyResult<&'a DateTime> {
    let moment: &DateTime = moment.downcast().ok_or_else(|| type_error!("fromutc: argument must be a datetime"))?;
    if moment.time.zone.0.is(zone) { Ok(moment) } else { Err(value_error!("fromutc: dt.tzinfo is not self")) }
}

#[class("datetime.tzinfo", members(), subclassable)]
impl TzInfo {
    fn __new__(cls: &Class, _args: Args) -> Ref<Instance> {
        Instance::new(cls)
    }

    fn tzname(_this: &Value, _moment: &Value) -> PyResult {
        Err(not_overridden("tzname"))
    }

    fn utcoffset(_this: &Value, _moment: &Value) -> PyResult {
        Err(not_overridden("utcoffset"))
    }

    fn dst(_this: &Value, _moment: &Value) -> PyResult {
        Err(not_overridden("dst"))
    }

    fn fromutc(this: &Value, given: &Value) -> PyResult {
        let moment = own_moment(this, given)?;
        let zone = &moment.time.zone;
        let offset =
            zone.offset(given)?.ok_or_else(|| value_error!("fromutc: non-None utcoffset() result required"))?;
        let dst = zone.dst(given)?.ok_or_else(|| value_error!("fromutc: non-None dst() result required"))?;
        let standard = moment.shifted(offset.0 - dst.0)?;
        let dst = zone.dst(&standard.clone().made_by(given.class())?)?;
        let dst = dst.ok_or_else(|| value_error!("fromutc: tz.dst() gave inconsistent results; cannot convert"))?;
        standard.shifted(dst.0)?.made_by(given.class())
    }

    fn __reduce__(this: &Value) -> PyResult {
        let arguments = get_optional_attr(this, name!("__getinitargs__"))?
            .map_or_else(|| Ok(tuple![]), |method| call(&method, &[]))?;
        Ok(tuple![this.class(), arguments, state_of(this)?])
    }
}

#[derive(Trace)]
pub struct TimeZone {
    offset: TimeDelta,
    name: Option<Value>,
}

impl TimeZone {
    pub fn make(offset: TimeDelta, name: Option<Value>) -> PyResult {
        match offset.0 {
            0 if name.is_none() => Ok(Self::utc()),
            microseconds if microseconds.abs() < DAY.into() => Ok(Self { offset, name }.into()),
            _ => Err(value_error!("{OFFSET_RULE}, not {}.", repr(&offset.into())?)),
        }
    }
}

fn require_moment(method: &str, moment: &Value) -> PyResult<()> {
    if moment.is_none() || moment.is_a::<DateTime>() {
        return Ok(());
    }
    Err(type_error!("{method}(dt) argument must be a datetime instance or None, not {}", moment.type_name()))
}

#[class("datetime.timezone", base = TzInfo)]
impl TimeZone {
    fn __new__(#[named] offset: &TimeDelta, name: Option<&Str>) -> PyResult {
        Self::make(*offset, name.map(Value::from))
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        if this.is(&Self::utc()) {
            Ok("datetime.timezone.utc".into())
        } else {
            let mut text = StrBuilder::new();
            text.push_reprs("datetime.timezone(", &mut self.__getinitargs__().iter().cloned(), ")")
                .map(|()| text.into())
        }
    }

    fn __str__(&self) -> Value {
        self.name.clone().unwrap_or_else(|| {
            format!("UTC{}", offset_text(Some(self.offset).filter(|offset| offset.0 != 0), ":")).into()
        })
    }

    fn __hash__(&self) -> PyResult<i64> {
        self.offset.__hash__()
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> PyResult {
        op.on_equality(|| Ok(self.offset == other.offset))
    }

    fn __getinitargs__(&self) -> Ref<Tuple> {
        [self.offset.into()].into_iter().chain(self.name.clone()).collect()
    }

    fn tzname(&self, moment: &Value) -> PyResult {
        require_moment("tzname", moment).map(|()| self.__str__())
    }

    fn utcoffset(&self, moment: &Value) -> PyResult<TimeDelta> {
        require_moment("utcoffset", moment).map(|()| self.offset)
    }

    fn dst(&self, moment: &Value) -> PyResult<()> {
        require_moment("dst", moment)
    }

    fn fromutc(&self, this: &Value, moment: &Value) -> PyResult {
        own_moment(this, moment)?.shifted(self.offset.0)?.made_by(moment.class())
    }

    #[constant]
    pub fn utc() -> Value {
        static UTC: Global<Field<Option<Value>>> = Global::new(Field::new(None));
        UTC.get_or_insert_with(|| Self { offset: TimeDelta(0), name: None }.into())
    }

    #[constant]
    fn min() -> Self {
        Self { offset: TimeDelta((60 * SECOND - DAY).into()), name: None }
    }

    #[constant]
    fn max() -> Self {
        Self { offset: TimeDelta((DAY - 60 * SECOND).into()), name: None }
    }
}
