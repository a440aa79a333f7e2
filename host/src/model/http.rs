//! HTTP clients that go only where they are told.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::{ClientBuilder, redirect};
use url::{Host, Url};

use super::limits::CONNECT_TIMEOUT;

/// A client for `url`'s origin. It follows no redirect, which could carry a key elsewhere, and
/// reaches loopback without a proxy or a name lookup.
pub fn http_client(url: &Url) -> ClientBuilder {
    // This fails only if a provider is installed already, and then that one serves.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("cave-host/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    let loopback = loopback_addresses(url);
    if loopback.is_empty() {
        return builder;
    }
    if let Some(name) = url.domain() {
        builder = builder.resolve_to_addrs(name, &loopback);
    }
    if url.scheme() == "http" {
        // Loading the system's roots takes time, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    // A new connection costs nothing here, and llama.cpp closes kept ones without warning.
    builder.no_proxy().pool_max_idle_per_host(0)
}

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
