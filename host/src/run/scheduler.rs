//! Starts each assignment when the flow allows it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use tokio::task::JoinSet;

use super::{assignment::Assignment, session::Session};
use crate::{
    base::AgentName,
    flow::{NodeId, Progress},
    journal::AssignmentId,
    team::Duty,
    wasm::{Halt, wit::Report},
};

pub struct Scheduler {
    session: Arc<Session>,
    progress: Progress,
    running: JoinSet<(NodeId, Result<String, Halt>)>,
    assignments: BTreeMap<AgentName, u32>,
    reports: BTreeMap<NodeId, Report>,
    /// For each qa that is to work again, the reports that rejected its tests.
    objections: BTreeMap<NodeId, Vec<Report>>,
    sent_back: BTreeSet<NodeId>,
    halts: Vec<Halt>,
}

impl Scheduler {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            progress: Progress::new(&session.plan.flow),
            session,
            running: JoinSet::new(),
            assignments: BTreeMap::new(),
            reports: BTreeMap::new(),
            objections: BTreeMap::new(),
            sent_back: BTreeSet::new(),
            halts: Vec::new(),
        }
    }

    /// Works until nothing more can start, and returns the reports that end the flow.
    pub async fn run(&mut self) -> Result<String, Halt> {
        loop {
            self.start_what_can();
            match self.running.join_next().await {
                Some(Ok((node, result))) => self.ended(node, result),
                Some(Err(error)) => {
                    self.halts.push(Halt::Failed(format!("internal error: {error}")))
                }
                None => break,
            }
        }
        // A failure outranks a pause: no decision of the user's would make this run pass.
        if let Some(halt) = self.halts.drain(..).min_by_key(|halt| matches!(halt, Halt::Paused(_)))
        {
            return Err(halt);
        }
        Ok(match &self.reports_of(self.progress.last())[..] {
            [only] => only.text.clone(),
            all => all
                .iter()
                .map(|r| format!("{}: {}", r.agent, r.text))
                .collect::<Vec<_>>()
                .join("\n\n"),
        })
    }

    /// Stops every assignment, and waits until they and their commands are gone.
    pub async fn stop(mut self) {
        self.running.shutdown().await;
    }

    fn start_what_can(&mut self) {
        // Tests are reopened only once no one is working against them.
        let mut to_reopen =
            self.objections.keys().filter(|qa| !self.sent_back.contains(qa)).peekable();
        if to_reopen.peek().is_some() && !self.running.is_empty() {
            return;
        }
        for qa in to_reopen.copied().collect::<Vec<_>>() {
            self.sent_back.insert(qa);
            self.progress.reopen(qa);
        }

        while self.running.len() < self.session.plan.budget.parallel as usize
            && let Some(node) = self.progress.start_next()
        {
            let agent = self.progress.agent(node).clone();
            let number =
                *self.assignments.entry(agent.clone()).and_modify(|n| *n += 1).or_insert(1);
            let mut reports = self.reports_of(self.progress.before(node));
            reports.extend(self.objections.remove(&node).unwrap_or_default());
            let assignment =
                Assignment::new(self.session.clone(), AssignmentId { agent, number }, reports);
            self.running.spawn(async move { (node, assignment.run().await) });
        }
    }

    fn ended(&mut self, node: NodeId, result: Result<String, Halt>) {
        let agent = self.progress.agent(node).to_string();
        let halt = match result {
            Ok(text) => {
                self.reports.insert(node, Report { agent, text });
                return self.progress.pass(node);
            }
            Err(Halt::SentBack(text)) => match self.qa_before(node) {
                Some(qa) if !self.sent_back.contains(&qa) => {
                    return self.objections.entry(qa).or_default().push(Report { agent, text });
                }
                Some(_) => Halt::Failed(format!("{agent}: it rejected the tests again: {text}")),
                None => {
                    Halt::Failed(format!("{agent}: it rejected tests that no qa wrote: {text}"))
                }
            },
            Err(Halt::Failed(why)) => Halt::Failed(format!("{agent}: {why}")),
            Err(Halt::Paused(why)) => Halt::Paused(format!("{agent}: {why}")),
        };
        self.halts.push(halt);
    }

    fn qa_before(&self, node: NodeId) -> Option<NodeId> {
        let is_qa = |id| self.session.plan.agents[self.progress.agent(id)].duty == Duty::Qa;
        self.reports.keys().copied().rfind(|id| is_qa(*id) && self.progress.leads_to(*id, node))
    }

    fn reports_of(&self, nodes: &[NodeId]) -> Vec<Report> {
        nodes.iter().filter_map(|node| self.reports.get(node).cloned()).collect()
    }
}
