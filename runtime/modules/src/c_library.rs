//! Safe wrappers for the functions of the C library that `std` and `rustix` do not offer, or compute differently.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr};
use std::{mem, ptr};

use libc::{c_char, c_int};
use nilpy_runtime::system::raw::checked;
use rustix::io::Errno;

// SAFETY: these take and return only numbers, and touch no memory of ours.
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    /// Rust brings a `cbrt` of its own, which rounds differently.
    #[link_name = "cbrtf64"]
    pub safe fn cbrt(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn ldexp(x: f64, exponent: c_int) -> f64;
    pub safe fn nextafter(x: f64, towards: f64) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;

    pub safe fn _exit(status: c_int) -> !;
    pub safe fn dup2(fd: c_int, target: c_int) -> c_int;
    pub safe fn flock(fd: c_int, operation: c_int) -> c_int;
    pub safe fn kill(process: c_int, signal: c_int) -> c_int;
    pub safe fn sysconf(name: c_int) -> libc::c_long;
    pub safe fn tzset();
}

pub fn fork() -> Result<i32, Errno> {
    // SAFETY: the caller holds the global lock, so no other thread is inside the runtime.
    checked(unsafe { libc::fork() })
}

/// Returns only if it fails. With no environment, this process's is kept.
pub fn execute(path: &CStr, arguments: &[CString], environment: Option<&[CString]>) -> Errno {
    let table = |strings: &[CString]| strings.iter().map(|it| it.as_ptr()).chain([ptr::null()]).collect::<Vec<_>>();
    // SAFETY: each table ends with a null pointer, and its strings outlive the call.
    let result = unsafe {
        match environment {
            Some(environment) => libc::execve(path.as_ptr(), table(arguments).as_ptr(), table(environment).as_ptr()),
            None => libc::execv(path.as_ptr(), table(arguments).as_ptr()),
        }
    };
    checked(result).err().unwrap_or(Errno::IO)
}

/// The process and its status.
pub fn wait(process: i32, options: i32) -> Result<(i32, i32), Errno> {
    let mut status = 0;
    // SAFETY: the status is there to be written.
    checked(unsafe { libc::waitpid(process, &raw mut status, options) }).map(|process| (process, status))
}

pub fn set_variable(name: &OsStr, value: Option<&OsStr>) {
    // SAFETY: the environment is read and written only under the global lock.
    unsafe { value.map_or_else(|| std::env::remove_var(name), |value| std::env::set_var(name, value)) }
}

pub fn restore_default_action(signal: i32) {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub fn resource_usage(who: i32) -> Result<libc::rusage, Errno> {
    // SAFETY: the record holds only numbers, and is there to be written.
    unsafe {
        let mut usage = mem::zeroed();
        checked(libc::getrusage(who, &raw mut usage)).map(|_| usage)
    }
}

/// A `struct tm`, whose zone is null or lives as long as it does.
pub struct Calendar {
    pub fields: libc::tm,
    pub zone: CString,
}

impl Calendar {
    pub fn blank() -> Self {
        // SAFETY: the record holds numbers and a pointer.
        Self { fields: unsafe { mem::zeroed() }, zone: CString::default() }
    }

    pub fn at(seconds: i64, is_local: bool) -> Option<Self> {
        let mut fields = Self::blank().fields;
        // SAFETY: both pointers are valid, and on success the zone is a C string.
        unsafe {
            let filled = if is_local { libc::localtime_r } else { libc::gmtime_r }(&raw const seconds, &raw mut fields);
            (!filled.is_null()).then(|| Self { fields, zone: CStr::from_ptr(fields.tm_zone).into() })
        }
    }

    fn linked(&self) -> libc::tm {
        libc::tm { tm_zone: if self.zone.is_empty() { ptr::null() } else { self.zone.as_ptr() }, ..self.fields }
    }

    pub fn local_seconds(&self) -> Option<i64> {
        let mut fields = libc::tm { tm_wday: -1, ..self.linked() };
        // SAFETY: the record is valid.
        let seconds = unsafe { libc::mktime(&raw mut fields) };
        (fields.tm_wday != -1).then_some(seconds)
    }

    pub fn format(&self, format: &CStr) -> Vec<u8> {
        let mut text = vec![0; 1024 + 256 * format.count_bytes()];
        // SAFETY: the buffer has that length.
        let length =
            unsafe { libc::strftime(text.as_mut_ptr().cast::<c_char>(), text.len(), format.as_ptr(), &self.linked()) };
        text.truncate(length);
        text
    }
}

pub fn socket_option(fd: i32, level: i32, option: i32, mut length: u32) -> Result<Vec<u8>, Errno> {
    let mut bytes = vec![0; length as usize];
    // SAFETY: the buffer has that length.
    checked(unsafe { libc::getsockopt(fd, level, option, bytes.as_mut_ptr().cast(), &raw mut length) })?;
    bytes.truncate(length as usize);
    Ok(bytes)
}

pub fn socket_number(fd: i32, level: i32, option: i32) -> Result<i32, Errno> {
    Ok(socket_option(fd, level, option, 4)?.iter().rfold(0, |number, &byte| number << 8 | i32::from(byte)))
}

pub fn set_socket_option(fd: i32, level: i32, option: i32, bytes: &[u8]) -> Result<(), Errno> {
    // SAFETY: the buffer is at least that long.
    checked(unsafe { libc::setsockopt(fd, level, option, bytes.as_ptr().cast(), bytes.len() as u32) }).map(drop)
}

/// Takes the old forms too, such as `127.1`.
pub fn parse_ipv4(text: &str) -> Option<[u8; 4]> {
    unsafe extern "C" {
        fn inet_aton(text: *const c_char, address: *mut u32) -> c_int;
    }
    let (text, mut address) = (CString::new(text).ok()?, 0);
    // SAFETY: the text is a C string, and the address is there to be written.
    (unsafe { inet_aton(text.as_ptr(), &raw mut address) } != 0).then(|| address.to_ne_bytes())
}

/// Gives a resource's soft and hard limits, and sets any new ones.
pub fn exchange_limits(resource: i32, new: Option<(i64, i64)>) -> Result<(i64, i64), Errno> {
    let limits = |(soft, hard): (i64, i64)| libc::rlimit { rlim_cur: soft as u64, rlim_max: hard as u64 };
    let (new, mut old) = (new.map(limits), limits((0, 0)));
    // SAFETY: the new limits are null or valid, and the old ones are there to be written.
    checked(unsafe { libc::prlimit(0, resource as _, new.as_ref().map_or(ptr::null(), ptr::from_ref), &raw mut old) })?;
    Ok((old.rlim_cur as i64, old.rlim_max as i64))
}

/// Raises a signal in this thread.
pub fn raise_signal(signal: i32) -> Result<(), Errno> {
    // SAFETY: it has no preconditions.
    checked(unsafe { libc::raise(signal) }).map(drop)
}

pub fn describe_signal(signal: i32) -> String {
    // SAFETY: the result is a string, good until the next call.
    unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy().into_owned()
}

/// Sets a timer's delay and interval, or only reads them.
pub fn exchange_timer(which: i32, new: Option<(f64, f64)>) -> Result<(f64, f64), Errno> {
    let time = |seconds: f64| {
        let microseconds = (seconds * 1e6).ceil() as i64;
        libc::timeval { tv_sec: microseconds / 1_000_000, tv_usec: microseconds % 1_000_000 }
    };
    let timer = |(delay, interval)| libc::itimerval { it_value: time(delay), it_interval: time(interval) };
    let mut old = timer((0.0, 0.0));
    // SAFETY: both pointers are to live timers.
    checked(unsafe {
        match new.map(timer) {
            Some(new) => libc::syscall(libc::SYS_setitimer, which, &raw const new, &raw mut old),
            None => libc::syscall(libc::SYS_getitimer, which, &raw mut old),
        }
    })?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok((seconds(old.it_value), seconds(old.it_interval)))
}

/// Changes this thread's blocked signals, and gives those that were.
pub fn exchange_signal_mask(how: i32, signals: &[i32]) -> Result<Vec<i32>, Errno> {
    // SAFETY: all zeros is an empty set, and each pointer is to a live one.
    unsafe {
        let (mut new, mut old) = std::mem::zeroed();
        for &signal in signals {
            libc::sigaddset(&raw mut new, signal);
        }
        match libc::pthread_sigmask(how, &raw const new, &raw mut old) {
            0 => Ok((1..=libc::SIGRTMAX()).filter(|&signal| libc::sigismember(&raw const old, signal) == 1).collect()),
            error => Err(Errno::from_raw_os_error(error)),
        }
    }
}
