//! The shared methods that build new text.

use super::Text;
use super::operations::Side;
use super::search::Searcher;
use crate::core::Units;
use crate::exceptions::TypeError;
use crate::prelude::*;
use crate::types::bytes::Buffer;
use crate::unicode::{self, Case, Property};

/// How a method chooses each letter's case.
#[derive(Clone, Copy, PartialEq)]
pub enum Recasing {
    All(Case),
    Swap,
    Capitalize,
    Title,
}

impl Text<'_> {
    pub fn replace(&self, old: &Value, new: &Value, most: isize) -> PyResult {
        let old = self.argument(old, "replace() argument 1 must be str, not ")?;
        let new = self.argument(new, "replace() argument 2 must be str, not ")?;
        let (content, old, new) = (self.read(), old.read(), new.read());
        let (units, length) = (content.units(), content.units().len());
        let searcher = Searcher::new(units, old.units());
        let mut matches = searcher.all(0..length).take(usize::try_from(most).unwrap_or(usize::MAX)).peekable();
        if matches.peek().is_none() {
            return Ok(self.whole());
        }
        if let (Units::One(bytes), Units::One(&[old]), Units::One(&[new]), ..0) =
            (units, old.units(), new.units(), most)
        {
            return Ok(self.like(&bytes.iter().map(|&byte| if byte == old { new } else { byte }).collect::<Vec<_>>()));
        }
        let (mut output, mut copied) = (StrBuilder::with_capacity(length + new.len()), 0);
        for found in matches {
            output.reserve(found - copied + new.len())?;
            output.push_all(units.slice(copied..found));
            output.push_all(new.units());
            copied = found + old.units().len();
        }
        output.push_all(units.slice(copied..length));
        Ok(self.finish(output))
    }

    pub fn join(&self, iterable: &Value) -> PyResult {
        if let (Self::Str(separator), View::List(list)) = (self, iterable.view())
            && let Some(joined) = list.join_strings(separator)
        {
            return joined.map(Value::from);
        }
        let items = match iterable.tag() {
            Tag::List | Tag::Tuple => collect(iterable)?,
            _ => {
                let iterator =
                    iter(iterable).catch::<TypeError>()?.ok_or_else(|| type_error!("can only join an iterable"))?;
                return self.join(&to_list(&iterator)?.into());
            }
        };
        let wrong =
            |at: usize, wanted| type_error!("sequence item {at}: expected {wanted}, {} found", items[at].type_name());
        if let Self::Str(separator) = *self {
            if let Some(at) = items.iter().position(|item| !item.is_a::<Str>()) {
                return Err(wrong(at, "str instance"));
            }
            let pieces = items.iter().filter_map(Value::downcast::<Str>);
            return Ok(match &items[..] {
                [] => Str::empty().into(),
                [only] => only.base().clone(),
                _ => Str::concat_with(Some(separator), pieces)?.into(),
            });
        }
        let (separator, mut output) = (self.read(), StrBuilder::new());
        for (at, item) in items.iter().enumerate() {
            let item = item.to::<Buffer>().map_err(|Raised| wrong(at, "a bytes-like object"))?;
            output.reserve(separator.len() + item.len())?;
            output.push_latin1(if at == 0 { &[] } else { &separator });
            output.push_latin1(&item.read());
        }
        Ok(self.finish(output))
    }

    fn fill(&self, method: &str, fill: &Value) -> PyResult<u32> {
        match (Text::from_arg(fill)?.filter(|fill| fill.is_str() == self.is_str()), self.is_str()) {
            (Some(fill), _) if fill.read().units().len() == 1 => Ok(fill.read().units().at(0)),
            (Some(_), true) => Err(type_error!("The fill character must be exactly one character long")),
            (None, true) => {
                Err(type_error!("The fill character must be a unicode character, not {}", fill.type_name()))
            }
            (_, false) => {
                Err(type_error!("{method}() argument 2 must be a byte string of length 1, not {}", fill.type_name()))
            }
        }
    }

    /// Moves the text to one side, or else to the centre.
    pub fn justify(&self, method: &str, side: Option<Side>, width: isize, fill: Option<&Value>) -> PyResult {
        let fill = fill.map_or(Ok(' '.into()), |fill| self.fill(method, fill))?;
        let (content, width) = (self.read(), width.max(0) as usize);
        let padding = width.saturating_sub(content.units().len());
        let before = match side {
            _ if padding == 0 => return Ok(self.whole()),
            Some(Side::Left) => 0,
            Some(Side::Right) => padding,
            None => padding / 2 + (padding & width & 1),
        };
        let mut output = StrBuilder::new();
        output.reserve(width)?;
        output.push_repeated(fill, before)?;
        output.push_all(content.units());
        output.push_repeated(fill, padding - before)?;
        Ok(self.finish(output))
    }

    pub fn pad_with_zeros(&self, width: isize) -> PyResult {
        let (content, mut output) = (self.read(), StrBuilder::new());
        let (units, length) = (content.units(), content.units().len());
        let sign = usize::from(length > 0 && ['+', '-'].map(u32::from).contains(&units.at(0)));
        output.push_all(units.slice(0..sign));
        output.push_repeated('0'.into(), (width.max(0) as usize).saturating_sub(length))?;
        output.push_all(units.slice(sign..length));
        Ok(self.finish(output))
    }

    pub fn expand_tabs(&self, size: i32) -> PyResult {
        let (mut output, mut line_start, size) = (StrBuilder::new(), 0, size.max(0) as usize);
        for unit in self.read().units().iter() {
            match unit {
                0x09 => output.push_repeated(
                    ' '.into(),
                    (output.len() - line_start).checked_rem(size).map_or(0, |used| size - used),
                )?,
                _ => output.push(unit),
            }
            if matches!(unit, 0x0a | 0x0d) {
                line_start = output.len();
            }
        }
        Ok(self.finish(output))
    }

    pub fn recase(&self, recasing: Recasing) -> Value {
        match (self, recasing) {
            (Self::Str(text), Recasing::All(Case::Upper))
                if let Some(upper) = text.map_ascii(u8::to_ascii_uppercase) =>
            {
                return upper.into();
            }
            (Self::Str(text), Recasing::All(Case::Lower))
                if let Some(lower) = text.map_ascii(u8::to_ascii_lowercase) =>
            {
                return lower.into();
            }
            _ => {}
        }
        let content = self.read();
        let (units, is_ascii) = (content.units(), !matches!(self, Self::Str(string) if !string.is_ascii()));
        match recasing {
            Recasing::All(Case::Upper) if is_ascii => return self.like(&content.to_ascii_uppercase()),
            Recasing::All(_) if is_ascii => return self.like(&content.to_ascii_lowercase()),
            _ => {}
        }
        let mut output = StrBuilder::with_capacity(units.len());
        for (at, unit) in units.iter().enumerate() {
            let case = match recasing {
                _ if is_ascii && unit >= 0x80 => None,
                Recasing::All(case) => Some(case),
                Recasing::Swap if self.has(unit, Property::Upper) => Some(Case::Lower),
                Recasing::Swap => self.has(unit, Property::Lower).then_some(Case::Upper),
                _ if at == 0 => Some(Case::Title),
                Recasing::Title if !self.has(units.at(at - 1), Property::Cased) => Some(Case::Title),
                Recasing::Title | Recasing::Capitalize => Some(Case::Lower),
            };
            match case {
                Some(Case::Lower) if unit == 'Σ'.into() && ends_word(units, at) => output.push('ς'),
                Some(Case::Upper | Case::Title) if unit < 0x80 => output.push((unit as u8).to_ascii_uppercase()),
                Some(_) if unit < 0x80 => output.push((unit as u8).to_ascii_lowercase()),
                Some(case) => unicode::in_case(unit, case).for_each(|mapped| output.push(mapped)),
                None => output.push(unit),
            }
        }
        self.finish(output)
    }
}

/// Unicode's condition for a final sigma.
fn ends_word(units: Units, at: usize) -> bool {
    let counts = |unit| !unicode::has(unit, Property::CaseIgnorable);
    let is_cased = |found: Option<usize>| found.is_some_and(|found| unicode::has(units.at(found), Property::Cased));
    is_cased(units.last_position(0..at, counts)) && !is_cased(units.position(at + 1..units.len(), counts))
}
