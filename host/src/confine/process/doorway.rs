//! A socket of the host's, to which a service in the sandbox carries connections to some of a
//! command's own ports. Each connection begins with the port that it came to.

use std::{
    collections::BTreeSet,
    env,
    fs::File,
    io,
    os::{fd::AsRawFd, unix::net::UnixListener},
    path::Path,
};

use crate::{
    base::text,
    confine::common::{
        disk,
        job::{FORWARD, PROXY_READY, PROXY_SOCKET},
        limits,
        sockets::ACCEPT_PAUSE,
    },
    team::{CommandSpec, Service},
};

pub struct Doorway(tokio::net::UnixListener);

impl Doorway {
    /// The command must be able to write in `folder`.
    pub fn open(
        ports: &BTreeSet<u16>,
        folder: &Path,
        command: &mut CommandSpec,
    ) -> io::Result<Self> {
        let listener = listen(ports, folder, command)?;
        listener.set_nonblocking(true)?;
        tokio::net::UnixListener::from_std(listener).map(Self)
    }

    pub async fn accept(&self) -> tokio::net::UnixStream {
        loop {
            match self.0.accept().await {
                Ok((connection, _)) => return connection,
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

pub(super) fn listen(
    ports: &BTreeSet<u16>,
    folder: &Path,
    command: &mut CommandSpec,
) -> io::Result<UnixListener> {
    [PROXY_SOCKET, PROXY_READY].iter().try_for_each(|name| disk::remove(&folder.join(name)))?;
    // The folder's own path may be longer than a socket's can be.
    let held = File::open(folder)?;
    let listener =
        UnixListener::bind(format!("/proc/self/fd/{}/{PROXY_SOCKET}", held.as_raw_fd()))?;
    let (program, folder) = (env::current_exe()?, folder.to_string_lossy());
    let mut words = vec![program.to_string_lossy().into(), FORWARD.into(), folder.to_string()];
    words.extend(ports.iter().map(u16::to_string));
    command.services.push(Service {
        name: "proxy".into(),
        run: text::command_line("exec", &words),
        ready: text::command_line("test -e", &[format!("{folder}/{PROXY_READY}")]),
        timeout: limits::PROBE_TIME,
    });
    command.read.push(program);
    Ok(listener)
}
