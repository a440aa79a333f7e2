//! An assignment's capabilities, put together. It starts with files and commands, and each other is
//! added by name.

use std::{collections::HashMap, error::Error, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use super::{AgentFiles, PeerLink, commands::AgentCommands, notes::AgentNotes};
use crate::{
    journal::{AssignmentLog, Effect, Event, Question},
    mcp_client::Connection,
    staging::StagedProject,
    team::Agent,
    tools::{ResultStore, notebook::Notebook},
    wasm::{Capabilities, Halt},
    workspace::View,
};

pub struct ToolContext {
    pub agent: Arc<Agent>,
    pub log: AssignmentLog,
    pub files: Arc<AgentFiles>,
    pub commands: Arc<AgentCommands>,
    pub results: ResultStore,
    /// `None` for an agent without `memory`.
    pub notes: Option<Arc<AgentNotes>>,
    /// `None` where there is no team to speak to.
    pub peers: Option<Arc<dyn PeerLink>>,
    /// A private folder.
    pub scratch: PathBuf,
    /// By their labels. Each ends with the assignment.
    sessions: Mutex<HashMap<String, Session>>,
    /// Why the call under way ends the assignment.
    halt: Mutex<Option<Halt>>,
}

/// `None` until a call needs the server, and after one that broke it.
pub type Session = Arc<tokio::sync::Mutex<Option<Connection>>>;

impl ToolContext {
    pub fn new(
        project: &StagedProject,
        agent: Arc<Agent>,
        files: Arc<AgentFiles>,
        results: ResultStore,
    ) -> Self {
        let commands = AgentCommands {
            agent: agent.clone(),
            files: files.clone(),
            commands: project.commands.clone(),
        };
        let (log, scratch) = (files.log.clone(), project.scratch.clone());
        Self {
            agent,
            log,
            files,
            commands: commands.into(),
            results,
            notes: None,
            peers: None,
            scratch,
            sessions: Mutex::default(),
            halt: Mutex::default(),
        }
    }

    pub fn with_notes(self, notebook: Option<Notebook>) -> Self {
        let notes =
            notebook.map(|notebook| AgentNotes { notebook, files: self.files.clone() }.into());
        Self { notes, ..self }
    }

    pub fn with_peers(self, peers: Arc<dyn PeerLink>) -> Self {
        Self { peers: Some(peers), ..self }
    }

    pub fn view(&self) -> &View {
        &self.files.view
    }

    pub fn session(&self, server: &str) -> Session {
        self.sessions.lock().entry(server.into()).or_default().clone()
    }

    pub fn halt(&self, halt: Halt) {
        *self.halt.lock() = Some(halt);
    }

    pub fn take_halt(&self) -> Option<Halt> {
        self.halt.lock().take()
    }

    /// Records a question to the user, and returns the halt that waits for the answer.
    pub fn pause_for(&self, question: Question) -> Halt {
        let why = format!("it {question}");
        self.log.record(Event::Asked(question));
        Halt::Paused(why, None)
    }

    /// As components' imports reach it.
    pub(in crate::tools) fn capabilities(&self) -> Capabilities {
        let mut all = Capabilities::new(self.log.clone(), self.agent.sandbox, self.scratch.clone())
            .with_files(self.files.clone())
            .with_commands(self.commands.clone());
        if let Some(notes) = &self.notes {
            all = all.with_notes(notes.clone());
        }
        if let Some(peers) = &self.peers {
            all = all.with_peers(peers.clone());
        }
        all
    }

    /// Does again, to the view and the team, what a recorded call did.
    pub async fn redo(&self, effects: &[Effect]) -> Result<(), Halt> {
        for effect in effects {
            let redone = self.redo_one(effect).await;
            redone.map_err(|why| {
                Halt::Failed(format!("what the journal has it do cannot be done again: {why}"))
            })?;
        }
        self.files.take_effects();
        Ok(())
    }

    async fn redo_one(&self, effect: &Effect) -> Result<(), Box<dyn Error + Send + Sync>> {
        let (view, peers) = (self.view(), || self.peers.as_ref().ok_or("there is no team here"));
        match effect {
            Effect::File { path, after: None } => view.delete(path)?,
            Effect::File { path, after: Some(file) } => {
                view.write(path, &view.start().blobs().get(file.hash)?, Some(file.executable))?;
            }
            Effect::Manifest { path, after } => {
                view.write_manifest(path, &view.start().blobs().get(after.hash)?)?;
            }
            Effect::Ask { to, question, answered: true } => {
                let peers = peers()?;
                peers.ask(to, question.clone()).await?;
            }
            Effect::Ask { to, question, answered: false } => {
                _ = peers()?.put_question(to, question)
            }
            Effect::Flag { name } => peers()?.set_flag(name)?,
        }
        Ok(())
    }
}
