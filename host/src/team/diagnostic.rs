//! Errors in a file that the user wrote, shown with the line that causes them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;

use super::source::Source;
use crate::{base::text, flow::Fault};

/// Later problems are mostly echoes of the first few.
const MAX_SHOWN: usize = 10;

#[derive(Debug, PartialEq)]
pub struct Problem {
    message: String,
    at: Option<Range<usize>>,
    hint: String,
}

/// One or more problems, ready to print after `error: `.
#[derive(Debug, thiserror::Error)]
#[error("{shown}")]
pub struct Diagnostic {
    shown: String,
    /// The first problem without its line, for a file that the user never saw.
    pub brief: String,
}

impl Problem {
    pub fn new(at: Range<usize>, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), at: Some(at), hint: hint.into() }
    }

    pub fn in_file(message: impl Into<String>) -> Self {
        Self { message: message.into(), at: None, hint: String::new() }
    }
}

impl From<Fault> for Problem {
    fn from(Fault { message, hint, at }: Fault) -> Self {
        Self::new(at, message, hint)
    }
}

impl Diagnostic {
    /// This, and then the problems of another file.
    pub fn and(self, other: Self) -> Self {
        Self { shown: format!("{self}\n\nerror: {other}"), ..self }
    }
}

impl From<toml::de::Error> for Problem {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message().trim_end();
        // serde gives the name that it did not know, then those it does, each in backticks.
        let mut names = message.split('`').skip(1).step_by(2);
        let (message, hint) = match (message.split(" `").next(), names.next()) {
            (Some("unknown field"), Some(key)) => {
                (format!("unknown key `{key}`"), text::suggest(key, names))
            }
            (Some("unknown variant"), Some(value)) => {
                (format!("unknown value `{value}`"), text::suggest(value, names))
            }
            (Some("missing field"), Some(key)) => {
                (format!("`{key}` is missing"), "add it here".into())
            }
            _ => (message.replace("a sequence", "a list in [brackets]"), String::new()),
        };
        Self { message, at: error.span(), hint }
    }
}

impl Source {
    /// Reads it as TOML that may name its `format`, of which `newest` is the last that this build knows.
    pub fn versioned<T: DeserializeOwned>(&self, newest: i64) -> Result<T, Diagnostic> {
        match self.table()?.get("format").and_then(toml::Value::as_integer) {
            Some(format) if format > newest => Err(self.diagnose([Problem::in_file(format!(
                "this is format {format}, and this cave-host reads format {newest}; upgrade cave-host"
            ))])),
            _ => toml::from_str(&self.text).map_err(|error| self.diagnose([error.into()])),
        }
    }

    /// Checks only that it is TOML.
    pub fn table(&self) -> Result<toml::Table, Diagnostic> {
        self.text.parse().map_err(|error: toml::de::Error| {
            // The first that is reported need not be the first in the file.
            let faults = toml::de::DeTable::parse_recoverable(&self.text).1;
            let first = faults.iter().filter_map(|fault| Some(fault.span()?.start)).min();
            self.diagnose(first.and_then(|at| self.lookalike(at)).into_iter().chain([error.into()]))
        })
    }

    /// What web pages and word processors put in place of a space or a quote, on a fault's line.
    fn lookalike(&self, fault: usize) -> Option<Problem> {
        let line = self.text.get(..fault)?.rfind('\n').map_or(0, |end| end + 1);
        self.text[line..].lines().next()?.char_indices().find_map(|(at, c)| {
            let (what, cure) = match c {
                '“' | '”' | '„' | '‘' | '’' => ("a curly quote", "type a straight one"),
                '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("invisible", "delete it"),
                _ if c.is_whitespace() && !c.is_ascii() => ("not a plain space", "type it again"),
                _ => return None,
            };
            let (start, code) = (line + at, u32::from(c));
            let message = format!("this character, U+{code:04X}, is {what}");
            Some(Problem::new(start..start + c.len_utf8(), message, cure))
        })
    }

    pub fn diagnose(&self, problems: impl IntoIterator<Item = Problem>) -> Diagnostic {
        let mut problems: Vec<_> = problems.into_iter().collect();
        problems.sort_by_key(|problem| problem.at.as_ref().map(|at| at.start));
        let shown: Vec<_> = problems.iter().take(MAX_SHOWN).map(|one| self.render(one)).collect();
        let all = shown.join("\n\n");
        let brief = problems.first().map(|Problem { message, hint, .. }| match &**hint {
            "" => message.clone(),
            hint => format!("{message}; {hint}"),
        });
        Diagnostic {
            shown: all.strip_prefix("error: ").unwrap_or(&all).to_owned(),
            brief: brief.unwrap_or_default(),
        }
    }

    fn render(&self, Problem { message, at, hint }: &Problem) -> String {
        let message = text::one_line(message, 400);
        let Some(at) = at else { return format!("error: {}: {message}", self.name) };
        let edge = |offset| self.text.floor_char_boundary(offset);
        let mark = AnnotationKind::Primary.span(edge(at.start)..edge(at.end));
        let snippet = Snippet::source(&self.text)
            .path(&self.name)
            .annotation(mark.label((!hint.is_empty()).then_some(hint)));
        let report = [Group::with_title(Level::ERROR.primary_title(&message)).element(snippet)];
        Renderer::plain().render(&report)
    }
}
