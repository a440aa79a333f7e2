//! What the host needs of an assignment's link to its team, beyond what a tool may ask of it.

use crate::{
    flow::Message,
    wasm::{Halt, Peers},
};

pub trait PeerLink: Peers {
    /// Counts and records a question, without waiting for an answer. Returns its number.
    fn put_question(&self, to: &str, question: &str) -> u32;

    /// Why a peer could not go on without the user. Then neither can its asker.
    fn take_pause(&self) -> Option<Halt>;

    /// The questions, answers and flags so far.
    fn take_messages(&self) -> Vec<Message>;
}
