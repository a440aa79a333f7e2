//! `mcp`: start runs of a team, watch them, and read and apply their changes.

use std::{collections::BTreeMap, error::Error, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult,
        PaginatedRequestParams, ServerConfig, Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use super::{
    progress::Relay,
    server::{config, text_result},
};
use crate::{
    base::{Home, RelPath, Schema, text},
    journal::{RunDir, Status},
    run::{self, Request, Run},
    team::Plan,
    workspace,
};

/// Of a page of a diff, and of each gate's output. Clients refuse a result of over 25,000 tokens.
const DIFF_BYTES: usize = 40 << 10;
const GATE_BYTES: usize = 2 << 10;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The team file is read once, so a client that can edit it cannot loosen the runs that it starts.
#[derive(Clone)]
pub struct TeamServer {
    plan: Arc<Plan>,
    request: Request,
    home: Home,
    /// Those that this server started, oldest first.
    runs: Arc<Mutex<BTreeMap<String, Arc<Started>>>>,
}

struct Started {
    relay: Arc<Relay>,
    stop: Notify,
    has_ended: watch::Sender<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    task: Option<String>,
    flags: Vec<String>,
    run: Option<String>,
    wait: f64,
    path: RelPath,
    offset: usize,
}

fn tools() -> Vec<Tool> {
    let tool = |name, description, properties, is_read| {
        let schema =
            json!({"type": "object", "properties": properties, "additionalProperties": false});
        let hints = ToolAnnotations::new().read_only(is_read).destructive(name == "cave_apply");
        Tool::new(name, description, schema.as_object().cloned().unwrap_or_default())
            .with_annotations(hints.open_world(name == "cave_run"))
    };
    let run = json!({"type": "string", "description": "A run's id. Default: the latest."});
    let wait = json!({"type": "number", "minimum": 0, "maximum": 3600, "description": "Seconds to wait for it to end. Keep it under 60, when many clients give up, and ask again."});
    let path = json!({"type": "string", "description": "Only this file or folder."});
    let offset =
        json!({"type": "integer", "minimum": 0, "description": "From the end of the last page."});
    let start = json!({"task": {"type": "string"}, "flags": {"type": "array", "items": {"type": "string"}}});
    vec![
        tool(
            "cave_run",
            "Start the team on a task, on a copy of the files. Returns the run's id at once.",
            start,
            false,
        ),
        tool(
            "cave_status",
            "How a run stands: its status, gates, report and cost.",
            json!({"run": run, "wait": wait}),
            true,
        ),
        tool(
            "cave_diff",
            "The changes that a run has made to its copy, a page at a time.",
            json!({"run": run, "path": path, "offset": offset}),
            true,
        ),
        tool(
            "cave_apply",
            "Apply a run's changes to the real files, if its gates held.",
            json!({"run": run}),
            false,
        ),
        tool("cave_cancel", "Stop a run that is at work.", json!({"run": run}), false),
    ]
}

impl TeamServer {
    pub fn new(plan: Arc<Plan>, request: Request, home: Home) -> Self {
        Self { plan, request, home, runs: Arc::default() }
    }

    /// Interrupts every run, and waits for each to say so in its journal.
    pub async fn stop_all(&self) {
        let runs: Vec<_> = self.runs.lock().values().cloned().collect();
        futures::future::join_all(runs.iter().map(|run| run.interrupt())).await;
    }

    async fn call(
        &self,
        name: &str,
        input: Value,
        request: &RequestContext<RoleServer>,
    ) -> Fallible<CallToolResult> {
        let tool = tools().into_iter().find(|tool| tool.name == name);
        let schema = Schema::new(
            tool.ok_or_else(|| format!("there is no tool `{name}`"))?.schema_as_json_value(),
        )?;
        if let Some(fault) = schema.faults(&input, "the input").next() {
            return Err(format!("bad input: {fault}").into());
        }
        let input: Input = serde_json::from_value(input)?;
        if name == "cave_run" {
            let relay = Relay::new();
            let id = relay
                .attend(request, self.start(input, relay.clone()))
                .await
                .ok_or("cancelled")??;
            return Ok(CallToolResult::structured(json!({"run": id, "status": "running"})));
        }
        let dir = self.find(input.run)?;
        let started = self.runs.lock().get(&dir.id).cloned();
        let wait = Duration::from_secs_f64(input.wait);
        match (name, &started) {
            ("cave_diff", _) => {
                let mut changes = dir.summary()?.changes;
                changes.retain(|path, _| path.starts_with(&input.path));
                let diff = workspace::readable_diff(&changes, &dir.blobs()?)?;
                return Ok(text_result(page(&diff, input.offset)));
            }
            ("cave_apply", _) => {
                let applied =
                    run::apply_run(&dir, false, &self.home, Arc::new(()), std::future::pending());
                let summary = applied.await?;
                if summary.status != Status::Passed {
                    return Err(summary.error.unwrap_or_default().into());
                }
            }
            ("cave_cancel", Some(started)) => started.interrupt().await,
            ("cave_cancel", None) => return Err("this server did not start that run".into()),
            (_, Some(started)) => {
                started.relay.attend(request, tokio::time::timeout(wait, started.end())).await;
            }
            (_, None) => {
                let waiting = tokio::time::timeout(wait, end_elsewhere(&dir));
                Relay::new().attend(request, waiting).await;
            }
        }
        Ok(CallToolResult::structured(status(&dir, started.as_deref())?))
    }

    async fn start(&self, Input { task, flags, .. }: Input, relay: Arc<Relay>) -> Fallible<String> {
        let request = Request { task, flags, ..self.request.clone() };
        let run = Run::start(self.plan.clone(), request, self.home.clone(), relay.clone()).await?;
        let (id, started) = (
            run.dir().id.clone(),
            Arc::new(Started { relay, stop: Notify::new(), has_ended: watch::Sender::default() }),
        );
        self.runs.lock().insert(id.clone(), started.clone());
        tokio::spawn(async move {
            run.finish(started.stop.notified()).await;
            started.has_ended.send_replace(true);
        });
        Ok(id)
    }

    /// Only runs in this team's workspace, so that a client reaches no other project.
    fn find(&self, id: Option<String>) -> Fallible<RunDir> {
        let dir = match id.or_else(|| self.runs.lock().keys().next_back().cloned()) {
            Some(id) => RunDir::named(&self.home, &id)?,
            None => RunDir::latest(&self.home, &self.plan.workspace)?,
        };
        match dir.summary()?.workspace == self.plan.workspace {
            true => Ok(dir),
            false => Err(format!("run {} is of another workspace", dir.id).into()),
        }
    }
}

/// Of a run in another process, which can only be watched.
async fn end_elsewhere(dir: &RunDir) {
    while dir.is_at_work() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

/// Whole lines where it can, and then how to get the next.
fn page(diff: &str, offset: usize) -> Result<String, String> {
    let rest = diff.get(offset..).ok_or("no page starts at that `offset`")?;
    if rest.len() <= DIFF_BYTES {
        return Ok(rest.into());
    }
    let most = &rest[..rest.floor_char_boundary(DIFF_BYTES)];
    let shown = most.rfind('\n').map_or(most, |end| &most[..=end]);
    let (next, all) = (offset + shown.len(), diff.len());
    Ok(format!("{shown}\n[{next} of {all} bytes; call again with offset {next}]"))
}

/// What `run --json` prints, or for a run at work its summary so far.
fn status(dir: &RunDir, started: Option<&Started>) -> Fallible<Value> {
    let running = started.filter(|started| !*started.has_ended.borrow());
    let mut summary = dir.summary()?;
    for gate in &mut summary.gates {
        gate.output = text::clip(&gate.output, GATE_BYTES).into();
    }
    let mut json = json!(summary);
    if started.is_none() && dir.is_at_work() {
        json["status"] = "running".into();
    }
    if let Some(started) = running {
        (json["status"], json["progress"]) =
            ("running".into(), started.relay.latest.borrow().as_str().into());
    }
    Ok(json)
}

impl Started {
    async fn end(&self) {
        let _ = self.has_ended.subscribe().wait_for(|has_ended| *has_ended).await;
    }

    async fn interrupt(&self) {
        self.stop.notify_one();
        self.end().await;
    }
}

impl ServerHandler for TeamServer {
    fn get_info(&self) -> ServerConfig {
        config(format!(
            "A team of agents ({}) whose work must pass gates. Start it with cave_run, wait with \
             cave_status, read cave_diff, and then use cave_apply.",
            self.plan.flow
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut input = call.arguments.unwrap_or_default();
        input.retain(|_, value| !value.is_null());
        let result = self.call(&call.name, input.into(), &request).await;
        Ok(result.unwrap_or_else(|error| text_result(Err(error.to_string()))).into())
    }
}
