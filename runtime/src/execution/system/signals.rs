//! Signals: the native handler only notes one, and the main thread runs its Python handler at the next safe point.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};

use super::threads;
use crate::core::state::{Request, STATE};
use crate::exceptions::KeyboardInterrupt;
use crate::execution::FrameObject;
use crate::prelude::*;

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

fn exchange(signal: i32, new: Option<libc::sighandler_t>) -> std::io::Result<libc::sighandler_t> {
    // SAFETY: all zeros is a valid `sigaction`, and `trip` is safe in a signal handler.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = new.unwrap_or_default();
        match libc::sigaction(signal, if new.is_some() { &action } else { std::ptr::null() }, &mut old) {
            0 => Ok(old.sa_sigaction),
            _ => Err(std::io::Error::last_os_error()),
        }
    }
}

pub fn disposition(signal: i32) -> Disposition {
    match exchange(signal, None) {
        Ok(libc::SIG_DFL) | Err(_) => Disposition::Default,
        Ok(libc::SIG_IGN) => Disposition::Ignore,
        Ok(_) => Disposition::Catch,
    }
}

pub fn set_disposition(signal: i32, disposition: Disposition) -> std::io::Result<()> {
    let handler = match disposition {
        Disposition::Default => libc::SIG_DFL,
        Disposition::Ignore => libc::SIG_IGN,
        Disposition::Catch => trip as *const () as libc::sighandler_t,
    };
    exchange(signal, Some(handler)).map(drop)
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
