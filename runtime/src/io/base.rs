//! The abstract base classes. They work only through the methods of their subclasses.

use super::{DEFAULT_BUFFER_SIZE, closed_file, is_closed, unsupported};
use crate::prelude::*;
use crate::system::{Limit, with_room};
use crate::types::bytes::{Buffer, WritableBuffer};

pub fn require_open(file: &Value) -> PyResult<()> {
    if is_closed(file)? { Err(closed_file()) } else { Ok(()) }
}

/// `ability` is `readable`, `writable` or `seekable`.
pub fn require(file: &Value, ability: &Str) -> PyResult<bool> {
    match call_method(file, ability, &[])?.is(&Value::TRUE) {
        true => Ok(true),
        false => Err(unsupported(&format!("File or stream is not {ability}."))),
    }
}

/// What `close` does in the base class: it flushes once.
pub fn close(file: &Value) -> PyResult<()> {
    if has_attr(file, name!("__IOBase_closed"))? {
        return Ok(());
    }
    super::finally(call_method(file, name!("flush"), &[]), || set_attr(file, name!("__IOBase_closed"), Value::TRUE))
}

fn read_bytes(file: &Value, method: &Str, count: usize) -> PyResult<Ref<Bytes>> {
    let result = call_method(file, method, &[count.into()])?;
    let wrong = || error!(OSError, "{method}() should have returned a bytes object, not '{}'", result.type_name());
    result.downcast_ref().ok_or_else(wrong)
}

pub struct IoBase;

#[class("_io._IOBase", members(), dict, weakref, subclassable)]
impl IoBase {
    fn __del__(this: &Value) {
        // CPython reports a failure here only in its development mode.
        let closing = get_optional_attr(this, name!("closed"))
            .and_then(|closed| closed.map_or(Ok(true), |closed| truth(&closed)))
            .and_then(|is_closed| {
                if !is_closed {
                    set_attr(this, name!("_finalizing"), Value::TRUE).catch::<exceptions::Exception>()?;
                    call_method(this, name!("close"), &[])?;
                }
                Ok(())
            });
        drop(closing.map_err(|Raised| exceptions::take_exception()));
    }

    #[alias("__iter__")]
    fn __enter__(this: Value) -> PyResult {
        require_open(&this).map(|()| this)
    }

    fn __exit__(this: &Value, _: &[Value]) -> PyResult {
        call_method(this, name!("close"), &[])
    }

    #[name("__next__")]
    fn next_line(this: &Value) -> PyResult<Option<Value>> {
        let line = call_method(this, name!("readline"), &[])?;
        Ok((length(&line)? > 0).then_some(line))
    }

    fn close(this: &Value) -> PyResult<()> {
        close(this)
    }

    #[getter]
    fn closed(this: &Value) -> PyResult<bool> {
        has_attr(this, name!("__IOBase_closed"))
    }

    fn flush(this: &Value) -> PyResult<()> {
        if Self::closed(this)? { Err(closed_file()) } else { Ok(()) }
    }

    fn seek(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("seek"))
    }

    fn tell(this: &Value) -> PyResult {
        call_method(this, name!("seek"), &[0.into(), 1.into()])
    }

    fn truncate(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("truncate"))
    }

    fn fileno(_: &Value) -> PyResult {
        Err(unsupported("fileno"))
    }

    fn isatty(this: &Value) -> PyResult<bool> {
        require_open(this).map(|()| false)
    }

    #[alias("writable")]
    #[alias("seekable")]
    fn readable(_: &Value) -> bool {
        false
    }

    fn _checkClosed(this: &Value, _: &[Value]) -> PyResult<()> {
        require_open(this)
    }

    fn _checkReadable(this: &Value, _: &[Value]) -> PyResult<bool> {
        require(this, name!("readable"))
    }

    fn _checkWritable(this: &Value, _: &[Value]) -> PyResult<bool> {
        require(this, name!("writable"))
    }

    fn _checkSeekable(this: &Value, _: &[Value]) -> PyResult<bool> {
        require(this, name!("seekable"))
    }

    fn readline(this: &Value, #[default(Limit(None))] size: Limit) -> PyResult<Vec<u8>> {
        let (can_peek, mut line) = (has_attr(this, name!("peek"))?, Vec::new());
        while line.len() < size.most() && line.last() != Some(&b'\n') {
            let ahead = can_peek.then(|| read_bytes(this, name!("peek"), 1)).transpose()?;
            let wanted = ahead.map_or(1, |ahead| memchr::memchr(b'\n', &ahead).map_or(ahead.len(), |end| end + 1));
            match &read_bytes(this, name!("read"), wanted.clamp(1, size.most() - line.len()))?[..] {
                [] => break,
                more => line.extend_from_slice(more),
            }
        }
        Ok(line)
    }

    fn readlines(this: &Value, #[default(Limit(None))] hint: Limit) -> PyResult<Ref<List>> {
        let Some(mut room) = hint.0.filter(|&hint| hint > 0) else { return to_list(this) };
        let lines = List::new();
        for line in iterate(this)? {
            let line = line?;
            lines.push(line.clone());
            let Some(left) = room.checked_sub(length(&line)?) else { break };
            room = left;
        }
        Ok(lines)
    }

    fn writelines(this: &Value, lines: &Value) -> PyResult<()> {
        require_open(this)?;
        iterate(lines)?.try_for_each(|line| call_method(this, name!("write"), &[line?]).map(drop))
    }
}

pub struct RawBase;

#[class("_io._RawIOBase", base = IoBase, members(), dict, weakref, subclassable)]
impl RawBase {
    fn read(this: &Value, #[default(-1)] size: isize) -> PyResult {
        let Ok(size) = usize::try_from(size) else { return call_method(this, name!("readall"), &[]) };
        let mut zeros = with_room(size)?;
        zeros.resize(size, 0);
        let array = ByteArray::new(zeros);
        let count = call_method(this, name!("readinto"), args![&array.as_value()])?;
        let Some(count) = count.non_none() else { return Ok(Value::NONE) };
        let count = to_index(count, exceptions::ValueError::class())?;
        array
            .borrow()
            .get(..count as usize)
            .map(Value::from)
            .ok_or_else(|| value_error!("readinto returned {count} outside buffer size {size}"))
    }

    fn readall(this: &Value) -> PyResult {
        let mut all = Vec::new();
        loop {
            let data = call_method(this, name!("read"), &[DEFAULT_BUFFER_SIZE.into()])?;
            match data.downcast::<Bytes>() {
                Some(bytes) if !bytes.is_empty() => all.extend_from_slice(bytes),
                None if !data.is_none() => return Err(type_error!("read() should return bytes")),
                None if all.is_empty() => return Ok(data),
                _ => return Ok(all.into()),
            }
        }
    }

    #[alias("write")]
    fn readinto(_: &Value, _: &[Value]) -> PyResult {
        Err(exceptions::NotImplementedError::raise(&[]))
    }
}

/// Copies what was read into the start of a buffer.
pub fn fill(buffer: &WritableBuffer, data: &[u8]) -> PyResult<usize> {
    let too_much =
        || value_error!("read() returned too much data: {} bytes requested, {} returned", buffer.len(), data.len());
    buffer.write().get_mut(..data.len()).ok_or_else(too_much)?.copy_from_slice(data);
    Ok(data.len())
}

fn read_into(file: &Value, method: &Str, buffer: &WritableBuffer) -> PyResult<usize> {
    let data = call_method(file, method, &[buffer.len().into()])?;
    fill(buffer, data.downcast::<Bytes>().ok_or_else(|| type_error!("read() should return bytes"))?)
}

pub struct BufferedBase;

#[class("_io._BufferedIOBase", base = IoBase, members(), dict, weakref, subclassable)]
impl BufferedBase {
    fn detach(_: &Value) -> PyResult {
        Err(unsupported("detach"))
    }

    fn read(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("read"))
    }

    fn read1(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("read1"))
    }

    fn write(_: &Value, _: Buffer) -> PyResult {
        Err(unsupported("write"))
    }

    fn readinto(this: &Value, buffer: WritableBuffer) -> PyResult<usize> {
        read_into(this, name!("read"), &buffer)
    }

    fn readinto1(this: &Value, buffer: WritableBuffer) -> PyResult<usize> {
        read_into(this, name!("read1"), &buffer)
    }
}

pub struct TextBase;

#[class("_io._TextIOBase", base = IoBase, members(), dict, weakref, subclassable)]
impl TextBase {
    fn detach(_: &Value) -> PyResult {
        Err(unsupported("detach"))
    }

    fn read(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("read"))
    }

    fn readline(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("readline"))
    }

    fn write(_: &Value, _: &[Value]) -> PyResult {
        Err(unsupported("write"))
    }

    #[getter]
    #[alias("newlines")]
    #[alias("errors")]
    fn encoding(_: &Value) {}
}
