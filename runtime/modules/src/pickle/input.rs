//! The bytes of a pickle, from memory or from a file, of which no more is read than the pickle needs.

use nilpy_runtime::prelude::*;

use super::UnpicklingError;

pub struct Input {
    bytes: Ref<Bytes>,
    position: usize,
    /// A file's `read` and `readline`.
    file: Option<[Value; 2]>,
}

fn truncated() -> Raised {
    error!(UnpicklingError, "pickle data was truncated")
}

impl Input {
    pub fn from_bytes(bytes: Ref<Bytes>) -> Self {
        Self { bytes, position: 0, file: None }
    }

    pub fn from_file(file: &Value) -> PyResult<Self> {
        let method = |name| {
            get_optional_attr(file, name)?.ok_or_else(|| type_error!("file must have 'read' and 'readline' attributes"))
        };
        Ok(Self {
            file: Some([method(name!("read"))?, method(name!("readline"))?]),
            ..Self::from_bytes(Bytes::new(&[]))
        })
    }

    fn rest(&self) -> &[u8] {
        &self.bytes[self.position..]
    }

    /// Reads so many more bytes from the file, or else a line.
    #[cold]
    fn fetch(&mut self, count: Option<usize>) -> PyResult<()> {
        let Some([read, read_line]) = &self.file else { return Ok(()) };
        let more = count.map_or_else(|| call(read_line, &[]), |count| call1(read, &count.into()))?;
        let more = more.to::<nilpy_runtime::types::bytes::Buffer>()?.snapshot();
        self.bytes = if self.rest().is_empty() { more } else { Bytes::new(&[self.rest(), &more].concat()) };
        self.position = 0;
        Ok(())
    }

    /// Whether so many bytes are at hand, once the file has been asked.
    #[inline]
    fn has(&mut self, count: usize) -> PyResult<bool> {
        if self.rest().len() < count {
            self.fetch(Some(count - self.rest().len()))?;
        }
        Ok(self.rest().len() >= count)
    }

    pub fn require(&mut self, count: usize) -> PyResult<()> {
        if self.has(count)? { Ok(()) } else { Err(truncated()) }
    }

    #[inline]
    pub fn opcode(&mut self) -> PyResult<u8> {
        if self.has(1)? { Ok(self.take(1)?[0]) } else { Err(error!(EOFError, "Ran out of input")) }
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        self.require(count)?;
        self.position += count;
        Ok(&self.bytes[self.position - count..self.position])
    }

    /// An unsigned number of so many bytes, least significant first.
    #[inline]
    pub fn number(&mut self, width: usize) -> PyResult<usize> {
        Ok(self.take(width)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// As many bytes as a number before them says.
    pub fn counted(&mut self, width: usize) -> PyResult<&[u8]> {
        match self.number(width)? {
            count if count <= isize::MAX as usize => self.take(count),
            _ => Err(overflow_error!("object exceeds system's maximum size of {} bytes", isize::MAX)),
        }
    }

    pub fn line(&mut self) -> PyResult<&[u8]> {
        if !self.rest().contains(&b'\n') {
            self.fetch(None)?;
        }
        let length = self.rest().iter().position(|&byte| byte == b'\n').ok_or_else(truncated)?;
        Ok(&self.take(length + 1)?[..length])
    }
}
