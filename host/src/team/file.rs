//! The team file as it is written. Each value checks itself here; what depends on another is
//! checked by the modules that build the plan.

use std::{collections::BTreeMap, fmt, marker::PhantomData, num::NonZero, time::Duration};

use serde::{
    Deserialize, Deserializer,
    de::{self, value::MapAccessDeserializer},
};
use toml::Spanned;

use super::{Api, Baseline, Price, SandboxMode, Style, Tier};
use crate::base::{RelPath, Scope};

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeamFile {
    /// Checked before the rest is read, since a newer format may have keys that this one lacks.
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    pub team: TeamTable,
    #[serde(default)]
    pub budget: BudgetTable,
    #[serde(default)]
    pub models: BTreeMap<Text, ModelTable>,
    #[serde(default)]
    pub commands: BTreeMap<Text, TextOr<CommandTable>>,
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
    pub deps: Option<Vec<Spanned<RelPath>>>,
    pub style: Style,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelTable {
    pub provider: Option<Text>,
    pub api: Option<Api>,
    pub url: Option<Text>,
    pub name: String,
    pub key_env: Option<Variable>,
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
    pub baseline: Option<Spanned<Baseline>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolTable {
    pub path: Text,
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
    pub timeout: Option<Time>,
    #[serde(default)]
    pub allow_repeat: bool,
    pub fixture: Option<Spanned<TextOr<BTreeMap<String, String>>>>,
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
    pub scope: Option<Spanned<Globs>>,
    pub verify: Option<Text>,
    pub attempts: Option<Spanned<NonZero<u32>>>,
    pub freeze: Option<Spanned<Globs>>,
    #[serde(default)]
    pub context: Vec<Spanned<RelPath>>,
    pub tools: Option<Spanned<Vec<Text>>>,
    pub runtime: Option<Text>,
    pub when: Option<Text>,
    pub rules: Option<Spanned<Vec<String>>>,
    pub peers: Option<Spanned<Vec<Text>>>,
    pub flags: Option<Spanned<Vec<Text>>>,
    pub crew: Option<Spanned<Vec<Text>>>,
    pub repairs: Option<Spanned<u32>>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(pub Scope);

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(globs: Vec<String>) -> Result<Self, String> {
        Scope::new(globs).map(Self).map_err(|error| error.to_string())
    }
}

/// A positive time, of a size that clocks can add.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Time(pub Duration);

impl TryFrom<toml::Value> for Time {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let time = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let sane = |time: &Duration| !time.is_zero() && time.as_secs() <= 30 * 24 * 3600;
        let expected = "expected a time from \"1ms\" to \"30d\", such as \"90s\" or \"30m\"";
        time.filter(sane).map(Self).ok_or(expected)
    }
}

/// The name of an environment variable.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Variable(pub String);

impl TryFrom<String> for Variable {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let valid = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        valid.then_some(Self(name)).ok_or("expected the name of an environment variable")
    }
}

/// A string, or a table. Unlike an untagged enum, it keeps the table's own errors and spans.
pub enum TextOr<T> {
    Text(String),
    Table(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = TextOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a table")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(text.into()))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Table)
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData))
    }
}
