//! Sockets and HTTP, aimed at the loopback listeners that a test has set up.

use cave_guest::{Error, Result};
use wasip2::{
    http::{
        outgoing_handler,
        types::{Fields, OutgoingRequest, Scheme},
    },
    sockets::{
        instance_network::instance_network,
        ip_name_lookup::resolve_addresses,
        network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress},
        tcp_create_socket::create_tcp_socket,
        udp::OutgoingDatagram,
        udp_create_socket::create_udp_socket,
    },
};

fn loopback(port: u16) -> IpSocketAddress {
    IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: (127, 0, 0, 1) })
}

pub fn tcp(port: u16) -> Result<()> {
    let socket = create_tcp_socket(IpAddressFamily::Ipv4)?;
    socket.start_connect(&instance_network(), loopback(port))?;
    socket.subscribe().block();
    socket.finish_connect()?;
    Ok(())
}

pub fn udp(port: u16) -> Result<()> {
    let socket = create_udp_socket(IpAddressFamily::Ipv4)?;
    socket.start_bind(&instance_network(), loopback(0))?;
    socket.subscribe().block();
    socket.finish_bind()?;
    let (_incoming, outgoing) = socket.stream(Some(loopback(port)))?;
    outgoing.subscribe().block();
    outgoing.check_send()?;
    outgoing.send(&[OutgoingDatagram { data: b"probed".into(), remote_address: None }])?;
    Ok(())
}

pub fn lookup(name: &str) -> Result<String> {
    let addresses = resolve_addresses(&instance_network(), name)?;
    addresses.subscribe().block();
    Ok(format!("{:?}", addresses.resolve_next_address()?))
}

/// The status, headers and body, reversed: what the guest saw, past the host's masking of results.
pub fn get(url: &str) -> Result<String> {
    let invalid = || Error::new("not a usable URL");
    let rest = url.strip_prefix("http://").ok_or_else(invalid)?;
    let (authority, path) = rest.split_at(rest.find('/').ok_or_else(invalid)?);
    let request = OutgoingRequest::new(Fields::new());
    request.set_scheme(Some(&Scheme::Http)).map_err(|()| invalid())?;
    request.set_authority(Some(authority)).map_err(|()| invalid())?;
    request.set_path_with_query(Some(path)).map_err(|()| invalid())?;

    let pending = outgoing_handler::handle(request, None)?;
    pending.subscribe().block();
    let response =
        pending.get().and_then(Result::ok).ok_or_else(|| Error::new("no response"))??;
    let mut seen = format!("{}\n", response.status()).into_bytes();
    for (name, value) in response.headers().entries() {
        seen.extend([name.as_bytes(), b": ", &value, b"\n"].concat());
    }
    let body = response.consume().map_err(|()| Error::new("no body"))?;
    let stream = body.stream().map_err(|()| Error::new("no body"))?;
    while let Ok(chunk) = stream.blocking_read(4096) {
        seen.extend(chunk);
    }
    Ok(String::from_utf8_lossy(&seen).chars().rev().collect())
}
