//! The error handlers. The native ones work on ranges, and only make an exception if they fail.

use std::ops::Range;

use super::wide::Order;
use super::{Errors, Native, registry, utf8};
use crate::execution::import_module;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum NativeHandler {
    Strict,
    Ignore,
    Replace,
    XmlCharRefReplace,
    BackslashReplace,
    NameReplace,
    SurrogateEscape,
    SurrogatePass,
}

pub enum Handler {
    Native(NativeHandler),
    Custom(Value),
}

pub const SURROGATES: Range<u32> = 0xd800..0xe000;

pub fn find(errors: Errors) -> PyResult<Handler> {
    let name = errors.unwrap_or("strict");
    if let Some(handler) = registry::HANDLERS.get().and_then(|handlers| handlers.get_str(&Str::new(name))) {
        return Ok(Handler::Custom(handler));
    }
    Ok(Handler::Native(match name {
        "strict" => NativeHandler::Strict,
        "ignore" => NativeHandler::Ignore,
        "replace" => NativeHandler::Replace,
        "xmlcharrefreplace" => NativeHandler::XmlCharRefReplace,
        "backslashreplace" => NativeHandler::BackslashReplace,
        "namereplace" => NativeHandler::NameReplace,
        "surrogateescape" => NativeHandler::SurrogateEscape,
        "surrogatepass" => NativeHandler::SurrogatePass,
        _ => return Err(error!(LookupError, "unknown error handler name '{name}'")),
    }))
}

/// The unit size and order of a form of Unicode.
fn unicode_form(encoding: &str) -> Option<(usize, Order)> {
    match Native::named(encoding)? {
        Native::Utf8 => Some((1, Order::Big)),
        Native::Wide(size, order) => Some((size, order.unwrap_or(Order::Little))),
        _ => None,
    }
}

impl NativeHandler {
    /// A `str` or `bytes` to stand for the range; or none, if the error stands.
    pub fn on_encode(self, encoding: &str, text: &Str, range: Range<usize>) -> PyResult<Option<Value>> {
        let (mut replacement, mut bytes) = (StrBuilder::new(), Vec::new());
        for code_point in range.map(|at| text.at(at)) {
            match self {
                Self::Ignore => {}
                Self::Replace => replacement.push('?'),
                Self::XmlCharRefReplace => write!(replacement, "&#{code_point};"),
                Self::BackslashReplace => replacement.push_numeric_escape(code_point),
                Self::NameReplace => {
                    let arguments = [Str::from_code_point(code_point).into(), Value::NONE];
                    match call_method(&import_module("unicodedata")?, name!("name"), &arguments)?.exact::<Str>() {
                        Some(name) => write!(replacement, "\\N{{{name}}}"),
                        None => replacement.push_numeric_escape(code_point),
                    }
                }
                Self::SurrogateEscape if (0xdc80..0xdd00).contains(&code_point) => bytes.push(code_point as u8),
                Self::SurrogatePass if SURROGATES.contains(&code_point) => match unicode_form(encoding) {
                    Some((1, _)) => utf8::push(code_point, &mut bytes),
                    Some((size, order)) => order.push(code_point, size, &mut bytes),
                    None => return Ok(None),
                },
                _ => return Ok(None),
            }
        }
        Ok(Some(if matches!(self, Self::SurrogateEscape | Self::SurrogatePass) {
            bytes.into()
        } else {
            replacement.into()
        }))
    }

    /// Appends a replacement and says where to go on; or gives none, if the error stands.
    pub fn on_decode(
        self,
        encoding: &str,
        bytes: &[u8],
        range: Range<usize>,
        output: &mut StrBuilder,
    ) -> PyResult<Option<usize>> {
        let faulty = &bytes[range.clone()];
        match self {
            Self::Strict => return Ok(None),
            Self::Ignore => {}
            Self::Replace => output.push(char::REPLACEMENT_CHARACTER),
            Self::BackslashReplace => faulty.iter().for_each(|&byte| output.push_numeric_escape(byte.into())),
            Self::SurrogateEscape => {
                let high = faulty.iter().take(4).take_while(|byte| !byte.is_ascii());
                let count = high.inspect(|&&byte| output.push(0xdc00 + u32::from(byte))).count();
                return Ok((count > 0).then_some(range.start + count));
            }
            Self::SurrogatePass => {
                let (code_point, size) = match (unicode_form(encoding), &bytes[range.start..]) {
                    (Some((1, _)), &[0xed, second @ 0x80..0xc0, third @ 0x80..0xc0, ..]) => {
                        (0xd000 | u32::from(second & 0x3f) << 6 | u32::from(third & 0x3f), 3)
                    }
                    (Some((size @ 2.., order)), rest) if rest.len() >= size => (order.read(&rest[..size]), size),
                    _ => return Ok(None),
                };
                return Ok(SURROGATES
                    .contains(&code_point)
                    .then(|| output.push(code_point))
                    .map(|()| range.start + size));
            }
            Self::XmlCharRefReplace | Self::NameReplace => {
                return Err(type_error!("don't know how to handle UnicodeDecodeError in error callback"));
            }
        }
        Ok(Some(range.end))
    }
}
