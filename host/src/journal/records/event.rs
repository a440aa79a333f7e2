//! What can happen in a run.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    AssignmentId, Changes, Checked, Edition, Effect, Evidence, FileState, Handover, Question,
    Reply, Resumed, Spending, Usage,
};
use crate::{
    base::{AgentName, RelPath, Sha256},
    flow::Message,
    team::{Mode, SandboxMode, Tier},
};

/// One line of the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// Milliseconds since the run began.
    pub ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignment: Option<AssignmentId>,
    #[serde(flatten)]
    pub event: Event,
}

/// An `ordinal` counts an assignment's model calls or its tool calls, in the order that its role
/// asked for them. With the assignment it names a call, whatever ids a provider gives.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        format: u32,
        #[serde(default)]
        edition: Edition,
        run: String,
        team: String,
        /// Of the bytes of the team file, its components and its nested teams.
        team_hash: Sha256,
        workspace: PathBuf,
        /// The folder that the user was in.
        started_in: Option<PathBuf>,
        task: String,
        flow: String,
        sandbox: SandboxMode,
        #[serde(default)]
        mode: Mode,
        scripted: bool,
        models: BTreeMap<AgentName, String>,
        /// What `auto` came to, and why.
        model_note: Option<String>,
        components: BTreeMap<String, Sha256>,
        /// Of the lock that it runs under.
        #[serde(default)]
        lock: Option<Sha256>,
        /// The eval case that it is a run of.
        #[serde(default)]
        case: Option<String>,
        /// Whether `ask` began it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_question: bool,
    },
    Staged {
        files: usize,
        deps: Vec<RelPath>,
        /// `None` if no command is confined: there are none, or the mode is `host`.
        confinement: Option<Tier>,
        /// The commit that was staged, in place of the work tree.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<String>,
    },
    /// The stage starts with the work of an earlier run.
    Inherited {
        run: String,
        changes: Changes,
        #[serde(default)]
        handover: Handover,
    },
    Resumed(Resumed),
    /// A message that the user sent while the run was at work.
    Steered {
        text: String,
    },
    /// The assignment pauses for the user's answer.
    Asked(Question),
    /// The `RETIRED` lines of a report that held.
    Retiring {
        lines: Vec<String>,
    },
    /// A team or a captain began, or a team woke to look for new flags. These and the endings of
    /// assignments happen one at a time.
    Turn {
        of: String,
    },
    Warning {
        text: String,
    },
    /// A `verify` command on the untouched stage.
    Baseline {
        command: String,
        passed: bool,
        summary: String,
    },
    /// A dispatch, a question, an answer or a flag. Reports are in `AssignmentEnded`.
    Message(Message),
    /// What a gate or a choice came to, or what a captain planned.
    Decided {
        text: String,
    },
    AssignmentStarted {
        model: String,
        /// For a peer's answer: which question of which assignment.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        asked_by: Option<String>,
    },
    ConversationOpened {
        conversation: u32,
        system: String,
    },
    Said {
        conversation: u32,
        text: String,
    },
    /// The window ran short. The conversation opens again, with a summary in place of its turns.
    Restarted {
        conversation: u32,
        /// About how large the request would have been.
        tokens: u64,
    },
    /// A document left the prompt, for want of room.
    Shed {
        title: String,
    },
    /// A transform shortened a text, from and to this many bytes.
    Shortened {
        from: u64,
        to: u64,
    },
    /// A text was stored, for `cave_retrieve`.
    Shelved {
        handle: String,
        blob: Sha256,
    },
    Remembered {
        text: String,
    },
    /// What the host itself read, such as a context file, since the user may change it later.
    Consulted {
        what: String,
        found: Value,
    },
    /// The server found a request too long.
    Overflowed {
        ordinal: u32,
        why: String,
    },
    ModelAsked {
        ordinal: u32,
    },
    /// An attempt that gave no reply.
    ModelFailed {
        ordinal: u32,
        reason: String,
        usage: Usage,
        #[serde(default)]
        spending: Spending,
        retry_in_ms: Option<u64>,
    },
    ModelReplied {
        ordinal: u32,
        conversation: u32,
        reply: Reply,
        #[serde(default)]
        spending: Spending,
        /// Those of a `runtime`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        effects: Vec<Effect>,
        /// Whether it is a confined program's, whose own requests are the ones that count.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_relayed: bool,
    },
    /// A confined program asked its model. Both bodies are in the blobs, masked.
    Relayed {
        ordinal: u32,
        request: Sha256,
        response: Sha256,
        /// `None` if no response came.
        status: Option<u16>,
        /// The reply's text and calls, in a line.
        gist: String,
        usage: Usage,
        spending: Spending,
    },
    /// A confined program was stopped or failed. What it had changed is there when it next starts.
    CutShort {
        ordinal: u32,
        effects: Vec<Effect>,
    },
    /// Only for an `external` tool, whose call must never be repeated blindly.
    ToolStarted {
        ordinal: u32,
        tool: String,
    },
    ToolCalled {
        ordinal: u32,
        /// As the model wrote it.
        tool: String,
        /// The built-in tool that was called, if the model gave another product's name for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        meant: Option<String>,
        input: Value,
        outcome: ToolOutcome,
        output: String,
        /// Whether the tool succeeded although it was denied something.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        recovered: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        effects: Vec<Effect>,
    },
    Denied {
        why: String,
    },
    FileChanged {
        path: RelPath,
        /// As the run found it.
        original: Option<FileState>,
        after: Option<FileState>,
    },
    DependencyAdded {
        package: String,
        manifest: RelPath,
        /// The command that gives the user's own environment the package.
        afterwards: String,
    },
    /// Changes of a command's that did not enter the view.
    ChangesDropped {
        why: String,
    },
    HttpRequested {
        method: String,
        url: String,
    },
    CommandStarted {
        command: String,
    },
    CommandEnded {
        command: String,
        exit: String,
        elapsed_ms: u64,
        output: String,
        hint: Option<String>,
    },
    Checked(Checked),
    /// A report was read. It is noncompliant if it was not, or not only, in the form asked for.
    Reported {
        noncompliant: bool,
        false_claims: Vec<String>,
    },
    /// A leader's proposal or a captain's graph broke a rule, and was not carried out.
    Overruled {
        why: String,
    },
    Gate(GateResult),
    /// The last gate has held.
    Evidence(Evidence),
    AssignmentEnded {
        ending: Ending,
        /// The report, or why there is none.
        report: String,
        /// What it merged into the stage.
        changes: Changes,
    },
    RunEnded {
        status: Status,
        report: String,
        error: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        limit: Option<Limit>,
    },
    Applied,
    ApplyRefused {
        error: String,
        /// Whether it is only that the user's files changed during the run.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_outdated: bool,
    },
    /// All before this happened elsewhere, in the run with that id.
    Imported {
        run: String,
    },
    /// The last apply was taken back.
    Undone,
    /// A branch is about to take this commit, so that a crash cannot leave it unaccounted for.
    Delivering {
        commit: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        evidence: Option<Evidence>,
    },
    /// The changes were committed to a new branch.
    Delivered {
        branch: String,
        commit: String,
        /// What the gates showed on that commit's files.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        evidence: Option<Evidence>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutcome {
    Ok,
    Error,
    /// The tool was refused something, whatever it made of that.
    Denied,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GateResult {
    pub gate: GateKind,
    /// `None` for a gate on the whole stage.
    pub agent: Option<AgentName>,
    pub passed: bool,
    /// A line that says how it went, then any output of its command.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateKind {
    Red,
    Verify,
    Canary,
    Scope,
    Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    /// It asks for earlier work to be done again.
    SentBack,
    Failed,
    Paused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Refused,
    Paused,
    /// Also a run whose journal has no end, because it was killed or is still at work.
    #[default]
    Interrupted,
}

/// What a run paused for, if it ran out of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Its team's, or an agent's.
    Budget,
    /// One that many runs share.
    Cap,
}

impl Event {
    pub fn refusal(error: impl ToString) -> Self {
        Self::ApplyRefused { error: error.to_string(), is_outdated: false }
    }

    /// What it cost, if it is one request to a model.
    pub fn model_call(&self) -> Option<(Usage, Spending)> {
        match self {
            Self::ModelReplied { reply, spending, is_relayed: false, .. } => {
                Some((reply.usage, *spending))
            }
            Self::Relayed { usage, spending, .. } => Some((*usage, *spending)),
            _ => None,
        }
    }
}

impl fmt::Display for GateKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Red => "red",
            Self::Verify => "verify",
            Self::Canary => "canary",
            Self::Scope => "scope",
            Self::Verdict => "verdict",
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Paused => "paused",
            Self::Interrupted => "interrupted",
        })
    }
}
