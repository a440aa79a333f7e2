//! The file tools.

mod edit;
mod elision;
mod slips;
mod view;

use cave_guest::{
    Error, HostError, Result, tool,
    workspace::{self, Kind},
};
use cave_plugins_common::{paths, text::Text};

/// Enough to see a folder's shape; `grep_search` finds things in larger ones.
const MAX_ENTRIES: usize = 300;

cave_guest::export_tools![view_file, list_dir, write_file, edit_file, delete_file];

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Replacement {
    old: String,
    new: String,
}

/// Show a file, lines from..to, or a symbol (* outlines).
#[tool(effect = read, result = page)]
fn view_file(
    path: String,
    from: Option<usize>,
    to: Option<usize>,
    symbol: Option<String>,
) -> Result<String> {
    let content = read_text(&path)?.content;
    let symbols = || workspace::symbols(&path);
    match symbol.as_deref().filter(|name| !name.is_empty()) {
        Some("*") => view::outline(&symbols()?),
        Some(name) => view::symbol(&content, &symbols()?, name),
        None if from.or(to).is_none() && content.len() > 2 * view::PAGE_BYTES => {
            view::overview(&content, &symbols()?)
        }
        None => view::numbered(&content, from, to),
    }
}

/// List a folder, or find files by glob.
#[tool(effect = read, result = page)]
fn list_dir(path: Option<String>, glob: Option<String>) -> Result<String> {
    let path = path.as_deref().unwrap_or(".");
    let name = |entry: workspace::Entry| match entry.kind {
        Kind::File => entry.name,
        Kind::Folder => format!("{}/", entry.name),
        Kind::Link => format!("{}@", entry.name),
    };
    let entries = match glob.as_deref().filter(|glob| !glob.is_empty()) {
        None => workspace::list_folder(path)?.into_iter().map(name).collect(),
        glob => paths::matching(path, glob)?,
    };
    let shown = entries.iter().take(MAX_ENTRIES).cloned();
    let note = match entries.len() {
        0 => Some("[empty]".into()),
        count => (count > MAX_ENTRIES).then(|| format!("[{} more]", count - MAX_ENTRIES)),
    };
    Ok(shown.chain(note).collect::<Vec<_>>().join("\n"))
}

/// Create, replace or append to a file.
#[tool(effect = write, result = inline)]
fn write_file(path: String, content: String, append: Option<bool>) -> Result<()> {
    let old = match workspace::read(&path) {
        Err(HostError::NotFound(_)) => None,
        _ if append == Some(true) => Some(read_text(&path)?),
        old => old.ok().and_then(|old| Text::decode(&old)),
    };
    let bytes = match old {
        Some(old) if append == Some(true) => {
            old.encode_instead(edit::append(&old.content, &content))?
        }
        Some(old) => old.encode_instead(edit::rewrite(&old.content, &content)?)?,
        None => content.into_bytes(),
    };
    Ok(workspace::write(&path, &bytes)?)
}

/// Replace the one occurrence of old with new, or do so for each of edits.
#[tool(effect = write, result = inline)]
fn edit_file(
    path: String,
    old: Option<String>,
    new: Option<String>,
    edits: Option<Vec<Replacement>>,
) -> Result<String> {
    let all: Vec<_> = match (old, new, edits.unwrap_or_default()) {
        (Some(old), Some(new), more) => {
            [Replacement { old, new }].into_iter().chain(more).collect()
        }
        (None, None, edits) if !edits.is_empty() => edits,
        _ => return Err(Error::new("give both `old` and `new`, or `edits`")),
    };
    let text = read_text(&path)?;
    let (mut content, mut results) = (text.content.clone(), Vec::new());
    for (number, Replacement { old, new }) in (1..).zip(&all) {
        let (edited, lines) =
            edit::replace(&content, old, new).map_err(|error| match all.len() {
                1 => error,
                _ => Error::new(format!("no edit was made, since in edit {number} {error}")),
            })?;
        results.push(view::result(&edited, lines));
        content = edited;
    }
    workspace::write(&path, &text.encode_instead(content)?)?;
    Ok(results.join("…\n"))
}

/// Delete a file.
#[tool(effect = write, result = inline)]
fn delete_file(path: String) -> Result<()> {
    Ok(workspace::delete(&path)?)
}

fn read_text(path: &str) -> Result<Text> {
    let bytes = workspace::read(path).map_err(|error| paths::explained(path, error))?;
    Text::decode(&bytes)
        .ok_or_else(|| Error::new(format!("`{path}` is binary ({} bytes)", bytes.len())))
}
