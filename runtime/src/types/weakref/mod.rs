//! `weakref.ref`, and what it shares with the proxies.

pub mod proxy;

use crate::core::{ClassFlags, Weak};
use crate::prelude::*;

#[derive(Trace)]
pub struct WeakRef {
    link: Weak,
    /// A native function, which never dies and has no header to link to.
    permanent: Option<Value>,
    callback: Field<Option<Value>>,
    hash: Cell<Option<i64>>,
}

impl WeakRef {
    /// A reference or proxy of that class. Those of a native class with no callback are shared.
    pub fn create(class: &Class, native: &'static Class, target: &Value, callback: Option<Value>) -> PyResult {
        if !target.class().has_flag(ClassFlags::WEAKREF) {
            return Err(type_error!("cannot create weak reference to '{}' object", target.type_name()));
        }
        if callback.is_none() && class.is_native() {
            let is_shared = |other: &Value| {
                other.class().is(class) && other.exact().is_some_and(|other: &Self| !other.callback.is_set())
            };
            if let Some(shared) = Weak::find_observer(target, is_shared) {
                return Ok(shared);
            }
        }
        let permanent = target.as_builtin().map(Value::from);
        let reference = class.wrap(Ref::new_in(
            native,
            Self { link: Weak::new(target), permanent, callback: callback.into(), hash: None.into() },
        ));
        Weak::observe(target, &reference);
        Ok(reference)
    }

    pub fn has_callback(&self) -> bool {
        self.callback.is_set()
    }

    pub fn target(&self) -> Option<Value> {
        self.link.upgrade().or_else(|| self.permanent.clone())
    }
}

/// After its target has died.
pub(crate) fn run_callback(reference: &Value) {
    if let Some(callback) = reference.downcast::<WeakRef>().and_then(|reference| reference.callback.take())
        && call1(&callback, reference).is_err()
    {
        crate::execution::report_unraisable(&callback);
    }
}

#[class("weakref.ReferenceType", subclassable, generic)]
impl WeakRef {
    fn __new__(cls: &Class, target: &Value, #[none] callback: Option<Value>, rest: Args) -> PyResult {
        match rest.positional().len() {
            0 => Self::create(cls, Self::class(), target, callback),
            extra => Err(type_error!("__new__ expected at most 2 arguments, got {}", 2 + extra)),
        }
    }

    fn __init__(&self, _target: &Value, _callback: Option<&Value>) {}

    fn __call__(&self) -> Option<Value> {
        self.target()
    }

    fn __hash__(&self) -> PyResult<i64> {
        let known = self
            .hash
            .get()
            .map_or_else(|| hash(&self.target().ok_or_else(|| type_error!("weak object has gone away"))?), Ok)?;
        self.hash.set(Some(known));
        Ok(known)
    }

    fn __compare__(&self, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.downcast::<Self>().filter(|_| other.is_instance_of(Self::class())) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        match (self.target(), other.target()) {
            (Some(left), Some(right)) if op.is_equality() => compare(op, &left, &right),
            _ => op.on_equality(|| Ok(std::ptr::eq(self, other))),
        }
    }

    fn __repr__(&self, this: &Value) -> PyResult<String> {
        let Some(target) = self.target() else { return Ok(format!("<weakref at {:#x}; dead>", this.id())) };
        let name = get_optional_attr(&target, name!("__name__"))?;
        let name = name.as_ref().and_then(Value::downcast::<Str>).map(|name| format!(" ({name})")).unwrap_or_default();
        Ok(format!("<weakref at {:#x}; to '{}' at {:#x}{name}>", this.id(), target.type_name(), target.id()))
    }

    #[getter]
    fn __callback__(&self) -> Option<Value> {
        self.callback.get()
    }
}
