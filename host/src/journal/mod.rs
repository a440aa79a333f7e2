//! The journal is the run: typed events as append-only JSON lines, and file contents by hash.
//! Everything shown about a run is a fold over it.

mod account;
mod agent_summary;
mod blobs;
mod chain;
mod inbox;
mod past;
mod reader;
mod records;
mod runs;
mod summary;
mod transplant;
mod writer;

pub use account::Account;
pub use agent_summary::AgentSummary;
pub use blobs::Blobs;
pub use inbox::Inbox;
pub use past::{Divergence, Past, Resumption, reopenable};
pub use reader::JournalError;
pub use records::{
    AssignmentId, Change, Changes, Checked, Edition, Effect, Ending, Event, Evidence, FileState,
    Flag, GateKind, GateResult, Handover, Limit, Question, Record, Reply, Resumed, Retired, Row,
    Spending, Status, Stop, ToolCall, ToolOutcome, Usage,
};
pub use runs::{RunDir, RunsError};
pub use summary::{Branch, Summary};
pub use transplant::transplant;
pub use writer::{AssignmentLog, Compile, Journal, Observer};
