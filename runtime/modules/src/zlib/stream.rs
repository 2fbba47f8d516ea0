//! A safe zlib stream. It is the C library itself, since a port to Rust compresses to other bytes than CPython does.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use libz_sys as z;

/// A status, and the library's message.
pub type Failure = (i32, Option<String>);

pub struct Stream {
    /// The library keeps its address.
    raw: Box<z::z_stream>,
    compresses: bool,
}

const SIZE: i32 = size_of::<z::z_stream>() as i32;

unsafe extern "C" fn allocate(_: *mut c_void, items: u32, size: u32) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::calloc(items as usize, size as usize) }
}

unsafe extern "C" fn free(_: *mut c_void, block: *mut c_void) {
    // SAFETY: the library frees only what it allocated.
    unsafe { libc::free(block) }
}

pub fn version() -> String {
    // SAFETY: it is a static string.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_string_lossy().into()
}

pub fn adler32(start: u32, bytes: &[u8]) -> u32 {
    // SAFETY: each part has that length.
    bytes
        .chunks(1 << 30)
        .fold(start, |sum, part| unsafe { z::adler32(sum.into(), part.as_ptr(), part.len() as u32) as u32 })
}

impl Stream {
    fn start(compresses: bool, initialise: impl FnOnce(&mut z::z_stream) -> i32) -> Result<Self, Failure> {
        #[rustfmt::skip]
        let raw = Box::new(z::z_stream {
            next_in: null_mut(), avail_in: 0, total_in: 0, next_out: null_mut(), avail_out: 0, total_out: 0, msg: null_mut(),
            state: null_mut(), zalloc: allocate, zfree: free, opaque: null_mut(), data_type: 0, adler: 0, reserved: 0,
        });
        let mut stream = Self { raw, compresses };
        let status = initialise(&mut stream.raw);
        stream.checked(status).map(|()| stream)
    }

    pub fn failure(&self, status: i32) -> Failure {
        // SAFETY: a message is a static string.
        (status, (!self.raw.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.raw.msg) }.to_string_lossy().into()))
    }

    fn checked(&self, status: i32) -> Result<(), Failure> {
        if status == z::Z_OK { Ok(()) } else { Err(self.failure(status)) }
    }

    pub fn compressor(level: i32, method: i32, window: i32, memory: i32, strategy: i32) -> Result<Self, Failure> {
        // SAFETY: the stream is fresh, and the library checks the numbers.
        Self::start(true, |raw| unsafe {
            z::deflateInit2_(raw, level, method, window, memory, strategy, z::zlibVersion(), SIZE)
        })
    }

    pub fn decompressor(window: i32) -> Result<Self, Failure> {
        // SAFETY: as for `compressor`.
        Self::start(false, |raw| unsafe { z::inflateInit2_(raw, window, z::zlibVersion(), SIZE) })
    }

    pub fn duplicate(&mut self) -> Result<Self, Failure> {
        let copy = if self.compresses { z::deflateCopy } else { z::inflateCopy };
        // SAFETY: the source is initialised in that direction, and the target is fresh.
        Self::start(self.compresses, |raw| unsafe { copy(raw, &raw mut *self.raw) })
    }

    pub fn set_dictionary(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let set = if self.compresses { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream is initialised in that direction, and the bytes are at least that many.
        let status = unsafe { set(&raw mut *self.raw, bytes.as_ptr(), bytes.len() as u32) };
        self.checked(status)
    }

    /// Takes from the start of the input until it is used up, or the output has `most` bytes. Gives the last status.
    pub fn run(&mut self, input: &mut &[u8], output: &mut Vec<u8>, most: usize, flush: i32) -> i32 {
        const STEP: usize = 1 << 30;
        loop {
            let (length, offered) = (output.len(), input.len().min(STEP));
            let room = length.clamp(1 << 14, STEP).min(most - length);
            output.resize(length + room, 0);
            (self.raw.next_in, self.raw.avail_in) = (input.as_ptr().cast_mut(), offered as u32);
            (self.raw.next_out, self.raw.avail_out) = (output[length..].as_mut_ptr(), room as u32);
            let (step, flush) = (
                if self.compresses { z::deflate } else { z::inflate },
                if offered < input.len() { z::Z_NO_FLUSH } else { flush },
            );
            // SAFETY: the stream is initialised in that direction, and both buffers have those lengths.
            let status = unsafe { step(&raw mut *self.raw, flush) };
            *input = &input[offered - self.raw.avail_in as usize..];
            output.truncate(length + room - self.raw.avail_out as usize);
            if !matches!(status, z::Z_OK | z::Z_BUF_ERROR)
                || output.len() == most
                || self.raw.avail_out > 0 && input.is_empty()
            {
                return status;
            }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the library refuses a stream that it did not initialise.
        unsafe { (if self.compresses { z::deflateEnd } else { z::inflateEnd })(&raw mut *self.raw) };
    }
}
