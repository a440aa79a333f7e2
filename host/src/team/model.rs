//! A model: where it is, how to speak to it and what it costs.

use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelSpec {
    /// What the user calls it: `PROVIDER/NAME`, or a key of `[models]`.
    pub label: String,
    pub api: Api,
    /// The base, such as `https://api.openai.com/v1`.
    pub url: Url,
    /// What the server calls it.
    pub name: String,
    /// The environment variable that holds the key, if the server wants one.
    pub key_env: Option<String>,
    /// A request estimated at more tokens than this is refused, since some servers would silently
    /// drop its start.
    pub context_window: Option<u64>,
    pub max_output: Option<u64>,
    pub price: Option<Price>,
    /// Fields added to every request body.
    pub extra: Map<String, Value>,
    /// Whether a reply that is nothing but a tool call in text counts as that call.
    pub text_tool_calls: bool,
    /// Whether the server can hold a reply to a JSON schema.
    pub structured_output: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
}

/// US dollars for a million tokens. Cache rates default to `input`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}
