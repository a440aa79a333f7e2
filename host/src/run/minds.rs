//! What answers for each agent: a model, or a script.

use std::collections::BTreeMap;

use super::StartError;
use crate::{
    base::{AgentName, text},
    journal::{Event, Pen, Reply},
    model::{Client, Conversation, ModelError, Notice, Script},
    team::{ModelChoice, ModelSpec, Plan, Problem, Source},
};

pub enum Minds {
    Live { models: BTreeMap<AgentName, ModelSpec>, clients: BTreeMap<String, Client> },
    Scripted(Script),
}

impl Minds {
    /// Reads the models' keys, so the user's consent must have been checked.
    pub fn live_ambient(ModelChoice { models, .. }: ModelChoice) -> Result<Self, ModelError> {
        let mut clients = BTreeMap::new();
        for spec in models.values() {
            if !clients.contains_key(&spec.label) {
                clients.insert(spec.label.clone(), Client::from_ambient_env(spec.clone())?);
            }
        }
        Ok(Self::Live { models, clients })
    }

    pub fn scripted(source: &Source, plan: &Plan) -> Result<Self, StartError> {
        let invalid = |problem| StartError::Invalid(source.diagnose([problem]));
        let script = Script::parse(&source.text).map_err(|error| invalid(error.into()))?;
        if let Some(name) = script.agents().find(|name| !plan.agents.contains_key(*name)) {
            let hint = text::suggest(name, plan.agents.keys().map(AgentName::as_str));
            let what = format!("there are replies for `{name}`, who is not in the flow");
            return Err(invalid(match source.text.find(&format!("[[{name}]]")) {
                Some(at) => Problem::new(at + 2..at + 2 + name.len(), what, hint),
                None => Problem::in_file(format!("{what}; {hint}")),
            }));
        }
        Ok(Self::Scripted(script))
    }

    /// `None` for a script.
    pub fn spec(&self, agent: &AgentName) -> Option<&ModelSpec> {
        match self {
            Self::Live { models, .. } => models.get(agent),
            Self::Scripted(_) => None,
        }
    }

    /// One reply. `wasted` hears of each attempt that cost tokens and gave none.
    pub async fn ask(
        &self,
        pen: &Pen,
        ordinal: u32,
        conversation: &Conversation,
        wasted: impl Fn(crate::journal::Usage) + Send + Sync,
    ) -> Result<Reply, ModelError> {
        let agent = &pen.assignment.agent;
        let notice = |notice| match notice {
            Notice::Streaming { output_tokens } => pen.streaming(output_tokens),
            Notice::Failed { reason, usage, retry_in } => {
                wasted(usage);
                let retry_in_ms = retry_in.map(|wait| wait.as_millis() as u64);
                pen.record(Event::ModelFailed { ordinal, reason, usage, retry_in_ms });
            }
        };
        match self {
            Self::Live { models, clients } => {
                clients[&models[agent].label].complete(conversation, &notice).await
            }
            Self::Scripted(script) => script.next(agent.as_str(), conversation).await,
        }
    }
}
