//! Signals: the native handler only notes one, and the main thread runs its Python handler at the next safe point.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};

use rustix::io::Errno;

use super::threads;
use crate::core::state::{Request, STATE};
use crate::exceptions::KeyboardInterrupt;
use crate::execution::FrameObject;
use crate::prelude::*;
use crate::system::raw::checked;

pub const COUNT: usize = 65;

/// One bit for each signal, from 1.
static PENDING: AtomicU64 = AtomicU64::new(0);
pub static WAKEUP_DESCRIPTOR: AtomicI32 = AtomicI32::new(-1);
/// A caught signal with no handler here raises `KeyboardInterrupt`.
pub static HANDLERS: Global<[Field<Option<Value>>; COUNT]> = Global::new([const { Field::new(None) }; COUNT]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignore,
    Catch,
}

/// Notes that the signal has arrived.
pub extern "C" fn trip(signal: i32) {
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    STATE.request(Request::Signal);
    if let descriptor @ 0.. = WAKEUP_DESCRIPTOR.load(SeqCst) {
        // With a full pipe, the reader will wake anyway. This call leaves `errno` alone.
        let _ = rustix::io::write(crate::system::descriptor(descriptor), &[signal as u8]);
    }
}

/// Gives the signal's action, after any change to it.
fn update(signal: i32, change: Option<&dyn Fn(&mut libc::sigaction)>) -> Result<libc::sigaction, Errno> {
    // SAFETY: all zeros is a valid `sigaction`, and `trip`, the only handler installed, is safe in a signal handler.
    unsafe {
        let mut action = std::mem::zeroed();
        checked(libc::sigaction(signal, std::ptr::null(), &raw mut action))?;
        if let Some(change) = change {
            change(&mut action);
            checked(libc::sigaction(signal, &raw const action, std::ptr::null_mut()))?;
        }
        Ok(action)
    }
}

/// Whether system calls that the signal interrupts start again by themselves.
pub fn set_restarting(signal: i32, restarts: bool) -> Result<(), Errno> {
    update(signal, Some(&|action| action.sa_flags = if restarts { libc::SA_RESTART } else { 0 })).map(drop)
}

pub fn disposition(signal: i32) -> Disposition {
    match update(signal, None).map(|action| action.sa_sigaction) {
        Ok(libc::SIG_DFL) | Err(_) => Disposition::Default,
        Ok(libc::SIG_IGN) => Disposition::Ignore,
        Ok(_) => Disposition::Catch,
    }
}

pub fn set_disposition(signal: i32, disposition: Disposition) -> Result<(), Errno> {
    let handler = match disposition {
        Disposition::Default => libc::SIG_DFL,
        Disposition::Ignore => libc::SIG_IGN,
        Disposition::Catch => trip as *const () as libc::sighandler_t,
    };
    update(signal, Some(&|action| (action.sa_sigaction, action.sa_flags) = (handler, 0))).map(drop)
}

pub(super) fn install() {
    if disposition(libc::SIGINT) == Disposition::Default {
        set_disposition(libc::SIGINT, Disposition::Catch).expect("SIGINT can be caught");
    }
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        set_disposition(signal, Disposition::Ignore).expect("these can be ignored");
    }
}

/// Ends the process as an uncaught `SIGINT` does, so that a shell can tell.
pub(super) fn die_of_interrupt() {
    if set_disposition(libc::SIGINT, Disposition::Default).is_ok() {
        // SAFETY: it has no preconditions.
        unsafe { libc::raise(libc::SIGINT) };
    }
}

/// Another thread may have taken the request.
pub(super) fn request_if_pending() {
    if PENDING.load(SeqCst) != 0 && threads::is_main() {
        STATE.request(Request::Signal);
    }
}

pub fn run_handlers() -> PyResult<()> {
    while threads::is_main()
        && let pending @ 1.. = PENDING.load(SeqCst)
    {
        let signal = pending.trailing_zeros() + 1;
        PENDING.fetch_and(!(1 << (signal - 1)), SeqCst);
        let outcome = match HANDLERS[signal as usize].get() {
            Some(handler) if is_callable(&handler) => call(&handler, &[signal.into(), FrameObject::at_depth(0).into()]),
            Some(_) => Ok(Value::NONE),
            None => Err(KeyboardInterrupt::raise(&[])),
        };
        outcome.inspect_err(|Raised| request_if_pending())?;
    }
    Ok(())
}
