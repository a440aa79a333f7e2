//! The types, limits and file operations that all of confinement uses.

#[cfg(unix)]
mod blocking;
#[cfg(unix)]
pub mod disk;
#[cfg(unix)]
pub mod job;
#[cfg(unix)]
pub mod limits;
mod outcome;
#[cfg(unix)]
mod paths;
#[cfg(unix)]
pub mod prober;
mod setup;
#[cfg(unix)]
pub mod sockets;
#[cfg(unix)]
mod touched;

pub use outcome::{ConfineError, Exit, Found, Outcome, Proof, TierError};
pub use setup::{Census, Chosen, Fetch, Installed, Left, PROXY_PORT, Room, Setup};
#[cfg(unix)]
pub use {
    blocking::blocking,
    outcome::Doing,
    paths::{files_at, real_path},
    touched::Touched,
};
