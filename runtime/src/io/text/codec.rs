//! How a text stream encodes and decodes: natively if its encoding has no state, or else through the registry.

use std::borrow::Cow;

use super::newlines::{Endings, Newline, decoded_text, decoder_state};
use crate::codecs::{Native, registry};
use crate::prelude::*;

#[derive(Trace)]
pub struct Codec {
    pub encoding: Ref<Str>,
    pub errors: Ref<Str>,
    pub newline: Newline,
    native: Option<Native>,
    /// Python's incremental objects, for an encoding that is not native.
    encoder: Option<Value>,
    decoder: Option<Value>,
    undecoded: RefCell<Vec<u8>>,
    pub endings: RefCell<Endings>,
}

/// It has no Python class of its own to show.
#[class("_io._Codec")]
impl Codec {}

impl Codec {
    pub fn new(encoding: Ref<Str>, errors: Ref<Str>, newline: Newline, reads: bool, writes: bool) -> PyResult<Self> {
        let name = encoding.to_utf8()?;
        let native =
            Native::named(&name).filter(|native| matches!(native, Native::Utf8 | Native::Ascii | Native::Latin1));
        let found = native.is_none().then(|| registry::lookup_text_codec(&name, "codecs.open()")).transpose()?;
        let make = |maker, is_needed| {
            found
                .as_ref()
                .filter(|_| is_needed)
                .map(|codec| call_method(codec, maker, args![&errors.as_value()]))
                .transpose()
        };
        let (encoder, decoder) =
            (make(name!("incrementalencoder"), writes)?, make(name!("incrementaldecoder"), reads)?);
        Ok(Self {
            encoding: encoding.clone(),
            errors,
            newline,
            native,
            encoder,
            decoder,
            undecoded: RefCell::default(),
            endings: RefCell::default(),
        })
    }

    #[inline]
    pub fn encode<'a>(&self, text: &'a Str) -> PyResult<Cow<'a, [u8]>> {
        match (self.native, &self.encoder) {
            (Some(_), _) if text.is_ascii() => Ok(text.raw_bytes().into()),
            (Some(native), _) => native.encode(text, Some(&self.errors.to_str())),
            (None, encoder) => {
                let bytes =
                    call_method(encoder.as_ref().unwrap_or(Value::none()), name!("encode"), args![&text.as_value()])?;
                let wrong = || type_error!("encoder should return a bytes object, not '{}'", bytes.type_name());
                Ok(bytes.downcast::<Bytes>().ok_or_else(wrong)?.to_vec().into())
            }
        }
    }

    /// An encoder writes a byte order mark only at the start of a stream.
    pub fn place_encoder(&self, is_at_start: bool) -> PyResult<()> {
        match &self.encoder {
            Some(encoder) if is_at_start => call_method(encoder, name!("reset"), &[]).map(drop),
            Some(encoder) => call_method(encoder, name!("setstate"), &[0.into()]).map(drop),
            None => Ok(()),
        }
    }

    pub fn decode(&self, bytes: &[u8], is_final: bool) -> PyResult<Ref<Str>> {
        let text = match (self.native, &self.decoder) {
            (Some(native), _) => {
                let held = self.undecoded.take();
                let input: Cow<[u8]> = if held.is_empty() { bytes.into() } else { [&held, bytes].concat().into() };
                let (text, consumed) = native.decode(&input, Some(&self.errors.to_str()), is_final)?;
                self.undecoded.replace(input[consumed..].into());
                text
            }
            (None, decoder) => decoded_text(&call_method(
                decoder.as_ref().unwrap_or(Value::none()),
                name!("decode"),
                &[bytes.into(), is_final.into()],
            )?)?,
        };
        Ok(match self.newline {
            Newline::Only(_) => text,
            newline => self.endings.borrow_mut().feed(text, newline == Newline::Translated, is_final),
        })
    }

    /// The bytes that the decoder holds, and its flags. The lowest says that a `\r` is held back.
    pub fn state(&self) -> PyResult<(Vec<u8>, i64)> {
        let (bytes, flags) = match &self.decoder {
            Some(decoder) => {
                let (bytes, flags) = decoder_state(&call_method(decoder, name!("getstate"), &[])?)?;
                (bytes.to::<&Bytes>()?.to_vec(), flags)
            }
            None => (self.undecoded.borrow().clone(), 0),
        };
        Ok((bytes, flags << 1 | i64::from(self.endings.borrow().has_pending_return)))
    }

    pub fn set_state(&self, bytes: Vec<u8>, flags: i64) -> PyResult<()> {
        self.endings.borrow_mut().has_pending_return = flags & 1 == 1;
        match &self.decoder {
            Some(decoder) => call_method(decoder, name!("setstate"), &[tuple![bytes, flags >> 1]]).map(drop),
            None => {
                self.undecoded.replace(bytes);
                Ok(())
            }
        }
    }

    pub fn reset_decoder(&self) -> PyResult<()> {
        self.endings.take();
        self.undecoded.take();
        self.decoder.iter().try_for_each(|decoder| call_method(decoder, name!("reset"), &[]).map(drop))
    }
}
