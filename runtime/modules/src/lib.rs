//! The native modules, beyond `sys` and `builtins`. Each is declared as `nilpy_runtime::native` describes.

#![deny(unsafe_code)]

mod abc;
mod array;
mod ast;
mod binascii;
mod bisect;
mod c_library;
mod codecs;
mod collections;
mod constants;
mod contextvars;
mod csv;
mod datetime;
mod decimal;
mod errno;
mod faulthandler;
mod functools;
mod gc;
mod hashes;
mod heapq;
mod imp;
mod itertools;
mod json;
mod locale;
mod math;
mod operator;
mod pickle;
mod posix;
mod random;
mod select;
mod signal;
mod socket;
mod sre;
mod string;
mod structs;
mod thread;
mod time;
mod typing;
mod unicodedata;
mod weakref;
mod zlib;
