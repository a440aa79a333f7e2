//! `cave-host diff` and `cave-host apply`: earlier runs.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use serde_json::json;

use super::{Code, Failure, Output, args::PastRun};
use crate::{
    base::{Home, text},
    journal::{RunDir, Status},
    report::{self, PLAIN, Progress, paint},
    run, workspace,
};

pub fn diff(which: &PastRun, home: &Home, output: Output) -> Result<Code, Failure> {
    let dir = find(which, home)?;
    let summary = dir.summary().map_err(Failure::refused)?;
    let blobs = dir.blobs().map_err(Failure::refused)?;
    // `git apply` takes paths from the top of the work tree, wherever it is run.
    let diff =
        workspace::diff(&summary.changes, &blobs, &workspace::git_prefix(&summary.workspace))
            .map_err(|error| Failure::refused(format!("cannot read run {}: {error}", dir.id)))?;
    if output.json || io::stdout().is_terminal() {
        let changed: Vec<_> = summary.changes.keys().collect();
        let json =
            json!({"run": dir.id, "changed": changed, "diff": String::from_utf8_lossy(&diff)});
        output.result(&json, || report::diff(&diff))?;
    } else {
        output.bytes(&diff)?;
    }
    Ok(Code::Passed)
}

pub fn apply(which: &PastRun, home: &Home, output: Output) -> Result<Code, Failure> {
    let progress = Arc::new(Progress::new(false));
    let summary = run::apply_run(&find(which, home)?, home, progress).map_err(Failure::refused)?;
    if let Some(error) = &summary.error {
        output.error(error);
    }
    output.result(&summary, || {
        let files = text::count(summary.changes.len(), "file");
        let done =
            format!("run {}: {files} changed in {}\n", summary.run, summary.workspace.display());
        if summary.status == Status::Passed { paint(PLAIN, &done) } else { String::new() }
    })?;
    Ok(summary.status.into())
}

fn find(which: &PastRun, home: &Home) -> Result<RunDir, Failure> {
    let found = match &which.run {
        Some(id) => RunDir::named(home, id),
        None => RunDir::latest(home, &std::fs::canonicalize(".").map_err(Failure::usage)?),
    };
    found.map_err(Failure::usage)
}
