//! Text to flows and conditions, with every name resolved and every fault placed in the team file.

mod condition;
mod flow;
mod tokens;

use std::{ops::Range, sync::Arc};

use super::{Condition, Flow};
use crate::base::AgentName;

/// No one writes more by hand. They hold after named parts are put in, which could otherwise
/// double a flow's size with each line.
const MAX_BYTES: usize = 8 << 10;
const MAX_DEPTH: usize = 32;
const MAX_PARTS: usize = 512;

/// What is wrong, where in the team file, and what to do.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub message: String,
    pub hint: String,
    pub at: Range<usize>,
}

/// A string of the team file's.
#[derive(Clone, Debug)]
pub struct Quoted {
    pub text: Arc<str>,
    /// Where it lies in the file: exactly if as long as the text, and else, with escapes, roughly.
    pub at: Range<usize>,
}

/// What the words of a flow stand for.
pub trait Names {
    /// The error is a hint.
    fn agent(&mut self, name: &str) -> Result<AgentName, String>;
    fn named_flow(&mut self, name: &str) -> Option<Quoted>;
    /// The error is a hint.
    fn named_condition(&mut self, name: &str) -> Result<Quoted, String>;
    /// The member that `team(…)` adds: by a path, or else by the name of a golden team.
    fn team(
        &mut self,
        reference: &str,
        is_path: bool,
        at: Range<usize>,
    ) -> Result<AgentName, Fault>;
    fn plugin(&mut self, path: &str, at: Range<usize>);
}

pub fn parse_flow(text: &Quoted, names: &mut dyn Names) -> Result<Flow, Fault> {
    Parser::new(text, names).whole(text, Parser::flow)
}

pub fn parse_condition(text: &Quoted, names: &mut dyn Names) -> Result<Condition, Fault> {
    Parser::new(text, names).whole(text, Parser::condition)
}

/// Whether a named condition by this name could never be used.
pub fn is_keyword(name: &str) -> bool {
    name == "always" || name == "else"
}

/// What a whole string can hold.
trait Whole {
    /// The hint for text that is left over after it.
    const ENDING: &str;
}

impl Whole for Flow {
    const ENDING: &str = "expected `>>`, `|` or the end";
}

impl Whole for Condition {
    const ENDING: &str = "expected the end; join conditions with all_of(…) or any_of(…)";
}

struct Parser<'a> {
    names: &'a mut dyn Names,
    source: Quoted,
    at: usize,
    depth: usize,
    parts: usize,
    /// Where the named parts that are being read lie.
    open: Vec<Range<usize>>,
}

impl<'a> Parser<'a> {
    fn new(source: &Quoted, names: &'a mut dyn Names) -> Self {
        Self { names, source: source.clone(), at: 0, depth: 0, parts: 0, open: Vec::new() }
    }

    /// Reads all of a string, and then goes on where it was.
    fn whole<T: Whole>(
        &mut self,
        text: &Quoted,
        read: fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let outer =
            (std::mem::replace(&mut self.source, text.clone()), std::mem::take(&mut self.at));
        if text.text.len() > MAX_BYTES {
            return Err(self.expected(&format!("it may be at most {MAX_BYTES} bytes long")));
        }
        self.open.push(text.at.clone());
        let value = read(self)?;
        if !self.rest().is_empty() {
            return Err(self.expected(T::ENDING));
        }
        self.open.pop();
        (self.source, self.at) = outer;
        Ok(value)
    }

    /// Puts in the part that `name`, at `at`, stands for.
    fn named<T: Whole>(
        &mut self,
        (name, at): (&str, Range<usize>),
        text: &Quoted,
        read: fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.open.contains(&text.at) {
            let hint = "to repeat work, use gate(…)".into();
            return Err(Fault { message: format!("`{name}` contains itself"), hint, at });
        }
        self.whole(text, read)
    }

    /// Reads one part, within the limits.
    fn part<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        (self.depth, self.parts) = (self.depth + 1, self.parts + 1);
        if self.depth > MAX_DEPTH {
            return Err(self.expected(&format!("it nests at most {MAX_DEPTH} deep")));
        }
        if self.parts > MAX_PARTS {
            return Err(self.expected(&format!("it may have at most {MAX_PARTS} parts in all")));
        }
        let value = read(self)?;
        self.depth -= 1;
        Ok(value)
    }
}
