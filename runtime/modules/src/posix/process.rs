//! This process, its children, and the machine.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use nilpy_runtime::codecs::decode_path;
use nilpy_runtime::core::audit::held_outside;
use nilpy_runtime::core::state::poll_if_requested;
use nilpy_runtime::execution::system::threads::become_only_thread;
use nilpy_runtime::execution::{report_unraisable, without_lock};
use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;
use nilpy_runtime::system::raw::checked;
use nilpy_runtime::system::{OrRaise, Path, blocking};
use rustix::io::Errno;
use rustix::process::{self, Pid};

use super::Posix;
use crate::c_library as c;

struct_sequence!(Uname, "posix.uname_result", ["sysname", "nodename", "release", "version", "machine"]);
struct_sequence!(Times, "posix.times_result", ["user", "system", "children_user", "children_system", "elapsed"]);

/// What to call before a fork, after it in the child, and after it in the parent.
static FORK_HOOKS: Global<RefCell<[Vec<Value>; 3]>> = Global::new(RefCell::new([const { Vec::new() }; 3]));

const LIMITS: [(&str, i32); 7] = [
    ("SC_CLK_TCK", libc::_SC_CLK_TCK),
    ("SC_IOV_MAX", libc::_SC_IOV_MAX),
    ("SC_NPROCESSORS_ONLN", libc::_SC_NPROCESSORS_ONLN),
    ("SC_OPEN_MAX", libc::_SC_OPEN_MAX),
    ("SC_PAGESIZE", libc::_SC_PAGESIZE),
    ("SC_PAGE_SIZE", libc::_SC_PAGESIZE),
    ("SC_PHYS_PAGES", libc::_SC_PHYS_PAGES),
];

pub fn c_strings(sequence: &Value) -> PyResult<Vec<CString>> {
    iterate(sequence)?.map(|item| Ok(Path::new(&item?)?.bytes)).collect()
}

fn os_str(path: &Path) -> &OsStr {
    OsStr::from_bytes(path.bytes.as_bytes())
}

fn run_hooks(hooks: impl Iterator<Item = Value>) {
    hooks.filter(|hook| call(hook, &[]).is_err()).for_each(|hook| report_unraisable(&hook));
}

fn execute(path: &Path, arguments: &Value, environment: Option<&[CString]>) -> PyResult<()> {
    match &c_strings(arguments)?[..] {
        [] => Err(value_error!("execv() arg 2 must not be empty")),
        arguments => Err(c::execute(&path.bytes, arguments, environment)).or_raise(),
    }
}

pub fn cpu_seconds(time: libc::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 * 1e-6
}

macro_rules! status_functions {
    ($($name:ident -> $type:ty),+) => {
        #[functions(STATUS_FUNCTIONS)]
        impl Posix {$(
            fn $name(#[named] status: i32) -> $type {
                libc::$name(status)
            }
        )+}
    };
}

status_functions! {
    WCOREDUMP -> bool, WIFCONTINUED -> bool, WIFEXITED -> bool, WIFSIGNALED -> bool, WIFSTOPPED -> bool,
    WEXITSTATUS -> i32, WSTOPSIG -> i32, WTERMSIG -> i32
}

#[functions(FUNCTIONS)]
impl Posix {
    fn getpid() -> u32 {
        std::process::id()
    }

    fn getppid() -> i32 {
        Pid::as_raw(process::getppid())
    }

    fn getpgrp() -> i32 {
        process::getpgrp().as_raw_pid()
    }

    fn getpgid(#[named] pid: i32) -> PyResult<i32> {
        Ok(process::getpgid(Pid::from_raw(pid.max(0))).or_raise()?.as_raw_pid())
    }

    fn setsid() -> PyResult<()> {
        process::setsid().or_raise().map(drop)
    }

    fn getuid() -> u32 {
        process::getuid().as_raw()
    }

    fn geteuid() -> u32 {
        process::geteuid().as_raw()
    }

    fn getgid() -> u32 {
        process::getgid().as_raw()
    }

    fn getegid() -> u32 {
        process::getegid().as_raw()
    }

    fn getgroups() -> PyResult<Ref<List>> {
        Ok(process::getgroups().or_raise()?.into_iter().map(|group| group.as_raw()).collect())
    }

    fn putenv(name: Path, value: Path) -> PyResult<()> {
        match name.bytes.as_bytes() {
            [] => Err(Errno::INVAL).or_raise(),
            bytes if bytes.contains(&b'=') => Err(value_error!("illegal environment variable name")),
            _ => {
                c::set_variable(os_str(&name), Some(os_str(&value)));
                Ok(())
            }
        }
    }

    fn unsetenv(name: Path) -> PyResult<()> {
        let is_valid = !name.bytes.is_empty() && !name.bytes.as_bytes().contains(&b'=');
        is_valid.then(|| c::set_variable(os_str(&name), None)).ok_or(Errno::INVAL).or_raise()
    }

    fn _exit(#[named] status: i32) {
        c::_exit(status)
    }

    fn abort() {
        std::process::abort()
    }

    fn kill(pid: i32, signal: i32) -> PyResult<()> {
        checked(c::kill(pid, signal)).or_raise().and_then(|_| poll_if_requested())
    }

    fn killpg(pgid: i32, signal: i32) -> PyResult<()> {
        if pgid < 0 { Err(Errno::INVAL).or_raise() } else { Self::kill(-pgid, signal) }
    }

    fn system(#[named] command: Path) -> i32 {
        let mut shell = std::process::Command::new("/bin/sh");
        let child = shell.arg0("sh").arg("-c").arg(os_str(&command)).spawn();
        child.and_then(|mut child| without_lock(|| child.wait())).map_or(-1, ExitStatusExt::into_raw)
    }

    fn fork() -> PyResult<i32> {
        let [before, in_child, in_parent] = FORK_HOOKS.borrow().clone();
        run_hooks(before.into_iter().rev());
        let child = c::fork();
        if child == Ok(0) {
            become_only_thread();
        }
        run_hooks(if child == Ok(0) { in_child } else { in_parent }.into_iter());
        child.or_raise()
    }

    fn register_at_fork(
        #[keyword] before: Option<Value>,
        after_in_child: Option<Value>,
        after_in_parent: Option<Value>,
    ) -> PyResult<()> {
        let hooks = [("before", before), ("after_in_child", after_in_child), ("after_in_parent", after_in_parent)];
        if hooks.iter().all(|(_, hook)| hook.is_none()) {
            return Err(type_error!("At least one argument is required."));
        }
        if let Some((name, Some(hook))) =
            hooks.iter().find(|(_, hook)| hook.as_ref().is_some_and(|hook| !is_callable(hook)))
        {
            return Err(type_error!("'{name}' must be callable, not {}", hook.type_name()));
        }
        FORK_HOOKS
            .borrow_mut()
            .iter_mut()
            .zip(hooks)
            .for_each(|(known, (_, hook))| known.extend(hook.map(held_outside)));
        Ok(())
    }

    fn execv(path: Path, argv: &Value) -> PyResult<()> {
        execute(&path, argv, None)
    }

    fn execve(#[named] path: Path, argv: &Value, env: &Value) -> PyResult<()> {
        let [names, values] = [name!("keys"), name!("values")].map(|part| c_strings(&call_method(env, part, &[])?));
        let assignment =
            |(name, value): (CString, CString)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).ok();
        execute(&path, argv, Some(&names?.into_iter().zip(values?).filter_map(assignment).collect::<Vec<_>>()))
    }

    fn waitpid(pid: i32, options: i32) -> PyResult<(i32, i32)> {
        blocking(|| c::wait(pid, options))?.or_raise()
    }

    fn wait() -> PyResult<(i32, i32)> {
        Self::waitpid(-1, 0)
    }

    fn waitstatus_to_exitcode(#[named] status: i32) -> PyResult<i32> {
        let status = std::process::ExitStatus::from_raw(status);
        match (status.code().or(status.signal().map(|signal| -signal)), status.stopped_signal()) {
            (Some(code), _) => Ok(code),
            (_, Some(signal)) => Err(value_error!("process stopped by delivery of signal {signal}")),
            _ => Err(value_error!("unknown wait status: {}", status.into_raw())),
        }
    }

    fn times() -> PyResult {
        let (own, children) =
            (c::resource_usage(libc::RUSAGE_SELF).or_raise()?, c::resource_usage(libc::RUSAGE_CHILDREN).or_raise()?);
        let used =
            [own.ru_utime, own.ru_stime, children.ru_utime, children.ru_stime].map(|time| cpu_seconds(time).into());
        Ok(Times::make(&[&used[..], &[crate::time::Time::monotonic().into()]].concat()))
    }

    fn uname() -> Value {
        let it = rustix::system::uname();
        Uname::make(
            &[it.sysname(), it.nodename(), it.release(), it.version(), it.machine()]
                .map(|part| decode_path(part.to_bytes()).into()),
        )
    }

    fn cpu_count() -> i64 {
        c::sysconf(libc::_SC_NPROCESSORS_ONLN)
    }

    fn sysconf(name: &Value) -> PyResult<i64> {
        let number = match name.downcast::<Str>() {
            Some(name) => {
                LIMITS
                    .iter()
                    .find(|limit| name == limit.0)
                    .ok_or_else(|| value_error!("unrecognized configuration name"))?
                    .1
            }
            None => name.to()?,
        };
        Ok(c::sysconf(number))
    }

    fn urandom(size: isize) -> PyResult<Ref<Bytes>> {
        let mut outcome = Ok(());
        let bytes =
            Bytes::build(size.try_into().map_err(|_| value_error!("negative argument not allowed"))?, |bytes| {
                outcome = getrandom::fill(bytes)
            })?;
        outcome.map(|()| bytes).map_err(|error| error!(OSError, "{error}"))
    }
}
