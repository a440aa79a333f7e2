//! A run from its first event to its last: the baseline, the flow, the final gates, the apply.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;

use super::{
    Cast, Minds, Site, apply, blocking,
    budget::Ledger,
    gates::{self, Finding, Frozen},
    scheduler::Scheduler,
    site::Baseline,
};
use crate::{
    base::{AgentName, Home, Sha256},
    journal::{Event, Gate, GateResult, Journal, RunDir, Status, Summary},
    team::{Duty, Plan},
    wasm::Halt,
    workspace,
};

/// What all of a run's assignments share.
pub struct Session {
    pub plan: Arc<Plan>,
    pub task: String,
    pub cast: Cast,
    pub minds: Minds,
    pub site: Site,
    pub journal: Arc<Journal>,
    pub ledger: Ledger,
    pub frozen: Frozen,
    /// The trees on which each agent's `verify` gate has held.
    pub verified: Mutex<HashSet<(AgentName, Sha256)>>,
}

/// A run that has started. However it goes from here, it ends with a [`Summary`].
pub struct Run {
    pub(super) session: Arc<Session>,
    pub(super) dir: RunDir,
    pub(super) home: Home,
    pub(super) apply: bool,
}

/// Why a run does not pass.
struct Stop(Status, String);

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        let status = if matches!(halt, Halt::Paused(_)) { Status::Paused } else { Status::Failed };
        Self(status, halt.to_string())
    }
}

impl Run {
    pub fn dir(&self) -> &RunDir {
        &self.dir
    }

    /// Does the work. When `interrupt` ends, every agent and command stops, but an apply does not.
    pub async fn finish(self, interrupt: impl Future<Output = ()>) -> Summary {
        let Self { session, dir, home, apply } = self;
        let mut scheduler = Scheduler::new(session.clone());
        let work = async {
            session.baseline().await?;
            let report = scheduler.run().await?;
            session.final_gates().await?;
            session.journal.check().map_err(|error| Stop(Status::Failed, error.to_string()))?;
            Ok(report)
        };
        let result = tokio::select! {
            biased;
            () = interrupt => Err(Stop(Status::Interrupted, "interrupted".into())),
            halt = session.ledger.out_of_time() => Err(halt.into()),
            result = work => result,
        };
        scheduler.stop().await;

        let journal = session.journal.clone();
        drop(session);
        let passed = result.is_ok();
        journal.record(match result {
            Ok(report) => Event::RunEnded { status: Status::Passed, report, error: None },
            Err(Stop(status, why)) => {
                Event::RunEnded { status, report: String::new(), error: Some(why) }
            }
        });
        blocking(move || {
            if passed && apply {
                apply::apply(&dir, &journal, &home);
            }
            if let Err(error) = workspace::remove_tree(&dir.work()) {
                journal.warn(format!("cannot remove {}: {error}", dir.work().display()));
            }
            journal.summary()
        })
        .await
    }
}

impl Session {
    /// Before any model call, so that a command that cannot start costs nothing.
    async fn baseline(&self) -> Result<(), Stop> {
        let record = |event| self.journal.record(event);
        let baselines = self.site.baselines(&record).await;
        for Baseline { command, passed, summary } in
            baselines.map_err(|why| Stop(Status::Refused, why))?
        {
            record(Event::Baseline { command, passed, summary });
        }
        Ok(())
    }

    /// Work that passed apart, or before later changes, must pass together.
    async fn final_gates(&self) -> Result<(), Halt> {
        let (tree, record) = (self.site.stage.tree(), |event| self.journal.record(event));
        let coders =
            self.plan.agents.values().filter(|a| matches!(a.duty, Duty::Agent | Duty::Coder));
        for (agent, verify) in coders.filter_map(|agent| Some((agent, agent.verify.as_ref()?))) {
            if !self.verified.lock().contains(&(agent.name.clone(), tree.digest())) {
                let finding = gates::verify(self, agent, verify, &tree, &record).await?;
                self.require(Gate::Verify, Some(&agent.name), &finding)?;
            }
        }
        self.require(Gate::Scope, None, &gates::scope(&self.plan, tree.changes()))
    }

    fn require(
        &self,
        gate: Gate,
        agent: Option<&AgentName>,
        finding: &Finding,
    ) -> Result<(), Halt> {
        let (agent, passed, output) = (agent.cloned(), finding.holds, finding.to_string());
        self.journal.record(Event::Gate(GateResult { gate, agent, passed, output }));
        let failed = || format!("the {gate} gate failed on the final stage: {}", finding.summary);
        if passed { Ok(()) } else { Err(Halt::Failed(failed())) }
    }
}
