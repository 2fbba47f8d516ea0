//! The types of an array's items.

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::int;
use nilpy_runtime::types::memoryview::Format;

pub const TYPE_CODES: &str = "bBuhHiIlLqQfd";

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Kind(pub u8);

impl Kind {
    pub const TEXT: Self = Self(b'u');

    pub fn parse(code: &Value, function: &str) -> PyResult<Self> {
        let wrong = || type_error!("{function} must be a unicode character, not {}", code.type_name());
        let letter = code.downcast::<Str>().filter(|code| code.len() == 1).ok_or_else(wrong)?.at(0);
        let kind = TYPE_CODES.bytes().find(|&known| letter == known.into()).map(Self);
        kind.ok_or_else(|| value_error!("bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)"))
    }

    #[inline]
    pub fn format(self) -> Format {
        Format::new(if self == Self::TEXT { b'w' } else { self.0 })
    }

    #[inline]
    pub fn size(self) -> usize {
        self.format().size()
    }

    #[inline]
    pub fn unpack(self, bytes: &[u8]) -> PyResult {
        let value = self.format().unpack(bytes);
        match value.payload() as u32 {
            _ if self != Self::TEXT => Ok(value),
            code_point @ ..0x11_0000 => Ok(Str::from_code_point(code_point).into()),
            code_point => Err(value_error!("character U+{code_point:x} is not in range [U+0000; U+10ffff]")),
        }
    }

    /// The item is at the start of the result.
    #[inline]
    pub fn pack(self, value: &Value) -> PyResult<[u8; 8]> {
        Ok(match self.0 {
            b'd' => to_float(value)?.to_bits(),
            b'f' => (to_float(value)? as f32).to_bits().into(),
            b'u' => match value.downcast::<Str>() {
                Some(text) if text.len() == 1 => text.at(0).into(),
                _ => return Err(type_error!("array item must be unicode character")),
            },
            code => {
                let (integer, bits) =
                    (if value.tag() == Tag::Int { value.clone() } else { index(value)? }, 8 * self.size() as u32);
                let range =
                    if code.is_ascii_lowercase() { -1 << (bits - 1)..1 << (bits - 1) } else { 0..1i128 << bits };
                if !integer.as_i64().map_or(integer.tag() == Tag::HighInt && range.end >> 64 == 1, |small| {
                    range.contains(&small.into())
                }) {
                    return Err(self.overflow(&integer));
                }
                integer.payload()
            }
        }
        .to_le_bytes())
    }

    #[cold]
    fn overflow(self, integer: &Value) -> Raised {
        let name = match (self.0, int::is_negative(integer)) {
            (b'I' | b'L', true) => return overflow_error!("can't convert negative value to unsigned int"),
            (b'Q', true) => return overflow_error!("can't convert negative int to unsigned"),
            (b'q' | b'Q', _) => return overflow_error!("int too big to convert"),
            (b'I' | b'L', _) if integer.as_i64().is_none() => {
                return overflow_error!("Python int too large to convert to C unsigned long");
            }
            _ if integer.as_i64().is_none() => return overflow_error!("Python int too large to convert to C long"),
            // CPython converts to a wider type first.
            (b'b', _) if i16::try_from(integer.payload() as i64).is_err() => "signed short integer",
            (b'b', _) => "signed char",
            (b'B', _) => "unsigned byte integer",
            (b'h', _) => "signed short integer",
            (b'H', _) if i32::try_from(integer.payload() as i64).is_ok() => "unsigned short",
            (b'H' | b'i', _) => "signed integer",
            _ => "unsigned int",
        };
        overflow_error!(
            "{name} is {}",
            if int::is_negative(integer) { "less than minimum" } else { "greater than maximum" }
        )
    }
}

/// The formats that a pickled array may be in, by number: a type code of that size, and whether it is big-endian.
/// The last four are UTF-16 and UTF-32.
pub fn machine_format(number: usize) -> Option<(Kind, bool)> {
    b"BbHHhhIIiiQQqqffddHHuu".get(number).map(|&code| (Kind(code), number > 1 && number % 2 == 1))
}

pub fn machine_number(kind: Kind) -> usize {
    let code = match kind.0 {
        b'l' => b'q',
        b'L' => b'Q',
        code => code,
    };
    (0..).find(|&number| machine_format(number) == Some((Kind(code), false))).expect("each kind has a format")
}
