//! Tools of an MCP server. Each assignment has a session of its own with it.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;

use crate::{
    base::{Sha256, text},
    confine::Found,
    journal::Event,
    mcp_client::{CallError, Connection, Place},
    team::{Problem, Server, ServerAddress, ServerTool},
    tools::{
        ToolContext,
        source::{Offer, SourceFacts, SourceInputs, ToolCall, ToolSource},
    },
    wasm::{Halt, Http, Tool, wit},
};

struct McpSource {
    name: String,
    label: String,
    server: Arc<Server>,
    /// As they were when the run began.
    tools: Vec<ServerTool>,
    /// What agents list, of all sources.
    listed: BTreeSet<String>,
    is_locked: bool,
    warnings: Vec<String>,
}

pub fn open(&SourceInputs { plan, catalogues, .. }: &SourceInputs) -> Result<Vec<Offer>, Problem> {
    let offer = |(name, server): (&String, &Arc<Server>)| {
        let label = plan.label(&server.toolset.component);
        let listed = plan.agents.values().flat_map(|agent| &agent.tools);
        let mut source = McpSource {
            name: name.clone(),
            tools: catalogues.get(&label).cloned().unwrap_or_default(),
            label,
            server: server.clone(),
            listed: listed.map(|entry| entry.get_ref().clone()).collect(),
            is_locked: plan.options.is_locked,
            warnings: Vec::new(),
        };
        let faults = source.tools.iter().filter_map(|tool| source.describe(tool).err());
        source.warnings =
            faults.map(|why| format!("a tool of `{name}` is left out: {why}")).collect();
        Offer { name: name.clone(), source: Arc::new(source), toolset: server.toolset.clone() }
    };
    Ok(plan.servers.iter().map(offer).collect())
}

#[async_trait]
impl ToolSource for McpSource {
    async fn list(&self) -> Result<Vec<Tool>, Problem> {
        Ok(self.tools.iter().filter_map(|tool| self.describe(tool).ok()).collect())
    }

    async fn call(&self, call: ToolCall<'_>) -> Result<String, String> {
        let session = call.context.session(&self.label);
        let mut session = session.lock().await;
        // It is put back only if it is sound, so a call that is dropped kills the server.
        let (connection, result) = self.call_in(session.take(), &call).await.map_err(|why| {
            format!("the server `{}` failed: {why}\nThe next call starts it again.", self.name)
        })?;
        *session = Some(connection);
        result
    }

    fn facts(&self) -> SourceFacts<'_> {
        SourceFacts {
            component: Some(&self.server.toolset.component),
            is_server: true,
            warnings: &self.warnings,
            needs_sandbox: self.server.is_local(),
            origins: &self.server.toolset.grants.net,
            ..SourceFacts::default()
        }
    }
}

impl McpSource {
    /// Only the team file can say that a tool merely reads.
    fn describe(&self, tool: &ServerTool) -> Result<Tool, String> {
        let (toolset, name) = (&self.server.toolset, plain(&tool.name));
        let effect =
            if toolset.grants.net.is_empty() { wit::Effect::Write } else { wit::Effect::External };
        if self.tools.iter().filter(|other| plain(&other.name) == name).count() > 1 {
            return Err(format!("it has two that would be called `{name}`"));
        }
        Tool::new(wit::Tool {
            name,
            description: tool.description.clone(),
            input_schema: tool.schema.clone(),
            effect,
            result_policy: wit::ResultPolicy::Auto,
            timeout_ms: None,
        })
    }

    async fn call_in(
        &self,
        earlier: Option<Connection>,
        &ToolCall { tool, input, access, context, .. }: &ToolCall<'_>,
    ) -> Result<(Connection, Result<String, String>), CallError> {
        if let ServerAddress::Remote(url) = &self.server.address {
            let url = url.origin().ascii_serialization() + url.path();
            context.log.record(Event::HttpRequested { method: "POST".into(), url });
        }
        let http = &mut access.http();
        let (mut connection, now) = self.connect(earlier, http, context).await?;
        let wanted = self.tools.iter().find(|it| plain(&it.name) == tool.own_name);
        let drift = self.drift(&now);
        if self.is_locked && !drift.is_empty() {
            let why = format!(
                "the server `{}` has drifted from the lock, in {drift}; review that with `cave-host lock`",
                self.name
            );
            context.halt(Halt::Failed(why.clone()));
            return Err(CallError::Broken(why));
        }
        let Some(wanted) = wanted.filter(|wanted| now.contains(wanted)) else {
            return Ok((
                connection,
                Err("its server has changed this tool since the run began".into()),
            ));
        };

        let (result, changes) =
            connection.call(http, context.view().tree(), &wanted.name, input).await?;
        let result = access.noting_dropped(&changes.dropped, result);
        let found = changes.files.into_iter().map(|(path, file)| match file {
            Some((bytes, executable)) => Found::File { path, bytes, executable },
            None => Found::Deleted(path),
        });
        let Some(dropped) = context.commands.take_all(found, &access.writable()).dropped else {
            return Ok((connection, result));
        };
        access.deny(&dropped);
        let said = result.unwrap_or_else(|text| text);
        Ok((connection, Err(format!("denied, and undone: {dropped}\n{said}"))))
    }

    /// A session that answers, with the tools that it has now. A server need not say that those have
    /// changed, so it is always asked.
    async fn connect(
        &self,
        earlier: Option<Connection>,
        http: &mut Http,
        context: &ToolContext,
    ) -> Result<(Connection, Vec<ServerTool>), CallError> {
        let redactor = context.log.journal.redactor();
        if let Some(mut connection) = earlier
            && let Ok(tools) = connection.tools(http, redactor).await
        {
            return Ok((connection, tools));
        }
        let tree = &context.view().tree();
        let place = Place { commands: context.commands.all(), tree, scratch: &context.scratch };
        let mut connection = Connection::open(&self.server, Some(place), http).await?;
        let tools = connection.tools(http, redactor).await?;
        Ok((connection, tools))
    }

    /// Those tools that some agent holds and that are new, changed or gone, in words.
    fn drift(&self, now: &[ServerTool]) -> String {
        let is_held = |name: &String| {
            [&self.name, name, &format!("{}.{name}", self.name)]
                .iter()
                .any(|it| self.listed.contains(*it))
        };
        let all = now.iter().chain(&self.tools);
        let changed = all.filter(|tool| !(now.contains(tool) && self.tools.contains(tool)));
        let names = BTreeSet::from_iter(changed.map(|tool| plain(&tool.name)).filter(is_held));
        text::one_line(&text::list(names.iter().map(|name| format!("`{name}`"))), 300)
    }
}

/// A name that every provider takes.
fn plain(name: &str) -> String {
    let plain = text::plain_name(name);
    match plain.len() {
        ..=64 => plain,
        _ => format!("{plain:.55}_{:.8}", Sha256::of(name).to_string()),
    }
}
