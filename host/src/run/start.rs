//! All that must be in order before a run starts. Nothing here is journalled or spent.

use std::{io, path::PathBuf, sync::Arc};

use super::{Cast, Minds, Run, Site, budget::Ledger, session::Session};
use crate::{
    base::{Home, HomeError, Redactor, Secret},
    confine::{ConfineError, TierError},
    journal::{Event, Journal, JournalError, Observer, RunDir, RunsError},
    model::ModelError,
    team::{Consent, Diagnostic, NoModel, Plan, SandboxMode, Source, Task, TrustError, TrustStore},
    wasm::LoadError,
    workspace::{self, StageError},
};

/// What the user adds to the team file.
#[derive(Default)]
pub struct Request {
    pub task: Option<String>,
    pub model: Option<String>,
    pub script: Option<Source>,
    pub consent: Consent,
    pub apply: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Invalid(Diagnostic),
    #[error("there is no task; pass --task \"…\" or --task-file FILE, or set `task` under [team]")]
    NoTask,
    #[error("cannot read the team's `task_file`: {0}; correct it, or pass --task-file")]
    TaskFile(String),
    #[error(transparent)]
    NoModel(#[from] NoModel),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("the tool `{tool}` needs the secret ${variable}, which is not set")]
    Secret { tool: String, variable: String },
    #[error(transparent)]
    Trust(#[from] TrustError),
    #[error(transparent)]
    Tier(#[from] TierError),
    #[error(transparent)]
    Confine(#[from] ConfineError),
    #[error("cave-host's own folder, {}, is in the workspace; set CAVE_HOME to one outside it", .0.display())]
    StateInWorkspace(PathBuf),
    #[error(transparent)]
    Stage(#[from] StageError),
    #[error(transparent)]
    Engine(LoadError),
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Runs(#[from] RunsError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error("cannot create {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
}

impl StartError {
    /// Whether the cure is in what the user wrote, as opposed to the host declining to go on.
    pub fn is_usage(&self) -> bool {
        use StartError::*;
        matches!(self, Invalid(_) | NoTask | TaskFile(_) | NoModel(_) | Model(_) | Secret { .. })
            || matches!(self, Confine(ConfineError::Dep { .. }) | Tier(TierError::Unknown(_)))
    }
}

impl Run {
    pub async fn start(
        plan: Arc<Plan>,
        request: Request,
        home: Home,
        observer: Arc<dyn Observer>,
    ) -> Result<Self, StartError> {
        if request.task.is_none() && plan.task.is_none() {
            return Err(StartError::NoTask);
        }
        let (minds, note) = Minds::for_request(&plan, &request, &home)?;
        let cast = Cast::load(&plan, &home, &observer).await?;
        cast.check_secrets_ambient()?;

        let dir = RunDir::create(&home)?;
        let prepared = async {
            let site = Site::open(&plan, &cast, &home, &dir.work(), dir.blobs()?).await?;
            let task = task(&plan, request.task, &site)?;
            let keys: Vec<_> = plan.key_variables().filter_map(Secret::from_env).collect();
            let journal = Journal::open(dir.journal(), Redactor::new(&keys), observer)?;
            Ok::<_, StartError>((site, task, Arc::new(journal)))
        };
        let (site, task, journal) =
            prepared.await.inspect_err(|_| drop(workspace::remove_tree(dir.path())))?;

        let (ledger, (frozen, verified)) = (Ledger::new(plan.budget), Default::default());
        let session = Session { plan, task, cast, minds, site, journal, ledger, frozen, verified };
        session.record_start(&dir, note);
        Ok(Self { session: Arc::new(session), dir, home, apply: request.apply })
    }
}

impl Minds {
    /// Checks the user's consent on the way, before any key is read. Also says what `auto` chose.
    pub fn for_request(
        plan: &Plan,
        request: &Request,
        home: &Home,
    ) -> Result<(Self, Option<String>), StartError> {
        let trust = TrustStore::new(home, plan)?;
        if let Some(script) = &request.script {
            trust.check(std::iter::empty(), request.consent)?;
            return Ok((Self::scripted(script, plan)?, None));
        }
        let mut choice = plan.choose_models_ambient(request.model.as_deref())?;
        trust.check(choice.models.values(), request.consent)?;
        let note = choice.note.take();
        Ok((Self::live_ambient(choice)?, note))
    }
}

impl Cast {
    /// In `fixture` mode no request is made, so none needs its secret.
    pub fn check_secrets_ambient(&self) -> Result<(), StartError> {
        let live = self.members.values().filter(|m| m.agent.sandbox != SandboxMode::Fixture);
        for tool in live.flat_map(|member| &member.tools) {
            let mut secrets = tool.toolset.grants.secrets.iter();
            if let Some(unset) = secrets.find(|secret| Secret::from_env(&secret.env).is_none()) {
                return Err(StartError::Secret {
                    tool: tool.name().into(),
                    variable: unset.env.clone(),
                });
            }
        }
        Ok(())
    }
}

fn task(plan: &Plan, given: Option<String>, site: &Site) -> Result<String, StartError> {
    let task = match (given, &plan.task) {
        (Some(text), _) => text,
        (None, Some(Task::Text(text))) => text.clone(),
        // From the stage, so that a stranger's team file cannot make a task of `.env`.
        (None, Some(Task::File(path))) => {
            let unreadable = |why: &dyn ToString| StartError::TaskFile(why.to_string());
            let bytes = site.stage.tree().read(path).map_err(|error| unreadable(&error))?;
            Source::from_reader(path.to_string(), &bytes[..])
                .map_err(|error| unreadable(&error))?
                .text
        }
        (None, None) => String::new(),
    };
    let task = task.trim().replace("\r\n", "\n");
    if task.is_empty() { Err(StartError::NoTask) } else { Ok(task) }
}

impl Session {
    fn record_start(&self, dir: &RunDir, model_note: Option<String>) {
        let Self { plan, cast, minds, site, journal, .. } = self;
        let model = |agent| minds.spec(agent).map_or("scripted", |spec| &spec.label).to_owned();
        journal.record(Event::RunStarted {
            format: Journal::FORMAT,
            run: dir.id.clone(),
            team: plan.name.clone(),
            workspace: plan.workspace.clone(),
            task: self.task.clone(),
            flow: plan.flow.to_string(),
            sandbox: plan.sandbox,
            scripted: matches!(minds, Minds::Scripted(_)),
            models: plan.agents.keys().map(|agent| (agent.clone(), model(agent))).collect(),
            model_note,
            components: cast.components(),
        });
        journal.record(Event::Staged {
            files: site.stage.file_count(),
            deps: site.commands.deps().into(),
            confinement: site.commands.tier,
        });
        for warning in [&plan.warnings, &cast.warnings, &site.warnings].into_iter().flatten() {
            journal.warn(warning);
        }
    }
}
