//! Who listens on a loopback port. On a shared machine any user can take a free one.

use std::{
    fs, io,
    net::{IpAddr, SocketAddr},
};

use url::Url;

use crate::base::loopback_addresses;

/// The state of a listening socket in the kernel's tables.
const LISTEN: &str = "0A";

#[derive(Debug, thiserror::Error)]
pub enum OwnerError {
    #[error(
        "another user (uid {uid}) listens on {address}, so no key is sent there; run the server \
         as yourself or as root, or use another port"
    )]
    Stranger { address: SocketAddr, uid: u32 },
    #[error(
        "cannot tell who listens on loopback ({table}: {reason}), so no key is sent there; mount \
         /proc, or use the server without a key"
    )]
    Unknown { table: &'static str, reason: io::Error },
}

/// Refuses a loopback `url` whose listener belongs to neither this user nor root. Only Linux tells
/// who owns a socket; elsewhere every listener passes.
pub fn check_loopback_owner(url: &Url) -> Result<(), OwnerError> {
    let targets = loopback_addresses(url);
    let Some(user) = user().filter(|_| !targets.is_empty()) else { return Ok(()) };
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        match fs::read_to_string(table) {
            Ok(sockets) => check(&sockets, &targets, user)?,
            // A kernel without IPv6 has no such table.
            Err(error) if error.kind() == io::ErrorKind::NotFound && table.ends_with('6') => {}
            Err(reason) => return Err(OwnerError::Unknown { table, reason }),
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn user() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

#[cfg(not(target_os = "linux"))]
fn user() -> Option<u32> {
    None
}

fn check(sockets: &str, targets: &[SocketAddr], user: u32) -> Result<(), OwnerError> {
    let stranger = sockets.lines().filter_map(listener).find(|&(address, uid)| {
        uid != user && uid != 0 && targets.iter().any(|&target| accepts(address, target))
    });
    stranger.map_or(Ok(()), |(address, uid)| Err(OwnerError::Stranger { address, uid }))
}

/// The table does not say whether `::` also takes IPv4, so it is assumed to.
fn accepts(listener: SocketAddr, target: SocketAddr) -> bool {
    let ip = listener.ip();
    let wildcard = ip.is_unspecified() && (ip.is_ipv6() || target.is_ipv4());
    listener.port() == target.port() && (wildcard || ip == target.ip())
}

/// The address and owner in one row of a socket table, if it is a listener's.
fn listener(row: &str) -> Option<(SocketAddr, u32)> {
    let fields: Vec<_> = row.split_whitespace().collect();
    let [_, local, _, LISTEN, _, _, _, uid, ..] = fields[..] else { return None };
    let (ip, port) = local.split_once(':')?;
    // An address is printed as 32-bit words, each in the machine's byte order.
    let mut bytes = Vec::new();
    for at in (0..ip.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(ip.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = (<[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from))
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from))
        .ok()?;
    let address = SocketAddr::new(ip.to_canonical(), u16::from_str_radix(port, 16).ok()?);
    Some((address, uid.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Whether user 1000 refuses `host` while `uid` has a socket on port 8080 of `bound`.
    fn refuses(host: &str, bound: &str, state: &str, uid: u32) -> bool {
        let bytes = match bound.parse().unwrap() {
            IpAddr::V4(ip) => ip.octets().to_vec(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        };
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
        let ip: String = words.map(|word| format!("{word:08X}")).collect();
        let row = format!("  0: {ip}:1F90 00000000:0000 {state} 0:0 00:0 0 {uid} 0 1");
        let targets = loopback_addresses(&format!("http://{host}/v1").parse().unwrap());
        check(&row, &targets, 1000).is_err()
    }

    #[test]
    fn a_strangers_listener_is_found_however_it_is_bound_or_named() {
        for (host, bound) in [
            ("127.0.0.1:8080", "127.0.0.1"),
            ("127.0.0.1:8080", "0.0.0.0"),
            ("127.0.0.1:8080", "::"),
            ("127.0.0.1:8080", "::ffff:127.0.0.1"),
            ("127.9.9.9:8080", "0.0.0.0"),
            ("0.0.0.0:8080", "127.0.0.1"),
            ("[::ffff:127.0.0.1]:8080", "127.0.0.1"),
            ("[::1]:8080", "::"),
            ("LOCALHOST:8080", "::1"),
            ("llm.localhost.:8080", "127.0.0.1"),
        ] {
            assert!(refuses(host, bound, LISTEN, 1001), "{host} on {bound}");
            assert!(!refuses(host, bound, LISTEN, 1000) && !refuses(host, bound, LISTEN, 0));
        }
    }

    #[test]
    fn other_sockets_do_not_count() {
        assert!(!refuses("127.0.0.1:8081", "127.0.0.1", LISTEN, 1001));
        assert!(!refuses("127.0.0.1:8080", "127.0.0.2", LISTEN, 1001));
        assert!(!refuses("[::1]:8080", "0.0.0.0", LISTEN, 1001));
        assert!(!refuses("localhost.example:8080", "0.0.0.0", LISTEN, 1001));
        assert!(!refuses("127.0.0.1:8080", "127.0.0.1", "01", 1001));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn our_own_listener_is_read_from_the_kernel_and_passes() {
        let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap();
        let table = fs::read_to_string("/proc/net/tcp").unwrap();
        assert!(table.lines().filter_map(listener).any(|row| row == (address, user().unwrap())));
        check_loopback_owner(&format!("http://{address}").parse().unwrap()).unwrap();
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn only_a_whole_address_is_read(ip in "[0-9A-Fé]{0,33}") {
            let whole = ip.is_ascii() && (ip.len() == 8 || ip.len() == 32);
            prop_assert_eq!(listener(&format!("0: {ip}:1F90 0:0 0A 0 0 0 7")).is_some(), whole);
        }
    }
}
