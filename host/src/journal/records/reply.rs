//! What a model answered and what that cost, whichever API carried it.

use std::{iter::Sum, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One assistant turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Empty unless `stop` is [`Stop::End`]: calls of a damaged reply never run.
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    pub usage: Usage,
    /// The turn in the provider's own form, which later requests repeat intact.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub echo: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Unique within the conversation. Only the provider cares for it.
    pub id: String,
    pub name: String,
    pub input: Value,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished its turn, with or without calls.
    #[default]
    End,
    /// The output limit cut it off.
    Length,
    /// The model or a filter declined.
    Refusal,
    /// A call's arguments were not JSON.
    BrokenCall,
    /// The text is a tool call that was not sent as one.
    CallAsText,
}

/// Tokens, and their price where the model has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// All input, whether cached or not.
    pub input: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
    /// The part of `input` that was written to the provider's cache.
    #[serde(default)]
    pub cache_write: u64,
    /// All output, reasoning included.
    pub output: u64,
    /// Whether any of these counts is ours and not the provider's.
    pub estimated: bool,
    pub usd: Option<f64>,
    /// Whether this is a sum whose `usd` leaves out tokens that have no price.
    #[serde(skip)]
    pub is_partly_priced: bool,
}

impl Reply {
    /// Makes it what a server gives when a reply reaches its cap.
    pub fn cut_off(&mut self) {
        (self.stop, self.calls, self.echo) = (Stop::Length, Vec::new(), Value::Null);
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.for_each(|part| all += part);
        all
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        let is_unpriced = |part: &Self| part.usd.is_none() && part.tokens() > 0;
        let is_mixed =
            self.usd.or(other.usd).is_some() && (is_unpriced(self) || is_unpriced(&other));
        self.is_partly_priced |= other.is_partly_priced || is_mixed;
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
        self.estimated = self.estimated || other.estimated;
        self.usd = self.usd.into_iter().chain(other.usd).reduce(|a, b| a + b);
    }
}
