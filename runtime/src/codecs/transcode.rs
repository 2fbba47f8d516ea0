//! The loops that every codec runs: convert until something cannot be, ask the error handler, and go on.

use std::ops::Range;

use super::Errors;
use super::handlers::{self, Handler};
use crate::exceptions::{UnicodeDecodeError, UnicodeEncodeError, new_exception, raise};
use crate::prelude::*;

/// The text, and how many bytes it took.
pub type Decoded = (Ref<Str>, usize);

/// Bytes that cannot be decoded.
pub struct Fault {
    pub range: Range<usize>,
    pub reason: &'static str,
    /// More input could complete them.
    pub is_incomplete: bool,
}

impl Fault {
    pub fn invalid(range: Range<usize>, reason: &'static str) -> Self {
        Self { range, reason, is_incomplete: false }
    }

    pub fn incomplete(range: Range<usize>, reason: &'static str) -> Self {
        Self { range, reason, is_incomplete: true }
    }
}

/// Calls a handler written in Python, and gives its replacement and where to go on.
fn consult(
    handler: &Value,
    exception: &Value,
    is_replacement: fn(&Value) -> bool,
    complaint: &str,
) -> PyResult<(Value, isize)> {
    match call1(handler, exception)?.downcast::<Tuple>().map(|result| &result[..]) {
        Some([replacement, position]) if is_replacement(replacement) => Ok((replacement.clone(), position.to()?)),
        _ => Err(type_error!("{complaint}")),
    }
}

fn resume_at(position: isize, length: usize) -> PyResult<usize> {
    let position = if position < 0 { position + length as isize } else { position };
    usize::try_from(position)
        .ok()
        .filter(|&at| at <= length)
        .ok_or_else(|| index_error!("position {position} from error handler out of bounds"))
}

pub struct Decoder<'a> {
    pub encoding: &'a str,
    pub errors: Errors<'a>,
    pub is_final: bool,
}

impl Decoder<'_> {
    /// `convert` decodes from a position to the end, or to a fault.
    pub fn run(
        &self,
        bytes: &[u8],
        mut at: usize,
        mut convert: impl FnMut(&[u8], usize, &mut StrBuilder) -> PyResult<Option<Fault>>,
    ) -> PyResult<Decoded> {
        let mut output = StrBuilder::with_capacity(bytes.len());
        // What the exceptions name. A handler may put other bytes in its place.
        let mut object: Option<Ref<Bytes>> = None;
        loop {
            let input = object.as_ref().map_or(bytes, |object| object);
            match convert(input, at, &mut output)? {
                None => return Ok((output.finish(), bytes.len())),
                Some(fault) if fault.is_incomplete && !self.is_final => {
                    return Ok((output.finish(), fault.range.start));
                }
                Some(fault) => {
                    at = self.recover(object.get_or_insert_with(|| Bytes::new(bytes)), &fault, &mut output)?
                }
            }
        }
    }

    fn recover(&self, object: &mut Ref<Bytes>, fault: &Fault, output: &mut StrBuilder) -> PyResult<usize> {
        let Range { start, end } = fault.range;
        let exception = || {
            let arguments = [self.encoding.into(), (&*object).into(), start.into(), end.into(), fault.reason.into()];
            new_exception(UnicodeDecodeError::class(), &arguments)
        };
        let handler = match handlers::find(self.errors)? {
            Handler::Native(native) => match native.on_decode(self.encoding, object, start..end, output)? {
                Some(position) => return Ok(position),
                None => return Err(raise(exception()?)),
            },
            Handler::Custom(handler) => handler,
        };
        let exception = exception()?;
        let (replacement, position) =
            consult(&handler, &exception, Value::is_a::<Str>, "decoding error handler must return (str, int) tuple")?;
        *object = get_attr(&exception, name!("object"))?
            .downcast_ref()
            .ok_or_else(|| type_error!("object attribute must be bytes"))?;
        output.push_str(replacement.to()?);
        resume_at(position, object.len())
    }
}

pub struct Encoder<'a> {
    pub encoding: &'a str,
    pub errors: Errors<'a>,
    pub reason: &'a str,
    /// The bytes in a unit. With one, the handler is given a whole run of bad code points at once.
    pub unit_size: usize,
}

impl Encoder<'_> {
    /// `convert` appends a code point, or returns false.
    pub fn run(
        &self,
        text: &Str,
        mut output: Vec<u8>,
        convert: impl Fn(u32, &mut Vec<u8>) -> PyResult<bool>,
    ) -> PyResult<Vec<u8>> {
        output.reserve(text.len() * self.unit_size);
        let (units, mut at) = (text.units(), 0);
        while at < units.len() {
            at = if convert(units.at(at), &mut output)? {
                at + 1
            } else {
                self.recover(text, at, &mut output, &convert)?
            };
        }
        Ok(output)
    }

    #[cold]
    fn recover(
        &self,
        text: &Str,
        start: usize,
        output: &mut Vec<u8>,
        convert: &dyn Fn(u32, &mut Vec<u8>) -> PyResult<bool>,
    ) -> PyResult<usize> {
        let mut end = start + 1;
        while self.unit_size == 1 && end < text.len() && !convert(text.at(end), &mut Vec::new())? {
            end += 1;
        }
        let exception = || {
            new_exception(
                UnicodeEncodeError::class(),
                &[self.encoding.into(), text.into(), start.into(), end.into(), self.reason.into()],
            )
        };
        let failure = || exception().map_or(Raised, raise);
        let (replacement, position) = match handlers::find(self.errors)? {
            Handler::Native(native) => {
                (native.on_encode(self.encoding, text, start..end)?.ok_or_else(failure)?, end as isize)
            }
            Handler::Custom(handler) => {
                let is_replacement = |value: &Value| value.is_a::<Str>() || value.is_a::<Bytes>();
                consult(
                    &handler,
                    &exception()?,
                    is_replacement,
                    "encoding error handler must return (str/bytes, int) tuple",
                )?
            }
        };
        let position = resume_at(position, text.len())?;
        match replacement.downcast::<Bytes>() {
            Some(bytes) if bytes.len() % self.unit_size != 0 => return Err(failure()),
            Some(bytes) => output.extend_from_slice(bytes),
            None => {
                for code_point in replacement.to::<&Str>()?.code_points() {
                    if code_point >= 0x80 && self.encoding.starts_with("utf") || !convert(code_point, output)? {
                        return Err(failure());
                    }
                }
            }
        }
        Ok(position)
    }
}
