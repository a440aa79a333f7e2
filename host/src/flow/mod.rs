//! Who works after whom. No I/O.

mod parse;
mod progress;

use std::{fmt, ops::Range};

pub use parse::parse;
pub use progress::{NodeId, Progress};

use crate::base::AgentName;

#[derive(Clone, Debug, PartialEq)]
pub enum Flow {
    /// With its place in the flow's text.
    Agent(AgentName, Range<usize>),
    Seq(Vec<Flow>),
    Par(Vec<Flow>),
}

/// A mention of an agent in a flow.
pub type Mention<'a> = (&'a AgentName, &'a Range<usize>);

impl Flow {
    /// Every mention of an agent, from left to right.
    pub fn agents(&self) -> Vec<Mention<'_>> {
        match self {
            Self::Agent(name, at) => vec![(name, at)],
            Self::Seq(parts) | Self::Par(parts) => parts.iter().flat_map(Self::agents).collect(),
        }
    }

    /// Every pair of mentions that may be at work at the same time.
    pub fn concurrent(&self) -> Vec<[Mention<'_>; 2]> {
        let (Self::Seq(parts) | Self::Par(parts)) = self else { return Vec::new() };
        let mut pairs: Vec<_> = parts.iter().flat_map(Self::concurrent).collect();
        if let Self::Par(_) = self {
            let mut earlier = Vec::new();
            for branch in parts.iter().map(Self::agents) {
                pairs.extend(earlier.iter().flat_map(|a| branch.iter().map(move |b| [*a, *b])));
                earlier.extend(branch);
            }
        }
        pairs
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parts, operator) = match self {
            Self::Agent(name, _) => return name.fmt(f),
            Self::Seq(parts) => (parts, " >> "),
            Self::Par(parts) => (parts, " | "),
        };
        for (at, part) in parts.iter().enumerate() {
            f.write_str(if at == 0 { "" } else { operator })?;
            match part {
                Self::Agent(..) => part.fmt(f)?,
                _ => write!(f, "({part})")?,
            }
        }
        Ok(())
    }
}
