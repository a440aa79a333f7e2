//! A run's sandbox: finds its deps, and gives each agent a place to run commands.

use std::{env, io, path::PathBuf, sync::Arc};

use super::{
    Workdir,
    access::Shared,
    common::{ConfineError, Doing, Installed, Setup, disk, real_path},
    deps::{DepKind, Deps},
    store::Store,
};
use crate::{
    base::{RelPath, Sha256, create_private_dir},
    team::Tier,
    workspace::write_git_view,
};

pub struct Sandbox {
    shared: Arc<Shared>,
    deps: Vec<RelPath>,
    warnings: Vec<String>,
}

impl Sandbox {
    pub fn new(setup: Setup) -> Result<Self, ConfineError> {
        let Setup { tree, deps, scratch, private, redactor, stores, identity } = setup;
        let scratch = (create_private_dir(&scratch).and_then(|()| scratch.canonicalize()))
            .doing("create", scratch)?;
        let own = private.iter().map(PathBuf::as_path).chain([tree.base_dir(), &scratch]);
        let mut closed: Vec<_> = own.map(real_path).collect();
        let (mut deps, mut warnings) = Deps::find(&tree, deps, &closed)?;
        let paths = deps.iter().map(|dep| dep.path.clone()).collect();
        let store = Store::claim(&stores, identity, &tree).doing("keep builds in", stores)?;
        match write_git_view(&tree, &store.dir.join("git")) {
            Ok(view) => view.into_iter().for_each(|view| deps.add_git(&tree, view)),
            Err(error) => warnings.push(format!("commands go without git: {error}")),
        }
        closed.extend([tree.root().to_owned(), store.dir.clone()]);
        let shared = Shared::new(tree, deps, scratch, store.into(), closed, redactor);
        Ok(Self { shared: shared.into(), deps: paths, warnings })
    }

    /// The same, with what package managers have added.
    pub fn with(&self, installed: Vec<Installed>) -> Self {
        Self {
            shared: self.shared.with(installed).into(),
            deps: self.deps.clone(),
            warnings: Vec::new(),
        }
    }

    pub fn deps(&self) -> &[RelPath] {
        &self.deps
    }

    /// The usual deps that commands go without, and why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What [`Self::keep_result`] kept, if the workspace, deps and tools seem to be as they were.
    pub fn known_result(&self, command: Sha256) -> Option<Vec<u8>> {
        self.shared.store.result(command, || self.fingerprint())
    }

    /// For a command's result on the untouched files.
    pub fn keep_result(&self, command: Sha256, result: &[u8]) -> io::Result<()> {
        self.shared.store.keep_result(command, self.fingerprint(), result)
    }

    /// Installing a package or a program changes the time of the folder that it goes into.
    fn fingerprint(&self) -> Sha256 {
        let Shared { tree, deps, .. } = &*self.shared;
        let deps = deps.iter().filter(|dep| !matches!(dep.kind, DepKind::Build | DepKind::Git));
        let deps: Vec<_> = deps.map(|dep| dep.real.clone()).collect();
        let programs = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let prefixes =
            deps.clone().into_iter().chain(programs.iter().map(|bin| bin.with_file_name("")));
        let libraries = prefixes.flat_map(|prefix| disk::children(&prefix.join("lib")));
        let packages = libraries
            .filter(|it| disk::name(it).starts_with("python"))
            .map(|it| it.join("site-packages"));
        let places = packages.chain(deps).chain(programs.clone()).chain(env::current_exe());
        let places: Vec<_> =
            places.map(|at| (at.metadata().and_then(|it| it.modified()).ok(), at)).collect();
        Sha256::of(format!("{places:?} {}", tree.staged_stamp()))
    }

    /// A place for one agent's commands. With no tier they are unconfined, but still work on a
    /// disposable copy and are still timed, capped in output and killed.
    pub fn workdir(&self, tier: Option<Tier>) -> Workdir {
        Workdir::new(self.shared.clone(), tier)
    }
}
