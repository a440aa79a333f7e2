//! Counts and times as people read them.

use std::time::Duration;

use crate::journal::Usage;

/// `~12,345 tokens, $0.04`, where `~` marks an estimate.
pub fn spend(usage: &Usage) -> String {
    let mark = if usage.estimated { "~" } else { "" };
    let dollars = match usage.usd {
        Some(usd) if usd > 0.0 && usd < 0.005 => ", under $0.01".into(),
        Some(usd) => format!(", {mark}${usd:.2}"),
        None => String::new(),
    };
    let part = if usage.is_partly_priced { " for those with a price" } else { "" };
    format!("{mark}{} tokens{dollars}{part}", thousands(usage.tokens()))
}

/// `12,345`.
pub fn thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        rest => format!("{},{:03}", thousands(rest), number % 1000),
    }
}

pub fn seconds(ms: u64) -> String {
    match ms {
        ..60_000 => format!("{:.1} s", ms as f64 / 1000.0),
        _ => humantime::format_duration(Duration::from_secs(ms / 1000)).to_string(),
    }
}
