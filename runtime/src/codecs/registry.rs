//! The codecs and error handlers that Python code has registered.

use super::Errors;
use crate::exceptions::{
    self, BaseException, Exception, new_exception, raise_from_pending, restore_exception, take_exception,
};
use crate::execution::{import_module, program};
use crate::prelude::*;

pub static HANDLERS: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));
static SEARCH_FUNCTIONS: Global<Field<Option<Ref<List>>>> = Global::new(Field::new(None));
pub static FOUND: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));

/// The library's own search function comes first.
pub fn search_functions() -> PyResult<Ref<List>> {
    if !SEARCH_FUNCTIONS.is_set() {
        SEARCH_FUNCTIONS.set(Some(crate::core::audit::held_outside(List::new())));
        import_module("encodings")?;
    }
    Ok(SEARCH_FUNCTIONS.get_or_insert_with(List::new))
}

/// In lower case, with one underscore for each run of punctuation inside it.
pub fn normalise(encoding: &str) -> String {
    let words = encoding.split(|character: char| !character.is_ascii_alphanumeric() && character != '.');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

/// `codecs.lookup`
pub fn lookup(encoding: &str) -> PyResult {
    let (functions, found, name) =
        (search_functions()?, FOUND.get_or_insert_with(Dict::new), Str::new(&normalise(encoding)));
    if let Some(codec) = found.get_str(&name) {
        return Ok(codec);
    }
    for function in functions.iter() {
        let codec = call1(&function, &name.as_value())?;
        if codec.downcast::<Tuple>().is_some_and(|codec| codec.len() == 4) {
            found.set_str(&name, &codec);
            return Ok(codec);
        }
        if !codec.is_none() {
            return Err(type_error!("codec search functions must return 4-tuples"));
        }
    }
    if is_multibyte(&name)? {
        halt(format!("the `{encoding}` encoding"));
    }
    Err(error!(LookupError, "unknown encoding: {encoding}"))
}

/// The library has modules for the East Asian encodings, but their tables are in C.
fn is_multibyte(name: &Str) -> PyResult<bool> {
    const FAMILIES: [&str; 10] =
        ["big5", "cp932", "cp949", "cp950", "euc_", "gb", "hz", "iso2022_", "johab", "shift_jis"];
    let aliases = get_attr(&import_module("encodings.aliases")?, name!("aliases"))?;
    let module =
        aliases.to::<&Dict>()?.get_str(name).map_or_else(|| Ok(name.to_ref()), |module| to_str(&module))?.to_string();
    let is_in_library = program().modules.iter().any(|known| known.name.strip_prefix("encodings.") == Some(&module));
    Ok(is_in_library && FAMILIES.iter().any(|family| module.starts_with(family)))
}

pub fn lookup_text_codec(encoding: &str, alternative: &str) -> PyResult {
    let codec = lookup(encoding)?;
    if get_optional_attr(&codec, name!("_is_text_encoding"))?.map_or(Ok(true), |is_text| truth(&is_text))? {
        return Ok(codec);
    }
    Err(error!(LookupError, "'{encoding}' is not a text encoding; use {alternative} to handle arbitrary codecs"))
}

/// In the order of a codec's tuple.
#[derive(Clone, Copy)]
pub enum Direction {
    Encode,
    Decode,
}

pub fn apply(codec: &Value, direction: Direction, object: &Value, encoding: &str, errors: Errors) -> PyResult {
    let (doing, complaint) = match direction {
        Direction::Encode => ("encoding", "encoder must return a tuple (object, integer)"),
        Direction::Decode => ("decoding", "decoder must return a tuple (object,integer)"),
    };
    let arguments: Vec<_> = std::iter::once(object.clone()).chain(errors.map(Value::from)).collect();
    let result = call(&codec.to::<&Tuple>()?[direction as usize], &arguments);
    match result.map_err(|Raised| name_codec(doing, encoding))?.downcast::<Tuple>().map(|result| &result[..]) {
        Some([converted, _]) => Ok(converted.clone()),
        _ => Err(type_error!("{complaint}")),
    }
}

/// If the pending exception is no more than a message, replaces it by one that says which codec failed.
pub(super) fn name_codec(doing: &str, encoding: &str) -> Raised {
    let exception = take_exception();
    let (class, arguments) = (exception.class(), Exception::args(&exception));
    let is_plain = [Special::New, Special::Init].iter().all(|&special| class.inherits(special, BaseException::class()))
        && class.field_count() == BaseException::MEMBERS
        && exception.exact::<Instance>().is_some_and(|instance| instance.attributes().is_empty())
        && (arguments.is_empty() || arguments.len() == 1 && arguments[0].tag() == Tag::Str);
    let message = to_str(&exception)
        .map(|text| format!("{doing} with '{encoding}' codec failed ({}: {text})", class.full_name()));
    let replacement = message.and_then(|message| is_plain.then(|| new_exception(class, &[message.into()])).transpose());
    let Raised = restore_exception(exception);
    replacement.ok().flatten().map_or(Raised, |replacement| raise_from_pending(|| exceptions::raise(replacement)))
}
