//! `coroutine`, and the iterator that its `__await__` gives.

use super::suspended::{State, Suspended};
use crate::exceptions::RuntimeWarning;
use crate::execution::{Code, FrameObject, import, report_unraisable, warn};
use crate::prelude::*;

/// How many of the frames that create a coroutine it remembers.
pub static ORIGIN_TRACKING_DEPTH: Global<Cell<i32>> = Global::new(Cell::new(0));

#[derive(Trace)]
pub struct Coroutine {
    pub(super) suspended: Suspended,
    origin: Option<Ref<Tuple>>,
}

impl Coroutine {
    pub(super) fn new(suspended: Suspended) -> Self {
        let origin = (ORIGIN_TRACKING_DEPTH.get() > 0).then(|| {
            let frames = std::iter::successors(FrameObject::at_depth(0), |frame| frame.f_back());
            let places = frames.map(|frame| (frame.code.filename.clone(), frame.f_lineno(), frame.code.name.clone()));
            places.take(ORIGIN_TRACKING_DEPTH.get() as usize).collect()
        });
        Self { suspended, origin }
    }

    fn warn_never_awaited(&self, this: &Value) {
        let library = import::modules().get_str(name!("warnings"));
        match library.map(|warnings| call_method(&warnings, name!("_warn_unawaited_coroutine"), args![this])) {
            Some(Ok(_)) => return,
            Some(Err(Raised)) if exceptions::pending_matches(RuntimeWarning::class()) => {
                return report_unraisable(this);
            }
            Some(Err(Raised)) => report_unraisable(this),
            None => {}
        }
        let message = format!("coroutine '{}' was never awaited", self.suspended.qualified_name.get());
        warn(RuntimeWarning::class(), &message).unwrap_or_else(|Raised| report_unraisable(this));
    }

    fn finalize(this: &Value) {
        let Some(coroutine @ Self { suspended, .. }) = this.exact() else { return };
        if suspended.state.get() == State::Unstarted {
            coroutine.warn_never_awaited(this);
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
        self.suspended.is_suspended()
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

    #[getter]
    fn cr_origin(&self) -> Option<Ref<Tuple>> {
        self.origin.clone()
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
