//! A package manager's one way out: a proxy that connects it to some servers, and to nothing else.

use std::{
    collections::BTreeSet,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use url::Url;

use super::doorway;
use crate::{
    base::text,
    confine::common::{
        PROXY_PORT, limits,
        sockets::{accepted, splice},
    },
    team::CommandSpec,
};

/// Of a request for a tunnel.
const HEAD_BYTES: u64 = 8 << 10;

/// A package manager opens a few dozen at once.
const MAX_CONNECTIONS: usize = 256;

const CONNECT_TIME: Duration = Duration::from_secs(20);

/// It stops when it is dropped.
pub struct Proxy {
    listener: UnixListener,
    shared: Arc<Rules>,
}

struct Rules {
    servers: Vec<Url>,
    refused: Mutex<BTreeSet<String>>,
}

impl Proxy {
    /// Has `command` use it. The command must be able to write in `folder`.
    pub fn start(servers: &[Url], folder: &Path, command: &mut CommandSpec) -> io::Result<Self> {
        // Tools take plain HTTP on loopback past any proxy, so those ports are carried as they are.
        let plain = servers.iter().filter(|server| server.scheme() == "http");
        let ports = plain.filter_map(Url::port_or_known_default).chain([PROXY_PORT]).collect();
        let listener = doorway::listen(&ports, folder, command)?;
        let shared = Arc::new(Rules { servers: servers.into(), refused: Mutex::default() });
        let (accepting, rules) = (listener.try_clone()?, shared.clone());
        thread::Builder::new().spawn(move || {
            for client in accepted(accepting.incoming()) {
                if Arc::strong_count(&rules) <= MAX_CONNECTIONS {
                    let rules = rules.clone();
                    // A client that is not served sees its connection close.
                    let _ = thread::Builder::new().spawn(move || rules.serve(&client));
                }
            }
        })?;

        for name in ["HTTPS_PROXY", "https_proxy"] {
            command.env.insert(name.into(), format!("http://127.0.0.1:{PROXY_PORT}"));
        }
        // npm would use the proxy for plain HTTP too.
        let direct = servers.iter().filter(|it| it.scheme() == "http").filter_map(Url::host_str);
        command.env.insert("NO_PROXY".into(), Vec::from_iter(direct).join(","));
        Ok(Self { listener, shared })
    }

    /// Each as `host:port`.
    pub fn refused(&self) -> BTreeSet<String> {
        self.shared.refused.lock().clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        // This ends the wait for the next client. Each connection ends with its command.
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
    }
}

impl Rules {
    fn serve(&self, mut client: &UnixStream) -> io::Result<()> {
        let (mut reader, mut port) = (BufReader::new(client), [0; 2]);
        reader.read_exact(&mut port)?;
        let server = match u16::from_be_bytes(port) {
            PROXY_PORT => {
                let server = self.tunnel(tunnel_asked_for(&mut reader, &self.servers)?);
                let status = match &server {
                    Ok(_) => "200 Connected",
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                        "403 Forbidden"
                    }
                    Err(_) => "502 Bad Gateway",
                };
                write!(client, "HTTP/1.1 {status}\r\n\r\n")?;
                server?
            }
            port => {
                let is_it = |url: &&Url| {
                    url.scheme() == "http" && url.port_or_known_default() == Some(port)
                };
                connect(self.servers.iter().find(is_it).ok_or(io::ErrorKind::PermissionDenied)?)?
            }
        };
        splice(reader, client, &server);
        Ok(())
    }

    fn tunnel(&self, asked: Result<&Url, String>) -> io::Result<TcpStream> {
        let refuse = |target| {
            let mut refused = self.refused.lock();
            if refused.len() < limits::DROPPED_PATHS {
                refused.insert(target);
            }
            io::ErrorKind::PermissionDenied
        };
        connect(asked.map_err(refuse)?)
    }
}

/// Reads a request's head. Gives the server that it wants, or else what it named.
pub fn tunnel_asked_for<'a>(
    reader: &mut impl BufRead,
    servers: &'a [Url],
) -> io::Result<Result<&'a Url, String>> {
    let request = read_head(reader)?;
    let Some(target) = request.strip_prefix("CONNECT ").and_then(|rest| rest.split(' ').next())
    else {
        return Ok(Err(text::one_line(&request, 100)));
    };
    Ok(servers.iter().find(|it| is_named(it, target)).ok_or_else(|| text::one_line(target, 100)))
}

fn is_named(server: &Url, target: &str) -> bool {
    let name = server.host_str().zip(server.port_or_known_default());
    name.is_some_and(|(host, port)| target.eq_ignore_ascii_case(&format!("{host}:{port}")))
}

/// Returns its first line.
fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let lines = reader.take(HEAD_BYTES).lines();
    let mut lines = lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let first = lines.next().transpose()?.unwrap_or_default();
    lines.try_for_each(|line| line.map(drop))?;
    Ok(first)
}

fn connect(server: &Url) -> io::Result<TcpStream> {
    let addresses = server.socket_addrs(|| None)?;
    let connected =
        addresses.iter().find_map(|to| TcpStream::connect_timeout(to, CONNECT_TIME).ok());
    connected.ok_or(io::ErrorKind::HostUnreachable.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_host_and_port_are_a_server() {
        let server: Url = "https://Index.example/simple".parse().unwrap();
        assert!(is_named(&server, "index.EXAMPLE:443"));
        for other in
            ["index.example", "index.example:80", "index.example.org:443", "a@index.example:443"]
        {
            assert!(!is_named(&server, other), "{other}");
        }
    }
}
