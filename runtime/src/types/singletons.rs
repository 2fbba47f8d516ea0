//! `None`, `NotImplemented` and `...`.

use crate::prelude::*;

fn only_instance(instance: Value, name: &str, args: Args) -> PyResult {
    if args.values.is_empty() { Ok(instance) } else { Err(type_error!("{name} takes no arguments")) }
}

pub struct NoneType;

#[class("NoneType", builtin)]
impl NoneType {
    fn __new__(args: Args) -> PyResult {
        only_instance(Value::NONE, "NoneType", args)
    }

    fn __repr__(_this: &Value) -> &'static Str {
        name!("None")
    }

    fn __bool__(_this: &Value) -> bool {
        false
    }
}

pub struct NotImplementedType;

#[class("NotImplementedType", builtin)]
impl NotImplementedType {
    fn __new__(args: Args) -> PyResult {
        only_instance(Value::NOT_IMPLEMENTED, "NotImplementedType", args)
    }

    #[alias("__repr__")]
    fn __reduce__(_this: &Value) -> &'static str {
        "NotImplemented"
    }

    fn __bool__(_this: &Value) -> PyResult<bool> {
        let category = exceptions::DeprecationWarning::class();
        crate::execution::warn(category, "NotImplemented should not be used in a boolean context").map(|()| true)
    }
}

pub struct EllipsisType;

#[class("ellipsis", builtin)]
impl EllipsisType {
    fn __new__(args: Args) -> PyResult {
        only_instance(Value::ELLIPSIS, "EllipsisType", args)
    }

    #[alias("__repr__")]
    fn __reduce__(_this: &Value) -> &'static str {
        "Ellipsis"
    }
}
