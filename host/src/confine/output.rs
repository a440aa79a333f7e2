//! A command's output as text: without terminal escapes, and only the head and tail if long.

use std::collections::VecDeque;

use super::limits::OUTPUT_BYTES;

/// Room for the line that marks the cut.
const NOTE_BYTES: usize = 64;
/// Test runners and compilers put their verdict last, so the tail gets the larger share.
const HEAD_BYTES: usize = OUTPUT_BYTES / 3;
const TAIL_BYTES: usize = OUTPUT_BYTES - HEAD_BYTES - NOTE_BYTES;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: u64,
    escape: Escape,
}

/// Where the stream is within an escape sequence, which may span reads.
#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    Outside,
    Begun,
    /// After `ESC [`, as in a colour.
    Control,
    /// After `ESC ]`, as in a title or link.
    Text,
}

impl Capture {
    pub fn push(&mut self, mut bytes: &[u8]) {
        const ESC: u8 = 0x1B;
        while let Some((&byte, rest)) = bytes.split_first() {
            self.escape = match (self.escape, byte) {
                (_, ESC) => Escape::Begun,
                // A line break ends any sequence, so that a stray one cannot swallow a verdict.
                (Escape::Outside, _) | (_, b'\n') => {
                    let end = memchr::memchr(ESC, bytes).unwrap_or(bytes.len());
                    self.keep(&bytes[..end]);
                    (self.escape, bytes) = (Escape::Outside, &bytes[end..]);
                    continue;
                }
                (Escape::Begun, b'[') => Escape::Control,
                (Escape::Begun, b']') => Escape::Text,
                (Escape::Begun, 0x20..=0x2F) | (Escape::Control, 0x20..=0x3F) => self.escape,
                (Escape::Begun | Escape::Control, _) | (Escape::Text, 0x07) => Escape::Outside,
                (Escape::Text, _) => Escape::Text,
            };
            bytes = rest;
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    pub fn finish(self) -> String {
        let mut bytes = self.head;
        if self.cut > 0 {
            bytes.extend(format!("\n[… {} bytes cut …]\n", self.cut).bytes());
        }
        bytes.extend(self.tail);
        // One byte for each bad run, where the usual replacement would take three.
        let chunks = bytes.utf8_chunks();
        chunks.flat_map(|c| [c.valid(), if c.invalid().is_empty() { "" } else { "?" }]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn captured(bytes: &[u8], read: usize) -> String {
        let mut capture = Capture::default();
        bytes.chunks(read).for_each(|chunk| capture.push(chunk));
        capture.finish()
    }

    #[test]
    fn colours_and_links_go_and_their_text_stays() {
        let fancy =
            "\x1b[1;31mé\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\b\x1b]8;;\x07 \x1b]stray\nFAILED";
        assert_eq!(captured(fancy.as_bytes(), 1), "é b \nFAILED");
    }

    #[test]
    fn a_flood_keeps_its_head_and_tail() {
        let text = captured(&[b"first", &[0xFF; 1 << 20][..], b"last"].concat(), 4096);
        assert!(text.starts_with("first") && text.ends_with("last") && text.contains("bytes cut"));
        assert!(text.len() <= OUTPUT_BYTES);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn reads_may_split_anywhere(text in "[\x1b\\[\\]0;mé\n\x07]{0,40}", read in 1..8_usize) {
            let whole = captured(text.as_bytes(), usize::MAX);
            prop_assert!(!whole.contains('\x1b'));
            prop_assert_eq!(whole.matches('\n').count(), text.matches('\n').count());
            prop_assert_eq!(captured(text.as_bytes(), read), whole);
        }
    }
}
