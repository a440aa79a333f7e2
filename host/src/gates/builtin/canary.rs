//! The `canary` gate: a planted test that must fail is reported as failed.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    base::{RelPath, Sha256, text},
    confine::ConfineError,
    gates::{
        Finding, edits,
        gate::{Gate, GateContext, Moment},
        state::Verified,
    },
    journal::{FileState, GateKind},
    staging::{Check, Suite},
    testing::{Canary, holds_tests, is_test_path},
    workspace::Tree,
};

/// Of the files that the run has changed.
const MAX_PLANTED: usize = 3;
/// How many of the project's test files are read in search of one that uses the changed code.
const MAX_SEARCHED: usize = 200;

pub struct CanaryFails;

/// A file with failing tests added to it.
#[derive(Serialize, Deserialize)]
struct Planted {
    path: RelPath,
    blob: Sha256,
    #[serde(default)]
    executable: bool,
    /// It is in the name of each of those tests.
    word: String,
}

#[async_trait]
impl Gate for CanaryFails {
    fn kind(&self) -> GateKind {
        GateKind::Canary
    }

    async fn check(&self, cx: &GateContext) -> Result<Option<Finding>, ConfineError> {
        if !matches!(cx.moment, Moment::Final) || cx.tree.changes().is_empty() {
            return Ok(None);
        }
        let mut last = None::<Finding>;
        for Verified { agent, verify, .. } in
            cx.state.proofs_of(cx.tree).iter().filter(|it| it.proof.has_tests())
        {
            let finding = try_canary(cx, cx.suite(agent, verify)).await?;
            if !finding.holds {
                return Ok(Some(finding));
            }
            last = last.filter(|it| it.not_shown.is_some()).or(Some(finding));
        }
        Ok(last)
    }
}

async fn try_canary(cx: &GateContext<'_>, suite: Suite<'_>) -> Result<Finding, ConfineError> {
    let (verify, journal, untouched) =
        (suite.verify, &cx.project.checks.journal, cx.tree.untouched());
    let what = |files| format!("the canary in {files} tests of {}", cx.tree.digest());
    let judge = |check: &Check, planted: &[Planted]| {
        let is_planted = |test: &str| planted.iter().any(|it| test.contains(&it.word));
        let result = match (check.passed().any(is_planted), check.failed().any(is_planted)) {
            (true, _) => Err(format!(
                "`{verify}` reported a planted test that cannot pass as passed, so its results cannot be trusted"
            )),
            (false, true) => Ok(format!("`{verify}` reported a planted test as failed")),
            (false, false) => return None,
        };
        Some(Finding::new(result.clone(), result.is_err().then_some(check)))
    };
    let changed: Vec<Planted> = journal.consult(None, what("changed"), || {
        let edits = edits::between(&untouched, cx.tree);
        let tests = edits
            .iter()
            .filter(|edit| cx.state.is_test_file(cx.tree, &edit.path) || edit.rust().is_some());
        tests.filter_map(|edit| plant(cx.tree, &edit.path, &edit.new)).take(MAX_PLANTED).collect()
    });
    if !changed.is_empty()
        && let Some(finding) = judge(&*run(suite, cx.tree, changed.iter()).await?, &changed)
    {
        return Ok(finding);
    }
    // The command may run only some tests. Then the untouched code shows no canary either.
    let old: Vec<Planted> =
        journal.consult(None, what("old"), || Vec::from_iter(in_old_test(cx.tree)));
    if !old.is_empty() {
        let others = changed.iter().filter(|it| it.path != old[0].path);
        let check = run(suite, cx.tree, others.chain(&old)).await?;
        if let Some(finding) = judge(&check, &old) {
            return Ok(finding);
        }
        if judge(&*run(suite, &untouched, old.iter()).await?, &old)
            .is_some_and(|control| control.holds)
        {
            let fault = format!(
                "`{verify}` reports a planted test without the change and not with it, so its results cannot be trusted"
            );
            return Ok(Finding::new(Err(fault), Some(&check)));
        }
    }
    let not_shown =
        Some(format!("that `{verify}` reports a failing test, since it ran no planted one"));
    Ok(Finding {
        not_shown,
        ..Finding::new(Ok(format!("no test could be planted where `{verify}` runs it")), None)
    })
}

async fn run(
    suite: Suite<'_>,
    tree: &Tree,
    planted: impl Iterator<Item = &Planted>,
) -> Result<std::sync::Arc<Check>, ConfineError> {
    let unread = |error| ConfineError::Start(format!("a test cannot be planted: {error}"));
    let (mut tree, mut texts) = (tree.clone(), Vec::new());
    for Planted { path, blob, executable, .. } in planted {
        texts.push((path, text::lossy(&tree.blobs().get(*blob).map_err(unread)?).into_owned()));
        tree = tree
            .with(path, Some(FileState { hash: *blob, executable: *executable }))
            .map_err(unread)?;
    }
    let only = edits::selection(texts.iter().map(|(path, text)| (*path, text)));
    suite.narrowed(only.as_ref()).recall(&tree).await
}

fn plant(tree: &Tree, path: &RelPath, text: &str) -> Option<Planted> {
    let canary = Canary::new();
    let planted = canary.plant(path, text).filter(|_| holds_tests(text))?;
    Some(Planted {
        path: path.clone(),
        blob: tree.blobs().put(planted.as_bytes()).ok()?,
        executable: tree.file(path).ok()??.executable,
        word: canary.word,
    })
}

/// The smallest of the user's own test files that names changed code, or else the smallest.
fn in_old_test(tree: &Tree) -> Option<Planted> {
    let (untouched, changed) = (tree.untouched(), tree.changes());
    let names: Vec<_> =
        changed.keys().filter_map(|path| path.as_path().file_stem()?.to_str()).collect();
    let is_inline = |path: &RelPath| path.as_str().ends_with(".rs") && !changed.contains_key(path);
    let files = untouched
        .walk(&RelPath::root())
        .ok()?
        .into_iter()
        .filter(|path| is_test_path(path) || is_inline(path));
    let texts =
        files.filter_map(|path| Some((text::readable(&untouched.read(&path).ok()?)?, path)));
    let mut tests: Vec<_> =
        texts.filter(|(text, _)| holds_tests(text)).take(MAX_SEARCHED).collect();
    tests.sort_by_key(|(text, path)| {
        (changed.contains_key(path), !names.iter().any(|name| text.contains(name)), text.len())
    });
    tests.iter().find_map(|(text, path)| plant(&untouched, path, text))
}
