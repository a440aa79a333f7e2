//! A command's outcome, as a model reads it.

use cave_guest::{
    Error, Result,
    commands::{Exit, Outcome},
};

/// A command that failed is a tool error, so that a report sent with it is not taken.
pub fn render(outcome: Outcome) -> Result<String> {
    let mut lines = vec![match outcome.exit {
        Exit::Code(code) => format!("exit {code}"),
        Exit::Signal(signal) => format!("killed by signal {signal}"),
        Exit::TimedOut => "timed out".into(),
    }];
    lines.extend(Some(outcome.output.trim_end().to_owned()).filter(|text| !text.is_empty()));
    lines.extend(outcome.notes.iter().map(|note| format!("[{note}]")));
    match outcome.exit {
        Exit::Code(0) => Ok(lines.join("\n")),
        _ => Err(Error::new(lines.join("\n"))),
    }
}
