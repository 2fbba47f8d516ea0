//! `zlib`.

mod stream;

use libz_sys::{
    Z_BUF_ERROR, Z_DEFLATED, Z_FINISH, Z_NEED_DICT, Z_NO_FLUSH, Z_OK, Z_STREAM_END, Z_STREAM_ERROR, Z_SYNC_FLUSH,
};
use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::Buffer;

use self::stream::{Failure, Stream};
use crate::binascii::{Binascii, Checksum};
use crate::constants::define_all;

declare_exceptions! { Exception => ZlibError "zlib.error"; }

const MAX_WBITS: i32 = 15;
const MEMORY_LEVEL: i32 = 8;

#[rustfmt::skip]
const CONSTANTS: &[(&str, i64)] = &[
    ("MAX_WBITS", MAX_WBITS as i64), ("DEFLATED", 8), ("DEF_MEM_LEVEL", MEMORY_LEVEL as i64), ("DEF_BUF_SIZE", 1 << 14),
    ("Z_NO_COMPRESSION", 0), ("Z_BEST_SPEED", 1), ("Z_BEST_COMPRESSION", 9), ("Z_DEFAULT_COMPRESSION", -1),
    ("Z_DEFAULT_STRATEGY", 0), ("Z_FILTERED", 1), ("Z_HUFFMAN_ONLY", 2), ("Z_RLE", 3), ("Z_FIXED", 4),
    ("Z_NO_FLUSH", 0), ("Z_PARTIAL_FLUSH", 1), ("Z_SYNC_FLUSH", 2), ("Z_FULL_FLUSH", 3), ("Z_FINISH", 4), ("Z_BLOCK", 5),
    ("Z_TREES", 6),
];

fn failed((status, message): Failure, doing: &str) -> Raised {
    let usual = [(Z_BUF_ERROR, "incomplete or truncated stream"), (Z_STREAM_ERROR, "inconsistent stream state")];
    let message = message.or(usual.iter().find(|known| known.0 == status).map(|known| known.1.into()));
    error!(ZlibError, "Error {status} while {doing}{}", message.map_or(String::new(), |message| format!(": {message}")))
}

/// A compressor or a decompressor.
#[derive(Trace)]
pub struct Coder {
    /// None once it has been flushed for the last time.
    stream: RefCell<Option<Stream>>,
    dictionary: Option<Ref<Bytes>>,
    unconsumed: RefCell<Vec<u8>>,
    unused: RefCell<Vec<u8>>,
    has_ended: Cell<bool>,
}

impl Coder {
    fn new(stream: Result<Stream, Failure>, dictionary: Option<Buffer>, sets_dictionary: bool) -> PyResult<Self> {
        let (mut stream, dictionary) =
            (stream.map_err(|_| value_error!("Invalid initialization option"))?, dictionary.map(|it| it.snapshot()));
        if let Some(dictionary) = dictionary.as_ref().filter(|_| sets_dictionary) {
            stream.set_dictionary(dictionary).map_err(|_| value_error!("Invalid dictionary"))?;
        }
        Ok(Self {
            stream: Some(stream).into(),
            dictionary,
            unconsumed: RefCell::default(),
            unused: RefCell::default(),
            has_ended: false.into(),
        })
    }

    fn run(&self, mut input: &[u8], most: usize, flush: i32) -> Result<Vec<u8>, Failure> {
        let (mut stream, mut output) = (self.stream.borrow_mut(), Vec::new());
        let stream = stream.as_mut().ok_or((Z_STREAM_ERROR, None))?;
        let mut status = stream.run(&mut input, &mut output, most, flush);
        if let (Z_NEED_DICT, Some(dictionary)) = (status, &self.dictionary) {
            stream.set_dictionary(dictionary)?;
            status = stream.run(&mut input, &mut output, most, flush);
        }
        if status == Z_STREAM_END {
            self.has_ended.set(true);
            self.unused.borrow_mut().extend_from_slice(std::mem::take(&mut input));
        }
        self.unconsumed.replace(input.into());
        if matches!(status, Z_OK | Z_BUF_ERROR | Z_STREAM_END) { Ok(output) } else { Err(stream.failure(status)) }
    }

    fn duplicate(&self) -> PyResult<Self> {
        let stream = self
            .stream
            .borrow_mut()
            .as_mut()
            .and_then(|stream| stream.duplicate().ok())
            .ok_or_else(|| value_error!("Inconsistent stream state"))?;
        let (unconsumed, unused, has_ended) = (self.unconsumed.clone(), self.unused.clone(), self.has_ended.clone());
        Ok(Self { stream: Some(stream).into(), dictionary: self.dictionary.clone(), unconsumed, unused, has_ended })
    }
}

pub struct Compressor;

#[class("zlib.Compress", shares = Coder)]
impl Compressor {
    fn compress(this: &Coder, data: Buffer) -> PyResult<Vec<u8>> {
        this.run(&data.read(), usize::MAX, Z_NO_FLUSH).map_err(|failure| failed(failure, "compressing data"))
    }

    fn flush(this: &Coder, #[default(Z_FINISH)] mode: i32) -> PyResult<Vec<u8>> {
        let output = if mode == Z_NO_FLUSH {
            Vec::new()
        } else {
            this.run(&[], usize::MAX, mode).map_err(|failure| failed(failure, "flushing"))?
        };
        this.stream.borrow_mut().take_if(|_| mode == Z_FINISH);
        Ok(output)
    }

    #[alias("__copy__")]
    #[alias("__deepcopy__")]
    fn copy(this: &Coder, _memo: Option<&Value>) -> PyResult<Ref<Coder>> {
        Ok(Ref::new_in(Self::class(), this.duplicate()?))
    }
}

#[class("zlib.Decompress")]
impl Coder {
    fn decompress(
        &self,
        data: Buffer,
        #[named]
        #[default(0)]
        max_length: isize,
    ) -> PyResult<Vec<u8>> {
        let most = usize::try_from(max_length).map_err(|_| value_error!("max_length must be non-negative"))?;
        self.run(&data.read(), if most == 0 { usize::MAX } else { most }, Z_SYNC_FLUSH)
            .map_err(|failure| failed(failure, "decompressing data"))
    }

    fn flush(&self, #[default(1)] length: isize) -> PyResult<Vec<u8>> {
        if length <= 0 {
            return Err(value_error!("length must be greater than zero"));
        }
        let output = self.run(&self.unconsumed.take(), usize::MAX, Z_FINISH).unwrap_or_default();
        self.stream.borrow_mut().take_if(|_| self.has_ended.get());
        Ok(output)
    }

    #[alias("__copy__")]
    #[alias("__deepcopy__")]
    fn copy(&self, _memo: Option<&Value>) -> PyResult<Self> {
        self.duplicate()
    }

    #[getter]
    fn unconsumed_tail(&self) -> Vec<u8> {
        self.unconsumed.borrow().clone()
    }

    #[getter]
    fn unused_data(&self) -> Vec<u8> {
        self.unused.borrow().clone()
    }

    #[getter]
    fn eof(&self) -> bool {
        self.has_ended.get()
    }
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, CONSTANTS);
    ["ZLIB_VERSION", "ZLIB_RUNTIME_VERSION"].into_iter().for_each(|name| dict.define(name, stream::version()));
    Ok(())
}

pub struct Zlib;

#[module("zlib", classes(ZlibError), init = define_constants)]
impl Zlib {
    fn compress(
        data: Buffer,
        #[named]
        #[default(-1)]
        level: i32,
        #[default(MAX_WBITS)] wbits: i32,
    ) -> PyResult<Vec<u8>> {
        let stream = Stream::compressor(level, Z_DEFLATED, wbits, MEMORY_LEVEL, 0)
            .map_err(|_| error!(ZlibError, "Bad compression level"))?;
        Coder::new(Ok(stream), None, false)?
            .run(&data.read(), usize::MAX, Z_FINISH)
            .map_err(|failure| failed(failure, "compressing data"))
    }

    fn decompress(
        data: Buffer,
        #[named]
        #[default(MAX_WBITS)]
        wbits: i32,
        #[default(0)] bufsize: isize,
    ) -> PyResult<Vec<u8>> {
        if bufsize < 0 {
            return Err(value_error!("bufsize must be non-negative"));
        }
        let coder = Coder::new(
            Ok(Stream::decompressor(wbits).map_err(|failure| failed(failure, "preparing to decompress data"))?),
            None,
            false,
        )?;
        let output = coder
            .run(&data.read(), usize::MAX, Z_FINISH)
            .and_then(|output| if coder.eof() { Ok(output) } else { Err((Z_BUF_ERROR, None)) });
        output.map_err(|failure| failed(failure, "decompressing data"))
    }

    fn compressobj(
        #[named]
        #[default(-1)]
        level: i32,
        #[default(Z_DEFLATED)] method: i32,
        #[default(MAX_WBITS)] wbits: i32,
        #[default(MEMORY_LEVEL)] memLevel: i32,
        #[default(0)] strategy: i32,
        zdict: Option<Buffer>,
    ) -> PyResult<Ref<Coder>> {
        Ok(Ref::new_in(
            Compressor::class(),
            Coder::new(Stream::compressor(level, method, wbits, memLevel, strategy), zdict, true)?,
        ))
    }

    /// A raw stream cannot ask for its dictionary.
    fn decompressobj(
        #[named]
        #[default(MAX_WBITS)]
        wbits: i32,
        zdict: Option<Buffer>,
    ) -> PyResult<Coder> {
        Coder::new(Stream::decompressor(wbits), zdict, wbits < 0)
    }

    fn adler32(data: Buffer, #[default(Checksum(1))] value: Checksum) -> u32 {
        stream::adler32(value.0, &data.read())
    }

    fn crc32(data: Buffer, #[default(Checksum(0))] value: Checksum) -> u32 {
        Binascii::crc32(data, value)
    }
}
