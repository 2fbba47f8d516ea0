//! The global lock, which one thread holds while it runs Python. A program with one thread never touches it.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::{signals, stack};
use crate::core::state::{Request, STATE, THREAD, ThreadState};
use crate::execution::frame::ParkedFrames;
use crate::prelude::*;

/// Threads get the lock in the order in which they asked.
struct GlobalLock {
    /// The next ticket to give out, and the one that holds the lock.
    tickets: Mutex<(u64, u64)>,
    changed: Condvar,
}

/// Made when the second thread starts.
static LOCK: Global<Cell<Option<&'static GlobalLock>>> = Global::new(Cell::new(None));

/// How long a thread waits before it asks for its turn.
pub static SWITCH_MICROSECONDS: AtomicU64 = AtomicU64::new(5000);

static MAIN_THREAD: Global<Cell<u64>> = Global::new(Cell::new(0));

impl GlobalLock {
    fn acquire(&self) {
        let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
        let own = tickets.0;
        tickets.0 += 1;
        while tickets.1 != own {
            let interval = Duration::from_micros(SWITCH_MICROSECONDS.load(Ordering::Relaxed));
            let (guard, wait) = self.changed.wait_timeout(tickets, interval).unwrap_or_else(PoisonError::into_inner);
            tickets = guard;
            if wait.timed_out() && tickets.1 + 1 == own {
                STATE.request(Request::ThreadSwitch);
            }
        }
    }

    fn release(&self) {
        let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
        tickets.1 += 1;
        if tickets.0 != tickets.1 {
            self.changed.notify_all();
        }
    }
}

/// What the running thread keeps in statics.
struct Parked {
    thread: ThreadState,
    frames: ParkedFrames,
    depth: i64,
    stack_limit: usize,
}

/// Lets other threads run during `work`, which must touch no Python value.
#[inline]
pub fn without_lock<T>(work: impl FnOnce() -> T) -> T {
    let Some(lock) = LOCK.get() else { return work() };
    let parked = park(lock);
    let outcome = work();
    restore(lock, parked);
    outcome
}

fn park(lock: &GlobalLock) -> Parked {
    let parked = Parked {
        thread: ThreadState::default(),
        frames: ParkedFrames::park(),
        depth: STATE.depth.replace(0),
        stack_limit: stack::LIMIT.get(),
    };
    THREAD.swap(&parked.thread);
    lock.release();
    parked
}

fn restore(lock: &GlobalLock, parked: Parked) {
    let error = std::io::Error::last_os_error().raw_os_error().unwrap_or(0);
    lock.acquire();
    THREAD.swap(&parked.thread);
    parked.frames.restore();
    STATE.depth.set(parked.depth);
    stack::LIMIT.set(parked.stack_limit);
    signals::request_if_pending();
    // SAFETY: this thread's `errno` is always there to be written.
    unsafe { *libc::__errno_location() = error };
}

/// Runs `work` in a new thread, under the global lock, and gives the thread's identifier.
pub fn spawn(work: impl FnOnce() + 'static) -> std::io::Result<u64> {
    struct UnderLock<F>(F);
    // SAFETY: the new thread touches it only while it holds the lock.
    unsafe impl<F> Send for UnderLock<F> {}

    let lock = LOCK
        .get()
        .unwrap_or_else(|| Box::leak(Box::new(GlobalLock { tickets: Mutex::new((1, 0)), changed: Condvar::new() })));
    LOCK.set(Some(lock));
    // SAFETY: it has no preconditions. Threads take turns, so an arena for each would only use up address space.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    let (work, bytes) = (UnderLock(work), stack::thread_bytes());
    let thread = std::thread::Builder::new().stack_size(bytes).spawn(move || {
        let whole = work;
        lock.acquire();
        stack::set_size(bytes);
        whole.0();
        THREAD.swap(&ThreadState::default());
        lock.release();
    })?;
    Ok(std::os::unix::thread::JoinHandleExt::as_pthread_t(&thread))
}

pub fn identifier() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

pub fn is_main() -> bool {
    identifier() == MAIN_THREAD.get()
}

/// At the start, and in the child of a `fork`.
pub fn become_only_thread() {
    LOCK.set(None);
    MAIN_THREAD.set(identifier());
}
