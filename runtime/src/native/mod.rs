//! Declaring native classes, functions and modules, each once, as ordinary safe Rust.
//!
//! ```ignore
//! #[derive(Trace)]
//! pub struct Repeat { item: Value, left: Cell<i64> }
//!
//! #[class("itertools.repeat", subclassable)]
//! impl Repeat {
//!     fn __new__(#[named] object: Value, #[default(-1)] times: i64) -> Self { .. }
//!     fn __next__(&self) -> Option<Value> { .. }
//! }
//!
//! pub struct Itertools;
//!
//! #[module("itertools", classes(Repeat))]
//! impl Itertools {
//!     fn tee(iterable: &Value, n: Option<usize>) -> PyResult { .. }
//! }
//! ```
//!
//! Every function of the `impl` is exposed, under its name without a `py_` prefix. Parameters are [`FromArg`] types,
//! and results are anything that converts into a value, with or without `PyResult`.
//!
//! | On the `impl` | Means |
//! |---|---|
//! | `#[class("module.name", ..)]` | A class. The struct, which derives `Trace`, is its instances' content. |
//! | `#[module("name", classes(A), include(T), init = f)]` | A module, as `Self::DEFINITION`. `f` is given its dict. |
//! | `#[methods(TABLE)]`, `#[functions(TABLE)]` | More of a class or module, for its `include(path::TABLE)`. |
//!
//! | Class option | Means |
//! |---|---|
//! | `base = T`, `mixin = T`, `include(..)` | Its base; a second base; more methods. |
//! | `builtin` | The core stores its values, or it has none: the struct is a storage type or a marker. |
//! | `members("a", ".hidden")` | Its instances are [`Instance`]s with these fields, after the base's. May be empty. |
//! | `shares = T` | Its instances hold a `T`, made by `Ref::new_in`. Methods take `this: &T`. |
//! | `tag = T` | Its instances have a tag of their own. |
//! | `dict = field` | That `Field<Option<Ref<Dict>>>` is its `__dict__`. With `members`, a bare `dict`. |
//! | `finalize = f` | `f(&Value)` runs before an instance dies. Implied by a `__del__`. |
//! | `subclassable`, `weakref`, `unhashable`, `generic`, `concat`, `sequence`, `frozen`... | [`ClassFlags`] |
//!
//! | On a function | Means |
//! |---|---|
//! | `&self`, or else the first parameter | The receiver. Beside `&self`, `this: &Value` is the same object, uncut. |
//! | `#[classmethod]`, `#[staticmethod]` | As in Python. |
//! | `#[getter]`, `#[setter] fn set_x` | A property. An `Option` parameter lets it be deleted. |
//! | `#[constant]` | A class or module attribute, computed once. |
//! | `#[name("x")]`, `#[alias("y")]` | Its Python name; one more. |
//! | `#[reflected]` | `__add__(a, b)` also gives `__radd__`, with its operands exchanged. |
//! | `#[counted_errors]` | Arity errors read "f() takes at most 2 arguments (3 given)". |
//! | `fn __new__(..)` | The result is wrapped for a subclass, unless the first parameter is `cls: &Class`. |
//! | `fn __next__(&self)` | Gives an `Option`, and implies `__iter__`. Or in full, beside a `#[step]` function. |
//! | `fn __compare__(&self, other, op: CompareOp)` | All six comparisons. |
//!
//! An operator whose operand is not of the parameter's type gives `NotImplemented`.
//!
//! | Parameter | Means |
//! |---|---|
//! | `Option<T>`, `#[default(x)] T` | It may be left out. With `#[none]`, `None` counts as left out. |
//! | `#[named]` | This one and those after it can be passed by keyword; until then, only by position. |
//! | `#[keyword]` | This one and those after it can only be passed by keyword. |
//! | `&[Value]` | `*args` |
//! | [`Args`] | `*args, **kwargs` |
//!
//! [`Instance`]: crate::core::Instance
//! [`ClassFlags`]: crate::core::ClassFlags

mod args;
mod binding;
mod builtin;
mod convert;
mod spec;

pub use args::Args;
pub use builtin::{Builtin, BuiltinKind, Entry, Owner, Parameters, Rest};
pub use convert::{FromArg, IntoResult, IntoStep};
pub use spec::{ClassSpec, DictField, ModuleDefinition, NativeClass, Step};
