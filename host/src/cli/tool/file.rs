//! A component file that the user names.

use std::path::Path;

use crate::{
    base::text,
    cli::Failure,
    team::{Component, OciReference},
};

pub fn component(path: &Path) -> Result<Component, Failure> {
    let bytes = Component::read_ambient(path).map_err(|error| unusable(path, error))?;
    Ok(Component::new(&path.to_string_lossy(), bytes.into(), None))
}

pub fn unusable(path: &Path, why: impl std::fmt::Display) -> Failure {
    let is_remote = path.to_str().is_some_and(OciReference::is_one);
    let why = if is_remote {
        "only a team file can name a registry; give a local file".into()
    } else {
        why.to_string()
    };
    Failure::usage(format!("cannot use `{}`: {why}", path.display()))
}

/// What a program is called as a tool, where no team file names it.
pub fn tool_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    format!("{:.64}", text::plain_name(&stem).trim_start_matches("cave_"))
}
