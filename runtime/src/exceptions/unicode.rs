//! The errors of codecs.

use super::detailed::set_members;
use super::{BaseException, FIRST_MEMBER, UnicodeError};
use crate::prelude::*;

const ENCODING: usize = FIRST_MEMBER;
const OBJECT: usize = FIRST_MEMBER + 1;

/// `verb` is what the codec could not do.
fn init(this: &Instance, args: Args, verb: &str) -> PyResult<()> {
    BaseException::__init__(this, args)?;
    let first = if verb == "translate" { OBJECT } else { ENCODING };
    let (mut values, wanted) = (args.values.to_vec(), ENCODING + 5 - first);
    if values.len() != wanted {
        return Err(type_error!("function takes exactly {wanted} arguments ({} given)", values.len()));
    }
    for (at, value) in values.iter_mut().enumerate() {
        match first + at - ENCODING {
            1 if verb == "decode" && !value.is_a::<Bytes>() => {
                if value.is_a::<Str>() || value.is_int() || value.is_none() {
                    return Err(type_error!("a bytes-like object is required, not '{}'", value.type_name()));
                }
                *value = call1(&Bytes::class().as_value(), value)?;
            }
            1 if verb == "decode" => {}
            2 | 3 => *value = value.to::<isize>()?.into(),
            _ if !value.is_a::<Str>() => {
                return Err(type_error!("argument {} must be str, not {}", at + 1, value.type_name()));
            }
            _ => {}
        }
    }
    set_members(this, first, &values);
    Ok(())
}

fn describe(this: &Instance, verb: &str) -> PyResult<String> {
    let Some(object) = this.field(OBJECT) else { return Ok(String::new()) };
    let (start, end): (isize, isize) = (this.member(OBJECT + 1).to()?, this.member(OBJECT + 2).to()?);
    let codec =
        if verb == "translate" { String::new() } else { format!("'{}' codec ", to_str(&this.member(ENCODING))?) };
    let culprit = match object.base().view() {
        _ if end != start + 1 => None,
        View::Bytes(bytes) => bytes.get(start as usize).map(|byte| format!("byte {byte:#04x}")),
        View::Str(text) => text.code_points().nth(start as usize).map(|code_point| match code_point {
            ..0x100 => format!("character '\\x{code_point:02x}'"),
            0x100..0x1_0000 => format!("character '\\u{code_point:04x}'"),
            _ => format!("character '\\U{code_point:08x}'"),
        }),
        _ => None,
    };
    let place = match culprit {
        Some(culprit) => format!("{culprit} in position {start}"),
        None => format!("{} in position {start}-{}", if verb == "decode" { "bytes" } else { "characters" }, end - 1),
    };
    Ok(format!("{codec}can't {verb} {place}: {}", to_str(&this.member(OBJECT + 3))?))
}

macro_rules! codec_errors {
    ($($class:ident $name:literal $verb:literal;)+) => {$(
        pub struct $class;

        #[class($name, base = UnicodeError, members("encoding", "object", "start", "end", "reason"), subclassable)]
        impl $class {
            fn __init__(this: &Instance, args: Args) -> PyResult<()> {
                init(this, args, $verb)
            }

            fn __str__(this: &Instance) -> PyResult<String> {
                describe(this, $verb)
            }
        }
    )+};
}

codec_errors! {
    UnicodeEncodeError "UnicodeEncodeError" "encode";
    UnicodeDecodeError "UnicodeDecodeError" "decode";
    UnicodeTranslateError "UnicodeTranslateError" "translate";
}
