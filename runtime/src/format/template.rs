//! `str.format`: templates with replacement fields.

use std::ops::Range;

use super::spec::{push_digit, shown};
use crate::exceptions::key_error;
use crate::prelude::*;
use crate::unicode;

/// `{name!conversion:spec}`, as ranges of the template.
pub struct ReplacementField {
    pub name: Range<usize>,
    pub conversion: Option<u32>,
    pub spec: Range<usize>,
    has_nested_fields: bool,
}

/// Goes through a range of a template.
pub struct Parser<'a> {
    pub text: &'a Str,
    pub rest: Range<usize>,
}

/// What follows the first part of a field's name.
pub enum Accessor {
    Attribute(Ref<Str>),
    Item(Value),
}

impl Parser<'_> {
    /// The next character, as a byte if it is one that could be syntax.
    #[inline]
    fn peek(&self) -> Option<u8> {
        (!self.rest.is_empty()).then(|| self.text.at(self.rest.start).min(0xff) as u8)
    }

    #[inline]
    fn take(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.rest.start += 1)
    }

    #[inline]
    fn take_until(&mut self, is_end: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.rest.start;
        while self.peek().is_some_and(|next| !is_end(next)) {
            self.rest.start += 1;
        }
        start..self.rest.start
    }

    /// Literal text, and the field that may follow it. None at the end.
    pub fn piece(&mut self) -> PyResult<Option<(Range<usize>, Option<ReplacementField>)>> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let literal = self.take_until(|next| matches!(next, b'{' | b'}'));
        Ok(Some(match (self.take(), self.peek()) {
            (None, _) => (literal, None),
            (brace, next) if brace == next => {
                self.take();
                (literal.start..literal.end + 1, None)
            }
            (Some(b'{'), Some(_)) => (literal, Some(self.field()?)),
            (Some(brace), _) => {
                return Err(value_error!("Single '{}' encountered in format string", char::from(brace)));
            }
        }))
    }

    fn field(&mut self) -> PyResult<ReplacementField> {
        let start = self.rest.start;
        let mut delimiter = loop {
            match self.take() {
                Some(b'{') => return Err(value_error!("unexpected '{{' in field name")),
                Some(b'[') => drop(self.take_until(|next| next == b']')),
                Some(delimiter @ (b'}' | b':' | b'!')) => break delimiter,
                Some(_) => {}
                None => return Err(value_error!("expected '}}' before end of string")),
            }
        };
        let mut field = ReplacementField {
            name: start..self.rest.start - 1,
            conversion: None,
            spec: 0..0,
            has_nested_fields: false,
        };
        if delimiter == b'!' {
            let at =
                self.rest.next().ok_or_else(|| value_error!("end of string while looking for conversion specifier"))?;
            field.conversion = Some(self.text.at(at)).filter(|&conversion| conversion != 0);
            delimiter = self.take().unwrap_or(b':');
        }
        let (start, mut depth) = (self.rest.start, 1);
        match delimiter {
            b'}' => return Ok(field),
            b':' => {}
            _ => return Err(value_error!("expected ':' after conversion specifier")),
        }
        while depth > 0 {
            match self.take().ok_or_else(|| value_error!("unmatched '{{' in format spec"))? {
                b'{' => (depth, field.has_nested_fields) = (depth + 1, true),
                b'}' => depth -= 1,
                _ => {}
            }
        }
        Ok(ReplacementField { spec: start..self.rest.start - 1, ..field })
    }

    /// The first part of a field's name: an `int` or a `str`.
    pub fn first_key(&mut self) -> PyResult {
        let key = self.take_until(|next| matches!(next, b'.' | b'['));
        self.key(key)
    }

    fn key(&self, range: Range<usize>) -> PyResult {
        let mut number = None;
        for at in range.clone() {
            let Some(digit) = unicode::decimal(self.text.at(at)) else { return Ok(self.text.slice(range).into()) };
            number = Some(push_digit(number.unwrap_or(0), digit)?);
        }
        Ok(number.map_or_else(|| Str::empty().into(), Value::from))
    }

    pub fn accessor(&mut self) -> PyResult<Option<Accessor>> {
        let (range, is_attribute) = match self.take() {
            None => return Ok(None),
            Some(b'.') => (self.take_until(|next| matches!(next, b'.' | b'[')), true),
            Some(b'[') => (self.take_until(|next| next == b']'), false),
            Some(_) => return Err(value_error!("Only '.' or '[' may follow ']' in format field specifier")),
        };
        if !is_attribute && self.take().is_none() {
            return Err(value_error!("Missing ']' in format string"));
        }
        if range.is_empty() {
            return Err(value_error!("Empty attribute in format string"));
        }
        Ok(Some(if is_attribute {
            Accessor::Attribute(self.text.slice(range).intern())
        } else {
            Accessor::Item(self.key(range)?)
        }))
    }
}

#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    Call(Args<'a>),
    Mapping(&'a Value),
}

pub fn format(text: &Str, arguments: Arguments) -> PyResult<StrBuilder> {
    const NESTING: u8 = 2;
    Formatter { text, arguments, automatic: 0, is_manual: false }.expand(0..text.len(), NESTING)
}

struct Formatter<'a> {
    text: &'a Str,
    arguments: Arguments<'a>,
    /// How many fields have been numbered automatically.
    automatic: usize,
    is_manual: bool,
}

impl Formatter<'_> {
    fn expand(&mut self, rest: Range<usize>, nesting: u8) -> PyResult<StrBuilder> {
        let nesting = nesting.checked_sub(1).ok_or_else(|| value_error!("Max string recursion exceeded"))?;
        let mut output = StrBuilder::with_capacity(rest.len() + 32);
        let mut parser = Parser { text: self.text, rest };
        while let Some((literal, field)) = parser.piece()? {
            output.push_slice(self.text, literal);
            let Some(field) = field else { continue };
            let value = self.value(field.name)?;
            let value = match field.conversion.map(|conversion| (conversion, char::from_u32(conversion))) {
                None => value,
                Some((_, Some('r'))) => repr_value(&value)?,
                Some((_, Some('s'))) => str_value(&value)?,
                Some((_, Some('a'))) => ascii(&value)?.into(),
                Some((other, _)) => return Err(value_error!("Unknown conversion specifier {}", shown(other))),
            };
            let spec = match field.has_nested_fields {
                true => Some(self.expand(field.spec, nesting)?.finish()),
                false => (!field.spec.is_empty()).then(|| self.text.slice(field.spec)),
            };
            output.push_formatted(&value, spec.as_deref())?;
        }
        Ok(output)
    }

    fn value(&mut self, name: Range<usize>) -> PyResult {
        let mut parser = Parser { text: self.text, rest: name };
        let key = parser.first_key()?;
        let mut value = match (key.exact::<Str>().filter(|name| !name.is_empty()), self.arguments) {
            (Some(_), Arguments::Mapping(mapping)) => get_item(mapping, &key)?,
            (Some(name), Arguments::Call(args)) => {
                args.keywords().find(|&(other, _)| other == name).ok_or_else(|| key_error(&key))?.1.clone()
            }
            (None, arguments) => {
                let position = self.position(key.as_i64())?;
                let Arguments::Call(args) = arguments else {
                    return Err(value_error!("Format string contains positional fields"));
                };
                let missing = || index_error!("Replacement index {position} out of range for positional args tuple");
                args.positional().get(position).ok_or_else(missing)?.clone()
            }
        };
        while let Some(accessor) = parser.accessor()? {
            value = match accessor {
                Accessor::Attribute(name) => get_attr(&value, &name)?,
                Accessor::Item(key) => get_item(&value, &key)?,
            };
        }
        Ok(value)
    }

    fn position(&mut self, given: Option<i64>) -> PyResult<usize> {
        match given {
            Some(_) if self.automatic > 0 => {
                Err(value_error!("cannot switch from automatic field numbering to manual field specification"))
            }
            None if self.is_manual => {
                Err(value_error!("cannot switch from manual field specification to automatic field numbering"))
            }
            Some(position) => {
                self.is_manual = true;
                Ok(position as usize)
            }
            None => {
                self.automatic += 1;
                Ok(self.automatic - 1)
            }
        }
    }
}
