//! `TextIOWrapper`, as Python sees it.

use super::codec::Codec;
use super::newlines::Newline;
use crate::io::base::TextBase;
use crate::io::{DEFAULT_BUFFER_SIZE, describe, finally, push_attributes, unsupported};
use crate::prelude::*;
use crate::system::Limit;

#[derive(Trace)]
pub struct Wrapper {
    pub(super) buffer: Field<Option<Value>>,
    /// Unset until it is initialised.
    current_codec: Field<Option<Ref<Codec>>>,
    pub(super) is_readable: Cell<bool>,
    pub(super) is_writable: Cell<bool>,
    is_seekable: Cell<bool>,
    /// Iteration keeps no snapshots.
    pub(super) can_tell: Cell<bool>,
    pub(super) line_buffering: Cell<bool>,
    pub(super) write_through: Cell<bool>,
    pub(super) chunk_size: Cell<usize>,
    pub(super) unwritten: RefCell<Vec<u8>>,
    pub(super) decoded: Field<Option<Ref<Str>>>,
    /// How much of `decoded` has been read.
    pub(super) consumed: Cell<usize>,
    /// The decoder's flags before `decoded`, and the bytes that it was made from.
    pub(super) snapshot: RefCell<Option<(i64, Vec<u8>)>>,
    is_finalizing: Cell<bool>,
    dict: Field<Option<Ref<Dict>>>,
}

fn parse_newline(newline: Option<&Str>) -> PyResult<Newline> {
    Newline::parse(newline).ok_or_else(|| value_error!("illegal newline value: {}", newline.unwrap_or(name!(""))))
}

/// The locale's encoding is taken to be UTF-8.
fn resolve(encoding: Option<&Str>) -> Ref<Str> {
    encoding.filter(|&encoding| encoding != "locale").unwrap_or(name!("UTF-8")).to_ref()
}

impl Wrapper {
    #[inline]
    pub(super) fn codec(&self) -> PyResult<Ref<Codec>> {
        self.current_codec.get().ok_or_else(|| value_error!("I/O operation on uninitialized object"))
    }

    fn ask_buffer(&self, method: &Str) -> PyResult {
        call_method(&self.attached()?, method, &[])
    }

    fn use_codec(&self, encoding: Option<&Str>, errors: &Str, newline: Newline, buffer: &Value) -> PyResult<()> {
        let codec =
            Codec::new(resolve(encoding), errors.to_ref(), newline, self.is_readable.get(), self.is_writable.get())?;
        if self.is_seekable.get() && self.is_writable.get() {
            codec.place_encoder(!truth(&call_method(buffer, name!("tell"), &[])?)?)?;
        }
        self.current_codec.set(Some(Ref::new(codec)));
        Ok(())
    }

    fn require_seekable(&self) -> PyResult {
        let buffer = self.open_buffer()?;
        if self.is_seekable.get() { Ok(buffer) } else { Err(unsupported("underlying stream is not seekable")) }
    }
}

#[class("_io.TextIOWrapper", base = TextBase, dict = dict, weakref, subclassable, finalize = call_finalizer)]
impl Wrapper {
    fn __new__(_: Args) -> Self {
        Self {
            buffer: None.into(),
            current_codec: None.into(),
            is_readable: false.into(),
            is_writable: false.into(),
            is_seekable: false.into(),
            can_tell: false.into(),
            line_buffering: false.into(),
            write_through: false.into(),
            chunk_size: DEFAULT_BUFFER_SIZE.into(),
            unwritten: RefCell::default(),
            decoded: None.into(),
            consumed: 0.into(),
            snapshot: None.into(),
            is_finalizing: false.into(),
            dict: None.into(),
        }
    }

    fn __init__(
        &self,
        #[named] buffer: Value,
        #[none] encoding: Option<&Str>,
        #[none] errors: Option<&Str>,
        #[none] newline: Option<&Str>,
        #[default(false)] line_buffering: bool,
        #[default(false)] write_through: bool,
    ) -> PyResult<()> {
        self.buffer.set(None);
        self.current_codec.set(None);
        let newline = parse_newline(newline)?;
        for (ability, method) in [
            (&self.is_readable, name!("readable")),
            (&self.is_writable, name!("writable")),
            (&self.is_seekable, name!("seekable")),
        ] {
            ability.set(truth(&call_method(&buffer, method, &[])?)?);
        }
        self.can_tell.set(self.is_seekable.get());
        self.line_buffering.set(line_buffering);
        self.write_through.set(write_through);
        self.unwritten.take();
        self.forget_input();
        self.use_codec(encoding, errors.unwrap_or(name!("strict")), newline, &buffer)
            .map(|()| self.buffer.set(Some(buffer)))
    }

    fn reconfigure(
        &self,
        this: &Value,
        #[keyword]
        #[none]
        encoding: Option<&Str>,
        #[none] errors: Option<&Str>,
        newline: Option<&Value>,
        #[none] line_buffering: Option<i64>,
        #[none] write_through: Option<i64>,
    ) -> PyResult<()> {
        let (old, changes_codec) = (self.codec()?, encoding.is_some() || errors.is_some() || newline.is_some());
        if changes_codec && self.decoded.is_set() {
            return Err(unsupported(
                "It is not possible to set the encoding or newline of stream after the first read",
            ));
        }
        let newline =
            newline.map_or(Ok(old.newline), |newline| parse_newline(newline.non_none().map(Value::to).transpose()?))?;
        call_method(this, name!("flush"), &[])?;
        if changes_codec {
            let errors = errors.unwrap_or(if encoding.is_some() { name!("strict") } else { &old.errors });
            self.use_codec(encoding.or(Some(&old.encoding)), errors, newline, &self.attached()?)?;
        }
        line_buffering.inspect(|&is_on| self.line_buffering.set(is_on != 0));
        write_through.inspect(|&is_on| self.write_through.set(is_on != 0));
        Ok(())
    }

    fn __repr__(&self, this: &Value) -> PyResult {
        describe(this, |text| {
            text.push_text("<_io.TextIOWrapper");
            push_attributes(text, this, &[name!("name"), name!("mode")])?;
            write!(text, " encoding={}>", repr(&self.codec()?.encoding.as_value())?);
            Ok(())
        })
    }

    fn __iter__(&self, this: Value) -> PyResult {
        self.open_buffer().map(|_| this)
    }

    fn __next__(&self, this: &Value) -> PyResult<Option<Value>> {
        self.can_tell.set(false);
        let line = match this.tag() {
            Tag::Instance => call_method(this, name!("readline"), &[])?,
            _ => self.read_text(usize::MAX, true)?.into(),
        };
        let wrong = || error!(OSError, "readline() should have returned a str object, not '{}'", line.type_name());
        if line.downcast::<Str>().ok_or_else(wrong)?.is_empty() {
            self.snapshot.take();
            self.can_tell.set(self.is_seekable.get());
            return Ok(None);
        }
        Ok(Some(line))
    }

    fn write(&self, text: &Str) -> PyResult<usize> {
        self.write_text(text).map(|()| text.len())
    }

    fn read(&self, #[default(Limit(None))] size: Limit) -> PyResult<Ref<Str>> {
        size.0.map_or_else(|| self.read_all(), |size| self.read_text(size, false))
    }

    fn readline(&self, #[default(-1)] size: isize) -> PyResult<Ref<Str>> {
        self.read_text(size.try_into().unwrap_or(usize::MAX), true)
    }

    fn flush(&self) -> PyResult {
        self.open_buffer()?;
        self.can_tell.set(self.is_seekable.get());
        self.pass_on().and_then(|()| self.ask_buffer(name!("flush")))
    }

    fn close(&self, this: &Value) -> PyResult {
        if truth(&self.closed()?)? {
            return Ok(Value::NONE);
        }
        if self.is_finalizing.get() {
            call_method(&self.attached()?, name!("_dealloc_warn"), args![this]).catch::<exceptions::Exception>()?;
        }
        finally(call_method(this, name!("flush"), &[]), || self.ask_buffer(name!("close")))
    }

    fn detach(&self, this: &Value) -> PyResult<Option<Value>> {
        self.attached().and_then(|_| call_method(this, name!("flush"), &[])).map(|_| self.buffer.take())
    }

    fn tell(&self, this: &Value) -> PyResult {
        self.require_seekable()?;
        if !self.can_tell.get() {
            return Err(error!(OSError, "telling position disabled by 'next' call"));
        }
        call_method(this, name!("flush"), &[]).and_then(|_| self.position())
    }

    fn seek(&self, this: &Value, cookie: Value, #[default(0)] whence: i32) -> PyResult {
        let buffer = self.require_seekable()?;
        let cookie = match (whence, equal(&cookie, &0.into())?) {
            (0, _) if less(&cookie, &0.into())? => {
                return Err(value_error!("negative seek position {}", repr(&cookie)?));
            }
            (0, _) | (2, true) => cookie,
            (1, true) => call_method(this, name!("tell"), &[])?,
            (1, false) => return Err(unsupported("can't do nonzero cur-relative seeks")),
            (2, false) => return Err(unsupported("can't do nonzero end-relative seeks")),
            _ => return Err(value_error!("invalid whence ({whence}, should be 0, 1 or 2)")),
        };
        call_method(this, name!("flush"), &[])?;
        if whence != 2 {
            return self.move_to(&cookie).map(|()| cookie);
        }
        self.forget_input();
        self.codec()?.reset_decoder()?;
        let end = call_method(&buffer, name!("seek"), &[0.into(), 2.into()])?;
        self.codec()?.place_encoder(!truth(&end)?).map(|()| end)
    }

    fn truncate(&self, this: &Value, #[default(Value::NONE)] pos: Value) -> PyResult {
        let buffer = self.attached()?;
        call_method(this, name!("flush"), &[]).and_then(|_| call_method(&buffer, name!("truncate"), &[pos]))
    }

    fn fileno(&self) -> PyResult {
        self.ask_buffer(name!("fileno"))
    }

    fn isatty(&self) -> PyResult {
        self.ask_buffer(name!("isatty"))
    }

    fn readable(&self) -> PyResult {
        self.ask_buffer(name!("readable"))
    }

    fn writable(&self) -> PyResult {
        self.ask_buffer(name!("writable"))
    }

    fn seekable(&self) -> PyResult {
        self.ask_buffer(name!("seekable"))
    }

    #[getter]
    fn buffer(&self) -> Option<Value> {
        self.buffer.get()
    }

    #[getter]
    fn closed(&self) -> PyResult {
        get_attr(&self.attached()?, name!("closed"))
    }

    #[getter]
    fn name(&self) -> PyResult {
        get_attr(&self.attached()?, name!("name"))
    }

    #[getter]
    fn encoding(&self) -> Option<Ref<Str>> {
        self.current_codec.get().map(|codec| codec.encoding.clone())
    }

    #[getter]
    fn errors(&self) -> PyResult<Ref<Str>> {
        Ok(self.codec()?.errors.clone())
    }

    #[getter]
    fn newlines(&self) -> PyResult {
        Ok(self.codec()?.endings.borrow().seen())
    }

    #[getter]
    fn line_buffering(&self) -> bool {
        self.line_buffering.get()
    }

    #[getter]
    fn write_through(&self) -> bool {
        self.write_through.get()
    }

    #[getter]
    fn _CHUNK_SIZE(&self) -> usize {
        self.chunk_size.get()
    }

    #[setter]
    fn set__CHUNK_SIZE(&self, size: isize) -> PyResult<()> {
        (size > 0)
            .then(|| self.chunk_size.set(size as usize))
            .ok_or_else(|| value_error!("a strictly positive integer is required"))
    }

    #[getter]
    fn _finalizing(&self) -> bool {
        self.is_finalizing.get()
    }

    #[setter]
    fn set__finalizing(&self, is_finalizing: bool) {
        self.is_finalizing.set(is_finalizing);
    }
}
