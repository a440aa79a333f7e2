//! The least tool there can be: what a call to it costs is the host's.

use std::sync::atomic::{AtomicU32, Ordering};

use cave_guest::{Result, tool};

cave_guest::export_tools![echo, count_calls];

/// Say the text back.
#[tool]
fn echo(text: String) -> Result<String> {
    Ok(text)
}

/// How many calls this instance has served.
#[tool]
fn count_calls() -> Result<u32> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    Ok(CALLS.fetch_add(1, Ordering::Relaxed) + 1)
}
