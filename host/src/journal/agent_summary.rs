//! What one agent did and spent in a run.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Event, Spending, ToolOutcome, Usage};

#[derive(Clone, Debug, Default, Serialize)]
pub struct AgentSummary {
    pub model: String,
    pub assignments: u64,
    pub model_calls: u64,
    pub tool_calls: u64,
    pub denied: u64,
    pub noncompliant: u64,
    pub false_claims: u64,
    #[serde(serialize_with = "totals")]
    pub usage: Usage,
    /// Its input, by kind.
    pub tokens: Spending,
    pub restarts: u64,
}

impl AgentSummary {
    pub(super) fn add(&mut self, event: &Event) {
        match event {
            Event::AssignmentStarted { model, .. } => {
                self.assignments += 1;
                self.model.clone_from(model);
            }
            Event::Overruled { .. } => self.noncompliant += 1,
            _ if let Some((usage, spending)) = event.model_call() => {
                self.model_calls += 1;
                self.usage += usage;
                self.tokens += spending;
            }
            Event::ModelFailed { usage, spending, .. } => {
                self.usage += *usage;
                self.tokens += *spending;
            }
            Event::Restarted { .. } => self.restarts += 1,
            Event::ToolCalled { outcome, .. } => {
                self.tool_calls += 1;
                self.denied += u64::from(*outcome == ToolOutcome::Denied);
            }
            Event::Reported { noncompliant, false_claims } => {
                self.noncompliant += u64::from(*noncompliant);
                self.false_claims += false_claims.len() as u64;
            }
            _ => {}
        }
    }
}

pub(super) fn totals<S: Serializer>(usage: &Usage, serializer: S) -> Result<S::Ok, S::Error> {
    let mut totals = serializer.serialize_struct("Usage", 6)?;
    totals.serialize_field("input", &usage.input)?;
    totals.serialize_field("cached", &usage.cached)?;
    totals.serialize_field("output", &usage.output)?;
    totals.serialize_field("estimated", &usage.estimated)?;
    totals.serialize_field("usd", &usage.usd)?;
    totals.serialize_field("partly_priced", &usage.is_partly_priced)?;
    totals.end()
}
