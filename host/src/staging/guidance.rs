//! What a repository tells coding agents: its `AGENTS.md` or `CLAUDE.md` files, and its skills.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    base::{RelPath, text},
    journal::Journal,
    workspace::Tree,
};

/// Of those in one folder, only the first counts.
const RULES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const SKILL: &str = "SKILL.md";

/// No prompt has room for more, and all are read before the first request.
const MAX_BYTES: usize = 256 << 10;
const MAX_FILES: usize = 500;

/// The head of a `SKILL.md`.
#[derive(Deserialize)]
pub struct Skill {
    pub name: Option<String>,
    pub description: String,
}

/// The text of each file, or why it has none. Those nearest the top are kept if there are too many.
/// A text comes as [`text::for_prompt`] gives it.
pub fn find(tree: &Tree) -> BTreeMap<RelPath, Result<(String, Option<String>), String>> {
    let is_shadowed = |path: &RelPath| {
        let first = path.parent().and_then(|folder| folder.join(RULES[0]).ok());
        path.file_name() == Some(RULES[1])
            && first.is_some_and(|it| tree.untouched().read(&it).is_ok())
    };
    let visible = tree.untouched().partial();
    let is_rules = |path: &RelPath| path.file_name().is_some_and(|name| RULES.contains(&name));
    let mut paths: Vec<_> = tree
        .staged_paths()
        .filter(|path| is_skill(path) || is_rules(path) && !is_shadowed(path))
        .collect();
    paths.sort_by_key(|path| path.names().count());
    let read = |at: usize, path: &RelPath| {
        if at >= MAX_FILES {
            return Err(format!("only {MAX_FILES} such files are read"));
        }
        // Through a link, it might be a test that is held back.
        let bytes = visible.read(path).map_err(|error| error.to_string())?;
        if bytes.len() > MAX_BYTES {
            return Err(format!("it is over {} KiB", MAX_BYTES >> 10));
        }
        let read = text::for_prompt(&bytes)?;
        if is_skill(path) { Skill::parse(&read.0).map(|_| read) } else { Ok(read) }
    };
    paths.retain(|path| !tree.held_back().contains(path));
    let shown = paths.into_iter().take(MAX_FILES + 1).enumerate();
    shown.map(|(at, path)| (path.clone(), read(at, path))).collect()
}

/// Once for a run, however many agents are given the file.
pub fn warn_of_encoding(journal: &Journal, file: &RelPath, doubt: Option<String>) {
    let warning = doubt.map(|why| format!("agents are given `{file}` as Latin-1, since {why}"));
    if let Some(warning) = warning.filter(|it| !journal.summary().warnings.contains(it)) {
        journal.warn(warning);
    }
}

/// Such as `.agents/skills/release/SKILL.md`.
pub fn is_skill(path: &RelPath) -> bool {
    path.file_name() == Some(SKILL) && path.names().nth_back(2) == Some("skills")
}

impl Skill {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut lines = text.trim_start().lines().map(str::trim_end);
        if lines.next() != Some("---") {
            return Err("it does not start with a `description` between two `---` lines".into());
        }
        let head: Vec<_> = lines.take_while(|line| *line != "---").collect();
        serde_saphyr::from_str(&head.join("\n")).map_err(|error| {
            let error = error.to_string();
            let error = text::one_line(error.lines().next().unwrap_or_default(), 200);
            format!(
                "its head is not YAML with a `description` ({error}); quote a value that holds `: `"
            )
        })
    }
}
