//! Socket addresses as Python writes them, and the resolving of names.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, ToSocketAddrs};

use nilpy_runtime::codecs::{self, decode_path};
use nilpy_runtime::execution::without_lock;
use nilpy_runtime::prelude::*;
use nilpy_runtime::system::OrRaise;
use nilpy_runtime::types::bytes::Buffer;
use rustix::net::{SocketAddrAny, SocketAddrUnix};

use super::AddressError;

pub fn family_of(address: IpAddr) -> i32 {
    if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 }
}

pub fn unknown_name() -> Raised {
    AddressError::raise(&[libc::EAI_NONAME.into(), "Name or service not known".into()])
}

pub fn host_name(host: &Value) -> PyResult<String> {
    match host.downcast::<Str>() {
        Some(text) if text.is_ascii() => Ok(text.to_string()),
        Some(text) => host_name(&codecs::encode(text, "idna", None)?),
        None if Buffer::is_supported_by(host) => Ok(String::from_utf8_lossy(&Buffer::copy_of(host)?).into()),
        None => Err(type_error!("str, bytes or bytearray expected, not {}", host.type_name())),
    }
}

/// The host's addresses in a family, or in any. There is at least one.
pub fn resolve(host: &str, family: i32) -> PyResult<Vec<IpAddr>> {
    let mut found: Vec<IpAddr> = match host {
        "" => vec![Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()],
        "<broadcast>" => vec![Ipv4Addr::BROADCAST.into()],
        _ => without_lock(|| (host, 0).to_socket_addrs()).into_iter().flatten().map(|address| address.ip()).collect(),
    };
    found.retain(|&address| family == libc::AF_UNSPEC || family == family_of(address));
    if found.is_empty() { Err(unknown_name()) } else { Ok(found) }
}

pub fn parse(family: i32, address: &Value, method: &str) -> PyResult<SocketAddrAny> {
    if family == libc::AF_UNIX {
        let path = address
            .downcast::<Str>()
            .map_or_else(|| Buffer::copy_of(address), |text| Ok(codecs::encode_path(text)?.into()))?;
        let parsed =
            path.strip_prefix(b"\0").map_or_else(|| SocketAddrUnix::new(&path[..]), SocketAddrUnix::new_abstract_name);
        return parsed.map(Into::into).map_err(|_| error!(OSError, "AF_UNIX path too long"));
    }
    let name = match family {
        libc::AF_INET => "AF_INET",
        libc::AF_INET6 => "AF_INET6",
        _ => halt(format!("addresses of socket family {family}")),
    };
    let parts: &Tuple = address
        .downcast()
        .ok_or_else(|| type_error!("{method}(): {name} address must be tuple, not {}", address.type_name()))?;
    if !(2..=if family == libc::AF_INET { 2 } else { 4 }).contains(&parts.len()) {
        return Err(type_error!("{name} address must be a pair (host, port)"));
    }
    let port = to_clamped(&parts[1])?.try_into().map_err(|_| overflow_error!("{method}(): port must be 0-65535."))?;
    let extra = |at: usize| parts.get(at).map_or(Ok(0), |number| number.to::<usize>().map(|number| number as u32));
    Ok(match resolve(&host_name(&parts[0])?, family)?[0] {
        IpAddr::V6(host) => SocketAddrV6::new(host, port, extra(2)?, extra(3)?).into(),
        host => SocketAddr::new(host, port).into(),
    })
}

pub fn describe_internet(address: SocketAddr) -> Value {
    match address {
        SocketAddr::V4(address) => tuple![address.ip().to_string(), address.port()],
        SocketAddr::V6(address) => {
            tuple![address.ip().to_string(), address.port(), address.flowinfo(), address.scope_id()]
        }
    }
}

pub fn describe(address: Option<SocketAddrAny>) -> PyResult {
    let Some(address) = address else { return Ok(Value::NONE) };
    if let Ok(address) = SocketAddr::try_from(address.clone()) {
        return Ok(describe_internet(address));
    }
    let address = SocketAddrUnix::try_from(address).or_raise()?;
    Ok(address.abstract_name().map_or_else(
        || decode_path(address.path_bytes().unwrap_or_default()).into(),
        |name| [b"\0", name].concat().into(),
    ))
}
