//! Applying a run: the one way in which the user's files change.

use std::error::Error;

use super::unrecorded::{INTENTS, Mark, Step};
use crate::{
    base::Home,
    journal::{Changes, Event, Journal, RunDir, Status, Summary},
    workspace::{self, Tree},
};

/// Why an imported run is not delivered, whatever its gates say.
pub const UNSTAGED: &str =
    "its changes are not those that its agents' recorded work comes to, so its journal was altered";

#[derive(Debug, thiserror::Error)]
pub enum ApplyRunError {
    #[error("run {0} is of an eval case, and those are never applied")]
    Eval(String),
    #[error(
        "run {run} did not pass its gates (it is {status}), so its work is not applied; `cave-host resume` goes on with it, and --force applies it as it is"
    )]
    NotPassed { run: String, status: Status },
    #[error(
        "run {0} was locked, so no flag can apply it past its gates; `cave-host diff --all` shows its work"
    )]
    Locked(String),
}

pub fn check_deliverable(summary: &Summary, is_forced: bool) -> Result<(), ApplyRunError> {
    let (run, status) = (summary.run.clone(), summary.status);
    match (summary.gates_held, is_forced, summary.lock) {
        _ if summary.case.is_some() => Err(ApplyRunError::Eval(run)),
        (true, ..) | (false, true, None) => Ok(()),
        (false, true, Some(_)) => Err(ApplyRunError::Locked(run)),
        (false, false, _) => Err(ApplyRunError::NotPassed { run, status }),
    }
}

/// Whether all that an imported run would deliver is on the stage that its gates held on here.
pub fn is_staged(run: &Summary, stage: &Tree) -> bool {
    let files = |changes: &Changes| {
        Vec::from_iter(changes.iter().map(|(path, change)| (path.clone(), change.after)))
    };
    run.imported.is_none() || files(&run.changes) == files(stage.changes())
}

pub fn apply(dir: &RunDir, journal: &Journal, home: &Home) -> Result<(), String> {
    let summary = journal.summary();
    let (changes, workspace) = (summary.to_apply(), summary.workspace);
    if changes.is_empty() {
        return Ok(());
    }
    let mut mark = None;
    let mut attempt = || -> Result<(), Box<dyn Error>> {
        journal.sync()?;
        mark = Some(Mark::set(dir, Step::Apply, home)?);
        let (blobs, intents) = (dir.blobs()?, home.state(INTENTS)?);
        Ok(workspace::apply(&workspace, &changes, &blobs, &intents, |text| journal.warn(text))?)
    };
    let applied = attempt().map_err(|error| error.to_string());
    tracing::info!(files = changes.len(), applied = applied.is_ok(), "tried to apply the changes");
    journal.record(applied.clone().map_or_else(Event::refusal, |()| Event::Applied));
    if applied.is_ok() && summary.gates_held {
        let _ = workspace::remove_tree(&dir.additions());
    }
    applied
}
