//! `Context`, and which one is current.

use std::rc::Rc;

use nilpy_runtime::prelude::*;

use super::methods::CONTEXT_METHODS;
use super::number::Number;
use super::object::{Decimal, read_number};
use super::rounding::{Calculator, Rounding};
use super::signals::{SignalDict, Signals};
use crate::contextvars::ContextVar;

pub const MAX_EXPONENT: i64 = 999_999_999_999_999_999;
const SETTINGS: [&str; 8] = ["prec", "rounding", "Emin", "Emax", "capitals", "clamp", "flags", "traps"];

/// `DefaultContext`, `BasicContext` and `ExtendedContext`.
static TEMPLATES: Global<RefCell<Vec<Ref<Context>>>> = Global::new(RefCell::new(Vec::new()));
static VARIABLE: Global<Field> = Global::new(Field::new(Value::NONE));

pub fn define_templates(module: &Dict) {
    let usual = Signals::InvalidOperation | Signals::DivisionByZero | Signals::Overflow;
    let templates = [
        ("DefaultContext", 28, Rounding::HalfEven, usual),
        ("BasicContext", 9, Rounding::HalfUp, usual | Signals::Underflow | Signals::Clamped),
        ("ExtendedContext", 9, Rounding::HalfEven, Signals::empty()),
    ];
    for (name, precision, rounding, traps) in templates {
        let settings = Calculator {
            precision,
            rounding,
            least_exponent: -999_999,
            greatest_exponent: 999_999,
            ..Calculator::UNLIMITED
        };
        let context = Ref::new(Context {
            settings: settings.into(),
            capitals: true.into(),
            flags: Rc::default(),
            traps: Rc::new(traps.into()),
        });
        module.define(name, &context);
        TEMPLATES.borrow_mut().push(context);
    }
    VARIABLE.set(ContextVar::named("current_context"));
}

impl Calculator {
    pub const UNLIMITED: Self = Self {
        precision: MAX_EXPONENT,
        rounding: Rounding::HalfEven,
        least_exponent: -MAX_EXPONENT,
        greatest_exponent: MAX_EXPONENT,
        clamps: false,
        signals: Signals::empty(),
    };
}

#[derive(Trace)]
pub struct Context {
    settings: Cell<Calculator>,
    capitals: Cell<bool>,
    flags: Rc<Cell<Signals>>,
    traps: Rc<Cell<Signals>>,
}

impl Context {
    pub fn current() -> PyResult {
        ContextVar::value_of(&VARIABLE.get())?.map_or_else(
            || {
                let template = TEMPLATES.borrow()[0].clone().into();
                Self::make_current(&template).and_then(|()| Self::current())
            },
            Ok,
        )
    }

    /// The one given, or else the current one.
    pub fn or_current(given: Option<&Value>) -> PyResult<Ref<Self>> {
        given
            .map_or_else(Self::current, |given| Ok(given.clone()))?
            .downcast_ref()
            .ok_or_else(|| type_error!("optional argument must be a context"))
    }

    /// A template is copied, so that it stays as it is.
    pub fn make_current(given: &Value) -> PyResult<()> {
        let context: Ref<Self> = given.downcast_ref().ok_or_else(|| type_error!("argument must be a context"))?;
        let is_template = TEMPLATES.borrow().iter().any(|template| template.address() == context.address());
        let value = if is_template { Self { flags: Rc::default(), ..context.copy() }.into() } else { given.clone() };
        ContextVar::set(VARIABLE.get(), value).map(drop)
    }

    pub fn calculator(&self) -> Calculator {
        self.settings.get()
    }

    pub fn has_capitals(&self) -> bool {
        self.capitals.get()
    }

    /// Sets the flags without raising.
    pub fn note(&self, signals: Signals) {
        self.flags.update(|flags| flags | signals.generalised());
    }

    #[inline]
    pub fn signal(&self, signals: Signals) -> PyResult<()> {
        self.note(signals);
        if !signals.generalised().intersects(self.traps.get()) {
            return Ok(());
        }
        Err(signals
            .iter()
            .filter(|signal| self.traps.get().contains(signal.generalised()))
            .collect::<Signals>()
            .raise())
    }

    #[inline]
    pub fn calculate(&self, operation: impl FnOnce(&mut Calculator) -> Number) -> PyResult<Decimal> {
        let mut calculator = self.calculator();
        let result = operation(&mut calculator);
        self.signal(calculator.signals).map(|()| Decimal(result))
    }

    fn change(&self, change: impl FnOnce(&mut Calculator)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
    }

    fn configure<'a>(&self, callee: &str, settings: impl Iterator<Item = (String, &'a Value)>) -> PyResult<()> {
        for (name, value) in settings {
            match name.as_str() {
                name if !SETTINGS.contains(&name) => {
                    Err(type_error!("'{name}' is an invalid keyword argument for {callee}"))
                }
                _ if value.is_none() => Ok(()),
                "prec" => self.set_prec(value.to()?),
                "rounding" => value.to().map(|rounding| self.set_rounding(rounding)),
                "Emin" => self.set_Emin(value.to()?),
                "Emax" => self.set_Emax(value.to()?),
                "capitals" => self.set_capitals(value.to()?),
                "clamp" => self.set_clamp(value.to()?),
                "flags" => Signals::from_list_or_dict(value).map(|flags| self.flags.set(flags)),
                _ => Signals::from_list_or_dict(value).map(|traps| self.traps.set(traps)),
            }?;
        }
        Ok(())
    }
}

fn within(value: isize, range: std::ops::RangeInclusive<i64>, complaint: &str) -> PyResult<i64> {
    Some(value as i64).filter(|value| range.contains(value)).ok_or_else(|| value_error!("{complaint}"))
}

#[class("decimal.Context", subclassable, include(CONTEXT_METHODS))]
impl Context {
    fn __new__(_args: Args) -> Self {
        TEMPLATES.borrow()[0].copy()
    }

    fn __init__(&self, args: Args) -> PyResult<()> {
        if args.values.len() > SETTINGS.len() {
            return Err(type_error!("function takes at most 8 arguments ({} given)", args.values.len()));
        }
        let positional = SETTINGS.iter().map(ToString::to_string).zip(args.positional());
        self.configure(
            "this function",
            positional.chain(args.keywords().map(|(name, value)| (name.to_string(), value))),
        )
    }

    fn __repr__(&self) -> String {
        let (flags, traps) = (self.flags.get().listed(), self.traps.get().listed());
        format!(
            "Context(prec={}, rounding={}, Emin={}, Emax={}, capitals={}, clamp={}, flags=[{flags}], traps=[{traps}])",
            self.prec(),
            self.rounding(),
            self.Emin(),
            self.Emax(),
            self.capitals(),
            self.clamp()
        )
    }

    fn __reduce__(&self, this: &Value) -> Value {
        let (flags, traps) = (self.flags.get().exceptions(), self.traps.get().exceptions());
        tuple![
            this.class(),
            tuple![self.prec(), self.rounding(), self.Emin(), self.Emax(), self.capitals(), self.clamp(), flags, traps]
        ]
    }

    fn __delattr__(&self, _name: &Value) -> PyResult {
        Err(attribute_error!("context attributes cannot be deleted"))
    }

    #[alias("__copy__")]
    fn copy(&self) -> Self {
        let (flags, traps) = (Rc::new(self.flags.get().into()), Rc::new(self.traps.get().into()));
        Self { settings: self.settings.clone(), capitals: self.capitals.clone(), flags, traps }
    }

    fn clear_flags(&self) {
        self.flags.take();
    }

    fn clear_traps(&self) {
        self.traps.take();
    }

    fn Etiny(&self) -> i64 {
        self.calculator().tiny()
    }

    fn Etop(&self) -> i64 {
        self.calculator().top()
    }

    fn create_decimal(&self, #[default(const { &Value::int(0) })] value: &Value) -> PyResult<Decimal> {
        let number = read_number(value, self, false)?;
        self.calculate(|calculator| match number {
            Some(number)
                if !number.is_nan()
                    || number.coefficient.is_zero()
                    || number.digits() <= calculator.precision - i64::from(calculator.clamps) =>
            {
                calculator.fit(number)
            }
            _ => calculator.invalid(Signals::ConversionSyntax),
        })
    }

    fn _apply(&self, number: &Decimal) -> PyResult<Decimal> {
        self.calculate(|calculator| calculator.fit(number.0.clone()))
    }

    fn create_decimal_from_float(&self, value: &Value) -> PyResult<Decimal> {
        let number = Decimal::exactly(value)?.0;
        self.calculate(|calculator| calculator.fit(number))
    }

    #[getter]
    fn prec(&self) -> i64 {
        self.calculator().precision
    }

    #[setter]
    fn set_prec(&self, digits: isize) -> PyResult<()> {
        within(digits, 1..=MAX_EXPONENT, "valid range for prec is [1, MAX_PREC]")
            .map(|digits| self.change(|settings| settings.precision = digits))
    }

    #[getter]
    fn rounding(&self) -> Ref<Str> {
        Str::interned(self.calculator().rounding.name())
    }

    #[setter]
    fn set_rounding(&self, rounding: Rounding) {
        self.change(|settings| settings.rounding = rounding);
    }

    #[getter]
    fn Emin(&self) -> i64 {
        self.calculator().least_exponent
    }

    #[setter]
    fn set_Emin(&self, exponent: isize) -> PyResult<()> {
        within(exponent, -MAX_EXPONENT..=0, "valid range for Emin is [MIN_EMIN, 0]")
            .map(|exponent| self.change(|settings| settings.least_exponent = exponent))
    }

    #[getter]
    fn Emax(&self) -> i64 {
        self.calculator().greatest_exponent
    }

    #[setter]
    fn set_Emax(&self, exponent: isize) -> PyResult<()> {
        within(exponent, 0..=MAX_EXPONENT, "valid range for Emax is [0, MAX_EMAX]")
            .map(|exponent| self.change(|settings| settings.greatest_exponent = exponent))
    }

    #[getter]
    fn capitals(&self) -> i32 {
        self.capitals.get().into()
    }

    #[setter]
    fn set_capitals(&self, setting: isize) -> PyResult<()> {
        within(setting, 0..=1, "valid values for capitals are 0 or 1").map(|setting| self.capitals.set(setting == 1))
    }

    #[getter]
    fn clamp(&self) -> i32 {
        self.calculator().clamps.into()
    }

    #[setter]
    fn set_clamp(&self, setting: isize) -> PyResult<()> {
        within(setting, 0..=1, "valid values for clamp are 0 or 1")
            .map(|setting| self.change(|settings| settings.clamps = setting == 1))
    }

    #[getter]
    fn flags(&self) -> PyResult {
        SignalDict::of(&self.flags)
    }

    #[setter]
    fn set_flags(&self, flags: &Value) -> PyResult<()> {
        Signals::from_dict(flags).map(|flags| self.flags.set(flags))
    }

    #[getter]
    fn traps(&self) -> PyResult {
        SignalDict::of(&self.traps)
    }

    #[setter]
    fn set_traps(&self, traps: &Value) -> PyResult<()> {
        Signals::from_dict(traps).map(|traps| self.traps.set(traps))
    }
}

#[derive(Trace)]
pub struct LocalContext {
    inner: Value,
    outer: Value,
}

impl LocalContext {
    pub fn new(args: Args) -> PyResult<Self> {
        let inner =
            Context::or_current(args.positional().first().or(args.keyword("ctx")).and_then(Value::non_none))?.copy();
        inner.configure(
            "this function",
            args.keywords().map(|(name, value)| (name.to_string(), value)).filter(|(name, _)| name != "ctx"),
        )?;
        Ok(Self { inner: inner.into(), outer: Context::current()? })
    }
}

#[class("decimal.ContextManager")]
impl LocalContext {
    fn __enter__(&self) -> PyResult<&Value> {
        Context::make_current(&self.inner).map(|()| &self.inner)
    }

    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        Context::make_current(&self.outer)
    }
}
