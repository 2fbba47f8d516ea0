//! The buffered binary streams.

mod pair;
mod stream;

pub use self::pair::Pair;
pub use self::stream::Stream;
use super::base::{BufferedBase, fill, require};
use super::{DEFAULT_BUFFER_SIZE, describe, finally, is_closed, push_attributes, unsupported};
use crate::exceptions::ValueError;
use crate::prelude::*;
use crate::system::Limit;
use crate::types::bytes::{Buffer, WritableBuffer};

impl Stream {
    fn ask_raw(&self, method: &Str) -> PyResult {
        call_method(&self.raw()?, method, &[])
    }

    fn initialise(&self, raw: Value, size: Option<isize>, abilities: &[&Str]) -> PyResult<()> {
        self.raw.set(None);
        self.size.set(0);
        abilities.iter().try_for_each(|ability| require(&raw, ability).map(drop))?;
        self.attach(raw, size.unwrap_or(DEFAULT_BUFFER_SIZE as isize))
    }

    fn close(&self, object: &Value) -> PyResult {
        let raw = self.raw()?;
        if is_closed(&raw)? {
            return Ok(Value::NONE);
        }
        if self.is_finalizing.get() {
            self.warn_unclosed(object)?;
        }
        let result = finally(call_method(object, name!("flush"), &[]), || call_method(&raw, name!("close"), &[]));
        self.replace_ahead(Vec::new());
        result
    }

    fn warn_unclosed(&self, source: &Value) -> PyResult<()> {
        call_method(&self.raw()?, name!("_dealloc_warn"), args![source]).catch::<exceptions::Exception>().map(drop)
    }

    fn read_line(&self, most: usize) -> PyResult<Vec<u8>> {
        self.open_raw("readline of")?;
        Ok(self.read(most, Some(b'\n'))?.unwrap_or_default())
    }

    pub fn write_all(&self, bytes: &[u8]) -> PyResult<()> {
        self.open_raw("write to")?;
        if self.write_if_room(bytes) { Ok(()) } else { self.write(bytes) }
    }
}

macro_rules! common_methods {
    ($($table:ident: $class:ident),+) => {$(
        #[methods($table)]
        impl $class {
            fn __new__(cls: &Class, _: Args) -> Value {
                cls.wrap(Ref::new_in(Self::class(), Stream::new()))
            }

            fn __repr__(object: &Value) -> PyResult {
                describe(object, |text| {
                    write!(text, "<{}", object.class().full_name());
                    push_attributes(text, object, &[name!("name")]).map(|()| text.push('>'))
                })
            }

            fn close(object: &Value) -> PyResult {
                object.to::<&Stream>()?.close(object)
            }

            fn detach(object: &Value) -> PyResult<Option<Value>> {
                let stream: &Stream = object.to()?;
                stream.raw().and_then(|_| call_method(object, name!("flush"), &[])).map(|_| stream.raw.take())
            }

            fn seek(this: &Stream, target: &Value, #[default(0)] whence: i32) -> PyResult<i64> {
                if !(0..=4).contains(&whence) {
                    return Err(value_error!("whence value {whence} unsupported"));
                }
                require(&this.open_raw("seek of")?, name!("seekable"))?;
                this.seek(to_index(target, ValueError::class())?, whence)
            }

            fn tell(this: &Stream) -> PyResult<i64> {
                this.tell()
            }

            fn truncate(this: &Stream, #[default(Value::NONE)] pos: Value) -> PyResult {
                let raw = this.open_raw("truncate of")?;
                if Self::class().is(Reader::class()) {
                    return Err(unsupported("truncate"));
                }
                this.flush().and_then(|()| call_method(&raw, name!("truncate"), &[pos]))
            }

            fn seekable(this: &Stream) -> PyResult {
                this.ask_raw(name!("seekable"))
            }

            fn fileno(this: &Stream) -> PyResult {
                this.ask_raw(name!("fileno"))
            }

            fn isatty(this: &Stream) -> PyResult {
                this.ask_raw(name!("isatty"))
            }

            fn _dealloc_warn(this: &Stream, source: &Value) -> PyResult<()> {
                this.warn_unclosed(source)
            }

            #[getter]
            fn raw(this: &Stream) -> Option<Value> {
                this.raw.get()
            }

            #[getter]
            fn closed(this: &Stream) -> PyResult {
                get_attr(&this.raw()?, name!("closed"))
            }

            #[getter]
            fn name(this: &Stream) -> PyResult {
                get_attr(&this.raw()?, name!("name"))
            }

            #[getter]
            fn mode(this: &Stream) -> PyResult {
                get_attr(&this.raw()?, name!("mode"))
            }

            #[getter]
            fn _finalizing(this: &Stream) -> bool {
                this.is_finalizing.get()
            }

            #[setter]
            fn set__finalizing(this: &Stream, is_finalizing: bool) {
                this.is_finalizing.set(is_finalizing);
            }
        }
    )+};
}

macro_rules! reading_methods {
    ($($table:ident: $class:ident),+) => {$(
        #[methods($table)]
        impl $class {
            fn readable(this: &Stream) -> PyResult {
                this.ask_raw(name!("readable"))
            }

            fn read(this: &Stream, #[none] #[default(-1)] size: isize) -> PyResult {
                match this.open_raw("read of").map(|_| size)? {
                    ..-1 => Err(value_error!("read length must be non-negative or -1")),
                    -1 => this.read_all(),
                    size => this.read(size as usize, None).map(Value::from),
                }
            }

            fn read1(this: &Stream, #[default(-1)] size: isize) -> PyResult<Vec<u8>> {
                this.open_raw("read of").and_then(|_| this.read_once(size.try_into().unwrap_or(this.size.get())))
            }

            fn readinto(this: &Stream, buffer: WritableBuffer) -> PyResult<Option<usize>> {
                this.open_raw("readinto of")?;
                this.read(buffer.len(), None)?.map(|data| fill(&buffer, &data)).transpose()
            }

            fn readinto1(this: &Stream, buffer: WritableBuffer) -> PyResult<usize> {
                this.open_raw("readinto of").and_then(|_| fill(&buffer, &this.read_once(buffer.len())?))
            }

            fn readline(this: &Stream, #[default(Limit(None))] size: Limit) -> PyResult<Vec<u8>> {
                this.read_line(size.most())
            }

            fn peek(this: &Stream, _size: Option<isize>) -> PyResult {
                this.open_raw("peek of").and_then(|_| this.peek())
            }
        }
    )+};
}

macro_rules! writing_methods {
    ($($table:ident: $class:ident),+) => {$(
        #[methods($table)]
        impl $class {
            fn writable(this: &Stream) -> PyResult {
                this.ask_raw(name!("writable"))
            }

            fn write(this: &Stream, buffer: Buffer) -> PyResult<usize> {
                this.write_all(&buffer.snapshot()).map(|()| buffer.len())
            }

            fn flush(this: &Stream) -> PyResult<()> {
                this.open_raw("flush of").and_then(|_| this.flush())
            }
        }
    )+};
}

pub struct Reader;
pub struct Writer;
pub struct Random;

common_methods!(OF_READER: Reader, OF_WRITER: Writer, OF_RANDOM: Random);
reading_methods!(READER_READS: Reader, RANDOM_READS: Random);
writing_methods!(WRITER_WRITES: Writer, RANDOM_WRITES: Random);

#[class("_io.BufferedReader", base = BufferedBase, shares = Stream, dict = dict, weakref, subclassable, finalize = call_finalizer, include(OF_READER, READER_READS))]
impl Reader {
    fn __init__(this: &Stream, #[named] raw: Value, buffer_size: Option<isize>) -> PyResult<()> {
        this.initialise(raw, buffer_size, &[name!("readable")])
    }

    fn flush(this: &Stream) -> PyResult {
        this.ask_raw(name!("flush"))
    }
}

#[class("_io.BufferedWriter", base = BufferedBase, shares = Stream, dict = dict, weakref, subclassable, finalize = call_finalizer, include(OF_WRITER, WRITER_WRITES))]
impl Writer {
    fn __init__(this: &Stream, #[named] raw: Value, buffer_size: Option<isize>) -> PyResult<()> {
        this.initialise(raw, buffer_size, &[name!("writable")])
    }
}

#[class("_io.BufferedRandom", base = BufferedBase, shares = Stream, dict = dict, weakref, subclassable, finalize = call_finalizer, include(OF_RANDOM, RANDOM_READS, RANDOM_WRITES))]
impl Random {
    fn __init__(this: &Stream, #[named] raw: Value, buffer_size: Option<isize>) -> PyResult<()> {
        this.initialise(raw, buffer_size, &[name!("seekable"), name!("readable"), name!("writable")])
    }
}

/// Only the three classes above have instances.
#[class("_io._Buffered")]
impl Stream {}
