//! The user's repository. Git may be absent, and so may a repository.

mod ambient;
mod branch;
mod history;
mod plumbing;

pub use ambient::{
    Checkout, Tracked, ambient_git, find_ambient_excludes, find_ambient_global_ignores,
    find_ambient_hooks, find_ambient_top, git_prefix, given, is_ignored_ambient, output, prefix,
};
pub use branch::{BranchError, NextCommit, branches_clash, head_of, tip_of};
pub use history::{Commit, History};
pub use plumbing::Plumbing;
