//! A run from its first event to its last: the baseline, the flow, the final gates, the apply.

use std::{path::PathBuf, sync::Arc};

use tokio::task::JoinSet;

use super::{Delivery, delivery};
use crate::{
    agent::{Brief, RunState, TeamRun},
    base::blocking,
    flow::Message,
    gates::{Baseline, baselines},
    journal::{Event, Limit, RunDir, Status, Summary},
    schedule::run_team,
    staging::{Reuse, StagedProject},
    wasm::Halt,
    workspace,
};

const OUTDATED: &str =
    "your files have changed since its gates were checked; `cave-host apply` checks them again";

/// A run that has started. However it goes from here, it ends with a [`Summary`].
pub struct Run {
    pub(super) team: Arc<TeamRun>,
    pub(super) flags: Vec<Message>,
    pub(super) dir: RunDir,
    /// The folder that goes when it ends.
    pub(super) work: PathBuf,
    pub(super) delivery: Delivery,
    /// The one that was staged, in place of the work tree.
    pub(super) commit: Option<String>,
}

/// Why a run does not pass.
struct Stop(Status, String, Option<Limit>);

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Paused(why, limit) => Self(Status::Paused, why, limit),
            Halt::Objected(verdicts) => {
                Self(Status::Failed, format!("the verdict gate failed: {verdicts}"), None)
            }
            _ => Self(Status::Failed, halt.to_string(), None),
        }
    }
}

impl Run {
    pub fn dir(&self) -> &RunDir {
        &self.dir
    }

    /// Whether its changes will be left for a later `apply`.
    pub fn keeps_its_work(&self) -> bool {
        self.delivery == Delivery::Keep
    }

    /// Does the work. When `interrupt` ends, every agent and command stops, but an apply does not.
    pub async fn finish(self, interrupt: impl Future<Output = ()>) -> Summary {
        self.finish_and(interrupt, async |_, _| ()).await.0
    }

    /// Also lets `inspect` see the report and the stage of a run that has passed, before it is removed.
    pub async fn finish_and<T>(
        self,
        interrupt: impl Future<Output = ()>,
        inspect: impl AsyncFnOnce(&str, &StagedProject) -> T,
    ) -> (Summary, Option<T>) {
        let Self { team, flags, dir, work: folder, mut delivery, commit } = self;
        // As a task, it shares a thread with the assignments that it starts and waits for.
        let mut task = JoinSet::new();
        task.spawn(work(team.clone(), flags));
        let result = tokio::select! {
            biased;
            () = interrupt => Err(Stop(Status::Interrupted, "interrupted".into(), None)),
            halt = team.ledger.out_of_time() => Err(halt.into()),
            Some(joined) = task.join_next() => joined.unwrap_or_else(|error| Err(Halt::from(error).into())),
        };
        task.shutdown().await;
        team.ledger.idle().await;

        let (journal, home) = (team.state.journal.clone(), team.state.notes.home.clone());
        let seen = match &result {
            Ok(report) => Some(inspect(report, &team.state.project).await),
            Err(_) => None,
        };
        let passed = result.is_ok();
        journal.record(match result {
            Ok(report) => {
                Event::RunEnded { status: Status::Passed, report, error: None, limit: None }
            }
            Err(Stop(status, why, limit)) => {
                Event::RunEnded { status, report: String::new(), error: Some(why), limit }
            }
        });
        // Those of a run that has not passed stay in its inbox, for a resume.
        if passed && team.state.steering.collect(&journal) > 0 {
            journal.warn(format!(
                "your message came after the last agent had ended, so the work is kept back; \
                 `cave-host run --from {} --task …` goes on from it",
                dir.id
            ));
            delivery = Delivery::Keep;
        }
        let run = journal.summary();
        let is_outdated = passed
            && delivery == Delivery::Apply
            && run.was_tested()
            && !run.changes.is_empty()
            && team.state.project.stage.is_outdated();
        let is_staged = delivery::is_staged(&run, &team.state.project.stage.tree());
        drop(team);
        tracing::info!(run = %dir.id, status = %journal.summary().status, "the run ended");
        let summary = blocking(move || {
            match (delivery, commit) {
                _ if !passed => {}
                _ if !is_staged => journal.record(Event::refusal(delivery::UNSTAGED)),
                _ if is_outdated => {
                    journal.record(Event::ApplyRefused { error: OUTDATED.into(), is_outdated })
                }
                (Delivery::Apply, _) => drop(delivery::apply(&dir, &journal, &home)),
                (Delivery::Branch(name), Some(base)) => {
                    delivery::commit(&dir, &journal, &journal.summary(), &base, &name)
                }
                _ => {}
            }
            if let Err(error) = workspace::remove_tree(&folder) {
                journal.warn(format!("cannot remove {}: {error}", folder.display()));
            }
            journal.summary()
        });
        (summary.await, seen)
    }
}

async fn work(team: Arc<TeamRun>, flags: Vec<Message>) -> Result<String, Stop> {
    let RunState { journal, plan, project, gates, .. } = &*team.state;
    let record = |event| journal.record(event);
    flags.iter().cloned().map(Event::Message).for_each(record);
    let flow = async || run_team(&team, Brief { flags, ..Brief::default() }).await.result;
    if journal.past().is_wholly_older() {
        let report = flow().await?;
        return journal
            .past()
            .failure()
            .map_or(Ok(report), |why| Err(Stop(Status::Failed, why.into(), None)));
    }

    // Before any model call, so that a command that cannot start costs nothing.
    let baselines = baselines(project, plan, Reuse::Result, &record).await;
    for Baseline { command, passed, summary, load_failure, must_load, oversight, .. } in
        baselines.map_err(|why| Stop(Status::Refused, why, None))?
    {
        record(Event::Baseline { command, passed, summary });
        oversight.into_iter().for_each(|why| journal.warn(why));
        if let Some(why) = load_failure.filter(|_| must_load && !gates.fixes_setup) {
            let why = format!("{why}\nIf the task is to mend that, run again with --fix-setup.");
            return Err(Stop(Status::Refused, why, None));
        }
    }
    let report = flow().await?;
    if let Some((gate, finding)) = gates.on_final(plan).await.map_err(Halt::from)?.failure() {
        let why = format!("the {gate} gate failed on the final stage: {}", finding.summary);
        return Err(Stop(Status::Failed, why, None));
    }
    journal.check().map_err(|error| Stop(Status::Failed, error.to_string(), None))?;
    Ok(report)
}
