//! `[agents]`, and the flow that orders them.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use toml::Spanned;

use super::{
    Agent, CommandSpec, Component, Duty, ModelSpec, Problem, Verify, builtin,
    file::{AgentTable, TeamTable, Text},
    load::Loader,
};
use crate::{
    base::AgentName,
    flow::{self, Flow},
};

const DEFAULT_ATTEMPTS: u32 = 3;

type Agents = BTreeMap<AgentName, Arc<Agent>>;

impl Loader<'_> {
    /// The flow and the agents in it.
    pub(super) fn cast(
        &mut self,
        tables: BTreeMap<Spanned<AgentName>, AgentTable>,
        team: &TeamTable,
        commands: &BTreeMap<String, CommandSpec>,
        models: &BTreeMap<String, ModelSpec>,
    ) -> Option<(Flow, Agents)> {
        let mut names: Vec<_> = tables.keys().cloned().collect();
        names.sort_by_key(|name| name.span().start);
        let mut agents = Agents::new();
        for (name, table) in tables {
            let agent = self.agent(&name, table, team, commands, models);
            agents.extend(agent.map(|agent| (name.into_inner(), Arc::new(agent))));
        }

        let flow = match (&team.flow, &names[..]) {
            (_, []) => {
                self.report(Problem::in_file("there are no agents; add an [agents.NAME] table"));
                return None;
            }
            (Some(written), _) => self.flow(written, &names, &agents)?,
            (None, _) => Flow::Seq(
                names.iter().map(|name| Flow::Agent(name.get_ref().clone(), 0..0)).collect(),
            ),
        };
        let used = flow.agents();
        agents.retain(|name, _| {
            let is_used = used.iter().any(|(used, _)| *used == name);
            self.warnings.extend((!is_used).then(|| format!("agent `{name}` is not in the flow")));
            is_used
        });
        Some((flow, agents))
    }

    fn flow(
        &mut self,
        written: &Text,
        names: &[Spanned<AgentName>],
        agents: &Agents,
    ) -> Option<Flow> {
        let source = self.source;
        let place = |at: &Range<usize>| place_in(&source.text, written, at);
        let flow = flow::parse(written.get_ref())
            .map_err(|error| self.problem(place(&error.at), "the flow is not valid", error.message))
            .ok()?;
        let known = || names.iter().map(|name| name.get_ref().as_str());
        for (name, at) in flow.agents() {
            if !known().any(|known| known == name.as_str()) {
                let what = format!("the flow names `{name}`, which is not an agent");
                self.unknown(place(at), what, name.as_str(), known());
            }
        }
        for [(first, _), (second, at)] in flow.concurrent() {
            let (Some(a), Some(b)) = (agents.get(first), agents.get(second)) else { continue };
            let what = match a.scope.shared_path(&b.scope) {
                _ if first == second => format!("`{first}` would work beside itself"),
                Some(path) => {
                    format!("`{first}` and `{second}` work at once and may both write `{path}`")
                }
                None => continue,
            };
            self.problem(
                place(at),
                what,
                "order them with `>>`, or use agents with separate scopes",
            );
            break;
        }
        Some(flow)
    }

    fn agent(
        &mut self,
        name: &Spanned<AgentName>,
        table: AgentTable,
        team: &TeamTable,
        commands: &BTreeMap<String, CommandSpec>,
        models: &BTreeMap<String, ModelSpec>,
    ) -> Option<Agent> {
        let verify =
            table.verify.as_ref().and_then(|line| self.verify(name.get_ref(), line, commands));
        let model = self.model_ref(table.model.as_ref(), models);
        if let Some(sandbox) = &table.sandbox
            && *sandbox.get_ref() > team.sandbox
        {
            let what =
                format!("agent `{name}` cannot loosen the team's `{}` sandbox", team.sandbox);
            self.problem(sandbox.span(), what, "an agent may only be stricter");
        }
        let (duty, role) = self.role(&table)?;
        self.check_keys_apply(name.get_ref(), duty, &table);

        let scope = table.scope.0;
        let tools = table.tools.unwrap_or_else(|| {
            let defaults = builtin::default_tools(duty, !scope.is_empty(), !commands.is_empty());
            defaults.into_iter().map(|tool| Spanned::new(name.span(), tool.into())).collect()
        });
        Some(Agent {
            name: name.get_ref().clone(),
            role,
            duty,
            instructions: table.instructions.trim().replace("\r\n", "\n"),
            sandbox: table.sandbox.map_or(team.sandbox, Spanned::into_inner),
            style: table.style.unwrap_or(team.style),
            scope,
            verify,
            attempts: table.attempts.map_or(DEFAULT_ATTEMPTS, |count| count.get_ref().get()),
            freeze: table.freeze.map(|globs| globs.into_inner().0),
            context: table.context,
            tools,
            model,
        })
    }

    fn role(&mut self, table: &AgentTable) -> Option<(Duty, Component)> {
        let is_path = |role: &&Text| role.get_ref().contains(['/', '.']);
        if let Some(path) = table.role.as_ref().filter(is_path) {
            let duty = self.builtin_role(table.acts_as.as_ref()).map(|(duty, _)| duty);
            return self.component(path).and_then(|component| Some((duty?, component)));
        }
        if let Some(acts_as) = &table.acts_as {
            self.problem(acts_as.span(), "`acts_as` is for a role of your own", "use `role`");
        }
        self.builtin_role(table.role.as_ref())
    }

    fn builtin_role(&mut self, written: Option<&Text>) -> Option<(Duty, Component)> {
        let Some(written) = written else { return builtin::role("agent") };
        let role = builtin::role(written.get_ref());
        if role.is_none() {
            let what =
                format!("`{written}` is neither a built-in role nor the path of a .wasm file");
            self.unknown(written.span(), what, written.get_ref(), builtin::role_names());
        }
        role
    }

    fn verify(
        &mut self,
        agent: &AgentName,
        line: &Text,
        commands: &BTreeMap<String, CommandSpec>,
    ) -> Option<Verify> {
        let words = shlex::split(line.get_ref()).unwrap_or_default();
        let Some((command, args)) = words.split_first() else {
            self.problem(
                line.span(),
                "expected a command's name, then any arguments",
                "check its quotes",
            );
            return None;
        };
        if !commands.contains_key(command) {
            let what = format!("agent `{agent}` verifies with `{command}`, which is not a command");
            if commands.is_empty() {
                self.problem(
                    line.span(),
                    what,
                    "define it under [commands], and give its name here",
                );
            } else {
                self.unknown(line.span(), what, command, commands.keys().map(String::as_str));
            }
        }
        Some(Verify { command: command.clone(), args: args.into() })
    }

    /// A key that would have no effect is an error; a gate that is missing, a warning.
    fn check_keys_apply(&mut self, name: &AgentName, duty: Duty, table: &AgentTable) {
        if let Some(freeze) = table.freeze.as_ref().filter(|_| duty != Duty::Qa) {
            self.problem(
                freeze.span(),
                "only a qa freezes files",
                "remove it, or set role = \"qa\"",
            );
        }
        if let Some(verify) = table.verify.as_ref().filter(|_| duty == Duty::Scout) {
            self.problem(verify.span(), "a scout has no work to verify", "remove it");
        }
        let builds = matches!(duty, Duty::Qa | Duty::Coder);
        let is_gated = builds || (duty == Duty::Agent && table.verify.is_some());
        if let Some(attempts) = table.attempts.as_ref().filter(|_| !is_gated) {
            let what =
                "`attempts` counts tries at a `red` or `verify` gate, and this agent has none";
            self.problem(attempts.span(), what, "remove it");
        }
        if builds && table.verify.is_none() {
            self.warnings
                .push(format!("agent `{name}` has no `verify`, so no gate checks its work"));
        }
        if builds && table.scope.0.is_empty() {
            self.warnings.push(format!("agent `{name}` has no `scope`, so it can write nothing"));
        }
    }
}

/// Where a part of a TOML string's value lies in the file. With escapes, that is all of it.
fn place_in(file: &str, string: &Text, part: &Range<usize>) -> Range<usize> {
    let literal = file.get(string.span()).unwrap_or_default();
    match literal.rfind(string.get_ref().as_str()).map(|at| string.span().start + at) {
        Some(start) if !string.get_ref().is_empty() => start + part.start..start + part.end,
        _ => string.span(),
    }
}
