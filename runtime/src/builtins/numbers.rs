//! The built-in functions that convert numbers and characters.

use super::Builtins;
use crate::prelude::*;
use crate::types::{float, int};

fn prefixed(number: &Value, prefix: &str, radix: u32) -> PyResult<String> {
    let mut text = int::to_radix(&index(number)?, radix)?;
    text.insert_str(usize::from(text.starts_with('-')), prefix);
    Ok(text)
}

#[functions(NUMBERS)]
impl Builtins {
    fn round(#[named] number: &Value, #[none] ndigits: Option<&Value>) -> PyResult {
        match (number.view(), ndigits.map(Value::view)) {
            (View::Float(number), None) => int::from_f64(number.round_ties_even()),
            (View::Float(number), Some(View::Int(places))) => float::round(number, places).map(Value::float),
            _ => match lookup_special(number, name!("__round__"))? {
                Some(method) => call(&method, ndigits.map_or(&[], std::slice::from_ref)),
                None => Err(type_error!("type {} doesn't define __round__ method", number.type_name())),
            },
        }
    }

    fn bin(number: &Value) -> PyResult<String> {
        prefixed(number, "0b", 2)
    }

    fn oct(number: &Value) -> PyResult<String> {
        prefixed(number, "0o", 8)
    }

    fn hex(number: &Value) -> PyResult<String> {
        prefixed(number, "0x", 16)
    }

    fn chr(i: i32) -> PyResult<Ref<Str>> {
        match i {
            0..0x11_0000 => Ok(Str::from_code_point(i as u32)),
            _ => Err(value_error!("chr() arg not in range(0x110000)")),
        }
    }

    fn ord(c: &Value) -> PyResult<u32> {
        match c.base().view() {
            View::Str(string) if string.len() == 1 => Ok(string.at(0)),
            View::Bytes(bytes) if bytes.len() == 1 => Ok(bytes[0].into()),
            View::ByteArray(bytes) if bytes.len() == 1 => Ok(bytes.borrow()[0].into()),
            View::Str(_) | View::Bytes(_) | View::ByteArray(_) => {
                Err(type_error!("ord() expected a character, but string of length {} found", length(c.base())?))
            }
            _ => Err(type_error!("ord() expected string of length 1, but {} found", c.type_name())),
        }
    }
}
