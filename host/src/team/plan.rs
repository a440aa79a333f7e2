//! A team that has passed every check that needs no component to run.

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc, time::Duration};

use serde::Deserialize;
use toml::Spanned;

use super::{
    CommandSpec, Component, ModelSpec, SandboxMode, Source, Tier, Toolset, models::ModelRef,
    reach::Reach,
};
use crate::{
    base::{AgentName, RelPath, Scope},
    flow::Flow,
};

#[derive(Debug)]
pub struct Plan {
    pub name: String,
    pub source: Source,
    /// The team file, in its canonical folder.
    pub file: PathBuf,
    /// Canonical.
    pub workspace: PathBuf,
    pub flow: Flow,
    pub task: Option<Task>,
    pub sandbox: SandboxMode,
    /// The least tier to accept.
    pub confinement: Option<Tier>,
    pub hide: Scope,
    /// `None` asks for the usual ones.
    pub deps: Option<Vec<RelPath>>,
    /// The team's own files, which no agent may change.
    pub protected: Vec<RelPath>,
    pub budget: Budget,
    pub commands: BTreeMap<String, CommandSpec>,
    /// The `[tools]` tables.
    pub toolsets: BTreeMap<String, Arc<Toolset>>,
    /// Only those that the flow uses.
    pub agents: BTreeMap<AgentName, Arc<Agent>>,
    /// What is allowed but probably not meant.
    pub warnings: Vec<String>,
    pub(super) models: BTreeMap<String, ModelSpec>,
    pub(super) model: ModelRef,
    pub(super) reach: Reach,
}

#[derive(Debug)]
pub enum Task {
    Text(String),
    File(RelPath),
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub tokens: u64,
    pub usd: Option<f64>,
    pub time: Duration,
    pub model_calls: u64,
    pub parallel: u32,
}

impl Default for Budget {
    /// Room for a real change to a real repository, and a bill of a few dollars if it runs away.
    fn default() -> Self {
        Self {
            tokens: 1_000_000,
            usd: None,
            time: Duration::from_secs(3600),
            model_calls: 200,
            parallel: 4,
        }
    }
}

#[derive(Debug)]
pub struct Agent {
    pub name: AgentName,
    pub role: Component,
    pub duty: Duty,
    pub instructions: String,
    pub sandbox: SandboxMode,
    pub style: Style,
    pub scope: Scope,
    pub verify: Option<Verify>,
    /// How many times its gate may be tried.
    pub attempts: u32,
    /// What a qa closes to coders, if not just the files that it wrote.
    pub freeze: Option<Scope>,
    pub context: Vec<Spanned<RelPath>>,
    /// Names of tools, or of whole components.
    pub tools: Vec<Spanned<String>>,
    pub(super) model: Option<ModelRef>,
}

/// What the host holds an agent to: the form of its report, and its gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Agent,
    Scout,
    Qa,
    Coder,
    Reviewer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    #[default]
    Caveman,
    Plain,
}

/// One of the team's commands, with arguments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Verify {
    pub command: String,
    pub args: Vec<String>,
}

impl fmt::Display for Verify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.command)?;
        let mut quoted = self.args.iter().map(|arg| shlex::try_quote(arg).unwrap_or(arg.into()));
        quoted.try_for_each(|arg| write!(f, " {arg}"))
    }
}
