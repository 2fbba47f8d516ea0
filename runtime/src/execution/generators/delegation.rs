//! Sends a value down a chain of `yield from` or `await` in one loop, with no call for each generator that only waits.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use smallvec::SmallVec;

use super::suspended::{State, Suspended, follow};
use crate::execution::Frame;
use crate::prelude::*;

/// Where a generator passes on what it is sent. Its own frame keeps that generator alive.
#[derive(Default)]
pub(super) struct Relay(Cell<Option<NonNull<Suspended>>>);

impl Relay {
    #[inline(always)]
    pub fn set(&self, inner: Option<&Suspended>) {
        self.0.set(inner.map(NonNull::from));
    }
}

impl Suspended {
    /// Its frame and its delegate, if it has nothing to do but wait for that.
    #[inline(always)]
    fn relay(&self) -> Option<(&Frame, &Self)> {
        let inner = self.relay.0.get().filter(|_| self.state.get() == State::Delegating)?;
        // SAFETY: a generator that is delegating has its frame, and that holds the delegate. Neither changes while the
        // generator is marked as running, which lasts for as long as they are used below.
        unsafe { Some(((*self.frame.as_ptr()).as_deref().unwrap_unchecked(), inner.as_ref())) }
    }

    /// Those on the way count as running, and their frames are linked, just as if each had called the next.
    #[inline(never)]
    pub(super) fn send_to_delegate(&self, value: Value) -> PyResult {
        let mut waiting = SmallVec::<[(&Self, &Frame); 32]>::new();
        let (mut innermost, mut chain) = (self, Frame::start_chain());
        while let Some((frame, inner)) = innermost.relay() {
            innermost.state.set(State::Running);
            chain.add(frame);
            waiting.push((innermost, frame));
            innermost = inner;
        }
        let linked = chain.link();
        let mut answer = match innermost.state.get() {
            State::Delegating => innermost.resume(|frame| follow(frame, super::send_to(frame.delegate(), value))),
            _ => innermost.step(value),
        };
        let mut has_ended = answer.is_err() || innermost.state.get() == State::Finished;
        while has_ended && let Some((outer, frame)) = waiting.pop() {
            frame.leave();
            outer.state.set(State::Delegating);
            answer = outer.resume(|frame| follow(frame, answer.map(super::Step::Returned)));
            has_ended = answer.is_err() || outer.state.get() == State::Finished;
        }
        for (outer, frame) in &waiting {
            outer.state.set(State::Delegating);
            frame.forget_caller();
        }
        drop(linked);
        answer
    }
}
