//! From an agent's table to the agent.

use std::{collections::BTreeMap, sync::Arc};

use toml::Spanned;

use super::{context, contract, keys, memory, role, runtime, verify};
use crate::{
    base::{AgentName, Scope},
    team::{
        file::{AgentTable, TeamTable, Text},
        load::{bounds::ParentBounds, budget, loader::Loader, models, resources::Resources},
        plan::{ADD_DEPENDENCY, Agent, CommandSpec, InlineTests, ModelSpec, Runtime, SandboxMode},
        source::normalized,
    },
};

const DEFAULT_ATTEMPTS: u32 = 3;
const DEFAULT_REPAIRS: u32 = 2;

/// What is known of a team by the time that its agents are read.
pub struct TeamContext<'a> {
    pub table: &'a TeamTable,
    pub bounds: &'a ParentBounds,
    pub commands: &'a Arc<BTreeMap<String, CommandSpec>>,
    pub models: &'a BTreeMap<String, ModelSpec>,
    pub has_registries: bool,
}

pub fn read(
    loader: &mut Loader,
    resources: &mut Resources,
    tables: &BTreeMap<Text, AgentTable>,
    team: &TeamContext,
) -> BTreeMap<AgentName, Agent> {
    let named = |(written, table)| {
        let name = loader.name(written, "an agent")?;
        Some((name.clone(), agent(loader, resources, &name, written, table, team)?))
    };
    tables.iter().filter_map(named).collect()
}

fn agent(
    loader: &mut Loader,
    resources: &mut Resources,
    name: &AgentName,
    written: &Text,
    table: &AgentTable,
    team: &TeamContext,
) -> Option<Agent> {
    let TeamContext { bounds, commands, .. } = *team;
    let verify = table.verify.as_ref().map(|lines| verify::read(loader, name, lines, commands));
    let mut verify = verify.into_iter().flatten();
    let model = models::reference(loader, table.model.as_ref(), team.models);
    let sandbox = sandbox(loader, name, table, bounds.sandbox);
    let full_name = name.within(bounds.team.as_ref());
    let runtime = runtime::read(loader, resources, &full_name, table, sandbox, bounds);
    let is_unmetered = !matches!(runtime, None | Some(Runtime::Confined(_)));
    let scope = scope(loader, table, team);
    let leads = team.table.leader.as_ref() == Some(written);
    let (policy, role) =
        role::read(loader, resources, written, table, leads, &bounds.options.builtins)?;
    keys::check(loader, written, policy, table, runtime.is_some(), is_unmetered);

    let listed = |list: &Option<Spanned<Vec<Text>>>| {
        list.clone().map(Spanned::into_inner).unwrap_or_default()
    };
    let names =
        |list| listed(list).iter().filter_map(|name| AgentName::new(name.get_ref()).ok()).collect();
    let (peers, crew): (Vec<_>, _) = (names(&table.peers), names(&table.crew));
    let flags =
        listed(&table.flags).into_iter().filter(|flag| loader.name(flag, "a flag").is_some());
    let flags: Vec<_> = flags.map(Spanned::into_inner).collect();

    let mut implied = match (&table.tools, &runtime) {
        (None, None) => policy.default_tools(!scope.is_empty(), !commands.is_empty()),
        _ => Vec::new(),
    };
    let adds = team.has_registries && policy.builds() && !implied.is_empty();
    implied.extend(adds.then_some(ADD_DEPENDENCY));
    implied.extend((!peers.is_empty()).then_some("send_message"));
    implied.extend((!flags.is_empty()).then_some("set_flag"));
    let memory = table.memory.as_ref().and_then(|table| memory::read(loader, table));
    implied.extend(
        ["remember", "recall"].into_iter().filter(|_| memory.is_some() && runtime.is_none()),
    );
    let implied = implied.into_iter().map(|tool| Spanned::new(written.span(), tool.into()));
    let budget = budget::of_agent(loader, table, is_unmetered);
    let budget = budget::overridden(budget, Some(&full_name), &bounds.options);
    Some(Agent {
        tuning: bounds.options.tunings.get(&full_name).cloned().unwrap_or_default(),
        origin: full_name.clone(),
        name: full_name,
        role,
        policy,
        instructions: normalized(&table.instructions),
        sandbox,
        style: table.style.unwrap_or(team.table.style),
        scope,
        commands: commands.clone(),
        verify: verify.next(),
        checks: verify.collect(),
        red: table.red.as_ref().map(|red| *red.get_ref()),
        revisions: table.revisions.as_ref().map_or(0, |count| *count.get_ref()),
        attempts: table.attempts.as_ref().map_or(DEFAULT_ATTEMPTS, |count| count.get_ref().get()),
        freeze: table.freeze.as_ref().map(|globs| globs.get_ref().0.clone()),
        inline_tests: table.inline_tests.as_ref().map(|globs| InlineTests {
            files: globs.get_ref().0.clone(),
            except: table.scope.as_ref().map(|globs| globs.get_ref().0.clone()).unwrap_or_default(),
        }),
        context: table.context.iter().filter_map(|entry| context::entry(loader, entry)).collect(),
        memory,
        output: contract::read(loader, resources, table.output.as_ref(), policy),
        budget,
        tools: listed(&table.tools)
            .into_iter()
            .chain(implied)
            .chain(listed(&table.more_tools))
            .collect(),
        runtime,
        rules: table.rules.clone().map(Spanned::into_inner).unwrap_or_default(),
        peers,
        flags,
        crew,
        repairs: table.repairs.as_ref().map_or(DEFAULT_REPAIRS, |count| *count.get_ref()),
        model,
    })
}

fn sandbox(
    loader: &mut Loader,
    name: &AgentName,
    table: &AgentTable,
    teams: SandboxMode,
) -> SandboxMode {
    let Some(own) = &table.sandbox else { return teams };
    if *own.get_ref() > teams {
        let what = format!("agent `{name}` cannot loosen the team's `{teams}` sandbox");
        loader.problem(own.span(), what, "an agent may only be stricter");
    }
    *own.get_ref()
}

/// A backslash before what needs no escape, or before a star that is hardly meant as one.
fn is_windows_path(glob: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '*';
    glob.split('\\').skip(1).any(|escaped| escaped.starts_with(is_plain))
}

/// An outer team's `scope` narrows an agent's. Reaching outside its own team's is a slip.
fn scope(loader: &mut Loader, table: &AgentTable, team: &TeamContext) -> Scope {
    let mut globs = Vec::new();
    let whole = table.scope.iter().map(|written| (written.span(), &written.get_ref().0));
    let inline = table.inline_tests.iter().map(|written| (written.span(), &written.get_ref().0));
    for (at, own) in whole.chain(inline) {
        if let Some(glob) = team.table.scope.as_ref().and_then(|teams| own.stray_from(&teams.0)) {
            loader.problem(at, format!("`{glob}` is outside the team's `scope`"), "");
        }
        for glob in own.patterns().iter().filter(|glob| is_windows_path(glob)) {
            loader.warn_once(format!("in `{glob}`, `\\` only escapes; write `/` between folders"));
        }
        globs.extend(own.patterns());
    }
    let own = Scope::with_exceptions(globs).unwrap_or_default();
    team.bounds.scope.as_ref().map_or(own.clone(), |outer| own.within(outer))
}
