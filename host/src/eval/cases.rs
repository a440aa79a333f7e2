//! `evals.toml`. Reading it opens none of a case's files.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{EvalError, graders::GraderTable};
use crate::team::{Plan, Problem, Source};

const FORMAT: i64 = 1;

pub struct Suite {
    pub(super) source: Source,
    /// Canonical.
    pub file: PathBuf,
    /// Other models for `build` to try.
    pub models: Vec<String>,
    cases: Vec<Case>,
    /// What no agent may see: this file, and all that its cases name.
    pub(super) secrets: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    models: Vec<String>,
    #[serde(default)]
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: Spanned<String>,
    pub split: Split,
    #[serde(default)]
    approved: bool,
    pub(super) task: String,
    pub(super) workspace: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) flags: Vec<String>,
    /// A path, or the script itself.
    pub(super) script: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub(super) graders: Vec<Spanned<GraderTable>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Profile,
    Development,
    Holdout,
}

impl Suite {
    pub const FILE: &str = "evals.toml";

    pub fn load(path: &Path, team: &Plan) -> Result<Self, EvalError> {
        let unreadable =
            |error| EvalError::Usage(format!("cannot read {}: {error}", path.display()));
        let (source, file) = (
            Source::read_ambient(path).map_err(unreadable)?,
            path.canonicalize().map_err(unreadable)?,
        );
        let File { models, cases, .. } = source.versioned(FORMAT)?;
        let mut suite = Self { source, file, models, cases, secrets: Vec::new() };
        let problems: Vec<_> =
            (0..suite.cases.len()).filter_map(|at| suite.clash(at, team)).collect();
        if !problems.is_empty() {
            return Err(suite.source.diagnose(problems).into());
        }
        let paths = suite.cases.iter().flat_map(|case| suite.paths(case));
        suite.secrets =
            paths.filter_map(|path| path.canonicalize().ok()).chain([suite.file.clone()]).collect();
        // The team's usual suite holds its holdout, whichever is being run.
        if let Some(usual) = team
            .file
            .with_file_name(Self::FILE)
            .canonicalize()
            .ok()
            .filter(|usual| *usual != suite.file)
        {
            suite.secrets.extend(Self::load(&usual, team)?.secrets);
        }
        Ok(suite)
    }

    /// A case that a plan was chosen on proves nothing as a holdout, under whatever id.
    fn clash(&self, at: usize, team: &Plan) -> Option<Problem> {
        let work = |case: &Case| {
            let folder = case
                .workspace
                .as_ref()
                .map_or(team.workspace.clone(), |path| self.beside(path.get_ref()));
            (
                case.task.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>(),
                folder.canonicalize().unwrap_or(folder),
            )
        };
        let (case, own) = (&self.cases[at], work(&self.cases[at]));
        let twin = self.cases[..at].iter().find(|other| {
            other.id == case.id || (other.split != case.split && work(other) == own)
        })?;
        let what = match twin.split == case.split {
            true => format!("two cases are called `{}`", case.id),
            false => {
                format!("this case is in two splits: it is `{}` of {} too", twin.id, twin.split)
            }
        };
        Some(Problem::new(case.id.span(), what, "keep one"))
    }

    /// The approved cases of these splits, sorted by id.
    pub fn cases(&self, splits: &[Split]) -> Vec<&Case> {
        let mut cases: Vec<_> = self
            .cases
            .iter()
            .filter(|case| case.approved && splits.contains(&case.split))
            .collect();
        cases.sort_by_key(|case| case.id.get_ref());
        cases
    }

    pub fn unapproved(&self) -> usize {
        self.cases.iter().filter(|case| !case.approved).count()
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.file.with_file_name("")
    }

    pub(super) fn beside(&self, path: &str) -> PathBuf {
        self.folder().join(path)
    }

    /// The files and folders that a case names.
    pub fn paths(&self, case: &Case) -> Vec<PathBuf> {
        let own = case
            .workspace
            .iter()
            .map(|path| &**path.get_ref())
            .chain(case.script.iter().filter_map(|script| script.get_ref().as_str()));
        own.chain(case.graders.iter().flat_map(|grader| grader.get_ref().paths()))
            .map(|path| self.beside(path))
            .collect()
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
