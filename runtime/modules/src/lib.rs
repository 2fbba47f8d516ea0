//! The native modules, beyond `sys` and `builtins`. Each is declared as `nilpy_runtime::native` describes.

#![deny(unsafe_code)]

mod abc;
mod bisect;
mod c_library;
mod collections;
mod constants;
mod contextvars;
mod datetime;
mod decimal;
mod errno;
mod functools;
mod gc;
mod heapq;
mod itertools;
mod math;
mod operator;
mod pickle;
mod posix;
mod random;
mod sre;
mod time;
mod typing;
mod weakref;

use nilpy_runtime::native::ModuleDefinition;

pub static MODULES: &[ModuleDefinition] = &[
    abc::Abc::DEFINITION,
    bisect::Bisect::DEFINITION,
    collections::Collections::DEFINITION,
    contextvars::ContextVars::DEFINITION,
    datetime::DatetimeModule::DEFINITION,
    errno::ErrnoModule::DEFINITION,
    decimal::DecimalModule::DEFINITION,
    functools::Functools::DEFINITION,
    gc::Gc::DEFINITION,
    heapq::Heapq::DEFINITION,
    itertools::Itertools::DEFINITION,
    math::ComplexMath::DEFINITION,
    math::Math::DEFINITION,
    operator::Operator::DEFINITION,
    posix::Groups::DEFINITION,
    posix::Posix::DEFINITION,
    posix::Subprocess::DEFINITION,
    posix::Users::DEFINITION,
    pickle::Pickle::DEFINITION,
    random::RandomModule::DEFINITION,
    sre::Sre::DEFINITION,
    time::Time::DEFINITION,
    typing::Typing::DEFINITION,
    weakref::WeakrefModule::DEFINITION,
];
