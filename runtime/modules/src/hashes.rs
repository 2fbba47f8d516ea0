//! The hash functions behind `hashlib`: `_md5`, `_sha1`, `_sha256`, `_sha512`, `_sha3` and `_blake2`.

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::{Buffer, to_hex};
use sha2::digest::{ExtendableOutput, FixedOutput, Update, XofReader};

trait State {
    fn absorb(&mut self, bytes: &[u8]);
    /// Only an extendable function needs the length.
    fn output(&self, length: usize) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn State>;
}

macro_rules! states {
    ($($($type:ty),+: |$state:ident, $length:pat_param| $output:expr;)+) => {$($(
        impl State for $type {
            fn absorb(&mut self, bytes: &[u8]) {
                self.update(bytes);
            }

            fn output(&self, $length: usize) -> Vec<u8> {
                let $state = self.clone();
                $output
            }

            fn duplicate(&self) -> Box<dyn State> {
                Box::new(self.clone())
            }
        }
    )+)+};
}

states! {
    md5::Md5, sha1::Sha1, sha2::Sha224, sha2::Sha256, sha2::Sha384, sha2::Sha512,
    sha3::Sha3_224, sha3::Sha3_256, sha3::Sha3_384, sha3::Sha3_512: |state, _| state.finalize_fixed().to_vec();
    sha3::Shake128, sha3::Shake256: |state, length| state.finalize_xof().read_boxed(length).into();
    blake2b_simd::State, blake2s_simd::State: |state, _| state.finalize().as_bytes().into();
}

#[derive(Trace)]
pub struct Hash {
    name: &'static str,
    block_size: usize,
    state: RefCell<Box<dyn State>>,
}

impl Hash {
    fn start(
        name: &'static str,
        block_size: usize,
        state: impl State + 'static,
        data: Option<&Value>,
    ) -> PyResult<Self> {
        let hash = Self { name, block_size, state: RefCell::new(Box::new(state)) };
        data.map_or(Ok(()), |data| hash.update(data)).map(|()| hash)
    }
}

#[class("_hashlib.HASH")]
impl Hash {
    fn update(&self, data: &Value) -> PyResult<()> {
        match data {
            _ if data.is_a::<Str>() => Err(type_error!("Strings must be encoded before hashing")),
            _ if !Buffer::is_supported_by(data) => Err(type_error!("object supporting the buffer API required")),
            _ => data.to().map(|data: Buffer| self.state.borrow_mut().absorb(&data.read())),
        }
    }

    fn digest(&self, #[named] length: Option<usize>) -> PyResult<Vec<u8>> {
        match (self.name.starts_with("shake"), length) {
            (true, None) => Err(type_error!("digest() missing required argument 'length' (pos 1)")),
            (true, Some(0x2000_0000..)) => Err(value_error!("length is too large")),
            (false, Some(_)) => Err(type_error!("HASH.digest() takes no arguments (1 given)")),
            _ => Ok(self.state.borrow().output(length.unwrap_or(0))),
        }
    }

    fn hexdigest(&self, #[named] length: Option<usize>) -> PyResult<Ref<Str>> {
        Ok(Str::from_units(&to_hex(&self.digest(length)?, None, 0)))
    }

    fn copy(&self) -> Self {
        Self { state: self.state.borrow().duplicate().into(), ..*self }
    }

    #[getter]
    fn name(&self) -> &'static str {
        self.name
    }

    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }

    #[getter]
    fn digest_size(&self) -> usize {
        self.state.borrow().output(0).len()
    }
}

macro_rules! modules {
    ($($module:ident $name:literal: $($function:ident $type:ty, $block_size:literal),+;)+) => {$(
        pub struct $module;

        #[module($name)]
        impl $module {$(
            fn $function(#[named] string: Option<&Value>, #[keyword] _usedforsecurity: Option<bool>) -> PyResult<Hash> {
                Hash::start(stringify!($function), $block_size, <$type>::default(), string)
            }
        )+}
    )+};
}

modules! {
    Md5 "_md5": md5 md5::Md5, 64;
    Sha1 "_sha1": sha1 sha1::Sha1, 64;
    Sha256 "_sha256": sha224 sha2::Sha224, 64, sha256 sha2::Sha256, 64;
    Sha512 "_sha512": sha384 sha2::Sha384, 128, sha512 sha2::Sha512, 128;
    Sha3 "_sha3": sha3_224 sha3::Sha3_224, 144, sha3_256 sha3::Sha3_256, 136, sha3_384 sha3::Sha3_384, 104,
        sha3_512 sha3::Sha3_512, 72, shake_128 sha3::Shake128, 168, shake_256 sha3::Shake256, 136;
}

fn within<T: TryFrom<i64>>(value: i64, least: i64, most: usize, what: &str, unit: &str) -> PyResult<T> {
    let value =
        Some(value).filter(|value| (least..=most as i64).contains(value)).and_then(|value| value.try_into().ok());
    value.ok_or_else(|| value_error!("{what} must be between {least} and {most}{unit}"))
}

fn at_most(bytes: Option<Buffer>, most: usize, what: &str) -> PyResult<Vec<u8>> {
    let bytes = bytes.map_or_else(Vec::new, |bytes| bytes.read().to_vec());
    if bytes.len() <= most { Ok(bytes) } else { Err(value_error!("maximum {what} length is {most} bytes")) }
}

macro_rules! blake2 {
    ($($class:ident $name:literal $library:ident;)+) => {$(
        pub struct $class;

        #[class($name, builtin)]
        impl $class {
            fn __new__(
                cls: &Class,
                data: Option<&Value>,
                #[keyword] #[default($library::OUTBYTES as i64)] digest_size: i64,
                key: Option<Buffer>,
                salt: Option<Buffer>,
                person: Option<Buffer>,
                #[default(1)] fanout: i64,
                #[default(1)] depth: i64,
                #[default(0)] leaf_size: i64,
                #[default(0)] node_offset: i64,
                #[default(0)] node_depth: i64,
                #[default(0)] inner_size: i64,
                #[default(false)] last_node: bool,
                _usedforsecurity: Option<bool>,
            ) -> PyResult<Hash> {
                let state = $library::Params::new()
                    .hash_length(within(digest_size, 1, $library::OUTBYTES, "digest_size", " bytes")?)
                    .salt(&at_most(salt, $library::SALTBYTES, "salt")?)
                    .personal(&at_most(person, $library::PERSONALBYTES, "person")?)
                    .fanout(within(fanout, 0, 255, "fanout", "")?)
                    .max_depth(within(depth, 1, 255, "depth", "")?)
                    .max_leaf_length(within(leaf_size, 0, u32::MAX as usize, "leaf_size", "")?)
                    .node_offset(within(node_offset, 0, (1 << 48) - 1, "node_offset", "")?)
                    .node_depth(within(node_depth, 0, 255, "node_depth", "")?)
                    .inner_hash_length(within(inner_size, 0, $library::OUTBYTES, "inner_size", "")?)
                    .key(&at_most(key, $library::KEYBYTES, "key")?)
                    .last_node(last_node)
                    .to_state();
                Hash::start(cls.spec().map_or("", |spec| spec.name.trim_start_matches("_blake2.")), $library::BLOCKBYTES, state, data)
            }

            #[constant]
            #[alias("MAX_KEY_SIZE")]
            fn MAX_DIGEST_SIZE() -> usize {
                $library::OUTBYTES
            }

            #[constant]
            #[alias("PERSON_SIZE")]
            fn SALT_SIZE() -> usize {
                $library::SALTBYTES
            }
        }
    )+};
}

blake2! {
    Blake2b "_blake2.blake2b" blake2b_simd;
    Blake2s "_blake2.blake2s" blake2s_simd;
}

pub struct Blake2;

#[module("_blake2", classes(Blake2b, Blake2s))]
impl Blake2 {}
