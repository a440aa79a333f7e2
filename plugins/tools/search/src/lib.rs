//! The search tool. It stands apart from the file tools because its regex engine is slow to
//! compile, and an agent that cannot search should not wait for that.

use cave_guest::{Error, Result, tool, workspace};
use cave_plugins_common::{
    paths,
    text::{Text, shorten},
};
use regex::{Regex, RegexBuilder};

/// More hits than this mean that the pattern is too wide to be of use.
const MAX_HITS: usize = 100;
const MAX_LINE_CHARS: usize = 200;
const MAX_CONTEXT: usize = 50;

cave_guest::export_tools![grep_search];

/// Find a regex, with context lines.
#[tool(effect = read, timeout = "2m")]
fn grep_search(
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    context: Option<usize>,
) -> Result<String> {
    let regex = compile(&pattern)?;
    let files = paths::matching(path.as_deref().unwrap_or("."), glob.as_deref())?;
    if let Some(glob) = glob.filter(|_| files.is_empty()) {
        return Err(Error::new(format!("no file there fits the glob `{glob}`")));
    }
    let (mut lines, mut hits, mut unread, mut opaque) = (Vec::new(), 0, 0, 0);
    for file in files {
        let Ok(bytes) = workspace::read(&file) else {
            unread += 1;
            continue;
        };
        // Most files are plain UTF-8 with no match, and need not be decoded or copied.
        if str::from_utf8(&bytes)
            .is_ok_and(|text| !regex.is_match(text.trim_start_matches('\u{feff}')))
        {
            continue;
        }
        let Some(text) = Text::decode(&bytes) else { continue };
        opaque += usize::from(text.is_opaque() && !pattern.is_ascii());
        let all: Vec<_> = text.content.lines().collect();
        let mut found: Vec<_> = (0..all.len()).filter(|at| regex.is_match(all[*at])).collect();
        let is_cut = hits + found.len() > MAX_HITS;
        found.truncate(MAX_HITS - hits);
        hits += found.len();
        lines.extend(shown(&file, &all, &found, context.unwrap_or(0).min(MAX_CONTEXT)));
        if is_cut {
            lines.push("[more matches; narrow the pattern or the path]".into());
            break;
        }
    }
    if lines.is_empty() {
        lines.push("[no matches]".into());
    }
    if unread > 0 {
        lines.push(format!("[not searched: {unread} too large or unreadable]"));
    }
    if opaque > 0 {
        lines.push(format!("[{opaque} not UTF-8, where only ASCII is sure to be found]"));
    }
    Ok(lines.join("\n"))
}

/// With context, the file is named once, and its lines are as `view_file` shows them.
fn shown(file: &str, all: &[&str], found: &[usize], context: usize) -> Vec<String> {
    let line = |at: usize| shorten(all[at].trim_end(), MAX_LINE_CHARS);
    if context == 0 {
        return found.iter().map(|at| format!("{file}:{}:{}", at + 1, line(*at))).collect();
    }
    let (mut lines, mut next) = (Vec::new(), 0);
    for hit in found {
        let (start, end) = (hit.saturating_sub(context), all.len().min(hit + context + 1));
        match lines.is_empty() {
            true => lines.push(file.to_owned()),
            false => lines.extend((start > next).then(|| "…".to_owned())),
        }
        lines.extend((start.max(next)..end).map(|at| format!("{}\t{}", at + 1, line(at))));
        next = end;
    }
    lines
}

fn compile(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::new(format!("not a regex: {cause}; escape ( ) [ ] {{ }} . * + ? with \\"))
    })
}
