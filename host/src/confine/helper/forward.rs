//! This program as a service that carries a command's connections to the host's proxy, since no
//! port outside the sandbox can be reached from within.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    os::unix::net::UnixStream,
    thread,
};

use crate::confine::common::{
    job::{PROXY_READY, PROXY_SOCKET},
    sockets::{accepted, splice},
};

/// The arguments are the folder of the proxy's socket, and the ports to listen on. Each connection
/// begins with the port that it came to.
pub fn forward(mut args: impl Iterator<Item = OsString>) -> io::Result<()> {
    // The folder's own path may be longer than a socket's can be.
    env::set_current_dir(args.next().unwrap_or_default())?;
    let listen = |port: OsString| {
        let port: u16 = port.to_string_lossy().parse().map_err(io::Error::other)?;
        Ok((port, TcpListener::bind((Ipv4Addr::LOCALHOST, port))?))
    };
    let listeners = args.map(listen).collect::<io::Result<Vec<_>>>()?;
    File::create(PROXY_READY)?;
    thread::scope(|scope| {
        for (port, listener) in &listeners {
            scope.spawn(move || {
                for client in accepted(listener.incoming()) {
                    thread::spawn({
                        let port = *port;
                        move || carry(port, &client)
                    });
                }
            });
        }
    });
    Ok(())
}

fn carry(port: u16, client: &TcpStream) -> io::Result<()> {
    // A streamed reply comes in small pieces, and none may wait for the next.
    client.set_nodelay(true)?;
    let mut proxy = UnixStream::connect(PROXY_SOCKET)?;
    proxy.write_all(&port.to_be_bytes())?;
    splice(client, client, &proxy);
    Ok(())
}
