//! The codecs that are given as a table.

use nilpy_runtime::codecs::{Decoded, Decoder, Encoder, Fault, Name, Native};
use nilpy_runtime::exceptions::LookupError;
use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::Buffer;

use super::{Codecs, Encoded};

/// A table's entry for a byte with no character.
const UNDEFINED: u32 = 0xfffe;
const REASON: &str = "character maps to <undefined>";

fn entry(mapping: &Value, key: u32) -> PyResult {
    Ok(get_item(mapping, &key.into()).catch::<LookupError>()?.unwrap_or_default())
}

fn decode_byte(mapping: &Value, byte: u8, output: &mut StrBuilder) -> PyResult<bool> {
    let found = entry(mapping, byte.into())?;
    let text = match (found.downcast_ref::<Str>(), found.as_i64()) {
        (Some(text), _) => text,
        (_, Some(code_point @ 0..0x11_0000)) => Str::from_code_point(code_point as u32),
        _ if found.is_none() => return Ok(false),
        _ if found.is_int() => return Err(type_error!("character mapping must be in range(0x110000)")),
        _ => return Err(type_error!("character mapping must return integer, None or str")),
    };
    Ok((!text.code_points().eq([UNDEFINED])).then(|| output.push_str(&text)).is_some())
}

fn encode_character(mapping: &Value, code_point: u32, output: &mut Vec<u8>) -> PyResult<bool> {
    let found = entry(mapping, code_point)?;
    match (found.downcast::<Bytes>(), found.as_i64()) {
        (Some(bytes), _) => output.extend_from_slice(bytes),
        (_, Some(byte @ 0..0x100)) => output.push(byte as u8),
        _ if found.is_none() => return Ok(false),
        _ if found.is_int() => return Err(type_error!("character mapping must be in range(256)")),
        _ => {
            return Err(type_error!("character mapping must return integer, bytes or None, not {}", found.type_name()));
        }
    }
    Ok(true)
}

#[functions(FUNCTIONS)]
impl Codecs {
    fn charmap_build(map: &Str) -> PyResult<Ref<Dict>> {
        let table = Dict::new();
        let mut defined = map.code_points().take(256).zip(0..).filter(|&(code_point, _)| code_point != UNDEFINED);
        defined.try_for_each(|(code_point, byte)| table.set(&code_point.into(), Value::int(byte))).map(|()| table)
    }

    fn charmap_encode(text: &Str, #[none] errors: Option<Name>, #[none] mapping: Option<&Value>) -> PyResult<Encoded> {
        let Some(mapping) = mapping else { return super::encode(Native::Latin1, text, errors) };
        let encoder = Encoder { encoding: "charmap", errors: errors.as_deref(), reason: REASON, unit_size: 1 };
        Ok((
            encoder.run(text, Vec::new(), |code_point, output| encode_character(mapping, code_point, output))?,
            text.len(),
        ))
    }

    fn charmap_decode(
        data: Buffer,
        #[none] errors: Option<Name>,
        #[none] mapping: Option<&Value>,
    ) -> PyResult<Decoded> {
        let Some(mapping) = mapping else { return Native::Latin1.decode(&data.read(), None, true) };
        Decoder { encoding: "charmap", errors: errors.as_deref(), is_final: true }.run(
            &data.snapshot(),
            0,
            |bytes, start, output| {
                for (at, &byte) in bytes.iter().enumerate().skip(start) {
                    if !decode_byte(mapping, byte, output)? {
                        return Ok(Some(Fault::invalid(at..at + 1, REASON)));
                    }
                }
                Ok(None)
            },
        )
    }
}
