//! `coroutine`, and the iterator that its `__await__` gives.

use super::suspended::{State, Suspended};
use crate::exceptions::RuntimeWarning;
use crate::execution::{Code, FrameObject, report_unraisable, warn};
use crate::prelude::*;

#[derive(Trace)]
pub struct Coroutine {
    pub(super) suspended: Suspended,
}

impl Coroutine {
    fn finalize(this: &Value) {
        let Some(Self { suspended }) = this.exact() else { return };
        let message = || format!("coroutine '{}' was never awaited", suspended.qualified_name.get());
        if suspended.state.get() == State::Unstarted && warn(RuntimeWarning::class(), &message()).is_err() {
            report_unraisable(this);
        }
        suspended.finalize(this);
    }
}

super::named_methods!(Coroutine);

#[class("coroutine", weakref, finalize = Coroutine::finalize, include(NAMES))]
impl Coroutine {
    fn __await__(this: Ref<Self>) -> Wrapper {
        Wrapper { coroutine: this }
    }

    fn send(&self, value: Value) -> PyResult {
        self.suspended.send(value)?.into_result()
    }

    fn throw(&self, arguments: &[Value]) -> PyResult {
        self.suspended.throw(arguments, true)?.into_result()
    }

    fn close(&self) -> PyResult<()> {
        self.suspended.close()
    }

    #[getter]
    fn cr_running(&self) -> bool {
        self.suspended.state.get() == State::Running
    }

    #[getter]
    fn cr_suspended(&self) -> bool {
        self.suspended.state.get() == State::Suspended
    }

    #[getter]
    fn cr_frame(&self) -> Option<Ref<FrameObject>> {
        self.suspended.frame_object()
    }

    #[getter]
    fn cr_code(&self) -> Ref<Code> {
        self.suspended.code.clone()
    }

    #[getter]
    fn cr_await(&self) -> Option<Value> {
        self.suspended.delegate()
    }

    /// Origins are never tracked.
    #[getter]
    fn cr_origin(&self) -> Value {
        Value::NONE
    }
}

#[derive(Trace)]
struct Wrapper {
    coroutine: Ref<Coroutine>,
}

#[class("coroutine_wrapper")]
impl Wrapper {
    fn __next__(&self) -> PyResult<Option<Value>> {
        self.coroutine.send(Value::NONE).map(Some)
    }

    fn send(&self, value: Value) -> PyResult {
        self.coroutine.send(value)
    }

    fn throw(&self, arguments: &[Value]) -> PyResult {
        self.coroutine.throw(arguments)
    }

    fn close(&self) -> PyResult<()> {
        self.coroutine.close()
    }
}
