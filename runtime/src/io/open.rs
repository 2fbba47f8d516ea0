//! `open`, which stacks a descriptor, a buffer and a decoder.

use super::buffered::{Random, Reader, Writer};
use super::file::FileIo;
use super::text::Wrapper;
use super::{Io, finally};
use crate::codecs::Name;
use crate::exceptions::RuntimeWarning;
use crate::execution::warn;
use crate::prelude::*;
use crate::system::fspath;

fn check_mode(mode: &str, text_options: [Option<&Str>; 3]) -> PyResult<()> {
    if mode.chars().any(|letter| !"xrwa+tb".contains(letter) || mode.matches(letter).count() > 1) {
        return Err(value_error!("invalid mode: '{mode}'"));
    }
    if mode.contains('t') && mode.contains('b') {
        return Err(value_error!("can't have text and binary mode at once"));
    }
    if mode.matches(['x', 'r', 'w', 'a']).count() > 1 {
        return Err(value_error!("must have exactly one of create/read/write/append mode"));
    }
    match ["an encoding", "an errors", "a newline"].into_iter().zip(text_options).find(|(_, given)| given.is_some()) {
        Some((option, _)) if mode.contains('b') => Err(value_error!("binary mode doesn't take {option} argument")),
        _ => Ok(()),
    }
}

fn stack(raw: &Value, mode: &str, buffering: i32, [encoding, errors, newline]: [Option<&Str>; 3]) -> PyResult {
    let (file, is_binary): (&FileIo, _) = (raw.to()?, mode.contains('b'));
    let size = match buffering {
        0 if is_binary => return Ok(raw.clone()),
        0 => return Err(value_error!("can't have unbuffered text I/O")),
        ..=1 => file._blksize(),
        size => size as usize,
    };
    let class = if mode.contains('+') {
        Random::class()
    } else if mode.contains('r') {
        Reader::class()
    } else {
        Writer::class()
    };
    let buffer = call(&class.as_value(), &[raw.clone(), size.into()])?;
    if is_binary {
        return Ok(buffer);
    }
    let line_buffering = buffering == 1 || buffering < 0 && file.isatty()?;
    let text = call(
        &Wrapper::class().as_value(),
        &[buffer.clone(), encoding.into(), errors.into(), newline.into(), line_buffering.into()],
    );
    let text = text.or_else(|Raised| finally(Err::<(), _>(Raised), || call_method(&buffer, name!("close"), &[])))?;
    set_attr(&text, name!("mode"), mode.into()).map(|()| text)
}

#[functions(FUNCTIONS)]
impl Io {
    fn open(
        #[named] file: &Value,
        mode: Option<Name>,
        #[default(-1)] buffering: i32,
        #[none] encoding: Option<&Str>,
        #[none] errors: Option<&Str>,
        #[none] newline: Option<&Str>,
        #[default(true)] closefd: bool,
        #[default(Value::NONE)] opener: Value,
    ) -> PyResult {
        let (file, mode) = (if has_index(file) { file.clone() } else { fspath(file)? }, mode.as_deref().unwrap_or("r"));
        check_mode(mode, [encoding, errors, newline])?;
        if mode.contains('b') && buffering == 1 {
            let message =
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            warn(RuntimeWarning::class(), message)?;
        }
        let raw = call(&FileIo::class().as_value(), &[file, mode.replace('t', "").into(), closefd.into(), opener])?;
        let stacked = stack(&raw, mode, buffering, [encoding, errors, newline]);
        stacked.or_else(|Raised| finally(Err::<(), _>(Raised), || call_method(&raw, name!("close"), &[])))
    }

    fn open_code(#[named] path: &Str) -> PyResult {
        call(&super::open_function(), &[path.into(), "rb".into()])
    }
}
