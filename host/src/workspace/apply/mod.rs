//! Writing a run's changes to the user's files: all of them, or none.
//!
//! An apply records its intent, writes each new file beside its target, swaps the files by
//! renaming, and marks itself done. Until that mark, a fault or a crash ends in a rollback.

mod intent;
mod plan;
mod steps;
#[cfg(all(test, unix))]
mod tests;

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use self::{
    intent::{Intents, Phase, Record},
    steps::Transaction,
};
use super::sys;
use crate::{
    base::{RelPath, text},
    journal::{Blobs, Changes},
};

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error(
        "nothing was applied, because the workspace changed during the run: {}; undo that and \
         apply again, or merge the run's diff yourself",
        text::list(.0)
    )]
    Conflict(Vec<Conflict>),
    #[error("nothing was applied: {path}: {source}; {}", cure(source))]
    Io { path: PathBuf, source: io::Error },
    #[error(
        "an apply is unfinished and cannot be wound up: {path}: {source}; fix that and run \
         cave-host again, or delete {intent} to leave the files as they are"
    )]
    Stuck { intent: PathBuf, path: PathBuf, source: io::Error },
    #[error(
        "cannot read {intent}, the record of an unfinished apply: {reason}; run the cave-host that \
         wrote it, or delete it to leave the files as they are"
    )]
    Unreadable { intent: PathBuf, reason: String },
}

/// A path that is no longer as the run found it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` {reason}")]
pub struct Conflict {
    pub path: RelPath,
    pub reason: &'static str,
}

/// An interrupted apply, and what became of it.
#[derive(Debug)]
pub struct Recovered {
    root: PathBuf,
    outcome: Outcome,
    /// Originals that stay under another name, because the user has changed them or their place.
    kept: Vec<(RelPath, PathBuf)>,
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Finished,
    RolledBack,
    /// The workspace is not there. It may be on a disk that comes back, so the intent stays.
    Waiting(PathBuf),
}

/// Applies `changes` to the canonical `root`. A file that already has its new state is left alone.
/// However it ends, `warn` hears of each original that had to stay under another name.
pub fn apply(
    root: &Path,
    changes: &Changes,
    blobs: &Blobs,
    intents: &Path,
    mut warn: impl FnMut(String),
) -> Result<(), ApplyError> {
    let intents = Intents::lock_ambient(intents).map_err(ApplyError::io(intents))?;
    if let Some(earlier) = intents.find(root)? {
        let earlier = wind_up(earlier)?;
        if !earlier.kept.is_empty() {
            warn(earlier.to_string());
        }
    }
    let dir = sys::open_ambient_dir(root).map_err(ApplyError::io(root))?;
    let intent = plan::plan(root, &dir, changes)?;
    if intent.swaps.is_empty() {
        return Ok(());
    }
    let mut transaction = Transaction::new(dir, intents.record(intent)?);
    let applied = transaction.write(blobs).and_then(|()| transaction.run(transaction.swapping()));
    conclude(transaction, applied, changes, warn)
}

/// Finishes or rolls back every apply that was interrupted. Waits for one that is under way.
pub fn recover(intents: &Path) -> Result<Vec<Recovered>, ApplyError> {
    if !Intents::any_ambient(intents).map_err(ApplyError::io(intents))? {
        return Ok(Vec::new());
    }
    let intents = Intents::lock_ambient(intents).map_err(ApplyError::io(intents))?;
    intents.all()?.into_iter().map(wind_up).collect()
}

/// Cleans up after an apply, or rolls it back, as `applied` went.
fn conclude(
    mut transaction: Transaction,
    applied: Result<(), Fault>,
    changes: &Changes,
    mut warn: impl FnMut(String),
) -> Result<(), ApplyError> {
    let done = transaction.record.phase == Phase::Done;
    let wound_up = transaction.run(transaction.winding_up());
    // If winding up failed, the next recovery decides what stays, and says so.
    for (path, backup) in transaction.kept().into_iter().filter(|_| wound_up.is_ok()) {
        warn(format!(
            "`{path}` was edited during the apply, so its other version is kept as {}; compare \
             the two, then delete that",
            backup.display()
        ));
    }
    // Once it is marked done the files are in place, and the next recovery clears what is left.
    let (false, Err(Fault { path, source })) = (done, applied) else { return Ok(()) };
    wound_up.map_err(|fault| fault.stuck(&transaction.record))?;
    // An edit during the apply shows as a failed step. A second look names every such file.
    match plan::plan(transaction.record.intent.root(), &transaction.root, changes) {
        Err(conflict @ ApplyError::Conflict(_)) => Err(conflict),
        _ => Err(ApplyError::Io { path, source }),
    }
}

fn wind_up(record: Record) -> Result<Recovered, ApplyError> {
    let root = record.intent.root().to_owned();
    let dir = sys::if_found(sys::open_ambient_dir(&root))
        .map_err(|source| Fault { path: root.clone(), source }.stuck(&record))?;
    let Some(dir) = dir else {
        return Ok(Recovered { root, outcome: Outcome::Waiting(record.path()), kept: Vec::new() });
    };
    let outcome = if record.phase == Phase::Done { Outcome::Finished } else { Outcome::RolledBack };
    let mut transaction = Transaction::new(dir, record);
    transaction.run(transaction.winding_up()).map_err(|fault| fault.stuck(&transaction.record))?;
    Ok(Recovered { root, outcome, kept: transaction.kept() })
}

/// A step that failed, and the file that it failed on.
#[derive(Debug)]
struct Fault {
    path: PathBuf,
    source: io::Error,
}

impl Fault {
    fn stuck(self, record: &Record) -> ApplyError {
        ApplyError::Stuck { intent: record.path(), path: self.path, source: self.source }
    }
}

impl ApplyError {
    fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

fn cure(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free space and apply again",
        _ => "fix that and apply again",
    }
}

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = self.root.display();
        match &self.outcome {
            Outcome::Finished => write!(f, "finished an interrupted apply in {root}")?,
            Outcome::RolledBack => write!(
                f,
                "rolled back an interrupted apply in {root}, except for files edited since"
            )?,
            Outcome::Waiting(intent) => write!(
                f,
                "an interrupted apply waits for {root}; if that is gone for good, delete {}",
                intent.display()
            )?,
        }
        self.kept.iter().try_for_each(|(path, backup)| {
            write!(f, "; the earlier `{path}` is kept as {}", backup.display())
        })
    }
}
