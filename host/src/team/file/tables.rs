//! The tables of a team file, and their keys.

use std::{collections::BTreeMap, num::NonZero};

use serde::Deserialize;
use toml::Spanned;

use super::values::{AgentScope, Globs, Memory, OneOrEach, Text, TextOr, Texts, Time, Variable};
use crate::{
    base::RelPath,
    team::plan::{
        Allowance, Api, Baseline, Effect, Mode, Price, Red, Registry, ResultPolicy, SandboxMode,
        Size, Style, Tier, context,
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeamFile {
    /// Checked before the rest is read, since a newer format may have keys that this one lacks.
    #[serde(rename = "format")]
    _format: Option<NonZero<u32>>,
    #[serde(default)]
    pub team: TeamTable,
    #[serde(default)]
    pub budget: BudgetTable,
    #[serde(default)]
    pub models: BTreeMap<Text, ModelTable>,
    #[serde(default)]
    pub commands: BTreeMap<Text, TextOr<CommandTable>>,
    #[serde(default)]
    pub services: BTreeMap<Text, ServiceTable>,
    #[serde(default)]
    pub registries: BTreeMap<Registry, Spanned<toml::Value>>,
    #[serde(default)]
    pub tools: BTreeMap<Text, ToolTable>,
    #[serde(default)]
    pub agents: BTreeMap<Text, AgentTable>,
    #[serde(default)]
    pub flows: BTreeMap<Text, Text>,
    #[serde(default)]
    pub conditions: BTreeMap<Text, Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamTable {
    pub name: Option<String>,
    pub flow: Option<Text>,
    pub task: Option<String>,
    pub task_file: Option<Spanned<RelPath>>,
    pub model: Option<Text>,
    pub leader: Option<Text>,
    pub max_steps: Option<Spanned<NonZero<u32>>>,
    pub scope: Option<Globs>,
    pub sandbox: Option<Spanned<SandboxMode>>,
    pub confinement: Option<Spanned<Tier>>,
    pub workspace: Option<Text>,
    pub hide: Globs,
    pub held_back: Globs,
    pub deps: Option<Vec<Spanned<RelPath>>>,
    pub style: Style,
    pub mode: Option<Mode>,
    pub transform: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BudgetTable {
    pub tokens: Option<NonZero<u64>>,
    pub usd: Option<Spanned<f64>>,
    pub time: Option<Time>,
    pub model_calls: Option<NonZero<u64>>,
    pub parallel: Option<Spanned<NonZero<u32>>>,
}

impl BudgetTable {
    pub fn allowance(&self) -> Allowance {
        Allowance {
            tokens: self.tokens.map(Into::into),
            usd: self.usd.as_ref().map(|usd| *usd.get_ref()),
            time: self.time.map(|time| time.0),
            model_calls: self.model_calls.map(Into::into),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelTable {
    pub provider: Option<Text>,
    pub api: Option<Api>,
    pub url: Option<Text>,
    pub name: String,
    pub key_env: Option<Variable>,
    #[serde(default)]
    pub headers: BTreeMap<Text, Variable>,
    pub context_window: Option<NonZero<u64>>,
    pub max_output: Option<NonZero<u64>>,
    pub price: Option<Spanned<Price>>,
    #[serde(default)]
    pub extra: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub text_tool_calls: bool,
    pub structured_output: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandTable {
    pub run: String,
    pub timeout: Option<Time>,
    #[serde(default)]
    pub cwd: RelPath,
    #[serde(default)]
    pub env: BTreeMap<Variable, String>,
    #[serde(default)]
    pub pass_env: Vec<Variable>,
    #[serde(default)]
    pub read: Vec<Text>,
    pub junit: Option<RelPath>,
    #[serde(default)]
    pub baseline: Baseline,
    #[serde(default)]
    pub must_load: bool,
    pub revert_time: Option<Time>,
    pub services: Option<Vec<Text>>,
    pub memory: Option<Memory>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceTable {
    pub run: Text,
    pub ready: Text,
    pub timeout: Option<Time>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolTable {
    pub path: Option<Text>,
    pub mcp: Option<Spanned<TextOr<RemoteTable>>>,
    pub source: Option<Text>,
    pub description: Option<Text>,
    pub schema: Option<Spanned<TextOr<toml::Table>>>,
    #[serde(default)]
    pub read: Globs,
    #[serde(default)]
    pub write: Globs,
    #[serde(default)]
    pub net: Vec<Text>,
    #[serde(default)]
    pub secrets: Vec<SecretTable>,
    #[serde(default)]
    pub commands: Vec<Text>,
    #[serde(default)]
    pub shell: bool,
    #[serde(default)]
    pub peers: bool,
    #[serde(default)]
    pub notes: bool,
    pub effect: Option<Spanned<OneOrEach<Effect>>>,
    pub timeout: Option<Time>,
    pub memory: Option<Size>,
    pub result: Option<Spanned<OneOrEach<ResultPolicy>>>,
    #[serde(default)]
    pub allow_repeat: bool,
    pub fixture: Option<Spanned<OneOrEach<String>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoteTable {
    pub url: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretTable {
    pub env: Variable,
    pub origin: Text,
    pub header: Text,
    #[serde(default)]
    pub prefix: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentTable {
    pub role: Option<Text>,
    pub acts_as: Option<Text>,
    #[serde(default)]
    pub instructions: String,
    pub model: Option<Text>,
    pub sandbox: Option<Spanned<SandboxMode>>,
    pub style: Option<Style>,
    pub scope: Option<Spanned<AgentScope>>,
    pub verify: Option<Spanned<Texts>>,
    pub red: Option<Spanned<Red>>,
    pub revisions: Option<Spanned<u32>>,
    pub attempts: Option<Spanned<NonZero<u32>>>,
    pub freeze: Option<Spanned<Globs>>,
    pub inline_tests: Option<Spanned<Globs>>,
    #[serde(default)]
    pub context: Vec<Spanned<TextOr<ContextTable, RelPath>>>,
    pub memory: Option<Spanned<MemoryTable>>,
    pub output: Option<Spanned<OutputTable>>,
    pub budget: Option<BudgetTable>,
    pub tools: Option<Spanned<Vec<Text>>>,
    pub more_tools: Option<Spanned<Vec<Text>>>,
    pub runtime: Option<Spanned<TextOr<PresetTable>>>,
    pub when: Option<Text>,
    pub rules: Option<Spanned<Vec<String>>>,
    pub peers: Option<Spanned<Vec<Text>>>,
    pub flags: Option<Spanned<Vec<Text>>>,
    pub crew: Option<Spanned<Vec<Text>>>,
    pub repairs: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PresetTable {
    pub preset: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContextTable {
    pub file: Option<RelPath>,
    pub text: Option<String>,
    pub kind: context::Kind,
    pub stability: Option<context::Stability>,
    pub cache: Option<context::Cache>,
    pub priority: Option<context::Priority>,
    pub safety: context::Safety,
    pub recovery: Option<context::Recovery>,
    pub privacy: context::Privacy,
}

/// A map, since every key but `ttl` is refused for one reason.
pub type MemoryTable = BTreeMap<Text, Spanned<toml::Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputTable {
    pub schema: Option<Text>,
    pub max_tokens: Option<NonZero<u64>>,
}
