//! What each agent did on the `profile` cases, and the leaner plans that suggests.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Trial;
use crate::{
    agent::CompiledTeam,
    base::AgentName,
    journal::Event,
    team::{Mode, ResultPolicy, Tuning, Tunings},
};

/// A result that is shorter than this has little to give.
const LONG_BYTES: usize = 1 << 10;
/// A cap leaves twice the longest reply seen, and never less than this.
const LEAST_CAP: u64 = 2048;

#[derive(Serialize)]
pub struct Profile {
    format: u32,
    agents: BTreeMap<AgentName, Habits>,
}

#[derive(Default, Serialize)]
struct Habits {
    replies: u64,
    input_tokens: u64,
    longest_reply_tokens: u64,
    tools: BTreeMap<String, Use>,
}

#[derive(Default, Serialize)]
struct Use {
    calls: u64,
    longest_result_bytes: usize,
}

impl Profile {
    pub fn of(compiled: &CompiledTeam, trials: &[Trial]) -> Self {
        let names: Vec<_> = compiled.plan.all_agents().map(|agent| &agent.name).collect();
        let mut agents = BTreeMap::<_, Habits>::new();
        for record in trials.iter().flat_map(|trial| &trial.records) {
            let Some(name) = record.assignment.as_ref().map(|id| id.agent.as_str()) else {
                continue;
            };
            // A clone counts toward its agent.
            let known = |name: &str| names.iter().find(|known| known.as_str() == name);
            let Some(agent) = known(name).or_else(|| known(name.rsplit_once('-')?.0)) else {
                continue;
            };
            let habits = agents.entry((*agent).clone()).or_default();
            match &record.event {
                event if let Some((usage, _)) = event.model_call() => {
                    habits.replies += 1;
                    habits.input_tokens += usage.input;
                    habits.longest_reply_tokens = habits.longest_reply_tokens.max(usage.output);
                }
                Event::ToolCalled { tool, meant, output, .. } => {
                    let used =
                        habits.tools.entry(meant.as_ref().unwrap_or(tool).clone()).or_default();
                    (used.calls, used.longest_result_bytes) =
                        (used.calls + 1, used.longest_result_bytes.max(output.len()));
                }
                _ => {}
            }
        }
        Self { format: 1, agents }
    }

    /// Each plan once, with its name, from the strictest to the team file's own. An agent that never
    /// worked is left as it is.
    pub fn plans(&self, compiled: &CompiledTeam) -> Vec<(&'static str, Tunings)> {
        let plan = |prunes: bool, caps: bool, compresses: bool| {
            let tuned = compiled.all_members().into_iter().filter_map(|member| {
                let (habits, mut tuning) =
                    (self.agents.get(&member.agent.name)?, Tuning::default());
                for tool in &member.tools {
                    match habits.tools.get(tool.name()) {
                        None if prunes && !member.needs(tool) => {
                            tuning.without.insert(tool.name().into());
                        }
                        Some(used)
                            if compresses
                                && used.longest_result_bytes > LONG_BYTES
                                && tool.policy() != ResultPolicy::Inline =>
                        {
                            tuning.results.insert(tool.name().into(), ResultPolicy::ExactCcr);
                        }
                        _ => {}
                    }
                }
                tuning.max_output = caps.then(|| {
                    (habits.longest_reply_tokens * 2).max(LEAST_CAP).next_multiple_of(256)
                });
                (tuning != Tuning::default()).then(|| (member.agent.name.clone(), tuning))
            });
            tuned.collect::<Tunings>()
        };
        let compresses = compiled.plan.mode == Mode::Optimized;
        let all = [
            ("pruned, capped and compressed", plan(true, true, compresses)),
            ("capped and compressed", plan(false, true, compresses)),
            ("pruned and capped", plan(true, true, false)),
            ("pruned", plan(true, false, false)),
            ("as written", Tunings::new()),
        ];
        let distinct = all
            .iter()
            .enumerate()
            .filter(|(at, (_, own))| all[at + 1..].iter().all(|(_, later)| later != own));
        let plans = distinct.map(|(_, plan)| plan.clone());
        // With nothing to compress, these are only capped.
        plans
            .filter(|(name, tunings)| {
                !name.ends_with("compressed") || tunings.values().any(|one| !one.results.is_empty())
            })
            .collect()
    }
}
