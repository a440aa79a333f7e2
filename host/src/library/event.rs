//! What a program hears of a run. The journal's own types stay free to change.

use crate::journal::{self, Ending, GateResult, Record, Summary, ToolOutcome};

/// Something that happened. `agent` is an agent's name, or a clone's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// An assignment began.
    #[non_exhaustive]
    Started { agent: String },
    /// A dispatch, question, answer or flag. `kind` is as in `when_message`.
    #[non_exhaustive]
    Message { from: String, to: String, kind: String, text: String },
    #[non_exhaustive]
    Replied { agent: String, text: String, input_tokens: u64, output_tokens: u64 },
    #[non_exhaustive]
    ToolCalled { agent: String, tool: String, input: serde_json::Value, ok: bool, output: String },
    /// A gate was checked: `red`, `verify`, `canary`, `verdict`, or for the whole run `scope`.
    #[non_exhaustive]
    Gate { gate: String, agent: Option<String>, passed: bool, output: String },
    /// An assignment ended, with its report or with why it has none.
    #[non_exhaustive]
    Ended { agent: String, passed: bool, report: String },
    #[non_exhaustive]
    Warning { text: String },
}

/// How a run ended, as in `run --json`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The run's id, for `cave-host diff` and `apply`.
    pub run: String,
    pub status: Status,
    pub report: String,
    /// Why it did not pass.
    pub error: Option<String>,
    /// Paths relative to the workspace.
    pub changed: Vec<String>,
    pub applied: bool,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    Passed,
    Failed,
    /// A `verify` could not start, or the changes could not be applied.
    Refused,
    /// It needs a flag, a decision or a larger budget.
    Paused,
}

impl Event {
    pub(super) fn of(record: &Record) -> Option<Self> {
        let agent = || record.assignment.as_ref().map(|id| id.agent.to_string());
        Some(match &record.event {
            journal::Event::AssignmentStarted { .. } => Self::Started { agent: agent()? },
            journal::Event::Message(said) => {
                let [from, to, text] = [&said.from, &said.to, &said.text].map(ToString::to_string);
                Self::Message { from, to, kind: said.kind.to_string(), text }
            }
            journal::Event::ModelReplied { reply, .. } => {
                let (input_tokens, output_tokens) = (reply.usage.input, reply.usage.output);
                Self::Replied {
                    agent: agent()?,
                    text: reply.text.clone(),
                    input_tokens,
                    output_tokens,
                }
            }
            journal::Event::ToolCalled { tool, meant, input, outcome, output, .. } => {
                let tool = meant.as_ref().unwrap_or(tool).clone();
                let (input, output) = (input.clone(), output.clone());
                Self::ToolCalled {
                    agent: agent()?,
                    tool,
                    input,
                    ok: *outcome == ToolOutcome::Ok,
                    output,
                }
            }
            journal::Event::Gate(GateResult { gate, agent, passed, output }) => {
                let agent = agent.as_ref().map(ToString::to_string);
                Self::Gate {
                    gate: gate.to_string(),
                    agent,
                    passed: *passed,
                    output: output.clone(),
                }
            }
            journal::Event::AssignmentEnded { ending, report, .. } => Self::Ended {
                agent: agent()?,
                passed: *ending == Ending::Passed,
                report: report.clone(),
            },
            journal::Event::Warning { text } => Self::Warning { text: text.clone() },
            _ => return None,
        })
    }
}

impl Outcome {
    pub(super) fn of(
        Summary { run, status, report, error, changes, applied, usage, .. }: Summary,
    ) -> Self {
        let status = match status {
            journal::Status::Passed => Status::Passed,
            journal::Status::Failed | journal::Status::Interrupted => Status::Failed,
            journal::Status::Refused => Status::Refused,
            journal::Status::Paused => Status::Paused,
        };
        let changed = changes.keys().map(ToString::to_string).collect();
        Self {
            run,
            status,
            report,
            error,
            changed,
            applied,
            input_tokens: usage.input,
            output_tokens: usage.output,
        }
    }
}
