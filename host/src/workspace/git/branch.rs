//! One commit on a branch. The work tree, the index and `HEAD` are left alone.

use std::{collections::HashMap, io, path::Path};

use super::{
    ambient::{find_ambient_top, git_prefix},
    plumbing::Plumbing,
};
use crate::journal::{Blobs, Changes};

/// The modes of a regular file, as git writes them.
const PLAIN: &str = "100644";
const EXECUTABLE: &str = "100755";

#[derive(Debug, thiserror::Error)]
pub enum BranchError {
    #[error("a branch needs a git repository, and the workspace is in none")]
    NoRepository,
    #[error("a branch needs a commit that holds the workspace; commit it first")]
    NoCommit,
    #[error("`{0}` cannot name a branch; choose another, with no spaces")]
    Name(String),
    #[error("the branch `{0}` exists; choose another name, or delete it")]
    Exists(String),
    #[error("the branch `{0}` is checked out; leave out --branch, or choose another name")]
    CheckedOut(String),
    #[error("the branch `{0}` is gone; choose another name")]
    Gone(String),
    #[error(
        "no commit can hold just these changes, since it would replace `{0}`, such as a submodule; apply them to your files"
    )]
    Displaces(String),
    #[error("git cannot make the branch: {0}")]
    Git(#[from] io::Error),
}

/// A commit that a branch is free to take: the branch is new, or stands at the parent.
pub struct NextCommit {
    git: Plumbing,
    /// The way from the top of the repository to the workspace.
    prefix: String,
    reference: String,
    parent: String,
    is_new: bool,
}

/// The commit that is checked out.
pub fn head_of(workspace: &Path) -> Result<String, BranchError> {
    find_ambient_top(workspace).ok_or(BranchError::NoRepository)?;
    let git = Plumbing::in_ambient(workspace)?;
    git.run(&["rev-parse", "--git-dir"], b"")?;
    let head = git.line(&["rev-parse", "--verify", "HEAD^{commit}"], b"");
    let holds = |head: &String| {
        git.run(&["cat-file", "-e", &format!("{head}:{}", git_prefix(workspace))], b"").is_ok()
    };
    head.ok().filter(holds).ok_or(BranchError::NoCommit)
}

/// The last commit of a branch.
pub fn tip_of(workspace: &Path, name: &str) -> Result<String, BranchError> {
    let tip = ["rev-parse", "--verify", &format!("refs/heads/{name}^{{commit}}")];
    Plumbing::in_ambient(workspace)?.line(&tip, b"").map_err(|_| BranchError::Gone(name.into()))
}

/// Git keeps `a/b` in a folder, which leaves no room for `a`.
pub fn branches_clash(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}

impl NextCommit {
    pub fn on(workspace: &Path, name: &str, parent: &str) -> Result<Self, BranchError> {
        let git =
            Plumbing::in_ambient(find_ambient_top(workspace).ok_or(BranchError::NoRepository)?)?;
        let reference = format!("refs/heads/{name}");
        let branches =
            git.line(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"], b"")?;
        // Git takes a no-break space, which would make a twin that looks the same.
        if name.starts_with('-')
            || name.contains(char::is_whitespace)
            || ["HEAD", "@"].contains(&name)
            || git.run(&["check-ref-format", &reference], b"").is_err()
        {
            return Err(BranchError::Name(name.into()));
        }
        let clash = branches.lines().find(|other| branches_clash(name, other));
        if let Some(other) = clash
            .filter(|it| *it != name || tip_of(workspace, name).ok().as_deref() != Some(parent))
        {
            return Err(BranchError::Exists(other.into()));
        }
        // Moving it would leave that work tree and its index behind.
        if !git.line(&["for-each-ref", "--format=%(worktreepath)", &reference], b"")?.is_empty() {
            return Err(BranchError::CheckedOut(name.into()));
        }
        let (prefix, parent) = (git_prefix(workspace), parent.into());
        Ok(Self { git, prefix, reference, parent, is_new: clash.is_none() })
    }

    /// Returns the commit, whose tree is that of its parent with `changes`. `announce` hears of it
    /// before the branch moves.
    pub fn create(
        self,
        changes: &Changes,
        blobs: &Blobs,
        message: &str,
        announce: impl FnOnce(&str),
    ) -> Result<String, BranchError> {
        let Self { git, prefix, reference, parent, is_new } = &self;
        git.run(&["read-tree", parent], b"")?;
        let entries = git.entries(&["ls-files", "--stage", "-z"])?;
        let modes: HashMap<_, _> = entries
            .iter()
            .filter_map(|entry| Some((entry.split_once('\t')?.1, entry.split_once(' ')?.0)))
            .filter(|(_, mode)| [PLAIN, EXECUTABLE].contains(mode))
            .collect();
        let (mut removed, mut written) = (String::new(), String::new());
        for (path, change) in changes {
            let path = format!("{prefix}{path}");
            let Some(file) = change.after else {
                removed += &format!("0 {}\t{path}\0", "0".repeat(parent.len()));
                continue;
            };
            // With its path, line endings and filters go as they would with `git add`.
            let store = ["hash-object", "-w", "--stdin", &format!("--path={path}")];
            let object = git.line(&store, &blobs.get(file.hash)?)?;
            // With `core.fileMode` off, the bit that was staged need not be the commit's.
            let is_same_bit = change.before.is_some_and(|old| old.executable == file.executable);
            let kept = modes.get(path.as_str()).copied().filter(|_| is_same_bit);
            let mode = kept.unwrap_or(if file.executable { EXECUTABLE } else { PLAIN });
            written += &format!("{mode} {object}\t{path}\0");
        }
        git.run(&["update-index", "-z", "--index-info"], (removed + &written).as_bytes())?;
        let tree = git.line(&["write-tree"], b"")?;

        let differing = git.entries(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=none",
            parent,
            &tree,
        ])?;
        let is_stray =
            |path: &String| !path.strip_prefix(prefix).is_some_and(|it| changes.contains_key(it));
        if let Some(stray) = differing.into_iter().find(is_stray) {
            return Err(BranchError::Displaces(stray));
        }
        let commit_tree = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-p", parent, &tree];
        let commit = git.line(&[git.identity(), &commit_tree].concat(), message.as_bytes())?;
        announce(&commit);
        // The old value makes it fail if the branch has appeared or moved since.
        let old = if *is_new { "" } else { parent };
        git.run(&["update-ref", "-m", "cave-host", reference, &commit, old], b"")?;
        Ok(commit)
    }
}
