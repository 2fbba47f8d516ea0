//! The built-in functions that apply one protocol.

use super::Builtins;
use super::iterators::NextOrDefault;
use crate::classes::build_class;
use crate::exceptions::{StopIteration, stop_iteration};
use crate::execution::{self, Function};
use crate::prelude::*;
use crate::types::dict::mapping_keys;
use crate::types::iterators::CallableIterator;

/// `dir(object)`.
pub fn directory(object: &Value) -> PyResult<Ref<List>> {
    let method =
        lookup_special(object, name!("__dir__"))?.ok_or_else(|| type_error!("object does not provide __dir__"))?;
    let names = to_list(&call(&method, &[])?)?;
    names.sort(None, 0).map(|()| names)
}

fn separator<'a>(given: Option<&'a Value>, parameter: &str, default: &'a Str) -> PyResult<&'a Str> {
    given.map_or(Ok(default), |given| {
        given.downcast().ok_or_else(|| type_error!("{parameter} must be None or a string, not {}", given.type_name()))
    })
}

#[functions(FUNCTIONS)]
impl Builtins {
    fn __build_class__(args: Args) -> PyResult {
        let [body, name, bases @ ..] = args.positional() else {
            return Err(type_error!("__build_class__: not enough arguments"));
        };
        if !body.is_a::<Function>() {
            return Err(type_error!("__build_class__: func must be a function"));
        }
        let name = name.downcast().ok_or_else(|| type_error!("__build_class__: name is not a string"))?;
        build_class(body, name, &Tuple::from_slice(bases), Some(&args.keyword_dict()), false)
    }

    fn abs(number: &Value) -> PyResult {
        absolute(number)
    }

    fn aiter(iterable: &Value) -> PyResult {
        let iterator = call_special(Special::AsyncIter, args![iterable])?;
        match iterator.ok_or_else(|| type_error!("'{}' object is not an async iterable", iterable.type_name()))? {
            iterator if iterator.class().has_special(Special::AsyncNext) => Ok(iterator),
            other => Err(type_error!("aiter() returned not an async iterator of type '{}'", other.type_name())),
        }
    }

    fn anext(iterator: &Value, default: Option<Value>) -> PyResult {
        let awaitable = call_special(Special::AsyncNext, args![iterator])?;
        let awaitable =
            awaitable.ok_or_else(|| type_error!("'{}' object is not an async iterator", iterator.type_name()))?;
        Ok(if let Some(default) = default { NextOrDefault { awaitable, default }.into() } else { awaitable })
    }

    fn ascii(object: &Value) -> PyResult<Ref<Str>> {
        ascii(object)
    }

    fn callable(object: &Value) -> bool {
        is_callable(object)
    }

    fn delattr(object: &Value, name: &Value) -> PyResult<()> {
        delete_attr(object, attribute_name(name)?)
    }

    fn dir(object: Option<&Value>) -> PyResult<Ref<List>> {
        if let Some(object) = object {
            return directory(object);
        }
        let names = List::from_vec(mapping_keys(&execution::current_locals()?)?);
        names.sort(None, 0).map(|()| names)
    }

    fn divmod(dividend: &Value, divisor: &Value) -> PyResult {
        divmod(dividend, divisor)
    }

    fn format(value: &Value, spec: Option<&Str>) -> PyResult {
        format_value(value, spec)
    }

    fn getattr(object: &Value, name: &Value, default: Option<Value>) -> PyResult {
        let name = attribute_name(name)?;
        default
            .map_or_else(|| get_attr(object, name), |default| Ok(get_optional_attr(object, name)?.unwrap_or(default)))
    }

    fn hasattr(object: &Value, name: &Value) -> PyResult<bool> {
        has_attr(object, attribute_name(name)?)
    }

    fn hash(object: &Value) -> PyResult<i64> {
        hash(object)
    }

    fn id(object: &Value) -> i128 {
        object.id() as i128
    }

    fn isinstance(object: &Value, classes: &Value) -> PyResult<bool> {
        is_instance(object, classes)
    }

    fn issubclass(class: &Value, classes: &Value) -> PyResult<bool> {
        is_subclass(class, classes)
    }

    fn iter(source: &Value, sentinel: Option<Value>) -> PyResult {
        match sentinel {
            None => iter(source),
            Some(sentinel) if is_callable(source) => Ok(CallableIterator::new(source.clone(), sentinel).into()),
            Some(_) => Err(type_error!("iter(v, w): v must be callable")),
        }
    }

    fn len(sized: &Value) -> PyResult<usize> {
        length(sized)
    }

    fn next(iterator: &Value, default: Option<Value>) -> PyResult {
        match default {
            Some(default) => Ok(advance(iterator).catch::<StopIteration>()?.flatten().unwrap_or(default)),
            // Its `StopIteration` carries what it returned.
            None if iterator.tag() == Tag::Generator => Ok(call_special(Special::Next, args![iterator])?.into()),
            None => advance(iterator)?.ok_or_else(stop_iteration),
        }
    }

    fn pow(#[named] base: &Value, exp: &Value, #[none] r#mod: Option<&Value>) -> PyResult {
        r#mod.map_or_else(|| binary(BinaryOp::Power, base, exp), |modulus| modular_power(base, exp, modulus))
    }

    fn print(
        values: &[Value],
        #[keyword]
        #[none]
        sep: Option<&Value>,
        #[none] end: Option<&Value>,
        #[none] file: Option<Value>,
        #[default(false)] flush: bool,
    ) -> PyResult<()> {
        let file = file
            .or_else(|| execution::sys_attribute(name!("stdout")))
            .ok_or_else(|| runtime_error!("lost sys.stdout"))?;
        if file.is_none() {
            return Ok(());
        }
        let (between, end) = (separator(sep, "sep", name!(" "))?, separator(end, "end", name!("\n"))?);
        for (at, value) in values.iter().enumerate() {
            if at != 0 {
                execution::write_text(&file, between)?;
            }
            execution::write_text(&file, &*to_str(value)?)?;
        }
        execution::write_text(&file, end)?;
        if flush { call_method(&file, name!("flush"), &[]).map(drop) } else { Ok(()) }
    }

    fn repr(object: &Value) -> PyResult {
        repr_value(object)
    }

    fn setattr(object: &Value, name: &Value, value: Value) -> PyResult<()> {
        set_attr(object, attribute_name(name)?, value)
    }

    fn vars(object: Option<&Value>) -> PyResult {
        let Some(object) = object else { return execution::current_locals() };
        get_optional_attr(object, name!("__dict__"))?
            .ok_or_else(|| type_error!("vars() argument must have __dict__ attribute"))
    }
}
