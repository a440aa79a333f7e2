//! Helpers for text that comes from users, models and commands.

use std::{borrow::Cow, error::Error};

use super::Sha256;

/// What [`comparable`] calls UTF-8 with no byte order mark.
pub const PLAIN_TEXT: &str = "plain text";

/// Text may hold one NUL in this many bytes. Were one enough to make a file binary, a NUL in a
/// comment would keep code from its reviewer.
const BYTES_PER_NUL: usize = 10;

const BINARY: &str = "is binary, or UTF-16 with no byte order mark";

/// Lines of `width` that split no word, so that a path or a command can still be copied.
pub fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// Text without the byte order mark that some editors add.
pub fn strip_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A file's text without its byte order mark: UTF-8, or UTF-16 if so marked. The error is the
/// number of the first line that is neither.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, []) = bytes.as_chunks() else { return Err(1) };
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().or(Err(1))
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => Ok(strip_bom(text).into()),
            Err(error) => Err(bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count()),
        },
    }
}

/// A file that a person wrote for the host or for a model, with LF line endings. The error says how
/// to save it.
pub fn written(bytes: &[u8]) -> Result<String, String> {
    let text = decode(bytes)
        .map_err(|line| format!("line {line} is not UTF-8; save the file as UTF-8"))?;
    match text.contains('\n') {
        _ if !is_text(&text) => Err(format!("it {BINARY}; save the file as UTF-8")),
        true => Ok(text.replace("\r\n", "\n")),
        // Classic Mac OS ended lines with a lone CR.
        false => Ok(text.replace('\r', "\n")),
    }
}

/// The same for one that is still of use to a model if some characters are misread. Also gives the
/// reason, if it was taken as Latin-1.
pub fn for_prompt(bytes: &[u8]) -> Result<(String, Option<String>), String> {
    let read = match written(bytes) {
        Ok(text) => (!text.contains('\0')).then_some((text, None)),
        Err(why) => readable(bytes).map(|text| (text, Some(why))),
    };
    read.ok_or_else(|| format!("it {BINARY}"))
}

fn is_text(decoded: &str) -> bool {
    decoded.matches('\0').count() * BYTES_PER_NUL <= decoded.len()
}

/// For a prompt or a search: any text file with Unix line endings, taken as Latin-1 if it is
/// nothing else. `None` if binary.
pub fn readable(bytes: &[u8]) -> Option<String> {
    let text = decode(bytes).unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}

/// For a parser that must get past bad bytes: each run of them becomes a replacement character.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    decode(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Owned)
}

/// For a diff: text with no NUL in which any change of the bytes shows, and what the bytes were.
pub fn comparable(bytes: &[u8]) -> (String, &'static str) {
    match decode(bytes).ok().filter(|text| is_text(text)) {
        Some(text) => {
            let form = match bytes {
                [0xFF, 0xFE, ..] => "UTF-16LE text",
                [0xFE, 0xFF, ..] => "UTF-16BE text",
                [0xEF, 0xBB, 0xBF, ..] => "text with a byte order mark",
                _ => PLAIN_TEXT,
            };
            (text.replace('\0', "\\x00"), form)
        }
        None if bytes.contains(&0) => {
            (format!("[{} bytes, SHA-256 {}]\n", bytes.len(), Sha256::of(bytes)), "binary")
        }
        // The encoding is unknown, and one replacement character for all would hide a change.
        None => {
            let chunks = bytes.utf8_chunks();
            let escaped = chunks.map(|c| format!("{}{}", c.valid(), c.invalid().escape_ascii()));
            (escaped.collect(), "text that is not UTF-8")
        }
    }
}

/// For output whose size is capped: text that is no longer than its bytes. Each bad run becomes
/// `?`, where a replacement character would take three bytes.
pub fn compact(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|c| [c.valid(), if c.invalid().is_empty() { "" } else { "?" }]).collect()
}

/// Text that cannot drive a terminal: control and direction characters are shown as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    let active = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(active) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if active(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The start of `text` on one line, at most `max` characters long.
pub fn one_line(text: &str, max: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut chars = words.flat_map(str::chars);
    let mut line: String = chars.by_ref().take(max).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// The head and tail of `text`, about `max` bytes in all, with a note of what was cut.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    // Test runners and compilers put their verdict last, so the tail gets the larger share.
    let head = text.floor_char_boundary(max / 3);
    let tail = text.ceil_char_boundary(text.len() - (max - max / 3));
    Cow::Owned(format!("{}\n[… {} bytes cut …]\n{}", &text[..head], tail - head, &text[tail..]))
}

/// The candidate that `typed` is most likely a slip for: a few edits away, or a shorter or longer form.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = one_line(typed, 100).to_lowercase();
    // Jaro-Winkler alone likes any word of the same letters: `edit_file` for `read_file`.
    let is_slip = |candidate: &&str| {
        let candidate = candidate.to_lowercase();
        let edits = (candidate.chars().count().max(typed.chars().count()) / 4).max(1);
        candidate.contains(&typed)
            || typed.contains(&candidate)
            || strsim::osa_distance(&typed, &candidate) <= edits
    };
    (candidates.into_iter().filter(is_slip))
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// What to try instead of `typed`: the closest candidate, or else all of them.
pub fn suggest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<_> = candidates.into_iter().collect();
    match closest(typed, candidates.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None if candidates.is_empty() => "there are none".into(),
        None => format!("expected one of: {}", candidates.join(", ")),
    }
}

/// A command with its arguments, quoted as a shell would need them.
pub fn command_line(command: &str, args: &[String]) -> String {
    let quoted = args.iter().map(|arg| shlex::try_quote(arg).unwrap_or(arg.into()));
    quoted.fold(command.into(), |line, arg| format!("{line} {arg}"))
}

/// With `_` for each character that a file's or a tool's name may not hold everywhere.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// What an error comes down to, without the layers that a library put around it.
pub fn root_cause(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// A number with its noun: `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// For a pattern that is part of the program.
pub fn pattern(fixed: &str) -> regex::Regex {
    regex::Regex::new(fixed).expect("the pattern is valid")
}

/// Items joined by commas.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_cannot_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\r\nb\rc\u{202e}"), "a\\u{1b}[2J\nb\\rc\\u{202e}");
    }

    #[test]
    fn each_conversion_treats_bad_bytes_its_own_way() {
        let latin1 = b"caf\xe9\r\n";
        assert_eq!(readable(latin1).unwrap(), "café\n");
        assert_eq!(lossy(latin1), "caf\u{fffd}\r\n");
        assert_eq!(comparable(latin1), ("caf\\xe9\r\n".into(), "text that is not UTF-8"));
        assert_eq!(compact(latin1), "caf?\r\n");
        assert_eq!(lossy(b"\xff\xfea\0"), "a");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("ééééééé", 7), "é\n[… 8 bytes cut …]\néé");
        assert_eq!(one_line(" é\n b  cd", 5), "é b …");
        assert_eq!(one_line("é b", 3), "é b");
    }

    #[test]
    fn only_a_slip_gets_a_suggestion() {
        let known = ["edit_file", "grep_search", "set_flag", "context", "test", "verify"];
        for (typed, meant) in [("tset", "test"), ("grep", "grep_search"), ("Verify_cmd", "verify")]
        {
            assert_eq!(closest(typed, known), Some(meant));
        }
        for typed in ["read_file", "set_file", "contact", ""] {
            assert_eq!(closest(typed, known), None, "{typed}");
        }
    }
}
