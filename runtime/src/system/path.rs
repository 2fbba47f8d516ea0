//! Paths as parameters.

use std::ffi::CString;

use crate::codecs::{decode_path, encode_path};
use crate::prelude::*;

fn is_path(value: &Value) -> bool {
    value.is_a::<Str>() || value.is_a::<Bytes>()
}

fn find_path(value: &Value) -> PyResult<Option<Value>> {
    if is_path(value) {
        return Ok(Some(value.clone()));
    }
    match lookup_special(value, name!("__fspath__"))?.map(|method| call(&method, &[])).transpose()? {
        Some(path) if !is_path(&path) => Err(type_error!(
            "expected {}.__fspath__() to return str or bytes, not {}",
            value.type_name(),
            path.type_name()
        )),
        path => Ok(path),
    }
}

/// `os.fspath`
pub fn fspath(value: &Value) -> PyResult {
    find_path(value)?.ok_or_else(|| type_error!("expected str, bytes or os.PathLike object, not {}", value.type_name()))
}

pub struct Path {
    /// A `str` or a `bytes`.
    pub object: Value,
    pub bytes: CString,
}

impl Path {
    pub fn new(value: &Value) -> PyResult<Self> {
        let object = fspath(value)?;
        let bytes = match object.downcast::<Bytes>() {
            Some(bytes) => bytes.to_vec(),
            None => encode_path(object.to()?)?.into_owned(),
        };
        Ok(Self { bytes: CString::new(bytes).map_err(|_| value_error!("embedded null byte"))?, object })
    }

    /// Another path, of the same type.
    pub fn like(&self, bytes: &[u8]) -> Value {
        if self.object.is_a::<Bytes>() { bytes.into() } else { decode_path(bytes).into() }
    }
}

impl FromArg<'_> for Path {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        find_path(value)?.as_ref().map(Self::new).transpose()
    }

    fn expected() -> String {
        "string, bytes or os.PathLike".into()
    }
}
