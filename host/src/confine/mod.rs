//! Native commands under the operating system's sandbox.
//!
//! A run has one [`Sandbox`], which knows what commands may read, and each agent a [`Workdir`],
//! where its commands change a disposable copy of its tree. For each command the host describes
//! the isolation in a `job`, and the `helper`, this program run again, sets it up.

// A module uses only those above it.
mod common;

#[cfg(unix)]
mod store;

#[cfg(unix)]
mod deps;

#[cfg(unix)]
mod access;

#[cfg(unix)]
mod helper;

#[cfg(unix)]
mod process;

#[cfg(unix)]
mod workdir;

#[cfg(unix)]
mod sandbox;

#[cfg(unix)]
mod probe;

#[cfg(not(unix))]
mod unsupported;

pub use common::{
    Census, Chosen, ConfineError, Exit, Fetch, Found, Installed, Left, Outcome, PROXY_PORT, Proof,
    Room, Setup, TierError,
};
#[cfg(all(unix, any(test, feature = "fuzz")))]
pub use process::tunnel_asked_for;
#[cfg(not(unix))]
pub use unsupported::{
    Doorway, Sandbox, Workdir, choose_tier, prove, remove_unused, run_helper_if_asked, stdio,
};
#[cfg(unix)]
pub use {
    helper::run_helper_if_asked,
    probe::{choose_tier, prove},
    process::{Doorway, stdio},
    sandbox::Sandbox,
    store::remove_unused,
    workdir::Workdir,
};
