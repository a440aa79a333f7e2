//! A run in short: the fold behind `--json`, `diff` and `apply`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Serialize, Serializer};

use super::{
    AgentSummary, AssignmentId, Change, Changes, Ending, Event, Evidence, GateKind, GateResult,
    Handover, JournalError, Limit, Question, Record, Status, Usage, agent_summary::totals,
    reader::read,
};
use crate::{
    base::{AgentName, RelPath, Sha256},
    team::{Mode, SandboxMode, Tier},
};

const IMPORTED: &str = "this run was imported, so what it did before that is the sender's word";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub run: String,
    pub status: Status,
    pub report: String,
    #[serde(rename = "changed", serialize_with = "paths")]
    pub changes: Changes,
    pub applied: bool,
    /// Where its changes were last committed.
    pub branch: Option<Branch>,
    pub error: Option<String>,
    /// What a paused run waits to be told.
    pub questions: Vec<Question>,
    /// Every check in order, so a gate that held at the second attempt is here twice.
    pub gates: Vec<GateResult>,
    /// `None` unless the gates held, and had a change or a command to check.
    pub evidence: Option<Evidence>,
    pub agents: BTreeMap<AgentName, AgentSummary>,
    #[serde(serialize_with = "totals")]
    pub usage: Usage,
    pub mode: Mode,
    /// `None` if no transform shortened anything.
    pub shortened: Option<Shortened>,
    pub confinement: Option<Tier>,
    pub sandbox: SandboxMode,
    pub scripted: bool,
    pub warnings: Vec<String>,
    /// The id that it had where it was exported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<String>,
    /// The commands that install the dependencies which its changes add.
    pub after_apply: Vec<String>,
    /// The same, each with its manifest, whether or not that work has passed.
    #[serde(skip)]
    installs: Vec<(RelPath, String)>,
    #[serde(skip)]
    pub workspace: PathBuf,
    #[serde(skip)]
    pub case: Option<String>,
    #[serde(skip)]
    pub task: String,
    /// What the user has said since the task.
    #[serde(skip)]
    pub messages: Vec<String>,
    /// Its `retired` has this run's own lines too.
    #[serde(skip)]
    pub handover: Handover,
    /// The last report that each agent passed with.
    #[serde(skip)]
    pub reports: BTreeMap<AgentName, String>,
    /// What the last apply wrote, unless it was undone.
    #[serde(skip)]
    pub written: Changes,
    /// The commit that a branch was last about to take, with what the gates showed on it.
    #[serde(skip)]
    pub delivering: Option<(String, Option<Evidence>)>,
    /// The commit that was staged, in place of the work tree.
    #[serde(skip)]
    pub base: Option<String>,
    #[serde(skip)]
    pub team: String,
    #[serde(skip)]
    pub lock: Option<Sha256>,
    /// What has been written and has not passed, each with whose it is.
    #[serde(skip)]
    unmerged: BTreeMap<RelPath, (AssignmentId, Change)>,
    /// Whether the gates held, even if applying was then refused.
    #[serde(skip)]
    pub gates_held: bool,
    #[serde(skip)]
    pub limit: Option<Limit>,
    /// Whether its last apply was refused only since the user's files changed during the run.
    #[serde(skip)]
    pub is_outdated: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Branch {
    pub name: String,
    pub commit: String,
}

/// What transforms did. Each text counts once, however many requests then carried it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Shortened {
    pub texts: usize,
    pub from_bytes: u64,
    pub to_bytes: u64,
}

impl Summary {
    pub fn of(records: &[Record]) -> Self {
        let mut summary = Self::default();
        records.iter().for_each(|record| summary.add(record));
        summary
    }

    pub fn read(journal: &Path) -> Result<Self, JournalError> {
        let mut summary = Self::default();
        read(journal, |record, _| {
            summary.add(&record);
            true
        })?;
        Ok(summary)
    }

    pub fn add(&mut self, record: &Record) {
        if let Some(id) = &record.assignment {
            self.agents.entry(id.agent.clone()).or_default().add(&record.event);
            if let Event::AssignmentEnded { ending: Ending::Passed, report, .. } = &record.event {
                self.reports.insert(id.agent.clone(), report.clone());
            }
        }
        match &record.event {
            Event::RunStarted {
                run,
                workspace,
                sandbox,
                mode,
                scripted,
                models,
                case,
                task,
                team,
                lock,
                ..
            } => {
                (self.task, self.team, self.lock) = (task.clone(), team.clone(), *lock);
                self.case.clone_from(case);
                (self.run, self.workspace) = (run.clone(), workspace.clone());
                (self.sandbox, self.mode, self.scripted) = (*sandbox, *mode, *scripted);
                for (agent, model) in models {
                    self.agents.entry(agent.clone()).or_default().model = model.clone();
                }
            }
            Event::Staged { confinement, commit, .. } => {
                (self.confinement, self.base) = (*confinement, commit.clone())
            }
            Event::Steered { text } => self.messages.push(text.clone()),
            Event::Asked(question) => self.questions.push(question.clone()),
            Event::Retiring { lines } => self.handover.retired.extend_from_slice(lines),
            Event::Warning { text } => self.warnings.push(text.clone()),
            event if let Some((usage, _)) = event.model_call() => self.usage += usage,
            Event::ModelFailed { usage, .. } => self.usage += *usage,
            Event::Shortened { from, to } => {
                let all = self.shortened.get_or_insert_default();
                all.texts += 1;
                all.from_bytes += from;
                all.to_bytes += to;
            }
            Event::DependencyAdded { manifest, afterwards, .. } => {
                self.installs.push((manifest.clone(), afterwards.clone()));
            }
            Event::Gate(gate) => self.gates.push(gate.clone()),
            Event::Evidence(evidence) => self.evidence = Some(evidence.clone()),
            Event::Inherited { changes, handover, .. } => {
                merge(&mut self.changes, changes);
                self.handover = handover.clone();
            }
            Event::FileChanged { path, original, after } => {
                let change = |id: &AssignmentId| {
                    (
                        id.clone(),
                        Change { before: *original, after: *after, author: id.agent.clone() },
                    )
                };
                self.unmerged
                    .extend(record.assignment.as_ref().map(|id| (path.clone(), change(id))));
            }
            Event::AssignmentEnded {
                ending: Ending::Passed | Ending::SentBack, changes, ..
            } => {
                merge(&mut self.changes, changes);
                for (manifest, command) in &self.installs {
                    if changes.contains_key(manifest) && !self.after_apply.contains(command) {
                        self.after_apply.push(command.clone());
                    }
                }
                self.unmerged.retain(|path, (id, _)| {
                    !changes.contains_key(path) && record.assignment.as_ref() != Some(id)
                });
            }
            Event::Resumed(resumed) => {
                (self.status, self.error, self.questions, self.limit) = Default::default();
                self.messages.extend(resumed.message.clone());
            }
            Event::RunEnded { status, report, error, limit } => {
                (self.status, self.report, self.error) = (*status, report.clone(), error.clone());
                (self.gates_held, self.limit) = (*status == Status::Passed, *limit);
            }
            Event::Applied if !self.gates_held => {
                (self.applied, self.written) = (true, self.all_changes())
            }
            Event::Applied => {
                (self.applied, self.written) = (true, self.changes.clone());
                (self.status, self.error) = (Status::Passed, None);
            }
            Event::Imported { run } => {
                self.imported = Some(run.clone());
                self.warnings.push(IMPORTED.into());
                (self.applied, self.written, self.branch, self.delivering) = Default::default();
                if self.gates_held {
                    (self.status, self.error) = (Status::Passed, None);
                }
            }
            Event::Undone => (self.applied, self.written) = Default::default(),
            Event::Delivering { commit, evidence } => {
                self.delivering = Some((commit.clone(), evidence.clone()))
            }
            Event::Delivered { branch, commit, evidence } => {
                self.evidence = evidence.clone().or(self.evidence.take());
                self.branch = Some(Branch { name: branch.clone(), commit: commit.clone() });
                (self.status, self.error) = (Status::Passed, None);
            }
            Event::ApplyRefused { error, is_outdated } if self.gates_held => {
                self.is_outdated = *is_outdated;
                (self.status, self.error) = (Status::Refused, Some(error.clone()));
            }
            _ => {}
        }
    }

    pub fn evidence_lines(&self) -> Vec<String> {
        self.evidence.iter().flat_map(Evidence::lines).collect()
    }

    /// What the gate that it ended on has to show beyond its first line, if that gate failed.
    pub fn failure_details(&self) -> Option<&str> {
        Some(self.gates.last().filter(|gate| !gate.passed)?.output.split_once('\n')?.1)
    }

    /// Whether its gates ran a command, whose result may rest on any file.
    pub fn was_tested(&self) -> bool {
        self.gates.iter().any(|it| it.gate == GateKind::Verify)
    }

    /// What an apply writes. If its gates did not hold, the work that did not pass goes too.
    pub fn to_apply(&self) -> Changes {
        if self.gates_held { self.changes.clone() } else { self.all_changes() }
    }

    /// What takes back its last apply.
    pub fn to_undo(&self) -> Changes {
        let reversed = |change: &Change| Change {
            before: change.after,
            after: change.before,
            ..change.clone()
        };
        self.written.iter().map(|(path, change)| (path.clone(), reversed(change))).collect()
    }

    /// Whether its changes were committed to this branch.
    pub fn is_on(&self, name: &str) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.name == name)
    }

    /// Whether it has paused to ask for something that a resume can grant. A lock pins each scope.
    pub fn awaits_leave(&self) -> bool {
        let has = |wants: fn(&Question) -> bool| self.questions.iter().any(wants);
        match has(|it| !it.paths.is_empty()) {
            true => self.lock.is_none(),
            false => has(|it| it.package.is_some()),
        }
    }

    /// Each reviewer's last verdict.
    pub fn verdicts(&self) -> impl Iterator<Item = &GateResult> {
        let all = self.gates.iter().filter(|result| result.gate == GateKind::Verdict);
        BTreeMap::from_iter(all.map(|result| (&result.agent, result))).into_values()
    }

    /// The changes, with the work that did not pass on top.
    pub fn all_changes(&self) -> Changes {
        let mut all = self.changes.clone();
        merge(
            &mut all,
            &self
                .unmerged
                .iter()
                .map(|(path, (_, change))| (path.clone(), change.clone()))
                .collect(),
        );
        all
    }
}

fn merge(all: &mut Changes, later: &Changes) {
    for (path, change) in later {
        let before = all.remove(path).map_or(change.before, |first| first.before);
        if before != change.after {
            all.insert(path.clone(), Change { before, ..change.clone() });
        }
    }
}

fn paths<S: Serializer>(changes: &Changes, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(changes.keys())
}
