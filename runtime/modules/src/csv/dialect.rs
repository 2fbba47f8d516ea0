//! The settings of a reader or a writer.

use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;

use super::Csv;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
}

#[derive(Trace)]
pub struct Dialect {
    pub delimiter: u32,
    pub quote: Option<u32>,
    pub escape: Option<u32>,
    pub doubles_quotes: bool,
    pub skips_initial_space: bool,
    pub is_strict: bool,
    pub terminator: Ref<Str>,
    pub quoting: Quoting,
}

fn character(name: &str, value: &Value, may_be_none: bool) -> PyResult<Option<u32>> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Ok(Some(text.at(0))),
        Some(_) => Err(type_error!("\"{name}\" must be a 1-character string")),
        None if may_be_none && value.is_none() => Ok(None),
        None => Err(type_error!(
            "\"{name}\" must be string{}, not {}",
            if may_be_none { " or None" } else { "" },
            value.type_name()
        )),
    }
}

#[class("_csv.Dialect", subclassable)]
impl Dialect {
    fn __new__(
        #[named] dialect: Option<Value>,
        delimiter: Option<Value>,
        doublequote: Option<Value>,
        escapechar: Option<Value>,
        lineterminator: Option<Value>,
        quotechar: Option<Value>,
        quoting: Option<Value>,
        skipinitialspace: Option<Value>,
        strict: Option<Value>,
    ) -> PyResult<Self> {
        let base =
            dialect.map(|base| if base.is_a::<Str>() { Csv::get_dialect(&base) } else { Ok(base) }).transpose()?;
        let option = |given: Option<Value>, name: &Str, default: Value| -> PyResult {
            let inherited = base
                .as_ref()
                .filter(|_| given.is_none())
                .map(|base| get_attr(base, name).catch::<Exception>())
                .transpose()?;
            Ok(given.or(inherited.flatten()).unwrap_or(default))
        };
        let quote = character("quotechar", &option(quotechar, name!("quotechar"), "\"".into())?, true)?;
        let quoting = option(
            quoting,
            name!("quoting"),
            (if quote.is_some() { Quoting::Minimal } else { Quoting::Never } as i64).into(),
        )?;
        let dialect = Self {
            delimiter: character("delimiter", &option(delimiter, name!("delimiter"), ",".into())?, false)?
                .unwrap_or_default(),
            doubles_quotes: truth(&option(doublequote, name!("doublequote"), true.into())?)?,
            escape: character("escapechar", &option(escapechar, name!("escapechar"), Value::NONE)?, true)?,
            terminator: option(lineterminator, name!("lineterminator"), "\r\n".into())?
                .downcast_ref()
                .ok_or_else(|| type_error!("\"lineterminator\" must be a string"))?,
            quote,
            quoting: match quoting.view() {
                View::Int(number @ 0..4) => {
                    [Quoting::Minimal, Quoting::All, Quoting::NonNumeric, Quoting::Never][number as usize]
                }
                View::Int(_) => return Err(type_error!("bad \"quoting\" value")),
                _ => return Err(type_error!("\"quoting\" must be an integer")),
            },
            skips_initial_space: truth(&option(skipinitialspace, name!("skipinitialspace"), false.into())?)?,
            is_strict: truth(&option(strict, name!("strict"), false.into())?)?,
        };
        if quote.is_none() && dialect.quoting != Quoting::Never {
            Err(type_error!("quotechar must be set if quoting enabled"))
        } else {
            Ok(dialect)
        }
    }

    #[alias("__reduce_ex__")]
    fn __reduce__(this: &Value, _: &[Value]) -> PyResult {
        Err(type_error!("cannot pickle '{}' instances", this.class().name()))
    }

    #[getter]
    fn delimiter(&self) -> Ref<Str> {
        Str::from_code_point(self.delimiter)
    }

    #[getter]
    fn quotechar(&self) -> Option<Ref<Str>> {
        self.quote.map(Str::from_code_point)
    }

    #[getter]
    fn escapechar(&self) -> Option<Ref<Str>> {
        self.escape.map(Str::from_code_point)
    }

    #[getter]
    fn lineterminator(&self) -> &Ref<Str> {
        &self.terminator
    }

    #[getter]
    fn quoting(&self) -> i64 {
        self.quoting as i64
    }

    #[getter]
    fn doublequote(&self) -> bool {
        self.doubles_quotes
    }

    #[getter]
    fn skipinitialspace(&self) -> bool {
        self.skips_initial_space
    }

    #[getter]
    fn strict(&self) -> bool {
        self.is_strict
    }
}
