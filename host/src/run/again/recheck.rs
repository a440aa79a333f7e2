//! Delivering a run onto other files than it began on, where its gates must first hold again. The last
//! commit lacks the user's uncommitted edits, and the work tree may have changed since.

use std::{error::Error, iter, pin::pin, sync::Arc};

use futures::FutureExt;

use crate::{
    agent::{AgentModels, Steering},
    base::{Home, Redactor, blocking, text},
    journal::{Edition, Event, Journal, Observer, Past, Record, Resumed, RunDir, Summary},
    run::{
        Delivery, Request, Run, Setup, StartError,
        assemble::{Assembly, ReadyTeam},
        delivery::{UNSTAGED, apply, check_deliverable, commit, is_staged},
        request::flags,
        stage::{begin_as_recorded, displaced, needs, steered},
    },
    staging::StagedProject,
    team::{LoadOptions, TrustStore},
    workspace::{NextCommit, Scratch, changed_ambient, head_of, is_in_place, tip_of},
};

/// Does a run's work, and applies it even if the user's files changed meanwhile, provided that it still passes.
pub async fn finish_run(
    run: Run,
    home: &Home,
    observer: Arc<dyn Observer>,
    interrupt: impl Future<Output = ()>,
) -> Summary {
    let (dir, mut interrupt) = (run.dir().clone(), pin!(interrupt.fuse()));
    let mut summary = run.finish(interrupt.as_mut()).await;
    if summary.is_outdated {
        match apply_run(&dir, false, home, observer, interrupt).await {
            Ok(applied) => summary = applied,
            Err(error) => summary.error = summary.error.map(|why| format!("{why}\n{error}")),
        }
    }
    summary
}

/// Applies an earlier run. Doing so twice changes nothing the second time.
pub async fn apply_run(
    dir: &RunDir,
    is_forced: bool,
    home: &Home,
    observer: Arc<dyn Observer>,
    interrupt: impl Future<Output = ()>,
) -> Result<Summary, Box<dyn Error + Send + Sync>> {
    let journal = Journal::open(dir.journal(), Redactor::default(), observer.clone())?;
    let run = journal.summary();
    check_deliverable(&run, is_forced)?;
    let has_work = run.gates_held
        && !(is_forced && run.lock.is_none())
        && matches!(is_in_place(&run.workspace, &run.changes), Ok(false));
    if let Some(doubt) = has_work.then(|| doubt(dir, &run)).flatten() {
        journal.warn(format!("{doubt}, so its gates are checked again"));
        let again = recheck(dir, None, home, observer, interrupt).await?;
        if let Some(why) = failure(&again) {
            let error = format!(
                "nothing was applied, since {doubt}, and the gates do not hold on your files as they \
                 are now: {why}\nMend that and run `cave-host apply`, or go on with \
                 `cave-host run --from {}`",
                dir.id
            );
            journal.record(Event::refusal(error));
            return Ok(journal.summary());
        }
        let failing = again.evidence.map(|it| it.still_failing).unwrap_or_default();
        if !failing.is_empty() {
            let tests = text::one_line(&text::list(failing), 600);
            journal.warn(format!(
                "these tests fail on your files, with this work and without it: {tests}"
            ));
        }
    }
    let (dir, home) = (dir.clone(), home.clone());
    let applied = blocking(move || match apply(&dir, &journal, &home) {
        Err(why) if !run.gates_held => Err(why),
        // The journal and the summary say how it went.
        _ => Ok(journal.summary()),
    });
    Ok(applied.await?)
}

/// With the output of the gate that failed.
fn failure(again: &Summary) -> Option<String> {
    let output = again.failure_details().unwrap_or_default();
    Some(format!("{}\n{}", again.error.as_ref()?, text::clip(output, 2 << 10)).trim_end().into())
}

/// Why its gates may not hold on the work tree, although they did in the run.
fn doubt(dir: &RunDir, run: &Summary) -> Option<String> {
    const CHANGED: &str = "your files have been written to since this run began";
    match (dir.began(), &run.base) {
        _ if run.imported.is_some() => Some("this run was imported".into()),
        _ if !run.was_tested() => None,
        (_, Some(_)) => Some("this run worked on a commit, and not on your files".into()),
        (None, None) => Some(CHANGED.into()),
        (Some(began), None) => {
            let changed = text::one_line(&text::list(changed_ambient(&run.workspace, began)), 200);
            (!changed.is_empty()).then(|| format!("{CHANGED} ({changed})"))
        }
    }
}

/// Doing so twice under one name changes nothing the second time.
pub async fn deliver_run(
    dir: &RunDir,
    branch: &str,
    home: &Home,
    observer: Arc<dyn Observer>,
    interrupt: impl Future<Output = ()>,
) -> Result<Summary, Box<dyn Error>> {
    let journal = Journal::open(dir.journal(), Redactor::default(), observer.clone())?;
    let mut checked = journal.summary();
    check_deliverable(&checked, false)?;
    let is_done = checked.is_on(branch) && tip_of(&checked.workspace, branch).is_ok();
    if is_done || checked.changes.is_empty() {
        return Ok(checked);
    }
    let is_tip = |commit: &str| tip_of(&checked.workspace, branch).is_ok_and(|tip| tip == commit);
    if let Some((commit, evidence)) = checked.delivering.take().filter(|it| is_tip(&it.0)) {
        journal.record(Event::Delivered { branch: branch.into(), commit, evidence });
        return Ok(journal.summary());
    }
    let base = checked.base.clone().map_or_else(|| head_of(&checked.workspace), Ok)?;
    NextCommit::on(&checked.workspace, branch, &base)?;
    if checked.base.is_none() || checked.imported.is_some() {
        let again = recheck(dir, Some(&base), home, observer, interrupt).await?;
        if let Some(why) = failure(&again) {
            return Err(format!(
                "no branch was made, since the gates do not hold on the last commit with only this run's \
                 changes: {why}\nCommit what the run rests on, and try again"
            )
            .into());
        }
        checked.evidence = again.evidence.or(checked.evidence);
    }
    commit(dir, &journal, &checked, &base, branch);
    Ok(journal.summary())
}

/// As a resume that has only the final gates left, on a journal of its own. With no `head`, on the work tree.
async fn recheck(
    dir: &RunDir,
    head: Option<&str>,
    home: &Home,
    observer: Arc<dyn Observer>,
    interrupt: impl Future<Output = ()>,
) -> Result<Summary, StartError> {
    let (mut records, setup, scratch) = (dir.records()?, Setup::read(dir)?, Scratch::new(home)?);
    let (run, plan) = (Summary::of(&records), Arc::new(setup.plan(home, LoadOptions::default())?));
    TrustStore::new(home, &plan)?.check(iter::empty(), setup.consent())?;
    let models = AgentModels::recorded(&plan, run.scripted);
    let ready = ReadyTeam::new(&plan, models, &Request::default(), home, observer.clone()).await?;
    let redactor = Redactor::new(&plan.secrets_ambient()).having_masked();
    let journal =
        Arc::new(Journal::open(scratch.path().join("journal.jsonl"), redactor, observer)?);
    records.retain(|record| !matches!(record.event, Event::Evidence(_)));
    let event = Event::Resumed(Resumed { edition: Edition::CURRENT, ..Resumed::default() });
    records.push(Record { ms: 0, assignment: None, event });
    journal.follow(Past::new(records, false));
    let records = journal.past().records();

    let assembly = Assembly {
        dir: dir.clone(),
        work: scratch.path().join("work"),
        journal: journal.clone(),
        needs: needs(&ready.compiled),
        lock: None,
        flags: flags(&plan, &setup.flags)?,
        cap: None,
        delivery: Delivery::Keep,
        commit: head.map(Into::into),
        steering: Steering::new(None, steered(records)),
        fixes_setup: setup.fixes_setup,
    };
    let begin = |project: &mut StagedProject| match displaced(project, records) {
        Some(files) if head.is_none() => Err(StartError::Past(format!(
            "nothing was applied, since you and the run have both changed {files}; put that back as it was"
        ))),
        Some(files) => Err(StartError::Past(format!(
            "no branch was made, since the last commit does not have {files} as the run found it; commit \
             your edits of that time, or run the task again with --branch"
        ))),
        None => begin_as_recorded(project, records, dir),
    };
    let is_same = async |_: &str, project: &StagedProject| is_staged(&run, &project.stage.tree());
    match ready.assemble(assembly, begin).await?.finish_and(interrupt, is_same).await {
        (_, Some(false)) => Err(StartError::Past(format!("run {} is refused: {UNSTAGED}", dir.id))),
        (again, _) => Ok(again),
    }
}
