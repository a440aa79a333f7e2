//! Telling this machine from others.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

/// Where a connection to `url` may land, if it names this machine's loopback; else nothing.
pub fn loopback_addresses(url: &Url) -> Vec<SocketAddr> {
    const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
    const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
    let literal = |ip: IpAddr| match ip.to_canonical() {
        ip if ip.is_loopback() => vec![ip],
        ip if ip.is_unspecified() => vec![if ip.is_ipv4() { V4 } else { V6 }],
        _ => Vec::new(),
    };
    let ips = match url.host() {
        Some(Host::Ipv4(ip)) => literal(ip.into()),
        Some(Host::Ipv6(ip)) => literal(ip.into()),
        Some(Host::Domain(name)) if name.rsplit_terminator('.').next() == Some("localhost") => {
            vec![V4, V6]
        }
        _ => Vec::new(),
    };
    let port = url.port_or_known_default().unwrap_or(0);
    ips.into_iter().map(|ip| SocketAddr::new(ip, port)).collect()
}
