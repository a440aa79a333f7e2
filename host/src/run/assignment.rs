//! One agent doing one piece of work: the host's side of its role.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use async_trait::async_trait;
use serde_json::Value;

use super::{
    cast::Member,
    context,
    desk::Desk,
    judge::Judge,
    mandate::Mandate,
    peers::Voice,
    runtime,
    toolbox::Toolbox,
    unit::{Brief, Ended, Unit},
};
use crate::{
    base::text,
    journal::{Changes, Ending, Event, Pen, Reply},
    model::{Conversation, ToolSpec},
    team::{Duty, Style},
    wasm::{Halt, RoleHost, wit},
    workspace,
};

/// About 25,000 tokens. A reviewer can view the files for the rest.
const DIFF_BYTES: usize = 96 << 10;

pub struct Assignment {
    unit: Arc<Unit>,
    member: Arc<Member>,
    brief: Brief,
    mandate: Mandate,
    desk: Arc<Desk>,
    toolbox: Toolbox,
    judge: tokio::sync::Mutex<Judge>,
    model_calls: AtomicU32,
}

impl Assignment {
    /// Its view is the stage as it is now, or for an answer the asker's.
    pub fn new(unit: Arc<Unit>, member: Arc<Member>, brief: Brief, mandate: Mandate) -> Arc<Self> {
        let (session, agent) = (&unit.session, &member.agent);
        let pen = Pen {
            journal: session.journal.clone(),
            assignment: session.next_assignment(&agent.name),
        };
        let (stage, name) = (&session.site.stage, agent.name.clone());
        let (view, askers) = match &mandate {
            Mandate::Answer { tree, askers } => (stage.reader(name, tree.clone()), askers.clone()),
            _ => {
                let closed = [session.frozen.closed_to(agent), brief.closed.clone()].concat();
                (stage.view(name, agent.scope.clone(), closed), Vec::new())
            }
        };
        let voice = Some(Voice::new(unit.clone(), askers));
        let desk = Arc::new(Desk::new(&session.site, agent.clone(), view, pen, voice));
        Arc::new(Self {
            toolbox: Toolbox::new(member.tools.clone(), desk.clone()),
            judge: Judge::new(session.clone(), desk.clone(), mandate.clone()).into(),
            unit,
            member,
            brief,
            mandate,
            desk,
            model_calls: AtomicU32::new(0),
        })
    }

    pub fn announce(&self) {
        let model = self.unit.session.minds.label(&self.member.agent);
        self.desk.pen.record(Event::AssignmentStarted { model });
    }

    /// Runs the role. Only if its last report holds do its changes reach the stage.
    pub async fn run(self: Arc<Self>) -> Ended {
        let (session, agent) = (&self.unit.session, &self.member.agent);
        let said = self.member.role.run(&self.unit.task, self.clone()).await;
        let result = self.judge.lock().await.conclude(said).await;
        let mut changes = Changes::new();
        if let (Ok(_), Mandate::Work) = (&result, &self.mandate) {
            session.authors.lock().insert(agent.name.clone(), agent.clone());
            changes = session.site.stage.merge(&self.desk.view);
            if agent.duty == Duty::Coder {
                session.frozen.coder_has_worked();
            }
        }
        let (ending, report) = match &result {
            Ok(report) => (Ending::Passed, report),
            Err(Halt::Objected(report) | Halt::SentBack(report)) => (Ending::SentBack, report),
            Err(Halt::Failed(why) | Halt::Rejected(why)) => (Ending::Failed, why),
            Err(Halt::Paused(why)) => (Ending::Paused, why),
        };
        self.desk.pen.record(Event::AssignmentEnded { ending, report: report.clone(), changes });

        let result = result.map_err(|mut halt| {
            if let Halt::Failed(why) | Halt::Rejected(why) | Halt::Paused(why) = &mut halt {
                *why = format!("{}: {why}", agent.name);
            }
            halt
        });
        Ended { result, said: self.desk.voice.iter().flat_map(Voice::take).collect() }
    }
}

#[async_trait]
impl RoleHost for Assignment {
    fn pen(&self) -> &Pen {
        &self.desk.pen
    }

    fn schema(&self) -> Option<Arc<Value>> {
        // Some servers cannot both hold a reply to a schema and offer tools.
        self.mandate.schema().filter(|_| self.member.tools.is_empty())
    }

    async fn ask(&self, id: u32, conversation: &Conversation) -> Result<Reply, Halt> {
        let (Unit { session, ledger, .. }, Desk { agent, pen, .. }) = (&*self.unit, &*self.desk);
        session.journal.check().map_err(|error| Halt::Failed(error.to_string()))?;
        // What a runtime spends is unknown, so only its calls are counted.
        let tokens = if agent.runtime.is_some() { 0 } else { conversation.estimated_tokens() };
        let _hold = ledger.hold(tokens, session.minds.spec(agent))?;
        let ordinal = self.model_calls.fetch_add(1, Ordering::Relaxed) + 1;
        pen.record(Event::ModelAsked { ordinal });
        let reply = match &agent.runtime {
            Some(runtime) => Reply {
                text: runtime::ask(runtime, session, &self.desk, conversation).await?,
                ..Reply::default()
            },
            None => {
                let reply = session
                    .minds
                    .ask(agent, pen, ordinal, conversation, |usage| ledger.charge(usage));
                reply.await.map_err(|error| Halt::Failed(error.to_string()))?
            }
        };
        ledger.charge(reply.usage);
        pen.record(Event::ModelReplied { ordinal, conversation: id, reply: reply.clone() });
        Ok(reply)
    }

    fn tools(&self) -> Vec<(wit::Tool, ToolSpec)> {
        let tools = self.member.tools.iter().map(|equipped| {
            let (tool, schema) = (equipped.tool.described.clone(), equipped.tool.schema.clone());
            let spec =
                ToolSpec { name: tool.name.clone(), description: tool.description.clone(), schema };
            (tool, spec)
        });
        tools.collect()
    }

    async fn run_tools(&self, calls: Vec<wit::Call>) -> Result<Vec<wit::Outcome>, Halt> {
        self.toolbox.run(calls).await
    }

    fn me(&self) -> wit::Agent {
        let agent = &self.member.agent;
        wit::Agent {
            name: agent.name.to_string(),
            instructions: agent.instructions.clone(),
            style: match agent.style {
                Style::Caveman => wit::Style::Caveman,
                Style::Plain => wit::Style::Plain,
            },
            scope: agent.scope.patterns().into(),
            verify: agent.verify.as_ref().map(ToString::to_string),
            commands: agent.commands.keys().cloned().collect(),
            peers: agent.peers.iter().map(ToString::to_string).collect(),
            flags: agent.flags.clone(),
        }
    }

    fn orders(&self) -> Option<String> {
        self.brief.orders.clone()
    }

    fn context(&self) -> Vec<wit::Document> {
        let agent = &self.member.agent;
        let warn = |why| {
            self.unit.session.journal.warn(format!("`{}` lacks some context: {why}", agent.name))
        };
        let paths = [&agent.context, &self.unit.files, &self.brief.files];
        context::documents(self.desk.view.start(), paths.into_iter().flatten(), warn)
    }

    fn frozen(&self) -> Vec<wit::Document> {
        context::documents(self.desk.view.start(), &self.unit.session.frozen.files(), drop)
    }

    fn reports(&self) -> Vec<wit::Report> {
        let reports = self.brief.reports.iter();
        reports
            .map(|report| wit::Report {
                agent: report.from.to_string(),
                text: report.text.to_string(),
            })
            .collect()
    }

    fn diff(&self) -> Result<String, Halt> {
        let tree = self.desk.view.tree();
        let diff = workspace::readable_diff(tree.changes(), tree.blobs());
        let diff = diff.map_err(|error| Halt::Failed(format!("cannot make the diff: {error}")))?;
        // Before the cut, which could tear a secret.
        let diff = self.desk.pen.journal.redactor().text(diff);
        if diff.len() <= DIFF_BYTES {
            return Ok(diff);
        }
        let files = text::one_line(&text::list(tree.changes().keys()), 4000);
        Ok(format!("{}\n[changed: {files}]", text::clip(&diff, DIFF_BYTES)))
    }

    async fn verify(&self) -> Result<Option<String>, Halt> {
        self.judge.lock().await.show_verify().await
    }

    async fn submit(&self, report: String) -> Result<wit::Judgement, Halt> {
        self.judge.lock().await.submit(&report).await
    }
}
