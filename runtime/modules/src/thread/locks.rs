//! Locks. The global lock guards their state, so only waiting involves the system.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use nilpy_runtime::core::state::poll_if_requested;
use nilpy_runtime::execution::system::threads;
use nilpy_runtime::execution::without_lock;
use nilpy_runtime::prelude::*;

use crate::time::Seconds;

/// A signal does not wake a parked thread, so the main thread looks this often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default, Trace)]
pub struct Lock {
    is_locked: Cell<bool>,
    waiters: RefCell<VecDeque<std::thread::Thread>>,
}

/// How long `acquire` may wait; none is for ever.
fn patience(blocking: bool, timeout: Option<Seconds>) -> PyResult<Option<Duration>> {
    match timeout.filter(|timeout| timeout.0 != -1.0) {
        None => Ok((!blocking).then_some(Duration::ZERO)),
        Some(_) if !blocking => Err(value_error!("can't specify a timeout for a non-blocking call")),
        Some(timeout) => timeout.duration()?.map(Some).ok_or_else(|| value_error!("timeout value must be positive")),
    }
}

impl Lock {
    fn take(&self, patience: Option<Duration>) -> PyResult<bool> {
        let mut deadline = None;
        while self.is_locked.replace(true) {
            let left = patience.map(|it| {
                deadline.get_or_insert_with(|| Instant::now() + it).saturating_duration_since(Instant::now())
            });
            if left == Some(Duration::ZERO) {
                return Ok(false);
            }
            let (this, longest) =
                (std::thread::current(), if threads::is_main() { SIGNAL_INTERVAL } else { Duration::MAX });
            self.waiters.borrow_mut().push_back(this.clone());
            without_lock(|| std::thread::park_timeout(left.map_or(longest, |left| left.min(longest))));
            self.waiters.borrow_mut().retain(|waiter| waiter.id() != this.id());
            poll_if_requested().inspect_err(|Raised| self.wake_one())?;
        }
        Ok(true)
    }

    pub fn open(&self) {
        self.is_locked.set(false);
        self.wake_one();
    }

    fn wake_one(&self) {
        self.waiters.borrow().front().into_iter().for_each(std::thread::Thread::unpark);
    }
}

#[class("_thread.lock", weakref)]
impl Lock {
    #[alias("acquire_lock")]
    #[alias("__enter__")]
    fn acquire(
        &self,
        #[named]
        #[default(true)]
        blocking: bool,
        timeout: Option<Seconds>,
    ) -> PyResult<bool> {
        self.take(patience(blocking, timeout)?)
    }

    #[alias("release_lock")]
    fn release(&self) -> PyResult<()> {
        self.is_locked.get().then(|| self.open()).ok_or_else(|| runtime_error!("release unlocked lock"))
    }

    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        self.release()
    }

    #[alias("locked_lock")]
    fn locked(&self) -> bool {
        self.is_locked.get()
    }

    fn _at_fork_reinit(&self) {
        self.is_locked.set(false);
        self.waiters.take();
    }

    fn __repr__(&self, this: &Value) -> String {
        format!("<{}locked {} object at {:#x}>", if self.locked() { "" } else { "un" }, this.type_name(), this.id())
    }
}

#[derive(Default, Trace)]
pub struct ReentrantLock {
    lock: Lock,
    owner: Cell<u64>,
    count: Cell<u64>,
}

impl ReentrantLock {
    pub fn is_locked(&self) -> bool {
        self.count.get() > 0
    }
}

#[class("_thread.RLock", weakref, subclassable)]
impl ReentrantLock {
    fn __new__(_args: Args) -> Self {
        Self::default()
    }

    #[alias("__enter__")]
    pub fn acquire(
        &self,
        #[named]
        #[default(true)]
        blocking: bool,
        timeout: Option<Seconds>,
    ) -> PyResult<bool> {
        let patience = patience(blocking, timeout)?;
        let is_acquired = self._is_owned() || self.lock.take(patience)?;
        if is_acquired {
            self.owner.set(threads::identifier());
            self.count.update(|count| count + 1);
        }
        Ok(is_acquired)
    }

    pub fn release(&self) -> PyResult<()> {
        if !self._is_owned() {
            return Err(runtime_error!("cannot release un-acquired lock"));
        }
        self.count.update(|count| count - 1);
        if self.count.get() == 0 {
            self.owner.set(0);
            self.lock.open();
        }
        Ok(())
    }

    fn __exit__(&self, _details: &[Value]) -> PyResult<()> {
        self.release()
    }

    fn _is_owned(&self) -> bool {
        self.owner.get() == threads::identifier()
    }

    fn _recursion_count(&self) -> u64 {
        if self._is_owned() { self.count.get() } else { 0 }
    }

    fn _release_save(&self) -> PyResult<(u64, u64)> {
        if self.count.get() == 0 {
            return Err(runtime_error!("cannot release un-acquired lock"));
        }
        self.lock.open();
        Ok((self.count.take(), self.owner.take()))
    }

    fn _acquire_restore(&self, state: &Tuple) -> PyResult<()> {
        let [count, owner] = &state[..] else {
            return Err(type_error!("_acquire_restore() needs a count and an owner"));
        };
        let (count, owner) = (count.to::<usize>()?, owner.to::<usize>()?);
        self.lock.take(None)?;
        self.count.set(count as u64);
        self.owner.set(owner as u64);
        Ok(())
    }

    fn _at_fork_reinit(&self) {
        self.lock._at_fork_reinit();
        self.count.set(0);
        self.owner.set(0);
    }

    fn __repr__(&self, this: &Value) -> String {
        let (state, owner, count) =
            (if self.count.get() > 0 { "locked" } else { "unlocked" }, self.owner.get(), self.count.get());
        format!("<{state} {} object owner={owner} count={count} at {:#x}>", this.type_name(), this.id())
    }
}
