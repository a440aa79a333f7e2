//! Replies from a file, in a model's place.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{AgentRuntime, NoReply, ReplyContext};
use crate::{
    base::{AgentName, text},
    journal::{Event, Record, Reply},
    model::{Conversation, Script},
    team::{Diagnostic, Plan, Problem, Source},
};

pub const LABEL: &str = "scripted";

pub struct Scripted(Script);

impl Scripted {
    /// Moves past the replies that `earlier` holds.
    pub fn new(source: &Source, plan: &Plan, earlier: &[Record]) -> Result<Self, Diagnostic> {
        let invalid = |problem| source.diagnose([problem]);
        let script = Script::parse(&source.text)
            .map_err(|error| source.table().err().unwrap_or_else(|| invalid(error.into())))?;
        let agents = || plan.all_agents().filter(|agent| agent.runtime.is_none());
        let known = || agents().flat_map(|agent| [agent.name.as_str(), agent.name.local()]);
        let is_known =
            |name: &str| known().any(|known| known == name || origin(name) == Some(known));
        if let Some(name) = script.agents().find(|name| !is_known(name)) {
            let hint = text::suggest(name, known().collect::<BTreeSet<_>>());
            let what = format!("there are replies for `{name}`, who asks no model in this team");
            return Err(invalid(match source.text.find(&format!("[[{name}]]")) {
                Some(at) => Problem::new(at + 2..at + 2 + name.len(), what, hint),
                None => Problem::in_file(format!("{what}; {hint}")),
            }));
        }
        let replies =
            earlier.iter().filter(|record| matches!(record.event, Event::ModelReplied { .. }));
        for id in replies.filter_map(|record| record.assignment.as_ref()) {
            script.skip(part(&script, &id.agent));
        }
        Ok(Self(script))
    }
}

#[async_trait]
impl AgentRuntime for Scripted {
    fn label(&self) -> &str {
        LABEL
    }

    async fn reply(
        &self,
        cx: &ReplyContext,
        conversation: &Conversation,
    ) -> Result<Reply, NoReply> {
        Ok(self.0.next(part(&self.0, &cx.tools.agent.name), conversation).await?)
    }
}

/// An agent's own replies, by its name in the run or in its team, or else those of the agent that it
/// is a clone of.
fn part<'a>(script: &Script, agent: &'a AgentName) -> &'a str {
    let own = [agent.as_str(), agent.local()];
    let mut names = own.into_iter().chain(own.into_iter().filter_map(origin));
    names.find(|name| script.agents().any(|part| part == *name)).unwrap_or(agent.local())
}

fn origin(clone: &str) -> Option<&str> {
    clone
        .rsplit_once('-')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map(|(origin, _)| origin)
}
