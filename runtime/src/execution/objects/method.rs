//! Bound methods.

use crate::prelude::*;

#[derive(Trace)]
#[repr(C)]
pub struct Method {
    pub function: Value,
    pub receiver: Value,
}

#[class("method", tag = Method, weakref)]
impl Method {
    fn __new__(function: Value, receiver: Value) -> PyResult<Self> {
        if !is_callable(&function) {
            return Err(type_error!("first argument must be callable"));
        }
        if receiver.is_none() {
            return Err(type_error!("instance must not be None"));
        }
        Ok(Self { function, receiver })
    }

    fn __call__(&self, args: Args) -> PyResult {
        call_on(&self.function, &self.receiver, args)
    }

    fn __getattribute__(&self, this: &Value, name: &Str) -> PyResult {
        generic_get_attr(this, name)?.map_or_else(|| get_attr(&self.function, name), Ok)
    }

    fn __repr__(&self) -> PyResult<String> {
        let name = match get_optional_attr(&self.function, name!("__qualname__"))? {
            None => get_optional_attr(&self.function, name!("__name__"))?,
            qualified => qualified,
        };
        let name = name.as_ref().and_then(Value::downcast::<Str>).map_or("?".into(), Str::to_str);
        Ok(format!("<bound method {name} of {}>", repr(&self.receiver)?))
    }

    fn __eq__(&self, other: &Self) -> PyResult<bool> {
        Ok(equal(&self.function, &other.function)? && self.receiver.is(&other.receiver))
    }

    fn __hash__(&self) -> PyResult<i64> {
        Ok((hash(&self.function)? ^ (self.receiver.payload() >> 4) as i64) & i64::MAX)
    }

    fn __reduce__(&self) -> PyResult {
        let name = get_attr(&self.function, name!("__name__"))?;
        Ok(tuple![crate::builtins::builtin("getattr")?, tuple![self.receiver.clone(), name]])
    }

    #[getter]
    fn __func__(&self) -> Value {
        self.function.clone()
    }

    #[getter]
    fn __self__(&self) -> Value {
        self.receiver.clone()
    }

    #[getter]
    fn __doc__(&self) -> PyResult {
        get_attr(&self.function, name!("__doc__"))
    }
}
