//! What is said to a model, whichever API carries it.

use std::{collections::HashSet, sync::Arc};

use serde_json::Value;

use super::json;
use crate::journal::Reply;

/// Prose runs at about four bytes a token and code nearer three, so this errs high on both.
const BYTES_PER_TOKEN: usize = 3;

/// The role markers and ids around each message, call and tool.
const FRAMING_TOKENS: u64 = 12;

/// Append-only: providers cache, and some sign, the exact prefix that they were sent.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub turns: Vec<Turn>,
    /// A strict JSON Schema for replies, which servers that can will hold them to.
    pub schema: Option<Arc<Value>>,
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub enum Turn {
    /// May follow any turn that leaves no call unanswered.
    User(String),
    Assistant(Reply),
    /// One result for each call of the turn before.
    Results(Vec<ToolResult>),
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

impl Conversation {
    /// The input of the next request, judged by its size alone. Errs high.
    pub fn estimated_tokens(&self) -> u64 {
        let tools = (self.tools.iter()).map(|tool| {
            framed(tool.name.len() + tool.description.len() + json::size(&tool.schema))
        });
        let turns = self.turns.iter().map(|turn| match turn {
            Turn::User(text) => framed(text.len()),
            // Reasoning is sent back too, and only the provider's count shows its size.
            Turn::Assistant(reply) => visible_tokens(reply).max(reply.usage.output),
            Turn::Results(results) => results.iter().map(|result| framed(result.text.len())).sum(),
        });
        tools.chain(turns).fold(framed(self.system.len()), u64::saturating_add)
    }

    /// Gives out the call ids of the next reply.
    pub(super) fn call_ids(&self) -> CallIds {
        let replies = self.turns.iter().filter_map(|turn| match turn {
            Turn::Assistant(reply) => Some(reply),
            _ => None,
        });
        let taken = replies.flat_map(|reply| &reply.calls).map(|call| call.id.clone()).collect();
        CallIds { turn: self.turns.len(), taken }
    }
}

/// Keeps call ids unique within a conversation, in a way that a replay reproduces.
pub(super) struct CallIds {
    turn: usize,
    taken: HashSet<String>,
}

impl CallIds {
    /// The provider's id if it gave a fresh one, else one made from the turn and `position`.
    pub fn claim(&mut self, offered: &str, position: usize) -> String {
        let mut id = offered.to_owned();
        if id.trim().is_empty() || self.taken.contains(&id) {
            id = format!("call_{}_{position}", self.turn);
        }
        while !self.taken.insert(id.clone()) {
            id.push('_');
        }
        id
    }
}

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// An estimate for a reply's text and calls.
pub(super) fn visible_tokens(reply: &Reply) -> u64 {
    let calls = reply.calls.iter().map(|call| framed(call.name.len() + json::size(&call.input)));
    framed(reply.text.len()) + calls.sum::<u64>()
}

fn framed(bytes: usize) -> u64 {
    tokens_in(bytes) + FRAMING_TOKENS
}
