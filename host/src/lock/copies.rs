//! The files that travel with a lock: its components, and the sources that they were built from.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use super::{LockError, Pins, sources};
use crate::{
    base::{Sha256, replace_file, text},
    team::{Builtins, Component},
};

/// Beside the lock.
pub const FOLDER: &str = ".cave/components";

const KEEP_ALL: &str = "# A lock needs these, whatever the repository ignores.\n!*\n";

pub struct Copies<'a> {
    pub lock: &'a Path,
    pub pins: &'a Pins,
}

impl Copies<'_> {
    pub fn path(&self, label: &str, hash: Sha256, extension: &str) -> PathBuf {
        let file = label.rsplit(['/', ':']).next().unwrap_or_default().trim_end_matches(".wasm");
        let name = text::plain_name(file);
        self.lock.with_file_name(FOLDER).join(format!("{name:.64}-{hash}.{extension}"))
    }

    /// By their labels. A registry keeps its own.
    pub fn components(&self) -> BTreeMap<String, (PathBuf, Sha256)> {
        let own = self.pins.components().filter(|(label, _)| !label.contains("oci://"));
        own.map(|(label, hash)| (label.clone(), (self.path(label, hash, "wasm"), hash))).collect()
    }

    pub fn source(&self, label: &str) -> Option<(PathBuf, Sha256)> {
        let hash = self.pins.text(sources::TABLE, label)?.parse().ok()?;
        Some((self.path(label, hash, "source"), hash))
    }

    /// The reviewed bytes of each built-in. Our own stand in only for a copy that is absent.
    pub fn builtins(&self) -> Result<Builtins, LockError> {
        let pinned = self.components().into_iter().filter_map(|(label, copy)| {
            Some((Builtins::own(label.strip_prefix("builtin:")?)?, copy))
        });
        let reviewed = |(own, (path, hash)): (Component, (PathBuf, Sha256))| {
            let unusable = |why: &str| {
                LockError::Unusable(
                    path.clone(),
                    format!("{why}; restore it, or run `cave-host lock`"),
                )
            };
            let copy = match Component::read_ambient(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && own.hash == hash => own,
                read => {
                    let bytes = read.map_err(|error| unusable(&error.to_string()))?;
                    Component::new(&own.name, bytes.into(), None)
                }
            };
            match copy.hash == hash {
                true => Ok((copy.name.clone(), copy)),
                false => Err(unusable("its bytes are not those that the lock pins")),
            }
        };
        pinned.map(reviewed).collect::<Result<_, _>>().map(Builtins)
    }

    pub fn write(
        &self,
        components: &BTreeMap<String, Component>,
        sources: &BTreeMap<String, sources::Snapshot>,
    ) -> Result<(), LockError> {
        for (label, (path, _)) in self.components() {
            components.get(&label).map_or(Ok(()), |it| write(path, &it.bytes))?;
        }
        for (label, snapshot) in sources {
            self.source(label).map_or(Ok(()), |(path, _)| write(path, &snapshot.to_bytes()))?;
        }
        write(self.lock.with_file_name(FOLDER).join(".gitignore"), KEEP_ALL.as_bytes())
    }

    pub fn paths(&self) -> BTreeSet<PathBuf> {
        let components = self.components();
        let sources = components.keys().filter_map(|label| self.source(label));
        components.values().cloned().chain(sources).map(|(path, _)| path).collect()
    }
}

pub fn write(path: PathBuf, bytes: &[u8]) -> Result<(), LockError> {
    replace_file(&path, bytes).map_err(|error| LockError::Write(path, error))
}
