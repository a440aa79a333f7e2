//! How a run's work reaches the user: in their files or on a branch, and the way back.

mod apply;
mod commit;
mod undo;
mod unrecorded;

pub use apply::{UNSTAGED, apply, check_deliverable, is_staged};
pub use commit::{TRAILER, commit};
pub use undo::undo_run;
pub use unrecorded::{INTENTS, recover};
