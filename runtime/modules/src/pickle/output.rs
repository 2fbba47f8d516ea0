//! The bytes of a pickle, cut into frames from protocol 4 on.

use nilpy_runtime::prelude::*;

use super::opcode::FRAME;

const FRAME_TARGET: usize = 64 << 10;
/// Less than this is not worth a header.
const LEAST_FRAME: usize = 4;
const HEADER: usize = 9;

#[derive(Default)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// A file's `write`.
    pub sink: Option<Value>,
    /// Where room has been left for the open frame's header.
    frame: Option<usize>,
}

impl Output {
    #[inline]
    pub fn put(&mut self, opcode: u8, argument: &[u8]) {
        self.bytes.push(opcode);
        self.bytes.extend_from_slice(argument);
    }

    pub fn put_line(&mut self, opcode: u8, text: impl std::fmt::Display) {
        self.put(opcode, format!("{text}\n").as_bytes());
    }

    /// An opcode and a length of so many bytes, then the content. A large one stands outside any frame.
    pub fn put_counted(&mut self, opcode: u8, width: usize, content: &[u8]) -> PyResult<()> {
        let is_apart = content.len() >= FRAME_TARGET && self.close_frame();
        self.put(opcode, &content.len().to_le_bytes()[..width]);
        self.bytes.extend_from_slice(content);
        if is_apart { self.flush().map(|()| self.open_frame()) } else { Ok(()) }
    }

    pub fn open_frame(&mut self) {
        self.frame = Some(self.bytes.len());
        self.put(FRAME, &[0; HEADER - 1]);
    }

    /// Whether one was open.
    pub fn close_frame(&mut self) -> bool {
        let Some(start) = self.frame.take() else { return false };
        match self.bytes.len() - start - HEADER {
            ..LEAST_FRAME => drop(self.bytes.drain(start..start + HEADER)),
            length => self.bytes[start + 1..start + HEADER].copy_from_slice(&length.to_le_bytes()),
        }
        true
    }

    /// Between objects, where a frame can end.
    #[inline]
    pub fn pause(&mut self) -> PyResult<()> {
        if self.frame.is_some_and(|start| self.bytes.len() - start - HEADER >= FRAME_TARGET) {
            self.close_frame();
            self.flush()?;
            self.open_frame();
        }
        Ok(())
    }

    pub fn flush(&mut self) -> PyResult<()> {
        self.sink.as_ref().map_or(Ok(()), |write| call1(write, &std::mem::take(&mut self.bytes).into()).map(drop))
    }
}
