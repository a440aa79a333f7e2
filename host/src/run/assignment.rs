//! One agent doing one piece of work: the host's side of its role.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use async_trait::async_trait;

use super::{cast::Member, context, desk::Desk, judge::Judge, session::Session, toolbox::Toolbox};
use crate::{
    base::text,
    journal::{AssignmentId, Changes, Ending, Event, Pen, Reply},
    model::{Conversation, ToolSpec},
    team::{Duty, Style},
    wasm::{Halt, RoleHost, wit},
    workspace,
};

/// About 25,000 tokens. A reviewer can view the files for the rest.
const DIFF_BYTES: usize = 96 << 10;

pub struct Assignment {
    session: Arc<Session>,
    member: Arc<Member>,
    reports: Vec<wit::Report>,
    desk: Arc<Desk>,
    toolbox: Toolbox,
    judge: tokio::sync::Mutex<Judge>,
    model_calls: AtomicU32,
}

impl Assignment {
    /// Its view is the stage as it is now.
    pub fn new(session: Arc<Session>, id: AssignmentId, reports: Vec<wit::Report>) -> Arc<Self> {
        let member = session.cast.members[&id.agent].clone();
        let pen = Pen { journal: session.journal.clone(), assignment: id };
        pen.record(Event::AssignmentStarted);
        let closed =
            if member.agent.duty == Duty::Qa { Vec::new() } else { session.frozen.closed() };
        let desk = Arc::new(Desk::new(&session.site, member.agent.clone(), closed, pen));
        Arc::new(Self {
            toolbox: Toolbox::new(member.tools.clone(), desk.clone()),
            judge: Judge::new(session.clone(), desk.clone()).into(),
            session,
            member,
            reports,
            desk,
            model_calls: AtomicU32::new(0),
        })
    }

    /// Runs the role. Only if its last report holds do its changes reach the stage.
    pub async fn run(self: Arc<Self>) -> Result<String, Halt> {
        let said = self.member.role.run(&self.session.task, self.clone()).await;
        let result = self.judge.lock().await.conclude(said).await;
        let (ending, report) = match &result {
            Ok(report) => (Ending::Passed, report),
            Err(Halt::SentBack(report)) => (Ending::SentBack, report),
            Err(Halt::Failed(why)) => (Ending::Failed, why),
            Err(Halt::Paused(why)) => (Ending::Paused, why),
        };
        let stage = &self.session.site.stage;
        let changes = if result.is_ok() { stage.merge(&self.desk.view) } else { Changes::new() };
        self.desk.pen.record(Event::AssignmentEnded { ending, report: report.clone(), changes });
        result
    }
}

#[async_trait]
impl RoleHost for Assignment {
    fn pen(&self) -> &Pen {
        &self.desk.pen
    }

    async fn ask(&self, id: u32, conversation: &Conversation) -> Result<Reply, Halt> {
        let (Session { minds, ledger, journal, .. }, pen) = (&*self.session, &self.desk.pen);
        journal.check().map_err(|error| Halt::Failed(error.to_string()))?;
        let _hold =
            ledger.hold(conversation.estimated_tokens(), minds.spec(&pen.assignment.agent))?;
        let ordinal = self.model_calls.fetch_add(1, Ordering::Relaxed) + 1;
        pen.record(Event::ModelAsked { ordinal });
        let reply = minds.ask(pen, ordinal, conversation, |usage| ledger.charge(usage)).await;
        let reply = reply.map_err(|error| Halt::Failed(error.to_string()))?;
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
            commands: self.session.plan.commands.keys().cloned().collect(),
        }
    }

    fn context(&self) -> Vec<wit::Document> {
        let agent = &self.member.agent;
        let warn =
            |why| self.session.journal.warn(format!("`{}` lacks some context: {why}", agent.name));
        context::documents(
            self.desk.view.start(),
            agent.context.iter().map(|path| path.get_ref()),
            warn,
        )
    }

    fn frozen(&self) -> Vec<wit::Document> {
        context::documents(self.desk.view.start(), &self.session.frozen.files(), drop)
    }

    fn reports(&self) -> Vec<wit::Report> {
        self.reports.clone()
    }

    fn diff(&self) -> Result<String, Halt> {
        let tree = self.desk.view.tree();
        let diff = workspace::diff(tree.changes(), tree.blobs(), "");
        let diff = diff.map_err(|error| Halt::Failed(format!("cannot make the diff: {error}")))?;
        let diff = String::from_utf8_lossy(&diff);
        if diff.len() <= DIFF_BYTES {
            return Ok(diff.into());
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
