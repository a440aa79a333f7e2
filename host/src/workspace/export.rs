//! Putting a tree on disk, for commands and components to work in.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cap_std::fs::{Dir, DirEntry};
use rayon::prelude::*;

use super::{
    AccessError, Kind, Tree,
    copy::{FILES_PER_TASK, Node, below},
    disk::{remove_entry, sys},
};
use crate::base::{RelPath, Sha256};

const NEW_FILE_MODE: u32 = 0o644;

impl Tree {
    /// Makes the new folder `dest` an independent copy of `folder`. Untouched files keep their
    /// times, and changed ones are as of now.
    pub fn export(&self, folder: &RelPath, dest: &Path) -> io::Result<()> {
        let folder = self.resolve(folder).map_err(|error| match error {
            AccessError::NotFound(_) => io::Error::new(io::ErrorKind::NotFound, error),
            _ => io::Error::other(error),
        })?;
        if self.kind(&folder) != Some(Kind::Dir) {
            let error = AccessError::NotFolder(folder);
            return Err(io::Error::new(io::ErrorKind::NotADirectory, error));
        }
        let dest = sys::create_ambient_dir(dest)?;

        // From the disk rather than the index, which lacks names that are not UTF-8.
        let mut level = Vec::from_iter(self.base.index.folder(folder.as_str()).map(|_| ".".into()));
        while !level.is_empty() {
            let copy = |inner: &PathBuf| self.copy_untouched(&folder, inner, &dest);
            level = level.par_iter().map(copy).collect::<io::Result<Vec<_>>>()?.concat();
        }
        let depth = folder.names().count();
        below(self.changes(), &folder)
            .filter(|(_, change)| change.after.is_some())
            .try_for_each(|(path, _)| self.place_below(path, depth, &dest))
    }

    /// The size and time with which the file at `path` was staged.
    pub fn staged_as(&self, path: &RelPath) -> Option<(u64, SystemTime)> {
        self.base.index.file(path).map(|file| (file.size, file.modified))
    }

    /// Differs between two stagings if a file's size, time or mode does, or a link, or any name.
    pub fn staged_stamp(&self) -> Sha256 {
        Sha256::of_parts(self.base.index.nodes.iter().map(|(path, node)| match node {
            Node::File(file) => format!("{path:?} {} {:?} {}", file.size, file.modified, file.mode),
            Node::Folder(folder) => format!("{path:?} {}", folder.mode),
            Node::Link(target) => format!("{path:?} {target:?}"),
        }))
    }

    /// Makes `path` below `dir` what it is in this tree, with a fresh time: a file, a link, a
    /// folder (whose contents are left alone) or nothing. Whatever is in the way is replaced, and
    /// no link in `dir` is followed.
    pub fn place(&self, path: &RelPath, dir: &Dir) -> io::Result<()> {
        self.place_below(path, 0, dir)
    }

    /// As `place`, where `dir` stands for the first `depth` names of `path`.
    fn place_below(&self, path: &RelPath, depth: usize, dir: &Dir) -> io::Result<()> {
        let kind = self.kind(path);
        let mut folders: Vec<_> = path.names().skip(depth).collect();
        let name = if kind == Some(Kind::Dir) { None } else { folders.pop() };
        let mut dir = dir.try_clone()?;
        for folder in folders {
            if !sys::type_of(&dir, folder)?.is_some_and(|found| found.is_dir()) {
                if kind.is_none() {
                    return Ok(());
                }
                remove_entry(&dir, folder.as_ref())?;
                dir.create_dir(folder)?;
            }
            dir = sys::force_folder(&dir, folder)?;
        }
        let Some(name) = name else { return Ok(()) };
        remove_entry(&dir, name.as_ref())?;

        let mode = self.base.index.file(path).map_or(NEW_FILE_MODE, |file| file.mode);
        let (contents, mode) = match (self.written(path), self.base.index.nodes.get(path)) {
            _ if kind.is_none() => return Ok(()),
            (Some(file), _) => {
                let blob = File::open(self.blobs().path(file.hash))?;
                (blob, sys::with_executable(mode, file.executable))
            }
            (None, Some(Node::Link(target))) => return sys::create_link(&dir, name, target),
            (None, _) => (self.base.open(path)?, mode),
        };
        // The kernel's own stamp lags by up to a tick, and could tie with the last build's.
        sys::write_new(&dir, name, contents, mode, SystemTime::now())
    }

    /// Copies what is untouched in `inner`, which is relative to both `folder` and `dest`. Returns
    /// the folders that it made there.
    fn copy_untouched(
        &self,
        folder: &RelPath,
        inner: &Path,
        dest: &Dir,
    ) -> io::Result<Vec<PathBuf>> {
        let (index, staged) = (&self.base.index, folder.as_path().join(inner));
        let from = self.base.dir.open_dir(&staged)?;
        let to = dest.open_dir(inner)?;
        let here = inner.to_str().and_then(|inner| folder.join(inner).ok());
        let is_superseded = |name: &OsStr| {
            let path = here.as_ref().zip(name.to_str()).and_then(|(here, n)| here.join(n).ok());
            path.is_some_and(|path| {
                self.changes().contains_key(&path) || self.kind(&path).is_none()
            })
        };
        let copy = |entry: &DirEntry| {
            let (name, kind) = (entry.file_name(), sys::entry_type(entry)?);
            if is_superseded(&name) {
                return Ok(None);
            }
            if kind.is_dir() {
                to.create_dir(&name)?;
                return Ok(Some(inner.join(name)));
            }
            if kind.is_symlink() {
                sys::create_link(&to, &name, &from.read_link_contents(&name)?)?;
            } else {
                let (mode, modified) = index.mode_and_time(&staged.join(&name))?;
                sys::write_new(&to, &name, sys::open_file(&from, &name)?.0, mode, modified)?;
            }
            Ok(None)
        };
        let entries: Vec<_> = from.entries()?.collect::<io::Result<_>>()?;
        let folders = entries.par_iter().with_min_len(FILES_PER_TASK).map(copy);
        let folders = folders.filter_map(Result::transpose).collect::<io::Result<_>>()?;
        let (mode, modified) = index.mode_and_time(&staged)?;
        sys::finish_folder(&to, mode, modified)?;
        Ok(folders)
    }
}
