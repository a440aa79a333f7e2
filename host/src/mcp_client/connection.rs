//! A session with one server, in which nothing is waited for without a limit.

use std::time::Duration;

use rmcp::{
    ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, ProtocolVersion,
    },
    service::RunningService,
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::Value;
use url::Url;

use super::{
    content,
    local::{Place, Process},
};
use crate::{
    base::{Redactor, text},
    model,
    team::{Grants, Server, ServerAddress, ServerTool},
    wasm::{Http, TOOL_TIME, secret_headers_ambient},
    workspace::{LentChanges, Tree},
};

/// A server may take this long to start, even if its calls may not.
const START_TIME: Duration = Duration::from_secs(20);

pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    limits: Limits,
}

/// What ends a wait: the clock, or the server's process.
struct Limits {
    time: Duration,
    process: Option<Process>,
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The server said no, and can be asked again.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Broken(String),
}

impl Connection {
    /// A remote server is sent its secrets, so the user's consent must have been checked. `place` is
    /// needed for a local one.
    pub async fn open(
        server: &Server,
        place: Option<Place<'_>>,
        http: &mut Http,
    ) -> Result<Self, CallError> {
        // Some servers die of a greeting that they do not know, so the newer one comes second.
        let first = Self::greet(server, place, http, ClientLifecycleMode::Initialize).await;
        let Err(CallError::Refused(_)) = first else { return first };
        let newer =
            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        Self::greet(server, place, http, newer).await.or(first)
    }

    async fn greet(
        server: &Server,
        place: Option<Place<'_>>,
        http: &mut Http,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, CallError> {
        let (grants, time) = (&server.toolset.grants, server.toolset.timeout.unwrap_or(TOOL_TIME));
        // With no capability, a server can ask nothing of the host.
        let name = Implementation::new("cave-host", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), name);
        let mut limits = Limits { time: time.max(START_TIME), process: None };
        let greeted = match (&server.address, place) {
            (ServerAddress::Remote(url), _) => {
                let transport = remote(url, grants).map_err(CallError::Broken)?;
                limits.wait(http, client.serve_with_lifecycle(transport, lifecycle)).await?
            }
            (ServerAddress::Local { line, sees }, Some(place)) => {
                let started = Process::start(line, sees, grants, place).await;
                let (process, stdio) = started.map_err(broken)?;
                limits.process = Some(process);
                limits.wait(http, client.serve_with_lifecycle(stdio, lifecycle)).await?
            }
            (ServerAddress::Local { .. }, None) => {
                return Err(broken("there is no sandbox for it"));
            }
        };
        let service = greeted.map_err(|error| CallError::Refused(shown(&error)))?;
        if let Some(process) = &limits.process {
            process.overlook_strays().await.map_err(broken)?;
        }
        Ok(Self { service, limits: Limits { time, ..limits } })
    }

    pub async fn tools(
        &mut self,
        http: &mut Http,
        redactor: &Redactor,
    ) -> Result<Vec<ServerTool>, CallError> {
        let tools = self.limits.wait(http, self.service.list_all_tools()).await??;
        Ok(content::catalogue(tools, redactor))
    }

    /// Makes a call, with the files as `tree` has them. Returns its result, and how it changed them.
    pub async fn call(
        &mut self,
        http: &mut Http,
        tree: Tree,
        tool: &str,
        input: &Value,
    ) -> Result<(Result<String, String>, LentChanges), CallError> {
        if let Some(process) = &self.limits.process {
            process.show(tree).await.map_err(broken)?;
        }
        let call = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(input.as_object().cloned().unwrap_or_default());
        let result =
            match self.limits.wait(http, self.service.call_tool(call)).await?.map_err(Into::into) {
                Ok(result) => content::text_of(result),
                Err(CallError::Refused(why)) => Err(why),
                Err(broken) => return Err(broken),
            };
        match &self.limits.process {
            Some(process) => Ok((result, process.changes().await.map_err(broken)?)),
            None => Ok((result, LentChanges::default())),
        }
    }
}

impl Limits {
    async fn wait<T>(
        &mut self,
        http: &mut Http,
        work: impl Future<Output = T>,
    ) -> Result<T, CallError> {
        let work = tokio::time::timeout(self.time, work);
        let done = match &mut self.process {
            Some(process) => process.attend(http, work).await.map_err(CallError::Broken)?,
            None => work.await,
        };
        let time = humantime::format_duration(self.time);
        done.map_err(|_| {
            broken(format!("it gave no answer in {time}; a longer `timeout` would wait for it"))
        })
    }
}

impl From<ServiceError> for CallError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Refused(error.message.into()),
            error => Self::Broken(shown(&error)),
        }
    }
}

fn broken(why: impl ToString) -> CallError {
    CallError::Broken(why.to_string())
}

/// Its deepest cause, without the names of the library's types.
fn shown(error: &dyn std::error::Error) -> String {
    let said = text::root_cause(error);
    let said = said.rsplit("] error: ").next().unwrap_or_default();
    let is_unauthorized =
        ["HTTP 401", "HTTP 403", "Auth required"].iter().any(|it| said.contains(it));
    let cure = if is_unauthorized { "; give it a key that it accepts, with `secrets`" } else { "" };
    text::one_line(said, 500) + cure
}

fn remote(
    url: &Url,
    grants: &Grants,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let client = model::http_client(url).default_headers(secret_headers_ambient(grants, url)?);
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    // A new session may have other tools, and so is begun only as any other is.
    config.reinit_on_expired_session = false;
    Ok(StreamableHttpClientTransport::with_client(client.build().map_err(|it| shown(&it))?, config))
}
