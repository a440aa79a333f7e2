//! Where a run's tokens went.

use super::{DIM, paint, table, thousands};
use crate::{
    base::text,
    journal::{AgentSummary, Spending, Summary},
    team::Mode,
};

/// A table by agent, and one by kind. `~` marks an estimate.
pub fn tokens(summary: &Summary) -> String {
    let mut total = AgentSummary { usage: summary.usage, ..AgentSummary::default() };
    for agent in summary.agents.values() {
        total.model_calls += agent.model_calls;
        total.tool_calls += agent.tool_calls;
        total.tokens += agent.tokens;
    }
    let agents = summary.agents.iter().map(|(name, agent)| (name.as_str(), agent));
    let agents: Vec<_> =
        agents.chain((summary.agents.len() > 1).then_some(("total", &total))).collect();
    if summary.usage.tokens() == 0 {
        return by_agent(&agents, false);
    }

    let mut notes = vec![match (summary.scripted, summary.usage.estimated) {
        (true, _) => "Replies were scripted, so token counts are estimates (~).".to_owned(),
        (false, true) => {
            "~ marks estimates: of each kind's share, and where the server gave no count.".into()
        }
        (false, false) => "~ marks estimates: the server counts only whole requests.".into(),
    }];
    notes.extend(
        summary
            .usage
            .is_partly_priced
            .then(|| "? marks a model with no price, which the total of usd leaves out.".into()),
    );
    notes.extend(summary.shortened.map(|all| {
        let (from, to) = (thousands(all.from_bytes), thousands(all.to_bytes));
        format!("Shortened {} from {from} to {to} bytes.", text::count(all.texts, "text"))
    }));
    notes.extend(
        (summary.mode == Mode::ObserveOnly)
            .then(|| "In observe-only mode nothing is shortened.".into()),
    );
    let tables = [by_agent(&agents, summary.usage.usd.is_some()), by_kind(&agents, total.tokens)];
    tables.join("\n") + &paint(DIM, &notes.join("\n")) + "\n"
}

fn by_agent(agents: &[(&str, &AgentSummary)], is_priced: bool) -> String {
    let heads = ["agent", "model", "replies", "tools", "input", "cached", "output"];
    let heads = heads.into_iter().chain(is_priced.then_some("usd")).map(Into::into).collect();
    let row = |(name, agent): &(&str, &AgentSummary)| {
        let (usage, mark) = (agent.usage, if agent.usage.estimated { "~" } else { "" });
        let calls = [agent.model_calls, agent.tool_calls].map(thousands);
        let counts = [usage.input, usage.cached, usage.output].map(|count| marked(mark, count));
        let usd = is_priced.then(|| usage.usd.map_or("?".into(), |usd| format!("{mark}{usd:.4}")));
        [(*name).into(), agent.model.clone()]
            .into_iter()
            .chain(calls)
            .chain(counts)
            .chain(usd)
            .collect()
    };
    table(&[heads].into_iter().chain(agents.iter().map(row)).collect::<Vec<_>>(), 2)
}

/// Only the kinds that any request held.
fn by_kind(agents: &[(&str, &AgentSummary)], mut total: Spending) -> String {
    let kinds: Vec<_> =
        Spending::ROWS.into_iter().filter(|(_, row)| row(&mut total).input > 0).collect();
    let has_cached = agents.iter().any(|(_, agent)| agent.usage.cached > 0);
    let first = if has_cached { "input (cached)" } else { "input" };
    let heads =
        [first].into_iter().chain(kinds.iter().map(|(name, _)| *name)).map(Into::into).collect();
    let row = |(name, agent): &(&str, &AgentSummary)| {
        let cells = kinds.iter().map(|(_, row)| {
            let share = *row(&mut agent.tokens.clone());
            let cached = (share.cached > 0).then(|| format!(" ({})", thousands(share.cached)));
            marked("~", share.input) + &cached.unwrap_or_default()
        });
        [(*name).into()].into_iter().chain(cells).collect()
    };
    table(&[heads].into_iter().chain(agents.iter().map(row)).collect::<Vec<_>>(), 1)
}

fn marked(mark: &str, count: u64) -> String {
    if count == 0 { "0".into() } else { format!("{mark}{}", thousands(count)) }
}
