//! Connects a command to a Unix socket of its own, as Python's process pools need.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, BorrowedFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::FileExt},
    },
    path::{Path, PathBuf},
};

use libc::seccomp_notif;
use rustix::{
    fs::{Mode, OFlags},
    io::{Errno, ioctl_fionbio},
    net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, connect, socket_with},
};

/// A connected socket, to take the place of the one that a command passed to `connect`.
pub struct Connection {
    socket: OwnedFd,
    /// The flags of the one that it replaces.
    flags: OFlags,
}

impl Connection {
    /// Does what a paused `connect` asks, if its socket lies in one of the `own` folders.
    pub fn make(request: &seccomp_notif, own: &[PathBuf]) -> io::Result<Self> {
        let [fd, address, length, ..] = request.data.args;
        let caller = PathBuf::from(format!("/proc/{}", request.pid));
        let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_un>())];
        File::open(caller.join("mem"))?.read_exact_at(&mut bytes, address)?;
        let path = caller.join("cwd").join(socket_path(&bytes).ok_or(Errno::PERM)?);

        // What is checked and what is connected to are one descriptor, whatever is renamed.
        let target = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let name = format!("/proc/self/fd/{}", target.as_raw_fd());
        let real = fs::read_link(&name)?;
        if !own.iter().any(|folder| real.starts_with(folder)) {
            return Err(Errno::ACCESS.into());
        }

        let info = fs::read_to_string(caller.join(format!("fdinfo/{}", fd as i32)))?;
        let flags = info.lines().find_map(|line| line.strip_prefix("flags:"));
        let flags = flags.and_then(|flags| u32::from_str_radix(flags.trim(), 8).ok());
        let flags = OFlags::from_bits_retain(flags.ok_or(Errno::BADF)?);
        // A listener that never accepts must not stall the helper.
        let options = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let socket = socket_with(AddressFamily::UNIX, SocketType::STREAM, options, None)?;
        connect(&socket, &SocketAddrUnix::new(name)?)?;
        ioctl_fionbio(&socket, flags.contains(OFlags::NONBLOCK))?;
        Ok(Self { socket, flags })
    }

    #[allow(unsafe_code)]
    pub fn give(self, request: &seccomp_notif, requests: BorrowedFd<'_>) -> io::Result<()> {
        let replace = libc::seccomp_notif_addfd {
            id: request.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: self.socket.as_raw_fd() as u32,
            newfd: request.data.args[0] as u32,
            newfd_flags: (self.flags & OFlags::CLOEXEC).bits(),
        };
        let requests = requests.as_raw_fd();
        // SAFETY: this request reads one `seccomp_notif_addfd`.
        match unsafe { libc::ioctl(requests, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const replace) }
        {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

/// The path in a `sockaddr_un`. An abstract name has none, and may be anyone's.
fn socket_path(address: &[u8]) -> Option<&Path> {
    let name = address.strip_prefix(&(libc::AF_UNIX as libc::sa_family_t).to_ne_bytes())?;
    let path = name.split(|&byte| byte == 0).next().filter(|path| !path.is_empty())?;
    Some(Path::new(OsStr::from_bytes(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_unix_path_is_an_address() {
        let address = |family: i32, name: &[u8]| [&(family as u16).to_ne_bytes(), name].concat();
        assert_eq!(socket_path(&address(libc::AF_UNIX, b"a/b\0junk")), Some(Path::new("a/b")));
        assert_eq!(socket_path(&address(libc::AF_UNIX, b"\0abstract")), None);
        assert_eq!(socket_path(&address(libc::AF_INET, b"a/b")), None);
        assert_eq!(socket_path(&[1]), None);
    }
}
