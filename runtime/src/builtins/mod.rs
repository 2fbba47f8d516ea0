//! The `builtins` module.

mod aggregates;
mod functions;
pub mod iterators;
mod numbers;

use std::cell::OnceCell;

pub use functions::directory;

use crate::classes::{ClassMethod, Object, Property, StaticMethod, Super};
use crate::exceptions::*;
use crate::prelude::*;
use crate::types::{self, float::Float, int::Bool, int::Int};

pub struct Builtins;

#[module(
    "builtins",
    include(
        aggregates::FUNCTIONS,
        functions::FUNCTIONS, numbers::NUMBERS, crate::io::BUILTINS, crate::execution::BUILTINS,
    ),
    classes(
        Bool, ByteArray, Bytes, Float, Int, Str, types::complex::Complex, types::memoryview::MemoryView,
        Class, ClassMethod, Dict, List, Object, Property, Set, StaticMethod, Super, Tuple,
        iterators::Enumerate, iterators::Filter, iterators::Map, iterators::Zip,
        types::iterators::Reversed, types::range::Range, types::set::FrozenSet, types::slice::Slice,
        ArithmeticError, AssertionError, AttributeError, BaseException, BaseExceptionGroup, BlockingIOError,
        BrokenPipeError, BufferError, BytesWarning, ChildProcessError, ConnectionAbortedError, ConnectionError,
        ConnectionRefusedError, ConnectionResetError, DeprecationWarning, EOFError, EncodingWarning, Exception,
        ExceptionGroup, FileExistsError, FileNotFoundError, FloatingPointError, FutureWarning, GeneratorExit,
        ImportError, ImportWarning, IndentationError, IndexError, InterruptedError, IsADirectoryError, KeyError,
        KeyboardInterrupt, LookupError, MemoryError, ModuleNotFoundError, NameError, NotADirectoryError,
        NotImplementedError, OSError, OverflowError, PendingDeprecationWarning, PermissionError, ProcessLookupError,
        RecursionError, ReferenceError, ResourceWarning, RuntimeError, RuntimeWarning, StopAsyncIteration,
        StopIteration, SyntaxError, SyntaxWarning, SystemError, SystemExit, TabError, TimeoutError, TypeError,
        UnboundLocalError, UnicodeDecodeError, UnicodeEncodeError, UnicodeError, UnicodeTranslateError,
        UnicodeWarning, UserWarning, ValueError, Warning, ZeroDivisionError,
    ),
    init = define_constants
)]
impl Builtins {}

fn define_constants(dict: &Dict) -> PyResult<()> {
    let constants = [
        ("None", Value::NONE),
        ("Ellipsis", Value::ELLIPSIS),
        ("NotImplemented", Value::NOT_IMPLEMENTED),
        ("False", Value::FALSE),
        ("True", Value::TRUE),
        ("__debug__", Value::TRUE),
        ("EnvironmentError", OSError::class().into()),
        ("IOError", OSError::class().into()),
    ];
    constants.into_iter().for_each(|(name, value)| dict.define(name, value));
    Ok(())
}

/// The module's dict.
pub fn namespace() -> &'static Dict {
    static NAMESPACE: Global<OnceCell<Ref<Dict>>> = Global::new(OnceCell::new());
    NAMESPACE.get_or_init(|| {
        let dict = Dict::with_capacity(160);
        Builtins::DEFINITION.populate(&dict).expect("the built-ins cannot fail to load");
        dict
    })
}

/// What a built-in name is bound to now.
pub fn builtin(name: &str) -> PyResult {
    namespace().get_str(&Str::interned(name)).ok_or_else(|| attribute_error!("{name}"))
}
