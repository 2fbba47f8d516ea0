//! Writes JSON with no indentation.

use nilpy_runtime::core::state::RecursionGuard;
use nilpy_runtime::prelude::*;

pub fn push_quoted(output: &mut StrBuilder, text: &Str, is_ascii: bool) {
    let (units, mut copied) = (text.units(), 0);
    output.push('"');
    while let Some(at) = units
        .position(copied..units.len(), |unit| unit < 0x20 || unit == 0x22 || unit == 0x5c || is_ascii && unit > 0x7e)
    {
        output.push_all(units.slice(copied..at));
        match (units.at(at), b"\"\\\x08\x0c\n\r\t".iter().position(|&known| units.at(at) == known.into())) {
            (_, Some(which)) => output.push_latin1(&[b'\\', b"\"\\bfnrt"[which]]),
            (unit @ ..0x1_0000, _) => write!(output, "\\u{unit:04x}"),
            (unit, _) => write!(output, "\\u{:04x}\\u{:04x}", 0xd7c0 + (unit >> 10), 0xdc00 | unit & 0x3ff),
        }
        copied = at + 1;
    }
    output.push_all(units.slice(copied..units.len()));
    output.push('"');
}

#[derive(Trace)]
pub struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    key_separator: Ref<Str>,
    item_separator: Ref<Str>,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

#[class("_json.Encoder")]
impl Encoder {
    fn __new__(
        #[named] markers: &Value,
        default: Value,
        encoder: Value,
        _indent: &Value,
        key_separator: Ref<Str>,
        item_separator: Ref<Str>,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> PyResult<Self> {
        if !markers.is_none() && !markers.is_a::<Dict>() {
            return Err(type_error!("make_encoder() argument 1 must be dict or None, not {}", markers.type_name()));
        }
        let (sorts_keys, skips_keys, allows_nan) = (sort_keys, skipkeys, allow_nan);
        Ok(Self {
            checks_cycles: !markers.is_none(),
            default,
            quote: encoder,
            key_separator,
            item_separator,
            sorts_keys,
            skips_keys,
            allows_nan,
        })
    }

    fn __call__(&self, #[named] obj: &Value, _current_indent_level: isize) -> PyResult<Vec<Value>> {
        let native_quoting = match self.quote.as_builtin().map(|function| function.name) {
            Some("encode_basestring_ascii") => Some(true),
            Some("encode_basestring") => Some(false),
            _ => None,
        };
        let mut writer = Writer { encoder: self, native_quoting, output: StrBuilder::new(), open: Vec::new() };
        writer.value(obj).map(|()| vec![writer.output.into()])
    }
}

struct Writer<'a> {
    encoder: &'a Encoder,
    /// Whether to keep to ASCII, unless strings are quoted in Python.
    native_quoting: Option<bool>,
    output: StrBuilder,
    /// The containers that are being written.
    open: Vec<Value>,
}

impl Writer<'_> {
    fn string(&mut self, text: &Value) -> PyResult<()> {
        if let Some(is_ascii) = self.native_quoting {
            push_quoted(&mut self.output, text.to()?, is_ascii);
            return Ok(());
        }
        let quoted = call1(&self.encoder.quote, text)?;
        self.output.push_str(
            quoted
                .downcast()
                .ok_or_else(|| type_error!("encoder() must return a string, not {}", quoted.type_name()))?,
        );
        Ok(())
    }

    /// Writes `None`, a `bool` or a number, and returns false for anything else.
    fn scalar(&mut self, value: &Value) -> PyResult<bool> {
        match value.base().view() {
            View::None => self.output.push_text("null"),
            View::Bool(truth) => self.output.push_text(if truth { "true" } else { "false" }),
            View::Float(number) if !number.is_finite() && !self.encoder.allows_nan => {
                return Err(value_error!("Out of range float values are not JSON compliant"));
            }
            View::Float(number) if number.is_nan() => self.output.push_text("NaN"),
            View::Float(number) if number.is_infinite() => {
                self.output.push_text(if number > 0.0 { "Infinity" } else { "-Infinity" })
            }
            View::Int(_) | View::HighInt(_) | View::BigInt(_) | View::Float(_) => {
                self.output.push_formatted(value.base(), None)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn value(&mut self, value: &Value) -> PyResult<()> {
        if value.is_a::<Str>() {
            return self.string(value);
        }
        if self.scalar(value)? {
            return Ok(());
        }
        let _guard = RecursionGuard::enter(" while encoding a JSON object")?;
        if self.encoder.checks_cycles && self.open.iter().any(|open| open.is(value)) {
            return Err(value_error!("Circular reference detected"));
        }
        self.open.push(value.clone());
        match value.base().view() {
            View::List(_) | View::Tuple(_) => self.array(value)?,
            View::Dict(dict) if value.tag() == Tag::Dict && !self.encoder.sorts_keys => {
                self.object(dict.iter().map(Ok))?
            }
            View::Dict(_) => self.object(self.entries(value)?)?,
            _ => self.value(&call1(&self.encoder.default, value)?)?,
        }
        self.open.pop();
        Ok(())
    }

    fn array(&mut self, items: &Value) -> PyResult<()> {
        self.output.push('[');
        for (at, item) in iterate(items)?.enumerate() {
            if at > 0 {
                self.output.push_str(&self.encoder.item_separator);
            }
            self.value(&item?)?;
        }
        self.output.push(']');
        Ok(())
    }

    fn entries(&self, mapping: &Value) -> PyResult<impl Iterator<Item = PyResult<(Value, Value)>> + use<>> {
        let items = to_list(&call_method(mapping, name!("items"), &[])?)?;
        if self.encoder.sorts_keys {
            call_method(&items.as_value(), name!("sort"), &[])?;
        }
        Ok(items.take_all().into_iter().map(|item| match item.downcast::<Tuple>().map(|item| &item[..]) {
            Some([key, value]) => Ok((key.clone(), value.clone())),
            _ => Err(value_error!("items must return 2-tuples")),
        }))
    }

    fn object(&mut self, entries: impl Iterator<Item = PyResult<(Value, Value)>>) -> PyResult<()> {
        let mut is_first = true;
        self.output.push('{');
        for entry in entries {
            let (mut key, value) = entry?;
            if !key.is_a::<Str>() {
                let mut spelling = Writer { output: StrBuilder::new(), open: Vec::new(), ..*self };
                key = match spelling.scalar(&key)? {
                    true => spelling.output.into(),
                    false if self.encoder.skips_keys => continue,
                    false => {
                        return Err(type_error!(
                            "keys must be str, int, float, bool or None, not {}",
                            key.class().name()
                        ));
                    }
                };
            }
            if !std::mem::take(&mut is_first) {
                self.output.push_str(&self.encoder.item_separator);
            }
            self.string(&key)?;
            self.output.push_str(&self.encoder.key_separator);
            self.value(&value)?;
        }
        self.output.push('}');
        Ok(())
    }
}
