//! Taking connections, and carrying one to another.

use std::{
    io::{self, Read, Write},
    os::fd::AsFd,
    thread,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    net::{Shutdown, shutdown},
};

/// How long to wait after a connection could not be taken, as when descriptors have run out.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A listener's connections, until it is shut down.
pub fn accepted<T>(incoming: impl Iterator<Item = io::Result<T>>) -> impl Iterator<Item = T> {
    incoming
        .take_while(|it| !it.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::InvalidInput))
        .filter_map(|it| it.inspect_err(|_| thread::sleep(ACCEPT_PAUSE)).ok())
}

/// Carries bytes both ways, until the server has ended or the client has gone. A client that has only
/// finished sending still gets its reply, and over TCP one that has closed looks like that until its
/// command ends. `from_client` may hold what was read ahead.
pub fn splice<C: AsFd + Sync, S: AsFd + Sync>(
    mut from_client: impl Read + Send,
    mut client: &C,
    mut server: &S,
) where
    for<'a> &'a C: Write,
    for<'a> &'a S: Read + Write,
{
    // An error in either direction means that its end has hung up.
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = io::copy(&mut from_client, &mut server);
            let _ = shutdown(server, Shutdown::Write);
            let hang_up = &mut [PollFd::new(client, PollFlags::empty())];
            let _ = rustix::io::retry_on_intr(|| poll(hang_up, None));
            let _ = shutdown(server, Shutdown::Both);
        });
        let _ = io::copy(&mut server, &mut client);
        let _ = shutdown(client, Shutdown::Both);
    });
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use super::*;

    /// The client's end and the server's.
    fn spliced() -> (UnixStream, UnixStream, thread::JoinHandle<()>) {
        let [(client, near), (far, server)] = [(); 2].map(|()| UnixStream::pair().unwrap());
        (client, server, thread::spawn(move || splice(&near, &near, &far)))
    }

    #[test]
    fn a_client_that_has_finished_sending_gets_its_reply() {
        let (mut client, mut server, _) = spliced();
        client.write_all(b"ask").unwrap();
        shutdown(&client, Shutdown::Write).unwrap();
        assert_eq!(io::read_to_string(&server).unwrap(), "ask");
        server.write_all(b"reply").unwrap();
        drop(server);
        assert_eq!(io::read_to_string(client).unwrap(), "reply");
    }

    #[test]
    fn a_silent_server_is_let_go_with_its_client() {
        let (client, mut server, carrying) = spliced();
        drop(client);
        carrying.join().unwrap();
        assert!(server.write_all(b"late").is_err());
    }

    #[test]
    fn only_a_shutdown_ends_the_accepting() {
        let failed = |number| Err(io::Error::from_raw_os_error(number));
        let incoming = [Ok(1), failed(libc::EMFILE), Ok(2), failed(libc::EINVAL), Ok(3)];
        assert_eq!(Vec::from_iter(accepted(incoming.into_iter())), [1, 2]);
    }
}
