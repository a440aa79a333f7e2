//! One agent's place to run commands, and the steps of running one.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;

use super::{
    ConfineError, Exit, Found, Outcome, cargo,
    copied::Copied,
    disk,
    environment::Environment,
    harvest::harvest,
    hint::Scene,
    job::{Job, Walls},
    launch::Launch,
    limits,
    mirror::Mirror,
    outcome::Doing,
    overlaid::Overlaid,
    sandbox::Shared,
};
use crate::{
    base::RelPath,
    team::{CommandSpec, Tier},
    workspace::{Kind, Tree},
};

/// Dropping the future of either method kills the command's processes.
pub struct Workdir(Arc<Mutex<State>>);

/// Locked until a command's processes are dead, which may be after its future was dropped.
struct State {
    sandbox: Arc<Shared>,
    tier: Option<Tier>,
    folder: Option<Folder>,
    agent: Option<Box<dyn Site>>,
    gate: Option<Box<dyn Site>>,
}

/// A way of showing a tree and its deps to commands.
pub(super) trait Site: Send {
    /// Brings the site in line with the request's tree, and keeps its caches.
    fn prepare(&mut self, request: &Request<'_>) -> io::Result<Prepared>;

    /// Where changes land. There is one from the first `prepare` until `wipe`.
    fn mirror(&self) -> Option<&Mirror>;

    /// The folder on disk that a command's `report` lands in, and its path there.
    fn locate(&self, sandbox: &Shared, report: &RelPath) -> (PathBuf, RelPath);

    /// Removes all that any command could have written.
    fn wipe(&mut self) -> io::Result<()>;
}

pub(super) struct Request<'a> {
    pub sandbox: &'a Shared,
    pub tree: &'a Tree,
    pub command: &'a CommandSpec,
    /// A file that must be absent at the start, and writable.
    pub report: Option<&'a RelPath>,
}

pub(super) struct Prepared {
    /// Where the command sees the workspace.
    pub view: PathBuf,
    pub environment: Environment,
    pub walls: Walls,
    /// Folders to remove while the command runs, when that costs it no time.
    pub litter: Vec<PathBuf>,
}

/// What one call asks for, owned, so that it can go to a blocking thread.
struct Call {
    tree: Tree,
    command: CommandSpec,
    script: String,
    launch: Launch,
}

impl Workdir {
    pub(super) fn new(sandbox: Arc<Shared>, tier: Option<Tier>) -> Self {
        Self(Arc::new(Mutex::new(State { sandbox, tier, folder: None, agent: None, gate: None })))
    }

    /// Runs an agent's command on `tree`, and returns how it changed it. Ignored files stay for the
    /// next command, as a build cache; all else that the next tree lacks is undone.
    pub async fn run(
        &mut self,
        tree: &Tree,
        command: &CommandSpec,
        args: &[String],
    ) -> Result<(Outcome, Vec<Found>), ConfineError> {
        self.call(tree, command, args, State::run).await
    }

    /// Runs a gate on `tree`, and returns its JUnit report. It sees nothing that an earlier command
    /// or gate left, and keeps nothing.
    pub async fn check(
        &mut self,
        tree: &Tree,
        command: &CommandSpec,
        args: &[String],
    ) -> Result<(Outcome, Option<Vec<u8>>), ConfineError> {
        self.call(tree, command, args, State::check).await
    }

    async fn call<T: Send + 'static>(
        &self,
        tree: &Tree,
        command: &CommandSpec,
        args: &[String],
        work: fn(&mut State, Call) -> Result<T, ConfineError>,
    ) -> Result<T, ConfineError> {
        let script = script(&command.run, args)?;
        let (launch, _lifeline) = Launch::new()?;
        let call = Call { tree: tree.clone(), command: command.clone(), script, launch };
        let state = self.0.clone();
        blocking(move || work(&mut state.lock(), call)).await
    }
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ConfineError> + Send + 'static,
) -> Result<T, ConfineError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| ConfineError::Helper(error.into()))?
}

impl State {
    fn run(&mut self, call: Call) -> Result<(Outcome, Vec<Found>), ConfineError> {
        let mut site = self.agent.take().map_or_else(|| self.new_site("a"), Ok)?;
        let tree = call.tree.clone();
        let outcome = self.execute(&mut *site, call, None);
        let site = self.agent.insert(site);
        let outcome = outcome?;
        let changes = |mirror: &Mirror| {
            harvest(mirror, &tree, &self.sandbox.deps).doing("read changes from", &mirror.dir)
        };
        Ok((outcome, site.mirror().map(changes).transpose()?.unwrap_or_default()))
    }

    fn check(&mut self, call: Call) -> Result<(Outcome, Option<Vec<u8>>), ConfineError> {
        let mut site = self.gate.take().map_or_else(|| self.new_site("g"), Ok)?;
        let report = call.command.junit.clone().filter(|report| !report.is_root());
        let outcome = self.execute(&mut *site, call, report.as_ref());
        let report = report.and_then(|report| {
            let (top, path) = site.locate(&self.sandbox, &report);
            disk::find(&top, &path).filter(std::fs::Metadata::is_file)?;
            disk::read(&top.join(path), limits::REPORT_BYTES).ok()
        });
        // A site that is not clean is never used again.
        self.gate = site.wipe().is_ok().then_some(site);
        Ok((outcome?, report))
    }

    fn execute(
        &self,
        site: &mut dyn Site,
        Call { tree, command, script, launch }: Call,
        report: Option<&RelPath>,
    ) -> Result<Outcome, ConfineError> {
        let sandbox = &*self.sandbox;
        sandbox.deps.check_clear_of(&tree)?;
        let staged = tree.resolve(&command.cwd).is_ok_and(|cwd| tree.kind(&cwd) == Some(Kind::Dir));
        if !staged && !sandbox.deps.holds(&command.cwd) {
            return Err(ConfineError::Cwd(command.cwd));
        }
        let request = Request { sandbox, tree: &tree, command: &command, report };
        let Prepared { view, environment, walls, litter } =
            site.prepare(&request).doing("prepare a command's files in", &sandbox.scratch)?;
        let own = environment.own_folders();
        let job = Job { script, cwd: view.join(&command.cwd), env: environment.into_vars(), walls };

        let mut outcome = thread::scope(|scope| {
            // What this misses, the next `prepare` removes or reports.
            let tidy = || litter.iter().for_each(|folder| drop(disk::remove(folder)));
            if !litter.is_empty() {
                let _ = thread::Builder::new().spawn_scoped(scope, tidy);
            }
            launch.run(&job, command.timeout, &sandbox.redactor)
        })?;
        if let (Some(tier), None) = (self.tier, &outcome.hint)
            && outcome.exit != Exit::Code(0)
        {
            let reach = &sandbox.reach(&command);
            outcome.hint = Scene { tier, sandbox, reach, view: &view, own: &own }.explain(&outcome);
        }
        Ok(outcome)
    }

    fn new_site(&mut self, prefix: &str) -> Result<Box<dyn Site>, ConfineError> {
        let Shared { scratch, tree, .. } = &*self.sandbox;
        let parent = match &self.folder {
            None if self.tier == Some(Tier::Landlock)
                && cargo::would_find_config(tree, scratch) =>
            {
                let elsewhere = Folder::in_system_temp().doing("create a folder in", "/var/tmp")?;
                &self.folder.insert(elsewhere).0
            }
            None => scratch,
            Some(elsewhere) => &elsewhere.0,
        };
        let dir = new_folder(parent, prefix).doing("create a folder in", parent)?;
        Ok(match self.tier {
            Some(Tier::Namespaces) => Box::new(Overlaid::new(dir)),
            tier => Box::new(Copied::new(dir, tier.is_some())),
        })
    }
}

/// A folder outside the run's own, for when the folders above that would mislead a tool.
struct Folder(PathBuf);

impl Folder {
    fn in_system_temp() -> io::Result<Self> {
        // `/tmp` may be in memory, and builds are large.
        let made = new_folder(Path::new("/var/tmp"), "cave-");
        made.or_else(|_| new_folder(&std::env::temp_dir(), "cave-"))?.canonicalize().map(Self)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // The system clears its temporary folders of whatever this cannot.
        let _ = disk::remove(&self.0);
    }
}

/// A private folder with a new name.
pub(super) fn new_folder(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    Ok(tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(parent)?.keep())
}

fn script(run: &str, args: &[String]) -> Result<String, ConfineError> {
    let quoted = shlex::try_join(args.iter().map(String::as_str)).map_err(|_| ConfineError::Nul)?;
    match args {
        _ if run.contains('\0') => Err(ConfineError::Nul),
        [] => Ok(run.into()),
        // After a final line break, the first argument would be run as a command.
        _ => Ok(format!("{} {quoted}", run.trim_end())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn arguments_stay_arguments(
            args in prop::collection::vec("[a;$`'\" \n\\\\#*é]{0,6}", 1..4),
        ) {
            let words = shlex::split(&script("test\n", &args).unwrap()).unwrap();
            prop_assert_eq!(&words[1..], args);
        }
    }
}
