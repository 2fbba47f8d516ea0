//! A search in progress through one string, which may find match after match.

use std::ops::Range;

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::bytes::Buffer;
use nilpy_runtime::types::text::{Content, Text};

use super::engine::{Goal, Matcher, Memory, UNSET};
use super::found::Match;
use super::pattern::Pattern;

static SPARE_MEMORY: Global<Cell<Option<Box<Memory>>>> = Global::new(Cell::new(None));

pub fn subject(string: &Value) -> PyResult<Text<'_>> {
    match Text::from_arg(string)? {
        Some(text) => Ok(text),
        None if Buffer::is_supported_by(string) => string.to().map(Text::Buffer),
        None => Err(type_error!("expected string or bytes-like object, got '{}'", string.type_name())),
    }
}

/// A `str` or a `bytes`. A `bytearray` may have shrunk since it was searched.
pub fn excerpt(text: &Text, range: Range<usize>) -> Value {
    match text {
        Text::Str(_) | Text::Bytes(_) => text.slice(range),
        _ => {
            let bytes = text.read();
            bytes[range.start.min(bytes.len())..range.end.min(bytes.len())].into()
        }
    }
}

#[derive(Trace)]
pub struct Search {
    pub pattern: Ref<Pattern>,
    pub string: Value,
    /// Keeps a `bytearray` from being resized.
    _buffer: Option<Buffer>,
    pub window: Range<usize>,
    /// Where to go on, and whether the last match was empty. None once nothing more is found.
    resumption: Cell<Option<(usize, bool)>>,
}

impl Search {
    pub fn new(pattern: Ref<Pattern>, string: &Value, start: isize, end: isize) -> PyResult<Self> {
        let text = subject(string)?;
        match (pattern.source.is_none(), pattern.source.is_a::<Str>(), text.is_str()) {
            (false, true, false) => return Err(type_error!("cannot use a string pattern on a bytes-like object")),
            (false, false, true) => return Err(type_error!("cannot use a bytes pattern on a string-like object")),
            _ => {}
        }
        let length = text.read().units().len();
        let [start, end] = [start, end].map(|bound| length.min(bound.max(0) as usize));
        let buffer = matches!(text, Text::ByteArray(_) | Text::Buffer(_)).then(|| string.to()).transpose()?;
        Ok(Self {
            pattern,
            string: string.clone(),
            _buffer: buffer,
            window: start..end,
            resumption: Some((start, false)).into(),
        })
    }

    /// Gives `then` the next match's range, its marks, and the last group to close.
    #[inline]
    pub fn next<R>(
        &self,
        is_anchored: bool,
        must_reach_end: bool,
        then: impl FnOnce(Range<usize>, &[usize], usize) -> R,
    ) -> PyResult<Option<R>> {
        let mut memory = SPARE_MEMORY.take().unwrap_or_default();
        let (found, marks) = (self.find(is_anchored, must_reach_end, &mut memory)?, 2 * self.pattern.groups);
        let result = found.map(|(start, end)| then(start..end, &memory.registers[..marks], memory.registers[marks]));
        SPARE_MEMORY.set(Some(memory));
        Ok(result)
    }

    fn find(&self, is_anchored: bool, must_reach_end: bool, memory: &mut Memory) -> PyResult<Option<(usize, usize)>> {
        let Some((from, must_advance)) = self.resumption.get() else { return Ok(None) };
        let (text, program, marks) = (subject(&self.string)?, self.pattern.program(), 2 * self.pattern.groups);
        let content = text.read();
        let (goal, is_interruptible) =
            (Goal { is_anchored, must_reach_end, must_advance }, matches!(content, Content::Fixed(_)));
        let bytes = (content.units().width() == 1).then(|| &content[..self.window.end]);
        let found = with_units!(content.units(), units => {
            Matcher { program, text: &units[..self.window.end], bytes, marks, memory, is_interruptible }.search(from, goal)?
        });
        self.resumption.set(found.map(|(start, end)| (end, start == end)));
        Ok(found)
    }

    pub fn next_match(&self, is_anchored: bool, must_reach_end: bool) -> PyResult<Option<Match>> {
        self.next(is_anchored, must_reach_end, |whole, marks, last_group| self.to_match(whole, marks, last_group))
    }

    pub fn to_match(&self, whole: Range<usize>, marks: &[usize], last_group: usize) -> Match {
        Match {
            pattern: self.pattern.clone(),
            string: self.string.clone(),
            window: self.window.clone(),
            marks: [&[whole.start, whole.end], marks].concat(),
            last_group: (last_group != UNSET).then_some(last_group),
        }
    }
}

/// The range between a pair of marks, if both are set.
pub fn span(pair: &[usize]) -> Option<Range<usize>> {
    (!pair.contains(&UNSET)).then(|| pair[0]..pair[1].max(pair[0]))
}

#[class("_sre.SRE_Scanner")]
impl Search {
    fn r#match(&self) -> PyResult<Option<Match>> {
        self.next_match(true, false)
    }

    fn search(&self) -> PyResult<Option<Match>> {
        self.next_match(false, false)
    }

    #[getter]
    fn pattern(&self) -> &Ref<Pattern> {
        &self.pattern
    }
}

/// What `finditer` gives.
pub struct Matches;

#[class("callable_iterator", shares = Search)]
impl Matches {
    fn __next__(this: &Search) -> PyResult<Option<Match>> {
        this.search()
    }
}
