//! `_string`: the parser of `str.format`, for `string.Formatter`.

use std::ops::Range;

use nilpy_runtime::format::template::{Accessor, Parser};
use nilpy_runtime::prelude::*;

/// Gives what `step` parses from the rest of a string, piece by piece.
#[derive(Trace)]
pub struct Pieces {
    text: Ref<Str>,
    rest: RefCell<Range<usize>>,
    step: fn(&mut Parser) -> PyResult<Option<Value>>,
}

#[class("formatteriterator")]
impl Pieces {
    fn __next__(&self) -> PyResult<Option<Value>> {
        let mut parser = Parser { text: &self.text, rest: self.rest.take() };
        let piece = (self.step)(&mut parser);
        self.rest.replace(parser.rest);
        piece
    }
}

fn replacement_field(parser: &mut Parser) -> PyResult<Option<Value>> {
    let text = parser.text;
    Ok(parser.piece()?.map(|(literal, field)| match field {
        Some(field) => tuple![
            text.slice(literal),
            text.slice(field.name),
            text.slice(field.spec),
            field.conversion.map(Str::from_code_point)
        ],
        None => tuple![text.slice(literal), (), (), ()],
    }))
}

fn accessor(parser: &mut Parser) -> PyResult<Option<Value>> {
    Ok(parser.accessor()?.map(|accessor| match accessor {
        Accessor::Attribute(name) => tuple![true, name],
        Accessor::Item(key) => tuple![false, key],
    }))
}

fn text(value: &Value) -> PyResult<Ref<Str>> {
    value.downcast_ref().ok_or_else(|| type_error!("expected str, got {}", value.type_name()))
}

pub struct StringModule;

#[module("_string")]
impl StringModule {
    fn formatter_parser(template: &Value) -> PyResult<Pieces> {
        text(template).map(|text| Pieces { rest: (0..text.len()).into(), text, step: replacement_field })
    }

    fn formatter_field_name_split(name: &Value) -> PyResult<(Value, Pieces)> {
        let text = text(name)?;
        let mut parser = Parser { text: &text, rest: 0..text.len() };
        Ok((parser.first_key()?, Pieces { rest: parser.rest.into(), text: text.clone(), step: accessor }))
    }
}
