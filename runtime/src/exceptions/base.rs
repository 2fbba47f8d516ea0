//! `BaseException` and `Exception`.

use super::is_exception;
use crate::prelude::*;

pub(super) const ARGS: usize = 0;
const TRACEBACK: usize = 1;
const CONTEXT: usize = 2;
const CAUSE: usize = 3;
const SUPPRESS_CONTEXT: usize = 4;

pub struct BaseException;

impl BaseException {
    /// A subclass's members come after this many.
    pub const MEMBERS: usize = 5;

    pub(crate) fn create(class: &Class, arguments: &[Value]) -> Ref<Instance> {
        let exception = Instance::new(class);
        exception.set_field(ARGS, Tuple::from_slice(arguments).into());
        exception
    }

    pub(super) fn arguments(this: &Instance) -> Ref<Tuple> {
        this.member(ARGS).downcast_ref().unwrap_or_else(Tuple::empty)
    }

    /// `__init__`, for a subclass that has checked the keywords itself.
    pub(super) fn set_arguments(this: &Instance, arguments: &[Value]) {
        this.set_field(ARGS, Tuple::from_slice(arguments).into());
    }

    pub(super) fn reduce(this: &Instance, arguments: Ref<Tuple>, state: Ref<Dict>) -> Value {
        if state.is_empty() { tuple![this.class(), arguments] } else { tuple![this.class(), arguments, state] }
    }

    fn set_link(this: &Instance, member: usize, what: &str, value: Option<Value>) -> PyResult<()> {
        let value = value.ok_or_else(|| type_error!("__{what}__ may not be deleted"))?;
        if !value.is_none() && !is_exception(&value) {
            return Err(type_error!("exception {what} must be None or derive from BaseException"));
        }
        this.set_field(member, value);
        Ok(())
    }
}

#[class(
    "BaseException",
    members(".args", ".traceback", ".context", ".cause", ".suppress"),
    dict,
    exception,
    subclassable
)]
impl BaseException {
    fn __new__(cls: &Class, args: Args) -> Ref<Instance> {
        Self::create(cls, args.positional())
    }

    pub(super) fn __init__(this: &Instance, args: Args) -> PyResult<()> {
        if args.names.is_some() {
            args.reject_keywords(&this.class().full_name())?;
        }
        Self::set_arguments(this, args.values);
        Ok(())
    }

    pub(super) fn __str__(this: &Instance) -> PyResult {
        match &Self::arguments(this)[..] {
            [] => Ok("".into()),
            [only] => str_value(only),
            _ => str_value(&this.member(ARGS)),
        }
    }

    fn __repr__(this: &Instance) -> PyResult<StrBuilder> {
        let mut text = StrBuilder::new();
        text.push_str(&this.class().name());
        text.push_reprs("(", &mut Self::arguments(this).iter().cloned(), ")")?;
        Ok(text)
    }

    pub(super) fn __reduce__(this: &Instance) -> Value {
        Self::reduce(this, Self::arguments(this), this.dict())
    }

    fn __setstate__(this: &Value, state: &Value) -> PyResult<()> {
        let Some(state) = state.non_none() else { return Ok(()) };
        let state = state.downcast::<Dict>().ok_or_else(|| type_error!("state is not a dictionary"))?;
        state.iter().try_for_each(|(name, value)| set_attr(this, attribute_name(&name)?, value))
    }

    fn with_traceback(this: &Instance, traceback: Value) -> PyResult {
        Self::set___traceback__(this, Some(traceback))?;
        Ok(this.into())
    }

    fn add_note(this: &Value, note: Value) -> PyResult<()> {
        if !note.is_a::<Str>() {
            return Err(type_error!("note must be a str, not '{}'", note.type_name()));
        }
        if !has_attr(this, name!("__notes__"))? {
            set_attr(this, name!("__notes__"), List::new().into())?;
        }
        let notes = get_attr(this, name!("__notes__"))?;
        notes.downcast::<List>().ok_or_else(|| type_error!("Cannot add note: __notes__ is not a list"))?.push(note);
        Ok(())
    }

    #[getter]
    fn args(this: &Instance) -> Value {
        this.member(ARGS)
    }

    #[setter]
    fn set_args(this: &Instance, arguments: &Value) -> PyResult<()> {
        this.set_field(ARGS, to_tuple(arguments)?.into());
        Ok(())
    }

    #[getter]
    fn __traceback__(this: &Instance) -> Value {
        this.member(TRACEBACK)
    }

    #[setter]
    fn set___traceback__(this: &Instance, traceback: Option<Value>) -> PyResult<()> {
        let traceback = traceback.ok_or_else(|| type_error!("__traceback__ may not be deleted"))?;
        if !traceback.is_none() && traceback.class().spec().is_none_or(|spec| spec.name != "traceback") {
            return Err(type_error!("__traceback__ must be a traceback or None"));
        }
        this.set_field(TRACEBACK, traceback);
        Ok(())
    }

    #[getter]
    fn __context__(this: &Instance) -> Value {
        this.member(CONTEXT)
    }

    #[setter]
    fn set___context__(this: &Instance, context: Option<Value>) -> PyResult<()> {
        Self::set_link(this, CONTEXT, "context", context)
    }

    #[getter]
    fn __cause__(this: &Instance) -> Value {
        this.member(CAUSE)
    }

    #[setter]
    fn set___cause__(this: &Instance, cause: Option<Value>) -> PyResult<()> {
        Self::set_link(this, CAUSE, "cause", cause)?;
        this.set_field(SUPPRESS_CONTEXT, Value::TRUE);
        Ok(())
    }

    #[getter]
    fn __suppress_context__(this: &Instance) -> bool {
        this.member(SUPPRESS_CONTEXT).is(&Value::TRUE)
    }

    #[setter]
    fn set___suppress_context__(this: &Instance, suppress: Value) -> PyResult<()> {
        if suppress.tag() != Tag::Bool {
            return Err(type_error!("attribute value type must be bool"));
        }
        this.set_field(SUPPRESS_CONTEXT, suppress);
        Ok(())
    }
}

/// Also the way to any exception's members from native code. An absent one is `None`.
pub struct Exception;

#[class("Exception", base = BaseException, members(), subclassable)]
impl Exception {}

impl Exception {
    fn member(exception: &Value, index: usize) -> Value {
        exception.exact::<Instance>().map(|exception| exception.member(index)).unwrap_or_default()
    }

    fn set_member(exception: &Value, index: usize, value: Value) {
        if let Some(exception) = exception.exact::<Instance>() {
            exception.set_field(index, value);
        }
    }

    pub fn args(exception: &Value) -> Ref<Tuple> {
        exception.exact().map_or_else(Tuple::empty, BaseException::arguments)
    }

    pub fn traceback(exception: &Value) -> Value {
        Self::member(exception, TRACEBACK)
    }

    pub fn set_traceback(exception: &Value, traceback: Value) {
        Self::set_member(exception, TRACEBACK, traceback);
    }

    pub fn context(exception: &Value) -> Value {
        Self::member(exception, CONTEXT)
    }

    pub fn set_context(exception: &Value, context: Value) {
        Self::set_member(exception, CONTEXT, context);
    }

    pub fn cause(exception: &Value) -> Value {
        Self::member(exception, CAUSE)
    }

    /// Also suppresses the context.
    pub fn set_cause(exception: &Value, cause: Value) {
        Self::set_member(exception, CAUSE, cause);
        Self::set_member(exception, SUPPRESS_CONTEXT, Value::TRUE);
    }

    pub fn suppresses_context(exception: &Value) -> bool {
        Self::member(exception, SUPPRESS_CONTEXT).is(&Value::TRUE)
    }

    /// Sets the context as raising does: never to itself, and breaking the cycle that it would close.
    pub fn link_context(exception: &Value, context: Value) {
        if context.is(exception) {
            return;
        }
        // The chain may already loop, which a second, slower walker finds.
        let (mut link, mut slow) = (context.clone(), context.clone());
        for step in 0.. {
            let earlier = Self::context(&link);
            if earlier.is(exception) {
                Self::set_context(&link, Value::NONE);
            }
            if earlier.is(exception) || earlier.is_none() || earlier.is(&slow) {
                break;
            }
            link = earlier;
            if step % 2 == 1 {
                slow = Self::context(&slow);
            }
        }
        Self::set_context(exception, context);
    }
}
