//! `generator`.

use super::suspended::{State, Step, Suspended};
use crate::execution::{Code, FrameObject};
use crate::prelude::*;

#[derive(Trace)]
pub struct Generator {
    pub(super) suspended: Suspended,
}

impl Generator {
    pub fn is_finished(&self) -> bool {
        self.suspended.state.get() == State::Finished
    }

    /// For a loop, which does not care what the generator returns.
    #[inline]
    pub fn next_item(&self) -> PyResult<Option<Value>> {
        self.suspended.step(Value::NONE).map(|item| self.suspended.is_suspended().then_some(item))
    }

    fn finalize(this: &Value) {
        this.exact::<Self>().into_iter().for_each(|generator| generator.suspended.finalize(this));
    }
}

super::named_methods!(Generator);

#[class("generator", tag = Generator, weakref, finalize = Generator::finalize, include(NAMES))]
impl Generator {
    fn __next__(&self) -> PyResult<Option<Value>> {
        match self.suspended.send(Value::NONE)? {
            Step::Returned(result) if result.is_none() => Ok(None),
            step => step.into_result().map(Some),
        }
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
    fn gi_running(&self) -> bool {
        self.suspended.state.get() == State::Running
    }

    #[getter]
    fn gi_suspended(&self) -> bool {
        self.suspended.is_suspended()
    }

    #[getter]
    fn gi_frame(&self) -> Option<Ref<FrameObject>> {
        self.suspended.frame_object()
    }

    #[getter]
    fn gi_code(&self) -> Ref<Code> {
        self.suspended.code.clone()
    }

    #[getter]
    fn gi_yieldfrom(&self) -> Option<Value> {
        self.suspended.delegate()
    }
}
