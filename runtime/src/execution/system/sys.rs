//! The `sys` module's functions.

use std::sync::atomic::Ordering::Relaxed;

use super::lifecycle::IS_FINALIZING;
use super::threads::SWITCH_MICROSECONDS;
use super::{report, stack, sys_constants};
use crate::core::state::{STATE, THREAD};
use crate::exceptions::{Exception, SystemExit};
use crate::execution::generators::{ASYNC_GENERATOR_HOOKS, ORIGIN_TRACKING_DEPTH};
use crate::execution::{FrameObject, write_text};
use crate::prelude::*;
use crate::types::int::MAX_STR_DIGITS;

crate::struct_sequence!(AsyncGeneratorHooks, "asyncgen_hooks", ["firstiter", "finalizer"]);

/// The limit that the program set, which may be more than the stack can hold.
static RECURSION_LIMIT: Global<Cell<Option<i32>>> = Global::new(Cell::new(None));

pub(super) fn namespace() -> Ref<Dict> {
    static NAMESPACE: Global<Field<Option<Ref<Dict>>>> = Global::new(Field::new(None));
    NAMESPACE.get_or_insert_with(|| Dict::with_capacity(100))
}

/// An attribute of `sys`.
pub fn sys_attribute(name: &Str) -> Option<Value> {
    namespace().get_str(name)
}

pub(super) struct Sys;

#[module("sys", init = sys_constants::define, include(crate::core::audit::HOOKS))]
impl Sys {
    fn exit(status: Option<&Value>) -> PyResult<()> {
        Err(match status.and_then(Value::non_none) {
            Some(status) if status.is_instance_of(SystemExit::class()) => exceptions::raise(status.clone()),
            Some(status) => {
                SystemExit::raise(status.downcast::<Tuple>().map_or(std::slice::from_ref(status), |all| all))
            }
            None => SystemExit::raise(&[]),
        })
    }

    fn exception() -> Option<Value> {
        THREAD.current_exception()
    }

    fn exc_info() -> (Value, Value, Value) {
        THREAD
            .current_exception()
            .map_or_else(Default::default, |it| (it.class().into(), it.clone(), Exception::traceback(&it)))
    }

    fn excepthook(_class: &Value, exception: &Value, traceback: Value) {
        if Exception::traceback(exception).is_none() && exceptions::is_exception(exception) {
            Exception::set_traceback(exception, traceback);
        }
        report::print_exception(exception);
    }

    fn unraisablehook(details: &Value) -> PyResult<()> {
        let message = get_attr(details, name!("err_msg"))?;
        let message = message.downcast().map(Str::to_str);
        report::print_unraisable(
            &get_attr(details, name!("exc_value"))?,
            message.as_deref(),
            &get_attr(details, name!("object"))?,
        );
        Ok(())
    }

    fn displayhook(value: &Value) -> PyResult<()> {
        let Some(value) = value.non_none() else { return Ok(()) };
        let stdout = sys_attribute(name!("stdout")).ok_or_else(|| runtime_error!("lost sys.stdout"))?;
        crate::builtins::namespace().define("_", Value::NONE);
        write_text(&stdout, &*repr(value)?)?;
        write_text(&stdout, name!("\n"))?;
        crate::builtins::namespace().define("_", value.clone());
        Ok(())
    }

    fn breakpointhook(_args: Args) {
        if std::env::var_os("PYTHONBREAKPOINT").is_none_or(|setting| setting != "0") {
            halt("debuggers");
        }
    }

    fn _getframe(#[default(0)] depth: i64) -> PyResult<Ref<FrameObject>> {
        FrameObject::at_depth(depth.max(0) as usize).ok_or_else(|| value_error!("call stack is not deep enough"))
    }

    fn getrecursionlimit() -> i64 {
        RECURSION_LIMIT.get().map_or(STATE.recursion_limit(), Into::into)
    }

    fn setrecursionlimit(limit: i32) -> PyResult<()> {
        let depth = STATE.depth.get();
        if limit < 1 {
            return Err(value_error!("recursion limit must be greater or equal than 1"));
        }
        if depth >= limit.into() {
            let message = format!("cannot set the recursion limit to {limit} at the recursion depth {depth}");
            return Err(error!(RecursionError, "{message}: the limit is too low"));
        }
        RECURSION_LIMIT.set(Some(limit));
        STATE.set_recursion_limit(stack::MOST_FRAMES.min(limit.into()));
        Ok(())
    }

    fn getswitchinterval() -> f64 {
        SWITCH_MICROSECONDS.load(Relaxed) as f64 / 1e6
    }

    fn setswitchinterval(seconds: f64) -> PyResult<()> {
        if seconds <= 0.0 {
            return Err(value_error!("switch interval must be strictly positive"));
        }
        SWITCH_MICROSECONDS.store(((seconds * 1e6) as u64).max(1), Relaxed);
        Ok(())
    }

    fn get_int_max_str_digits() -> usize {
        MAX_STR_DIGITS.get()
    }

    fn set_int_max_str_digits(#[named] maxdigits: i32) -> PyResult<()> {
        if maxdigits != 0 && maxdigits < 640 {
            return Err(value_error!("maxdigits must be 0 or larger than 640"));
        }
        MAX_STR_DIGITS.set(maxdigits as usize);
        Ok(())
    }

    fn get_asyncgen_hooks() -> Value {
        AsyncGeneratorHooks::make(&ASYNC_GENERATOR_HOOKS.each_ref().map(|hook| hook.get().into()))
    }

    fn set_asyncgen_hooks(#[named] firstiter: Option<&Value>, finalizer: Option<&Value>) -> PyResult<()> {
        for (index, role, hook) in [(1, "finalizer", finalizer), (0, "firstiter", firstiter)] {
            match hook.map(Value::non_none) {
                Some(Some(hook)) if !is_callable(hook) => {
                    return Err(type_error!("callable {role} expected, got {}", hook.type_name()));
                }
                Some(hook) => ASYNC_GENERATOR_HOOKS[index].set(hook.cloned().map(crate::core::audit::held_outside)),
                None => {}
            }
        }
        Ok(())
    }

    fn get_coroutine_origin_tracking_depth() -> i32 {
        ORIGIN_TRACKING_DEPTH.get()
    }

    fn set_coroutine_origin_tracking_depth(#[named] depth: i32) -> PyResult<()> {
        if depth < 0 {
            return Err(value_error!("depth must be >= 0"));
        }
        ORIGIN_TRACKING_DEPTH.set(depth);
        Ok(())
    }

    fn intern(text: &Value) -> PyResult<Ref<Str>> {
        match text.exact::<Str>() {
            Some(text) => Ok(text.intern()),
            None if text.is_a::<Str>() => Err(type_error!("can't intern subclass of string")),
            None => Err(type_error!("intern() argument must be str, not {}", text.type_name())),
        }
    }

    /// Counts the argument, as CPython does. What is not counted lives for ever.
    fn getrefcount(object: &Value) -> u32 {
        object.reference_count().map_or(u32::MAX >> 2, |count| count + 1)
    }

    fn getsizeof(#[named] object: &Value, default: Option<Value>) -> PyResult {
        match lookup_special(object, name!("__sizeof__"))? {
            Some(method) => call(&method, &[]),
            None => default.ok_or_else(|| type_error!("Type {} doesn't define __sizeof__", object.type_name())),
        }
    }

    fn getdefaultencoding() -> &'static str {
        "utf-8"
    }

    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }

    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }

    fn is_finalizing() -> bool {
        IS_FINALIZING.get()
    }

    /// No hook can be set, so none is there to give or to tell.
    #[alias("getprofile")]
    fn gettrace() {}

    #[alias("setprofile")]
    #[alias("addaudithook")]
    fn settrace(hook: &Value) {
        if !hook.is_none() {
            halt("tracing, profiling and audit hooks");
        }
    }

    fn audit(_event: &Str, _arguments: &[Value]) {}

    /// Caches here hold no references that a program could miss.
    fn _clear_type_cache() {}
}
