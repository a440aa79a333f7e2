//! `flow`, `[flows]`, `[conditions]` and each agent's `when`: the words of a flow, resolved.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use toml::Spanned;

use super::{
    Problem,
    file::{AgentTable, TeamTable, Text},
    loader::Loader,
};
use crate::{
    base::{AgentName, text},
    flow::{self, Condition, Fault, Flow, Mention, Names, Quoted},
};

pub(super) struct Order {
    pub flow: Flow,
    pub when: BTreeMap<AgentName, Condition>,
}

type Named = BTreeMap<Text, Text>;

struct Glossary<'a, 'l> {
    loader: &'a mut Loader<'l>,
    agents: &'a BTreeMap<Text, AgentTable>,
    flows: &'a Named,
    conditions: &'a Named,
    used: BTreeSet<usize>,
}

impl Loader<'_> {
    pub(super) fn order(
        &mut self,
        team: &TeamTable,
        agents: &BTreeMap<Text, AgentTable>,
        flows: &Named,
        conditions: &Named,
    ) -> Option<Order> {
        for name in flows.keys().filter(|name| agents.contains_key(*name)) {
            self.problem(
                name.span(),
                format!("`{name}` is both a flow and an agent"),
                "rename one",
            );
        }
        for name in conditions.keys().filter(|name| flow::is_keyword(name.get_ref())) {
            self.problem(
                name.span(),
                format!("`{name}` cannot name a condition"),
                "it is a keyword",
            );
        }

        let source = self.source;
        let mut glossary =
            Glossary { loader: self, agents, flows, conditions, used: BTreeSet::new() };
        let flow = match &team.flow {
            Some(written) => {
                flow::parse_flow(&source.quoted(written), &mut glossary).map_err(Problem::from)
            }
            None => as_written(team, agents),
        };
        let flow = flow.map_err(|problem| glossary.loader.report(problem));
        let mut when = BTreeMap::new();
        for (name, written) in
            agents.iter().filter_map(|(name, table)| Some((name, table.when.as_ref()?)))
        {
            let condition = flow::parse_condition(&source.quoted(written), &mut glossary);
            let condition = condition.map_err(|fault| glossary.loader.report(fault.into()));
            when.extend(AgentName::new(name.get_ref()).ok().zip(condition.ok()));
        }

        let used = glossary.used;
        for (name, _) in
            flows.iter().chain(conditions).filter(|(_, text)| !used.contains(&text.span().start))
        {
            self.warnings.push(format!("nothing uses `{name}`"));
        }
        Some(Order { flow: flow.ok()?, when })
    }
}

/// With no `flow`, agents work in the order written, but for those that only lead or serve others.
fn as_written(team: &TeamTable, agents: &BTreeMap<Text, AgentTable>) -> Result<Flow, Problem> {
    let lists = agents.values().flat_map(|table| [&table.crew, &table.peers]).flatten();
    let serving: BTreeSet<_> = lists.flat_map(Spanned::get_ref).chain(&team.leader).collect();
    let mut names: Vec<_> = agents.keys().filter(|name| !serving.contains(name)).collect();
    names.sort_by_key(|name| name.span().start);
    let member = |name: &Text| {
        Some(Flow::Member(Mention { name: AgentName::new(name.get_ref()).ok()?, at: name.span() }))
    };
    match (agents.is_empty(), names.is_empty()) {
        (true, _) => Err(Problem::in_file("there are no agents; add an [agents.NAME] table")),
        (_, true) => Err(Problem::in_file("it is not clear who starts; set `flow` under [team]")),
        _ => Ok(Flow::Seq(names.into_iter().filter_map(member).collect())),
    }
}

impl Glossary<'_, '_> {
    fn look_up(&mut self, table: &Named, name: &str) -> Option<Quoted> {
        let text = table.get(name)?;
        self.used.insert(text.span().start);
        Some(self.loader.source.quoted(text))
    }
}

impl Names for Glossary<'_, '_> {
    fn agent(&mut self, name: &str) -> Result<AgentName, String> {
        let known = self.agents.keys().chain(self.flows.keys()).map(|name| name.get_ref().as_str());
        let agent = AgentName::new(name).ok().filter(|_| self.agents.contains_key(name));
        agent.ok_or_else(|| text::suggest(name, known))
    }

    fn named_flow(&mut self, name: &str) -> Option<Quoted> {
        self.look_up(self.flows, name)
    }

    fn named_condition(&mut self, name: &str) -> Result<Quoted, String> {
        let known = self.conditions.keys().map(|name| name.get_ref().as_str());
        self.look_up(self.conditions, name).ok_or_else(|| {
            match text::closest(name, known.chain(["always"])) {
                Some(known) => format!("did you mean `{known}`?"),
                None => "expected one such as passed(NAME), or a key of [conditions]".into(),
            }
        })
    }

    fn team(
        &mut self,
        reference: &str,
        is_path: bool,
        at: Range<usize>,
    ) -> Result<AgentName, Fault> {
        let name = self.loader.team(reference, is_path, at.clone())?;
        if self.agents.contains_key(name.as_str()) {
            let message = format!("this team is called `{name}`, and so is an agent");
            return Err(Fault { message, hint: "rename one".into(), at });
        }
        Ok(name)
    }

    fn plugin(&mut self, path: &str, at: Range<usize>) {
        if !self.loader.plugins.contains_key(path) {
            let component = self.loader.component(&Spanned::new(at, path.into()));
            self.loader.plugins.extend(component.map(|component| (path.into(), component)));
        }
    }
}
