//! The buffer protocol. Whatever exports memory keeps it in a `bytes` or a `bytearray`.

use std::cell;
use std::ops::Range;

use crate::core::Units;
use crate::prelude::*;
use crate::types::memoryview::{Layout, MemoryView};
use crate::types::text::Content;

/// Forbids resizing a `bytearray` while it lives.
pub struct Pin(Ref<ByteArray>);

impl Pin {
    pub fn new(array: &ByteArray) -> Self {
        array.exports.update(|exports| exports + 1);
        Self(array.to_ref())
    }
}

impl Clone for Pin {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.exports.update(|exports| exports - 1);
    }
}

#[derive(Clone)]
pub enum Storage {
    Fixed(Ref<Bytes>),
    Mutable(Pin),
}

impl Storage {
    #[inline]
    pub fn read(&self, range: Range<usize>) -> Content<'_> {
        match self {
            Self::Fixed(bytes) => Content::Fixed(Units::One(&bytes[range])),
            Self::Mutable(pin) => Content::Borrowed(cell::Ref::map(pin.0.borrow(), |bytes| &bytes[range])),
        }
    }

    /// The caller has checked that it is writable.
    #[inline]
    pub fn write(&self, range: Range<usize>) -> cell::RefMut<'_, [u8]> {
        let Self::Mutable(pin) = self else { unreachable!("bytes are read-only") };
        cell::RefMut::map(pin.0.borrow_mut(), |bytes| &mut bytes[range])
    }
}

/// How the classes of a native module give out their memory.
pub type Exporter = fn(&Value) -> Option<(Storage, Layout)>;

pub static EXPORTERS: Global<RefCell<Vec<Exporter>>> = Global::new(RefCell::new(Vec::new()));

/// None if the value is not bytes-like.
pub fn export(value: &Value) -> PyResult<Option<(Storage, Layout)>> {
    Ok(match value.base().view() {
        View::Bytes(bytes) => Some((Storage::Fixed(bytes.to_ref()), Layout::of_bytes(bytes.len(), true))),
        View::ByteArray(array) => Some((Storage::Mutable(Pin::new(array)), Layout::of_bytes(array.len(), false))),
        _ => match value.exact::<MemoryView>() {
            Some(view) => Some((view.storage()?, view.layout)),
            None => EXPORTERS.borrow().iter().find_map(|exporter| exporter(value)),
        },
    })
}

/// The contiguous memory of a bytes-like object. Python code may run while this lives, but not while it is read.
pub struct Buffer {
    storage: Storage,
    range: Range<usize>,
    pub is_read_only: bool,
}

impl FromArg<'_> for Buffer {
    #[inline]
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        match value.exact::<Bytes>() {
            Some(bytes) => {
                Ok(Some(Self { storage: Storage::Fixed(bytes.to_ref()), range: 0..bytes.len(), is_read_only: true }))
            }
            None => Self::exported(value).map(Some),
        }
    }
}

fn required(value: &Value) -> PyResult<(Storage, Layout)> {
    export(value)?.ok_or_else(|| type_error!("a bytes-like object is required, not '{}'", value.type_name()))
}

impl Buffer {
    fn exported(value: &Value) -> PyResult<Self> {
        let (storage, layout) = required(value)?;
        let range = layout
            .contiguous()
            .ok_or_else(|| error!(BufferError, "memoryview: underlying buffer is not C-contiguous"))?;
        Ok(Self { storage, range, is_read_only: layout.is_read_only })
    }

    #[inline]
    pub fn is_supported_by(value: &Value) -> bool {
        match value.base().tag() {
            Tag::Bytes | Tag::ByteArray => true,
            Tag::Object => {
                value.is_a::<MemoryView>() || EXPORTERS.borrow().iter().any(|exporter| exporter(value).is_some())
            }
            _ => false,
        }
    }

    /// The bytes of a buffer that need not be contiguous.
    pub fn copy_of(value: &Value) -> PyResult<Vec<u8>> {
        required(value).map(|(storage, layout)| layout.gather(&storage))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    #[inline]
    pub fn read(&self) -> Content<'_> {
        self.storage.read(self.range.clone())
    }

    /// For code that runs Python while it reads. Only a `bytes` is not copied.
    pub fn snapshot(&self) -> Ref<Bytes> {
        match &self.storage {
            Storage::Fixed(bytes) if bytes.len() == self.len() => bytes.clone(),
            _ => Bytes::new(&self.read()),
        }
    }
}

/// A parameter that is written into.
pub struct WritableBuffer(Buffer);

impl FromArg<'_> for WritableBuffer {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        let buffer = value.to::<Buffer>().catch::<exceptions::Exception>()?;
        Ok(buffer.filter(|buffer| !buffer.is_read_only).map(Self))
    }

    fn expected() -> String {
        "read-write bytes-like object".into()
    }
}

impl WritableBuffer {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Nothing else may read the memory meanwhile.
    pub fn write(&self) -> cell::RefMut<'_, [u8]> {
        self.0.storage.write(self.0.range.clone())
    }
}
