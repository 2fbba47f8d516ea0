//! `_signal`.

use std::sync::atomic::Ordering::SeqCst;

use nilpy_runtime::core::audit::held_outside;
use nilpy_runtime::core::state::poll;
use nilpy_runtime::exceptions::KeyboardInterrupt;
use nilpy_runtime::execution::system::signals::{self, Disposition, HANDLERS};
use nilpy_runtime::execution::system::threads;
use nilpy_runtime::execution::without_lock;
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{OrRaise, descriptor};

use crate::c_library as c;
use crate::constants::{c_constants, define_all};
use crate::time::Seconds;

const CONSTANTS: &[(&str, i64)] = c_constants! {
    SIG_DFL SIG_IGN SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF SIGHUP SIGINT SIGQUIT SIGILL
    SIGTRAP SIGIOT SIGABRT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE SIGALRM SIGTERM SIGUSR1 SIGUSR2 SIGCHLD SIGPWR SIGIO
    SIGURG SIGWINCH SIGPOLL SIGSTOP SIGTSTP SIGCONT SIGTTIN SIGTTOU SIGVTALRM SIGPROF SIGXCPU SIGXFSZ SIGSTKFLT
};

nilpy_runtime::declare_exceptions! { exceptions::OSError => ItimerError "signal.ItimerError"; }

pub fn checked(signal: i32) -> PyResult<i32> {
    (1..signals::COUNT as i32)
        .contains(&signal)
        .then_some(signal)
        .ok_or_else(|| value_error!("signal number out of range"))
}

fn require_main_thread(function: &str) -> PyResult<()> {
    threads::is_main()
        .then_some(())
        .ok_or_else(|| value_error!("{function} only works in main thread of the main interpreter"))
}

fn as_set(signals: impl IntoIterator<Item = i32>) -> PyResult {
    call1(&Set::class().as_value(), &signals.into_iter().collect::<Ref<List>>().as_value())
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, CONSTANTS);
    define_all(
        dict,
        &[
            ("NSIG", signals::COUNT as i64),
            ("SIGRTMIN", libc::SIGRTMIN().into()),
            ("SIGRTMAX", libc::SIGRTMAX().into()),
        ],
    );
    let interrupt = &HANDLERS[libc::SIGINT as usize];
    if !interrupt.is_set() && signals::disposition(libc::SIGINT) == Disposition::Catch {
        interrupt.set(dict.get_str(name!("default_int_handler")));
    }
    Ok(())
}

pub struct Signal;

#[module("_signal", classes(ItimerError), init = define_constants)]
impl Signal {
    fn default_int_handler(_signal: i32, _frame: &Value) -> PyResult<()> {
        Err(KeyboardInterrupt::raise(&[]))
    }

    fn signal(signal: i32, handler: Value) -> PyResult {
        require_main_thread("signal")?;
        let previous = Self::getsignal(signal)?;
        let disposition = match handler.as_i64().map(|number| number as usize) {
            Some(libc::SIG_DFL) => Disposition::Default,
            Some(libc::SIG_IGN) => Disposition::Ignore,
            _ if is_callable(&handler) => Disposition::Catch,
            _ => {
                return Err(type_error!("signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"));
            }
        };
        poll()?;
        signals::set_disposition(signal, disposition).or_raise()?;
        HANDLERS[signal as usize].set(Some(held_outside(handler)));
        Ok(previous)
    }

    fn getsignal(signal: i32) -> PyResult {
        Ok(HANDLERS[checked(signal)? as usize].get().unwrap_or_else(|| match signals::disposition(signal) {
            Disposition::Default => libc::SIG_DFL.into(),
            Disposition::Ignore => libc::SIG_IGN.into(),
            Disposition::Catch => Value::NONE,
        }))
    }

    fn set_wakeup_fd(fd: i32, #[keyword] _warn_on_full_buffer: Option<bool>) -> PyResult<i32> {
        require_main_thread("set_wakeup_fd")?;
        if fd != -1 && !rustix::fs::fcntl_getfl(descriptor(fd)).or_raise()?.contains(rustix::fs::OFlags::NONBLOCK) {
            return Err(value_error!("the fd {fd} must be in non-blocking mode"));
        }
        Ok(signals::WAKEUP_DESCRIPTOR.swap(fd, SeqCst))
    }

    fn siginterrupt(signal: i32, interrupts: bool) -> PyResult<()> {
        signals::set_restarting(checked(signal)?, !interrupts).or_raise()
    }

    fn raise_signal(signal: i32) -> PyResult<()> {
        c::raise_signal(signal).or_raise().and_then(|()| poll())
    }

    fn pause() -> PyResult<()> {
        without_lock(rustix::event::pause);
        poll()
    }

    fn alarm(seconds: i32) -> PyResult<i64> {
        let (left, _) = c::exchange_timer(libc::ITIMER_REAL, Some((seconds.into(), 0.0))).or_raise()?;
        Ok(if left > 0.0 { (left.round() as i64).max(1) } else { 0 })
    }

    fn setitimer(which: i32, seconds: Seconds, interval: Option<Seconds>) -> PyResult<(f64, f64)> {
        exchange_timer(which, Some((seconds.0, interval.map_or(0.0, |interval| interval.0))))
    }

    fn getitimer(which: i32) -> PyResult<(f64, f64)> {
        exchange_timer(which, None)
    }

    fn pthread_sigmask(how: i32, mask: &Value) -> PyResult {
        let mask = iterate(mask)?.map(|signal| checked(signal?.to()?)).collect::<PyResult<Vec<_>>>()?;
        let previous = c::exchange_signal_mask(how, &mask).or_raise()?;
        poll().and_then(|()| as_set(previous))
    }

    /// The C library keeps two for itself.
    fn valid_signals() -> PyResult {
        as_set((1..=libc::SIGSYS).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()))
    }

    fn strsignal(signal: i32) -> PyResult<Option<String>> {
        Ok(Some(c::describe_signal(checked(signal)?)).filter(|text| !text.starts_with("Unknown")))
    }
}

fn exchange_timer(which: i32, new: Option<(f64, f64)>) -> PyResult<(f64, f64)> {
    c::exchange_timer(which, new).map_err(|error| {
        ItimerError::raise(&[error.raw_os_error().into(), exceptions::describe_errno(error.raw_os_error()).into()])
    })
}
