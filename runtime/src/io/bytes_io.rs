//! `BytesIO`.

use super::base::{BufferedBase, fill};
use super::closed_file;
use crate::prelude::*;
use crate::system::Limit;
use crate::types::bytes::{Buffer, WritableBuffer};
use crate::types::memoryview::MemoryView;

#[derive(Trace)]
pub struct BytesIo {
    /// None once it is closed.
    content: Field<Option<Ref<ByteArray>>>,
    /// May lie beyond the end.
    position: Cell<usize>,
    dict: Field<Option<Ref<Dict>>>,
}

/// Restores the `__dict__` of a pickled file.
pub fn restore_attributes(file: &Value, attributes: &Value, which: &str) -> PyResult<()> {
    match (attributes.non_none(), instance_dict(file)) {
        (Some(given), _) if !given.is_a::<Dict>() => {
            Err(type_error!("{which} item of state should be a dict, got a {}", given.type_name()))
        }
        (Some(given), Some(dict)) => dict.merge(given),
        _ => Ok(()),
    }
}

impl BytesIo {
    fn content(&self) -> PyResult<Ref<ByteArray>> {
        self.content.get().ok_or_else(closed_file)
    }

    fn unexported(&self) -> PyResult<()> {
        match self.content.get() {
            Some(content) if content.exports.get() > 0 => {
                Err(error!(BufferError, "Existing exports of data: object cannot be re-sized"))
            }
            _ => Ok(()),
        }
    }

    /// Takes as much of what remains as `measure` says.
    fn take(&self, most: usize, measure: impl FnOnce(&[u8]) -> Option<usize>) -> PyResult<Ref<Bytes>> {
        let content = self.content()?;
        let bytes = content.borrow();
        let rest = bytes.get(self.position.get()..).unwrap_or_default();
        let rest = &rest[..rest.len().min(most)];
        let count = measure(rest).unwrap_or(rest.len());
        self.position.update(|position| position + count);
        Ok(Bytes::new(&rest[..count]))
    }
}

#[class("_io.BytesIO", base = BufferedBase, dict = dict, weakref, subclassable)]
impl BytesIo {
    fn __new__(_: Args) -> Self {
        Self { content: Some(ByteArray::new(Vec::new())).into(), position: 0.into(), dict: None.into() }
    }

    fn __init__(
        &self,
        #[named]
        #[none]
        initial_bytes: Option<Buffer>,
    ) -> PyResult<()> {
        self.unexported()?;
        self.content.set(Some(ByteArray::new(initial_bytes.map_or_else(Vec::new, |bytes| bytes.read().to_vec()))));
        self.position.set(0);
        Ok(())
    }

    fn __next__(&self) -> PyResult<Option<Ref<Bytes>>> {
        Ok(Some(self.readline(Limit(None))?).filter(|line| !line.is_empty()))
    }

    fn __getstate__(&self, this: &Value) -> PyResult {
        Ok(tuple![
            self.getvalue()?,
            self.position.get(),
            instance_dict(this).filter(|dict| !dict.is_empty()).map(|dict| dict.copy())
        ])
    }

    fn __setstate__(&self, this: &Value, state: &Value) -> PyResult<()> {
        let Some([content, position, attributes, ..]) = state.downcast::<Tuple>().map(|state| &state[..]) else {
            return Err(type_error!(
                "{}.__setstate__ argument should be 3-tuple, got {}",
                this.type_name(),
                state.type_name()
            ));
        };
        self.content()?;
        self.__init__(Some(content.to()?))?;
        if !position.is_int() {
            return Err(type_error!("second item of state must be an integer, not {}", position.type_name()));
        }
        self.position
            .set(position.to::<isize>()?.try_into().map_err(|_| value_error!("position value cannot be negative"))?);
        restore_attributes(this, attributes, "third")
    }

    fn getvalue(&self) -> PyResult<Ref<Bytes>> {
        Ok(Bytes::new(&self.content()?.borrow()))
    }

    fn getbuffer(&self) -> PyResult<MemoryView> {
        MemoryView::of(&self.content()?.as_value())
    }

    #[alias("read1")]
    fn read(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<Bytes>> {
        self.take(size.most(), |_| None)
    }

    fn readline(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<Bytes>> {
        self.take(size.most(), |rest| memchr::memchr(b'\n', rest).map(|end| end + 1))
    }

    fn readlines(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<List>> {
        let (lines, end) =
            (List::new(), size.0.filter(|&size| size > 0).map_or(usize::MAX, |size| self.position.get() + size));
        while self.position.get() < end
            && let Some(line) = self.__next__()?
        {
            lines.push(line.into());
        }
        Ok(lines)
    }

    fn readinto(&self, buffer: WritableBuffer) -> PyResult<usize> {
        fill(&buffer, &self.take(buffer.len(), |_| None)?)
    }

    fn write(&self, b: &Value) -> PyResult<usize> {
        let data = self.content().and_then(|_| b.to::<Buffer>())?;
        self.unexported()?;
        let (content, start) = (self.content()?, self.position.get());
        if !data.is_empty() {
            content.resize(content.len().max(start + data.len()), |bytes| {
                bytes.resize(bytes.len().max(start + data.len()), 0);
                bytes[start..][..data.len()].copy_from_slice(&data.read());
            })?;
        }
        self.position.set(start + data.len());
        Ok(data.len())
    }

    fn seek(&self, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        let origin = match (whence, self.content()?.len()) {
            (0, _) if pos < 0 => return Err(value_error!("negative seek value {pos}")),
            (0, _) => 0,
            (1, _) => self.position.get(),
            (2, length) => length,
            _ => return Err(value_error!("invalid whence ({whence}, should be 0, 1 or 2)")),
        };
        self.position
            .set(pos.checked_add_unsigned(origin).ok_or_else(|| overflow_error!("new position too large"))?.max(0)
                as usize);
        self.tell()
    }

    fn tell(&self) -> PyResult<usize> {
        self.content().map(|_| self.position.get())
    }

    fn truncate(&self, #[none] size: Option<isize>) -> PyResult<usize> {
        let content = self.unexported().and_then(|()| self.content())?;
        let size = size.map_or(Ok(self.position.get()), |size| {
            size.try_into().map_err(|_| value_error!("negative size value {size}"))
        })?;
        content.modify(|bytes| bytes.truncate(size));
        Ok(size)
    }

    fn close(&self) -> PyResult<()> {
        self.unexported().map(|()| self.content.set(None))
    }

    #[getter]
    fn closed(&self) -> bool {
        !self.content.is_set()
    }

    fn flush(&self) -> PyResult<()> {
        self.content().map(drop)
    }

    #[alias("writable")]
    #[alias("seekable")]
    fn readable(&self) -> PyResult<bool> {
        self.content().map(|_| true)
    }
}
