//! How the host stops a role.

use crate::{journal::Limit, wasm::failure::Failure};

/// Why an assignment ends without passing. The role is stopped, so it cannot overlook this.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("{0}")]
    Failed(String),
    /// The run cannot go on without the user.
    #[error("{0}")]
    Paused(String, Option<Limit>),
    /// A review asks for revision, in this report.
    #[error("{0}")]
    Objected(String),
    /// A failure that no further work may overturn.
    #[error("{0}")]
    Rejected(String),
    /// A coder wants its tests written again, for the reason in this report.
    #[error("{0}")]
    SentBack(String),
    /// It needs what the journal does not have, and may not ask anew.
    #[error("the journal ends here")]
    Unrecorded,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(format!("its role {failure}"))
    }
}
