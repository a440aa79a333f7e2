//! Copying the workspace: what is left out, and the index of what is not.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use cap_std::fs::{Dir, DirEntry};
use rayon::prelude::*;

use super::{
    StageError, hiding,
    ignores::Ignores,
    index::{BaseFile, Folder, Index, Node, Omission},
};
use crate::{
    base::{RelPath, Scope, text},
    workspace::{
        access::is_reserved,
        disk::sys,
        git::{Checkout, Tracked},
    },
};

/// Threads that create files in one folder wait on its lock, so only a large one is shared out.
pub const FILES_PER_TASK: usize = 256;

/// Copies `root` into `copy`, the open folder at `copy_path`. Also returns warnings.
pub fn copy_ambient_workspace(
    root: &Path,
    copy: &Dir,
    copy_path: &Path,
    hide: &Scope,
    checkout: Checkout,
) -> Result<(Index, Vec<String>), StageError> {
    let mut warnings = Vec::new();
    let tracked = Tracked::from_ambient_git(root).unwrap_or_else(|error| {
        warnings.push(format!(
            "git cannot list the tracked files ({error}), so any that are ignored are not staged"
        ));
        Tracked::default()
    });
    let unreadable = |source| StageError::Workspace { root: root.into(), source };
    let scan = Scan {
        root,
        source: sys::open_ambient_dir(root).map_err(unreadable)?,
        copy,
        copy_inside: copy_path.strip_prefix(root).ok(),
        hide,
        hide_folders: hiding::whole_folders(hide),
        tracked,
    };
    let ignores = Ignores::from_ambient_files(root, checkout).map_err(unreadable)?;

    // Level by level, so that depth costs neither stack nor open folders.
    let mut index = Index::default();
    let mut level = vec![Job { real: ".".into(), path: RelPath::root(), ignored: false, ignores }];
    while !level.is_empty() {
        let done: Result<Vec<_>, _> = level.into_par_iter().map(|job| scan.folder(job)).collect();
        level = Vec::new();
        for found in done? {
            index.nodes.extend(found.nodes);
            index.unnamed.extend(found.unnamed);
            index.omitted.extend(found.omitted);
            warnings.extend(found.warnings);
            level.extend(found.folders);
        }
    }
    warnings.extend(hiding::idle_globs(hide, &index));
    warnings.sort();
    Ok((index, warnings))
}

struct Scan<'a> {
    root: &'a Path,
    source: Dir,
    copy: &'a Dir,
    /// Where the copy lies in the workspace, if it does. It must not be copied into itself.
    copy_inside: Option<&'a Path>,
    hide: &'a Scope,
    hide_folders: Scope,
    tracked: Tracked,
}

/// A folder that is made, and still to be filled.
struct Job {
    real: PathBuf,
    /// Differs from `real` where a name is not UTF-8. Rules see such a name; the index does not.
    path: RelPath,
    ignored: bool,
    ignores: Ignores,
}

#[derive(Default)]
struct Found {
    nodes: Vec<(RelPath, Node)>,
    unnamed: Vec<(PathBuf, Node)>,
    omitted: Vec<(RelPath, Omission)>,
    warnings: Vec<String>,
    folders: Vec<Job>,
}

enum Outcome {
    Copied(Node),
    Enter { ignored: bool },
    Omitted(Omission),
    Unusable(io::Error),
}

impl Scan<'_> {
    fn folder(&self, mut job: Job) -> Result<Found, StageError> {
        let failed = |path: &RelPath| {
            let path = self.root.join(path);
            move |source| StageError::Copy { path, source }
        };
        let from = self.source.open_dir(&job.real).map_err(failed(&job.path))?;
        let to = self.copy.open_dir(&job.real).map_err(failed(&job.path))?;
        let entries: Vec<DirEntry> =
            from.entries().and_then(Iterator::collect).map_err(failed(&job.path))?;

        // Going on without the rules would stage the very secrets that they name.
        job.ignores = (job.ignores.entering(self.root, &job.path, &from, &entries))
            .map_err(|source| StageError::Ignores { folder: job.path.clone(), source })?;

        let outcomes = entries.par_iter().with_min_len(FILES_PER_TASK).map(|entry| {
            let name = entry.file_name();
            let Ok(path) = job.path.join(&name.to_string_lossy()) else { return Ok(None) };
            let outcome = self.entry(&job, entry, &path, &from, &to).map_err(failed(&path))?;
            Ok(Some((name, path, outcome)))
        });
        let outcomes: Vec<_> = outcomes.collect::<Result<_, StageError>>()?;
        let (mode, modified) = sys::mode_and_time(&from).map_err(failed(&job.path))?;
        sys::finish_folder(&to, mode, modified).map_err(failed(&job.path))?;

        let mut found = Found::default();
        if outcomes.iter().any(Option::is_none) {
            found.warn(&job.path, "holds paths that are too long to stage");
        }
        let mut children = Vec::new();
        for (name, path, outcome) in outcomes.into_iter().flatten() {
            children.extend(found.add(&job, &name, path, outcome));
        }
        let Job { real, path, ignored, ignores } = job;
        let partial = children.len() < entries.len();
        let node = Node::Folder(Folder { mode, modified, children, partial, ignored, ignores });
        match real.to_str() {
            Some(_) => found.nodes.push((path, node)),
            None => found.unnamed.push((real, node)),
        }
        Ok(found)
    }

    fn entry(
        &self,
        job: &Job,
        entry: &DirEntry,
        path: &RelPath,
        from: &Dir,
        to: &Dir,
    ) -> io::Result<Outcome> {
        let name = entry.file_name();
        let kind = match sys::entry_type(entry) {
            Ok(kind) => kind,
            Err(error) => return unusable(error),
        };
        let is_dir = kind.is_dir();
        if is_reserved(&name.to_string_lossy()) {
            return Ok(Outcome::Omitted(Omission::Reserved));
        }
        let shut = || self.hide_folders.contains(path) || self.copy_inside == Some(path.as_path());
        if self.hide.contains(path) || is_dir && shut() {
            return Ok(Outcome::Omitted(Omission::Hidden));
        }
        let ignored = job.ignored || job.ignores.leave_out(path, is_dir, from, &name);
        if ignored && !self.tracked.holds(path, is_dir) {
            return Ok(Outcome::Omitted(Omission::Ignored));
        }

        if is_dir {
            // Listing and entering are separate permissions, and copying needs both.
            let opened = sys::open_folder(from, &name).and_then(|dir| sys::open_folder(&dir, "."));
            if let Err(error) = opened {
                return unusable(error);
            }
            to.create_dir(&name)?;
            Ok(Outcome::Enter { ignored })
        } else if kind.is_symlink() {
            let target = match from.read_link_contents(&name) {
                Ok(target) => {
                    retarget_ambient_link(self.root, &job.path, &target).unwrap_or(target)
                }
                Err(error) => return unusable(error),
            };
            sys::create_link(to, &name, &target)?;
            Ok(Outcome::Copied(Node::Link(target)))
        } else if kind.is_file() {
            let (file, metadata) = match sys::open_file(from, &name) {
                Ok(opened) => opened,
                Err(error) => return unusable(error),
            };
            let (size, mode, modified) =
                (metadata.len(), sys::mode(&metadata), metadata.modified()?);
            sys::write_new(to, &name, file, mode, modified)?;
            Ok(Outcome::Copied(Node::File(BaseFile {
                size,
                mode,
                modified,
                hash: OnceLock::new(),
            })))
        } else {
            Ok(Outcome::Unusable(io::Error::other("not a regular file")))
        }
    }
}

/// A link in `folder` that reaches the workspace from outside would lead from the copy back to
/// the user's files. Returns a target that stays in the copy.
pub fn retarget_ambient_link(root: &Path, folder: &RelPath, target: &Path) -> Option<PathBuf> {
    if target.to_str().is_some_and(|target| folder.join(target).is_ok()) {
        return None;
    }
    let absolute = root.join(folder).join(target);
    let inside = absolute.ancestors().collect::<Vec<_>>().into_iter().rev().find_map(|start| {
        let rest = absolute.strip_prefix(start).ok()?;
        let start = start.canonicalize().ok()?;
        let inside = start.strip_prefix(root).ok()?.join(rest);
        RelPath::new(&inside.to_string_lossy()).is_ok().then_some(inside)
    })?;
    let shared = folder.names().zip(&inside).take_while(|(a, b)| a == b).count();
    let up = folder.names().skip(shared).map(|_| OsStr::new(".."));
    let relative: PathBuf = up.chain(inside.iter().skip(shared)).collect();
    Some(if relative.as_os_str().is_empty() { ".".into() } else { relative })
}

impl Found {
    /// Records one entry of `job`, and returns its path if the index will hold it.
    fn add(&mut self, job: &Job, name: &OsStr, path: RelPath, outcome: Outcome) -> Option<RelPath> {
        let indexed = job.real.to_str().and(name.to_str()).is_some();
        let child = indexed.then(|| path.clone());
        let omission = match outcome {
            Outcome::Copied(node) => {
                match indexed {
                    true => self.nodes.push((path, node)),
                    false => self.unnamed.push((job.real.join(name), node)),
                }
                return child;
            }
            Outcome::Enter { ignored } => {
                let (real, ignores) = (job.real.join(name), job.ignores.clone());
                self.folders.push(Job { real, path, ignored, ignores });
                return child;
            }
            Outcome::Omitted(omission) => omission,
            Outcome::Unusable(error) => {
                self.warn(&path, &format!("is not staged: {error}"));
                Omission::Unusable
            }
        };
        self.omitted.extend(child.map(|path| (path, omission)));
        None
    }

    fn warn(&mut self, path: &RelPath, what: &str) {
        self.warnings.push(format!("`{}` {what}", text::printable(&path.to_string())));
    }
}

/// Passes over what the user cannot read or has just removed. Any other fault stops the staging.
fn unusable(error: io::Error) -> io::Result<Outcome> {
    use io::ErrorKind::{InvalidInput, NotFound, PermissionDenied};
    match error.kind() {
        PermissionDenied | NotFound | InvalidInput => Ok(Outcome::Unusable(error)),
        _ => Err(error),
    }
}
