//! The untouched copy of the workspace: what goes into it, how it is made, and its index.

mod changed;
mod error;
mod hiding;
mod ignores;
mod index;
mod rewind;
mod rules;
mod scan;

pub use changed::changed_ambient;
pub use error::StageError;
pub use index::{Base, Node, Omission, below, clashing};
pub use rewind::Rewind;
pub use rules::Rules;
pub use scan::{FILES_PER_TASK, copy_ambient_workspace, retarget_ambient_link};
