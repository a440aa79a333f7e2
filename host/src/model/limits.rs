//! What a server may cost us in time and memory.

use std::time::Duration;

/// Enough for a few lost packets; a host that is up answers far sooner.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A reasoning model, or a local one reading a long prompt, is silent for minutes.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// An error's status is already known, so its explanation is not worth a long wait.
pub const ERROR_TIMEOUT: Duration = Duration::from_secs(5);

/// A stream spends some 300 bytes on each token, so this holds about 400,000 of them.
pub const MAX_STREAM_BYTES: usize = 128 << 20;

/// One event, or a body that is not streamed, may hold a whole reply with its reasoning.
pub const MAX_EVENT_BYTES: usize = 16 << 20;

/// Of an error page only the start says anything.
pub const MAX_ERROR_BYTES: usize = 64 << 10;

/// A server's own words are quoted within one paragraph.
pub const MAX_DETAIL_CHARS: usize = 300;

/// Calls or blocks in one reply. More is a model in a loop, and finding one by index gets slow.
pub const MAX_PARTS: usize = 1024;

/// `serde_json` reads 128 levels, and a reply must still be readable from inside a journal event.
pub const MAX_JSON_DEPTH: usize = 64;

/// How often a paused turn is continued before it counts as cut off.
pub const MAX_PAUSES: u32 = 8;
