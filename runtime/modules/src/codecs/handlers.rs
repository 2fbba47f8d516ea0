//! The native error handlers as functions of an exception.

use nilpy_runtime::codecs::handlers::{Handler, NativeHandler, find};
use nilpy_runtime::exceptions::{UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError, is_exception, raise};
use nilpy_runtime::prelude::*;

use super::Codecs;

macro_rules! handlers {
    ($($function:ident $handler:ident)+) => {
        #[functions(HANDLERS)]
        impl Codecs {$(
            fn $function(exception: &Value) -> PyResult<(Value, usize)> {
                handle(NativeHandler::$handler, exception)
            }
        )+}
    };
}

// In the order of `NativeHandler`.
handlers! {
    strict_errors Strict ignore_errors Ignore replace_errors Replace xmlcharrefreplace_errors XmlCharRefReplace
    backslashreplace_errors BackslashReplace namereplace_errors NameReplace surrogateescape SurrogateEscape
    surrogatepass SurrogatePass
}

pub fn lookup(name: &str) -> PyResult {
    Ok(match find(Some(name))? {
        Handler::Native(handler) => (&HANDLERS[handler as usize]).into(),
        Handler::Custom(handler) => handler,
    })
}

fn handle(handler: NativeHandler, exception: &Value) -> PyResult<(Value, usize)> {
    use NativeHandler::{BackslashReplace, Ignore, Replace, Strict};
    let fail = || {
        if is_exception(exception) {
            raise(exception.clone())
        } else {
            type_error!("codec must pass exception instance")
        }
    };
    let is_translation = exception.is_instance_of(UnicodeTranslateError::class())
        && matches!(handler, Ignore | Replace | BackslashReplace);
    let is_decoding = exception.is_instance_of(UnicodeDecodeError::class());
    match handler {
        Strict => return Err(fail()),
        _ if is_translation || is_decoding || exception.is_instance_of(UnicodeEncodeError::class()) => {}
        _ => return Err(type_error!("don't know how to handle {} in error callback", exception.type_name())),
    }
    let (object, encoding) =
        (get_attr(exception, name!("object"))?, to_str(&get_attr(exception, name!("encoding"))?)?.to_string());
    let bound = |name| Ok((get_attr(exception, name)?.to::<isize>()?.max(0) as usize).min(length(&object)?));
    let (start, end) = (bound(name!("start"))?, bound(name!("end"))?);
    let range = start.min(end)..end;
    if is_decoding {
        let mut text = StrBuilder::new();
        let end = handler.on_decode(&encoding, object.to::<&Bytes>()?, range, &mut text)?.ok_or_else(fail)?;
        Ok((text.into(), end))
    } else if is_translation && handler == Replace {
        Ok((Str::from_code_point(char::REPLACEMENT_CHARACTER.into()).repeat(range.len())?.into(), end))
    } else {
        Ok((handler.on_encode(&encoding, object.to()?, range)?.ok_or_else(fail)?, end))
    }
}
