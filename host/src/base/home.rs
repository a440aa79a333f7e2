//! Where cave-host keeps its own files: in the user's directories, owner-only.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

/// The state and cache folders. `CAVE_HOME` moves both.
#[derive(Clone, Debug)]
pub struct Home {
    state: PathBuf,
    cache: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("there is no home folder to keep runs in; set CAVE_HOME to a private folder")]
    Unknown,
    #[error("cannot use {path}: {source}; set CAVE_HOME to a folder that only you can write")]
    Unusable { path: PathBuf, source: io::Error },
}

impl Home {
    pub fn from_ambient_env() -> Result<Self, HomeError> {
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(home) = var("CAVE_HOME") {
            return Self::at(&home);
        }
        let folder = |name, usual| {
            (var(name).filter(|path| path.is_absolute()))
                .or_else(|| Some(env::home_dir()?.join(usual)))
                .map(|base| base.join("cave-host"))
                .ok_or(HomeError::Unknown)
        };
        Self::new(folder("XDG_STATE_HOME", ".local/state")?, folder("XDG_CACHE_HOME", ".cache")?)
    }

    /// As if `CAVE_HOME` named this folder.
    pub fn at(home: &Path) -> Result<Self, HomeError> {
        Self::new(home.into(), home.join("cache"))
    }

    fn new(state: PathBuf, cache: PathBuf) -> Result<Self, HomeError> {
        let absolute = |path: PathBuf| {
            std::path::absolute(&path).map_err(|source| HomeError::Unusable { path, source })
        };
        Ok(Self { state: absolute(state)?, cache: absolute(cache)? })
    }

    /// The folders that no agent may reach. They may not exist yet.
    pub fn roots(&self) -> [&Path; 2] {
        [&self.state, &self.cache]
    }

    /// A named folder of lasting state, created if need be.
    pub fn state(&self, name: &str) -> Result<PathBuf, HomeError> {
        Self::folder(self.state.join(name))
    }

    /// A named folder of things that can be made again, created if need be.
    pub fn cache(&self, name: &str) -> Result<PathBuf, HomeError> {
        Self::folder(self.cache.join(name))
    }

    fn folder(path: PathBuf) -> Result<PathBuf, HomeError> {
        (create_private_dir(&path).and_then(|()| fs::canonicalize(&path)))
            .map_err(|source| HomeError::Unusable { path, source })
    }
}

/// Creates a folder and its parents for this user alone. One that exists must be this user's, and
/// is closed to others.
#[cfg(unix)]
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = fs::metadata(path)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user owns it"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
