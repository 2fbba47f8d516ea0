//! The conditions that an operation can meet, and the exceptions that stand for them.

use std::rc::Rc;

use nilpy_runtime::exceptions::{ArithmeticError, TypeError, ZeroDivisionError, raise_new};
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;

bitflags::bitflags! {
    /// In the order in which an exception lists them.
    #[derive(Clone, Copy, PartialEq, Default)]
    pub struct Signals: u16 {
        const InvalidOperation = 1;
        const ConversionSyntax = 1 << 1;
        const DivisionImpossible = 1 << 2;
        const DivisionUndefined = 1 << 3;
        const InvalidContext = 1 << 4;
        const FloatOperation = 1 << 5;
        const DivisionByZero = 1 << 6;
        const Overflow = 1 << 7;
        const Underflow = 1 << 8;
        const Subnormal = 1 << 9;
        const Inexact = 1 << 10;
        const Rounded = 1 << 11;
        const Clamped = 1 << 12;
    }
}

/// By the position of its bit.
static CLASSES: Global<RefCell<[Value; 13]>> = Global::new(RefCell::new([const { Value::NONE }; _]));

pub fn define(module: &Dict) -> PyResult<()> {
    let create = |name: &str, bases: Vec<Value>| {
        let namespace: Ref<Dict> = [(Str::new("__module__"), "decimal")].into_iter().collect();
        call(&Class::class().as_value(), &[name.into(), Tuple::from_vec(bases).into(), namespace.into()])
            .inspect(|class| module.define(name, class))
    };
    let root = create("DecimalException", vec![ArithmeticError::class().into()])?;
    let (own, zero_division) = (Signals::exception, ZeroDivisionError::class());
    let signals: Vec<_> = Signals::all().iter_names().collect();
    // Each comes after its bases.
    for &(name, signal) in signals[..1].iter().chain(signals[1..].iter().rev()) {
        let bases = match signal {
            Signals::DivisionUndefined => vec![own(Signals::InvalidOperation), zero_division.into()],
            _ if Signals::KINDS_OF_INVALID.contains(signal) => vec![own(Signals::InvalidOperation)],
            Signals::FloatOperation => vec![root.clone(), TypeError::class().into()],
            Signals::DivisionByZero => vec![root.clone(), zero_division.into()],
            Signals::Overflow => vec![own(Signals::Inexact), own(Signals::Rounded)],
            Signals::Underflow => vec![own(Signals::Inexact), own(Signals::Rounded), own(Signals::Subnormal)],
            _ => vec![root.clone()],
        };
        let class = create(name, bases)?;
        CLASSES.borrow_mut()[signal.bits().ilog2() as usize] = class;
    }
    Ok(())
}

fn not_a_signal() -> Raised {
    error!(
        KeyError,
        "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
         Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]"
    )
}

impl Signals {
    /// A context's flags and traps know these only as `InvalidOperation`.
    const KINDS_OF_INVALID: Self = Self::from_bits_retain(0b11110);
    pub const INEXACT: Self = Self::Inexact.union(Self::Rounded);

    pub fn every() -> Self {
        Self::all() - Self::KINDS_OF_INVALID
    }

    pub fn generalised(self) -> Self {
        if self.intersects(Self::KINDS_OF_INVALID) {
            (self - Self::KINDS_OF_INVALID) | Self::InvalidOperation
        } else {
            self
        }
    }

    /// The class of the first.
    pub fn exception(self) -> Value {
        CLASSES.borrow()[self.bits().trailing_zeros() as usize].clone()
    }

    pub fn exceptions(self) -> Ref<List> {
        self.iter().map(Self::exception).collect()
    }

    #[cold]
    pub fn raise(self) -> Raised {
        self.generalised().exception().exact().map_or(Raised, |class| raise_new(class, &[self.exceptions().into()]))
    }

    fn of_exception(class: &Value) -> PyResult<Self> {
        Self::every().iter().find(|signal| signal.exception().is(class)).ok_or_else(not_a_signal)
    }

    pub fn from_list_or_dict(given: &Value) -> PyResult<Self> {
        given.downcast::<List>().map_or_else(
            || Self::from_dict(given),
            |classes| classes.iter().map(|class| Self::of_exception(&class)).collect(),
        )
    }

    /// From a mapping of each class to whether it is set.
    pub fn from_dict(given: &Value) -> PyResult<Self> {
        match given.base().view() {
            View::Dict(dict) => {
                let setting = |signal: Self| {
                    dict.get(&signal.exception())?
                        .filter(|_| dict.len() == 9)
                        .ok_or_else(|| error!(KeyError, "invalid signal dict"))
                };
                Self::every()
                    .iter()
                    .map(|signal| Ok(if truth(&setting(signal)?)? { signal } else { Self::empty() }))
                    .collect()
            }
            _ => given
                .downcast::<SignalDict>()
                .map(|dict| dict.0.get())
                .ok_or_else(|| type_error!("argument must be a signal dict")),
        }
    }

    /// As a context's `repr` lists them.
    pub fn listed(self) -> String {
        let order =
            "Clamped InvalidOperation DivisionByZero Inexact FloatOperation Overflow Rounded Subnormal Underflow"
                .split(' ');
        order
            .filter(|name| Self::from_name(name).is_some_and(|signal| self.contains(signal)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A live view of a context's flags or traps.
#[derive(Trace)]
pub struct SignalDict(Rc<Cell<Signals>>);

impl SignalDict {
    pub fn of(signals: &Rc<Cell<Signals>>) -> PyResult {
        static CLASS: Global<Field<Option<Value>>> = Global::new(Field::new(None));
        if !CLASS.is_set() {
            let bases = tuple![Self::class(), get_attr(&import_module("_collections_abc")?, name!("MutableMapping"))?];
            CLASS.set(Some(call(&Class::class().as_value(), &["SignalDict".into(), bases, Dict::new().into()])?));
        }
        Ok(Value::from(CLASS.get()).to::<&Class>()?.wrap(Self(signals.clone())))
    }
}

#[class("decimal.SignalDictMixin", subclassable)]
impl SignalDict {
    fn __len__(&self) -> usize {
        Signals::every().iter().count()
    }

    fn __iter__(&self) -> PyResult {
        iter(&Signals::every().exceptions().into())
    }

    fn __getitem__(&self, class: &Value) -> PyResult<bool> {
        Ok(self.0.get().contains(Signals::of_exception(class)?))
    }

    fn __setitem__(&self, class: &Value, is_set: bool) -> PyResult<()> {
        Signals::of_exception(class)
            .map(|signal| self.0.update(|signals| if is_set { signals | signal } else { signals - signal }))
    }

    fn __delitem__(&self, _class: &Value) -> PyResult {
        Err(value_error!("signal keys cannot be deleted"))
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        match Signals::from_dict(other).catch::<exceptions::Exception>()? {
            Some(other) => op.on_equality(|| Ok(self.0.get() == other)),
            None => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __repr__(&self) -> String {
        let entry = |(name, signal)| {
            format!("<class 'decimal.{name}'>:{}", if self.0.get().contains(signal) { "True" } else { "False" })
        };
        format!("{{{}}}", Signals::every().iter_names().map(entry).collect::<Vec<_>>().join(", "))
    }

    fn copy(&self) -> PyResult<Ref<Dict>> {
        let dict = Dict::new();
        Signals::every()
            .iter()
            .try_for_each(|signal| dict.set(&signal.exception(), self.0.get().contains(signal).into()))
            .map(|()| dict)
    }
}
