//! Formatting: the spec language of `format` and f-strings, `str.format`, and `%`.

mod number;
pub mod percent;
mod spec;
pub mod template;

pub use self::spec::Spec;
use crate::prelude::*;

/// The body of a built-in type's `__format__`.
pub fn with_spec(value: &Value, spec: &Str, write: impl FnOnce(&mut StrBuilder, &Spec) -> PyResult<()>) -> PyResult {
    if spec.is_empty() {
        return str_value(value);
    }
    let mut text = StrBuilder::new();
    write(&mut text, &Spec::parse(spec, value)?)?;
    Ok(text.into())
}

impl StrBuilder {
    /// Appends `format(value, spec)`. The commonest types need no string in between.
    pub fn push_formatted(&mut self, value: &Value, spec: Option<&Str>) -> PyResult<()> {
        match (value.view(), spec.filter(|spec| !spec.is_empty())) {
            (View::Str(string), None) => self.push_str(string),
            (View::Int(number), None) => self.push_latin1(itoa::Buffer::new().format(number).as_bytes()),
            (View::Float(number), None) => {
                crate::types::float::with_repr(number, |text| self.push_latin1(text.as_bytes()))
            }
            (View::Str(string), Some(spec)) => self.push_padded_str(string, &Spec::parse(spec, value)?)?,
            (View::Int(_), Some(spec)) => self.push_int(value, &Spec::parse(spec, value)?)?,
            (View::Float(number), Some(spec)) => self.push_float(number, &Spec::parse(spec, value)?)?,
            _ => self.push_str(format_value(value, spec)?.to()?),
        }
        Ok(())
    }

    pub fn push_padded_str(&mut self, string: &Str, spec: &Spec) -> PyResult<()> {
        let refuse = |what| Err(value_error!("{what} not allowed in string format specifier"));
        match spec {
            Spec { kind: Some(kind), .. } if *kind != u32::from('s') => Err(spec.unknown_kind()),
            Spec { sign: Some(b' '), .. } => refuse("Space"),
            Spec { sign: Some(_), .. } => refuse("Sign"),
            Spec { no_negative_zero: true, .. } => refuse("Negative zero coercion (z)"),
            Spec { alternate: true, .. } => refuse("Alternate form (#)"),
            Spec { align: Some(b'='), .. } => refuse("'=' alignment"),
            _ => {
                let length = string.len().min(spec.precision.unwrap_or(usize::MAX));
                self.push_aligned(spec, b'<', length, |text| text.push_slice(string, 0..length))
            }
        }
    }

    /// Pads what `write` appends, which has that length.
    fn push_aligned(&mut self, spec: &Spec, default: u8, length: usize, write: impl FnOnce(&mut Self)) -> PyResult<()> {
        let padding = spec.width.saturating_sub(length);
        self.reserve(padding.saturating_add(length))?;
        let before = match spec.align.unwrap_or(default) {
            b'<' => 0,
            b'^' => padding / 2,
            _ => padding,
        };
        self.push_repeated(spec.fill, before)?;
        write(self);
        self.push_repeated(spec.fill, padding - before)
    }
}
