//! The helper: this program, run again to wall in one command and to outlive all of its processes.
//!
//! It is a fresh process because namespaces and `fork` need one with a single thread, and because
//! a fresh one holds none of the host's keys. It never starts a thread.

#[cfg(target_os = "linux")]
mod connect;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod referee;
#[cfg(target_os = "linux")]
mod root;
mod supervise;
#[cfg(target_os = "linux")]
mod syscalls;
#[cfg(target_os = "linux")]
mod tasks;
#[cfg(target_os = "linux")]
mod walls;

use std::{
    env, fmt,
    io::{self, BufRead, BufReader, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    process,
};

use rustix::process::Pid;

use super::{
    job::{self, Job, Report},
    prober,
};

/// Call first in `main`, before any thread starts. If this process was started as the helper,
/// does that job and never returns.
pub fn run_helper_if_asked() {
    let mut args = env::args_os().skip(1);
    let result = match args.next() {
        Some(first) if first == job::SUPERVISE => serve(),
        Some(first) if first == prober::PROBE => prober::attempt(args),
        _ => return,
    };
    if let Err(error) = &result {
        // Nobody is left to tell if this fails too.
        let _ = writeln!(io::stderr(), "{error}");
    }
    process::exit(result.is_err().into());
}

fn serve() -> io::Result<()> {
    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut line = String::new();
    BufReader::new(&host).read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let report = supervise::run(&job, &host);
    tell(&host, &report.unwrap_or_else(|error| Report::NotStarted(error.to_string())))
}

fn tell(mut host: &UnixStream, report: &Report) -> io::Result<()> {
    let mut line = serde_json::to_vec(report)?;
    line.push(b'\n');
    host.write_all(&line)
}

/// Returns the child's id in the parent, and `None` in the child.
#[allow(unsafe_code)]
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the helper has one thread, so the child inherits no lock that another holds.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        id => Ok(Pid::from_raw(id)),
    }
}

/// Says which step an error came from; a bare `EPERM` would leave the user guessing.
trait Step<T> {
    fn step(self, step: impl fmt::Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Step<T> for Result<T, E> {
    fn step(self, step: impl fmt::Display) -> io::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            io::Error::new(error.kind(), format!("cannot {step}: {error}"))
        })
    }
}
