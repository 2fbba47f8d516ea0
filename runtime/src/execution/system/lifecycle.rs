//! The start and the end of a program, and `atexit`.

use std::hash::BuildHasher;

use rustc_hash::FxHashSet;

use super::{missing, report, signals, stack, sys, sys_attribute, threads};
use crate::core::{audit, collector};
use crate::exceptions::{AttributeError, KeyboardInterrupt, SystemExit};
use crate::execution::evaluation::COMPILER;
use crate::execution::import::{Importer, modules};
use crate::execution::{Compiler, Module, program, write_text};
use crate::prelude::*;

/// CPython's status when the standard streams cannot be flushed.
const FLUSH_FAILED: i32 = 120;

pub(super) static IS_FINALIZING: Global<Cell<bool>> = Global::new(Cell::new(false));

/// Runs the embedded program, and exits.
pub fn main(compiler: Option<Compiler>) -> ! {
    std::panic::set_hook(Box::new(|panic| {
        let version = env!("CARGO_PKG_VERSION");
        eprintln!(
            "nilpy: internal error: {panic}\nThis is a bug in nilpy {version}, not in your program. Please report it."
        );
    }));
    COMPILER.set(compiler);
    stack::run_on_large_stack(run_program)
}

extern "C" fn run_program() {
    let chosen_seed = std::env::var("PYTHONHASHSEED").ok().and_then(|seed| seed.parse().ok());
    crate::core::seed_hashes(chosen_seed.unwrap_or_else(|| std::hash::RandomState::new().hash_one(())));
    if program().is_checked {
        audit::turn_on();
    }
    threads::become_only_thread();
    signals::install();
    crate::typed::start();
    let main = Module::new(name!("__main__"));
    let outcome = run_main(&main).map_err(|Raised| exceptions::take_exception());
    let is_interrupted = outcome.as_ref().is_err_and(|exception| exception.class().is(KeyboardInterrupt::class()));
    let status = outcome.map_or_else(conclude, |()| 0);
    let is_flushed = shut_down(&main);
    crate::core::parking::release_parked();
    audit::check_counts();
    if is_interrupted {
        signals::die_of_interrupt();
    }
    std::process::exit(if is_flushed { status } else { FLUSH_FAILED })
}

fn run_main(main: &Ref<Module>) -> PyResult<()> {
    let Some(embedded) = program().modules.first() else { halt("running a runtime image that has no program") };
    let builtins = Module::with_dict(name!("builtins"), crate::builtins::namespace());
    modules().define("sys", Module::with_dict(name!("sys"), &sys::namespace()));
    modules().define("builtins", &builtins);
    modules().define("__main__", main);
    sys::Sys::DEFINITION.populate(&sys::namespace())?;
    let (globals, loader) = (main.dict(), Ref::new(Importer::of_embedded(0)));
    globals.define("__loader__", &loader);
    globals.define("__annotations__", Dict::new());
    globals.define("__builtins__", builtins);
    globals.define("__file__", embedded.path);
    globals.define("__cached__", Value::NONE);
    loader.run(&globals)
}

/// Reports the exception that ended the program, and gives the exit status.
fn conclude(exception: Value) -> i32 {
    flush(name!("stdout")).unwrap_or_else(|Raised| drop(exceptions::take_exception()));
    if exception.is_instance_of(AttributeError::class())
        && let (Ok(object), Ok(name)) = (get_attr(&exception, name!("obj")), get_attr(&exception, name!("name")))
    {
        name.exact().into_iter().for_each(|name| missing::halt_if_missing(&object, name));
    }
    if !exception.is_instance_of(SystemExit::class()) {
        return report::report_uncaught(&exception).map_or(1, conclude);
    }
    let code = get_attr(&exception, name!("code")).unwrap_or_else(|Raised| exceptions::take_exception());
    if code.is_none() || code.is_int() {
        return code.non_none().map_or(0, |code| code.as_i64().unwrap_or(-1) as i32);
    }
    let stderr = sys_attribute(name!("stderr")).unwrap_or_default();
    let written =
        to_str(&code).and_then(|text| write_text(&stderr, &text)).and_then(|()| write_text(&stderr, name!("\n")));
    written.unwrap_or_else(|Raised| drop(exceptions::take_exception()));
    1
}

/// Gives whether the standard output could be flushed.
fn shut_down(main: &Module) -> bool {
    if let Some(threading) = modules().get_str(name!("threading"))
        && call_method(&threading, name!("_shutdown"), &[]).is_err()
    {
        report::report_unraisable(&threading);
    }
    AtExit::_run_exitfuncs();
    IS_FINALIZING.set(true);
    let is_flushed = flush_streams();
    finalize_survivors(&main.dict());
    is_flushed && flush_streams()
}

fn flush(stream: &Str) -> PyResult<()> {
    let Some(stream) = sys_attribute(stream).filter(|stream| !stream.is_none()) else { return Ok(()) };
    match get_optional_attr(&stream, name!("closed"))? {
        Some(closed) if truth(&closed)? => Ok(()),
        _ => call_method(&stream, name!("flush"), &[]).map(drop),
    }
}

fn flush_streams() -> bool {
    let output =
        flush(name!("stdout")).inspect_err(|Raised| report::report_unraisable(&sys_attribute(name!("stdout")).into()));
    flush_output();
    output.is_ok()
}

/// Writes out what the original standard streams hold.
pub fn flush_output() {
    let pending = crate::core::state::THREAD.pending.take();
    for stream in [name!("__stdout__"), name!("__stderr__")] {
        flush(stream).unwrap_or_else(|Raised| drop(exceptions::take_exception()));
    }
    crate::core::state::THREAD.pending.set(pending);
}

/// Runs the finalisers of what is still alive, with every global in place. Nothing is freed.
///
/// What the main module holds comes first, in its order. Of the rest, an owner comes before what it owns, so that a text
/// file is flushed before its buffer is closed.
fn finalize_survivors(globals: &Dict) {
    let mut waiting = collector::awaiting_finalizer();
    let mut spared = Vec::from_iter(
        ["stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__"]
            .map(|name| sys_attribute(&Str::interned(name)).into()),
    );
    for _layer in ["buffer", "raw"] {
        spared.extend(spared.iter().flat_map(collector::referents).collect::<Vec<_>>());
    }
    waiting.retain(|object| !spared.iter().any(|stream| stream.is(object)));
    let mut unfinalized: FxHashSet<_> = waiting.iter().map(Value::id).collect();
    let (mut seen, mut stack) = (FxHashSet::default(), vec![Value::from(globals)]);
    while let Some(object) = stack.pop().filter(|_| !unfinalized.is_empty()) {
        if unfinalized.remove(&object.id()) {
            collector::finalize(&object);
        }
        let is_data =
            |inner: &Value| collector::tracks(inner) && !inner.is_a::<Module>() && inner.tag() != Tag::Closure;
        stack.extend(
            collector::referents(&object).into_iter().rev().filter(|inner| is_data(inner) && seen.insert(inner.id())),
        );
    }
    while !waiting.is_empty() {
        let owned: FxHashSet<_> = waiting.iter().flat_map(collector::referents).map(|inner| inner.id()).collect();
        let is_cycle = waiting.iter().all(|object| owned.contains(&object.id()));
        waiting
            .extract_if(.., |object| is_cycle || !owned.contains(&object.id()))
            .for_each(|object| collector::finalize(&object));
    }
}

struct Callback {
    function: Value,
    arguments: Vec<Value>,
    keywords: Ref<Dict>,
}

static CALLBACKS: Global<RefCell<Vec<Callback>>> = Global::new(RefCell::new(Vec::new()));

struct AtExit;

#[module("atexit")]
impl AtExit {
    fn register(args: Args) -> PyResult {
        let (function, arguments) = args
            .positional()
            .split_first()
            .ok_or_else(|| type_error!("register() takes at least 1 argument (0 given)"))?;
        if !is_callable(function) {
            return Err(type_error!("the first argument must be callable"));
        }
        let callback =
            Callback { function: function.clone(), arguments: arguments.to_vec(), keywords: args.keyword_dict() };
        CALLBACKS.borrow_mut().push(callback);
        Ok(function.clone())
    }

    fn unregister(function: &Value) -> PyResult<()> {
        let mut failure = Ok(());
        let mut callbacks = CALLBACKS.take();
        callbacks.retain(|it| {
            failure.is_err()
                || !equal(&it.function, function).inspect_err(|&error| failure = Err(error)).unwrap_or(false)
        });
        CALLBACKS.borrow_mut().splice(..0, callbacks);
        failure
    }

    fn _run_exitfuncs() {
        for Callback { function, arguments, keywords } in CALLBACKS.take().into_iter().rev() {
            if call_with_dict(&function, &arguments, Some(&keywords)).is_err() {
                report::report_unraisable_as(Some("Exception ignored in atexit callback"), &function);
            }
        }
    }

    fn _clear() {
        CALLBACKS.take();
    }

    fn _ncallbacks() -> usize {
        CALLBACKS.borrow().len()
    }
}
