//! `cave:plugin/peers`.

use std::sync::Arc;

use crate::wasm::{
    Access,
    bindings::tool::cave::plugin::peers::Host,
    guest::Guest,
    limits,
    tool::ToolState,
    wit::{Effect, Error},
};

impl Host for Guest<ToolState> {
    async fn ask(&mut self, to: String, text: String) -> Result<String, Error> {
        let access = self.speaker()?;
        if text.len() > limits::TEXT_BYTES {
            return Err(Error::Failed(format!(
                "a question is at most {} bytes",
                limits::TEXT_BYTES
            )));
        }
        self.meter.nested(access.host.ask(&to, text)).await.map_err(|error| access.refused(error))
    }

    async fn set_flag(&mut self, name: String) -> Result<(), Error> {
        let access = self.speaker()?;
        access.host.set_flag(&name).map_err(|error| access.refused(error))
    }
}

impl Guest<ToolState> {
    /// Reads run in parallel, and an agent's one `parallel` slot has room for one peer at a time.
    fn speaker(&self) -> Result<&Arc<Access>, Error> {
        let access = self.state.access()?;
        match (access.toolset.grants.peers, access.effect) {
            (false, _) => Err(access.deny("this tool has no `peers` grant")),
            (true, Effect::Read) => Err(access.deny("a `read` tool cannot speak to the team")),
            (true, _) => Ok(access),
        }
    }
}
