//! Generators, coroutines and asynchronous generators: three faces of one suspended frame.

mod async_generator;
mod awaiting;
mod coroutine;
mod delegation;
mod generator;
mod suspended;

pub use async_generator::{ASYNC_GENERATOR_HOOKS, AsyncGenerator};
pub use awaiting::{async_iterator, async_next, awaitable_iterator, awaited_iterator, send_to, yield_from_iterator};
pub use coroutine::{Coroutine, ORIGIN_TRACKING_DEPTH};
pub use generator::Generator;
use nilpy_ir::core::CodeKind;
pub use suspended::Step;

use super::Function;
use super::frame::BoxedFrame;
use crate::prelude::*;

/// What calling the function gives.
#[inline]
pub(super) fn create(frame: BoxedFrame, function: &Function) -> Value {
    let kind = frame.routine.code.outline.kind;
    let suspended = suspended::Suspended::new(frame, function.own_names());
    match kind {
        CodeKind::Coroutine => Coroutine::new(suspended).into(),
        CodeKind::AsyncGenerator => AsyncGenerator::new(suspended).into(),
        _ => Generator { suspended }.into(),
    }
}

/// Declares, as `NAMES`, what all three classes have.
macro_rules! named_methods {
    ($class:ident) => {
        #[methods(NAMES)]
        impl $class {
            fn __repr__(&self, this: &Value) -> String {
                format!("<{} object {} at {:#x}>", this.type_name(), self.suspended.qualified_name.get(), this.id())
            }

            #[getter]
            fn __name__(&self) -> Ref<Str> {
                self.suspended.name.get()
            }

            #[setter]
            fn set___name__(&self, name: Option<&Value>) -> PyResult<()> {
                $crate::execution::objects::required(name, "__name__", "string")
                    .map(|name| self.suspended.name.set(name))
            }

            #[getter]
            fn __qualname__(&self) -> Ref<Str> {
                self.suspended.qualified_name.get()
            }

            #[setter]
            fn set___qualname__(&self, name: Option<&Value>) -> PyResult<()> {
                let name = $crate::execution::objects::required(name, "__qualname__", "string")?;
                self.suspended.qualified_name.set(name);
                Ok(())
            }
        }
    };
}
use named_methods;
