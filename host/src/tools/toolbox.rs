//! An assignment's tool calls: checked, run in order, and recorded.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Instant,
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;

use super::{BoundTool, Origin, ToolContext, fit, source::ToolCall};
use crate::{
    base::{RelPath, blocking, text},
    journal::{Event, ToolOutcome},
    team::{ResultPolicy, SandboxMode},
    wasm::{
        Access, Capabilities, Halt, PARALLEL_READS,
        wit::{Call, Effect, Outcome},
    },
};

/// The same call on the same files gives the same answer, so the third is refused, and an agent
/// that has been refused three times is stuck.
const MAX_REPEATS: u32 = 2;
const MAX_REFUSALS: u32 = 3;

/// Model calls have a budget, but a role of the user's own could call tools without any.
const MAX_CALLS: u32 = 20_000;

/// The answer to an `external` call that was cut short.
const UNKNOWN: &str = "the run was stopped during this call, so its outcome is unknown; it was not \
    made again. Check whether it took effect before you repeat it";

pub struct Toolbox {
    tools: Vec<Arc<BoundTool>>,
    context: Arc<ToolContext>,
    capabilities: Arc<Capabilities>,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    calls: u32,
    /// The files that the rest is about.
    tree: Option<u64>,
    /// By a hash of the tool and its input.
    seen: HashMap<u64, u32>,
    refusals: u32,
}

/// A call with its place in the assignment, and either its tool or its answer.
struct Admitted {
    ordinal: u32,
    name: String,
    /// As the model sent it. The plan has it as the tool takes it.
    input: Value,
    plan: Result<(Arc<BoundTool>, Value), (ToolOutcome, String)>,
}

impl Toolbox {
    pub fn new(tools: Vec<Arc<BoundTool>>, context: Arc<ToolContext>) -> Self {
        Self {
            tools,
            capabilities: context.capabilities().into(),
            context,
            history: Mutex::default(),
        }
    }

    pub async fn run(&self, calls: Vec<Call>) -> Result<Vec<Outcome>, Halt> {
        let mut outcomes = Vec::with_capacity(calls.len());
        let mut calls = calls.into_iter().peekable();
        while let Some(call) = calls.next() {
            self.context.log.journal.check().map_err(|error| Halt::Failed(error.to_string()))?;
            if !(self.is_read(&call) && calls.peek().is_some_and(|next| self.is_read(next))) {
                outcomes.push(self.admit(call)?.settle(&self.context, &self.capabilities).await?);
                continue;
            }
            let more = std::iter::from_fn(|| calls.next_if(|next| self.is_read(next)));
            let mut reads = JoinSet::new();
            for call in std::iter::once(call).chain(more).take(PARALLEL_READS) {
                let (call, context, capabilities) =
                    (self.admit(call)?, self.context.clone(), self.capabilities.clone());
                reads.spawn(
                    async move { (call.ordinal, call.settle(&context, &capabilities).await) },
                );
            }
            let mut done = reads.join_all().await;
            done.sort_by_key(|(ordinal, _)| *ordinal);
            for (_, outcome) in done {
                outcomes.push(outcome?);
            }
        }
        Ok(outcomes)
    }

    /// The model no longer has the results, so asking again is no repeat.
    pub fn forget_calls(&self) {
        self.history.lock().seen.clear();
    }

    pub fn forgive(&self) {
        self.forget_calls();
        self.history.lock().refusals = 0;
    }

    fn find(&self, name: &str) -> Option<&Arc<BoundTool>> {
        let builtin =
            || self.tools.iter().find(|it| fit::tool(name).is_some_and(|own| it.is_builtin(own)));
        self.tools.iter().find(|tool| tool.name() == name).or_else(builtin)
    }

    fn is_read(&self, call: &Call) -> bool {
        self.find(&call.name).is_some_and(|tool| tool.tool.described.effect == Effect::Read)
    }

    fn admit(&self, Call { name, input }: Call) -> Result<Admitted, Halt> {
        let tool = self.find(&name);
        let mut input = serde_json::from_str(&input).unwrap_or(Value::String(input));
        if let Some(tool) = tool {
            fit::nulls(&mut input, &tool.tool.schema.json);
        }
        input.sort_all_objects();
        let json = input.to_string();

        let counts = !tool.is_some_and(|tool| tool.toolset.allow_repeat);
        let key =
            counts.then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one((&name, &json)));
        let (ordinal, is_repeat) =
            self.history.lock().note(self.context.view().fingerprint(), key, &name)?;
        let plan = match tool {
            _ if is_repeat => Err((
                ToolOutcome::Error,
                "refused: you have made this very call twice, and nothing has changed since".into(),
            )),
            None => {
                let hint = text::suggest(&name, self.tools.iter().map(|tool| tool.name()));
                let name = text::one_line(&name, 80);
                Err((ToolOutcome::Denied, format!("you have no tool `{name}`; {hint}")))
            }
            Some(tool) => {
                let fitted = self.fitted(tool, input.clone());
                self.answer_for(tool, &fitted).map_or(Ok((tool.clone(), fitted)), Err)
            }
        };
        Ok(Admitted { ordinal, name, input, plan })
    }

    /// The file or folder that a call of a built-in tool is about.
    pub fn path_of(&self, call: &Call) -> Option<RelPath> {
        let input = self.fitted(self.find(&call.name)?, serde_json::from_str(&call.input).ok()?);
        RelPath::new(input["path"].as_str()?).ok()
    }

    fn fitted(&self, tool: &BoundTool, mut input: Value) -> Value {
        let schema = &tool.tool.schema.json;
        fit::types(&mut input, schema);
        if tool.source.facts().is_builtin {
            fit::names(&mut input, schema, &self.context.view().tree());
            fit::types(&mut input, schema);
        }
        input
    }

    /// The host's own answer, for a call that must not reach its tool.
    fn answer_for(&self, tool: &BoundTool, input: &Value) -> Option<(ToolOutcome, String)> {
        if let Some(fault) = tool.tool.schema.faults(input, "the input").next() {
            let known = tool.tool.schema.json["properties"].as_object();
            let known = known.filter(|_| fault.contains("unexpected"));
            let cure = known.map(|all| format!("; it takes {}", text::list(all.keys())));
            let why = format!("bad input: {fault}{}", cure.unwrap_or_default());
            return Some((ToolOutcome::Error, why));
        }
        let (toolset, effect) = (&tool.toolset, tool.tool.described.effect);
        if self.context.agent.sandbox != SandboxMode::Fixture || effect == Effect::Read {
            return None;
        }
        match toolset.fixtures.get(&tool.tool.own_name) {
            Some(text) => Some((ToolOutcome::Ok, text.clone())),
            // Commands and questions still go ahead, and the tool is left unable to keep a change.
            None if effect == Effect::Write
                && (toolset.grants.runs_commands() || toolset.grants.peers) =>
            {
                None
            }
            None => {
                Some((ToolOutcome::Denied, "denied: this tool is blocked in `fixture` mode".into()))
            }
        }
    }
}

impl History {
    /// A call's ordinal, and whether it is one repeat too many.
    fn note(&mut self, tree: u64, key: Option<u64>, tool: &str) -> Result<(u32, bool), Halt> {
        if self.tree != Some(tree) {
            *self = Self { calls: self.calls, tree: Some(tree), ..Self::default() };
        }
        self.calls += 1;
        let times = key.map_or(0, |key| *self.seen.entry(key).and_modify(|n| *n += 1).or_insert(1));
        self.refusals += u32::from(times > MAX_REPEATS);
        if self.refusals >= MAX_REFUSALS {
            let tool = text::one_line(tool, 80);
            return Err(Halt::Failed(format!("it keeps repeating the same call of `{tool}`")));
        }
        if self.calls > MAX_CALLS {
            return Err(Halt::Failed(format!("it went over {MAX_CALLS} tool calls")));
        }
        Ok((self.calls, times > MAX_REPEATS))
    }
}

impl Admitted {
    /// From the journal if it is there.
    async fn settle(
        mut self,
        context: &ToolContext,
        capabilities: &Arc<Capabilities>,
    ) -> Result<Outcome, Halt> {
        let (past, id) = (context.log.journal.past(), &context.log.assignment);
        let recorded = past.call(id, self.ordinal, &self.name, &self.input);
        match recorded.map_err(|line| {
            Halt::Failed(format!("it no longer does what line {line} of the journal has"))
        })? {
            Some(Event::ToolCalled { outcome, output, recovered, effects, .. }) => {
                context.redo(effects).await?;
                return Ok(Outcome {
                    text: output.clone(),
                    is_error: *outcome != ToolOutcome::Ok && !recovered,
                });
            }
            _ if past.is_closed(id) => return Err(Halt::Unrecorded),
            Some(_) => self.plan = Err((ToolOutcome::Error, UNKNOWN.into())),
            None => {}
        }
        let question =
            self.plan.as_ref().ok().and_then(|(tool, input)| tool.source.question(input, context));
        if let Some(question) = question {
            let what = format!("whether call {} was put to the user", self.ordinal);
            if context.log.journal.consulted::<bool>(Some(id), &what).is_none() {
                // Left unrecorded, the call is made again on resuming.
                context.log.consult(what, || true);
                return Err(context.pause_for(question));
            }
            self.plan = Err((ToolOutcome::Denied, "denied: the user did not allow this".into()));
        }
        self.perform(context, capabilities).await
    }

    async fn perform(
        self,
        context: &ToolContext,
        capabilities: &Arc<Capabilities>,
    ) -> Result<Outcome, Halt> {
        let Self { ordinal, name, input, plan } = self;
        let meant = plan.as_ref().ok().map(|(tool, _)| tool.name()).filter(|own| *own != name);
        let meant = meant.map(String::from);
        let policy = match &plan {
            Ok((tool, input)) if !(tool.is_builtin("shell") && fit::prints_files(input)) => {
                context.agent.tuning.results.get(tool.name()).copied().unwrap_or(tool.policy())
            }
            _ => ResultPolicy::Page,
        };
        let (outcome, is_error, text) = match plan {
            Err((outcome, text)) => (outcome, outcome != ToolOutcome::Ok, text),
            Ok((bound, input)) => {
                let BoundTool { tool, source, toolset } = &*bound;
                if tool.described.effect == Effect::External {
                    context.log.record(Event::ToolStarted { ordinal, tool: name.clone() });
                    let journal = context.log.journal.clone();
                    blocking(move || journal.sync())
                        .await
                        .map_err(|error| Halt::Failed(error.to_string()))?;
                }
                let access =
                    &Access::new(toolset.clone(), tool.described.effect, capabilities.clone());
                let began = Instant::now();
                let result = source
                    .call(ToolCall {
                        tool,
                        input: &input,
                        json: &input.to_string(),
                        access,
                        context,
                    })
                    .await;
                let (assignment, ok) = (&context.log.assignment, result.is_ok());
                tracing::debug!(%assignment, tool = %name, ok, elapsed = ?began.elapsed(), "called a tool");
                // Left unrecorded, the call is made again on resuming.
                let pause = context.peers.as_ref().and_then(|peers| peers.take_pause());
                if let Some(halt) = pause.or_else(|| context.take_halt()) {
                    return Err(halt);
                }
                let result = tool.limit(toolset, result);
                let outcome = match result {
                    _ if access.was_denied() => ToolOutcome::Denied,
                    Ok(_) => ToolOutcome::Ok,
                    Err(_) => ToolOutcome::Error,
                };
                (outcome, result.is_err(), result.unwrap_or_else(|text| text))
            }
        };
        let text = context.log.journal.redactor().text(text);
        let text = context.results.present(text, policy, Origin::Call(ordinal)).await;
        context.log.record(Event::ToolCalled {
            ordinal,
            tool: name,
            meant,
            input,
            outcome,
            output: text.clone(),
            recovered: outcome == ToolOutcome::Denied && !is_error,
            effects: context.files.take_effects(),
        });
        Ok(Outcome { text, is_error })
    }
}
