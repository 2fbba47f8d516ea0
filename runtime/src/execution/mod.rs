//! Running Python code: functions, frames, generators and modules.

use crate::core::state::Request;
use crate::prelude::*;

#[derive(Trace)]
pub struct Function {}

#[class("function", tag = Closure, weakref)]
impl Function {}

#[derive(Trace)]
#[repr(C)]
pub struct Method {
    pub function: Value,
    pub receiver: Value,
}

#[class("method", tag = Method, weakref)]
impl Method {}

#[derive(Trace)]
pub struct Generator {}

#[class("generator", tag = Generator, weakref)]
impl Generator {}

#[derive(Trace)]
pub struct Module {
    dict: Field<Option<Ref<Dict>>>,
}

#[class("module", dict = dict, weakref, subclassable)]
impl Module {}

/// Calls a `Def` or a `Closure`, with `receiver` first if there is one.
pub fn call_function(_function: &Value, _receiver: Option<&Value>, _args: Args) -> PyResult {
    halt("calling a function")
}

/// The attribute names that a function stores on its first parameter, in order.
pub fn stored_attributes(_function: &Function) -> Vec<Ref<Str>> {
    Vec::new()
}

/// Serves a signal or a thread switch, at a safe point.
pub fn serve(_request: Request) -> PyResult<()> {
    Ok(())
}

/// Takes the pending exception, and passes it to `sys.unraisablehook`.
pub fn report_unraisable(_object: &Value) {
    exceptions::take_exception();
}

/// `warnings.warn`, from the running Python frame.
pub fn warn(_category: &Class, _message: &str) -> PyResult<()> {
    halt("warnings")
}

/// `importlib.import_module`.
pub fn import_module(_name: &str) -> PyResult {
    halt("imports")
}

/// An attribute of `sys`.
pub fn sys_attribute(_name: &Str) -> Option<Value> {
    None
}

/// The globals of the running Python frame.
pub fn current_globals() -> Option<Ref<Dict>> {
    None
}

/// The locals of the running Python frame, as `locals()` gives them.
pub fn current_locals() -> PyResult {
    halt("locals()")
}

/// The `__class__` and first argument of the running Python frame, for `super()` under another name.
pub fn implicit_super_arguments() -> PyResult<(Value, Value)> {
    halt("super() under another name")
}

/// Runs a class body's function on a namespace, and gives its result.
pub fn run_class_body(_body: &Value, _namespace: &Value) -> PyResult {
    halt("class bodies")
}

/// Writes out what the standard streams hold, without running Python code.
pub fn flush_output() {}

/// `file.write(text)`.
pub fn write_text(file: &Value, text: &Str) -> PyResult<()> {
    call_method(file, name!("write"), args![&text.as_value()]).map(drop)
}

/// Lets other threads run during a call that may wait. It must not touch any value.
pub fn without_lock<T>(work: impl FnOnce() -> T) -> T {
    work()
}
