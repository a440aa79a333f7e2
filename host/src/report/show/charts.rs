//! The bar charts of the web page, with a row for each agent.

use std::collections::{BTreeMap, BTreeSet};

use super::story::{Chapter, Story};
use crate::{
    base::AgentName,
    journal::{Spending, Summary},
    report::numbers::{seconds, thousands},
};

#[derive(Default)]
pub struct Chart {
    pub rows: Vec<Row>,
    pub legend: Option<Legend>,
}

pub struct Row {
    pub agent: AgentName,
    pub bars: Vec<Bar>,
    pub total: String,
}

pub struct Bar {
    /// The CSS class that colours it.
    pub class: String,
    /// Both in percent of the row.
    pub left: f64,
    pub width: f64,
    pub title: String,
}

pub struct Legend {
    /// Each class of bar, with what it stands for.
    pub keys: Vec<(String, &'static str)>,
    pub note: String,
}

impl Bar {
    /// `start` and `length` are shares of the row.
    fn new(class: String, (start, length): (f64, f64), title: String) -> Self {
        Self { class, left: start * 100.0, width: length * 100.0, title }
    }
}

pub fn timeline(story: &Story) -> Chart {
    let mut agents = BTreeMap::<_, Vec<&Chapter>>::new();
    for chapter in &story.assignments {
        agents.entry(&chapter.id.agent).or_default().push(chapter);
    }
    let mut agents = Vec::from_iter(agents);
    agents.sort_by_key(|(_, chapters)| chapters[0].began);
    let bar = |one: &Chapter| {
        Bar::new(one.outcome.into(), story.span(one), format!("{}: {}", one.id, one.outcome))
    };
    let rows = agents.into_iter().map(|(agent, chapters)| Row {
        agent: agent.clone(),
        total: seconds(chapters.iter().map(|one| one.ended - one.began).sum()),
        bars: chapters.into_iter().map(bar).collect(),
    });
    let outcomes = BTreeSet::from_iter(story.assignments.iter().map(|one| one.outcome));
    let keys = outcomes.into_iter().map(|outcome| (outcome.into(), outcome)).collect();
    let note = format!("The whole width is {}.", seconds(story.ms));
    Chart { rows: rows.collect(), legend: Some(Legend { keys, note }) }
}

pub fn tokens(summary: &Summary) -> Chart {
    let Some(most @ 1..) = summary.agents.values().map(|agent| agent.usage.tokens()).max() else {
        return Chart::default();
    };
    let (mut rows, mut labels) = (Vec::new(), BTreeMap::new());
    for (name, agent) in &summary.agents {
        let usage = agent.usage;
        let input = Spending::ROWS.map(|(name, row)| (name, row(&mut agent.tokens.clone()).input));
        let kinds = input.into_iter().chain([("output", usage.output)]).enumerate();
        let (mut bars, mut start) = (Vec::new(), 0.0);
        for (kind, (label, count)) in kinds.filter(|(_, (_, count))| *count > 0) {
            let length = count as f64 / most as f64;
            let title = format!("{label}: about {}", thousands(count));
            bars.push(Bar::new(kind_class(kind), (start, length), title));
            start += length;
            labels.insert(kind, label);
        }
        let mut total = format!("{}{}", mark(usage.estimated), thousands(usage.tokens()));
        if usage.cached > 0 {
            total += &format!(" ({} cached)", thousands(usage.cached));
        }
        rows.push(Row { agent: name.clone(), bars, total });
    }
    let keys = labels.into_iter().map(|(kind, label)| (kind_class(kind), label)).collect();
    let note = "Shares by kind, and totals marked ~, are estimates.".into();
    Chart { rows, legend: Some(Legend { keys, note }) }
}

pub fn cost(summary: &Summary) -> Chart {
    let priced = summary
        .agents
        .iter()
        .filter_map(|(name, agent)| Some((name, agent.usage.usd?, agent.usage.estimated)));
    let most = priced.clone().map(|(_, usd, _)| usd).fold(f64::MIN_POSITIVE, f64::max);
    let rows = priced.map(|(name, usd, is_estimate)| Row {
        agent: name.clone(),
        bars: vec![Bar::new(kind_class(0), (0.0, usd / most), "cost".into())],
        total: format!("{}${usd:.4}", mark(is_estimate)),
    });
    let legend = summary.usage.is_partly_priced.then(|| Legend {
        keys: Vec::new(),
        note: "Agents whose model has no price are left out.".into(),
    });
    Chart { rows: rows.collect(), legend }
}

fn kind_class(kind: usize) -> String {
    format!("k{kind}")
}

fn mark(is_estimate: bool) -> &'static str {
    if is_estimate { "~" } else { "" }
}
