//! `bytes`, `bytearray`, and the buffer protocol. Their string methods are in [`text`](super::text).

mod array;
mod buffer;
mod common;

pub use self::buffer::{Buffer, EXPORTERS, Pin, Storage, WritableBuffer, export};
pub use self::common::{to_byte, to_hex, to_separator};
use super::text;
use crate::codecs::Name;
use crate::prelude::*;
use crate::sequence_iterator;

sequence_iterator!(BytesIterator, "bytes_iterator", Tuple::empty(), |bytes: &Bytes, at| bytes.get(at).copied());

pub fn call_bytes_method(value: &Value) -> PyResult<Option<Value>> {
    let Some(method) = lookup_special(value, name!("__bytes__"))? else { return Ok(None) };
    match call(&method, &[])? {
        result if result.is_a::<Bytes>() => Ok(Some(result)),
        result => Err(type_error!("__bytes__ returned non-bytes (type {})", result.type_name())),
    }
}

/// From `__bytes__`, a buffer, or an iterable of integers.
pub fn to_byte_string(value: &Value) -> PyResult<Ref<Bytes>> {
    match value.exact::<Bytes>() {
        Some(bytes) => Ok(bytes.to_ref()),
        None => call_bytes_method(value)?.map_or_else(|| Ok(Bytes::new(&gather(value)?)), |bytes| bytes.to()),
    }
}

fn gather(value: &Value) -> PyResult<Vec<u8>> {
    if Buffer::is_supported_by(value) {
        return Buffer::copy_of(value);
    }
    if let Some(bytes) = common::listed_bytes(value) {
        return Ok(bytes);
    }
    if value.is_a::<Str>() || !is_iterable(value) {
        return Err(type_error!("cannot convert '{}' object to bytes", value.type_name()));
    }
    iterate(value)?
        .map(|item| to_clamped(&item?)?.try_into().map_err(|_| value_error!("bytes must be in range(0, 256)")))
        .collect()
}

#[class("bytes", builtin, subclassable, concat, match_self, include(text::bytes::METHODS, common::OF_BYTES))]
impl Bytes {
    fn __new__(#[named] source: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult {
        if let (Some(source), None, None) = (source, &encoding, &errors)
            && let Some(bytes) = call_bytes_method(source)?
        {
            return Ok(bytes);
        }
        common::construct("bytes", source, encoding, errors, gather).map(Value::from)
    }

    fn __bytes__(&self) -> &Self {
        self
    }

    #[alias("__str__")]
    fn __repr__(&self) -> StrBuilder {
        common::literal(self, false)
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __compare__(&self, other: &Self, op: CompareOp) -> bool {
        op.holds(self[..].cmp(other))
    }

    fn __iter__(this: Value) -> Value {
        BytesIterator::over(this)
    }

    #[alias("__rmul__")]
    fn __mul__(&self, count: &Value) -> PyResult {
        match to_repeat_count(count)? {
            1 => Ok(self.into()),
            count if self.len().saturating_mul(count) > isize::MAX as usize => {
                Err(overflow_error!("repeated bytes are too long"))
            }
            count => common::repeat(self, count).map(Value::from),
        }
    }

    fn __getnewargs__(&self) -> Value {
        tuple![self]
    }
}
