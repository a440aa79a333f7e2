//! `cave:plugin/commands`.

use crate::{
    base::text,
    wasm::{
        bindings::tool::cave::plugin::commands::{Host, Outcome},
        guest::Guest,
        limits,
        tool::ToolState,
        wit::Error,
    },
};

pub enum CommandRequest {
    Named { name: String, args: Vec<String> },
    Shell(String),
}

impl Host for Guest<ToolState> {
    async fn run(&mut self, name: String, args: Vec<String>) -> Result<Outcome, Error> {
        let access = self.state.access()?;
        let granted = &access.toolset.grants.commands;
        if !granted.contains(&name) {
            let hint = text::suggest(&name, granted.iter().map(String::as_str));
            let name = text::one_line(&name, 80);
            return Err(access.deny(format!("`{name}` is not one of this tool's commands; {hint}")));
        }
        self.command(CommandRequest::Named { name, args }).await
    }

    async fn shell(&mut self, command: String) -> Result<Outcome, Error> {
        let access = self.state.access()?;
        if !access.toolset.grants.shell {
            return Err(access.deny("this tool has no `shell` grant"));
        }
        self.command(CommandRequest::Shell(command)).await
    }
}

impl Guest<ToolState> {
    async fn command(&mut self, request: CommandRequest) -> Result<Outcome, Error> {
        self.state.commands = self.state.commands.saturating_add(1);
        let access = self.state.access()?;
        if self.state.commands > limits::COMMANDS {
            return Err(access.deny(format!("one call may run {} commands", limits::COMMANDS)));
        }
        let keep = access.writable().unwrap_or_default();
        self.meter.nested(access.host.command(request, keep)).await
    }
}
