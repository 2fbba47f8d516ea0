//! How a `TextIOWrapper` reads and writes.

use super::Wrapper;
use super::newlines::Newline;
use crate::io::buffered::Stream;
use crate::io::{closed_file, is_closed, unsupported};
use crate::prelude::*;
use crate::types::bytes::Buffer;

impl Wrapper {
    #[inline]
    pub(super) fn attached(&self) -> PyResult {
        self.buffer
            .get()
            .ok_or_else(|| self.codec().map_or(Raised, |_| value_error!("underlying buffer has been detached")))
    }

    #[inline]
    pub(super) fn open_buffer(&self) -> PyResult {
        let buffer = self.attached()?;
        let is_closed =
            buffer.exact::<Stream>().map_or_else(|| is_closed(&buffer), |stream| is_closed(&stream.raw()?))?;
        if is_closed { Err(closed_file()) } else { Ok(buffer) }
    }

    pub fn write_text(&self, text: &Str) -> PyResult<()> {
        let (buffer, codec) = (self.open_buffer()?, self.codec()?);
        if !self.is_writable.get() {
            return Err(unsupported("not writable"));
        }
        let ends_line = self.line_buffering.get() && text.code_points().any(|unit| matches!(unit, 0x0a | 0x0d));
        let translated = codec.newline.for_writing(text)?;
        let bytes = codec.encode(&translated)?;
        self.unwritten.borrow_mut().extend_from_slice(&bytes);
        if ends_line || self.write_through.get() || self.unwritten.borrow().len() >= self.chunk_size.get() {
            self.pass_on()?;
        }
        if ends_line {
            call_method(&buffer, name!("flush"), &[])?;
        }
        if self.is_readable.get() {
            self.forget_input();
            codec.reset_decoder()?;
        }
        Ok(())
    }

    /// Gives the buffer what has been written.
    pub(super) fn pass_on(&self) -> PyResult<()> {
        if self.unwritten.borrow().is_empty() {
            return Ok(());
        }
        let (buffer, bytes) = (self.attached()?, self.unwritten.take());
        match buffer.exact::<Stream>() {
            Some(stream) => stream.write_all(&bytes),
            None => call_method(&buffer, name!("write"), &[bytes.into()]).map(drop),
        }
    }

    pub(super) fn forget_input(&self) {
        self.decoded.set(None);
        self.consumed.set(0);
        self.snapshot.take();
    }

    fn prepare_to_read(&self) -> PyResult {
        let buffer = self.open_buffer()?;
        if self.is_readable.get() { self.pass_on().map(|()| buffer) } else { Err(unsupported("not readable")) }
    }

    /// Replaces the decoded text. Returns false at the end of the file.
    fn read_chunk(&self) -> PyResult<bool> {
        let (buffer, codec) = (self.attached()?, self.codec()?);
        let state = self.can_tell.get().then(|| codec.state()).transpose()?;
        let method = if has_attr(&buffer, name!("read1"))? { name!("read1") } else { name!("read") };
        let input = call_method(&buffer, method, &[self.chunk_size.get().into()])?;
        let input = input.to::<Buffer>().map_err(|Raised| {
            type_error!("underlying {method}() should have returned a bytes-like object, not '{}'", input.type_name())
        })?;
        let input = input.snapshot();
        let text = codec.decode(&input, input.is_empty())?;
        let is_more = !input.is_empty() || !text.is_empty();
        self.decoded.set(Some(text));
        self.consumed.set(0);
        self.snapshot.replace(state.map(|(held, flags)| (flags, [&held, &input[..]].concat())));
        Ok(is_more)
    }

    pub(super) fn read_all(&self) -> PyResult<Ref<Str>> {
        let bytes = call_method(&self.prepare_to_read()?, name!("read"), &[])?;
        let (more, text) = (
            self.codec()?.decode(&bytes.to::<Buffer>()?.snapshot(), true)?,
            self.decoded.get().unwrap_or_else(Str::empty),
        );
        let earlier = text.slice(self.consumed.get()..text.len());
        self.forget_input();
        if earlier.is_empty() { Ok(more) } else { Str::append(earlier, &more) }
    }

    /// Up to `most` characters, and no more than a line if asked.
    pub(super) fn read_text(&self, most: usize, is_line: bool) -> PyResult<Ref<Str>> {
        self.prepare_to_read()?;
        let (newline, mut output, mut after_return) = (self.codec()?.newline, StrBuilder::new(), false);
        loop {
            let (text, start) = (self.decoded.get().unwrap_or_else(Str::empty), self.consumed.get());
            let rest = text.units().slice(start..text.len().min(start.saturating_add(most - output.len())));
            let completes_pair = after_return && !rest.is_empty() && rest.at(0) == '\n'.into();
            let line_end = if completes_pair { Some(1) } else { newline.line_end(rest) }.filter(|_| is_line);
            let end = start + line_end.unwrap_or(rest.len());
            self.consumed.set(end);
            let is_done = line_end.is_some() || output.len() + rest.len() == most;
            if is_done && output.is_empty() {
                return Ok(text.slice(start..end));
            }
            output.push_slice(&text, start..end);
            if is_done || !self.read_chunk()? {
                return Ok(output.finish());
            }
            if end > start {
                after_return = newline == Newline::Only("\r\n") && text.at(end - 1) == '\r'.into();
            }
        }
    }
}
