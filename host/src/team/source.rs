//! A text file that the user wrote, freed of its encoding and its line endings.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use crate::{
    base::{Sha256, text},
    flow::Quoted,
};

/// Far above any real team file, script or task, and it stops a wrong path from filling memory.
const MAX_BYTES: u64 = 8 << 20;

/// A text file and the name that the user knows it by.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read_ambient(path: &Path) -> io::Result<Self> {
        Self::from_reader(path.display().to_string(), File::open(path)?)
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark, as Windows tools write it. Lines end with LF.
    pub fn from_reader(name: String, reader: impl Read) -> io::Result<Self> {
        let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
        let mut bytes = Vec::new();
        if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            return Err(invalid(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        Ok(Self { name, text: text::written(&bytes).map_err(invalid)? })
    }

    /// A string of this file's, for a parser that will point into it.
    pub fn quoted(&self, string: &toml::Spanned<String>) -> Quoted {
        let (text, literal) = (string.get_ref(), self.text.get(string.span()).unwrap_or_default());
        let start = literal.rfind(text.as_str()).map(|at| string.span().start + at);
        Quoted {
            text: text.as_str().into(),
            at: start.map_or(string.span(), |at| at..at + text.len()),
        }
    }

    /// The same whichever line endings it has, since a program can give a text that no file held.
    pub(super) fn hash(&self) -> Sha256 {
        Sha256::of(with_lf(&self.text))
    }
}

/// A string from a team file, trimmed. Its lines end with LF, even if it spells out `\r\n`.
pub(super) fn normalized(string: &str) -> String {
    with_lf(string.trim())
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}
