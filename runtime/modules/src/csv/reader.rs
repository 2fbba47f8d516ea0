//! Parses lines into records.

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::float::to_float_value;

use super::dialect::{Dialect, Quoting};
use super::{CsvError, FIELD_LIMIT};

#[derive(Trace)]
pub struct Reader {
    pub lines: Value,
    pub dialect: Ref<Dialect>,
    pub line_number: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    BeforeRecord,
    BeforeField,
    Plain,
    Escaped,
    /// A plain field that goes on in the next line.
    Continued,
    Quoted,
    EscapedInQuotes,
    AfterQuote,
    AfterRecord,
}

/// What a character means.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    EndOfLine,
    Break,
    Quote,
    Escape,
    Delimiter,
    Other,
}

struct Record<'a> {
    dialect: &'a Dialect,
    state: State,
    fields: Ref<List>,
    field: Vec<u32>,
    is_numeric: bool,
}

impl Record<'_> {
    #[inline]
    fn add(&mut self, character: u32, state: State) -> PyResult<State> {
        if self.field.len() as i64 >= FIELD_LIMIT.get() {
            return Err(error!(CsvError, "field larger than field limit ({})", FIELD_LIMIT.get()));
        }
        self.field.push(character);
        Ok(state)
    }

    fn end_field(&mut self, state: State) -> PyResult<State> {
        let text = Value::from(Str::from_units(&self.field));
        self.fields.push(if std::mem::take(&mut self.is_numeric) { to_float_value(&text)? } else { text });
        self.field.clear();
        Ok(state)
    }

    #[inline]
    fn token(&self, character: u32) -> Token {
        let (dialect, sees_quotes) = (self.dialect, !matches!(self.state, State::Plain | State::Continued));
        match character {
            0x0a | 0x0d => Token::Break,
            _ if sees_quotes && Some(character) == dialect.quote && dialect.quoting != Quoting::Never => Token::Quote,
            _ if Some(character) == dialect.escape && self.state != State::AfterQuote => Token::Escape,
            _ if character == dialect.delimiter => Token::Delimiter,
            _ => Token::Other,
        }
    }

    #[inline]
    fn feed(&mut self, token: Token, character: u32) -> PyResult<()> {
        use State::*;
        let dialect = self.dialect;
        self.state = match (self.state, token) {
            (BeforeRecord | AfterRecord, Token::EndOfLine) => BeforeRecord,
            (BeforeRecord | AfterRecord, Token::Break) => AfterRecord,
            (AfterRecord, _) => {
                return Err(error!(
                    CsvError,
                    "new-line character seen in unquoted field - do you need to open the file in universal-newline mode?"
                ));
            }
            (Escaped, Token::Break) => self.add(character, Continued)?,
            (Escaped, _) => self.add(character, Plain)?,
            (EscapedInQuotes, _) => self.add(character, Quoted)?,
            (state @ (Quoted | Continued), Token::EndOfLine) => state,
            (Quoted, Token::Escape) => EscapedInQuotes,
            (Quoted, Token::Quote) if dialect.doubles_quotes => AfterQuote,
            (Quoted, Token::Quote) => Plain,
            (Quoted, _) | (AfterQuote, Token::Quote) => self.add(character, Quoted)?,
            (_, Token::EndOfLine) => self.end_field(BeforeRecord)?,
            (_, Token::Break) => self.end_field(AfterRecord)?,
            (_, Token::Quote) => Quoted,
            (_, Token::Escape) => Escaped,
            (BeforeRecord | BeforeField, _) if character == 0x20 && dialect.skips_initial_space => BeforeField,
            (_, Token::Delimiter) => self.end_field(BeforeField)?,
            (AfterQuote, _) if dialect.is_strict => {
                let [delimiter, quote] =
                    [dialect.delimiter, dialect.quote.unwrap_or_default()].map(Str::from_code_point);
                return Err(error!(CsvError, "'{delimiter}' expected after '{quote}'"));
            }
            (Continued, _) => self.add(character, Continued)?,
            (state, _) => {
                self.is_numeric |=
                    matches!(state, BeforeRecord | BeforeField) && dialect.quoting == Quoting::NonNumeric;
                self.add(character, Plain)?
            }
        };
        Ok(())
    }
}

#[class("_csv.reader")]
impl Reader {
    fn __next__(&self) -> PyResult<Option<Ref<List>>> {
        let mut record = Record {
            dialect: &self.dialect,
            state: State::BeforeRecord,
            fields: List::new(),
            field: Vec::with_capacity(64),
            is_numeric: false,
        };
        while let Some(line) = next(&self.lines)? {
            let wrong = || {
                error!(
                    CsvError,
                    "iterator should return strings, not {} (the file should be opened in text mode)",
                    line.type_name()
                )
            };
            let line: &Str = line.downcast().ok_or_else(wrong)?;
            self.line_number.update(|number| number + 1);
            for character in line.units().iter() {
                match record.token(character) {
                    Token::Other if matches!(record.state, State::Plain | State::Quoted) => {
                        _ = record.add(character, record.state)?
                    }
                    token => record.feed(token, character)?,
                }
            }
            record.feed(Token::EndOfLine, '\n'.into())?;
            if record.state == State::BeforeRecord {
                return Ok(Some(record.fields));
            }
        }
        match !record.field.is_empty() || record.state == State::Quoted {
            true if self.dialect.is_strict => Err(error!(CsvError, "unexpected end of data")),
            true => record.end_field(State::BeforeRecord).map(|_| Some(record.fields)),
            false => Ok(None),
        }
    }

    #[getter]
    fn dialect(&self) -> &Ref<Dialect> {
        &self.dialect
    }

    #[getter]
    fn line_num(&self) -> usize {
        self.line_number.get()
    }
}
