//! What a journal's lines hold. Their words are a stored format.

mod assignment_id;
mod change;
mod conversation;
mod edition;
mod event;
mod evidence;
mod inputs;
mod mask;
mod reply;
mod spending;

pub use assignment_id::AssignmentId;
pub use change::{Change, Changes, FileState};
pub use conversation::{Handover, Question};
pub use edition::Edition;
pub use event::{Ending, Event, GateKind, GateResult, Limit, Record, Status, ToolOutcome};
pub use evidence::{Evidence, Flag, Retired};
pub use inputs::{Checked, Effect, Resumed};
pub use reply::{Reply, Stop, ToolCall, Usage};
pub use spending::{Row, Spending};
