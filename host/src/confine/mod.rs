//! Native commands under the operating system's sandbox.
//!
//! A run has one [`Sandbox`], which knows what commands may read, and each agent a [`Workdir`],
//! where its commands change a disposable copy of its tree. For each command the host describes
//! the walls in a `job`, and the `helper`, this program run again, puts them up.

mod outcome;

pub use outcome::{ConfineError, Exit, Found, Outcome, Proof, TierError};

/// What a run's commands work on.
pub struct Setup {
    /// The untouched stage.
    pub tree: crate::workspace::Tree,
    /// Ignored paths that commands may use. `None` is the usual ones that exist.
    pub deps: Option<Vec<crate::base::RelPath>>,
    /// A private folder, which the caller removes after the run.
    pub scratch: std::path::PathBuf,
    /// Folders that no command may reach, whatever else it may read.
    pub private: Vec<std::path::PathBuf>,
    /// Masks output before any of it is cut.
    pub redactor: crate::base::Redactor,
}

/// The tier that commands will run under.
#[derive(Clone, Debug)]
pub struct Chosen {
    pub tier: crate::team::Tier,
    /// Why it is not the best one, and what it lacks.
    pub notes: Vec<String>,
}

#[cfg(unix)]
mod cargo;
#[cfg(unix)]
mod copied;
#[cfg(unix)]
mod deps;
#[cfg(unix)]
mod disk;
#[cfg(unix)]
mod editable;
#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod harvest;
#[cfg(unix)]
mod helper;
#[cfg(unix)]
mod hint;
#[cfg(unix)]
mod job;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod logins;
#[cfg(unix)]
mod mirror;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod overlaid;
#[cfg(unix)]
mod prober;
#[cfg(unix)]
mod prove;
#[cfg(unix)]
mod reach;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod shadow;
#[cfg(unix)]
mod tier;
#[cfg(unix)]
mod toolchains;
#[cfg(not(unix))]
mod unsupported;
#[cfg(unix)]
mod usual;
#[cfg(unix)]
mod workdir;

#[cfg(not(unix))]
pub use unsupported::{Sandbox, Workdir, choose_tier, prove, run_helper_if_asked};
#[cfg(unix)]
pub use {
    helper::run_helper_if_asked, prove::prove, sandbox::Sandbox, tier::choose_tier,
    workdir::Workdir,
};
