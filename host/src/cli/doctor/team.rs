//! Each step of starting a run, up to its first model call.

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    future::pending,
    path::Path,
    sync::Arc,
};

use super::findings::{Findings, Health};
use crate::{
    agent::CompiledTeam,
    base::{Home, text},
    cli::teams::warnings,
    confine::Exit,
    ecosystem::{self, Root},
    gates::{Baseline, baselines},
    journal::Usage,
    model::{self, Client, Conversation, ModelError, Part},
    report::{Progress, spend},
    run::{
        Request, StartError, check_lock, check_privacy, check_secrets_ambient, compile, stage_in,
    },
    staging::{ProgramRun, Reuse, StagedProject},
    team::{
        ADD_DEPENDENCY, Agent, CommandSpec, ModelSpec, Plan, Preset, Program, TrustStore,
        context::{Cache, Kind},
    },
};

pub async fn examine(
    plan: Arc<Plan>,
    request: &Request,
    is_live: bool,
    home: &Home,
    dir: &Path,
    findings: &mut Findings,
) -> Option<()> {
    findings.add(Health::Ok, "team file", &plan.flow);
    let compiled = findings.need(
        "components",
        compile(&plan, request.consent, home, Arc::new(Progress::new(false))).await,
    )?;
    findings.add(Health::Ok, "components", text::list(plan.components().keys()));
    if let Some(lock) = &request.lock {
        findings.need("lock", check_lock(&compiled, Some(lock), home))?;
        findings.add(Health::Ok, "lock", format!("no drift from sha256 {}", lock.hash()));
    }
    for warning in warnings(&plan, &compiled) {
        findings.add(Health::Warn, "team file", warning);
    }

    // Nothing of the team's runs, and no secret of the user's is looked at, without consent.
    let trust = TrustStore::new(home, &plan);
    findings
        .need("trust", trust.and_then(|store| store.check(std::iter::empty(), request.consent)))?;
    findings.need("secrets", check_secrets_ambient(&compiled));
    models(&compiled, request, is_live, home, findings).await;

    let (project, _) =
        findings.need("stage", stage_in(&compiled, home, dir, Arc::new(())).await)?;
    findings.add(Health::Ok, "stage", text::count(project.stage.file_count(), "file"));
    for warning in project.stage.warnings().iter().chain(project.commands.warnings()) {
        findings.add(Health::Warn, "stage", warning);
    }
    for agent in plan.all_agents() {
        if let Some(preset) = agent.program().and_then(Program::preset)
            && let Some(version) = findings.need("agent", version(preset, agent, &project).await)
        {
            findings.add(Health::Ok, "agent", format!("{version} starts in the sandbox"));
        }
    }
    installers(&compiled, &project, findings).await;
    for baseline in
        findings.need("verify", baselines(&project, &plan, Reuse::Builds, &drop).await)?
    {
        let Baseline { passed, summary, last_lines, load_failure, oversight, .. } = baseline;
        match load_failure {
            Some(why) => findings.add(Health::Fail, "verify", why),
            None if let Some(why) = oversight => findings.add(Health::Warn, "verify", why),
            None if passed => findings.add(Health::Ok, "verify", summary),
            None => {
                findings.add(Health::Warn, "verify", format!("{summary}\n{last_lines}").trim_end())
            }
        }
    }
    Some(())
}

async fn models(
    compiled: &CompiledTeam,
    request: &Request,
    is_live: bool,
    home: &Home,
    findings: &mut Findings,
) {
    let plan = &compiled.plan;
    let (models, note) = match request.models(plan, home) {
        Ok(chosen) => chosen,
        Err(error @ StartError::Trust(_)) => return findings.add(Health::Fail, "trust", error),
        Err(error) => return findings.add(Health::Fail, "model", error),
    };
    findings.need("privacy", check_privacy(compiled, &models.specs));
    let specs: Vec<_> = plan.all_agents().filter_map(|agent| models.spec(agent)).collect();
    for spec in specs.iter().filter(|spec| spec.variables().next().is_some()) {
        findings.need("model", model::check_loopback_owner(&spec.url));
    }
    let specs = BTreeMap::from_iter(specs.into_iter().map(|spec| (&spec.label, spec)));
    let chosen = if specs.is_empty() { "none is asked".into() } else { text::list(specs.keys()) };
    let unsent =
        if is_live || specs.is_empty() { "" } else { "\nnothing was sent; --live tries it" };
    let note = note.map(|note| format!("\n{note}")).unwrap_or_default();
    findings.add(Health::Ok, "model", chosen + &note + unsent);
    for spec in specs.into_values().filter(|_| is_live) {
        if let Some(usage) = findings.need("model", greet(spec).await) {
            findings.add(
                Health::Ok,
                "model",
                format!("{} answered, for {}", spec.label, spend(&usage)),
            );
        }
    }
}

/// One that is missing only warns, since most tasks add no package.
async fn installers(compiled: &CompiledTeam, project: &StagedProject, findings: &mut Findings) {
    let mut members = compiled.all_members().into_iter();
    let adder = members.find(|it| it.tools.iter().any(|tool| tool.name() == ADD_DEPENDENCY));
    let Some(adder) = adder else { return };
    let (plan, mut programs) = (&compiled.plan, BTreeSet::new());
    let is_named = |registry| plan.all().iter().any(|team| team.registries.contains_key(&registry));
    for found in ecosystem::detect(&plan.workspace) {
        let folder = plan.workspace.join(&found.folder);
        let used = ecosystem::all().filter(|one| one.registry().is_some_and(|it| is_named(it.0)));
        programs.extend(used.filter_map(|one| one.installer(Root(&folder))));
    }
    for program in programs {
        let (command, tree) =
            (CommandSpec::new(format!("{program} --version")), project.stage.tree());
        let ran = project.commands.run(&adder.agent, &tree, program, &command, &[], &drop).await;
        let fault = match findings.need("packages", ran).map(|(outcome, _)| outcome.exit) {
            None | Some(Exit::Code(0)) => continue,
            Some(Exit::Code(127)) => "is not installed",
            Some(_) => "does not start in the sandbox",
        };
        let detail = format!(
            "this project adds packages with {program}, which {fault}, so `{ADD_DEPENDENCY}` would fail"
        );
        findings.add(Health::Warn, "packages", detail);
    }
}

/// What it says of itself, in the sandbox.
async fn version(
    preset: &Preset,
    agent: &Agent,
    project: &StagedProject,
) -> Result<String, Box<dyn Error>> {
    let words = [preset.find_ambient()?.to_string_lossy().into(), "--version".into()];
    let command = &CommandSpec::new(text::command_line("exec", &words));
    let shared = tempfile::tempdir_in(&project.scratch)?;
    let (run, tree) =
        (ProgramRun { shown: preset.name, command, shared: shared.path() }, project.stage.tree());
    let (outcome, _) = project.commands.run_program(agent, &tree, run, pending(), &drop).await?;
    let said = text::one_line(outcome.output.lines().last().unwrap_or_default(), 300);
    match outcome.exit {
        Exit::Code(0) => Ok(said),
        exit => {
            let hint = outcome.hint.unwrap_or_default();
            Err(format!("{} ended with {exit} in the sandbox: {said}\n{hint}", preset.name)
                .trim_end()
                .into())
        }
    }
}

async fn greet(spec: &ModelSpec) -> Result<Usage, ModelError> {
    let part = Part { kind: Kind::Artifact, cache: Cache::Live, text: "Say ok.".into() };
    let conversation =
        Conversation { opening: vec![part], max_output: Some(64), ..Conversation::default() };
    Ok(Client::from_ambient_env(spec.clone())?.complete(&conversation, &drop).await?.usage)
}
