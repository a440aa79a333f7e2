//! What a caller lends to its tools. It starts with nothing, and each capability is added by name.

use std::{io, path::PathBuf, sync::Arc};

use wasmtime_wasi::WasiCtxBuilder;

use super::{
    Commands, Files, Notes, Peers,
    permit::Permit,
    wasi::{self, Folders, Http, Scratch},
};
use crate::{
    base::{Scope, text},
    journal::{AssignmentLog, Event},
    team::{SandboxMode, Toolset},
    wasm::{
        limits,
        wit::{Effect, Error},
    },
    workspace::{AccessError, LentChanges},
};

/// How much a model is told of the changes that were denied, and of those that were dropped.
const LIST_BYTES: usize = 1000;

/// A tool reaches one of these only if its component also has the grant for it.
pub struct Capabilities {
    log: AssignmentLog,
    mode: SandboxMode,
    folders: Arc<Folders>,
    pub(super) files: Option<Arc<dyn Files>>,
    pub(super) commands: Option<Arc<dyn Commands>>,
    pub(super) peers: Option<Arc<dyn Peers>>,
    pub(super) notes: Option<Arc<dyn Notes>>,
}

impl Capabilities {
    /// `scratch` is an existing folder, in which tools get their temporary ones.
    pub fn new(log: AssignmentLog, mode: SandboxMode, scratch: PathBuf) -> Self {
        let folders = Arc::new(Folders::new(scratch));
        Self { log, mode, folders, files: None, commands: None, peers: None, notes: None }
    }

    pub fn with_files(self, files: Arc<dyn Files>) -> Self {
        Self { files: Some(files), ..self }
    }

    pub fn with_commands(self, commands: Arc<dyn Commands>) -> Self {
        Self { commands: Some(commands), ..self }
    }

    pub fn with_peers(self, peers: Arc<dyn Peers>) -> Self {
        Self { peers: Some(peers), ..self }
    }

    pub fn with_notes(self, notes: Arc<dyn Notes>) -> Self {
        Self { notes: Some(notes), ..self }
    }
}

/// One call's way to its caller's capabilities.
pub struct Access {
    pub(in crate::wasm) permit: Arc<Permit>,
    pub(super) capabilities: Arc<Capabilities>,
}

impl Access {
    pub fn new(
        toolset: Arc<Toolset>,
        effect: Effect,
        capabilities: Arc<Capabilities>,
    ) -> Arc<Self> {
        let permit = Permit::new(toolset, effect, capabilities.log.clone(), capabilities.mode);
        Arc::new(Self { permit: Arc::new(permit), capabilities })
    }

    /// A file's error as a tool of the host's own reports it. A denial is recorded.
    pub fn refused(&self, error: AccessError) -> String {
        let text = error.to_string();
        self.permit.refused(error.into());
        text
    }

    /// Records that a tool of the host's own was refused something.
    pub fn deny(&self, why: &str) {
        self.permit.deny(why);
    }

    /// What the call may write, before the agent's scope narrows that.
    pub fn writable(&self) -> Scope {
        self.permit.writable().unwrap_or_default()
    }

    pub fn http(&self) -> Http {
        Http::new(self.permit.clone())
    }

    pub fn was_denied(&self) -> bool {
        self.permit.was_denied()
    }

    /// What the call sees of the machine. Folders are prepared only for a guest that can open them.
    pub(in crate::wasm) async fn wasi(
        &self,
        kind: ToolKind,
        wants_files: bool,
    ) -> io::Result<(WasiCtxBuilder, Option<Scratch>)> {
        let (Capabilities { files, folders, .. }, permit) = (&*self.capabilities, &self.permit);
        if permit.is_unconfined() && kind != ToolKind::Program {
            return Ok((wasi::unconfined_wasi(permit.effect)?, None));
        }
        if !wants_files {
            return Ok((WasiCtxBuilder::new(), None));
        }
        let read = &permit.toolset.grants.read;
        // Ours write through `cave:plugin/workspace`, which checks each write as it is made.
        let is_writable = kind != ToolKind::Ours && !self.writable().is_empty();
        let (wasi, scratch) = match files.as_ref().map(|files| files.view().tree()) {
            Some(tree) if is_writable || kind == ToolKind::Program => {
                let read = if permit.is_unconfined() { Scope::everything() } else { read.clone() };
                wasi::rooted_wasi(read, is_writable, tree, folders).await?
            }
            tree => wasi::confined_wasi(read, tree, folders).await?,
        };
        Ok((wasi, Some(scratch)))
    }

    /// Takes into the view what a call did to its files. A change that is denied fails the call. A
    /// link or an ignored file only adds a note, since many programs leave a cache behind.
    pub(in crate::wasm) async fn keep_changes(
        &self,
        scratch: Option<Scratch>,
        result: Result<String, String>,
    ) -> Result<String, String> {
        let (Some(scratch), Some(files)) = (scratch, &self.capabilities.files) else {
            return result;
        };
        let changes = wasi::take_changes(scratch).await;
        let LentChanges { files: changes, dropped } =
            changes.map_err(|error| format!("none of its changes was kept: {error}"))?;
        if changes.len() > limits::WRITES as usize {
            let why = format!("one call may change {} files, so none was kept", limits::WRITES);
            self.deny(&why);
            return Err(why);
        }
        let mut denied = Vec::new();
        for (path, file) in changes {
            let content = file.as_ref().map(|(bytes, _)| &bytes[..]);
            let kept = self.permit.may_write(path.as_str()).and_then(|path| {
                files.change(&path, content).map_err(|error| self.permit.refused(error))
            });
            if let Err(Error::Denied(why) | Error::NotFound(why) | Error::Failed(why)) = kept {
                denied.push(why);
            }
        }
        let result = self.noting_dropped(&dropped, result);
        match denied.is_empty() {
            true => result,
            false => {
                let (denied, said) = (denied.join("; "), result.unwrap_or_else(|said| said));
                Err(format!("denied, and undone: {}\n{said}", text::clip(&denied, LIST_BYTES)))
            }
        }
    }

    /// Tells the model and the journal of what a call made that is not kept.
    pub fn noting_dropped(
        &self,
        dropped: &[String],
        result: Result<String, String>,
    ) -> Result<String, String> {
        if dropped.is_empty() {
            return result;
        }
        let why = text::clip(&dropped.join("; "), LIST_BYTES).into_owned();
        self.permit.log.record(Event::ChangesDropped { why: why.clone() });
        let noted = |said: String| format!("{}\n[dropped: {why}]", said.trim_end());
        result.map(noted).map_err(noted)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// A component that is built against our WIT.
    Ours,
    /// Any other component with functions to call.
    Foreign,
    /// Something with just a `main`.
    Program,
}
