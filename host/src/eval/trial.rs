//! Running cases: each on a stage of its own, several at once, under one spending cap.

use std::{sync::Arc, time::Instant};

use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use tokio::sync::watch;

use super::{Case, EvalError, Split, Suite, graders::Grader};
use crate::{
    agent::{CompileError, Ledger},
    base::Home,
    journal::{Event, Observer, Record, Status, Summary},
    lock::Lock,
    run::{self, Request, Run, StartError, was_stopped},
    staging::StagedProject,
    team::{self, Consent, Plan, Problem},
    wasm::WasmEngine,
};

pub struct Runner<'a> {
    pub suite: &'a Suite,
    pub home: &'a Home,
    pub consent: Consent,
    /// Whether to ask models even for the cases that carry scripts.
    pub is_live: bool,
    pub repeats: u32,
    pub jobs: usize,
    pub cap: Arc<Ledger>,
    /// Whose models alone may be asked.
    pub lock: Option<Arc<Lock>>,
    pub observer: Arc<dyn Observer>,
    pub on_trial: &'a dyn Fn(&Trial),
    pub is_interrupted: watch::Receiver<bool>,
}

/// One run of one case.
#[derive(Serialize)]
pub struct Trial {
    pub case: String,
    pub split: Split,
    pub repeat: u32,
    pub model: String,
    pub passed: bool,
    /// Why it did not pass.
    pub failures: Vec<String>,
    pub seconds: f64,
    #[serde(rename = "run")]
    pub summary: Summary,
    #[serde(skip)]
    pub records: Vec<Record>,
}

/// A case whose files have been read.
struct Opened<'a> {
    case: &'a Case,
    plan: Arc<Plan>,
    request: Request,
    graders: Vec<Grader>,
}

impl Runner<'_> {
    /// Every case is opened and checked before any is run, so that a slip costs nothing.
    pub async fn run(
        &self,
        plan: &Plan,
        cases: &[&Case],
        model: Option<&str>,
    ) -> Result<Vec<Trial>, EvalError> {
        let cache = self.home.cache("compiled").map_err(StartError::from)?;
        let engine = WasmEngine::new(cache, self.jobs as u32, self.observer.clone())
            .map_err(|error| StartError::from(CompileError::Engine(error)))?;
        let opened: Vec<_> = cases
            .iter()
            .map(|case| self.open(case, plan, model, &engine))
            .collect::<Result<_, _>>()?;
        let trials = opened
            .iter()
            .flat_map(|case| (1..=self.repeats).map(move |repeat| self.trial(case, repeat)));
        let wanted = trials.take_while(|_| !*self.is_interrupted.borrow());
        let mut trials: Vec<_> =
            stream::iter(wanted).buffer_unordered(self.jobs).try_collect().await?;
        trials.sort_by(|a, b| (&a.case, a.repeat).cmp(&(&b.case, b.repeat)));
        Ok(trials)
    }

    pub(super) fn is_scripted(&self, case: &Case) -> bool {
        case.script.is_some() && !self.is_live
    }

    fn open<'c>(
        &self,
        case: &'c Case,
        team: &Plan,
        model: Option<&str>,
        engine: &WasmEngine,
    ) -> Result<Opened<'c>, EvalError> {
        let suite = self.suite;
        let invalid = |at, what: String| suite.source.diagnose([Problem::new(at, what, "")]);
        if case.task.trim().is_empty() {
            return Err(invalid(case.id.span(), "this case's task is empty".into()).into());
        }
        run::flags(team, &case.flags).map_err(|why| invalid(case.id.span(), why.to_string()))?;
        let workspace = case.workspace.as_ref().map(|path| {
            // Its files go to a model, so a stranger's suite must not name just any folder.
            let real = suite
                .beside(path.get_ref())
                .canonicalize()
                .ok()
                .filter(|real| real.is_dir() && team.may_read(real));
            real.ok_or_else(|| {
                invalid(path.span(), format!("`{path}` is not a folder of this repository"))
            })
        });
        let workspace = workspace.transpose()?;
        let script = case.script.as_ref().filter(|_| self.is_scripted(case)).map(|script| {
            let read = team::script_of(script, case.id.get_ref(), &suite.folder());
            read.map_err(|problem| suite.source.diagnose([problem]))
        });
        let graders = case.graders.iter().map(|grader| {
            grader
                .get_ref()
                .open(&suite.folder(), team, engine)
                .map_err(|why| invalid(grader.span(), why))
        });
        let graders: Vec<_> = graders.collect::<Result<_, _>>()?;
        let request = Request {
            task: Some(case.task.clone()),
            model: model.map(Into::into),
            script: script.transpose()?,
            consent: self.consent,
            flags: case.flags.clone(),
            case: Some(case.id.to_string()),
            is_graded: graders.iter().any(|grader| matches!(grader, Grader::Command(..))),
            cap: Some(self.cap.clone()),
            ..Request::default()
        };
        // Consent is to the team in its own workspace.
        Request { lock: self.lock.clone(), ..request.clone() }.models(team, self.home)?;
        let request = Request { consent: Consent::Anything, ..request };
        let plan = team::reload(team, |options| {
            options.workspace = workspace;
            options.hidden.extend(suite.secrets.iter().cloned());
        })?;
        if let Some(more) = plan.grants().into_iter().find(|grant| !team.grants().contains(grant)) {
            return Err(invalid(
                case.id.span(),
                format!("in this case's workspace, the team would also {more}"),
            )
            .into());
        }
        Ok(Opened { case, plan: plan.into(), request, graders })
    }

    async fn trial(
        &self,
        Opened { case, plan, request, graders }: &Opened<'_>,
        repeat: u32,
    ) -> Result<Trial, EvalError> {
        let began = Instant::now();
        let run =
            Run::start(plan.clone(), request.clone(), self.home.clone(), self.observer.clone())
                .await?;
        let (dir, mut is_interrupted) = (run.dir().clone(), self.is_interrupted.clone());
        let grade = async |report: &str, project: &StagedProject| {
            let (records, mut failures) = (dir.records().unwrap_or_default(), Vec::new());
            for grader in graders {
                failures.extend(grader.grade(report, &records, project).await.err());
            }
            failures
        };
        let interrupt = async { drop(is_interrupted.wait_for(|is| *is).await) };
        let (summary, graded) = run.finish_and(interrupt, grade).await;
        let failures = graded.unwrap_or_else(|| Vec::from_iter(summary.error.clone()));
        let records = dir.records().map_err(StartError::from)?;
        let models = records.iter().filter_map(|record| match &record.event {
            Event::RunStarted { models, .. } => {
                Some(std::collections::BTreeSet::from_iter(models.values()))
            }
            _ => None,
        });
        let trial = Trial {
            case: case.id.to_string(),
            split: case.split,
            repeat,
            model: crate::base::text::list(models.flatten()),
            passed: summary.status == Status::Passed && failures.is_empty(),
            seconds: began.elapsed().as_secs_f64(),
            failures,
            summary,
            records,
        };
        (self.on_trial)(&trial);
        Ok(trial)
    }
}

impl Trial {
    /// Whether it was cut short from outside, and so says nothing of the team.
    pub fn was_stopped(&self) -> bool {
        was_stopped(&self.summary)
    }
}
