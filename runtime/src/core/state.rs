//! The static record of hot state, safe points, and what each thread knows about its exceptions.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering};

use super::heap::{FreeBlock, SIZE_CLASSES};
use super::{Field, Global, PyResult, Value, collector};

const DEFAULT_RECURSION_LIMIT: i64 = 1000;

#[repr(C)]
pub struct State {
    pub depth: Cell<i64>,
    depth_limit: AtomicI64,
    pub(super) free_lists: [Cell<Option<NonNull<FreeBlock>>>; SIZE_CLASSES],
    recursion_limit: Cell<i64>,
    requests: AtomicU32,
    nan_serial: Cell<u32>,
}

super::reference::assert_layout!(State, state, depth: DEPTH, depth_limit: DEPTH_LIMIT, free_lists: FREE_LISTS);

pub static STATE: Global<State> = Global::new(State {
    depth: Cell::new(0),
    depth_limit: AtomicI64::new(DEFAULT_RECURSION_LIMIT),
    free_lists: [const { Cell::new(None) }; _],
    recursion_limit: Cell::new(DEFAULT_RECURSION_LIMIT),
    requests: AtomicU32::new(0),
    nan_serial: Cell::new(0),
});

/// Who waits for the next safe point.
#[derive(Clone, Copy)]
pub enum Request {
    Collection = 1,
    Signal = 2,
    ThreadSwitch = 4,
    Release = 8,
}

impl State {
    /// Safe in a signal handler, and without the global lock.
    pub fn request(&self, request: Request) {
        self.requests.fetch_or(request as u32, SeqCst);
        self.depth_limit.store(0, SeqCst);
    }

    /// The recursion limit, or 0 while a request waits.
    #[inline(always)]
    pub fn depth_limit(&self) -> i64 {
        self.depth_limit.load(Ordering::Relaxed)
    }

    pub fn recursion_limit(&self) -> i64 {
        self.recursion_limit.get()
    }

    pub fn set_recursion_limit(&self, limit: i64) {
        self.recursion_limit.set(limit);
        self.depth_limit.store(limit, SeqCst);
        if self.requests.load(SeqCst) != 0 {
            self.depth_limit.store(0, SeqCst);
        }
    }

    pub(super) fn next_nan_serial(&self) -> u32 {
        self.nan_serial.update(|serial| serial.wrapping_add(1));
        self.nan_serial.get()
    }
}

/// A safe point: serves the waiting requests.
#[cold]
pub fn poll() -> PyResult<()> {
    STATE.depth_limit.store(STATE.recursion_limit(), SeqCst);
    let requests = STATE.requests.swap(0, SeqCst);
    super::parking::release_parked();
    if requests & Request::Collection as u32 != 0 && collector::is_enabled() {
        collector::collect();
    }
    for request in [Request::ThreadSwitch, Request::Signal] {
        if requests & request as u32 != 0 {
            crate::execution::serve(request)?;
        }
    }
    Ok(())
}

/// A safe point for a native loop that may run long.
#[inline]
pub fn poll_if_requested() -> PyResult<()> {
    if STATE.depth_limit() == 0 { poll() } else { Ok(()) }
}

/// Counts one level of native recursion against the limit, until it is dropped.
pub struct RecursionGuard(());

impl RecursionGuard {
    /// `place` ends the message, as in `" in comparison"`.
    #[inline]
    pub fn enter(place: &'static str) -> PyResult<Self> {
        if STATE.depth.get() >= STATE.recursion_limit() {
            return Err(crate::exceptions::recursion_error(place));
        }
        STATE.depth.update(|depth| depth + 1);
        Ok(Self(()))
    }
}

impl Drop for RecursionGuard {
    #[inline]
    fn drop(&mut self) {
        STATE.depth.update(|depth| depth - 1);
    }
}

#[derive(Default)]
pub struct ThreadState {
    /// The exception on its way up.
    pub pending: Field<Option<Value>>,
    /// The exception that the innermost running generator, or else the thread, is handling.
    pub handled: Field<Option<Value>>,
    /// What `handled` was outside each running generator.
    pub outer_handled: RefCell<Vec<Option<Value>>>,
    /// The containers whose `repr` is being made.
    pub in_repr: RefCell<Vec<u64>>,
    /// The `contextvars.Context` that has been entered.
    pub context: Field<Option<Value>>,
}

/// The state of the thread that holds the global lock.
pub static THREAD: Global<ThreadState> = Global::new(ThreadState {
    pending: Field::new(None),
    handled: Field::new(None),
    outer_handled: RefCell::new(Vec::new()),
    in_repr: RefCell::new(Vec::new()),
    context: Field::new(None),
});

impl ThreadState {
    /// `sys.exception()`.
    pub fn current_exception(&self) -> Option<Value> {
        self.handled.get().or_else(|| self.outer_handled.borrow().iter().rev().find_map(Clone::clone))
    }

    /// For a change of thread.
    pub fn swap(&self, other: &Self) {
        self.pending.set(other.pending.replace(self.pending.take()));
        self.handled.set(other.handled.replace(self.handled.take()));
        self.outer_handled.swap(&other.outer_handled);
        self.in_repr.swap(&other.in_repr);
        self.context.set(other.context.replace(self.context.take()));
    }
}
