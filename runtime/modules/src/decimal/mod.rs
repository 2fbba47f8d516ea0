//! `_decimal`. Everyday arithmetic is done here; [`fallback`] hands the rest to the library's own `_pydecimal`.

mod arithmetic;
mod context;
mod fallback;
mod format;
mod methods;
mod number;
mod object;
mod rounding;
mod signals;

use context::{Context, LocalContext, MAX_EXPONENT};
use nilpy_runtime::execution::import_module;
use nilpy_runtime::prelude::*;
use object::Decimal;
use rounding::Rounding;

static DECIMAL_TUPLE: Global<Field> = Global::new(Field::new(Value::NONE));

/// A second import shares the first one's exceptions and contexts.
fn define_attributes(module: &Dict) -> PyResult<()> {
    static ATTRIBUTES: Global<Field> = Global::new(Field::new(Value::NONE));
    if ATTRIBUTES.get().is_none() {
        let dict = Dict::new();
        create_attributes(&dict)?;
        ATTRIBUTES.set(dict.into());
    }
    module.merge(&ATTRIBUTES.get())
}

fn create_attributes(dict: &Dict) -> PyResult<()> {
    signals::define(dict)?;
    context::define_templates(dict);
    Rounding::NAMES.iter().for_each(|name| dict.define(name, Str::interned(name)));
    let limits = [
        ("MAX_PREC", MAX_EXPONENT),
        ("MAX_EMAX", MAX_EXPONENT),
        ("MIN_EMIN", -MAX_EXPONENT),
        ("MIN_ETINY", 1 - 2 * MAX_EXPONENT),
    ];
    limits.into_iter().for_each(|(name, limit)| dict.define(name, limit));
    dict.define("HAVE_THREADS", true);
    dict.define("HAVE_CONTEXTVAR", true);
    // The versions of the specification, and of the library whose behaviour this follows.
    dict.define("__version__", "1.70");
    dict.define("__libmpdec_version__", "2.5.1");
    let named = call_method(
        &import_module("collections")?,
        name!("namedtuple"),
        &["DecimalTuple".into(), "sign digits exponent".into()],
    )?;
    set_attr(&named, name!("__module__"), "decimal".into())?;
    dict.define("DecimalTuple", &named);
    DECIMAL_TUPLE.set(named);
    call_method(&get_attr(&import_module("numbers")?, name!("Number"))?, name!("register"), &[Decimal::class().into()])
        .map(drop)
}

pub struct DecimalModule;

#[module("_decimal", classes(Decimal, Context), init = define_attributes)]
impl DecimalModule {
    fn getcontext() -> PyResult {
        Context::current()
    }

    fn setcontext(context: &Value) -> PyResult<()> {
        Context::make_current(context)
    }

    fn localcontext(args: Args) -> PyResult<LocalContext> {
        LocalContext::new(args)
    }
}
