//! What answers for each agent that has no runtime: a model, or a script.

use std::{collections::BTreeMap, sync::Arc};

use super::StartError;
use crate::{
    base::{AgentName, text},
    journal::{Event, Pen, Reply, Usage},
    model::{Client, Conversation, ModelError, Notice, Script},
    team::{Agent, ModelChoice, ModelSpec, Plan, Problem, Source},
};

pub enum Minds {
    Live(BTreeMap<AgentName, (ModelSpec, Arc<Client>)>),
    Scripted(Script),
}

impl Minds {
    /// Reads the models' keys, so the user's consent must have been checked.
    pub fn live_ambient(ModelChoice { models, .. }: ModelChoice) -> Result<Self, ModelError> {
        let mut minds = BTreeMap::<_, (ModelSpec, Arc<Client>)>::new();
        for (agent, spec) in models {
            let client = match minds.values().find(|(known, _)| *known == spec) {
                Some((_, client)) => client.clone(),
                None => Client::from_ambient_env(spec.clone())?.into(),
            };
            minds.insert(agent, (spec, client));
        }
        Ok(Self::Live(minds))
    }

    pub fn scripted(source: &Source, plan: &Plan) -> Result<Self, StartError> {
        let invalid = |problem| StartError::Invalid(source.diagnose([problem]));
        let script = Script::parse(&source.text).map_err(|error| invalid(error.into()))?;
        let agents = || plan.all_agents().filter(|agent| agent.runtime.is_none());
        let known = || agents().flat_map(|agent| [agent.name.as_str(), agent.name.local()]);
        let is_known = |name: &str| {
            let clone = name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
            known().any(|known| known == name || clone.is_some_and(|(origin, _)| known == origin))
        };
        if let Some(name) = script.agents().find(|name| !is_known(name)) {
            let hint = text::suggest(name, known().collect::<std::collections::BTreeSet<_>>());
            let what = format!("there are replies for `{name}`, who asks no model in this team");
            return Err(invalid(match source.text.find(&format!("[[{name}]]")) {
                Some(at) => Problem::new(at + 2..at + 2 + name.len(), what, hint),
                None => Problem::in_file(format!("{what}; {hint}")),
            }));
        }
        Ok(Self::Scripted(script))
    }

    /// `None` for a script or a runtime.
    pub fn spec(&self, agent: &Agent) -> Option<&ModelSpec> {
        match self {
            Self::Live(minds) => minds.get(&agent.origin).map(|(spec, _)| spec),
            Self::Scripted(_) => None,
        }
    }

    pub fn label(&self, agent: &Agent) -> String {
        let stand_in = if agent.runtime.is_some() { "runtime" } else { "scripted" };
        self.spec(agent).map_or(stand_in, |spec| &spec.label).into()
    }

    /// One reply. `wasted` hears of each attempt that cost tokens and gave none.
    pub async fn ask(
        &self,
        agent: &Agent,
        pen: &Pen,
        ordinal: u32,
        conversation: &Conversation,
        wasted: impl Fn(Usage) + Send + Sync,
    ) -> Result<Reply, ModelError> {
        let notice = |notice| match notice {
            Notice::Streaming { output_tokens } => pen.streaming(output_tokens),
            Notice::Failed { reason, usage, retry_in } => {
                wasted(usage);
                let retry_in_ms = retry_in.map(|wait| wait.as_millis() as u64);
                pen.record(Event::ModelFailed { ordinal, reason, usage, retry_in_ms });
            }
        };
        match self {
            Self::Live(minds) => minds[&agent.origin].1.complete(conversation, &notice).await,
            Self::Scripted(script) => {
                let (name, origin) = (&agent.name, &agent.origin);
                let names = [name.as_str(), name.local(), origin.as_str(), origin.local()];
                let part = names.into_iter().find(|name| script.agents().any(|part| part == *name));
                script.next(part.unwrap_or(name.local()), conversation).await
            }
        }
    }
}
