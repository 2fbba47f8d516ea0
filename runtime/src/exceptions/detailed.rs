//! The exceptions with a few attributes of their own.

use super::{BaseException, Exception, LookupError};
use crate::prelude::*;

/// The index of a class's first member, if its bases add none.
pub const FIRST_MEMBER: usize = BaseException::MEMBERS;

pub(super) fn set_members<'a>(this: &Instance, first: usize, values: impl IntoIterator<Item = &'a Value>) {
    values.into_iter().enumerate().for_each(|(at, value)| this.set_field(first + at, value.clone()));
}

/// `__init__` for a class whose keyword arguments become the members from `first` on.
fn init_with_keywords(this: &Instance, args: Args, class: &str, first: usize, names: &[&str]) -> PyResult<()> {
    BaseException::set_arguments(this, args.positional());
    (first..first + names.len()).for_each(|member| drop(this.take_field(member)));
    for (name, value) in args.keywords() {
        let at = names.iter().position(|known| name == *known);
        this.set_field(
            first + at.ok_or_else(|| type_error!("'{name}' is an invalid keyword argument for {class}()"))?,
            value.clone(),
        );
    }
    Ok(())
}

pub struct StopIteration;

impl StopIteration {
    pub fn value(exception: &Value) -> Value {
        exception.exact::<Instance>().map(|exception| exception.member(FIRST_MEMBER)).unwrap_or_default()
    }
}

#[class("StopIteration", base = Exception, members("value"), subclassable)]
impl StopIteration {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        BaseException::__init__(this, args).map(|()| this.set_field(FIRST_MEMBER, args.values.first().into()))
    }
}

pub struct SystemExit;

#[class("SystemExit", base = BaseException, members("code"), subclassable)]
impl SystemExit {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        BaseException::__init__(this, args)?;
        this.set_field(
            FIRST_MEMBER,
            if args.values.len() > 1 { BaseException::arguments(this).into() } else { args.values.first().into() },
        );
        Ok(())
    }
}

pub struct KeyError;

#[class("KeyError", base = LookupError, members(), subclassable)]
impl KeyError {
    fn __str__(this: &Instance) -> PyResult {
        if let [key] = &BaseException::arguments(this)[..] { repr_value(key) } else { BaseException::__str__(this) }
    }
}

pub struct AttributeError;

#[class("AttributeError", base = Exception, members("name", "obj"), subclassable)]
impl AttributeError {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        init_with_keywords(this, args, "AttributeError", FIRST_MEMBER, &["name", "obj"])
    }
}

pub struct NameError;

#[class("NameError", base = Exception, members("name"), subclassable)]
impl NameError {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        init_with_keywords(this, args, "NameError", FIRST_MEMBER, &["name"])
    }
}

pub struct ImportError;

#[class("ImportError", base = Exception, members("msg", "name", "path"), subclassable)]
impl ImportError {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        this.set_field(FIRST_MEMBER, args.positional().first().filter(|_| args.positional().len() == 1).into());
        init_with_keywords(this, args, "ImportError", FIRST_MEMBER + 1, &["name", "path"])
    }

    fn __str__(this: &Instance) -> PyResult {
        Some(this.member(FIRST_MEMBER))
            .filter(|message| message.tag() == Tag::Str)
            .map_or_else(|| BaseException::__str__(this), Ok)
    }

    fn __reduce__(this: &Instance) -> Value {
        let state = this.dict().copy();
        for (name, member) in [("name", FIRST_MEMBER + 1), ("path", FIRST_MEMBER + 2)] {
            this.field(member).into_iter().for_each(|value| state.define(name, value));
        }
        BaseException::reduce(this, BaseException::arguments(this), state)
    }
}

pub struct SyntaxError;

#[class(
    "SyntaxError",
    base = Exception,
    members("msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset", "print_file_and_line"),
    subclassable
)]
impl SyntaxError {
    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        BaseException::__init__(this, args)?;
        set_members(this, FIRST_MEMBER, args.values.first());
        let [_, place] = args.values else { return Ok(()) };
        let place = to_tuple(place)?;
        match place.len() {
            given @ ..=3 => return Err(type_error!("function takes at least 4 arguments ({given} given)")),
            5 => return Err(type_error!("end_offset must be provided when end_lineno is provided")),
            given @ 7.. => return Err(type_error!("function takes at most 6 arguments ({given} given)")),
            _ => set_members(this, FIRST_MEMBER + 1, place.iter().chain([Value::none(); 2]).take(6)),
        }
        Ok(())
    }

    fn __str__(this: &Instance) -> PyResult {
        let [message, path, line] = [0, 1, 2].map(|at| this.member(FIRST_MEMBER + at));
        let file = path.downcast::<Str>().map(|path| path.to_str().rsplit('/').next().unwrap_or_default().to_owned());
        let line = line.as_i64().filter(|_| line.tag() == Tag::Int).map(|line| format!("line {line}"));
        match file.into_iter().chain(line).collect::<Vec<_>>() {
            place if place.is_empty() => str_value(&message),
            place => Ok(format!("{} ({})", to_str(&message)?, place.join(", ")).into()),
        }
    }
}
