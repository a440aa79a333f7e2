//! How far a flow has got: the one core behind flows that drive themselves, leaders and captains.
//!
//! State belongs to the flow's nodes, so an agent that is named twice works twice. A result that
//! goes stale is forgotten, so no step here costs more as a run's history grows.

mod facts;
mod relations;
mod settle;
mod stale;

use std::{collections::BTreeMap, sync::Arc};

use facts::Ask;
pub use settle::Outlook;

use super::{Condition, Flow, Kind, Message};
use crate::base::AgentName;

/// One mention of a member. Ids rise from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    /// It answered, and asks for revision.
    Objected,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub from: AgentName,
    pub ending: Ending,
    pub text: Arc<str>,
}

#[derive(Clone)]
pub struct Progress {
    /// The root is first, and each node comes before those inside it.
    nodes: Vec<Node>,
    steps: Vec<Step>,
    /// The task and the user's flags, which never go stale.
    given: Vec<Message>,
    /// The reports that the flow as a whole was handed.
    handed: Vec<Report>,
    /// What plugins have said of the messages as they now are.
    answers: BTreeMap<Arc<str>, bool>,
    clock: u64,
    /// What gates and choices have decided, for the journal.
    news: Vec<String>,
}

#[derive(Clone)]
struct Node {
    parent: Option<usize>,
    shape: Shape,
}

#[derive(Clone)]
enum Shape {
    Step(StepId),
    /// Each part, with the places among them of the earlier parts that it waits for.
    Group(Arc<[(usize, Vec<usize>)]>),
    Gate(Gate),
    Choice {
        branches: Arc<[(Condition, usize)]>,
        taken: Option<usize>,
    },
}

#[derive(Clone)]
struct Gate {
    body: usize,
    until: Condition,
    max: u32,
    passes: u32,
    /// Whether `until` held, once the last pass has been judged.
    held: Option<bool>,
    feedback: Vec<Report>,
}

#[derive(Clone)]
struct Step {
    node: usize,
    member: AgentName,
    when: Condition,
    /// Whether the flow goes on past its objection, because some gate or condition deals with it.
    may_object: bool,
    state: State,
    /// Its dispatch, questions, flags and report, each with the time that it was logged.
    messages: Vec<(u64, Message)>,
    /// The objections and failures that it is running again for.
    feedback: Vec<Report>,
}

#[derive(Clone)]
enum State {
    Idle,
    Running,
    Ended(u64, Report),
}

impl Progress {
    /// `when` has the condition of each member that has one.
    pub fn new(
        flow: &Flow,
        when: &BTreeMap<AgentName, Condition>,
        given: Vec<Message>,
        handed: Vec<Report>,
    ) -> Self {
        let (nodes, steps, answers, news) = Default::default();
        let mut progress = Self { nodes, steps, given, handed, answers, clock: 0, news };
        progress.add(flow, None, false);

        let atoms = flow.conditions().into_iter().chain(when.values()).flat_map(Condition::atoms);
        let judged: Vec<_> = atoms
            .filter(|atom| !matches!(atom, Condition::Responded(_)))
            .filter_map(Condition::subject)
            .collect();
        for step in &mut progress.steps {
            step.when = when.get(&step.member).cloned().unwrap_or(Condition::Always);
            step.may_object |= judged.iter().any(|who| who.name == step.member);
        }
        progress
    }

    fn add(&mut self, flow: &Flow, parent: Option<usize>, in_gate: bool) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node { parent, shape: Shape::Step(StepId(self.steps.len())) });
        let in_gate = in_gate || matches!(flow, Flow::Gate { .. });
        let parts: Vec<_> =
            flow.parts().into_iter().map(|part| self.add(part, Some(node), in_gate)).collect();
        let group = |after: &dyn Fn(usize) -> Vec<usize>| {
            Shape::Group(parts.iter().enumerate().map(|(at, part)| (*part, after(at))).collect())
        };
        self.nodes[node].shape = match flow {
            Flow::Member(mention) => {
                self.steps.push(Step {
                    node,
                    member: mention.name.clone(),
                    when: Condition::Always,
                    may_object: in_gate,
                    state: State::Idle,
                    messages: Vec::new(),
                    feedback: Vec::new(),
                });
                return node;
            }
            Flow::Seq(_) => group(&|at| at.checked_sub(1).into_iter().collect()),
            Flow::Par(_) => group(&|_| Vec::new()),
            Flow::Graph(tasks) => group(&|at| tasks[at].1.clone()),
            Flow::Gate { until, max, .. } => {
                let (body, until, feedback) = (parts[0], until.clone(), Vec::new());
                Shape::Gate(Gate { body, until, max: *max, passes: 0, held: None, feedback })
            }
            Flow::Choice { branches, .. } => {
                let branches = branches.iter().map(|(when, _)| when.clone()).zip(parts);
                Shape::Choice { branches: branches.collect(), taken: None }
            }
        };
        node
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        (0..self.steps.len()).map(StepId)
    }

    pub fn member(&self, step: StepId) -> &AgentName {
        &self.steps[step.0].member
    }

    /// How a step ended, unless it has not or that is stale.
    pub fn report(&self, step: StepId) -> Option<&Report> {
        match &self.steps[step.0].state {
            State::Ended(_, report) => Some(report),
            _ => None,
        }
    }

    /// Starts a step that an [`Outlook`] offers. If it has run before, what follows it goes stale.
    pub fn start(&mut self, step: StepId, dispatch: Option<Message>) {
        if self.report(step).is_some() {
            self.reopen(step);
        }
        self.steps[step.0].state = State::Running;
        self.log(step, dispatch);
    }

    /// `said` holds the questions that the step asked, their answers and its flags. Nothing that a
    /// failed step said counts for any condition.
    pub fn finish(&mut self, step: StepId, ending: Ending, text: &str, said: Vec<Message>) {
        let from = self.member(step).clone();
        if ending != Ending::Failed {
            let report = Message::new(from.as_str(), Message::TEAM, Kind::Report, text);
            self.log(step, said.into_iter().chain([report]));
        }
        self.clock += 1;
        self.steps[step.0].state =
            State::Ended(self.clock, Report { from, ending, text: text.into() });
    }

    fn log(&mut self, step: StepId, messages: impl IntoIterator<Item = Message>) {
        for message in messages {
            self.clock += 1;
            self.steps[step.0].messages.push((self.clock, message));
            self.answers.clear();
        }
    }

    /// What a step is told: the reports of those just before it, and why it is running again.
    pub fn inputs(&self, step: StepId) -> Vec<Report> {
        let step = &self.steps[step.0];
        let (mut node, mut feedback) = (step.node, step.feedback.clone());
        let before = loop {
            let Some(parent) = self.nodes[node].parent else { break self.handed.clone() };
            match &self.nodes[parent].shape {
                Shape::Group(parts) => {
                    let after =
                        parts.iter().filter(|(part, _)| *part == node).flat_map(|(_, after)| after);
                    let before: Vec<_> = after.flat_map(|at| self.outputs(parts[*at].0)).collect();
                    if !before.is_empty() {
                        break before;
                    }
                }
                Shape::Gate(gate) => feedback.extend(gate.feedback.iter().cloned()),
                _ => {}
            }
            node = parent;
        };
        [before, feedback].concat()
    }

    pub fn handed(&self) -> &[Report] {
        &self.handed
    }

    /// The reports that the flow ends with.
    pub fn last_reports(&self) -> Vec<Report> {
        self.outputs(0)
    }

    fn outputs(&self, node: usize) -> Vec<Report> {
        match &self.nodes[node].shape {
            Shape::Step(step) => self.report(*step).into_iter().cloned().collect(),
            Shape::Group(parts) => {
                let is_last = |at: &usize| !parts.iter().any(|(_, after)| after.contains(at));
                (0..parts.len()).filter(is_last).flat_map(|at| self.outputs(parts[at].0)).collect()
            }
            Shape::Gate(gate) => self.outputs(gate.body),
            Shape::Choice { taken, .. } => taken.map(|node| self.outputs(node)).unwrap_or_default(),
        }
    }

    pub fn take_news(&mut self) -> Vec<String> {
        std::mem::take(&mut self.news)
    }
}
