//! The Rust API. It writes a team file and runs it, so it has no rules of its own to drift.

mod build;
mod event;
mod run;
mod team;

use std::sync::atomic::{AtomicBool, Ordering};

pub use build::{Agent, Flow, Tool};
pub use event::{Event, Outcome, Status};
pub use run::Error;
pub use team::{Sandbox, Team};

static IS_READY: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`, if a team is to run any command.
///
/// Commands are confined by a helper process, which is your own program started again. There this
/// function does the helper's work and never returns. Without it, such a team is refused.
pub fn init() {
    crate::confine::run_helper_if_asked();
    IS_READY.store(true, Ordering::Relaxed);
}
