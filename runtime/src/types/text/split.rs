//! The shared methods that cut text apart.

use super::Text;
use super::operations::Side;
use super::search::Searcher;
use crate::core::Units;
use crate::prelude::*;
use crate::unicode::Property;

impl Text<'_> {
    pub fn split(&self, side: Side, separator: Option<&Value>, most: isize) -> PyResult<Ref<List>> {
        let (pieces, most) = (List::new(), usize::try_from(most).unwrap_or(usize::MAX));
        match separator {
            Some(separator) => {
                self.split_at(side, &self.argument(separator, "must be str or None, not ")?, most, &pieces)?
            }
            None if side == Side::Left => self.split_words(most, &pieces),
            None => self.split_words_backwards(most, &pieces),
        }
        if side == Side::Right {
            pieces.reverse();
        }
        Ok(pieces)
    }

    fn split_at(&self, side: Side, separator: &Self, most: usize, pieces: &List) -> PyResult<()> {
        let (content, separator) = (self.read(), separator.read());
        let (searcher, length) =
            (Searcher::new(content.units(), separator.units()), separator_length(separator.units())?);
        let mut rest = 0..content.units().len();
        if let (Side::Left, usize::MAX, Units::One(bytes), Units::One(&[wanted])) =
            (side, most, content.units(), separator.units())
        {
            // Counting is vectorised, and so is cheaper than growing the list.
            pieces.reserve(bytes.iter().filter(|&&byte| byte == wanted).count() + 1)?;
            for piece in bytes.split(|&byte| byte == wanted) {
                pieces.push(self.slice(rest.start..rest.start + piece.len()));
                rest.start += piece.len() + 1;
            }
            return Ok(());
        }
        for _ in 0..most {
            if side == Side::Left {
                let Some(found) = searcher.first(rest.clone()) else { break };
                pieces.push(self.slice(std::mem::replace(&mut rest.start, found + length)..found));
            } else {
                let Some(found) = searcher.last(rest.clone()) else { break };
                pieces.push(self.slice(found + length..std::mem::replace(&mut rest.end, found)));
            }
        }
        pieces.push(self.slice(rest));
        Ok(())
    }

    fn split_words(&self, most: usize, pieces: &List) {
        let content = self.read();
        let (units, length, mut end) = (content.units(), content.units().len(), 0);
        if let (Units::One(bytes), usize::MAX) = (units, most) {
            // Few characters need the table to tell that they are not spaces.
            for word in bytes.split(|&byte| !byte.is_ascii_graphic() && self.has(byte.into(), Property::Space)) {
                if !word.is_empty() {
                    pieces.push(self.slice(end..end + word.len()));
                }
                end += word.len() + 1;
            }
            return;
        }
        while let Some(start) = units.position(end..length, |unit| !self.has(unit, Property::Space)) {
            let space =
                (pieces.len() < most).then(|| units.position(start..length, |unit| self.has(unit, Property::Space)));
            end = space.flatten().unwrap_or(length);
            pieces.push(self.slice(start..end));
        }
    }

    fn split_words_backwards(&self, most: usize, pieces: &List) {
        let content = self.read();
        let (units, mut start) = (content.units(), content.units().len());
        while let Some(last) = units.last_position(0..start, |unit| !self.has(unit, Property::Space)) {
            let space =
                (pieces.len() < most).then(|| units.last_position(0..last, |unit| self.has(unit, Property::Space)));
            start = space.flatten().map_or(0, |space| space + 1);
            pieces.push(self.slice(start..last + 1));
        }
    }

    pub fn lines(&self, keep_ends: bool) -> Ref<List> {
        let (content, lines, mut start) = (self.read(), List::new(), 0);
        let (units, length) = (content.units(), content.units().len());
        let is_break = |unit| {
            matches!(unit, 0x0a | 0x0d)
                || self.is_str() && matches!(unit, 0x0b | 0x0c | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029)
        };
        while start < length {
            let end =
                units.position(start..length, |unit| !(0x20..0x85).contains(&unit) && is_break(unit)).unwrap_or(length);
            let is_pair = end + 1 < length && units.at(end) == 0x0d && units.at(end + 1) == 0x0a;
            let next = length.min(end + 1 + usize::from(is_pair));
            lines.push(self.slice(start..if keep_ends { next } else { end }));
            start = next;
        }
        lines
    }

    pub fn partition(&self, side: Side, separator: &Value) -> PyResult {
        let text = self.argument(separator, "must be str, not ")?;
        let (content, needle) = (self.read(), text.read());
        let (searcher, size) = (Searcher::new(content.units(), needle.units()), separator_length(needle.units())?);
        let length = content.units().len();
        let (start, end) = match if side == Side::Left { searcher.first(0..length) } else { searcher.last(0..length) } {
            Some(found) => (found, found + size),
            None if side == Side::Left => (length, length),
            None => (0, 0),
        };
        let middle =
            if start == end || matches!(self, Self::ByteArray(_)) { self.slice(start..end) } else { separator.clone() };
        Ok(tuple![self.slice(0..start), middle, self.slice(end..length)])
    }

    /// From one side, or else from both.
    pub fn strip(&self, side: Option<Side>, characters: Option<&Value>) -> PyResult {
        let Some(characters) = characters else { return Ok(self.keep(side, |unit| !self.has(unit, Property::Space))) };
        if self.is_str() && !characters.is_a::<Str>() {
            let prefix = side.map_or("", |side| if side == Side::Left { "l" } else { "r" });
            return Err(type_error!("{prefix}strip arg must be None or str"));
        }
        let characters = self.argument(characters, "")?;
        let characters = characters.read();
        Ok(self.keep(side, |unit| characters.units().iter().all(|other| other != unit)))
    }

    #[inline]
    fn keep(&self, side: Option<Side>, is_kept: impl Fn(u32) -> bool) -> Value {
        let content = self.read();
        let (units, mut kept) = (content.units(), 0..content.units().len());
        if side != Some(Side::Right) {
            kept.start = units.position(kept.clone(), &is_kept).unwrap_or(kept.end);
        }
        if side != Some(Side::Left) {
            kept.end = units.last_position(kept.clone(), &is_kept).map_or(kept.start, |last| last + 1);
        }
        self.slice(kept)
    }
}

fn separator_length(separator: Units) -> PyResult<usize> {
    if separator.is_empty() { Err(value_error!("empty separator")) } else { Ok(separator.len()) }
}
