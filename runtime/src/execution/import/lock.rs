//! Keeps a thread from seeing a module that another is still importing, unless each waits for the other.

use std::time::Duration;

use crate::execution::system::threads::{identifier, without_lock};
use crate::prelude::*;

/// Pairs of a thread and a module's name.
type Claims = Global<RefCell<Vec<(u64, Ref<Str>)>>>;

static IMPORTING: Claims = Global::new(RefCell::new(Vec::new()));
static WAITING: Claims = Global::new(RefCell::new(Vec::new()));

pub(super) struct Held;

fn importer(name: &Str) -> Option<u64> {
    IMPORTING.borrow().iter().find(|(_, claimed)| **claimed == *name).map(|&(thread, _)| thread)
}

/// Whether another thread is importing the module, and can finish without this one.
fn must_wait(name: &Str) -> bool {
    let waiting = WAITING.borrow();
    let blocker = |thread: &u64| importer(&waiting.iter().find(|(waiter, _)| waiter == thread)?.1);
    let mut blockers = std::iter::successors(importer(name), blocker).take(waiting.len() + 1).peekable();
    blockers.peek().is_some() && blockers.all(|thread| thread != identifier())
}

pub(super) fn hold(name: &Str) -> Held {
    while must_wait(name) {
        WAITING.borrow_mut().push((identifier(), name.to_ref()));
        without_lock(|| std::thread::sleep(Duration::from_micros(200)));
        withdraw(&WAITING);
    }
    IMPORTING.borrow_mut().push((identifier(), name.to_ref()));
    Held
}

/// Removes this thread's latest claim.
fn withdraw(claims: &Claims) {
    let latest = claims.borrow().iter().rposition(|&(thread, _)| thread == identifier());
    latest.into_iter().for_each(|index| drop(claims.borrow_mut().remove(index)));
}

impl Drop for Held {
    fn drop(&mut self) {
        withdraw(&IMPORTING);
    }
}
