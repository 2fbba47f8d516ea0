//! Where the items of a buffer lie in its storage, and how one is read and written.

use std::ops::Range;

use crate::exceptions::TypeError;
use crate::prelude::*;
use crate::types::bytes::Storage;
use crate::types::int;
use crate::types::slice::Span;

/// A native format of the `struct` module.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub code: u8,
    /// Whether it was spelled with `@`.
    pub is_explicit: bool,
}

impl Format {
    pub const fn new(code: u8) -> Self {
        Self { code, is_explicit: false }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let [code] = *text.strip_prefix('@').unwrap_or(text).as_bytes() else { return None };
        b"cbB?hHiIfqQlLnNPd".contains(&code).then_some(Self { code, is_explicit: text.len() > 1 })
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.code {
            b'c' | b'b' | b'B' | b'?' => 1,
            b'h' | b'H' => 2,
            b'i' | b'I' | b'f' | b'w' => 4,
            _ => 8,
        }
    }

    pub fn is_byte(self) -> bool {
        b"cbB".contains(&self.code)
    }

    #[inline]
    pub fn unpack(self, bytes: &[u8]) -> Value {
        match (self.code, bytes) {
            (b'B', &[byte]) => byte.into(),
            (b'?', &[byte]) => (byte != 0).into(),
            (b'c', _) => bytes.into(),
            (b'i', &[a, b, c, d]) => i32::from_le_bytes([a, b, c, d]).into(),
            (b'l' | b'q', _) if let Ok(word) = bytes.try_into() => i64::from_le_bytes(word).into(),
            (b'f', &[a, b, c, d]) => f64::from(f32::from_le_bytes([a, b, c, d])).into(),
            (b'd', _) => f64::from_le_bytes(bytes.try_into().expect("a double has eight bytes")).into(),
            (code, _) => int::from_bytes(bytes, true, code.is_ascii_lowercase()),
        }
    }

    /// The item is at the start of the result.
    pub fn pack(self, value: &Value) -> PyResult<[u8; 8]> {
        let invalid = |what| format!("memoryview: invalid {what} for format '{self}'");
        let mut bytes = [0; 8];
        let packed = match (self.code, value.downcast::<Bytes>()) {
            (b'?', _) => return Ok(u64::from(truth(value)?).to_le_bytes()),
            (b'c', Some(byte)) if byte.len() == 1 => Ok(u64::from(byte[0]).to_le_bytes()),
            (b'c', Some(_)) => return Err(value_error!("{}", invalid("value"))),
            (b'c', None) => return Err(type_error!("{}", invalid("type"))),
            (b'f', _) => to_float(value).map(|number| u64::from((number as f32).to_bits()).to_le_bytes()),
            (b'd', _) => to_float(value).map(f64::to_le_bytes),
            (code, _) => index(value)
                .and_then(|it| int::to_bytes(&it, &mut bytes[..self.size()], true, code.is_ascii_lowercase()))
                .map(|()| bytes),
        };
        let packed = packed.catch::<exceptions::OverflowError>().catch::<TypeError>()?;
        packed.ok_or_else(|| type_error!("{}", invalid("type")))?.ok_or_else(|| value_error!("{}", invalid("value")))
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", if self.is_explicit { "@" } else { "" }, char::from(self.code))
    }
}

/// Rows at equal distances. Only the first dimension can be sliced, so each row is contiguous.
#[derive(Clone, Copy)]
pub struct Layout {
    pub format: Format,
    pub is_read_only: bool,
    pub offset: usize,
    pub rows: usize,
    pub stride: isize,
    pub row_size: usize,
}

impl Layout {
    pub fn of_items(format: Format, count: usize, is_read_only: bool) -> Self {
        Self { format, is_read_only, offset: 0, rows: count, stride: format.size() as isize, row_size: format.size() }
    }

    pub fn of_bytes(count: usize, is_read_only: bool) -> Self {
        Self::of_items(Format::new(b'B'), count, is_read_only)
    }

    pub fn byte_count(&self) -> usize {
        self.rows * self.row_size
    }

    #[inline]
    pub fn row(&self, index: usize) -> Range<usize> {
        let start = self.offset.wrapping_add_signed(index as isize * self.stride);
        start..start + self.row_size
    }

    pub fn contiguous(&self) -> Option<Range<usize>> {
        (self.rows <= 1 || self.stride == self.row_size as isize).then(|| self.offset..self.offset + self.byte_count())
    }

    pub fn slice(&self, span: Span) -> Self {
        let offset = if span.count == 0 { 0 } else { self.row(span.start).start };
        Self { offset, rows: span.count, stride: self.stride.wrapping_mul(span.step), ..*self }
    }

    pub fn gather(&self, storage: &Storage) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.byte_count());
        match self.contiguous() {
            Some(range) => bytes.extend_from_slice(&storage.read(range)),
            None => (0..self.rows).for_each(|row| bytes.extend_from_slice(&storage.read(self.row(row)))),
        }
        bytes
    }

    pub fn scatter(&self, storage: &Storage, bytes: &[u8]) {
        match self.contiguous() {
            Some(range) => storage.write(range).copy_from_slice(bytes),
            None => bytes
                .chunks(self.row_size)
                .enumerate()
                .for_each(|(row, bytes)| storage.write(self.row(row)).copy_from_slice(bytes)),
        }
    }
}
