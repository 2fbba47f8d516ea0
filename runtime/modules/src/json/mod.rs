//! `_json`: the scanner and the encoder behind `json`.

mod encoder;
mod scanner;

use nilpy_runtime::prelude::*;

pub struct Json;

fn text(value: &Value) -> PyResult<&Str> {
    value.downcast().ok_or_else(|| type_error!("first argument must be a string, not {}", value.type_name()))
}

fn quoted(value: &Value, is_ascii: bool) -> PyResult<StrBuilder> {
    let mut output = StrBuilder::new();
    encoder::push_quoted(&mut output, text(value)?, is_ascii);
    Ok(output)
}

#[module("_json")]
impl Json {
    fn scanstring(string: &Value, end: isize, #[default(true)] strict: bool) -> PyResult<(Ref<Str>, usize)> {
        let document = text(string)?;
        let start = usize::try_from(end)
            .ok()
            .filter(|&start| start <= document.len())
            .ok_or_else(|| value_error!("end is out of bounds"))?;
        scanner::string(document, start, strict)
    }

    fn encode_basestring(s: &Value) -> PyResult<StrBuilder> {
        quoted(s, false)
    }

    fn encode_basestring_ascii(s: &Value) -> PyResult<StrBuilder> {
        quoted(s, true)
    }

    #[constant]
    fn make_scanner() -> &'static Class {
        scanner::Scanner::class()
    }

    #[constant]
    fn make_encoder() -> &'static Class {
        encoder::Encoder::class()
    }
}
