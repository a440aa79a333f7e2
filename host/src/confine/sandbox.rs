//! What all of a run's commands have in common.

use std::{
    borrow::Cow,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use super::{
    ConfineError, Setup, Workdir,
    deps::{Dep, Deps},
    editable, logins,
    outcome::Doing,
    reach::{Reach, real_path},
    shadow,
    toolchains::Toolchains,
};
use crate::{
    base::{Redactor, RelPath, create_private_dir},
    team::{CommandSpec, Tier},
    workspace::Tree,
};

pub struct Sandbox {
    shared: Arc<Shared>,
    deps: Vec<RelPath>,
    warnings: Vec<String>,
}

/// Whatever takes a search of the disk is found once, by the first command that needs it.
pub struct Shared {
    /// The untouched stage.
    pub tree: Tree,
    pub deps: Deps,
    pub bins: Vec<PathBuf>,
    pub scratch: PathBuf,
    /// The real workspace and cave-host's own folders.
    pub closed: Vec<PathBuf>,
    pub redactor: Redactor,
    toolchains: OnceLock<Toolchains>,
    /// From unconfined commands, and from confined ones.
    hidden: [OnceLock<Vec<Vec<RelPath>>>; 2],
    links_back: OnceLock<Vec<Vec<RelPath>>>,
    last_built: OnceLock<SystemTime>,
    editable: OnceLock<Vec<PathBuf>>,
}

impl Sandbox {
    pub fn new(setup: Setup) -> Result<Self, ConfineError> {
        let Setup { tree, deps, scratch, private, redactor } = setup;
        let scratch = (create_private_dir(&scratch).and_then(|()| scratch.canonicalize()))
            .doing("create", scratch)?;
        let own = private.iter().map(PathBuf::as_path).chain([tree.base_dir(), &scratch]);
        let mut closed: Vec<_> = own.map(real_path).collect();
        let (deps, warnings) = Deps::find(&tree, deps, &closed)?;
        closed.push(tree.root().to_owned());
        Ok(Self {
            deps: deps.iter().map(|dep| dep.path.clone()).collect(),
            warnings,
            shared: Arc::new(Shared {
                bins: deps.bins(),
                tree,
                deps,
                scratch,
                closed,
                redactor,
                toolchains: OnceLock::new(),
                hidden: Default::default(),
                links_back: OnceLock::new(),
                last_built: OnceLock::new(),
                editable: OnceLock::new(),
            }),
        })
    }

    pub fn deps(&self) -> &[RelPath] {
        &self.deps
    }

    /// The usual deps that commands go without, and why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A place for one agent's commands. With no tier they are unconfined, but still work on a
    /// disposable copy and are still timed, capped in output and killed.
    pub fn workdir(&self, tier: Option<Tier>) -> Workdir {
        Workdir::new(self.shared.clone(), tier)
    }
}

impl Shared {
    pub fn toolchains(&self) -> &Toolchains {
        self.toolchains
            .get_or_init(|| Toolchains::from_ambient_env(&self.deps, self.closed.clone()))
    }

    pub fn reach(&self, command: &CommandSpec) -> Cow<'_, Reach> {
        let mut reach = Cow::Borrowed(&self.toolchains().reach);
        command.read.iter().for_each(|path| reach.to_mut().grant(path));
        reach
    }

    /// Each dep, with the paths in it that commands do not see: what `hide` holds, and logins.
    /// Unconfined commands keep those, or pip would turn from a private index to the public one.
    pub fn deps_and_hidden(&self, confined: bool) -> impl Iterator<Item = (&Dep, &[RelPath])> {
        let of = |dep: &Dep| {
            let mut hidden = dep.hidden(self.tree.hide());
            for login in logins::in_folder(&dep.real).filter(|_| confined) {
                if !hidden.iter().any(|path| login.starts_with(path)) {
                    hidden.retain(|path| !path.starts_with(&login));
                    hidden.push(login);
                }
            }
            hidden
        };
        let hidden = &self.hidden[usize::from(confined)];
        let hidden = hidden.get_or_init(|| self.deps.iter().map(of).collect());
        self.deps.iter().zip(hidden.iter().map(Vec::as_slice))
    }

    /// For each dep, the links in it that lead to the workspace's own files.
    pub fn links_back(&self) -> &[Vec<RelPath>] {
        let of = |dep| shadow::links_back(dep, &self.deps, self.tree.root());
        self.links_back.get_or_init(|| self.deps.iter().map(of).collect())
    }

    pub fn last_built(&self) -> SystemTime {
        *self.last_built.get_or_init(|| self.deps.last_built())
    }

    /// The folders of the workspace that Pythons outside it import from.
    pub fn editable(&self) -> &[PathBuf] {
        (self.editable)
            .get_or_init(|| editable::sources(&self.toolchains().prefixes, self.tree.root()))
    }
}
