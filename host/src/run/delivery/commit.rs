//! Delivering a run as a commit, whose message carries the evidence.

use std::error::Error;

use crate::{
    base::text,
    journal::{Account, Event, Journal, RunDir, Summary},
    workspace::{NextCommit, remove_tree},
};

/// Before the run's id, on the last line of its commit's message.
pub const TRAILER: &str = "Cave-Run: ";

/// What `git log` and forges show whole.
const WIDTH: usize = 72;
const PART_BYTES: usize = 8 << 10;

/// `checked` is the run as its gates held on `base`. The journal says how it went.
pub fn commit(dir: &RunDir, journal: &Journal, checked: &Summary, base: &str, branch: &str) {
    if checked.changes.is_empty() {
        return;
    }
    let attempt = || -> Result<_, Box<dyn Error>> {
        let new = NextCommit::on(&checked.workspace, branch, base)?;
        let announce = |commit: &str| {
            let evidence = checked.evidence.clone();
            journal.record(Event::Delivering { commit: commit.into(), evidence })
        };
        Ok(new.create(&checked.changes, &dir.blobs()?, &message(checked), announce)?)
    };
    match attempt() {
        Ok(commit) => journal.record(Event::Delivered {
            branch: branch.into(),
            commit,
            evidence: checked.evidence.clone(),
        }),
        Err(error) => return journal.record(Event::refusal(error)),
    }
    // No gate runs on them again.
    if checked.base.is_some() {
        let _ = remove_tree(&dir.additions());
    }
}

fn message(summary: &Summary) -> String {
    let Account { title, body } = summary.account(WIDTH);
    let reviews = summary
        .verdicts()
        .filter_map(|it| Some(format!("the agent `{}` passed the diff", it.agent.as_ref()?)));
    let flagged =
        summary.evidence.iter().flat_map(|it| &it.flagged).map(|flag| format!("flagged {flag}"));
    let scripted = summary.scripted.then(|| "the agents' replies were scripted".into());
    let imported = summary.imported.as_ref().map(|_| {
        "the run was imported: `verify` ran again, and the rest is the sender's word".into()
    });
    let evidence: Vec<_> = summary
        .evidence_lines()
        .into_iter()
        .chain(flagged)
        .chain(reviews)
        .chain(scripted)
        .chain(imported)
        .collect();
    let options = text::wrapping(WIDTH);
    let bullet = options.clone().initial_indent("- ").subsequent_indent("  ");
    let evidence: String = evidence
        .iter()
        .map(|line| textwrap::fill(&text::one_line(line, 600), &bullet) + "\n")
        .collect();

    let mut parts = vec![title];
    parts.extend((!body.is_empty()).then(|| textwrap::fill(&body, &options)));
    parts.push(format!(
        "Checked by cave-host on the files of this commit:\n{}",
        evidence.trim_end()
    ));
    parts.extend(
        summary.after_apply.iter().map(|command| format!("It adds a dependency. Run: {command}")),
    );
    parts.push(format!("{TRAILER}{}", summary.run));
    let parts = Vec::from_iter(
        parts.iter().map(|it| text::printable(&text::clip(it, PART_BYTES)).into_owned()),
    );
    parts.join("\n\n") + "\n"
}
