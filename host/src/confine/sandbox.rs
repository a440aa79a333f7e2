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
    editable,
    outcome::Doing,
    reach::{Reach, real_path},
    toolchains::Toolchains,
};
use crate::{
    base::{RelPath, create_private_dir},
    team::{CommandSpec, Tier},
    workspace::Tree,
};

pub struct Sandbox {
    shared: Arc<Shared>,
    deps: Vec<RelPath>,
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
    toolchains: OnceLock<Toolchains>,
    hidden: OnceLock<Vec<Vec<RelPath>>>,
    last_built: OnceLock<SystemTime>,
    editable: OnceLock<Vec<PathBuf>>,
}

impl Sandbox {
    pub fn new(Setup { tree, deps, scratch, private }: Setup) -> Result<Self, ConfineError> {
        let scratch = (create_private_dir(&scratch).and_then(|()| scratch.canonicalize()))
            .doing("create", scratch)?;
        let own = private.iter().map(PathBuf::as_path).chain([tree.base_dir(), &scratch]);
        let mut closed: Vec<_> = own.map(real_path).collect();
        let deps = Deps::find(&tree, deps, &closed)?;
        closed.push(tree.root().to_owned());
        Ok(Self {
            deps: deps.iter().map(|dep| dep.path.clone()).collect(),
            shared: Arc::new(Shared {
                bins: deps.bins(),
                tree,
                deps,
                scratch,
                closed,
                toolchains: OnceLock::new(),
                hidden: OnceLock::new(),
                last_built: OnceLock::new(),
                editable: OnceLock::new(),
            }),
        })
    }

    pub fn deps(&self) -> &[RelPath] {
        &self.deps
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

    /// Each dep, with the paths in it that `hide` holds.
    pub fn deps_and_hidden(&self) -> impl Iterator<Item = (&Dep, &[RelPath])> {
        let find = || self.deps.iter().map(|dep| dep.hidden(self.tree.hide())).collect();
        self.deps.iter().zip(self.hidden.get_or_init(find).iter().map(Vec::as_slice))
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
