//! `posix`, and the modules that go with it.

mod descriptors;
mod directory;
mod files;
mod limits;
mod process;
mod status;
mod subprocess;
mod users;

use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;

use nilpy_runtime::exceptions::OSError;
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{Path, descriptor};

use crate::constants::{c_constants, define_all};

const CONSTANTS: &[(&str, i64)] = c_constants! {
    F_OK R_OK W_OK X_OK O_RDONLY O_WRONLY O_RDWR O_ACCMODE O_APPEND O_ASYNC O_CLOEXEC O_CREAT O_DIRECT O_DIRECTORY O_DSYNC
    O_EXCL O_NDELAY O_NOATIME O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH O_RSYNC O_SYNC O_TMPFILE O_TRUNC SEEK_DATA SEEK_HOLE
    WCONTINUED WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED RTLD_GLOBAL RTLD_LAZY RTLD_LOCAL RTLD_NOW ST_NOSUID ST_RDONLY
};

/// From 64 on.
const EXIT_STATUSES: &str = "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR \
    TEMPFAIL PROTOCOL NOPERM CONFIG";

/// Tells `os` which functions take descriptors, and which can leave a link unfollowed.
const FEATURES: &str = "FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FDOPENDIR FSTATAT FSTATVFS FTRUNCATE FUTIMENS \
    LINKAT LSTAT MKDIRAT MKFIFOAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT";

pub struct Posix;

#[module(
    "posix",
    include(descriptors::FUNCTIONS, directory::FUNCTIONS, files::FUNCTIONS, process::FUNCTIONS, process::STATUS_FUNCTIONS, status::FUNCTIONS),
    classes(descriptors::TerminalSize, directory::DirEntry, process::Times, process::Uname, status::Status, status::VolumeStatus),
    init = define_constants
)]
impl Posix {
    fn fspath(#[named] path: &Value) -> PyResult {
        nilpy_runtime::system::fspath(path)
    }

    fn strerror(code: i32) -> String {
        exceptions::describe_errno(code)
    }
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, CONSTANTS);
    dict.define("EX_OK", 0);
    EXIT_STATUSES.split(' ').zip(64..).for_each(|(name, status)| dict.define(&format!("EX_{name}"), status));
    dict.define("error", OSError::class());
    dict.define("_have_functions", FEATURES.split(' ').map(|name| format!("HAVE_{name}")).collect::<Ref<List>>());
    let environment = Dict::new();
    dict.define("environ", &environment);
    std::env::vars_os().try_for_each(|(name, value)| environment.set(&name.into_vec().into(), value.into_vec().into()))
}

/// A parameter that is a path or a descriptor.
pub enum Target {
    Path(Path),
    Descriptor(i32),
}

impl FromArg<'_> for Target {
    fn from_arg(value: &Value) -> PyResult<Option<Self>> {
        if has_index(value) {
            value.to().map(|fd| Some(Self::Descriptor(fd)))
        } else {
            Ok(Path::from_arg(value)?.map(Self::Path))
        }
    }

    fn expected() -> String {
        "string, bytes, os.PathLike or integer".into()
    }
}

impl Target {
    /// For an error to name.
    fn object(&self) -> Value {
        match self {
            Self::Path(path) => path.object.clone(),
            Self::Descriptor(fd) => (*fd).into(),
        }
    }
}

/// The directory that a `dir_fd` stands for.
fn directory(fd: Option<i32>) -> BorrowedFd<'static> {
    fd.map_or(rustix::fs::CWD, descriptor)
}

fn link_flags(follows: bool) -> rustix::fs::AtFlags {
    if follows { rustix::fs::AtFlags::empty() } else { rustix::fs::AtFlags::SYMLINK_NOFOLLOW }
}
