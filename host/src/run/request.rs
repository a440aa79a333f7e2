//! What a user asks of a run, and what follows from that before anything is compiled.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::StartError;
use crate::{
    agent::{AgentModels, Ledger},
    base::{Home, text},
    flow::{Condition, Kind, Message},
    journal::{Limit, Record, RunDir, Status, Summary},
    lock::Lock,
    team::{Consent, NoModel, Plan, Source, TrustStore},
    tools::{Function, FunctionTool},
};

/// Whether a run was cut short from outside: by a signal, a crash or a cap that many runs share.
pub fn was_stopped(run: &Summary) -> bool {
    run.status == Status::Interrupted || run.limit == Some(Limit::Cap)
}

/// What the user adds to the team file.
#[derive(Clone, Default)]
pub struct Request {
    pub task: Option<String>,
    pub model: Option<String>,
    pub script: Option<Source>,
    pub consent: Consent,
    pub flags: Vec<String>,
    pub extensions: Extensions,
    /// Whether this program, run again, would fail to act as the sandbox's helper.
    pub lacks_helper: bool,
    pub delivery: Delivery,
    /// The commit that a branch starts from, in place of the one that is checked out.
    pub base: Option<String>,
    /// Whether `ask` makes it.
    pub is_question: bool,
    /// Whether the task is to mend tests that cannot load.
    pub fixes_setup: bool,
    pub lock: Option<Arc<Lock>>,
    /// The eval case that this is a run of. Such a run is never applied.
    pub case: Option<String>,
    /// Whether a grader will run a command.
    pub is_graded: bool,
    /// A cap that it shares with other runs.
    pub cap: Option<Arc<Ledger>>,
    /// A run whose stage this one starts on.
    pub from: Option<RunDir>,
}

/// What becomes of a run's changes once its gates hold.
#[derive(Clone, Default, PartialEq)]
pub enum Delivery {
    #[default]
    Keep,
    Apply,
    Branch(String),
}

/// What a program that uses the library has registered.
#[derive(Clone, Default)]
pub struct Extensions {
    pub tools: Vec<FunctionTool>,
    /// By agent.
    pub runtimes: BTreeMap<String, Function<String>>,
}

impl Request {
    /// Checks the user's consent on the way, before any key is read. Also says what `auto` chose.
    pub fn models(
        &self,
        plan: &Plan,
        home: &Home,
    ) -> Result<(AgentModels, Option<String>), StartError> {
        self.models_after(&[], plan, home)
    }

    /// As [`Self::models`], where a script goes on after the replies that `earlier` holds.
    pub(super) fn models_after(
        &self,
        earlier: &[Record],
        plan: &Plan,
        home: &Home,
    ) -> Result<(AgentModels, Option<String>), StartError> {
        let trust = TrustStore::new(home, plan)?;
        if let Some(script) = &self.script {
            let choice = plan.choose_models_ambient_for(|agent| agent.program().is_some(), None)?;
            trust.check(choice.models.values(), self.consent)?;
            let live = choice.models.iter().map(|(agent, model)| {
                format!("`{agent}` is an outside program, which really asks {}", model.label)
            });
            let note = choice.note.into_iter().chain(live).reduce(|all, it| format!("{all}\n{it}"));
            let models = AgentModels::live_ambient(plan, choice.models)?;
            return Ok((
                models.scripted(script, plan, earlier).map_err(StartError::Invalid)?,
                note,
            ));
        }
        let mut flag = self.model.as_deref();
        if let Some(lock) = &self.lock {
            lock.check_models(plan, flag.take())?;
        }
        let choice = plan.choose_models_ambient(flag)?;
        if self.cap.as_ref().is_some_and(|cap| cap.counts_dollars())
            && let Some(model) = choice.models.values().find(|model| model.price.is_none())
        {
            return Err(NoModel::Unpriced(model.label.clone()).into());
        }
        trust.check(choice.models.values(), self.consent)?;
        Ok((AgentModels::live_ambient(plan, choice.models)?, choice.note))
    }
}

/// Refuses a flag that nothing could be waiting for.
pub fn flags(plan: &Plan, given: &[String]) -> Result<Vec<Message>, StartError> {
    let conditions = || plan.all().into_iter().flat_map(Plan::conditions);
    // These can look for any flag.
    let is_open = |atom: &Condition| match atom {
        Condition::Message(pattern) => pattern.kind.is_none_or(|kind| kind == Kind::Flag),
        _ => matches!(atom, Condition::Plugin(_)),
    };
    let known: BTreeSet<_> = conditions().flat_map(Condition::flags).collect();
    match given.iter().find(|flag| !known.contains(flag.as_str())) {
        Some(flag) if !conditions().flat_map(Condition::atoms).any(is_open) => {
            Err(StartError::Flag { flag: flag.clone(), hint: text::suggest(flag, known) })
        }
        _ => Ok(given.iter().map(|flag| Message::flag(flag)).collect()),
    }
}
