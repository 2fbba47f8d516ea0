//! `repr`, `str` and `format`.

use crate::core::state::{RecursionGuard, THREAD};
use crate::prelude::*;

fn call_text_method(special: Special, value: &Value, place: &'static str) -> PyResult {
    let _guard = RecursionGuard::enter(place)?;
    let text = call_special(special, args![value])?.unwrap_or_default();
    if text.is_a::<Str>() {
        Ok(text)
    } else {
        Err(type_error!("{} returned non-string (type {})", special.name(), text.type_name()))
    }
}

/// `repr(value)`, which may be an instance of a subclass of `str`.
pub fn repr_value(value: &Value) -> PyResult {
    call_text_method(Special::Repr, value, " while getting the repr of an object")
}

/// `str(value)`, which may be an instance of a subclass.
pub fn str_value(value: &Value) -> PyResult {
    match value.view() {
        View::Str(_) => Ok(value.clone()),
        View::Int(number) => Ok(itoa::Buffer::new().format(number).into()),
        View::Float(_) => repr_value(value),
        _ => call_text_method(Special::Str, value, " while getting the str of an object"),
    }
}

pub fn repr(value: &Value) -> PyResult<Ref<Str>> {
    repr_value(value)?.to()
}

pub fn to_str(value: &Value) -> PyResult<Ref<Str>> {
    str_value(value)?.to()
}

/// `ascii(value)`.
pub fn ascii(value: &Value) -> PyResult<Ref<Str>> {
    let mut text = StrBuilder::new();
    for code_point in repr(value)?.code_points() {
        match code_point {
            ..0x80 => text.push(code_point),
            _ => text.push_numeric_escape(code_point),
        }
    }
    Ok(text.finish())
}

/// `format(value, spec)`, which may be an instance of a subclass of `str`.
pub fn format_value(value: &Value, spec: Option<&Str>) -> PyResult {
    if spec.is_none_or(Str::is_empty) && matches!(value.tag(), Tag::Str | Tag::Int | Tag::Float) {
        return str_value(value);
    }
    let text = call_special(Special::Format, args![value, &spec.unwrap_or(name!("")).as_value()])?;
    let text = text.ok_or_else(|| type_error!("Type {} doesn't define __format__", value.type_name()))?;
    if text.is_a::<Str>() {
        Ok(text)
    } else {
        Err(type_error!("__format__ must return a str, not {}", text.type_name()))
    }
}

/// Makes a container's `repr` with `write`, or gives `on_cycle` if that is already under way.
pub fn guarded_repr(
    container: &Value,
    on_cycle: &str,
    write: impl FnOnce(&mut StrBuilder) -> PyResult<()>,
) -> PyResult {
    if THREAD.in_repr.borrow().contains(&container.payload()) {
        return Ok(on_cycle.into());
    }
    THREAD.in_repr.borrow_mut().push(container.payload());
    let mut text = StrBuilder::new();
    let result = write(&mut text);
    THREAD.in_repr.borrow_mut().pop();
    result.map(|()| text.into())
}

impl StrBuilder {
    pub fn push_repr(&mut self, value: &Value) -> PyResult<()> {
        self.push_str(&*repr(value)?);
        Ok(())
    }

    /// Writes the items' `repr`s between brackets, with commas.
    pub fn push_reprs(&mut self, open: &str, items: &mut dyn Iterator<Item = Value>, close: &str) -> PyResult<()> {
        self.push_text(open);
        for (at, item) in items.enumerate() {
            self.push_text(if at == 0 { "" } else { ", " });
            self.push_repr(&item)?;
        }
        self.push_text(close);
        Ok(())
    }
}
