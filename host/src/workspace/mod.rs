//! The user's files: a staged copy, each assignment's view of it, and the way back.
//!
//! A [`Stage`] copies the workspace once and never touches that copy again. Every later state is a
//! [`Tree`]: the copy plus changes whose bytes are in the run's blobs. Agents write through a
//! [`View`], and only [`apply()`] writes to the workspace itself.

mod access;
mod apply;
mod copy;
mod diff;
mod disk;
mod export;
#[cfg(all(test, unix))]
mod fixture;
mod git;
#[cfg(unix)]
mod git_view;
mod stage;
#[cfg(all(test, unix))]
mod tests;
mod tree;
mod variants;
mod views;

pub use access::{AccessError, Denial};
pub use apply::{ApplyError, Recovered, apply, is_in_place, recover};
pub use copy::{Rules, StageError, below, changed_ambient};
pub use diff::{diff, readable_diff, review_diff};
pub use disk::{Scratch, is_executable, posix, remove_tree, write_new};
pub use git::{
    BranchError, Commit, History, NextCommit, branches_clash, find_ambient_hooks, find_ambient_top,
    git_prefix, head_of, is_ignored_ambient, tip_of,
};
#[cfg(unix)]
pub use git_view::write_git_view;
pub use stage::Stage;
pub use tree::{Entry, Kind, MAX_FILE_BYTES, Tree};
pub use views::{Closed, LentChanges, LentFolder, Part, View};
