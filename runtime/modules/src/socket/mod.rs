//! `_socket`, for the Internet and Unix families.

mod address;
mod object;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZero;
use std::os::fd::IntoRawFd;
use std::time::Duration;

use nilpy_runtime::codecs::decode_path;
use nilpy_runtime::declare_exceptions;
use nilpy_runtime::exceptions::{OSError, TimeoutError};
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::{OrRaise, descriptor, raw};
use nilpy_runtime::types::bytes::Buffer;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, Protocol, SocketFlags, SocketType};

use self::address::{describe_internet, family_of, host_name, resolve, unknown_name};
use self::object::Socket;
use crate::constants::{c_constants, define_all};
use crate::time::Seconds;

declare_exceptions! { OSError => AddressError "socket.gaierror", HostError "socket.herror"; }

static DEFAULT_TIMEOUT: Global<Cell<Option<Duration>>> = Global::new(Cell::new(None));

const CONSTANTS: &[(&str, i64)] = c_constants! {
    AF_UNSPEC AF_UNIX AF_INET AF_INET6 SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SOCK_CLOEXEC SOCK_NONBLOCK
    SOL_SOCKET SOL_IP SOL_TCP SOL_UDP SOMAXCONN SO_ACCEPTCONN SO_BROADCAST SO_DEBUG SO_DOMAIN SO_DONTROUTE SO_ERROR
    SO_KEEPALIVE SO_LINGER SO_OOBINLINE SO_PEERCRED SO_PROTOCOL SO_RCVBUF SO_RCVLOWAT SO_RCVTIMEO SO_REUSEADDR SO_REUSEPORT
    SO_SNDBUF SO_SNDLOWAT SO_SNDTIMEO SO_TYPE SHUT_RD SHUT_WR SHUT_RDWR IPPROTO_IP IPPROTO_ICMP IPPROTO_IPV6 IPPROTO_TCP
    IPPROTO_UDP IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP IP_MULTICAST_IF IP_MULTICAST_LOOP IP_MULTICAST_TTL IP_TOS IP_TTL
    IPV6_V6ONLY TCP_CORK TCP_INFO TCP_KEEPCNT TCP_KEEPIDLE TCP_KEEPINTVL TCP_MAXSEG TCP_NODELAY TCP_QUICKACK MSG_CTRUNC
    MSG_DONTROUTE MSG_DONTWAIT MSG_EOR MSG_MORE MSG_NOSIGNAL MSG_OOB MSG_PEEK MSG_TRUNC MSG_WAITALL INADDR_ANY
    INADDR_BROADCAST INADDR_LOOPBACK AI_ADDRCONFIG AI_ALL AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_PASSIVE AI_V4MAPPED
    EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY EAI_NODATA EAI_NONAME EAI_SERVICE EAI_SOCKTYPE NI_NUMERICHOST NI_NUMERICSERV
};

#[derive(Clone, Copy, Default)]
pub struct Kind {
    family: i32,
    /// Python's `type`.
    style: i32,
    protocol: i32,
}

impl Kind {
    fn open<T>(
        self,
        open: impl FnOnce(AddressFamily, SocketType, SocketFlags, Option<Protocol>) -> Result<T, Errno>,
    ) -> PyResult<T> {
        let (family, style) = (AddressFamily::from_raw(self.family as _), SocketType::from_raw(self.style as u32));
        open(family, style, SocketFlags::CLOEXEC, NonZero::new(self.protocol as u32).map(Protocol::from_raw)).or_raise()
    }
}

fn to_timeout(seconds: Option<Seconds>) -> PyResult<Option<Duration>> {
    seconds.map(|seconds| seconds.duration()?.ok_or_else(|| value_error!("Timeout value out of range"))).transpose()
}

/// The first entry for a name in a file like `/etc/services`, as its columns.
fn find_entry(path: &str, is_wanted: impl Fn(&[&str]) -> bool) -> Option<Vec<String>> {
    let content = std::fs::read_to_string(path).ok()?;
    let mut lines =
        content.lines().map(|line| line.split('#').next().unwrap_or(line).split_whitespace().collect::<Vec<_>>());
    lines
        .find(|columns| columns.len() > 1 && is_wanted(columns))
        .map(|columns| columns.into_iter().map(String::from).collect())
}

fn service_port(name: &str, protocol: &str) -> Option<u16> {
    let entry = find_entry("/etc/services", |columns| columns.contains(&name) && columns[1].ends_with(protocol))?;
    entry[1].split('/').next()?.parse().ok()
}

fn define_constants(dict: &Dict) -> PyResult<()> {
    define_all(dict, CONSTANTS);
    for (name, class) in
        [("error", OSError::class()), ("timeout", TimeoutError::class()), ("SocketType", Socket::class())]
    {
        dict.define(name, class);
    }
    dict.define("has_ipv6", true);
    Ok(())
}

pub struct Sockets;

#[module("_socket", classes(AddressError, HostError, Socket), init = define_constants)]
impl Sockets {
    fn socketpair(
        #[default(libc::AF_UNIX)] family: i32,
        #[default(libc::SOCK_STREAM)] r#type: i32,
        #[default(0)] proto: i32,
    ) -> PyResult<(Socket, Socket)> {
        let kind = Kind { family, style: r#type, protocol: proto };
        let (first, second) = kind.open(net::socketpair)?;
        Ok((Socket::adopt(first, kind)?, Socket::adopt(second, kind)?))
    }

    fn close(fd: i32) -> PyResult<()> {
        raw::close(fd).or_raise()
    }

    fn dup(fd: i32) -> PyResult<i32> {
        Ok(rustix::io::fcntl_dupfd_cloexec(descriptor(fd), 0).or_raise()?.into_raw_fd())
    }

    fn getdefaulttimeout() -> Option<f64> {
        DEFAULT_TIMEOUT.get().as_ref().map(Duration::as_secs_f64)
    }

    fn setdefaulttimeout(#[none] timeout: Option<Seconds>) -> PyResult<()> {
        to_timeout(timeout).map(|timeout| DEFAULT_TIMEOUT.set(timeout))
    }

    fn gethostname() -> Ref<Str> {
        decode_path(rustix::system::uname().nodename().to_bytes())
    }

    fn gethostbyname(host: &Value) -> PyResult<String> {
        Ok(resolve(&host_name(host)?, libc::AF_INET)?[0].to_string())
    }

    /// Only the hosts file is consulted.
    fn gethostbyaddr(host: &Value) -> PyResult<(String, Ref<List>, Vec<Value>)> {
        let address = resolve(&host_name(host)?, libc::AF_UNSPEC)?[0].to_string();
        let entry = find_entry("/etc/hosts", |columns| columns[0] == address)
            .ok_or_else(|| HostError::raise(&[1.into(), "Unknown host".into()]))?;
        Ok((entry[1].clone(), entry.into_iter().skip(2).collect(), vec![address.into()]))
    }

    fn getservbyname(name: &Str, protocol: Option<&Str>) -> PyResult<u16> {
        service_port(&name.to_str(), &protocol.map(Str::to_str).unwrap_or_default())
            .ok_or_else(|| error!(OSError, "service/proto not found"))
    }

    fn getaddrinfo(
        #[named] host: &Value,
        port: &Value,
        #[default(0)] family: i32,
        #[default(0)] r#type: i32,
        #[default(0)] proto: i32,
        #[default(0)] flags: i32,
    ) -> PyResult<Ref<List>> {
        let hosts = match host.non_none().map(host_name).transpose()? {
            Some(name) if flags & libc::AI_NUMERICHOST != 0 && name.parse::<IpAddr>().is_err() || name.is_empty() => {
                return Err(unknown_name());
            }
            Some(name) => resolve(&name, family)?,
            None if flags & libc::AI_PASSIVE != 0 => resolve("", family)?,
            None => [Ipv6Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()]
                .into_iter()
                .filter(|&it| [0, family_of(it)].contains(&family))
                .collect(),
        };
        let service = if port.is_none() {
            "0".into()
        } else if port.is_int() {
            to_str(port)?.to_string()
        } else {
            host_name(port)?
        };
        let port = service.parse().ok().or_else(|| service_port(&service, ""));
        let port = port.ok_or_else(|| {
            AddressError::raise(&[libc::EAI_SERVICE.into(), "Servname not supported for ai_socktype".into()])
        })?;
        let styles =
            [(libc::SOCK_STREAM, libc::IPPROTO_TCP), (libc::SOCK_DGRAM, libc::IPPROTO_UDP), (libc::SOCK_RAW, 0)];
        let styles = styles
            .into_iter()
            .filter(|&(style, protocol)| [0, style].contains(&r#type) && [0, protocol].contains(&proto));
        let entries = |host| {
            styles.clone().map(move |(style, protocol)| {
                tuple![family_of(host), style, protocol, "", describe_internet(SocketAddr::new(host, port))]
            })
        };
        Ok(hosts.into_iter().flat_map(entries).collect())
    }

    fn inet_pton(family: i32, ip: &Str) -> PyResult<Vec<u8>> {
        match (family, ip.to_str().parse()) {
            (libc::AF_INET, Ok(IpAddr::V4(address))) => Ok(address.octets().into()),
            (libc::AF_INET6, Ok(IpAddr::V6(address))) => Ok(address.octets().into()),
            (libc::AF_INET | libc::AF_INET6, _) => {
                Err(error!(OSError, "illegal IP address string passed to inet_pton"))
            }
            _ => Err(Errno::AFNOSUPPORT).or_raise(),
        }
    }

    fn inet_ntop(family: i32, packed_ip: Buffer) -> PyResult<String> {
        let address = match family {
            libc::AF_INET => <[u8; 4]>::try_from(&*packed_ip.read()).map(IpAddr::from),
            libc::AF_INET6 => <[u8; 16]>::try_from(&*packed_ip.read()).map(IpAddr::from),
            _ => return Err(value_error!("unknown address family {family}")),
        };
        address
            .map(|address| address.to_string())
            .map_err(|_| value_error!("invalid length of packed IP address string"))
    }

    fn inet_aton(ip: nilpy_runtime::codecs::Name) -> PyResult<Vec<u8>> {
        crate::c_library::parse_ipv4(&ip)
            .map(Vec::from)
            .ok_or_else(|| error!(OSError, "illegal IP address string passed to inet_aton"))
    }

    fn inet_ntoa(packed_ip: Buffer) -> PyResult<String> {
        Self::inet_ntop(libc::AF_INET, packed_ip).map_err(|Raised| error!(OSError, "packed IP wrong length"))
    }

    #[alias("ntohs")]
    fn htons(x: i64) -> PyResult<u16> {
        x.try_into()
            .map(u16::to_be)
            .map_err(|_| overflow_error!("htons: Python int too large to convert to C 16-bit unsigned integer"))
    }

    #[alias("ntohl")]
    fn htonl(x: i64) -> PyResult<u32> {
        x.try_into().map(u32::to_be).map_err(|_| overflow_error!("int larger than 32 bits"))
    }
}
