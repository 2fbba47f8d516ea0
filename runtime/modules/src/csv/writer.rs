//! Writes records as lines.

use nilpy_runtime::prelude::*;
use nilpy_runtime::types::complex::Complex;

use super::CsvError;
use super::dialect::{Dialect, Quoting};

#[derive(Trace)]
pub struct Writer {
    pub write: Value,
    pub dialect: Ref<Dialect>,
}

impl Dialect {
    #[inline]
    fn is_special(&self, character: u32) -> bool {
        character == self.delimiter
            || [self.quote, self.escape].contains(&Some(character))
            || self.terminator.code_points().any(|it| it == character)
    }

    /// Whether a special character is escaped, rather than protected by quotes.
    fn escapes(&self, character: u32) -> bool {
        self.quoting == Quoting::Never
            || if Some(character) == self.quote { !self.doubles_quotes } else { Some(character) == self.escape }
    }

    fn push_field(&self, line: &mut StrBuilder, text: &Str, must_quote: bool) -> PyResult<()> {
        let quote =
            self.quote.filter(|_| must_quote || text.code_points().any(|it| self.is_special(it) && !self.escapes(it)));
        quote.inspect(|&quote| line.push(quote));
        for character in text.code_points() {
            if self.is_special(character) && self.escapes(character) {
                line.push(self.escape.ok_or_else(|| error!(CsvError, "need to escape, but no escapechar set"))?);
            } else if Some(character) == self.quote {
                line.push(character);
            }
            line.push(character);
        }
        quote.inspect(|&quote| line.push(quote));
        Ok(())
    }
}

#[class("_csv.writer")]
impl Writer {
    fn writerow(&self, row: &Value) -> PyResult {
        if !is_iterable(row) {
            return Err(error!(CsvError, "iterable expected, not {}", row.type_name()));
        }
        let (dialect, mut line, mut count) = (&self.dialect, StrBuilder::with_capacity(128), 0);
        for field in iterate(row)? {
            let field = field?;
            let is_number = || {
                field.is_a::<Complex>()
                    || [Special::Index, Special::Int, Special::Float].iter().any(|&it| field.class().has_special(it))
            };
            let must_quote = dialect.quoting == Quoting::All || dialect.quoting == Quoting::NonNumeric && !is_number();
            let text = field
                .downcast_ref()
                .map_or_else(|| if field.is_none() { Ok(Str::empty()) } else { to_str(&field) }, Ok)?;
            (count > 0).then(|| line.push(dialect.delimiter));
            dialect.push_field(&mut line, &text, must_quote)?;
            count += 1;
        }
        if count > 0 && line.is_empty() {
            if dialect.quoting == Quoting::Never {
                return Err(error!(CsvError, "single empty field record must be quoted"));
            }
            dialect.push_field(&mut line, &Str::empty(), true)?;
        }
        line.push_str(&dialect.terminator);
        call1(&self.write, &line.into())
    }

    fn writerows(&self, rows: &Value) -> PyResult<()> {
        iterate(rows)?.try_for_each(|row| self.writerow(&row?).map(drop))
    }

    #[getter]
    fn dialect(&self) -> &Ref<Dialect> {
        &self.dialect
    }
}
