//! `async_generator`, and the awaitables that step it.

use super::suspended::{State, Step, Suspended, stop_with};
use crate::exceptions::{GeneratorExit, StopAsyncIteration, stop_iteration};
use crate::execution::{Code, FrameObject, report_unraisable};
use crate::prelude::*;

/// What `sys.set_asyncgen_hooks` was given: `firstiter`, then `finalizer`.
pub static ASYNC_GENERATOR_HOOKS: Global<[Field<Option<Value>>; 2]> = Global::new([Field::new(None), Field::new(None)]);

#[derive(Trace)]
pub struct AsyncGenerator {
    suspended: Suspended,
    /// From the hooks, once it has been stepped.
    finalizer: Field<Option<Value>>,
    has_run_hooks: Cell<bool>,
    /// One of its awaitables has started, and not ended.
    is_awaited: Cell<bool>,
    is_closed: Cell<bool>,
}

impl AsyncGenerator {
    pub(super) fn new(suspended: Suspended) -> Self {
        let [has_run_hooks, is_awaited, is_closed] = Default::default();
        Self { suspended, finalizer: Field::new(None), has_run_hooks, is_awaited, is_closed }
    }

    fn awaitable(this: Ref<Self>, class: &'static Class, request: Request) -> PyResult<Ref<Awaitable>> {
        if !this.has_run_hooks.replace(true) {
            let [first_iteration, finalizer] = &*ASYNC_GENERATOR_HOOKS;
            this.finalizer.set(finalizer.get());
            first_iteration.get().map(|hook| call1(&hook, &this.as_value())).transpose()?;
        }
        Ok(Ref::new_in(class, Awaitable { generator: this, request, progress: Cell::new(Progress::New) }))
    }

    /// Whether the step was a `yield`, and not an `await` passing something on.
    fn has_yielded(&self) -> bool {
        self.suspended.delegate().is_none()
    }

    /// Turns a `yield` into the end of the awaitable, and a `return` into the end of the iteration.
    fn unwrap(&self, step: PyResult<Step>) -> PyResult {
        let Raised = match step {
            Ok(Step::Yielded(passed)) if !self.has_yielded() => return Ok(passed),
            Ok(Step::Yielded(item)) => stop_with(item),
            Ok(Step::Returned(_)) => StopAsyncIteration::raise(&[]),
            Err(Raised) => Raised,
        };
        self.is_closed.set(self.is_closed.get() || has_ended());
        self.is_awaited.set(false);
        Err(Raised)
    }

    fn finalize(this: &Value) {
        let Some(generator) = this.exact::<Self>().filter(|it| it.suspended.state.get() != State::Finished) else {
            return;
        };
        match generator.finalizer.get().filter(|_| !generator.is_closed.get()) {
            Some(finalizer) if call1(&finalizer, this).is_err() => report_unraisable(this),
            Some(_) => {}
            None => generator.suspended.finalize(this),
        }
    }
}

fn has_ended() -> bool {
    exceptions::pending_matches(StopAsyncIteration::class()) || exceptions::pending_matches(GeneratorExit::class())
}

super::named_methods!(AsyncGenerator);

#[class("async_generator", weakref, generic, finalize = AsyncGenerator::finalize, include(NAMES))]
impl AsyncGenerator {
    fn __aiter__(this: Value) -> Value {
        this
    }

    fn __anext__(this: Ref<Self>) -> PyResult<Ref<Awaitable>> {
        Self::asend(this, Value::NONE)
    }

    fn asend(this: Ref<Self>, value: Value) -> PyResult<Ref<Awaitable>> {
        Self::awaitable(this, Awaitable::class(), Request { sent: Some(value), thrown: None })
    }

    fn athrow(this: Ref<Self>, arguments: &[Value]) -> PyResult<Ref<Awaitable>> {
        Self::awaitable(
            this,
            ThrowAwaitable::class(),
            Request { sent: None, thrown: Some(Tuple::from_slice(arguments)) },
        )
    }

    fn aclose(this: Ref<Self>) -> PyResult<Ref<Awaitable>> {
        Self::awaitable(this, ThrowAwaitable::class(), Request { sent: None, thrown: None })
    }

    #[getter]
    fn ag_running(&self) -> bool {
        self.is_awaited.get()
    }

    #[getter]
    fn ag_frame(&self) -> Option<Ref<FrameObject>> {
        self.suspended.frame_object()
    }

    #[getter]
    fn ag_code(&self) -> Ref<Code> {
        self.suspended.code.clone()
    }

    #[getter]
    fn ag_await(&self) -> Option<Value> {
        self.suspended.delegate()
    }
}

/// With neither, it is a request to close.
#[derive(Trace)]
struct Request {
    sent: Option<Value>,
    thrown: Option<Ref<Tuple>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    New,
    Started,
    Done,
}

#[derive(Trace)]
struct Awaitable {
    generator: Ref<AsyncGenerator>,
    request: Request,
    progress: Cell<Progress>,
}

impl Awaitable {
    fn check_usable(&self) -> PyResult<()> {
        let methods = if self.request.sent.is_some() { "__anext__()/asend()" } else { "aclose()/athrow()" };
        if self.progress.get() == Progress::Done {
            Err(runtime_error!("cannot reuse already awaited {methods}"))
        } else {
            Ok(())
        }
    }

    fn is_closing(&self) -> bool {
        self.request.sent.is_none() && self.request.thrown.is_none()
    }

    fn step(&self, value: Value) -> PyResult {
        self.check_usable()?;
        let generator = &self.generator;
        if self.request.sent.is_none() && generator.suspended.state.get() == State::Finished {
            self.progress.set(Progress::Done);
            return Err(stop_iteration());
        }
        let step = match (self.progress.get(), &self.request.sent) {
            (Progress::New, Some(_)) if generator.is_awaited.get() => {
                return Err(runtime_error!("asynchronous generator is already running"));
            }
            (Progress::New, Some(sent)) => {
                self.start();
                generator.suspended.send(if value.is_none() { sent.clone() } else { value })
            }
            (Progress::New, None) => {
                self.check_can_throw(&value)?;
                self.start();
                generator.is_closed.set(self.is_closing());
                let exit = [GeneratorExit::class().into()];
                generator.suspended.throw(self.request.thrown.as_deref().map_or(&exit, |arguments| arguments), false)
            }
            _ => generator.suspended.send(value),
        };
        self.conclude(step)
    }

    fn start(&self) {
        self.progress.set(Progress::Started);
        self.generator.is_awaited.set(true);
    }

    fn check_can_throw(&self, value: &Value) -> PyResult<()> {
        let Raised = if self.generator.is_awaited.get() {
            runtime_error!(
                "{}(): asynchronous generator is already running",
                if self.is_closing() { "aclose" } else { "athrow" }
            )
        } else if self.generator.is_closed.get() {
            StopAsyncIteration::raise(&[])
        } else if value.is_none() {
            return Ok(());
        } else {
            return Err(runtime_error!("can't send non-None value to a just-started coroutine"));
        };
        self.progress.set(Progress::Done);
        Err(Raised)
    }

    fn conclude(&self, step: PyResult<Step>) -> PyResult {
        let step = match step {
            Ok(Step::Yielded(_)) if self.is_closing() && self.generator.has_yielded() => {
                Err(runtime_error!("async generator ignored GeneratorExit"))
            }
            step => step,
        };
        self.generator.unwrap(step).map_err(|Raised| {
            self.progress.set(Progress::Done);
            if self.is_closing() && has_ended() {
                exceptions::take_exception();
                return stop_iteration();
            }
            Raised
        })
    }
}

macro_rules! awaitable_class {
    ($class:ident, $($options:tt)+) => {
        #[class($($options)+)]
        impl $class {
            fn __await__(this: Value) -> Value {
                this
            }

            fn __next__(this: &Awaitable) -> PyResult<Option<Value>> {
                this.step(Value::NONE).map(Some)
            }

            fn send(this: &Awaitable, value: Value) -> PyResult {
                this.step(value)
            }

            fn throw(this: &Awaitable, arguments: &[Value]) -> PyResult {
                this.check_usable()?;
                this.conclude(this.generator.suspended.throw(arguments, true))
            }

            fn close(this: &Awaitable) {
                this.progress.set(Progress::Done);
            }
        }
    };
}

struct ThrowAwaitable;

awaitable_class!(Awaitable, "async_generator_asend");
awaitable_class!(ThrowAwaitable, "async_generator_athrow", shares = Awaitable);
