//! Flow text to a [`Flow`].

use std::ops::Range;

use super::Flow;
use crate::base::AgentName;

/// No one writes a longer or deeper flow by hand, and both bound the work of checking one.
const MAX_BYTES: usize = 8 << 10;
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    pub message: String,
    pub at: Range<usize>,
}

pub fn parse(text: &str) -> Result<Flow, SyntaxError> {
    let mut parser = Parser { text, at: 0, depth: 0 };
    if text.len() > MAX_BYTES {
        return Err(parser.error(format!("a flow is at most {MAX_BYTES} bytes long")));
    }
    let flow = parser.par()?;
    if parser.rest().is_empty() { Ok(flow) } else { Err(parser.error("expected `>>` or `|`")) }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn par(&mut self) -> Result<Flow, SyntaxError> {
        self.chain("|", Self::seq, Flow::Par)
    }

    fn seq(&mut self) -> Result<Flow, SyntaxError> {
        self.chain(">>", Self::atom, Flow::Seq)
    }

    fn chain(
        &mut self,
        operator: &str,
        part: fn(&mut Self) -> Result<Flow, SyntaxError>,
        join: fn(Vec<Flow>) -> Flow,
    ) -> Result<Flow, SyntaxError> {
        let mut parts = vec![part(self)?];
        while self.eat(operator) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn atom(&mut self) -> Result<Flow, SyntaxError> {
        if self.eat("(") {
            self.depth += 1;
            if self.depth > MAX_DEPTH {
                return Err(self.error(format!("a flow nests at most {MAX_DEPTH} deep")));
            }
            let inner = self.par()?;
            self.depth -= 1;
            return if self.eat(")") { Ok(inner) } else { Err(self.error("expected `)`")) };
        }
        let rest = self.rest();
        let word = &rest[..rest.find(|c| !AgentName::allows(c)).unwrap_or(rest.len())];
        let name = AgentName::new(word).map_err(|_| self.error("expected an agent's name"))?;
        self.at += word.len();
        Ok(Flow::Agent(name, self.at - word.len()..self.at))
    }

    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn error(&mut self, message: impl Into<String>) -> SyntaxError {
        let width = self.rest().chars().next().map_or(0, char::len_utf8);
        SyntaxError { message: message.into(), at: self.at..self.at + width }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sequence_binds_tighter() {
        assert_eq!(parse("a>>b | c").unwrap().to_string(), "(a >> b) | c");
        assert_eq!(parse("a >>\n(b | c)").unwrap().to_string(), "a >> (b | c)");
    }

    #[test]
    fn errors_point_at_the_place() {
        assert_eq!(parse("a > b").unwrap_err().at, 2..3);
        assert_eq!(parse("(a >> b").unwrap_err().at, 7..7);
        assert!(parse(&"(".repeat(5000)).unwrap_err().message.contains("nests"));
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn what_parses_prints_back(text in "(a|é|>>|\\||\\(|\\)| ){0,14}") {
            match parse(&text) {
                Ok(flow) => {
                    let printed = flow.to_string();
                    prop_assert_eq!(parse(&printed).unwrap().to_string(), printed);
                }
                Err(error) => prop_assert!(text.get(error.at).is_some()),
            }
        }
    }
}
