//! `_socket.socket`.

use std::os::fd::{BorrowedFd, IntoRawFd, OwnedFd};
use std::time::{Duration, Instant};

use nilpy_runtime::exceptions::{ResourceWarning, TimeoutError};
use nilpy_runtime::execution::{report_unraisable, warn};
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{OrRaise, blocking, descriptor, raw, with_room};
use nilpy_runtime::types::bytes::{Buffer, WritableBuffer};
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::{self, RecvFlags, SendFlags, Shutdown, SocketAddrAny, SocketFlags};

use super::address::{describe, parse};
use super::{DEFAULT_TIMEOUT, Kind, to_timeout};
use crate::c_library as c;
use crate::select::wait;
use crate::time::Seconds;

#[derive(Trace)]
pub struct Socket {
    /// -1 once it is closed.
    fd: Cell<i32>,
    kind: Cell<Kind>,
    timeout: Cell<Option<Duration>>,
}

fn send_flags(flags: i32) -> SendFlags {
    SendFlags::from_bits_retain(flags as u32)
}

impl Socket {
    pub fn adopt(fd: OwnedFd, kind: Kind) -> PyResult<Self> {
        let socket = Self::__new__(Args::default());
        socket.attach(fd.into_raw_fd(), kind).map(|()| socket)
    }

    fn attach(&self, fd: i32, kind: Kind) -> PyResult<()> {
        self.fd.set(fd);
        self.kind.set(Kind { style: kind.style & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC), ..kind });
        let timeout = if kind.style & libc::SOCK_NONBLOCK != 0 { Some(Duration::ZERO) } else { DEFAULT_TIMEOUT.get() };
        self.timeout.set(None);
        if timeout.is_some() { self.use_timeout(timeout) } else { Ok(()) }
    }

    fn descriptor(&self) -> BorrowedFd<'static> {
        descriptor(self.fd.get())
    }

    fn use_timeout(&self, timeout: Option<Duration>) -> PyResult<()> {
        self.timeout.set(timeout);
        rustix::io::ioctl_fionbio(self.descriptor(), timeout.is_some()).or_raise()
    }

    fn deadline(&self) -> Option<Instant> {
        self.timeout.get().filter(|timeout| !timeout.is_zero()).map(|timeout| Instant::now() + timeout)
    }

    fn wait_for(&self, event: PollFlags, deadline: Option<Instant>) -> PyResult<()> {
        if wait(&[(self.fd.get(), event)], deadline)?[0].is_empty() {
            Err(error!(TimeoutError, "timed out"))
        } else {
            Ok(())
        }
    }

    /// A socket with a timeout never blocks, so this waits whenever the call would have.
    fn attempt<T>(
        &self,
        event: PollFlags,
        deadline: Option<Instant>,
        mut call: impl FnMut(BorrowedFd) -> Result<T, Errno>,
    ) -> PyResult<T> {
        loop {
            let fd = self.descriptor();
            match blocking(|| call(fd))? {
                Err(Errno::AGAIN) if deadline.is_some() => self.wait_for(event, deadline)?,
                outcome => return outcome.or_raise(),
            }
        }
    }

    fn try_to_connect(&self, address: &Value, method: &str) -> PyResult<Result<(), Errno>> {
        let (address, fd, deadline) = (parse(self.family(), address, method)?, self.descriptor(), self.deadline());
        match blocking(|| net::connect(fd, &address))? {
            Err(Errno::INPROGRESS) if deadline.is_some() => {
                self.wait_for(PollFlags::OUT, deadline).map(|()| net::sockopt::socket_error(fd).flatten())
            }
            outcome => Ok(outcome),
        }
    }

    fn receive(&self, size: isize, flags: i32, method: &str) -> PyResult<(Vec<u8>, Option<SocketAddrAny>)> {
        let size = usize::try_from(size).map_err(|_| value_error!("negative buffersize in {method}"))?;
        let (mut bytes, flags) = (with_room(size)?, RecvFlags::from_bits_retain(flags as u32));
        if size == 0 && method == "recv" {
            return Ok((bytes, None));
        }
        let (_, _, sender) = self.attempt(PollFlags::IN, self.deadline(), |fd| {
            net::recvfrom(fd, rustix::buffer::spare_capacity(&mut bytes), flags)
        })?;
        Ok((bytes, sender))
    }

    fn receive_into(
        &self,
        buffer: &WritableBuffer,
        size: isize,
        flags: i32,
        method: &str,
    ) -> PyResult<(usize, Option<SocketAddrAny>)> {
        if size > buffer.len() as isize {
            return Err(value_error!("buffer too small for requested bytes"));
        }
        let (bytes, sender) = self.receive(if size == 0 { buffer.len() as isize } else { size }, flags, method)?;
        buffer.write()[..bytes.len()].copy_from_slice(&bytes);
        Ok((bytes.len(), sender))
    }
}

#[class("_socket.socket", subclassable)]
impl Socket {
    fn __new__(_: Args) -> Self {
        Self { fd: Cell::new(-1), kind: Cell::default(), timeout: None.into() }
    }

    fn __init__(
        &self,
        #[named]
        #[default(-1)]
        family: i32,
        #[default(-1)] r#type: i32,
        #[default(-1)] proto: i32,
        #[none] fileno: Option<i32>,
    ) -> PyResult<()> {
        let Some(fd) = fileno else {
            let or = |given: i32, default| if given == -1 { default } else { given };
            let kind = Kind {
                family: or(family, libc::AF_INET),
                style: or(r#type, libc::SOCK_STREAM),
                protocol: or(proto, 0),
            };
            return self.attach(kind.open(net::socket_with)?.into_raw_fd(), kind);
        };
        if fd < 0 {
            return Err(value_error!("negative file descriptor"));
        }
        let or = |given: i32, option| {
            if given == -1 { c::socket_number(fd, libc::SOL_SOCKET, option).or_raise() } else { Ok(given) }
        };
        self.attach(
            fd,
            Kind {
                family: or(family, libc::SO_DOMAIN)?,
                style: or(r#type, libc::SO_TYPE)?,
                protocol: or(proto, libc::SO_PROTOCOL)?,
            },
        )
    }

    fn __del__(&self, this: &Value) {
        if self.fd.get() >= 0
            && repr(this).and_then(|socket| warn(ResourceWarning::class(), &format!("unclosed {socket}"))).is_err()
        {
            report_unraisable(this);
        }
        _ = raw::close(self.detach());
    }

    fn __repr__(&self) -> String {
        let Kind { family, style, protocol } = self.kind.get();
        format!("<socket object, fd={}, family={family}, type={style}, proto={protocol}>", self.fd.get())
    }

    fn close(&self) -> PyResult<()> {
        match self.detach() {
            -1 => Ok(()),
            fd => {
                raw::close(fd).or_else(|error| if error == Errno::CONNRESET { Ok(()) } else { Err(error) }).or_raise()
            }
        }
    }

    fn detach(&self) -> i32 {
        self.fd.replace(-1)
    }

    fn fileno(&self) -> i32 {
        self.fd.get()
    }

    fn bind(&self, address: &Value) -> PyResult<()> {
        net::bind(self.descriptor(), &parse(self.family(), address, "bind")?).or_raise()
    }

    fn listen(&self, #[default(128)] backlog: i32) -> PyResult<()> {
        net::listen(self.descriptor(), backlog.max(0)).or_raise()
    }

    fn _accept(&self) -> PyResult<(i32, Value)> {
        let (fd, peer) =
            self.attempt(PollFlags::IN, self.deadline(), |fd| net::acceptfrom_with(fd, SocketFlags::CLOEXEC))?;
        describe(peer).map(|peer| (fd.into_raw_fd(), peer))
    }

    fn connect(&self, address: &Value) -> PyResult<()> {
        self.try_to_connect(address, "connect")?.or_raise()
    }

    fn connect_ex(&self, address: &Value) -> PyResult<i32> {
        let outcome = self.try_to_connect(address, "connect_ex").catch::<TimeoutError>()?.unwrap_or(Err(Errno::AGAIN));
        Ok(outcome.err().map_or(0, Errno::raw_os_error))
    }

    fn shutdown(&self, how: i32) -> PyResult<()> {
        let how = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(how as usize).ok_or(Errno::INVAL);
        how.and_then(|&how| net::shutdown(self.descriptor(), how)).or_raise()
    }

    fn getsockname(&self) -> PyResult {
        describe(Some(net::getsockname(self.descriptor()).or_raise()?))
    }

    fn getpeername(&self) -> PyResult {
        describe(net::getpeername(self.descriptor()).or_raise()?)
    }

    fn getsockopt(&self, level: i32, option: i32, #[default(0)] buflen: i32) -> PyResult {
        match buflen {
            0 => c::socket_number(self.fd.get(), level, option).or_raise().map(Value::from),
            1..=1024 => c::socket_option(self.fd.get(), level, option, buflen as u32).or_raise().map(Value::from),
            _ => Err(error!(OSError, "getsockopt buflen out of range")),
        }
    }

    fn setsockopt(&self, level: i32, option: i32, value: &Value) -> PyResult<()> {
        let bytes = if has_index(value) { value.to::<i32>()?.to_ne_bytes().into() } else { Buffer::copy_of(value)? };
        c::set_socket_option(self.fd.get(), level, option, &bytes).or_raise()
    }

    fn settimeout(&self, #[none] timeout: Option<Seconds>) -> PyResult<()> {
        self.use_timeout(to_timeout(timeout)?)
    }

    fn gettimeout(&self) -> Option<f64> {
        self.timeout()
    }

    fn setblocking(&self, flag: bool) -> PyResult<()> {
        self.use_timeout((!flag).then_some(Duration::ZERO))
    }

    fn getblocking(&self) -> bool {
        self.timeout.get() != Some(Duration::ZERO)
    }

    fn recv(&self, bufsize: isize, #[default(0)] flags: i32) -> PyResult<Vec<u8>> {
        Ok(self.receive(bufsize, flags, "recv")?.0)
    }

    fn recvfrom(&self, bufsize: isize, #[default(0)] flags: i32) -> PyResult<(Vec<u8>, Value)> {
        self.receive(bufsize, flags, "recvfrom").and_then(|(bytes, sender)| Ok((bytes, describe(sender)?)))
    }

    fn recv_into(
        &self,
        #[named] buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<usize> {
        Ok(self.receive_into(&buffer, nbytes, flags, "recv")?.0)
    }

    fn recvfrom_into(
        &self,
        #[named] buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<(usize, Value)> {
        self.receive_into(&buffer, nbytes, flags, "recvfrom").and_then(|(count, sender)| Ok((count, describe(sender)?)))
    }

    fn send(&self, data: Buffer, #[default(0)] flags: i32) -> PyResult<usize> {
        let data = data.snapshot();
        self.attempt(PollFlags::OUT, self.deadline(), |fd| net::send(fd, &data, send_flags(flags)))
    }

    fn sendall(&self, data: Buffer, #[default(0)] flags: i32) -> PyResult<()> {
        let (data, deadline, mut sent) = (data.snapshot(), self.deadline(), 0);
        while sent < data.len() {
            sent += self.attempt(PollFlags::OUT, deadline, |fd| net::send(fd, &data[sent..], send_flags(flags)))?;
        }
        Ok(())
    }

    fn sendto(&self, data: Buffer, second: &Value, third: Option<&Value>) -> PyResult<usize> {
        let (data, flags) = (data.snapshot(), third.map_or(Ok(0), |_| second.to())?);
        let address = parse(self.family(), third.unwrap_or(second), "sendto")?;
        self.attempt(PollFlags::OUT, self.deadline(), |fd| net::sendto(fd, &data, send_flags(flags), &address))
    }

    #[getter]
    fn family(&self) -> i32 {
        self.kind.get().family
    }

    #[getter]
    fn r#type(&self) -> i32 {
        self.kind.get().style
    }

    #[getter]
    fn proto(&self) -> i32 {
        self.kind.get().protocol
    }

    #[getter]
    fn timeout(&self) -> Option<f64> {
        self.timeout.get().as_ref().map(Duration::as_secs_f64)
    }
}
