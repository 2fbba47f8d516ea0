//! `resource` and `fcntl`.

use nilpy_runtime::exceptions::OSError;
use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;
use nilpy_runtime::system::{FileNumber, OrRaise, blocking, descriptor, raw};
use rustix::fs::{self, OFlags};
use rustix::io::{self, FdFlags};

use super::process::cpu_seconds;
use crate::c_library as c;
use crate::constants::{c_constants, define_all};

#[rustfmt::skip]
struct_sequence!(Usage, "resource.struct_rusage", [
    "ru_utime", "ru_stime", "ru_maxrss", "ru_ixrss", "ru_idrss", "ru_isrss", "ru_minflt", "ru_majflt", "ru_nswap",
    "ru_inblock", "ru_oublock", "ru_msgsnd", "ru_msgrcv", "ru_nsignals", "ru_nvcsw", "ru_nivcsw",
]);

fn define_resources(dict: &Dict) -> PyResult<()> {
    define_all(dict, c_constants! { RUSAGE_SELF RUSAGE_CHILDREN RUSAGE_THREAD RLIM_INFINITY RLIMIT_AS RLIMIT_CORE });
    define_all(
        dict,
        c_constants! { RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_RSS RLIMIT_STACK },
    );
    dict.define("error", OSError::class());
    Ok(())
}

pub struct Resource;

#[module("resource", classes(Usage), init = define_resources)]
impl Resource {
    fn getrusage(who: i32) -> PyResult {
        let it = c::resource_usage(who).map_err(|_| value_error!("invalid who parameter"))?;
        #[rustfmt::skip]
        let counts = [
            it.ru_maxrss, it.ru_ixrss, it.ru_idrss, it.ru_isrss, it.ru_minflt, it.ru_majflt, it.ru_nswap, it.ru_inblock,
            it.ru_oublock, it.ru_msgsnd, it.ru_msgrcv, it.ru_nsignals, it.ru_nvcsw, it.ru_nivcsw,
        ];
        Ok(Usage::make(
            &[&[it.ru_utime, it.ru_stime].map(|time| cpu_seconds(time).into())[..], &counts.map(Value::from)].concat(),
        ))
    }

    fn getrlimit(resource: i32) -> PyResult<(i64, i64)> {
        c::exchange_limits(resource, None).map_err(|_| value_error!("invalid resource specified"))
    }

    fn setrlimit(resource: i32, limits: &Value) -> PyResult<()> {
        let [soft, hard] = &collect(limits)?[..] else { return Err(value_error!("expected a tuple of 2 integers")) };
        match Self::getrlimit(resource)
            .and_then(|_| Ok(c::exchange_limits(resource, Some((soft.to()?, hard.to()?)))))?
        {
            Err(io::Errno::INVAL) => Err(value_error!("current limit exceeds maximum limit")),
            Err(io::Errno::PERM) => Err(value_error!("not allowed to raise maximum limit")),
            outcome => outcome.or_raise().map(drop),
        }
    }

    fn getpagesize() -> i64 {
        c::sysconf(libc::_SC_PAGESIZE)
    }
}

fn define_commands(dict: &Dict) -> PyResult<()> {
    define_all(dict, c_constants! { F_GETFD F_SETFD F_GETFL F_SETFL FD_CLOEXEC LOCK_SH LOCK_EX LOCK_NB LOCK_UN });
    Ok(())
}

pub struct FileControl;

#[module("fcntl", init = define_commands)]
impl FileControl {
    fn fcntl(fd: FileNumber, cmd: i32, #[default(0)] arg: i32) -> PyResult<u32> {
        match (descriptor(fd.0), cmd) {
            (fd, libc::F_GETFD) => io::fcntl_getfd(fd).map(|flags| flags.bits()),
            (fd, libc::F_SETFD) => io::fcntl_setfd(fd, FdFlags::from_bits_retain(arg as u32)).map(|()| 0),
            (fd, libc::F_GETFL) => fs::fcntl_getfl(fd).map(|flags| flags.bits()),
            (fd, libc::F_SETFL) => fs::fcntl_setfl(fd, OFlags::from_bits_retain(arg as u32)).map(|()| 0),
            _ => halt(format!("fcntl command {cmd}")),
        }
        .or_raise()
    }

    fn flock(fd: FileNumber, operation: i32) -> PyResult<()> {
        blocking(|| raw::checked(c::flock(fd.0, operation)))?.or_raise().map(drop)
    }
}
