//! A file's bytes as text that a reader can compare.

use crate::base::{Sha256, text};

pub const PLAIN: &str = "plain text";

/// Text may hold one NUL in this many bytes. Were one enough to make a file binary, a NUL in a
/// comment would keep code from its reviewer.
const BYTES_PER_NUL: usize = 10;

/// Replaces `bytes` with UTF-8 that has no NUL, and returns what they were.
pub fn convert(bytes: &mut Vec<u8>) -> &'static str {
    let decoded = text::decode(bytes).ok();
    let is_text = |text: &String| text.matches('\0').count() * BYTES_PER_NUL <= text.len();
    let (text, form) = match decoded.filter(is_text) {
        Some(text) => {
            let form = match bytes[..] {
                [0xFF, 0xFE, ..] => "UTF-16LE text",
                [0xFE, 0xFF, ..] => "UTF-16BE text",
                [0xEF, 0xBB, 0xBF, ..] => "text with a byte order mark",
                _ => PLAIN,
            };
            (text.replace('\0', "\\x00"), form)
        }
        None if bytes.contains(&0) => {
            (format!("[{} bytes, SHA-256 {}]\n", bytes.len(), Sha256::of(&*bytes)), "binary")
        }
        // The encoding is unknown, and one replacement character for all would hide a change.
        None => {
            let chunks = bytes.utf8_chunks();
            let escaped = chunks.map(|c| format!("{}{}", c.valid(), c.invalid().escape_ascii()));
            (escaped.collect(), "text that is not UTF-8")
        }
    };
    *bytes = text.into_bytes();
    form
}
