//! A frame that can be suspended and resumed.

use nilpy_abi::Flow;
use nilpy_ir::core::CodeKind;

use super::awaiting::{close_delegate, suspended, throw_into};
use super::delegation::Relay;
use crate::core::state::THREAD;
use crate::exceptions::{
    Exception, GeneratorExit, StopAsyncIteration, StopIteration, is_exception, is_exception_class,
};
use crate::execution::frame::BoxedFrame;
use crate::execution::site::Data;
use crate::execution::{Code, Frame, FrameObject, Traceback, report_unraisable};
use crate::prelude::*;

/// How an iterator answered.
pub enum Step {
    Yielded(Value),
    Returned(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Unstarted,
    /// At a `yield`.
    Yielded,
    /// At a `yield from` or an `await`.
    Delegating,
    Running,
    Finished,
}

#[derive(Trace)]
pub(super) struct Suspended {
    /// Gone once it has finished.
    pub frame: RefCell<Option<BoxedFrame>>,
    pub relay: Relay,
    pub state: Cell<State>,
    /// The exception that it was handling when it yielded.
    handled: Field<Option<Value>>,
    pub code: Ref<Code>,
    pub name: Field<Ref<Str>>,
    pub qualified_name: Field<Ref<Str>>,
}

impl Step {
    /// As the result of `send` or `throw`.
    pub(super) fn into_result(self) -> PyResult {
        match self {
            Self::Yielded(item) => Ok(item),
            Self::Returned(result) => Err(stop_with(result)),
        }
    }
}

pub(super) fn stop_with(result: Value) -> Raised {
    StopIteration::raise(result.non_none().map_or(&[], std::slice::from_ref))
}

impl Suspended {
    #[inline]
    pub fn new(frame: BoxedFrame, names: Option<[Ref<Str>; 2]>) -> Self {
        let code = frame.routine.code.clone();
        let [name, qualified_name] =
            names.unwrap_or_else(|| [code.name.clone(), code.qualified_name.clone()]).map(Field::new);
        let (frame, state) = (RefCell::new(Some(frame)), Cell::new(State::Unstarted));
        Self { frame, relay: Relay::default(), state, handled: Field::new(None), code, name, qualified_name }
    }

    fn kind(&self) -> CodeKind {
        self.code.outline.kind
    }

    fn noun(&self) -> &'static str {
        match self.kind() {
            CodeKind::Coroutine => "coroutine",
            CodeKind::AsyncGenerator => "async generator",
            _ => "generator",
        }
    }

    pub fn frame_object(&self) -> Option<Ref<FrameObject>> {
        self.frame.borrow().as_deref().map(Frame::object)
    }

    /// The iterator that a `yield from` or an `await` waits for.
    pub fn delegate(&self) -> Option<Value> {
        let frame = self.frame.borrow();
        frame.as_deref().filter(|_| self.state.get() == State::Delegating).map(|frame| frame.delegate().clone())
    }

    pub fn is_suspended(&self) -> bool {
        matches!(self.state.get(), State::Yielded | State::Delegating)
    }

    #[inline(always)]
    pub fn send(&self, value: Value) -> PyResult<Step> {
        self.as_step(self.step(value))
    }

    #[inline(always)]
    fn as_step(&self, answer: PyResult) -> PyResult<Step> {
        answer.map(if self.state.get() == State::Finished { Step::Returned } else { Step::Yielded })
    }

    /// Gives what it yields or returns, in registers. Its state says which.
    pub fn step(&self, value: Value) -> PyResult {
        match self.state.get() {
            State::Yielded => self.resume(
                #[inline(always)]
                |frame| go_on(frame, value),
            ),
            State::Delegating => self.send_to_delegate(value),
            State::Unstarted if value.is_none() => self.resume(|frame| frame.resume_at(0)),
            _ => self.refuse_to_send(),
        }
    }

    #[inline(never)]
    fn refuse_to_send(&self) -> PyResult {
        match self.state.get() {
            State::Unstarted => Err(type_error!("can't send non-None value to a just-started {}", self.noun())),
            State::Running => Err(value_error!("{} already executing", self.noun())),
            _ if self.kind() == CodeKind::Coroutine => Err(runtime_error!("cannot reuse already awaited coroutine")),
            _ => Ok(Value::NONE),
        }
    }

    /// `throw`, with its one to three arguments. A `GeneratorExit` closes the delegate, if `may_close`.
    pub fn throw(&self, arguments: &[Value], may_close: bool) -> PyResult<Step> {
        self.as_step(self.step_by_throwing(arguments, may_close))
    }

    fn step_by_throwing(&self, arguments: &[Value], may_close: bool) -> PyResult {
        if arguments.is_empty() || arguments.len() > 3 {
            let bound = if arguments.is_empty() { "least 1 argument" } else { "most 3 arguments" };
            return Err(type_error!("throw expected at {bound}, got {}", arguments.len()));
        }
        if let Some(delegate) = self.delegate() {
            let class = arguments[0].exact::<Class>().unwrap_or_else(|| arguments[0].class());
            if may_close && class.is_subclass(GeneratorExit::class()) {
                let exception = thrown_exception(arguments)?;
                return self.resume(|frame| self.raise_in(frame, close_delegate(&delegate).map(|()| exception)));
            }
            if let Some(throw) = throw_into(&delegate)? {
                return self.resume(|frame| match throw(&delegate, arguments, may_close) {
                    Err(Raised) => self.raise_in(frame, Err(Raised)),
                    step => follow(frame, step),
                });
            }
        }
        let exception = thrown_exception(arguments)?;
        match self.state.get() {
            State::Unstarted | State::Yielded | State::Delegating => {
                self.resume(|frame| self.raise_in(frame, Ok(exception)))
            }
            State::Finished if self.kind() != CodeKind::Coroutine => Err(exceptions::restore_exception(exception)),
            _ => self.refuse_to_send(),
        }
    }

    /// Raises the exception, or else the pending one, where the frame is suspended.
    fn raise_in(&self, frame: &Frame, exception: PyResult) -> Flow {
        let exception = exception.unwrap_or_else(|Raised| exceptions::take_exception());
        if let Some(context) = THREAD.handled.get().filter(|_| frame.routine.prepared().has_handlers) {
            Exception::link_context(&exception, context);
        }
        let Raised = exceptions::restore_exception(exception);
        if frame.site().suspends() {
            return frame.settle(Flow::Raised);
        }
        Traceback::add(frame.object(), self.code.shift_line(self.code.outline.first_line), None);
        frame.settle(Flow::Reraised)
    }

    pub fn close(&self) -> PyResult<()> {
        let would_notice = || self.delegate().is_some() || self.frame.borrow().as_deref().is_some_and(Frame::is_in_try);
        if self.state.get() != State::Running && !would_notice() {
            self.finish();
            return Ok(());
        }
        match self.throw(&[GeneratorExit::class().into()], true).catch::<GeneratorExit>()? {
            Some(Step::Yielded(_)) => Err(runtime_error!("{} ignored GeneratorExit", self.noun())),
            _ => Ok(()),
        }
    }

    pub fn finalize(&self, this: &Value) {
        if self.is_suspended() && self.close().is_err() {
            report_unraisable(this);
        }
    }

    /// Runs `run` with the frame as the running one.
    #[inline(always)]
    pub fn resume(&self, run: impl FnOnce(&Frame) -> Flow) -> PyResult {
        let held = self.frame.borrow();
        let frame = held.as_deref().expect("it has not finished");
        let before = self.state.replace(State::Running);
        frame.enter().inspect_err(|Raised| self.state.set(before))?;
        // A frame that never handles an exception can leave its caller's in place.
        let has_handlers = frame.routine.prepared().has_handlers;
        if has_handlers {
            THREAD.outer_handled.borrow_mut().push(THREAD.handled.replace(self.handled.take()));
        }
        let flow = run(frame);
        if has_handlers {
            self.handled.set(THREAD.handled.replace(THREAD.outer_handled.borrow_mut().pop().flatten()));
        }
        frame.leave();
        frame.forget_caller();
        let result = frame.take_result();
        if flow == Flow::Yielded {
            let is_delegating = matches!(frame.site().data, Data::Delegate);
            if is_delegating {
                // The delegate would have to see an exception that is being handled here.
                self.relay.set(suspended(frame.delegate()).filter(|_| !self.handled.is_set()));
            }
            self.state.set(if is_delegating { State::Delegating } else { State::Yielded });
            return result;
        }
        drop(held);
        self.finish();
        result.map_err(|Raised| self.replace_stop())
    }

    #[inline(never)]
    fn finish(&self) {
        self.state.set(State::Finished);
        self.frame.take();
        self.handled.take();
    }

    /// An exception that would look like the end of the iteration becomes a `RuntimeError`.
    #[cold]
    fn replace_stop(&self) -> Raised {
        let async_stop = (self.kind() == CodeKind::AsyncGenerator).then(StopAsyncIteration::class);
        match [StopIteration::class()].into_iter().chain(async_stop).find(|stop| exceptions::pending_matches(stop)) {
            Some(stop) => exceptions::raise_from_pending(|| runtime_error!("{} raised {}", self.noun(), stop.name())),
            None => Raised,
        }
    }
}

impl Frame {
    /// For a frame that is suspended at a `Delegate`.
    #[inline(always)]
    pub(super) fn delegate(&self) -> &Value {
        self.get(self.site().operands[0])
    }
}

/// Gives the suspension its value, and runs on.
#[inline(always)]
fn go_on(frame: &Frame, value: Value) -> Flow {
    frame.put(frame.site(), value);
    frame.advance(1);
    frame.resume_at(frame.site().entry)
}

/// Does what the delegate's answer calls for.
#[inline(never)]
pub(super) fn follow(frame: &Frame, answer: PyResult<Step>) -> Flow {
    match answer {
        Ok(Step::Yielded(item)) => {
            frame.result.set(Some(item));
            Flow::Yielded
        }
        Ok(Step::Returned(result)) => go_on(frame, result),
        Err(Raised) => frame.settle(Flow::Raised),
    }
}

/// The exception that the arguments of `throw` describe.
pub(super) fn thrown_exception(arguments: &[Value]) -> PyResult {
    let [first, value, traceback] = [0, 1, 2].map(|index| arguments.get(index).unwrap_or(Value::none()));
    if !traceback.is_none() && !traceback.is_a::<Traceback>() {
        return Err(type_error!("throw() third argument must be a traceback object"));
    }
    let exception = match first.exact::<Class>().filter(|_| is_exception_class(first)) {
        Some(class) if value.is_instance_of(class) => value.clone(),
        Some(_) => instantiate(first, value).unwrap_or_else(|Raised| exceptions::take_exception()),
        None if is_exception(first) && value.is_none() => first.clone(),
        None if is_exception(first) => return Err(type_error!("instance exception may not have a separate value")),
        None => {
            let class = first.type_name();
            return Err(type_error!(
                "exceptions must be classes or instances deriving from BaseException, not {class}"
            ));
        }
    };
    traceback.non_none().into_iter().for_each(|traceback| Exception::set_traceback(&exception, traceback.clone()));
    Ok(exception)
}

/// If this fails, its error is what is thrown.
fn instantiate(class: &Value, value: &Value) -> PyResult {
    let arguments =
        value.downcast::<Tuple>().map_or(value.non_none().map_or(&[][..], std::slice::from_ref), |values| values);
    match call(class, arguments)? {
        exception if is_exception(&exception) => Ok(exception),
        other => Err(type_error!(
            "calling {} should have returned an instance of BaseException, not {}",
            repr(class)?,
            other.type_name()
        )),
    }
}
