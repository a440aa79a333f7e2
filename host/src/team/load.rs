//! From a team file to a plan: `[team]` and `[budget]`, and the order in which the rest is read.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use super::{
    Budget, Component, Diagnostic, Plan, Problem, SandboxMode, Source, Task,
    file::{BudgetTable, TeamFile, TeamTable, Text},
    reach::Reach,
};
use crate::base::{RelPath, text};

/// The newest team file format that this build reads.
const FORMAT: i64 = 1;

/// The instance pool is reserved up front, in proportion to this.
const MAX_PARALLEL: u32 = 256;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("there is no {}; write one with `cave-host init`, or name another", .0.display())]
    Missing(PathBuf),
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{} is a link that leaves its repository; put a copy in its place", .0.display())]
    LinkOut(PathBuf),
    #[error(transparent)]
    Invalid(#[from] Diagnostic),
}

/// Gathers every problem, so that the user need not fix them one run at a time.
pub(super) struct Loader<'a> {
    pub source: &'a Source,
    /// The team file's folder.
    dir: PathBuf,
    pub workspace: PathBuf,
    pub reach: Reach,
    pub warnings: Vec<String>,
    protected: Vec<RelPath>,
    problems: Vec<Problem>,
}

impl Plan {
    /// Loads a team file, or the `team.toml` in a folder.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let path = if path.is_dir() { path.join("team.toml") } else { path.into() };
        let unreadable = |source: std::io::Error| match source.kind() {
            std::io::ErrorKind::NotFound => LoadError::Missing(path.clone()),
            _ => LoadError::Unreadable { path: path.clone(), source },
        };
        let real = fs::canonicalize(&path).map_err(unreadable)?;
        // Paths count from where the user sees the file, even if it is a link to somewhere else.
        let dir = fs::canonicalize(Path::new(".").join(&path).with_file_name(""));
        let (dir, name) = (dir.map_err(unreadable)?, path.file_name().unwrap_or_default());
        // An error would quote a line of whatever file a stranger's link leads to.
        if !Reach::within_repository_of(&dir).holds(&real) {
            return Err(LoadError::LinkOut(path));
        }
        let source = Source::read_ambient(&path).map_err(unreadable)?;
        Ok(Self::build(source, dir.join(name), dir)?)
    }

    fn build(source: Source, file: PathBuf, dir: PathBuf) -> Result<Self, Diagnostic> {
        let TeamFile { team, budget, models, commands, tools, agents, .. } = parse(&source)?;
        let mut loader = Loader {
            source: &source,
            workspace: dir.clone(),
            reach: Reach::within_repository_of(&dir),
            dir,
            warnings: Vec::new(),
            protected: Vec::new(),
            problems: Vec::new(),
        };
        loader.workspace(team.workspace.as_ref());
        for file in fs::canonicalize(&file).iter().chain([&file]) {
            loader.protect(file);
            loader.protect(&file.with_extension("lock"));
        }
        let task = loader.task(&team);
        let deps = loader.deps(&team);
        loader.sandbox(&team);

        let budget = loader.budget(budget);
        let models = loader.models(models);
        let model = loader.model_ref(team.model.as_ref(), &models).unwrap_or_default();
        let commands = loader.commands(commands);
        let toolsets = loader.toolsets(tools, &commands);
        let cast = loader.cast(agents, &team, &commands, &models);

        let Loader { dir, workspace, mut reach, warnings, protected, problems, .. } = loader;
        let Some((flow, agents)) = cast.filter(|_| problems.is_empty()) else {
            return Err(source.diagnose(problems));
        };
        if team.sandbox == SandboxMode::Host {
            let roles = agents.values().map(|agent| &agent.role);
            reach.host(&source, roles.chain(toolsets.values().map(|set| &set.component)));
        }
        let folder = dir.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Self {
            name: team.name.or(folder).unwrap_or_else(|| "team".into()),
            source,
            file,
            workspace,
            flow,
            task,
            sandbox: team.sandbox,
            confinement: team.confinement.map(toml::Spanned::into_inner),
            hide: team.hide.0,
            deps,
            protected,
            budget,
            commands,
            toolsets,
            agents,
            warnings,
            models,
            model,
            reach,
        })
    }
}

fn parse(source: &Source) -> Result<TeamFile, Diagnostic> {
    let invalid = |error: toml::de::Error| source.diagnose([error.into()]);
    let table: toml::Table = toml::from_str(&source.text).map_err(invalid)?;
    match table.get("format").and_then(toml::Value::as_integer) {
        None | Some(1..=FORMAT) => toml::from_str(&source.text).map_err(invalid),
        Some(format) => Err(source.diagnose([Problem::in_file(format!(
            "this is format {format}, and this cave-host reads format {FORMAT}; upgrade cave-host"
        ))])),
    }
}

impl Loader<'_> {
    pub fn problem(&mut self, at: Range<usize>, what: impl Into<String>, hint: impl Into<String>) {
        self.report(Problem::new(at, what, hint));
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    /// Reports a name that is not among those `known`.
    pub fn unknown<'k>(
        &mut self,
        at: Range<usize>,
        what: String,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) {
        self.problem(at, what, text::suggest(name, known));
    }

    pub fn component(&mut self, path: &Text) -> Option<Component> {
        let name = path.get_ref();
        let read = fs::canonicalize(self.dir.join(name))
            .and_then(|real| Ok((Component::read_ambient(&real)?, real)));
        match read {
            Ok((bytes, real)) => {
                self.protect(&real);
                self.reach.path(&real, format!("run the component at `{name}`"));
                Some(Component::new(name, bytes.into(), Some(path.span())))
            }
            Err(error) => {
                let is_missing = error.kind() == std::io::ErrorKind::NotFound;
                let hint = if is_missing { "relative to the team file" } else { "" };
                self.problem(path.span(), format!("cannot use `{name}`: {error}"), hint);
                None
            }
        }
    }

    fn protect(&mut self, path: &Path) {
        let inside = path.strip_prefix(&self.workspace).ok();
        self.protected.extend(inside.and_then(|path| RelPath::from_path(path).ok()));
    }

    fn workspace(&mut self, written: Option<&Text>) {
        let Some(written) = written else { return };
        match fs::canonicalize(self.dir.join(written.get_ref())) {
            Ok(real) if real.is_dir() => {
                self.reach.path(&real, format!("read and change the files in `{written}`"));
                self.workspace = real;
            }
            _ => {
                let what = format!("the workspace `{written}` is not a folder");
                self.problem(written.span(), what, "relative to the team file");
            }
        }
    }

    fn task(&mut self, team: &TeamTable) -> Option<Task> {
        match (&team.task, &team.task_file) {
            (Some(_), Some(file)) => {
                self.problem(file.span(), "the team has both `task` and `task_file`", "keep one");
                None
            }
            (_, Some(file)) => Some(Task::File(file.get_ref().clone())),
            (text, None) => text.clone().map(Task::Text),
        }
    }

    fn deps(&mut self, team: &TeamTable) -> Option<Vec<RelPath>> {
        let deps = team.deps.as_ref()?;
        for dep in deps {
            if dep.get_ref().is_root() {
                self.problem(dep.span(), "the whole workspace cannot be a dep", "name a folder");
            } else if let Ok(real) = fs::canonicalize(self.workspace.join(dep.get_ref())) {
                self.reach.path(&real, format!("let commands read `{dep}`"));
                // A single ignored file is no installed dependency, and is likely to be a `.env`.
                if real.is_file() {
                    self.reach.grant(format!("let commands read `{dep}`, which may hold secrets"));
                }
            }
        }
        Some(deps.iter().map(|dep| dep.get_ref().clone()).collect())
    }

    fn sandbox(&mut self, team: &TeamTable) {
        if let (SandboxMode::Host, Some(tier)) = (team.sandbox, &team.confinement) {
            let what = "`confinement` asks for a sandbox, and `sandbox = \"host\"` for none";
            self.problem(tier.span(), what, "keep one");
        }
    }

    fn budget(&mut self, table: BudgetTable) -> Budget {
        if let Some(usd) = &table.usd
            && !(usd.get_ref().is_finite() && *usd.get_ref() > 0.0)
        {
            self.problem(usd.span(), "`usd` must be a positive number", "such as 2.0");
        }
        if let Some(parallel) = &table.parallel
            && parallel.get_ref().get() > MAX_PARALLEL
        {
            self.problem(parallel.span(), format!("`parallel` is at most {MAX_PARALLEL}"), "");
        }
        let default = Budget::default();
        Budget {
            tokens: table.tokens.map_or(default.tokens, Into::into),
            usd: table.usd.map(toml::Spanned::into_inner),
            time: table.time.map_or(default.time, |time| time.0),
            model_calls: table.model_calls.map_or(default.model_calls, Into::into),
            parallel: table.parallel.map_or(default.parallel, |count| count.get_ref().get()),
        }
    }
}
