//! What a run came to.

use super::{BAD, DIM, GOOD, PLAIN, WARN, paint, table, thousands};
use crate::{
    base::text,
    journal::{Status, Summary, Usage},
};

/// The report, the changed files, the tokens, and what to do next.
pub fn outcome(summary: &Summary) -> String {
    let mut parts = Vec::new();
    if !summary.report.is_empty() {
        parts.push(paint(PLAIN, &summary.report) + "\n");
    }
    let files = summary.changes.iter().map(|(path, change)| match (change.before, change.after) {
        (None, _) => paint(GOOD, &format!("new      {path}")) + "\n",
        (_, None) => paint(BAD, &format!("deleted  {path}")) + "\n",
        _ => paint(WARN, &format!("changed  {path}")) + "\n",
    });
    parts.extend(Some(files.collect::<String>()).filter(|files| !files.is_empty()));
    parts.push(tokens(summary));
    parts.push(last_line(summary) + "\n");
    parts.join("\n")
}

fn tokens(summary: &Summary) -> String {
    let row = |name: &str, model: &str, calls: [u64; 2], usage: &Usage| {
        let counts =
            calls.into_iter().chain([usage.input, usage.cached, usage.output]).map(thousands);
        let usd =
            summary.usage.usd.map(|_| usage.usd.map_or("?".into(), |usd| format!("{usd:.4}")));
        [name.to_owned(), model.to_owned()].into_iter().chain(counts).chain(usd).collect()
    };
    let heads = ["agent", "model", "replies", "tools", "input", "cached", "output"];
    let mut rows =
        vec![heads.into_iter().chain(summary.usage.usd.map(|_| "usd")).map(Into::into).collect()];
    let mut totals = [0, 0];
    for (name, agent) in &summary.agents {
        rows.push(row(
            name.as_str(),
            &agent.model,
            [agent.model_calls, agent.tool_calls],
            &agent.usage,
        ));
        totals = [totals[0] + agent.model_calls, totals[1] + agent.tool_calls];
    }
    rows.extend((summary.agents.len() > 1).then(|| row("total", "", totals, &summary.usage)));
    let note = match (summary.scripted, summary.usage.estimated) {
        (true, _) => "Replies were scripted, so token counts are estimates.",
        (false, true) => "Some token counts are estimates, since the server reported none.",
        (false, false) => return table(&rows, 2),
    };
    table(&rows, 2) + &paint(DIM, note) + "\n"
}

fn last_line(summary: &Summary) -> String {
    let (run, files) = (&summary.run, text::count(summary.changes.len(), "file"));
    let rest = match summary.status {
        _ if summary.applied => format!("{files} changed."),
        _ if summary.changes.is_empty() => "Your files are unchanged.".into(),
        _ if summary.gates_held => {
            format!("Your files are unchanged; `cave-host apply {run}` changes {files}.")
        }
        _ => {
            format!("Your files are unchanged; `cave-host diff {run}` shows the work that passed.")
        }
    };
    let style = match summary.status {
        Status::Passed => GOOD,
        Status::Paused | Status::Interrupted => WARN,
        Status::Failed | Status::Refused => BAD,
    };
    format!("{}. {rest}", paint(style.bold(), &summary.status.to_string()))
}

/// A diff for a terminal, where its exact bytes would not be safe.
pub fn diff(diff: &[u8]) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b' ') => PLAIN,
            _ => DIM,
        };
        paint(style, line) + "\n"
    };
    String::from_utf8_lossy(diff).lines().map(line).collect()
}
