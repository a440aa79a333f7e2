//! From a team file's text to its tables.

use super::TeamFile;
use crate::team::{diagnostic::Diagnostic, source::Source};

/// The newest team file format that this build reads.
const FORMAT: i64 = 1;

pub fn parse(source: &Source) -> Result<TeamFile, Diagnostic> {
    source.versioned(FORMAT)
}
