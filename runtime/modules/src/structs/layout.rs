//! A parsed format, and how its fields are packed and unpacked.

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::int;
use nilpy_runtime::types::text::Text;

use super::StructError;
use crate::c_library::ldexp;

/// `count` values of one type, side by side. A string is one value.
struct Run {
    code: u8,
    offset: usize,
    size: usize,
    count: usize,
}

#[derive(Default)]
pub struct Layout {
    runs: Vec<Run>,
    is_big_endian: bool,
    is_native: bool,
    pub size: usize,
    pub value_count: usize,
}

fn field_size(code: u8, is_native: bool) -> Option<usize> {
    Some(match code {
        b'x' | b'c' | b'b' | b'B' | b'?' | b's' | b'p' => 1,
        b'h' | b'H' | b'e' => 2,
        b'l' | b'L' | b'n' | b'N' | b'P' if is_native => 8,
        b'i' | b'I' | b'l' | b'L' | b'f' => 4,
        b'q' | b'Q' | b'd' => 8,
        _ => return None,
    })
}

impl Layout {
    pub fn parse(format: &[u8]) -> PyResult<Self> {
        if format.contains(&0) {
            return Err(error!(StructError, "embedded null character"));
        }
        let (order, mut rest) = match format {
            [order @ (b'@' | b'=' | b'<' | b'>' | b'!'), rest @ ..] => (*order, rest),
            _ => (b'@', format),
        };
        let mut layout = Self { is_big_endian: b">!".contains(&order), is_native: order == b'@', ..Self::default() };
        let too_long = || error!(StructError, "total struct size too long");
        loop {
            rest = rest.trim_ascii_start();
            let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
            let count = match (digits, after) {
                ([], []) => return Ok(layout),
                (_, []) => return Err(error!(StructError, "repeat count given without format specifier")),
                ([], _) => 1,
                _ => String::from_utf8_lossy(digits).parse::<isize>().map_err(|_| too_long())? as usize,
            };
            let (code, is_native) = (after[0], layout.is_native);
            let size = field_size(code, is_native).ok_or_else(|| error!(StructError, "bad char in struct format"))?;
            let offset = layout.size.next_multiple_of(if is_native { size } else { 1 });
            layout.size = Some(offset.saturating_add(size.saturating_mul(count)))
                .filter(|&end| end <= isize::MAX as usize)
                .ok_or_else(too_long)?;
            let (size, count) = match code {
                b's' | b'p' => (count, 1),
                b'x' => (size, 0),
                _ => (size, count),
            };
            layout.value_count += count;
            layout.runs.push(Run { code, offset, size, count });
            rest = &after[1..];
        }
    }

    fn fields(&self) -> impl Iterator<Item = (u8, std::ops::Range<usize>)> {
        self.runs.iter().flat_map(|run| {
            (0..run.count).map(|at| run.offset + at * run.size).map(|start| (run.code, start..start + run.size))
        })
    }

    pub fn unpack(&self, bytes: &[u8]) -> Ref<Tuple> {
        let mut values = self.fields().map(|(code, range)| self.unpack_field(code, &bytes[range]));
        Tuple::from_fn(self.value_count, |_| values.next().unwrap_or_default())
    }

    fn unpack_field(&self, code: u8, bytes: &[u8]) -> Value {
        let integer = |signed| int::from_bytes(bytes, !self.is_big_endian, signed);
        match (code, bytes) {
            (b'c' | b's', _) | (b'p', []) => bytes.into(),
            (b'p', [length, rest @ ..]) => rest[..rest.len().min((*length).into())].into(),
            (b'?', _) => (bytes[0] != 0).into(),
            (b'e', _) => from_half(integer(false).payload() as u16).into(),
            (b'f', _) => f64::from(f32::from_bits(integer(false).payload() as u32)).into(),
            (b'd', _) => f64::from_bits(integer(false).payload()).into(),
            _ => integer(code.is_ascii_lowercase()),
        }
    }

    /// `bytes` starts as zeros.
    pub fn pack(&self, values: &[Value], bytes: &mut [u8]) -> PyResult<()> {
        self.fields().zip(values).try_for_each(|((code, range), value)| self.pack_field(code, value, &mut bytes[range]))
    }

    fn pack_field(&self, code: u8, value: &Value, bytes: &mut [u8]) -> PyResult<()> {
        let bits = match code {
            b's' | b'p' => return pack_string(code, value, bytes),
            b'c' => match value.downcast::<Bytes>().map(|bytes| &bytes[..]) {
                Some(&[byte]) => byte.into(),
                _ => return Err(error!(StructError, "char format requires a bytes object of length 1")),
            },
            b'?' => truth(value)?.into(),
            b'e' | b'f' | b'd' => self.float_bits(code, value)?,
            _ => self.integer_bits(code, value, 8 * bytes.len() as u32)?,
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(())
    }

    fn float_bits(&self, code: u8, value: &Value) -> PyResult<u64> {
        let number = to_float(value)
            .catch::<exceptions::Exception>()?
            .ok_or_else(|| error!(StructError, "required argument is not a float"))?;
        // The serial number that tells NaNs apart must not show.
        let number = if number.is_nan() { f64::from_bits(number.to_bits() >> 32 << 32 | 1 << 51) } else { number };
        let bits = match code {
            b'd' => Some(number.to_bits()),
            b'f' => (self.is_native || (number as f32).is_finite() || !number.is_finite())
                .then(|| (number as f32).to_bits().into()),
            _ => to_half(number).map(u64::from),
        };
        bits.ok_or_else(|| match value.is_int() {
            true => error!(StructError, "int too large to convert"),
            false => overflow_error!("float too large to pack with {} format", char::from(code)),
        })
    }

    fn integer_bits(&self, code: u8, value: &Value, bits: u32) -> PyResult<u64> {
        if !has_index(value) {
            return Err(error!(StructError, "required argument is not an integer"));
        }
        let (integer, is_signed) = (index(value)?, code.is_ascii_lowercase());
        let number =
            integer.as_i64().map(i128::from).or((integer.tag() == Tag::HighInt).then(|| integer.payload().into()));
        let (least, most) = (
            if is_signed || code == b'P' { -1 << (bits - 1) } else { 0 },
            (1i128 << (bits - u32::from(is_signed))) - 1,
        );
        let is_like_native = !self.is_big_endian && field_size(code, true) == field_size(code, self.is_native);
        let fits_long = number.is_some_and(|number| {
            if is_signed || bits == 8 || bits == 16 && is_like_native { number <= i64::MAX.into() } else { number >= 0 }
        });
        Err(match (number, code) {
            (Some(number), _) if (least..=most).contains(&number) => return Ok(number as u64),
            _ if bits == 64 && self.is_big_endian || code == b'P' => error!(StructError, "int too large to convert"),
            _ if !fits_long || bits == 64 => error!(StructError, "argument out of range"),
            (_, b'b') => error!(StructError, "byte format requires {least} <= number <= {most}"),
            (_, b'B') => error!(StructError, "ubyte format requires {least} <= number <= {most}"),
            (_, b'h') if is_like_native => error!(StructError, "short format requires {least} <= number <= {most}"),
            (_, b'H') if is_like_native => error!(StructError, "ushort format requires {least} <= number <= {most}"),
            _ => error!(StructError, "'{}' format requires {least} <= number <= {most}", char::from(code)),
        })
    }
}

fn pack_string(code: u8, value: &Value, bytes: &mut [u8]) -> PyResult<()> {
    let wrong = || error!(StructError, "argument for '{}' must be a bytes object", char::from(code));
    let text = Text::from_arg(value)?.filter(|text| !text.is_str()).ok_or_else(wrong)?;
    let (prefix, room) = bytes.split_at_mut(bytes.len().min(usize::from(code == b'p')));
    let count = room.len().min(text.read().len());
    room[..count].copy_from_slice(&text.read()[..count]);
    prefix.fill(count.min(255) as u8);
    Ok(())
}

fn from_half(bits: u16) -> f64 {
    let size = match (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff)) {
        (0x1f, 0.0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        (0, fraction) => ldexp(fraction, -24),
        (exponent, fraction) => ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// None if it is too large.
fn to_half(number: f64) -> Option<u16> {
    let exponent = ((number.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14);
    let size = match number.abs() {
        f64::INFINITY => 0x7c00,
        size if size.is_nan() => 0x7e00,
        // The mantissa's leading one, and any carry, add to the exponent field.
        size => Some(((exponent + 14) << 10) + ldexp(size, 10 - exponent).round_ties_even() as i32)
            .filter(|&size| size < 0x7c00)?,
    };
    Some(size as u16 | u16::from(number.is_sign_negative()) << 15)
}
