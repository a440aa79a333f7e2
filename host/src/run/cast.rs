//! Each agent's role and tools, compiled. Only what some agent uses is compiled, all in parallel.

use std::{collections::BTreeMap, sync::Arc};

use rayon::prelude::*;
use toml::Spanned;

use super::{StartError, blocking};
use crate::{
    base::{AgentName, Home, Sha256, text},
    journal::Observer,
    team::{self, Agent, Component, Plan, Problem, Toolset},
    wasm::{LoadError, Role, Runtime, Tool, ToolPlugin},
};

pub struct Cast {
    pub members: BTreeMap<AgentName, Arc<Member>>,
    pub warnings: Vec<String>,
}

pub struct Member {
    pub agent: Arc<Agent>,
    pub role: Arc<Role>,
    pub tools: Vec<Arc<Equipped>>,
}

/// A tool, ready to call.
pub struct Equipped {
    pub tool: Tool,
    pub plugin: Arc<ToolPlugin>,
    pub toolset: Arc<Toolset>,
}

/// A toolset's name and tools.
type Offer = (String, Vec<Arc<Equipped>>);

impl Cast {
    pub async fn load(
        plan: &Arc<Plan>,
        home: &Home,
        observer: &Arc<dyn Observer>,
    ) -> Result<Self, StartError> {
        let agents = plan.budget.parallel;
        let runtime = Runtime::new(home.cache("compiled")?, agents).map_err(StartError::Engine)?;
        let slow = |why| format!("tool calls will be slower, since pooling is unavailable: {why}");
        let mut warnings: Vec<_> = runtime.unpooled.iter().map(slow).collect();
        let (roles, plugins) = blocking({
            let (plan, observer) = (plan.clone(), observer.clone());
            move || compile(&plan, &runtime, &*observer)
        })
        .await;
        let invalid = |problems: Vec<Problem>| StartError::Invalid(plan.source.diagnose(problems));
        let roles = roles.map_err(|problem| invalid(vec![problem]))?;

        let mut offers = Vec::new();
        for (name, toolset, plugin) in plugins.map_err(|problem| invalid(vec![problem]))? {
            let tools = equip(plugin, &toolset).await.map_err(|problem| invalid(vec![problem]))?;
            offers.push((name, tools));
        }

        let (mut members, mut problems) = (BTreeMap::new(), Vec::new());
        for (name, agent) in &plan.agents {
            let tools = choose(agent, &offers, &mut problems);
            let role = roles[&agent.role.hash].clone();
            members.insert(name.clone(), Arc::new(Member { agent: agent.clone(), role, tools }));
        }
        for (name, toolset) in &plan.toolsets {
            let mut given = members.values().flat_map(|member| &member.tools);
            if !given.any(|tool| Arc::ptr_eq(&tool.toolset, toolset)) {
                warnings.push(format!("no agent has `{name}` among its `tools`"));
            }
        }
        if problems.is_empty() { Ok(Self { members, warnings }) } else { Err(invalid(problems)) }
    }

    /// The bytes that will run.
    pub fn components(&self) -> BTreeMap<String, Sha256> {
        let components = self.members.values().flat_map(|member| {
            member.tools.iter().map(|tool| &tool.toolset.component).chain([&member.agent.role])
        });
        components.map(|component| (component.name.clone(), component.hash)).collect()
    }
}

impl Member {
    pub fn runs_commands(&self) -> bool {
        self.agent.verify.is_some() || self.tools.iter().any(|t| t.toolset.grants.runs_commands())
    }
}

type Roles = BTreeMap<Sha256, Arc<Role>>;
type Plugins = Vec<(String, Arc<Toolset>, ToolPlugin)>;

fn compile(
    plan: &Plan,
    runtime: &Runtime,
    observer: &dyn Observer,
) -> (Result<Roles, Problem>, Result<Plugins, Problem>) {
    let roles: BTreeMap<_, _> = plan.agents.values().map(|a| (a.role.hash, &a.role)).collect();
    let listed = plan.agents.values().flat_map(|agent| &agent.tools).map(Spanned::get_ref);
    let builtin = listed.filter_map(|name| team::toolset_of(name, &plan.commands));
    let builtin: BTreeMap<_, _> =
        builtin.map(|toolset| (toolset.component.name.clone(), Arc::new(toolset))).collect();
    // The team's own come first, so that its names win over built-in ones.
    let toolsets: Vec<_> = plan.toolsets.clone().into_iter().chain(builtin).collect();

    let role = |(hash, source): (Sha256, &Component)| {
        let role = Role::load(runtime, source, || observer.compiling(&source.name));
        Ok((hash, Arc::new(role.map_err(|error| unusable(source, &error))?)))
    };
    let plugin = |(name, toolset): (String, Arc<Toolset>)| {
        let source = &toolset.component;
        let plugin = ToolPlugin::load(runtime, source, || observer.compiling(&source.name));
        let plugin = plugin.map_err(|error| unusable(source, &error))?;
        Ok((name, toolset, plugin))
    };
    rayon::join(
        || roles.into_par_iter().map(role).collect(),
        || toolsets.into_par_iter().map(plugin).collect(),
    )
}

async fn equip(plugin: ToolPlugin, toolset: &Arc<Toolset>) -> Result<Vec<Arc<Equipped>>, Problem> {
    let tools = plugin.describe().await.map_err(|error| unusable(&toolset.component, &error))?;
    let names = || tools.iter().map(|tool| tool.described.name.as_str());
    if let Some((name, text)) =
        toolset.fixtures.iter().find(|(name, _)| !names().any(|n| n == *name))
    {
        let what =
            format!("there is a fixture for `{name}`, which is not a tool of this component");
        return Err(Problem::new(text.span(), what, text::suggest(name, names())));
    }
    let plugin = Arc::new(plugin);
    let equip =
        |tool| Arc::new(Equipped { tool, plugin: plugin.clone(), toolset: toolset.clone() });
    Ok(tools.into_iter().map(equip).collect())
}

/// The tools that an agent's list names, in its order.
fn choose(agent: &Agent, offers: &[Offer], problems: &mut Vec<Problem>) -> Vec<Arc<Equipped>> {
    let mut chosen: Vec<Arc<Equipped>> = Vec::new();
    let all = || offers.iter().flat_map(|(_, tools)| tools);
    for entry in &agent.tools {
        let name = entry.get_ref();
        let is_builtin = team::tool_names().any(|builtin| builtin == name);
        let found = match offers.iter().find(|(toolset, _)| toolset == name) {
            Some((_, tools)) => tools.iter().collect(),
            // No component can stand in for a built-in tool just by taking its name.
            None => all()
                .filter(|t| t.name() == name && (!is_builtin || t.toolset.component.at.is_none()))
                .collect::<Vec<_>>(),
        };
        if found.is_empty() {
            let own = offers.iter().map(|(name, _)| name.as_str()).chain(all().map(|t| t.name()));
            let known: std::collections::BTreeSet<_> =
                own.chain(team::tool_names().map(|name| -> &str { name })).collect();
            let what = format!("agent `{}` lists `{name}`, which is not a tool", agent.name);
            problems.push(Problem::new(entry.span(), what, text::suggest(name, known)));
        }
        for tool in found {
            match chosen.iter().find(|earlier| earlier.name() == tool.name()) {
                None => chosen.push(tool.clone()),
                Some(earlier) if Arc::ptr_eq(earlier, tool) => {}
                Some(_) => {
                    let what = format!(
                        "agent `{}` would have two tools named `{}`",
                        agent.name,
                        tool.name()
                    );
                    problems.push(Problem::new(
                        entry.span(),
                        what,
                        "list just one of their components",
                    ));
                }
            }
        }
    }
    chosen
}

impl Equipped {
    pub fn name(&self) -> &str {
        &self.tool.described.name
    }
}

fn unusable(component: &Component, error: &LoadError) -> Problem {
    let what = format!("cannot use `{}`: {error}", component.name);
    match &component.at {
        Some(at) => Problem::new(at.clone(), what, ""),
        None => Problem::in_file(what),
    }
}
