//! Talks to models: three streaming codecs behind one client, and scripts that stand in for it.
//!
//! A request is a pure function of a [`Conversation`], and a reply a pure function of the bytes
//! that came back. Only `client`, `forwarding`, `server` and `owner` touch the outside.

mod client;
mod codec;
mod conversation;
mod error;
mod fault;
mod forwarding;
mod json;
mod limits;
mod owner;
mod script;
mod server;
#[cfg(test)]
mod tests;
mod tokens;
mod turns;

pub use client::Client;
pub use codec::path as api_path;
pub use conversation::{Conversation, Part, ToolSpec};
pub use error::ModelError;
pub use forwarding::{Meter, Setback};
pub use json::merge as merge_json;
pub use owner::{OwnerError, check_loopback_owner};
pub use script::Script;
pub use server::{Notice, http_client};
pub use tokens::{BYTES_PER_TOKEN, framed};
pub use turns::{ToolResult, Turn};
#[cfg(any(test, feature = "fuzz"))]
pub use {
    codec::{Body, decoder, request},
    turns::Turns,
};
