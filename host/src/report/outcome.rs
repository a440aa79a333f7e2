//! What a run came to.

use console::Term;

use super::{BAD, DIM, GOOD, PLAIN, WARN, fitted, paint, tokens::tokens};
use crate::{
    base::text,
    journal::{Branch, Limit, Status, Summary},
};

/// Hundreds of tests may be retired at once. The JSON has them all.
const EVIDENCE_BYTES: usize = 8 << 10;

/// The tokens, the report, the changed files, the evidence, and what to do next.
pub fn outcome(summary: &Summary) -> String {
    let mut parts = vec![tokens(summary)];
    if !summary.report.is_empty() {
        parts.push(paint(PLAIN, &fitted(&summary.report, &Term::stdout())) + "\n");
    }
    let files = summary.changes.iter().map(|(path, change)| match (change.before, change.after) {
        (None, _) => paint(GOOD, &format!("new      {path}")) + "\n",
        (_, None) => paint(BAD, &format!("deleted  {path}")) + "\n",
        _ => paint(WARN, &format!("changed  {path}")) + "\n",
    });
    parts.extend(Some(files.collect::<String>()).filter(|files| !files.is_empty()));
    let evidence = text::clip(&summary.evidence_lines().join("\n"), EVIDENCE_BYTES).into_owned();
    parts.extend(
        (!evidence.is_empty()).then(|| paint(PLAIN, &fitted(&evidence, &Term::stdout())) + "\n"),
    );
    parts.push(installs(summary) + &last_line(summary) + "\n");
    parts.join("\n")
}

/// What the user must run to get the dependencies that it adds.
pub fn installs(summary: &Summary) -> String {
    let when = if summary.applied { "Now" } else { "After the apply," };
    let line = |command| paint(WARN, &format!("It adds a dependency. {when} run: {command}"));
    summary.after_apply.iter().map(|command| line(command) + "\n").collect()
}

/// How it stands, and what to do next.
pub fn last_line(summary: &Summary) -> String {
    let (run, files) = (&summary.run, text::count(summary.changes.len(), "file"));
    let is_reviewed = summary.verdicts().any(|verdict| !verdict.passed) && summary.lock.is_none();
    let rest = match summary.status {
        _ if let Some(Branch { name, commit }) =
            summary.branch.as_ref().filter(|_| !summary.applied && summary.error.is_none()) =>
        {
            paint(
                PLAIN,
                &format!(
                    "The branch `{name}` has {files} changed, as commit {commit:.7}. Your files are unchanged."
                ),
            )
        }
        _ if summary.applied => format!(
            "{} changed.",
            if summary.gates_held {
                files
            } else {
                text::count(summary.all_changes().len(), "file")
            }
        ),
        _ if summary.case.is_some() || (summary.gates_held && summary.changes.is_empty()) => {
            "Your files are unchanged.".into()
        }
        _ if summary.gates_held => {
            format!("Your files are unchanged; `cave-host apply {run}` changes {files}.")
        }
        Status::Refused => "Your files are unchanged. Correct that, then start a new run.".into(),
        Status::Paused if summary.awaits_leave() => format!(
            "Your files are unchanged. `cave-host resume {run} --allow` grants that, and `--message TEXT` in its place declines."
        ),
        Status::Paused if !summary.questions.is_empty() => {
            format!("Your files are unchanged; `cave-host resume {run} --message TEXT` answers.")
        }
        Status::Paused if summary.limit == Some(Limit::Budget) => {
            format!(
                "Your files are unchanged; `cave-host resume {run} --budget KEY=VALUE` goes on."
            )
        }
        Status::Paused => format!(
            "Your files are unchanged; `cave-host resume {run}` goes on, if you give it what it waits for."
        ),
        Status::Failed if is_reviewed => format!(
            "Your files are unchanged. `cave-host resume {run} --message TEXT` has the work revised again, and \
             `cave-host run --from {run}` follows on it with a new task."
        ),
        Status::Failed => format!(
            "Your files are unchanged. `cave-host resume {run}` tries a step that failed again, and \
             `cave-host run --from {run}` starts anew on the work that passed."
        ),
        _ => format!("Your files are unchanged; `cave-host resume {run}` goes on."),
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
