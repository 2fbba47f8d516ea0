//! What is wrong with a source, and where.

use std::fmt;

use rustpython_parser::ast::Ranged;
use rustpython_parser::text_size::{TextRange, TextSize};

use crate::Source;

/// The exception that CPython would raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    SyntaxError,
    IndentationError,
    TabError,
    RecursionError,
}

/// Lines and columns count from 1, columns in characters. The end is exclusive.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub message: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// The source line, without its line break.
    pub text: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// An error that knows only its byte offsets.
#[derive(Debug)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    pub message: String,
    pub range: TextRange,
    /// Found after parsing, although CPython's parser finds it.
    pub is_grammatical: bool,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    pub fn new(range: TextRange, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::SyntaxError, message: message.into(), range, is_grammatical: false }
    }

    pub fn at(offset: TextSize, message: impl Into<String>) -> Self {
        Self::new(TextRange::empty(offset), message)
    }

    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn grammatical(self) -> Self {
        Self { is_grammatical: true, ..self }
    }

    pub fn locate(self, source: &Source) -> SyntaxError {
        let (line, column) = source.line_and_column(self.range.start());
        let (end_line, end_column) = source.line_and_column(self.range.end());
        let text = source.line(line).to_owned();
        SyntaxError { kind: self.kind, message: self.message, line, column, end_line, end_column, text }
    }
}

pub(crate) fn fail<T>(node: &impl Ranged, message: impl Into<String>) -> Result<T> {
    Err(Fault::new(node.range(), message))
}
