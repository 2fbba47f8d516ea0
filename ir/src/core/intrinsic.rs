//! The rare operations. Each comment starts with the operands; where it names no result, that is `None`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Intrinsic {
    /// `(list, iterable)`: a starred item of a display or call.
    ListExtend,
    /// `(list)` gives a tuple of its items.
    ListToTuple,
    /// `(set, iterable)`: a starred item of a set display.
    SetUpdate,
    /// `(dict, mapping)`: a `**` item of a dict display.
    DictUpdate,
    /// `(dict, mapping, callee)`: a `**` argument. A repeated key is an error, which names the callee.
    MergeKeywords,
    /// `(value)` gives `operator.index(value)`, an exact `int`.
    Index,
    /// `(callee, class cell, first parameter)` gives what `super()` does. Any other callee gets no arguments.
    Super,
    /// `(generator)`: halts if a replaced `sum`, or the like, has kept the generator, whose cells are only copies.
    CheckNotKept,
    /// `(value)`: passes an interactive statement's value to `sys.displayhook`.
    Display,

    /// `()` gives the built-in class.
    AssertionError,
    /// `(exception)` makes it the one being handled, and gives the one before it, or `None`.
    EnterHandler,
    /// `(previous)` undoes `EnterHandler`.
    LeaveHandler,
    /// `(exception, classes)` gives a `bool`: the test of an `except` clause.
    ExceptionMatches,
    /// `(exception or None, classes)` gives `(matched, rest)`, where either may be `None`: the test of an `except*`
    /// clause. What matched becomes the exception being handled.
    SplitGroup,
    /// `(original, list)` gives what leaves a `try` with `except*`, or `None`. The list has what the clauses raised, and
    /// then what none of them matched.
    MergeGroup,

    /// `(manager)` gives its bound `__enter__`.
    EnterMethod,
    /// `(manager)` gives its bound `__exit__`.
    ExitMethod,
    /// `(manager)` gives its bound `__aenter__`.
    AsyncEnterMethod,
    /// `(manager)` gives its bound `__aexit__`.
    AsyncExitMethod,
    /// `(exit, exception)` gives `exit(type(exception), exception, exception.__traceback__)`.
    CallExit,

    /// `(subject)` gives a `bool`: whether a sequence pattern applies.
    IsSequence,
    /// `(subject)` gives a `bool`: whether a mapping pattern applies.
    IsMapping,
    /// `(subject)` gives `len(subject)`.
    Length,
    /// `(subject, tuple of keys)` gives the tuple of their values, or `None` if one is missing.
    MatchKeys,
    /// `(subject, class, number of positional patterns, tuple of names)` gives the tuple of attributes, or `None`.
    MatchClass,

    /// `(iterable)` gives the iterator that `yield from` drives.
    YieldFromIterator,
    /// `(value)` gives the iterator that `await` drives. In `async with`, a second operand names the method that
    /// returned the value.
    Awaitable,
    /// `(iterable)` gives `aiter(iterable)`.
    AsyncIterator,
    /// `(async iterator)` gives the iterator that awaits its next item.
    AsyncNext,
    /// `(exception)` gives a `bool`: whether it ends an `async for`.
    IsStopAsyncIteration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FrameIntrinsic {
    /// `(module)`
    ImportStar,
    /// `()`: gives the namespace an `__annotations__`, if it has none.
    SetUpAnnotations,
    /// `(cell)` gives a captured variable in a class body, where the namespace comes first. The register has the name.
    LoadNameOrCell,
}
