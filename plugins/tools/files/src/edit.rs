//! Edits that respect a file's line endings, whichever ones the model writes.

use cave_guest::{Error, Result};
use cave_plugins_common::text::Text;

/// Replaces the one occurrence of `old`. CRLF and LF match each other.
pub fn replace(content: &str, old: &str, new: &str) -> Result<String> {
    let (plain, old) = (with_lf(content), with_lf(old));
    let Some(first) = old.chars().next() else {
        return Err(Error::new("`old` is empty; give the text to replace, or use write_file"));
    };
    let start = plain.find(&old).ok_or_else(|| not_found(&plain, &old))?;
    // Looking on from the next character finds an overlapping occurrence too.
    let next = start + first.len_utf8();
    if let Some(again) = plain[next..].find(&old) {
        let (first, second) = (line_at(&plain, start), line_at(&plain, next + again));
        return Err(Error::new(format!(
            "`old` occurs more than once (lines {first} and {second}); include more around it"
        )));
    }

    let (start, end) = (unfold(content, start), unfold(content, start + old.len()));
    // In a file of mixed endings, new lines follow the line that they are put in.
    let crlf = match content[start..].find('\n') {
        Some(at) => content[..start + at].ends_with('\r'),
        None => is_mostly_crlf(content),
    };
    let new = if crlf { with_crlf(new) } else { with_lf(new) };
    Ok([&content[..start], &new, &content[end..]].concat())
}

/// New content for a file, in its old encoding and, unless the content has its own, line endings.
pub fn rewrite(old: &Text, content: &str) -> Text {
    let content = content.strip_prefix('\u{feff}').unwrap_or(content);
    let crlf = is_mostly_crlf(&old.content) && !content.contains('\r');
    Text { content: if crlf { with_crlf(content) } else { content.into() }, encoding: old.encoding }
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn with_crlf(text: &str) -> String {
    with_lf(text).replace('\n', "\r\n")
}

fn is_mostly_crlf(content: &str) -> bool {
    content.matches("\r\n").count() * 2 > content.matches('\n').count()
}

/// The offset in `content` that is `offset` in `with_lf(content)`.
fn unfold(content: &str, mut offset: usize) -> usize {
    for (at, _) in content.match_indices("\r\n") {
        if at >= offset {
            break;
        }
        offset += 1;
    }
    offset
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

fn not_found(plain: &str, old: &str) -> Error {
    let first = old.lines().map(str::trim).find(|line| !line.is_empty());
    Error::new(match first.and_then(|line| plain.find(line)) {
        Some(at) => format!(
            "`old` is not in the file, though its first line is at line {}; copy it exactly",
            line_at(plain, at)
        ),
        None => "`old` is not in the file; view it and copy the text without line numbers".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_are_kept() {
        let edit = |content, old, new| replace(content, old, new).unwrap();
        assert_eq!(edit("a\r\nb\r\nc\r\n", "a\nb\n", "x\ny\n"), "x\r\ny\r\nc\r\n");
        assert_eq!(edit("a\r\nb", "\nb", "\nc\nd"), "a\r\nc\r\nd");
        assert_eq!(edit("a\nb\n", "a\r\nb", "x\r\ny"), "x\ny\n");
        assert_eq!(edit("a\r\nb\nc\r\n", "b", "x\ny"), "a\r\nx\ny\nc\r\n");
        assert_eq!(edit("é\r\né\r\nz", "z", "y"), "é\r\né\r\ny");
    }

    #[test]
    fn an_ambiguous_edit_is_refused() {
        for (content, old) in [("a a", "a"), ("aaa", "aa"), ("a", ""), ("a", "b")] {
            assert!(replace(content, old, "x").is_err(), "{content} {old}");
        }
    }
}
