//! A real folder with the part of a tree that a program is granted. The program may be at work in it
//! at any time, so no link there is ever followed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{self, Read},
    path::Path,
    time::SystemTime,
};

use cap_std::fs::{Dir, Metadata};
use rayon::prelude::*;

use crate::{
    base::{RelPath, Scope, Sha256},
    journal::FileState,
    workspace::{MAX_FILE_BYTES, Tree, disk::sys},
};

/// What is read back is held in memory.
const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 128 << 20;

pub struct LentFolder {
    dir: Dir,
    granted: Scope,
    shown: Tree,
    /// The files that are as the host put them there.
    placed: HashMap<RelPath, Stamp>,
    /// What the program has made of the others, when they were last read.
    touched: BTreeMap<RelPath, Option<FileState>>,
    /// The links and ignored paths that were there then. None of those is lent.
    strays: BTreeMap<RelPath, &'static str>,
}

type Stamp = (u64, Option<SystemTime>, bool);

#[derive(Default)]
pub struct LentChanges {
    /// Deletions come first.
    pub files: Vec<(RelPath, Option<LentFile>)>,
    /// In words, what the program has made that is never kept.
    pub dropped: Vec<String>,
}

/// Its bytes, and whether it is executable.
type LentFile = (Vec<u8>, bool);

impl LentFolder {
    /// `path` is made anew.
    pub fn create(path: &Path, tree: Tree, granted: Scope) -> io::Result<Self> {
        let dir = sys::create_ambient_dir(path)?;
        let mut files = tree.walk(&RelPath::root()).map_err(io::Error::other)?;
        files.retain(|file| granted.contains(file));
        for folder in BTreeSet::from_iter(files.iter().filter_map(RelPath::parent)) {
            dir.create_dir_all(Path::new(".").join(folder))?;
        }
        let placed =
            files.into_par_iter().map(|file| Ok((file.clone(), place(&tree, &file, &dir)?)));
        let placed = placed.collect::<io::Result<_>>()?;
        Ok(Self {
            dir,
            granted,
            shown: tree,
            placed,
            touched: BTreeMap::new(),
            strays: BTreeMap::new(),
        })
    }

    /// Makes it what `tree` is, which undoes those of the program's changes that were not taken.
    pub fn show(&mut self, tree: Tree) -> io::Result<()> {
        let changed = [&self.shown, &tree].into_iter().flat_map(|tree| tree.changes().keys());
        for path in BTreeSet::from_iter(changed.chain(self.touched.keys()).cloned()) {
            let wanted = if self.granted.contains(&path) { tree.file(&path)? } else { None };
            let there = match self.touched.get(&path) {
                Some(state) => *state,
                None if self.placed.contains_key(&path) => self.shown.file(&path)?,
                None => None,
            };
            if wanted != there || wanted.is_none() {
                self.touched.remove(&path);
            }
            if wanted.is_some() && wanted != there {
                self.placed.insert(path.clone(), place(&tree, &path, &self.dir)?);
            } else if wanted != there {
                self.placed.remove(&path);
                // A folder of the tree's may have taken its place already.
                let _ = self.dir.remove_file(&path);
            }
        }
        self.shown = tree;
        Ok(())
    }

    /// How its regular files differ from the tree that was last shown. Links and ignored paths are
    /// left alone, and named the first time that they are seen.
    pub fn changes(&mut self) -> io::Result<LentChanges> {
        let known = self.touched.iter().filter_map(|(path, state)| state.map(|_| path));
        let mut gone = BTreeSet::from_iter(self.placed.keys().chain(known).cloned());
        let (mut written, mut room, old_strays) = (Vec::new(), MAX_BYTES, self.strays.clone());
        for (path, metadata) in self.survey()? {
            if gone.remove(&path) && self.is_placed(&path, &metadata) {
                continue;
            }
            let folder = self.folder(&path.parent().unwrap_or_default())?;
            let (file, _) = sys::open_file(&folder, path.file_name().unwrap_or_default())?;
            let mut bytes = Vec::new();
            let size = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64;
            if size > room.min(MAX_FILE_BYTES) || written.len() == MAX_FILES {
                return Err(io::Error::other(format!("it wrote too much, at `{path}`")));
            }
            room -= size;
            let state = FileState { hash: Sha256::of(&bytes), executable: stamp(&metadata).2 };
            self.note(&path, Some(state));
            if self.shown.file(&path)? != Some(state) {
                written.push((path, Some((bytes, state.executable))));
            }
        }
        gone.iter().for_each(|path| self.note(path, None));
        let new_strays = self.strays.iter().filter(|(path, _)| !old_strays.contains_key(*path));
        Ok(LentChanges {
            files: gone.into_iter().map(|path| (path, None)).chain(written).collect(),
            dropped: new_strays.map(|(path, why)| format!("`{path}`: {why}")).collect(),
        })
    }

    /// The links and ignored paths that are there now, such as the sandbox's own, will never be named.
    pub fn overlook_strays(&mut self) -> io::Result<()> {
        self.survey().map(drop)
    }

    /// Lists its regular files, and notes the strays.
    fn survey(&mut self) -> io::Result<Vec<(RelPath, Metadata)>> {
        let (mut files, mut folders) = (Vec::new(), vec![RelPath::root()]);
        self.strays.clear();
        while let Some(folder) = folders.pop() {
            for entry in self.folder(&folder)?.entries()? {
                let (name, metadata) = entry.and_then(|it| Ok((it.file_name(), it.metadata()?)))?;
                let Some(path) = name.to_str().and_then(|name| folder.join(name).ok()) else {
                    continue;
                };
                if self.shown.is_ignored(&path, metadata.is_dir()) {
                    self.strays.insert(path, "it is ignored");
                } else if metadata.is_symlink() {
                    self.strays.insert(path, "links are not kept");
                } else if metadata.is_dir() {
                    folders.push(path);
                } else if metadata.is_file() {
                    files.push((path, metadata));
                }
            }
        }
        Ok(files)
    }

    fn folder(&self, path: &RelPath) -> io::Result<Dir> {
        self.dir.open_dir(Path::new(".").join(path))
    }

    fn is_placed(&self, path: &RelPath, metadata: &Metadata) -> bool {
        self.placed.get(path) == Some(&stamp(metadata))
    }

    /// From now on it is judged by its bytes, since two of the program's writes may share a time.
    fn note(&mut self, path: &RelPath, state: Option<FileState>) {
        self.placed.remove(path);
        self.touched.insert(path.clone(), state);
    }
}

fn place(tree: &Tree, file: &RelPath, dir: &Dir) -> io::Result<Stamp> {
    tree.place(file, dir)?;
    Ok(stamp(&dir.symlink_metadata(file)?))
}

fn stamp(metadata: &Metadata) -> Stamp {
    let modified = metadata.modified().ok().map(|time| time.into_std());
    #[cfg(unix)]
    let is_executable = sys::is_executable(cap_std::fs::MetadataExt::mode(metadata));
    #[cfg(not(unix))]
    let is_executable = false;
    (metadata.len(), modified, is_executable)
}
