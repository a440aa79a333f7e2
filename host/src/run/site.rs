//! Where a run works: the stage, and the sandbox for its commands.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Cast, StartError, blocking,
    commands::{Commands, Recorder},
};
use crate::{
    base::{Home, RelPath, create_private_dir},
    confine::{self, ConfineError, Sandbox, Setup},
    journal::Blobs,
    team::{Plan, SandboxMode},
    workspace::{Rules, Stage},
};

pub struct Site {
    pub stage: Stage,
    pub commands: Arc<Commands>,
    /// For tools' private folders.
    pub scratch: PathBuf,
    pub warnings: Vec<String>,
}

/// How a `verify` command does before any agent has worked.
pub struct Baseline {
    pub command: String,
    pub passed: bool,
    pub summary: String,
}

impl Site {
    /// Sets up in the folder `work`, which the caller removes afterwards.
    pub async fn open(
        plan: &Arc<Plan>,
        cast: &Cast,
        home: &Home,
        work: &Path,
        blobs: Blobs,
    ) -> Result<Self, StartError> {
        let private: Vec<_> =
            home.roots().iter().filter_map(|root| root.canonicalize().ok()).collect();
        if let Some(state) = private.iter().find(|state| state.starts_with(&plan.workspace)) {
            return Err(StartError::StateInWorkspace(state.clone()));
        }
        let (scratch, for_commands) = (work.join("tools"), work.join("commands"));
        for folder in [&scratch, &for_commands] {
            create_private_dir(folder).map_err(|error| StartError::Io(folder.clone(), error))?;
        }

        let mut commanders = cast.all_members().into_iter().filter(|member| member.runs_commands());
        let runs_commands = commanders.clone().next().is_some();
        let is_confined = commanders.any(|member| member.agent.sandbox != SandboxMode::Host);
        let rules = Rules { hide: plan.hide.clone(), protected: plan.protected.clone() };
        let (root, base) = (plan.workspace.clone(), work.join("stage"));
        let (stage, chosen) = tokio::join!(
            blocking(move || Stage::create(&root, &base, Arc::new(blobs), rules)),
            async {
                match is_confined {
                    true => confine::choose_tier(plan.confinement, &for_commands).await.map(Some),
                    false => Ok(None),
                }
            }
        );
        let (stage, chosen) = (stage?, chosen?);

        let (tree, deps) = (stage.tree(), plan.deps.clone());
        let setup = move |deps| Setup {
            tree: tree.clone(),
            deps,
            scratch: for_commands.clone(),
            private: private.clone(),
        };
        let sandbox = blocking(move || runs_commands.then(|| sandbox(deps, setup))).await;
        let (sandbox, left_out) = sandbox.transpose()?.unzip();
        let mut warnings = stage.warnings().to_vec();
        warnings.extend(left_out.into_iter().flatten().map(|dep| {
            format!(
                "`{dep}` leads outside the workspace, so commands get it only if `deps` lists it"
            )
        }));
        warnings.extend(chosen.iter().flat_map(|chosen| chosen.notes.clone()));
        let commands = Commands::new(sandbox, chosen.map(|chosen| chosen.tier));
        Ok(Self { stage, commands: Arc::new(commands), scratch, warnings })
    }

    /// Runs each `verify` once on the untouched stage. The error is about one that cannot start.
    pub async fn baselines(
        &self,
        plan: &Plan,
        record: Recorder<'_>,
    ) -> Result<Vec<Baseline>, String> {
        let (tree, mut baselines) = (self.stage.tree(), Vec::<Baseline>::new());
        for agent in plan.all_agents().collect::<Vec<_>>() {
            let Some(verify) = &agent.verify else { continue };
            let check = self.commands.recall(agent, verify, &tree, record).await;
            let check = check.map_err(|error| format!("`{verify}` cannot start: {error}"))?;
            if check.could_not_start() {
                return Err(format!(
                    "`{verify}` cannot start in the sandbox: {}\nInstall what it needs, or correct \
                     it under [commands]",
                    check.output()
                ));
            }
            let (passed, summary) = match &check.report {
                _ if check.ran_no_tests() => (true, format!("`{verify}` finds no tests yet")),
                Some(Err(fault)) => (false, format!("{}, and {fault}", check.ending())),
                _ => (check.succeeded(), check.ending()),
            };
            if baselines.iter().all(|earlier| earlier.command != verify.to_string()) {
                baselines.push(Baseline { command: verify.to_string(), passed, summary });
            }
        }
        Ok(baselines)
    }
}

/// The sandbox, and the usual deps that it goes without. A link that a repository came with may
/// lead anywhere, so one that leaves the workspace has to be listed, and so consented to.
fn sandbox(
    listed: Option<Vec<RelPath>>,
    setup: impl Fn(Option<Vec<RelPath>>) -> Setup,
) -> Result<(Sandbox, Vec<RelPath>), ConfineError> {
    let first = setup(listed.clone());
    let root = first.tree.root().to_owned();
    let sandbox = Sandbox::new(first)?;
    let is_inside =
        |dep: &RelPath| root.join(dep).canonicalize().is_ok_and(|real| real.starts_with(&root));
    let (inside, outside): (Vec<_>, Vec<_>) = sandbox.deps().iter().cloned().partition(is_inside);
    if listed.is_some() || outside.is_empty() {
        return Ok((sandbox, Vec::new()));
    }
    Ok((Sandbox::new(setup(Some(inside)))?, outside))
}
