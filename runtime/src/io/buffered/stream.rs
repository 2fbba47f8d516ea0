//! The buffering behind `BufferedReader`, `BufferedWriter` and `BufferedRandom`.
//!
//! At most one of the two buffers has content. Neither is borrowed while the raw stream is called.

use std::thread::{self, ThreadId};

use crate::core::state::poll_if_requested;
use crate::exceptions::{BlockingIOError, ValueError};
use crate::execution::without_lock;
use crate::io::file::FileIo;
use crate::io::is_closed;
use crate::prelude::*;
use crate::system::with_room;
use crate::types::memoryview::MemoryView;

#[derive(Trace)]
pub struct Stream {
    pub raw: Field<Option<Value>>,
    /// 0 until it is initialised.
    pub size: Cell<usize>,
    ahead: RefCell<Vec<u8>>,
    /// How much of `ahead` has been read.
    consumed: Cell<usize>,
    unwritten: RefCell<Vec<u8>>,
    user: Cell<Option<ThreadId>>,
    pub is_finalizing: Cell<bool>,
    pub dict: Field<Option<Ref<Dict>>>,
}

fn would_block(written: usize) -> Raised {
    BlockingIOError::raise(&[libc::EAGAIN.into(), "write could not complete without blocking".into(), written.into()])
}

impl Stream {
    pub fn new() -> Self {
        Self {
            raw: None.into(),
            size: 0.into(),
            ahead: RefCell::default(),
            consumed: 0.into(),
            unwritten: RefCell::default(),
            user: None.into(),
            is_finalizing: false.into(),
            dict: None.into(),
        }
    }

    pub fn attach(&self, raw: Value, size: isize) -> PyResult<()> {
        self.size.set(
            size.try_into()
                .ok()
                .filter(|&size| size > 0)
                .ok_or_else(|| value_error!("buffer size must be strictly positive"))?,
        );
        self.replace_ahead(Vec::new());
        self.unwritten.replace(with_room(self.size.get())?);
        self.raw.set(Some(raw));
        Ok(())
    }

    #[inline]
    pub fn raw(&self) -> PyResult {
        self.raw.get().ok_or_else(|| match self.size.get() {
            0 => value_error!("I/O operation on uninitialized object"),
            _ => value_error!("raw stream has been detached"),
        })
    }

    /// The raw stream, which `action` needs to be open.
    #[inline]
    pub fn open_raw(&self, action: &str) -> PyResult {
        let raw = self.raw()?;
        if is_closed(&raw)? && self.available() == 0 { Err(value_error!("{action} closed file")) } else { Ok(raw) }
    }

    /// Keeps other threads out, since calling the raw stream lets them run.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        let me = thread::current().id();
        while let Some(user) = self.user.get() {
            if user == me {
                return Err(runtime_error!("reentrant call inside a buffered stream"));
            }
            without_lock(|| thread::sleep(std::time::Duration::from_micros(50)));
        }
        self.user.set(Some(me));
        let result = work();
        self.user.set(None);
        result
    }

    pub fn available(&self) -> usize {
        self.ahead.borrow().len() - self.consumed.get()
    }

    pub fn replace_ahead(&self, bytes: Vec<u8>) {
        self.ahead.replace(bytes);
        self.consumed.set(0);
    }

    /// Takes up to `most` bytes that have been read ahead, stopping after any `end`.
    fn take(&self, most: usize, end: Option<u8>, output: &mut Vec<u8>) {
        let rest = &self.ahead.borrow()[self.consumed.get()..];
        let rest = &rest[..rest.len().min(most)];
        let count = end.and_then(|end| memchr::memchr(end, rest)).map_or(rest.len(), |at| at + 1);
        output.extend_from_slice(&rest[..count]);
        self.consumed.update(|consumed| consumed + count);
    }

    /// None if it would have to wait.
    fn read_raw(&self, most: usize) -> PyResult<Option<Vec<u8>>> {
        self.write_out()?;
        let raw = self.raw()?;
        if let Some(file) = raw.exact::<FileIo>() {
            return file.read_some(most);
        }
        let array = ByteArray::new(vec![0; most]);
        let count = call_method(&raw, name!("readinto"), &[MemoryView::of(&array.as_value())?.into()])?;
        let count = count.non_none().map(|count| checked_count(count, "readinto", most)).transpose()?;
        Ok(count.map(|count| array.borrow()[..count].to_vec()))
    }

    fn write_raw(&self, bytes: &[u8]) -> PyResult<Option<usize>> {
        // A signal may have cut the last write short, and this one could wait for ever.
        poll_if_requested()?;
        let raw = self.raw()?;
        if let Some(file) = raw.exact::<FileIo>() {
            return file.write_some(bytes);
        }
        let count = call_method(&raw, name!("write"), &[MemoryView::of(&bytes.into())?.into()])?;
        count.non_none().map(|count| checked_count(count, "write", bytes.len())).transpose()
    }

    /// Up to `most` bytes, stopping after any `end`. None if there are none yet.
    pub fn read(&self, most: usize, end: Option<u8>) -> PyResult<Option<Vec<u8>>> {
        let mut output = Vec::new();
        loop {
            self.take(most - output.len(), end, &mut output);
            let missing = most - output.len();
            if missing == 0 || end.is_some() && output.last() == end.as_ref() {
                return Ok(Some(output));
            }
            // Whole buffers' worth need no second copy, and a large read is made in steps.
            let whole = if end.is_some() { 0 } else { (missing - missing % self.size.get()).min(1 << 24) };
            match self.exclusively(|| self.read_raw(whole.max(self.size.get())))? {
                Some(more) if !more.is_empty() => self.replace_ahead(more),
                more => return Ok((more.is_some() || !output.is_empty()).then_some(output)),
            }
        }
    }

    pub fn read_all(&self) -> PyResult {
        self.exclusively(|| {
            let (raw, mut output) = (self.raw()?, Vec::new());
            self.take(usize::MAX, None, &mut output);
            self.replace_ahead(Vec::new());
            self.write_out()?;
            let has_readall = has_attr(&raw, name!("readall"))?;
            loop {
                let data = call_method(&raw, if has_readall { name!("readall") } else { name!("read") }, &[])?;
                let more = data
                    .non_none()
                    .map(|data| data.downcast::<Bytes>().ok_or_else(|| type_error!("readall() should return bytes")));
                let more = more.transpose()?.map_or(&[][..], |bytes| bytes);
                let is_last = has_readall || more.is_empty();
                if is_last && output.is_empty() {
                    return Ok(data);
                }
                output.extend_from_slice(more);
                if is_last {
                    return Ok(output.into());
                }
            }
        })
    }

    /// Calls the raw stream at most once.
    pub fn read_once(&self, most: usize) -> PyResult<Vec<u8>> {
        let mut output = Vec::new();
        self.take(most, None, &mut output);
        if output.is_empty() && most > 0 {
            self.replace_ahead(Vec::new());
            output = self.exclusively(|| self.read_raw(most))?.unwrap_or_default();
        }
        Ok(output)
    }

    pub fn peek(&self) -> PyResult {
        if self.available() == 0 {
            self.replace_ahead(self.exclusively(|| self.read_raw(self.size.get()))?.unwrap_or_default());
        }
        Ok(self.ahead.borrow()[self.consumed.get()..].into())
    }

    /// Buffers the bytes if they fit, which runs no Python code.
    #[inline]
    pub fn write_if_room(&self, bytes: &[u8]) -> bool {
        let mut unwritten = self.unwritten.borrow_mut();
        let fits = unwritten.len() + bytes.len() <= self.size.get()
            && self.ahead.borrow().is_empty()
            && self.user.get().is_none();
        if fits {
            unwritten.extend_from_slice(bytes);
        }
        fits
    }

    pub fn write(&self, bytes: &[u8]) -> PyResult<()> {
        self.exclusively(|| {
            self.rewind()?;
            let mut written = 0;
            if self.unwritten.borrow().len() + bytes.len() > self.size.get()
                && self.write_out().catch::<BlockingIOError>()?.is_some()
            {
                while bytes.len() - written > self.size.get()
                    && let Some(count) = self.write_raw(&bytes[written..])?
                {
                    written += count;
                }
            }
            let kept = (bytes.len() - written).min(self.size.get().saturating_sub(self.unwritten.borrow().len()));
            self.unwritten.borrow_mut().extend_from_slice(&bytes[written..][..kept]);
            if written + kept < bytes.len() { Err(would_block(written + kept)) } else { Ok(()) }
        })
    }

    fn write_out(&self) -> PyResult<()> {
        let (mut bytes, mut outcome) = (self.unwritten.take(), Ok(()));
        while !bytes.is_empty() && outcome.is_ok() {
            outcome = self
                .write_raw(&bytes)
                .and_then(|count| count.ok_or_else(|| would_block(0)))
                .map(|count| drop(bytes.drain(..count)));
        }
        self.unwritten.replace(bytes);
        outcome
    }

    /// Gives back to the raw stream what was read ahead.
    fn rewind(&self) -> PyResult<()> {
        if self.available() > 0 {
            call_method(&self.raw()?, name!("seek"), &[(-(self.available() as i64)).into(), 1.into()])?;
        }
        self.replace_ahead(Vec::new());
        Ok(())
    }

    pub fn flush(&self) -> PyResult<()> {
        self.exclusively(|| self.write_out().and_then(|()| self.rewind()))
    }

    pub fn tell(&self) -> PyResult<i64> {
        let position = checked_position(&call_method(&self.raw()?, name!("tell"), &[])?)?;
        Ok((position - self.available() as i64 + self.unwritten.borrow().len() as i64).max(0))
    }

    pub fn seek(&self, target: i64, whence: i32) -> PyResult<i64> {
        if whence < 2 && self.available() > 0 {
            let here = self.tell()?;
            let distance = if whence == 0 { target.saturating_sub(here) } else { target };
            if let Some(consumed) =
                self.consumed.get().checked_add_signed(distance as isize).filter(|&at| at <= self.ahead.borrow().len())
            {
                self.consumed.set(consumed);
                return Ok(here + distance);
            }
        }
        self.exclusively(|| {
            self.write_out()?;
            let target = if whence == 1 { target.saturating_sub(self.available() as i64) } else { target };
            let position =
                checked_position(&call_method(&self.raw()?, name!("seek"), &[target.into(), whence.into()])?)?;
            self.replace_ahead(Vec::new());
            Ok(position)
        })
    }
}

fn checked_count(count: &Value, method: &str, most: usize) -> PyResult<usize> {
    let count = to_index(count, ValueError::class())
        .map_err(|Raised| exceptions::raise_from_pending(|| error!(OSError, "raw {method}() failed")))?;
    let wrong =
        || error!(OSError, "raw {method}() returned invalid length {count} (should have been between 0 and {most})");
    usize::try_from(count).ok().filter(|&count| count <= most).ok_or_else(wrong)
}

fn checked_position(position: &Value) -> PyResult<i64> {
    match to_index(position, ValueError::class())? {
        position @ ..0 => Err(error!(OSError, "Raw stream returned invalid position {position}")),
        position => Ok(position),
    }
}
