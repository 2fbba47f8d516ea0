//! `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`

use crate::prelude::*;
use crate::unicode;

#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub fill: u32,
    pub align: Option<u8>,
    pub sign: Option<u8>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub width: usize,
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    pub kind: Option<u32>,
    /// What is being formatted, for errors.
    pub subject: &'a Value,
}

impl Default for Spec<'_> {
    fn default() -> Self {
        Self {
            fill: ' '.into(),
            align: None,
            sign: None,
            no_negative_zero: false,
            alternate: false,
            width: 0,
            grouping: None,
            precision: None,
            kind: None,
            subject: Value::none(),
        }
    }
}

struct Reader<'a> {
    text: &'a Str,
    at: usize,
}

impl Reader<'_> {
    #[inline]
    fn peek(&self) -> Option<u32> {
        (self.at < self.text.len()).then(|| self.text.at(self.at))
    }

    #[inline]
    fn take(&mut self, choices: &[u8]) -> Option<u8> {
        let found = u8::try_from(self.peek()?).ok().filter(|next| choices.iter().any(|choice| choice == next))?;
        self.at += 1;
        Some(found)
    }

    fn number(&mut self) -> PyResult<Option<usize>> {
        let mut number = None;
        while let Some(digit) = self.peek().and_then(unicode::decimal) {
            number = Some(push_digit(number.unwrap_or(0), digit)?);
            self.at += 1;
        }
        Ok(number)
    }
}

pub fn push_digit(number: usize, digit: u8) -> PyResult<usize> {
    let longer = (number as isize).checked_mul(10).and_then(|number| number.checked_add(digit.into()));
    longer.map(|number| number as usize).ok_or_else(|| value_error!("Too many decimal digits in format string"))
}

/// A character as a message shows it.
pub fn shown(code_point: u32) -> String {
    if (33..128).contains(&code_point) { char::from(code_point as u8).into() } else { format!("\\x{code_point:x}") }
}

impl<'a> Spec<'a> {
    pub fn parse(text: &Str, subject: &'a Value) -> PyResult<Self> {
        const ALIGNMENTS: &[u8] = b"<>=^";
        let mut reader = Reader { text, at: 1 };
        let mut spec = Self { align: reader.take(ALIGNMENTS), subject, ..Self::default() };
        let has_fill = spec.align.is_some();
        if has_fill {
            spec.fill = text.at(0);
        } else {
            reader.at = 0;
            spec.align = reader.take(ALIGNMENTS);
        }
        spec.sign = reader.take(b" +-");
        spec.no_negative_zero = reader.take(b"z").is_some();
        spec.alternate = reader.take(b"#").is_some();
        if !has_fill && reader.take(b"0").is_some() {
            spec.fill = '0'.into();
            spec.align = spec.align.or((!subject.is_a::<Str>()).then_some(b'='));
        }
        spec.width = reader.number()?.unwrap_or(0);
        spec.grouping = reader.take(b",_");
        if spec.grouping.is_some_and(|first| reader.take(if first == b',' { b"_" } else { b"," }).is_some()) {
            return Err(value_error!("Cannot specify both ',' and '_'."));
        }
        if reader.take(b".").is_some() {
            spec.precision = Some(reader.number()?.ok_or_else(|| value_error!("Format specifier missing precision"))?);
        }
        if reader.at + 1 < text.len() {
            return Err(value_error!("Invalid format specifier '{text}' for object of type '{}'", subject.type_name()));
        }
        spec.kind = reader.peek();
        spec.check_grouping().map(|()| spec)
    }

    fn check_grouping(&self) -> PyResult<()> {
        let Some(separator) = self.grouping.map(char::from) else { return Ok(()) };
        let kind = self.kind.unwrap_or(if self.subject.is_a::<Str>() { 's' } else { 'd' }.into());
        match u8::try_from(kind) {
            Ok(b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') => Ok(()),
            Ok(b'b' | b'o' | b'x' | b'X') if separator == '_' => Ok(()),
            _ => Err(value_error!("Cannot specify '{separator}' with '{}'.", shown(kind))),
        }
    }

    /// The type as a byte: 0 for none, and 255 for any that is not Latin-1.
    pub fn letter(&self) -> u8 {
        self.kind.map_or(0, |kind| u8::try_from(kind).unwrap_or(u8::MAX))
    }

    #[cold]
    pub fn unknown_kind(&self) -> Raised {
        value_error!(
            "Unknown format code '{}' for object of type '{}'",
            shown(self.kind.unwrap_or(0)),
            self.subject.type_name()
        )
    }
}
