//! `select`.

use std::time::{Duration, Instant};

use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{FileNumber, OrRaise, blocking, descriptor};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

use crate::constants::{c_constants, define_all};
use crate::time::{Seconds, time_left};

/// Waits for any of the events, and gives those of each descriptor.
pub fn wait(wanted: &[(i32, PollFlags)], deadline: Option<Instant>) -> PyResult<Vec<PollFlags>> {
    let mut entries: Vec<_> =
        wanted.iter().map(|&(fd, events)| PollFd::from_borrowed_fd(descriptor(fd), events)).collect();
    blocking(|| rustix::event::poll(&mut entries, deadline.map(time_left).as_ref()))?.or_raise()?;
    Ok(entries.iter().map(PollFd::revents).collect())
}

fn after(duration: Duration) -> Instant {
    Instant::now() + duration
}

/// The events that are wanted of each descriptor.
#[derive(Trace)]
pub struct Poll(RefCell<Vec<(i32, PollFlags)>>);

impl Poll {
    fn position(&self, fd: FileNumber) -> Option<usize> {
        self.0.borrow().iter().position(|entry| entry.0 == fd.0)
    }
}

#[class("select.poll")]
impl Poll {
    fn register(&self, fd: FileNumber, #[default(7)] eventmask: usize) -> PyResult<()> {
        let events = eventmask.try_into().map_err(|_| overflow_error!("Python int too large for C unsigned short"))?;
        let entry = (fd.0, PollFlags::from_bits_retain(events));
        match self.position(fd) {
            Some(at) => self.0.borrow_mut()[at] = entry,
            None => self.0.borrow_mut().push(entry),
        }
        Ok(())
    }

    fn modify(&self, fd: FileNumber, eventmask: usize) -> PyResult<()> {
        self.position(fd).ok_or(Errno::NOENT).or_raise().and_then(|_| self.register(fd, eventmask))
    }

    fn unregister(&self, fd: FileNumber) -> PyResult<()> {
        self.position(fd)
            .map(|at| _ = self.0.borrow_mut().remove(at))
            .ok_or_else(|| exceptions::key_error(&fd.0.into()))
    }

    fn poll(&self, #[none] timeout: Option<Seconds>) -> PyResult<Ref<List>> {
        let timeout = timeout.map(|milliseconds| Seconds(milliseconds.0 / 1e3).duration()).transpose()?.flatten();
        let wanted = self.0.borrow().clone();
        let ready = wanted.iter().zip(wait(&wanted, timeout.map(after))?).filter(|(_, events)| !events.is_empty());
        Ok(ready.map(|(&(fd, _), events)| (fd, events.bits())).collect())
    }
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, c_constants! { PIPE_BUF POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDHUP });
    define_all(dict, c_constants! { POLLRDNORM POLLRDBAND POLLWRNORM POLLWRBAND });
    dict.define("error", exceptions::OSError::class());
    Ok(())
}

pub struct Select;

#[module("select", init = define_constants)]
impl Select {
    fn poll() -> Poll {
        Poll(RefCell::default())
    }

    fn select(rlist: &Value, wlist: &Value, xlist: &Value, #[none] timeout: Option<Seconds>) -> PyResult<Ref<Tuple>> {
        let timeout = timeout
            .map(|timeout| timeout.duration()?.ok_or_else(|| value_error!("timeout must be non-negative")))
            .transpose()?;
        let lists =
            [(collect(rlist)?, PollFlags::IN), (collect(wlist)?, PollFlags::OUT), (collect(xlist)?, PollFlags::PRI)];
        let wanted =
            lists.iter().flat_map(|(files, event)| files.iter().map(|file| Ok((file.to::<FileNumber>()?.0, *event))));
        let happened = wait(&wanted.collect::<PyResult<Vec<_>>>()?, timeout.map(after))?;
        if happened.iter().any(|events| events.contains(PollFlags::NVAL)) {
            return Err(Errno::BADF).or_raise();
        }
        // A failure makes a descriptor ready to be read or written.
        let mut happened = happened.into_iter();
        let mut is_ready = |event| {
            happened
                .next()
                .is_some_and(|events| if event == PollFlags::PRI { events.contains(event) } else { !events.is_empty() })
        };
        Ok(lists
            .into_iter()
            .map(|(files, event)| files.into_iter().filter(|_| is_ready(event)).collect::<Ref<List>>())
            .collect())
    }
}
