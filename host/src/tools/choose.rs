//! Which tools an agent's list names.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    BoundTool, BoundToolset, RETRIEVE,
    sources::{moves, retrieve},
};
use crate::{
    base::text,
    team::{self, Agent, Problem, ResultPolicy, SandboxMode, context::Recovery},
};

/// In the order of the list. `calls_tools` says whether what answers for the agent can.
pub fn choose(
    agent: &Agent,
    calls_tools: bool,
    offers: &[BoundToolset],
    problems: &mut Vec<Problem>,
) -> Vec<Arc<BoundTool>> {
    let mut chosen: Vec<Arc<BoundTool>> = Vec::new();
    for entry in agent.tools.iter().filter(|entry| entry.get_ref() != RETRIEVE) {
        let name = entry.get_ref();
        let mut problem = |what: String, hint: &str| {
            problems.push(Problem::new(
                entry.span(),
                format!("agent `{}` {what}", agent.name),
                hint,
            ));
        };
        let found = named(name, offers).unwrap_or_else(|(what, hint)| {
            problem(format!("lists `{name}`, which {what}"), &hint);
            Vec::new()
        });
        for tool in found {
            let clash = chosen.iter().find(|earlier| earlier.name() == tool.name());
            match clash.filter(|earlier| !is_served(earlier) && !is_served(tool)) {
                _ if chosen.iter().any(|earlier| Arc::ptr_eq(earlier, tool)) => {}
                _ if tool.source.facts().is_unconfined
                    && agent.sandbox == SandboxMode::Required =>
                {
                    problem(
                        format!("requires a sandbox, and `{name}` is a function that runs in none"),
                        "",
                    );
                }
                None => chosen.push(tool.clone()),
                _ => problem(
                    format!("would have two tools named `{}`", tool.name()),
                    "list just one of their components",
                ),
            }
        }
    }
    let mut chosen = told_apart(&chosen, offers).unwrap_or_else(|why| {
        problems.push(Problem::in_file(format!("agent `{}` {why}", agent.name)));
        chosen
    });
    let is_retrieving = chosen.iter().any(|tool| tool.policy() != ResultPolicy::Inline)
        || agent.tools.iter().any(|entry| entry.get_ref() == RETRIEVE)
        || agent.context.iter().any(|entry| entry.labels.recovery == Some(Recovery::Exact));
    chosen.extend((is_retrieving && calls_tools).then(retrieve::tool));

    chosen.retain(|tool| !agent.tuning.without.contains(tool.name()));
    for entry in &agent.context {
        let needed = match entry.labels.recovery {
            Some(Recovery::Exact) => RETRIEVE,
            Some(Recovery::Source) => "view_file",
            _ => continue,
        };
        if chosen.iter().all(|tool| tool.name() != needed) {
            let what =
                format!("this `recovery` needs `{needed}`, which agent `{}` lacks", agent.name);
            problems.push(Problem::new(entry.at.clone(), what, ""));
        }
    }
    chosen
}

/// The tools that one entry stands for: a table's, one of those as `TABLE.TOOL`, or any by its name.
/// The error says what the entry is, with a hint.
fn named<'a>(
    name: &str,
    offers: &'a [BoundToolset],
) -> Result<Vec<&'a Arc<BoundTool>>, (&'static str, String)> {
    let all = || offers.iter().flat_map(|offer| offer.tools.iter().map(move |tool| (offer, tool)));
    let full =
        |(offer, tool): (&BoundToolset, &Arc<BoundTool>)| format!("{}.{}", offer.name, tool.name());
    // No component can stand in for a built-in tool just by taking its name.
    let is_builtin = team::tool_names().any(|builtin| builtin == name);
    if let Some(offer) = offers.iter().find(|offer| offer.name == name && !is_builtin) {
        return Ok(offer.tools.iter().collect());
    }
    let fitting = all().filter(|(offer, tool)| match is_builtin {
        true => tool.is_builtin(name),
        false => tool.name() == name || full((offer, tool)) == name,
    });
    let (served, own): (Vec<_>, Vec<_>) = fitting.partition(|(_, tool)| is_served(tool));
    match served[..] {
        _ if !own.is_empty() => Ok(own.into_iter().map(|(_, tool)| tool).collect()),
        // A team may have had a tool of this name since before there was a built-in one.
        _ if name == moves::NAME => Ok(vec![&moves::TOOL]),
        [(_, tool)] => Ok(vec![tool]),
        [] if name == team::ADD_DEPENDENCY => Err((
            "needs a registry",
            "add a [registries] table, or list it in `more_tools` to be asked about each package"
                .into(),
        )),
        [] => {
            let tables = offers.iter().map(|offer| offer.name.clone());
            let own =
                all().map(|it| if name.contains('.') { full(it) } else { it.1.name().into() });
            let builtin = team::tool_names().chain([moves::NAME]).map(String::from);
            let known: BTreeSet<_> = tables.chain(own).chain(builtin).collect();
            Err(("is not a tool", text::suggest(name, known.iter().map(String::as_str))))
        }
        _ => Err((
            "several servers have",
            format!("write one of {}", text::list(served.into_iter().map(full))),
        )),
    }
}

fn is_served(tool: &BoundTool) -> bool {
    tool.source.facts().is_server
}

/// A server's tool that shares its name with another goes by `TABLE_TOOL`.
fn told_apart(
    tools: &[Arc<BoundTool>],
    offers: &[BoundToolset],
) -> Result<Vec<Arc<BoundTool>>, String> {
    let holders = |name: &str| tools.iter().filter(|tool| tool.name() == name).count();
    let distinct = |tool: &Arc<BoundTool>| {
        let is_own = |offer: &&BoundToolset| offer.tools.iter().any(|it| Arc::ptr_eq(it, tool));
        let table =
            offers.iter().find(is_own).filter(|_| is_served(tool) && holders(tool.name()) > 1);
        let Some(table) = table else { return Ok(tool.clone()) };
        let name = format!("{}_{}", table.name, tool.name());
        let renamed = (holders(&name) == 0).then(|| tool.renamed(name).ok()).flatten();
        renamed.ok_or_else(|| {
            format!("would have two tools named `{}`; rename [tools.{}]", tool.name(), table.name)
        })
    };
    tools.iter().map(distinct).collect()
}
