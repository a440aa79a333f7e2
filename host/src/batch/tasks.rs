//! `tasks.toml`.

use std::{ops::Range, path::Path};

use serde::Deserialize;
use toml::Spanned;

use crate::{
    team::{Diagnostic, Problem, Source, script_of},
    workspace::branches_clash,
};

const FORMAT: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<i64>,
    tasks: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    id: Spanned<String>,
    task: Spanned<String>,
    branch: Option<Spanned<String>>,
    script: Option<Spanned<toml::Value>>,
}

pub struct Task {
    pub id: String,
    pub text: String,
    pub branch: String,
    /// Where the file names the branch, or else the id that the name is made of.
    pub branch_at: Range<usize>,
    pub script: Option<Source>,
}

/// In the file's order. A script's path starts at `folder`.
pub fn read_tasks(source: &Source, folder: &Path) -> Result<Vec<Task>, Diagnostic> {
    let (mut tasks, mut problems) = (Vec::<Task>::new(), Vec::new());
    for Table { id, task, branch, script } in source.versioned::<File>(FORMAT)?.tasks {
        let (at, id) = (id.span(), id.into_inner());
        let branch_at = branch.as_ref().map_or(at.clone(), Spanned::span);
        let branch = branch.map_or_else(|| format!("cave/{id}"), Spanned::into_inner);
        if tasks.iter().any(|it| it.id == id) {
            problems.push(Problem::new(at, format!("two tasks have the id `{id}`"), "rename one"));
        } else if let Some(twin) = tasks.iter().find(|it| branches_clash(&it.branch, &branch)) {
            let what = format!("this task's branch, `{branch}`, clashes with `{}`", twin.branch);
            problems.push(Problem::new(at, what, "rename one"));
        }
        let text = task.get_ref().trim().replace("\r\n", "\n");
        if text.is_empty() {
            problems.push(Problem::new(task.span(), "this task is empty", "say what to do"));
        }
        let script = script.map(|it| script_of(&it, &id, folder)).transpose();
        let script = script.unwrap_or_else(|problem| {
            problems.push(problem);
            None
        });
        tasks.push(Task { id, text, branch, branch_at, script });
    }
    if problems.is_empty() { Ok(tasks) } else { Err(source.diagnose(problems)) }
}
