//! A run from end to end: checks and assembles it, does its work, and applies the result.

mod again;
mod assemble;
mod delivery;
mod direct;
mod error;
mod finish;
mod handover;
mod pins;
mod privacy;
mod request;
mod resume;
mod setup;
mod stage;
mod start;

pub use again::{Replayed, apply_run, deliver_run, finish_run, replay};
pub use assemble::{check_secrets_ambient, compile};
pub use delivery::{TRAILER, recover, undo_run};
pub use direct::{DirectTools, ToolRunner};
pub use error::StartError;
pub use finish::Run;
pub use pins::{check_lock, lock_of};
pub use privacy::check_privacy;
pub use request::{Delivery, Extensions, Request, flags, was_stopped};
pub use resume::Resume;
pub use setup::Setup;
pub use stage::stage_in;
