//! Parses JSON.

use std::ops::Range;

use nilpy_runtime::core::Units;
use nilpy_runtime::core::state::RecursionGuard;
use nilpy_runtime::exceptions::{StopIteration, raise_new};
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::float::Float;
use nilpy_runtime::types::int::Int;

#[cold]
fn syntax_error(message: &str, document: &Str, at: usize) -> Raised {
    let class = import_module("json.decoder")
        .and_then(|module| get_attr(&module, name!("JSONDecodeError"))?.to::<Ref<Class>>());
    class.map_or(Raised, |class| raise_new(&class, &[message.into(), document.into(), at.into()]))
}

/// The character as a byte, if it could be syntax; 0 at the end.
#[inline(always)]
fn byte_at(units: Units, at: usize) -> u8 {
    if at < units.len() { units.at(at).min(0xff) as u8 } else { 0 }
}

/// Reads from after the opening quote, and gives the position after the closing one.
pub fn string(document: &Str, start: usize, is_strict: bool) -> PyResult<(Ref<Str>, usize)> {
    let (units, mut output, mut at) = (document.units(), StrBuilder::new(), start);
    let unterminated = || syntax_error("Unterminated string starting at", document, start.wrapping_sub(1));
    // Four digits, and then something more.
    let hexadecimal = |at: usize| {
        let digits =
            (at..at + 4).try_fold(0, |value, at| Some(value << 4 | char::from(byte_at(units, at)).to_digit(16)?));
        digits.filter(|_| at + 4 < units.len()).ok_or_else(|| syntax_error("Invalid \\uXXXX escape", document, at - 1))
    };
    loop {
        let end = units
            .position(at..units.len(), |unit| unit == 0x22 || unit == 0x5c || unit < 0x20 && is_strict)
            .ok_or_else(unterminated)?;
        match byte_at(units, end) {
            b'"' if at == start => return Ok((document.slice(at..end), end + 1)),
            b'"' | b'\\' => output.push_all(units.slice(at..end)),
            _ => return Err(syntax_error("Invalid control character at", document, end)),
        }
        at = end + 2;
        match (byte_at(units, end), byte_at(units, end + 1)) {
            (b'"', _) => return Ok((output.finish(), end + 1)),
            _ if at > units.len() => return Err(unterminated()),
            (_, b'u') => {
                let first = hexadecimal(at)?;
                at += 4;
                let may_pair = (0xd800..0xdc00).contains(&first)
                    && at + 6 < units.len()
                    && [byte_at(units, at), byte_at(units, at + 1)] == *b"\\u";
                let second = may_pair
                    .then(|| hexadecimal(at + 2))
                    .transpose()?
                    .filter(|second| (0xdc00..0xe000).contains(second));
                at += if second.is_some() { 6 } else { 0 };
                output.push(second.map_or(first, |second| 0x1_0000 + ((first & 0x3ff) << 10 | second & 0x3ff)));
            }
            (_, letter) => match b"\"\\/bfnrt".iter().position(|&known| known == letter) {
                Some(which) => output.push(b"\"\\/\x08\x0c\n\r\t"[which]),
                None => return Err(syntax_error("Invalid \\escape", document, end)),
            },
        }
    }
}

#[derive(Trace)]
pub struct Scanner {
    is_strict: bool,
    object_hook: Value,
    pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
}

#[class("_json.Scanner")]
impl Scanner {
    fn __new__(#[named] context: &Value) -> PyResult<Self> {
        Ok(Self {
            is_strict: truth(&get_attr(context, name!("strict"))?)?,
            object_hook: get_attr(context, name!("object_hook"))?,
            pairs_hook: get_attr(context, name!("object_pairs_hook"))?,
            parse_float: get_attr(context, name!("parse_float"))?,
            parse_int: get_attr(context, name!("parse_int"))?,
            parse_constant: get_attr(context, name!("parse_constant"))?,
        })
    }

    fn __call__(&self, #[named] string: &Value, idx: isize) -> PyResult<(Value, usize)> {
        let (document, at) =
            (super::text(string)?, idx.try_into().map_err(|_| value_error!("idx cannot be negative"))?);
        let mut parser = Parser { scanner: self, document, units: document.units(), at, keys: Dict::new() };
        Ok((parser.value()?, parser.at))
    }
}

struct Parser<'a> {
    scanner: &'a Scanner,
    document: &'a Str,
    units: Units<'a>,
    at: usize,
    /// So that equal keys share one string.
    keys: Ref<Dict>,
}

impl Parser<'_> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        byte_at(self.units, self.at)
    }

    #[inline(always)]
    fn skip_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let start = self.at;
        while is_wanted(self.peek()) {
            self.at += 1;
        }
        self.at > start
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    #[inline(always)]
    fn skip(&mut self, wanted: &[u8]) -> bool {
        let is_there = wanted.iter().zip(self.at..).all(|(&byte, at)| byte_at(self.units, at) == byte);
        self.at += if is_there { wanted.len() } else { 0 };
        is_there
    }

    #[inline(always)]
    fn expect(&mut self, wanted: &[u8], complaint: &str) -> PyResult<()> {
        if self.skip(wanted) { Ok(()) } else { Err(syntax_error(complaint, self.document, self.at)) }
    }

    fn string(&mut self) -> PyResult<Ref<Str>> {
        let text;
        (text, self.at) = string(self.document, self.at, self.scanner.is_strict)?;
        Ok(text)
    }

    fn value(&mut self) -> PyResult {
        let start = self.at;
        match self.peek() {
            _ if self.skip(b"\"") => self.string().map(Value::from),
            b'{' => self.object(),
            b'[' => self.array(),
            b'n' if self.skip(b"null") => Ok(Value::NONE),
            b't' if self.skip(b"true") => Ok(Value::TRUE),
            b'f' if self.skip(b"false") => Ok(Value::FALSE),
            _ if self.skip(b"NaN") || self.skip(b"Infinity") || self.skip(b"-Infinity") => {
                self.convert(&self.scanner.parse_constant, start..self.at)
            }
            _ => self.number(),
        }
    }

    fn convert(&self, function: &Value, range: Range<usize>) -> PyResult {
        call1(function, &self.document.slice(range).into())
    }

    /// Goes through the items of an array or an object.
    #[inline(always)]
    fn items(
        &mut self,
        close: &[u8],
        place: &'static str,
        mut item: impl FnMut(&mut Self) -> PyResult<()>,
    ) -> PyResult<()> {
        let _guard = RecursionGuard::enter(place)?;
        self.at += 1;
        self.skip_space();
        let mut is_closed = self.skip(close);
        while !is_closed {
            item(self)?;
            self.skip_space();
            is_closed = self.skip(close);
            if !is_closed {
                self.expect(b",", "Expecting ',' delimiter")?;
                self.skip_space();
            }
        }
        Ok(())
    }

    fn array(&mut self) -> PyResult {
        let list = List::new();
        self.items(b"]", " while decoding a JSON array from a unicode string", |this| {
            this.value().map(|item| list.push(item))
        })?;
        Ok(list.into())
    }

    fn object(&mut self) -> PyResult {
        let Scanner { object_hook, pairs_hook, .. } = self.scanner;
        let (dict, mut pairs) = (Dict::new(), Vec::new());
        self.items(b"}", " while decoding a JSON object from a unicode string", |this| {
            this.expect(b"\"", "Expecting property name enclosed in double quotes")?;
            let name = this.string()?;
            let key = this.keys.get_str(&name).unwrap_or_else(|| {
                this.keys.set_str(&name, &name);
                name.into()
            });
            this.skip_space();
            this.expect(b":", "Expecting ':' delimiter")?;
            this.skip_space();
            let value = this.value()?;
            if pairs_hook.is_none() {
                return dict.set(&key, value);
            }
            pairs.push(tuple![key, value]);
            Ok(())
        })?;
        match (pairs_hook.non_none(), object_hook.non_none()) {
            (Some(hook), _) => call1(hook, &pairs.into()),
            (None, Some(hook)) => call1(hook, &dict.into()),
            (None, None) => Ok(dict.into()),
        }
    }

    fn number(&mut self) -> PyResult {
        let (start, is_digit) = (self.at, |byte: u8| byte.is_ascii_digit());
        self.skip(b"-");
        if !self.skip(b"0") && !self.skip_while(is_digit) {
            return Err(StopIteration::raise(&[start.into()]));
        }
        let whole_end = self.at;
        if !(self.skip(b".") && self.skip_while(is_digit)) {
            self.at = whole_end;
        }
        let fraction_end = self.at;
        if self.skip(b"e") || self.skip(b"E") {
            _ = self.skip(b"+") || self.skip(b"-");
            if !self.skip_while(is_digit) {
                self.at = fraction_end;
            }
        }
        let (is_int, range) = (self.at == whole_end, start..self.at);
        let (function, usual) =
            if is_int { (&self.scanner.parse_int, Int::class()) } else { (&self.scanner.parse_float, Float::class()) };
        let plain = match self.units.slice(range.clone()) {
            Units::One(digits) if function.is(&usual.as_value()) => str::from_utf8(digits).ok(),
            _ => None,
        };
        let parsed = plain.and_then(|digits| {
            if is_int { digits.parse().ok().map(Value::int) } else { digits.parse().ok().map(Value::float) }
        });
        parsed.map_or_else(|| self.convert(function, range), Ok)
    }
}
