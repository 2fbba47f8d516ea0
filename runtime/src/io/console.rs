//! The standard streams, and `input`.

use super::open_function;
use super::text::{StringIo, Wrapper};
use crate::builtins::Builtins;
use crate::exceptions::{Exception, OSError};
use crate::execution::sys_attribute;
use crate::prelude::*;

/// The first value of `sys.stdin`, `sys.stdout` or `sys.stderr`, which is `None` if the descriptor is closed.
pub fn standard_stream(fd: i32) -> PyResult {
    let (name, mode) = [("<stdin>", "r"), ("<stdout>", "w"), ("<stderr>", "w")][fd as usize];
    let is_unbuffered = fd > 0 && std::env::var_os("PYTHONUNBUFFERED").is_some_and(|setting| !setting.is_empty());
    let arguments = [
        fd.into(),
        format!("{mode}b").into(),
        (i32::from(is_unbuffered) - 1).into(),
        Value::NONE,
        Value::NONE,
        Value::NONE,
        Value::FALSE,
    ];
    let Some(buffer) = call(&open_function(), &arguments).catch::<OSError>()? else { return Ok(Value::NONE) };
    set_attr(&get_optional_attr(&buffer, name!("raw"))?.unwrap_or_else(|| buffer.clone()), name!("name"), name.into())?;

    let setting = std::env::var("PYTHONIOENCODING").unwrap_or_default();
    let (encoding, errors) = setting.split_once(':').unwrap_or((&setting, ""));
    let errors = match errors {
        _ if fd == 2 => "backslashreplace",
        "" if encoding.is_empty() && is_c_locale() => "surrogateescape",
        "" => "strict",
        errors => errors,
    };
    let line_buffering = !is_unbuffered && (fd == 2 || truth(&call_method(&buffer, name!("isatty"), &[])?)?);
    let encoding = if encoding.is_empty() { "utf-8" } else { encoding };
    let stream = call(
        &Wrapper::class().as_value(),
        &[buffer, encoding.into(), errors.into(), "\n".into(), line_buffering.into(), is_unbuffered.into()],
    )?;
    set_attr(&stream, name!("mode"), mode.into()).map(|()| stream)
}

fn is_c_locale() -> bool {
    let chosen = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    chosen.is_none_or(|name| ["C", "POSIX", "C.UTF-8", "C.utf8"].contains(&name.as_str()))
}

/// `file.write(text)`
pub fn write_text(file: &Value, text: &Str) -> PyResult<()> {
    let is_plain = || instance_dict(file).is_none_or(|attributes| attributes.get_str(name!("write")).is_none());
    match (file.exact::<Wrapper>(), file.exact::<StringIo>()) {
        (Some(wrapper), _) if is_plain() => wrapper.write_text(text),
        (_, Some(string)) if is_plain() => string.write_text(text),
        _ => call_method(file, name!("write"), args![&text.as_value()]).map(drop),
    }
}

#[functions(BUILTINS)]
impl Builtins {
    #[constant]
    fn open() -> Value {
        open_function()
    }

    fn input(prompt: Option<&Value>) -> PyResult<Ref<Str>> {
        let stream = |name: &Str| {
            sys_attribute(name)
                .filter(|stream| !stream.is_none())
                .ok_or_else(|| runtime_error!("input(): lost sys.{name}"))
        };
        let (input, output, errors) = (stream(name!("stdin"))?, stream(name!("stdout"))?, stream(name!("stderr"))?);
        call_method(&errors, name!("flush"), &[]).catch::<Exception>()?;
        if let Some(prompt) = prompt {
            write_text(&output, &*to_str(prompt)?)?;
        }
        call_method(&output, name!("flush"), &[]).catch::<Exception>()?;
        let line = call_method(&input, name!("readline"), &[])?;
        let line: &Str = line.downcast().ok_or_else(|| type_error!("object.readline() returned non-string"))?;
        match line.code_points().next_back() {
            Some(last) => Ok(line.slice(0..line.len() - usize::from(last == '\n'.into()))),
            None => Err(error!(EOFError, "EOF when reading a line")),
        }
    }
}
