//! Turning a copy of the work tree into one of a commit. What is ignored or hidden stays left out, so
//! commands still find their deps.

use std::{collections::BTreeSet, io, iter, path::Path, sync::OnceLock, time::SystemTime};

use cap_std::fs::Dir;

use super::{
    index::{BaseFile, Folder, Index, Node, Omission, below},
    scan::retarget_ambient_link,
};
use crate::{
    base::{RelPath, Scope},
    workspace::{
        access::is_reserved,
        disk::sys,
        git::{Plumbing, git_prefix},
    },
};

const SUBMODULE: &str = "160000";

pub struct Rewind<'a> {
    pub copy: &'a Dir,
    pub index: &'a mut Index,
}

impl Rewind<'_> {
    /// `copy_path` is canonical. A submodule stays as it is checked out.
    pub fn to(
        mut self,
        commit: &str,
        root: &Path,
        copy_path: &Path,
        hide: &Scope,
    ) -> io::Result<()> {
        let git = Plumbing::in_ambient(root)?.on(copy_path)?;
        git.run(&["read-tree", &format!("{commit}:{}", git_prefix(root))], b"")?;
        let (mut committed, mut submodules) = (BTreeSet::new(), BTreeSet::new());
        for entry in git.entries(&["ls-files", "--stage", "-z"])? {
            let set = if entry.starts_with(SUBMODULE) { &mut submodules } else { &mut committed };
            set.extend(entry.split_once('\t').and_then(|(_, path)| RelPath::new(path).ok()));
        }
        git.run(&["update-index", "-q", "--ignore-submodules", "--refresh"], b"")?;
        let differing =
            git.entries(&["diff-files", "--name-only", "-z", "--ignore-submodules=all"])?;
        let is_left_out = |path: &RelPath| {
            hide.contains(path)
                || path.names().any(is_reserved)
                || self.index.omission(path) == Some(Omission::Hidden)
        };
        let differing = differing.iter().filter_map(|path| RelPath::new(path).ok());
        let differing: BTreeSet<_> = differing.filter(|path| !is_left_out(path)).collect();

        let is_stale = |(path, node): &(&RelPath, &Node)| {
            !matches!(node, Node::Folder(_))
                && !path.ancestors().any(|folder| submodules.contains(folder))
                && (!committed.contains(*path) || differing.contains(*path))
        };
        let stale: Vec<_> =
            self.index.nodes.iter().filter(is_stale).map(|(path, _)| path.clone()).collect();
        stale.iter().try_for_each(|path| self.remove(path))?;

        let listed: String = differing.iter().map(|path| format!("{path}\0")).collect();
        git.run(&["checkout-index", "--force", "-z", "--stdin"], listed.as_bytes())?;
        differing.iter().try_for_each(|path| self.add(path, root))
    }

    /// With each folder above it that is then empty.
    fn remove(&mut self, file: &RelPath) -> io::Result<()> {
        self.copy.remove_file(file)?;
        let mut gone = file.clone();
        while let Some(parent) = gone.parent() {
            self.index.nodes.remove(&gone);
            let Some(Node::Folder(folder)) = self.index.nodes.get_mut(&parent) else { break };
            folder.children.retain(|child| *child != gone);
            if folder.partial || parent.is_root() || !folder.children.is_empty() {
                break;
            }
            self.copy.remove_dir(&parent)?;
            gone = parent;
        }
        Ok(())
    }

    /// Indexes a file that git has written, and any folders that it made on the way.
    fn add(&mut self, file: &RelPath, root: &Path) -> io::Result<()> {
        let way: Vec<_> = iter::successors(Some(file.clone()), RelPath::parent).collect();
        for pair in way.windows(2).rev() {
            let [path, parent] = [&pair[0], &pair[1]];
            if path != file && self.index.folder(path.as_str()).is_some() {
                continue;
            }
            // Git has replaced a folder of this name.
            let inner: Vec<_> = below(&self.index.nodes, path).map(|(it, _)| it.clone()).collect();
            inner.iter().for_each(|path| drop(self.index.nodes.remove(path)));
            let was_ignored = self.index.omitted.remove(path).is_some();
            let Some(Node::Folder(outer)) = self.index.nodes.get_mut(parent) else { continue };
            outer.children.extend((!outer.children.contains(path)).then(|| path.clone()));
            let modified = SystemTime::now();
            let node = if path != file {
                let (ignored, ignores) = (outer.ignored || was_ignored, outer.ignores.clone());
                Node::Folder(Folder {
                    mode: outer.mode,
                    modified,
                    children: Vec::new(),
                    partial: was_ignored,
                    ignored,
                    ignores,
                })
            } else if self.copy.symlink_metadata(path)?.is_symlink() {
                let mut target = self.copy.read_link_contents(path)?;
                if let Some(inside) = retarget_ambient_link(root, parent, &target) {
                    self.copy.remove_file(path)?;
                    sys::create_link(self.copy, path, &inside)?;
                    target = inside;
                }
                Node::Link(target)
            } else {
                let (_, found) = sys::open_file(self.copy, path)?;
                Node::File(BaseFile {
                    size: found.len(),
                    mode: sys::mode(&found),
                    modified: found.modified()?,
                    hash: OnceLock::new(),
                })
            };
            self.index.nodes.insert(path.clone(), node);
        }
        Ok(())
    }
}
