//! `template % arguments`, for `str` and for bytes.

use super::Spec;
use super::number::{Numeral, radix_of, with_digits};
use crate::core::Units;
use crate::exceptions::TypeError;
use crate::prelude::*;
use crate::types::bytes::{Buffer, call_bytes_method};
use crate::types::int;

/// For bytes, each code point of the template and of the result is a byte.
pub fn format(template: Units, is_bytes: bool, arguments: &Value) -> PyResult<StrBuilder> {
    let tuple = arguments.downcast::<Tuple>();
    let is_text = arguments.is_a::<Str>() || is_bytes && matches!(arguments.base().tag(), Tag::Bytes | Tag::ByteArray);
    let is_mapping = tuple.is_none() && !is_text && arguments.class().has_special(Special::GetItem);
    let mut formatter = Formatter {
        template,
        at: 0,
        is_bytes,
        unused: tuple.map_or(std::slice::from_ref(arguments), |tuple| tuple),
        looked_up: None,
        mapping: is_mapping.then_some(arguments),
        output: StrBuilder::with_capacity(template.len() + 32),
    };
    while formatter.copy_literal() {
        formatter.directive()?;
    }
    if !formatter.unused.is_empty() && !is_mapping {
        return Err(type_error!(
            "not all arguments converted during {} formatting",
            if is_bytes { "bytes" } else { "string" }
        ));
    }
    Ok(formatter.output)
}

struct Formatter<'a> {
    template: Units<'a>,
    at: usize,
    is_bytes: bool,
    unused: &'a [Value],
    /// What the directive's key gave.
    looked_up: Option<Value>,
    mapping: Option<&'a Value>,
    output: StrBuilder,
}

impl Formatter<'_> {
    #[inline(always)]
    fn peek(&self) -> Option<u32> {
        (self.at < self.template.len()).then(|| self.template.at(self.at))
    }

    #[inline(always)]
    fn take(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let found = u8::try_from(self.peek()?).ok().filter(|&next| is_wanted(next))?;
        self.at += 1;
        Some(found)
    }

    #[inline(always)]
    fn skip(&mut self, wanted: u8) -> bool {
        self.take(|next| next == wanted).is_some()
    }

    /// Returns whether a `%` follows.
    fn copy_literal(&mut self) -> bool {
        let end = self
            .template
            .position(self.at..self.template.len(), |unit| unit == '%'.into())
            .unwrap_or(self.template.len());
        self.output.push_all(self.template.slice(self.at..end));
        self.at = end;
        self.skip(b'%')
    }

    fn argument(&mut self) -> PyResult {
        let next = self.looked_up.take().or_else(|| self.unused.split_off_first().cloned());
        next.ok_or_else(|| type_error!("not enough arguments for format string"))
    }

    fn look_up_key(&mut self) -> PyResult<()> {
        let mapping = self.mapping.ok_or_else(|| type_error!("format requires a mapping"))?;
        let (start, mut depth) = (self.at, 1);
        while depth > 0 {
            let next = self.peek().ok_or_else(|| value_error!("incomplete format key"))?;
            depth += i32::from(next == '('.into()) - i32::from(next == ')'.into());
            self.at += 1;
        }
        let key: Value = match self.template.slice(start..self.at - 1) {
            Units::One(bytes) if self.is_bytes => bytes.into(),
            units => with_units!(units, units => Str::from_units(units).into()),
        };
        (self.unused, self.looked_up) = (&[], Some(get_item(mapping, &key)?));
        Ok(())
    }

    /// A width or a precision, which `convert` makes from the argument of a `*`.
    fn size(&mut self, what: &str, most: isize, convert: impl FnOnce(&Value) -> PyResult<isize>) -> PyResult<isize> {
        if self.skip(b'*') {
            let size = self.argument()?;
            return if size.is_int() { convert(&size) } else { Err(type_error!("* wants int")) };
        }
        let mut size: isize = 0;
        while let Some(digit) = self.take(|next| next.is_ascii_digit()) {
            let longer = size.checked_mul(10).and_then(|size| size.checked_add((digit - b'0').into()));
            size = longer.filter(|&size| size <= most).ok_or_else(|| value_error!("{what} too big"))?;
        }
        Ok(size)
    }

    fn directive(&mut self) -> PyResult<()> {
        if self.skip(b'%') {
            self.output.push(b'%');
            return Ok(());
        }
        let is_plain = match (self.peek().and_then(char::from_u32), self.unused.first().map(Value::tag)) {
            (Some('s'), Some(Tag::Str | Tag::Int | Tag::Float)) => !self.is_bytes,
            (letter, tag) => letter == Some('d') && tag == Some(Tag::Int),
        };
        if is_plain && let Some(argument) = self.unused.split_off_first() {
            self.at += 1;
            return self.output.push_formatted(argument, None);
        }
        if self.skip(b'(') {
            self.look_up_key()?;
        }
        let (mut spec, mut is_left, mut has_zeros) = (Spec::default(), false, false);
        while let Some(flag) = self.take(|next| matches!(next, b'-' | b'+' | b' ' | b'#' | b'0')) {
            match flag {
                b'-' => is_left = true,
                b'#' => spec.alternate = true,
                b'0' => has_zeros = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        let width = self.size("width", isize::MAX, |size| size.to())?;
        (spec.width, spec.align) = (width.unsigned_abs(), Some(if is_left || width < 0 { b'<' } else { b'>' }));
        if self.skip(b'.') {
            let what = if self.is_bytes { "prec" } else { "precision" };
            spec.precision =
                Some(self.size(what, i32::MAX as isize, |size| Ok(size.to::<i32>()? as isize))?.max(0) as usize);
        }
        self.take(|next| matches!(next, b'h' | b'l' | b'L'));
        let kind = self.peek().ok_or_else(|| value_error!("incomplete format"))?;
        (spec.kind, self.at) = (Some(kind), self.at + 1);

        let argument = self.argument()?;
        let numeric = if has_zeros && spec.align == Some(b'>') {
            Spec { fill: '0'.into(), align: Some(b'='), ..spec }
        } else {
            spec
        };
        match spec.letter() {
            b's' | b'b' if self.is_bytes => self.bytes(&argument, &spec),
            b's' => self.text(to_str(&argument)?.units(), &spec),
            b'r' if !self.is_bytes => self.text(repr(&argument)?.units(), &spec),
            b'r' | b'a' => self.text(ascii(&argument)?.units(), &spec),
            b'c' => self.text(Units::Four(&[self.character(&argument)?]), &Spec { precision: None, ..spec }),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => self.integer(&argument, &numeric),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match to_float(&argument) {
                Err(Raised) if self.is_bytes => {
                    Err(type_error!("float argument required, not {}", argument.type_name()))
                }
                number => self.output.push_float(number?, &numeric),
            },
            _ => {
                let shown = if self.is_bytes || (31..127).contains(&kind) { char::from(kind as u8) } else { '?' };
                Err(value_error!("unsupported format character '{shown}' ({kind:#x}) at index {}", self.at - 1))
            }
        }
    }

    fn text(&mut self, units: Units, spec: &Spec) -> PyResult<()> {
        let length = units.len().min(spec.precision.unwrap_or(usize::MAX));
        self.output.push_aligned(spec, b'>', length, |output| output.push_all(units.slice(0..length)))
    }

    fn bytes(&mut self, argument: &Value, spec: &Spec) -> PyResult<()> {
        let is_plain = matches!(argument.base().tag(), Tag::Bytes | Tag::ByteArray);
        let converted = if is_plain { None } else { call_bytes_method(argument)? };
        let argument = converted.as_ref().unwrap_or(argument);
        if !Buffer::is_supported_by(argument) {
            let name = argument.type_name();
            return Err(type_error!(
                "%b requires a bytes-like object, or an object that implements __bytes__, not '{name}'"
            ));
        }
        self.text(Units::One(&Buffer::copy_of(argument)?), spec)
    }

    fn character(&self, argument: &Value) -> PyResult<u32> {
        let (limit, range, wanted) = match self.is_bytes {
            true => (0x100, "256", "an integer in range(256) or a single byte"),
            false => (0x11_0000, "0x110000", "int or char"),
        };
        let code_point = match argument.base().view() {
            View::Str(string) if !self.is_bytes && string.len() == 1 => string.at(0).into(),
            View::Bytes(bytes) if self.is_bytes && bytes.len() == 1 => bytes[0].into(),
            View::ByteArray(bytes) if self.is_bytes && bytes.len() == 1 => bytes.borrow()[0].into(),
            _ => to_clamped(argument).catch::<TypeError>()?.ok_or_else(|| type_error!("%c requires {wanted}"))?,
        };
        if (0..limit).contains(&code_point) {
            Ok(code_point as u32)
        } else {
            Err(overflow_error!("%c arg not in range({range})"))
        }
    }

    fn integer(&mut self, argument: &Value, spec: &Spec) -> PyResult<()> {
        let (radix, prefix) = radix_of(spec.letter()).unwrap_or((10, ""));
        let is_number = |class: &Class| class.has_special(Special::Int) || class.has_special(Special::Index);
        let converted = match radix {
            10 if !argument.is_int() && is_number(argument.class()) => int::to_int(argument),
            _ => index(argument),
        };
        let integer = converted.catch::<TypeError>()?.ok_or_else(|| {
            let letter = if self.is_bytes && spec.letter() == b'i' { 'd' } else { spec.letter().into() };
            let wanted = if radix == 10 { "a real number" } else { "an integer" };
            type_error!("%{letter} format: {wanted} is required, not {}", argument.type_name())
        })?;
        if spec.precision.is_some_and(|precision| precision > i32::MAX as usize - 3) {
            return Err(overflow_error!("precision too large"));
        }
        with_digits(&integer, spec.letter(), radix, |negative, digits| {
            let padded = spec.precision.map(|precision| "0".repeat(precision.saturating_sub(digits.len())) + digits);
            let (prefix, digits) = (if spec.alternate { prefix } else { "" }, padded.as_deref().unwrap_or(digits));
            self.output.push_numeral(&Numeral { negative, prefix, digits, rest: "" }, spec)
        })
    }
}
