//! `OSError`.

use std::io;

use super::*;
use crate::prelude::*;

const ERRNO: usize = FIRST_MEMBER;
const MESSAGE: usize = FIRST_MEMBER + 1;
const FILENAME: usize = FIRST_MEMBER + 2;
const SECOND_FILENAME: usize = FIRST_MEMBER + 3;
const WRITTEN: usize = FIRST_MEMBER + 4;

/// `os.strerror`.
pub fn describe_errno(errno: i32) -> String {
    let text = io::Error::from_raw_os_error(errno).to_string();
    text.rsplit_once(" (os error").map_or(&*text, |(message, _)| message).into()
}

/// Raises the subclass of `OSError` for a failed system call, naming up to two files.
#[cold]
pub fn os_error(error: impl Into<io::Error>, files: &[&Value]) -> Raised {
    let error = error.into();
    let Some(errno) = error.raw_os_error() else { return error!(OSError, "{error}") };
    let mut arguments = vec![errno.into(), describe_errno(errno).into()];
    arguments.extend(files.first().copied().cloned());
    arguments.extend(files.get(1).into_iter().flat_map(|second| [Value::NONE, (*second).clone()]));
    OSError::raise(&arguments)
}

fn class_for(errno: &Value) -> Option<&'static Class> {
    Some(match i32::try_from(errno.as_i64()?).ok()? {
        libc::EAGAIN | libc::EALREADY | libc::EINPROGRESS => BlockingIOError::class(),
        libc::EPIPE | libc::ESHUTDOWN => BrokenPipeError::class(),
        libc::ECHILD => ChildProcessError::class(),
        libc::ECONNABORTED => ConnectionAbortedError::class(),
        libc::ECONNREFUSED => ConnectionRefusedError::class(),
        libc::ECONNRESET => ConnectionResetError::class(),
        libc::EEXIST => FileExistsError::class(),
        libc::ENOENT => FileNotFoundError::class(),
        libc::EISDIR => IsADirectoryError::class(),
        libc::ENOTDIR => NotADirectoryError::class(),
        libc::EINTR => InterruptedError::class(),
        libc::EACCES | libc::EPERM => PermissionError::class(),
        libc::ESRCH => ProcessLookupError::class(),
        libc::ETIMEDOUT => TimeoutError::class(),
        _ => return None,
    })
}

pub struct OSError;

impl OSError {
    /// A subclass that overrides only `__init__` decides there what the arguments are.
    fn fills_in_init(class: &Class) -> bool {
        !class.inherits(Special::Init, Self::class()) && class.inherits(Special::New, Self::class())
    }

    fn fill(this: &Instance, args: Args) -> PyResult<()> {
        BaseException::__init__(this, args)?;
        let Some((details, rest)) = args.values.split_at_checked(2).filter(|(_, rest)| rest.len() <= 3) else {
            return Ok(());
        };
        detailed::set_members(this, ERRNO, details);
        match rest.first().and_then(Value::non_none) {
            Some(count)
                if this.class().is(BlockingIOError::class()) && (has_index(count) || count.as_float().is_some()) =>
            {
                Self::set_characters_written(this, Some(count))?;
            }
            Some(file) => {
                detailed::set_members(this, FILENAME, [file].into_iter().chain(rest.get(2).and_then(Value::non_none)));
                BaseException::set_arguments(this, details);
            }
            None => {}
        }
        Ok(())
    }
}

#[class("OSError", base = Exception, members("errno", "strerror", "filename", "filename2", ".written"), subclassable)]
impl OSError {
    fn __new__(cls: &Class, args: Args) -> PyResult<Ref<Instance>> {
        let is_generic = cls.is(Self::class()) && (2..=5).contains(&args.values.len());
        let error = BaseException::create(is_generic.then(|| class_for(&args.values[0])).flatten().unwrap_or(cls), &[]);
        if Self::fills_in_init(cls) { Ok(error) } else { Self::fill(&error, args).map(|()| error) }
    }

    fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        if Self::fills_in_init(this.class()) { Self::fill(this, args) } else { Ok(()) }
    }

    fn __str__(this: &Instance) -> PyResult {
        if this.field(FILENAME).is_none() && (this.field(ERRNO).is_none() || this.field(MESSAGE).is_none()) {
            return BaseException::__str__(this);
        }
        let mut text = format!("[Errno {}] {}", to_str(&this.member(ERRNO))?, to_str(&this.member(MESSAGE))?);
        for (separator, file) in [(": ", FILENAME), (" -> ", SECOND_FILENAME)] {
            let Some(file) = this.field(file) else { break };
            text += &format!("{separator}{}", repr(&file)?);
        }
        Ok(text.into())
    }

    fn __reduce__(this: &Instance) -> Value {
        let mut arguments = BaseException::arguments(this).to_vec();
        if let Some(file) = this.field(FILENAME).filter(|_| arguments.len() == 2) {
            arguments.push(file);
            arguments.extend(this.field(SECOND_FILENAME).into_iter().flat_map(|second| [Value::NONE, second]));
        }
        BaseException::reduce(this, Tuple::from_vec(arguments), this.dict())
    }

    #[getter]
    fn characters_written(this: &Instance) -> PyResult {
        this.field(WRITTEN).ok_or_else(|| attribute_error!("characters_written"))
    }

    #[setter]
    fn set_characters_written(this: &Instance, count: Option<&Value>) -> PyResult<()> {
        match count {
            Some(count) => to_index(count, ValueError::class()).map(|count| this.set_field(WRITTEN, count.into())),
            None => this.take_field(WRITTEN).map(drop).ok_or_else(|| attribute_error!("characters_written")),
        }
    }
}
