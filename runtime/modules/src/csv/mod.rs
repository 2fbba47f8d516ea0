//! `_csv`.

mod dialect;
mod reader;
mod writer;

use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::Exception;
use nilpy_runtime::prelude::*;

use self::dialect::Dialect;
use self::reader::Reader;
use self::writer::Writer;

declare_exceptions! { Exception => CsvError "_csv.Error"; }

static FIELD_LIMIT: Global<Cell<i64>> = Global::new(Cell::new(128 << 10));
static DIALECTS: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));

fn make_dialect(options: Args) -> PyResult<Ref<Dialect>> {
    if options.positional().len() > 1 {
        return Err(type_error!("expected at most 2 arguments, got {}", options.positional().len() + 1));
    }
    call_with(&Dialect::class().as_value(), options)?.to()
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    ["QUOTE_MINIMAL", "QUOTE_ALL", "QUOTE_NONNUMERIC", "QUOTE_NONE"]
        .into_iter()
        .zip(0..)
        .for_each(|(name, number)| dict.define(name, number));
    dict.define("__version__", "1.0");
    Ok(())
}

pub struct Csv;

#[module("_csv", classes(CsvError, Dialect), init = define_constants)]
impl Csv {
    fn reader(iterable: &Value, options: Args) -> PyResult<Reader> {
        Ok(Reader { lines: iter(iterable)?, dialect: make_dialect(options)?, line_number: 0.into() })
    }

    fn writer(file: &Value, options: Args) -> PyResult<Writer> {
        let write = get_optional_attr(file, name!("write"))?.filter(is_callable);
        Ok(Writer {
            write: write.ok_or_else(|| type_error!("argument 1 must have a \"write\" method"))?,
            dialect: make_dialect(options)?,
        })
    }

    fn register_dialect(name: &Value, options: Args) -> PyResult<()> {
        if !name.is_a::<Str>() {
            return Err(type_error!("dialect name must be a string"));
        }
        Self::_dialects().set(name, make_dialect(options)?.into())
    }

    fn unregister_dialect(#[named] name: &Value) -> PyResult<()> {
        Self::_dialects().remove(name)?.map(drop).ok_or_else(|| error!(CsvError, "unknown dialect"))
    }

    fn get_dialect(#[named] name: &Value) -> PyResult {
        Self::_dialects().get(name)?.ok_or_else(|| error!(CsvError, "unknown dialect"))
    }

    fn list_dialects() -> Ref<List> {
        Self::_dialects().keys().collect()
    }

    fn field_size_limit(#[named] new_limit: Option<&Value>) -> PyResult<i64> {
        match new_limit {
            Some(limit) if limit.tag() != Tag::Int => Err(type_error!("limit must be an integer")),
            _ => Ok(FIELD_LIMIT.replace(new_limit.and_then(Value::as_i64).unwrap_or(FIELD_LIMIT.get()))),
        }
    }

    #[constant]
    fn _dialects() -> Ref<Dict> {
        DIALECTS.get_or_insert_with(Dict::new)
    }
}
