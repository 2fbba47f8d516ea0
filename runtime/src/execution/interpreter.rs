//! The reference interpreter, and the loop that shares a frame between it and a generic body.
//!
//! A generic body leaves what is rare to the interpreter, which can go on from any point: `raise`, `except` clauses,
//! and the way back from a typed body. The interpreter hands the frame back at the next loop header.

use nilpy_abi::Flow;

use super::frame::BoxedFrame;
use super::site::Site;
use super::{Frame, Routine, objects};
use crate::core::state::poll_if_requested;
use crate::prelude::*;

/// The body of a code that was not compiled. The frame's point stands for the entry.
pub(super) extern "C" fn interpret_body(frame: &Frame, _: *const Site, _: u64) -> Flow {
    loop {
        match interpret(frame) {
            Flow::Jumped => {}
            flow => return flow,
        }
    }
}

/// Runs up to the next loop header, where it gives `Jumped`.
fn interpret(frame: &Frame) -> Flow {
    loop {
        let site = frame.site();
        match (site.handler)(frame, site) {
            Flow::Next => {
                frame.set_site(site);
                frame.advance(1);
            }
            Flow::Jumped if frame.site().entry == 0 => {}
            Flow::Jumped if poll_if_requested().is_err() => return Flow::Raised,
            flow => return flow,
        }
    }
}

impl Frame {
    /// Runs the frame from its point to its end.
    pub fn run(&self) -> PyResult {
        self.settle(Flow::Next);
        self.take_result()
    }

    /// Raises the pending exception at the frame's point, and runs the frame to its end.
    pub fn run_raising(&self) -> PyResult {
        self.settle(Flow::Raised);
        self.take_result()
    }

    /// Runs a frame that has its parameters.
    #[inline(always)]
    pub(super) fn call(&self) -> PyResult {
        self.enter()?;
        self.run_from_entry(0);
        self.leave();
        self.take_result()
    }

    /// Gives `Returned`, `Yielded` or `Raised`.
    #[inline(always)]
    pub(super) fn run_from_entry(&self, entry: u32) -> Flow {
        match self.run_body(entry) {
            flow @ (Flow::Returned | Flow::Yielded) => flow,
            flow => self.settle(flow),
        }
    }

    /// The same for a generator, which goes straight to its typed body if it has one.
    #[inline(always)]
    pub(super) fn resume_at(&self, entry: u32) -> Flow {
        let site: *const Site = self.site();
        match crate::typed::enter(self) {
            flow @ (Flow::Returned | Flow::Yielded) => flow,
            Flow::Next if std::ptr::eq(self.site(), site) => self.run_from_entry(entry),
            flow => self.settle(flow),
        }
    }

    #[inline(always)]
    pub(super) fn take_result(&self) -> PyResult {
        self.result.take().ok_or(Raised)
    }

    /// Goes on until the frame returns, yields, or lets an exception out.
    #[inline(never)]
    pub(super) fn settle(&self, mut flow: Flow) -> Flow {
        loop {
            flow = match flow {
                Flow::Next | Flow::Jumped => match interpret(self) {
                    Flow::Jumped => self.run_body(self.site().entry),
                    flow => flow,
                },
                Flow::Raised => {
                    objects::add_traceback_entries(self);
                    Flow::Reraised
                }
                Flow::Reraised if self.unwind() => Flow::Next,
                Flow::Reraised => return Flow::Raised,
                Flow::Returned | Flow::Yielded => return flow,
            };
        }
    }

    /// Gives whether a handler in this frame takes the pending exception.
    fn unwind(&self) -> bool {
        let (handler, exception) = (self.routine.details(self.point()).handler, exceptions::take_exception());
        self.clear_from(handler.map_or(self.routine.local_count(), |(handler, _)| handler.exception.index()));
        match handler {
            Some((handler, point)) => {
                self.set(handler.exception, exception);
                self.set_point(point);
            }
            None => Raised = exceptions::restore_exception(exception),
        }
        handler.is_some()
    }

    /// Releases the newest first.
    pub(super) fn clear_from(&self, register: usize) {
        self.registers()[register..].iter().rev().for_each(|register| register.set(None));
    }

    /// Whether an exception raised now would be caught, or at least seen, in this frame.
    pub(super) fn is_in_try(&self) -> bool {
        self.routine.details(self.point()).handler.is_some()
    }

    pub(super) fn is_running(&self) -> bool {
        let is_among_callers =
            |top: &Self| std::iter::successors(Some(top), |it| it.caller()).any(|it| std::ptr::eq(it, self));
        Self::with_current(is_among_callers).unwrap_or(false)
    }

    /// Only a generator's frame can be seen before it has started.
    pub(super) fn is_unstarted(&self) -> bool {
        self.point().0 == 0
            && !self.site().suspends()
            && self.routine.code.outline.kind.can_suspend()
            && !self.is_running()
    }
}

/// Runs a module, a class body, or the code of `exec` or `eval`. Without a namespace, its names are its globals.
pub fn run_in_namespace(routine: Ref<Routine>, namespace: Option<&Value>, closure: Option<Ref<Tuple>>) -> PyResult {
    let frame = BoxedFrame::new(routine);
    namespace.into_iter().for_each(|namespace| frame.set_namespace(namespace));
    closure.into_iter().for_each(|cells| frame.share(&cells));
    frame.call()
}
