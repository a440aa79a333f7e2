//! How the team's commands do before any agent has worked.

use crate::{
    base::{RelPath, text},
    ecosystem,
    staging::{Check, Recorder, Reuse, StagedProject},
    team::Plan,
    testing::{holds_tests, is_test_path},
    workspace::Tree,
};

pub struct Baseline {
    pub command: String,
    pub passed: bool,
    pub summary: String,
    /// The end of what it printed, with any note on what the sandbox refused.
    pub last_lines: String,
    /// If its tests cannot even load: its output, and the likely cure.
    pub load_failure: Option<String>,
    pub must_load: bool,
    /// A warning, if it runs no test although the project has some.
    pub oversight: Option<String>,
}

/// Runs each `verify` once on the untouched stage. The error is about one that cannot start.
pub async fn baselines(
    project: &StagedProject,
    plan: &Plan,
    reuse: Reuse,
    record: Recorder<'_>,
) -> Result<Vec<Baseline>, String> {
    let (tree, mut baselines) = (project.stage.tree().partial(), Vec::<Baseline>::new());
    let all = plan.all_agents().flat_map(|agent| agent.verifies().map(move |it| (agent, it)));
    for (agent, verify) in all.collect::<Vec<_>>() {
        let check = project.checks.suite(agent, verify, record).warm(&tree, reuse).await;
        let check = check.map_err(|error| format!("`{verify}` cannot start: {error}"))?;
        if check.could_not_start() {
            return Err(format!(
                "`{verify}` cannot start in the sandbox: {}\nInstall what it needs, or correct \
                     it in the team file",
                text::clip(&check.output(), 8 << 10)
            ));
        }
        let (passed, summary) = match &check.report {
            _ if check.ran_no_tests() => (true, format!("`{verify}` finds no tests yet")),
            Some(Err(fault)) => (false, format!("{}, and {fault}", check.ending())),
            _ => (check.succeeded(), check.ending()),
        };
        // A linter that finds faults has loaded.
        let is_suite = agent.verify.as_ref() == Some(verify) || verify.spec.must_load;
        if baselines.iter().all(|earlier| earlier.command != verify.to_string()) {
            baselines.push(Baseline {
                command: verify.to_string(),
                last_lines: check.last_lines(),
                load_failure: load_failure(&check, &tree).filter(|_| is_suite),
                oversight: oversight(&check, &tree).filter(|_| is_suite),
                must_load: verify.spec.must_load,
                passed,
                summary,
            });
        }
    }
    Ok(baselines)
}

fn oversight(check: &Check, tree: &Tree) -> Option<String> {
    let files = check.ran_no_tests().then(|| tree.walk(&RelPath::root()).ok())??;
    let has_tests = |file: &RelPath| tree.read(file).is_ok_and(|it| holds_tests(&text::lossy(&it)));
    let file = files.into_iter().filter(is_test_path).find(has_tests)?;
    Some(format!(
        "{} and ran no test, although `{file}` has some; check that command\n{}",
        check.ending(),
        check.last_lines()
    ))
}

/// `None` if its tests load, even if they fail, and for a suite with no tests yet.
fn load_failure(check: &Check, tree: &Tree) -> Option<String> {
    if check.exited_zero() || check.has_passing_test() {
        return None;
    }
    let output = check.output();
    // As an import names it: `_version` for `_version.py`.
    let is_missed = |path: &&RelPath| {
        let stem = path.as_path().file_stem().unwrap_or_default().to_string_lossy();
        ["'", "\"", ".js'"].iter().any(|end| {
            ['.', '/', '\''].iter().any(|start| output.contains(&format!("{start}{stem}{end}")))
        })
    };
    let cure = match ecosystem::likely_cure(&output) {
        Some(cure) => tree.ignored().into_iter().find(is_missed).map_or(cure.into(), |path| {
            format!("if it needs `{path}`, which is ignored, list that in `deps`; otherwise {cure}")
        }),
        None if check.timed_out() => "raise its `timeout`, or give it fewer tests to run".into(),
        None if check.ran_no_tests() => return None,
        None if check.hint().is_some() && (!check.finished() || check.tests().is_none()) => {
            "do as the note above says".into()
        }
        None if !check.finished() || matches!(check.report, Some(Err(_))) => {
            "run it yourself, and mend what it reports".into()
        }
        None => return None,
    };
    let output = text::clip(&output, 8 << 10);
    Some(format!("{} before any test passed:\n{output}\nThe likely cure: {cure}.", check.ending()))
}
