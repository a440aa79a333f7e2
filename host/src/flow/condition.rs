//! What a gate, a choice or an agent waits for.

use std::{fmt, sync::Arc};

use regex::Regex;
use serde_json::Value;

use super::{Kind, Mention, Message};
use crate::base::text;

#[derive(Clone, Debug)]
pub enum Condition {
    Always,
    /// It has given a report, even one that asks for revision.
    Responded(Mention),
    /// Its latest report passed its gate.
    Passed(Mention),
    Flag(Arc<str>),
    Message(Pattern),
    /// A component, by its path in the team file.
    Plugin(Arc<str>),
    All(Arc<[Condition]>),
    Any(Arc<[Condition]>),
    Not(Arc<Condition>),
}

/// A message for which every part that is given holds.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub from: Option<Mention>,
    pub kind: Option<Kind>,
    pub matches: Option<Arc<Regex>>,
}

impl Condition {
    /// Whether it holds, given whether each of its [atoms](Self::atoms) does. `None` is unknown.
    pub fn eval(&self, atom: &mut impl FnMut(&Self) -> Option<bool>) -> Option<bool> {
        let mut until = |decisive: bool, parts: &[Self]| {
            let mut result = Some(!decisive);
            for part in parts {
                match part.eval(atom) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            result
        };
        match self {
            Self::Always => Some(true),
            Self::All(parts) => until(false, parts),
            Self::Any(parts) => until(true, parts),
            Self::Not(inner) => inner.eval(atom).map(|value| !value),
            _ => atom(self),
        }
    }

    /// Its parts that ask about the run, as opposed to combining others.
    pub fn atoms(&self) -> Vec<&Self> {
        match self {
            Self::Always => Vec::new(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::atoms).collect(),
            Self::Not(inner) => inner.atoms(),
            _ => vec![self],
        }
    }

    /// Whom an atom is about.
    pub fn subject(&self) -> Option<&Mention> {
        match self {
            Self::Responded(who) | Self::Passed(who) => Some(who),
            Self::Message(pattern) => pattern.from.as_ref(),
            _ => None,
        }
    }

    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.atoms().into_iter().filter_map(|atom| match atom {
            Self::Flag(flag) => Some(&**flag),
            _ => None,
        })
    }
}

impl Pattern {
    pub fn fits(&self, message: &Message) -> bool {
        self.from.as_ref().is_none_or(|from| from.name.as_str() == &*message.from)
            && self.kind.is_none_or(|kind| kind == message.kind)
            && self.matches.as_ref().is_none_or(|regex| regex.is_match(&message.text))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => f.write_str("always"),
            Self::Responded(who) => write!(f, "responded({})", who.name),
            Self::Passed(who) => write!(f, "passed({})", who.name),
            Self::Flag(flag) => write!(f, "when_flag({flag})"),
            Self::Message(Pattern { from, kind, matches }) => {
                let parts = [
                    from.as_ref().map(|from| format!("from = {}", from.name)),
                    kind.map(|kind| format!("kind = {kind}")),
                    matches
                        .as_ref()
                        .map(|regex| format!("matches = {}", Value::from(regex.as_str()))),
                ];
                write!(f, "when_message({})", text::list(parts.into_iter().flatten()))
            }
            Self::Plugin(path) => write!(f, "plugin({})", Value::from(&**path)),
            Self::All(parts) => write!(f, "all_of({})", text::list(parts.iter())),
            Self::Any(parts) => write!(f, "any_of({})", text::list(parts.iter())),
            Self::Not(inner) => write!(f, "not({inner})"),
        }
    }
}
