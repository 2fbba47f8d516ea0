//! UTF-16 and UTF-32, whose units have two and four bytes.

use super::handlers::SURROGATES;
use super::{Decoded, Decoder, Encoder, Errors, Fault};
use crate::prelude::*;

const MARK: u32 = 0xfeff;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Little,
    Big,
}

impl Order {
    pub fn push(self, unit: u32, size: usize, output: &mut Vec<u8>) {
        match self {
            Self::Little => output.extend(&unit.to_le_bytes()[..size]),
            Self::Big => output.extend(&unit.to_be_bytes()[4 - size..]),
        }
    }

    pub fn read(self, bytes: &[u8]) -> u32 {
        let push = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
        if self == Self::Little { bytes.iter().rfold(0, push) } else { bytes.iter().fold(0, push) }
    }
}

fn name(size: usize, order: Option<Order>) -> String {
    format!("utf-{}{}", 8 * size, order.map_or("", |order| if order == Order::Little { "-le" } else { "-be" }))
}

pub fn encode(text: &Str, errors: Errors, size: usize, order: Option<Order>) -> PyResult<Vec<u8>> {
    let encoder = Encoder { encoding: &name(size, order), errors, reason: "surrogates not allowed", unit_size: size };
    let mut start = Vec::new();
    let order = order.unwrap_or_else(|| {
        Order::Little.push(MARK, size, &mut start);
        Order::Little
    });
    encoder.run(text, start, |code_point, output| {
        match char::from_u32(code_point) {
            Some(character) if size == 2 => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| order.push(unit.into(), 2, output))
            }
            Some(_) => order.push(code_point, size, output),
            None => return Ok(false),
        }
        Ok(true)
    })
}

/// Also gives the order, if it was known or marked.
pub fn decode(
    bytes: &[u8],
    errors: Errors,
    is_final: bool,
    size: usize,
    given: Option<Order>,
) -> PyResult<(Decoded, Option<Order>)> {
    let is_marked = |order: &Order| given.is_none() && bytes.get(..size).is_some_and(|first| order.read(first) == MARK);
    let marked = [Order::Little, Order::Big].into_iter().find(is_marked);
    let order = given.or(marked).unwrap_or(Order::Little);
    let decoder = Decoder { encoding: &name(size, Some(order)), errors, is_final };
    let decoded = decoder.run(bytes, if marked.is_some() { size } else { 0 }, |bytes, mut at, output| {
        while at < bytes.len() {
            match read_code_point(bytes, at, size, order) {
                Ok((code_point, length)) => {
                    output.push(code_point);
                    at += length;
                }
                Err(fault) => return Ok(Some(fault)),
            }
        }
        Ok(None)
    })?;
    Ok((decoded, given.or(marked)))
}

fn read_code_point(bytes: &[u8], at: usize, size: usize, order: Order) -> Result<(u32, usize), Fault> {
    let unit = |at: usize| bytes.get(at..at + size).map(|unit| order.read(unit));
    let invalid = |reason| Err(Fault::invalid(at..at + size, reason));
    match unit(at).ok_or(Fault::incomplete(at..bytes.len(), "truncated data"))? {
        0x11_0000.. => invalid("code point not in range(0x110000)"),
        first if !SURROGATES.contains(&first) => Ok((first, size)),
        _ if size == 4 => invalid("code point in surrogate code point range(0xd800, 0xe000)"),
        0xdc00.. => invalid("illegal encoding"),
        high => match unit(at + size).ok_or(Fault::incomplete(at..bytes.len(), "unexpected end of data"))? {
            low @ 0xdc00..0xe000 => Ok((0x1_0000 + ((high & 0x3ff) << 10 | low & 0x3ff), 2 * size)),
            _ => invalid("illegal UTF-16 surrogate"),
        },
    }
}
