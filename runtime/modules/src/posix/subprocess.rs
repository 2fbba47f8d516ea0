//! `_posixsubprocess`: starts a child for `subprocess`.

use std::ffi::CString;
use std::os::fd::IntoRawFd;

use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{OrRaise, Path, descriptor, raw};
use rustix::io::Errno;
use rustix::process::{self, Pid};

use super::descriptors::set_inheritable;
use super::files::permissions;
use super::process::c_strings;
use crate::c_library as c;

struct Child {
    arguments: Vec<CString>,
    /// The paths to try.
    executables: Vec<CString>,
    environment: Option<Vec<CString>>,
    directory: Option<Path>,
    /// The descriptors for its three standard streams, or -1.
    streams: [i32; 3],
    /// The parent's ends of the pipes.
    unwanted: [i32; 4],
    /// Tells the parent why it failed, and is closed if it does not.
    error_pipe: i32,
    kept: Vec<i32>,
    closes_others: bool,
    restores_signals: bool,
    starts_session: bool,
    process_group: i32,
    umask: i32,
    prepare: Value,
}

impl Child {
    fn set_up(&mut self) -> Result<(), Errno> {
        self.kept.iter().filter(|&&fd| fd != self.error_pipe).try_for_each(|&fd| set_inheritable(fd, true))?;
        self.unwanted.iter().filter(|&&fd| fd >= 0).try_for_each(|&fd| raw::close(fd))?;
        // A source must not be overwritten before its turn.
        for fd in self.streams.iter_mut().filter(|fd| (0..3).contains(*fd)) {
            *fd = rustix::io::fcntl_dupfd_cloexec(descriptor(*fd), 3)?.into_raw_fd();
        }
        (0..)
            .zip(self.streams)
            .filter(|&(_, fd)| fd >= 0)
            .try_for_each(|(target, fd)| raw::checked(c::dup2(fd, target)).map(drop))?;
        self.directory.iter().try_for_each(|directory| process::chdir(&directory.bytes))?;
        if self.umask >= 0 {
            process::umask(permissions(self.umask));
        }
        if self.restores_signals {
            [libc::SIGPIPE, libc::SIGXFSZ].into_iter().for_each(c::restore_default_action);
        }
        if self.starts_session {
            process::setsid()?;
        }
        if self.process_group >= 0 { process::setpgid(None, Pid::from_raw(self.process_group)) } else { Ok(()) }
    }

    /// Returns only if it fails, with what `subprocess` expects to read.
    fn execute(mut self) -> String {
        if let Err(error) = self.set_up() {
            return format!("OSError:{:x}:noexec", error.raw_os_error());
        }
        if !self.prepare.is_none() && call(&self.prepare, &[]).is_err() {
            return "SubprocessError:0:Exception occurred in preexec_fn.".into();
        }
        if self.closes_others {
            let open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
            let open: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
            open.into_iter().filter(|fd| *fd > 2 && !self.kept.contains(fd)).for_each(|fd| _ = raw::close(fd));
        }
        let errors: Vec<_> = self
            .executables
            .iter()
            .map(|path| c::execute(path, &self.arguments, self.environment.as_deref()))
            .collect();
        let telling = errors.iter().find(|error| ![Errno::NOENT, Errno::NOTDIR].contains(error));
        format!("OSError:{:x}:", telling.or(errors.last()).unwrap_or(&Errno::NOENT).raw_os_error())
    }
}

pub struct Subprocess;

#[module("_posixsubprocess")]
impl Subprocess {
    fn fork_exec(arguments: &[Value]) -> PyResult<i32> {
        #[rustfmt::skip]
        let [
            arguments, executables, closes_others, kept, directory, environment,
            input, input_writer, output_reader, output, errors_reader, errors, error_pipe_reader, error_pipe,
            restores_signals, starts_session, process_group, group, groups, user, umask, prepare, _allows_vfork,
        ] = arguments else {
            return Err(type_error!("fork_exec() takes exactly 23 arguments ({} given)", arguments.len()));
        };
        if [group, groups, user].iter().any(|identity| !identity.is_none()) {
            halt("starting a subprocess as another user or group");
        }
        let child = Child {
            arguments: c_strings(arguments)?,
            executables: c_strings(executables)?,
            environment: environment.non_none().map(c_strings).transpose()?,
            directory: directory.non_none().map(Path::new).transpose()?,
            streams: [input.to()?, output.to()?, errors.to()?],
            unwanted: [input_writer.to()?, output_reader.to()?, errors_reader.to()?, error_pipe_reader.to()?],
            error_pipe: error_pipe.to()?,
            kept: iterate(kept)?.map(|fd| fd?.to()).collect::<PyResult<_>>()?,
            closes_others: closes_others.to()?,
            restores_signals: restores_signals.to()?,
            starts_session: starts_session.to()?,
            process_group: process_group.to()?,
            umask: umask.to()?,
            prepare: prepare.clone(),
        };
        let process = c::fork().or_raise()?;
        if process == 0 {
            _ = rustix::io::write(descriptor(child.error_pipe), child.execute().as_bytes());
            c::_exit(255);
        }
        Ok(process)
    }
}
