//! `[tools]`: components, and what each is granted.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use http::{HeaderName, HeaderValue};
use toml::Spanned;
use url::{Origin, Url};

use super::{
    CommandSpec, Component,
    file::{SecretTable, Text, TextOr, ToolTable},
    loader::Loader,
};
use crate::base::{Scope, loopback_addresses};

/// A tool component with its grants.
#[derive(Debug)]
pub struct Toolset {
    pub component: Component,
    pub grants: Grants,
    /// Overrides what its tools ask for.
    pub timeout: Option<Duration>,
    pub allow_repeat: bool,
    /// What each tool answers in `fixture` mode.
    pub fixtures: BTreeMap<String, Spanned<String>>,
    /// What the others answer.
    pub fixture: Option<String>,
}

/// The default is nothing.
#[derive(Debug, Default)]
pub struct Grants {
    pub read: Scope,
    pub write: Scope,
    pub net: Vec<Origin>,
    pub secrets: Vec<SecretGrant>,
    pub commands: Vec<String>,
    pub shell: bool,
    pub peers: bool,
}

/// A header that the host adds to requests to one origin.
#[derive(Debug)]
pub struct SecretGrant {
    pub env: String,
    pub origin: Origin,
    pub header: HeaderName,
    pub prefix: String,
}

impl Toolset {
    pub fn new(component: Component, grants: Grants) -> Self {
        let fixtures = BTreeMap::new();
        Self { component, grants, timeout: None, allow_repeat: false, fixtures, fixture: None }
    }
}

impl Grants {
    pub fn runs_commands(&self) -> bool {
        self.shell || !self.commands.is_empty()
    }
}

impl Loader<'_> {
    pub(super) fn toolsets(
        &mut self,
        tables: BTreeMap<Text, ToolTable>,
        commands: &BTreeMap<String, CommandSpec>,
    ) -> BTreeMap<String, Arc<Toolset>> {
        let toolset = |(name, table): (Text, _)| {
            let toolset = self.toolset(name.get_ref(), table, commands)?;
            Some((name.into_inner(), Arc::new(toolset)))
        };
        tables.into_iter().filter_map(toolset).collect()
    }

    fn toolset(
        &mut self,
        name: &str,
        table: ToolTable,
        commands: &BTreeMap<String, CommandSpec>,
    ) -> Option<Toolset> {
        for command in table.commands.iter().filter(|name| !commands.contains_key(name.get_ref())) {
            let what = format!("`{command}` is not a command");
            self.unknown(
                command.span(),
                what,
                command.get_ref(),
                commands.keys().map(|key| &**key),
            );
        }
        let net: Vec<_> = table.net.iter().filter_map(|origin| self.origin(origin)).collect();
        let secrets = table.secrets.into_iter().filter_map(|secret| self.secret(secret, &net));
        let grants = Grants {
            secrets: secrets.collect(),
            net,
            read: table.read.0,
            write: table.write.0,
            commands: table.commands.into_iter().map(Spanned::into_inner).collect(),
            shell: table.shell,
            peers: table.peers,
        };

        let component = self.component(&table.path)?;
        // What it can learn is what it can send.
        let learns = if grants.runs_commands() || grants.peers {
            "every staged file".into()
        } else {
            grants.read.to_string()
        };
        let tool = format!("the tool `{name}` (sha256 {}; it reads {learns})", component.hash);
        for origin in &grants.net {
            self.reach.grant(format!("let {tool} call {}", origin.ascii_serialization()));
        }
        for SecretGrant { env, origin, header, .. } in &grants.secrets {
            let origin = origin.ascii_serialization();
            self.reach.grant(format!("send ${env} to {origin} as `{header}`, for `{name}`"));
        }

        let mut toolset = Toolset::new(component, grants);
        toolset.timeout = table.timeout.map(|time| time.0);
        toolset.allow_repeat = table.allow_repeat;
        match table.fixture.map(|fixture| (fixture.span(), fixture.into_inner())) {
            Some((_, TextOr::Text(text))) => toolset.fixture = Some(text),
            Some((at, TextOr::Table(texts))) => {
                let placed = |(tool, text)| (tool, Spanned::new(at.clone(), text));
                toolset.fixtures = texts.into_iter().map(placed).collect();
            }
            None => {}
        }
        Some(toolset)
    }

    fn origin(&mut self, written: &Text) -> Option<Origin> {
        let is_bare = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
                && !url.as_str().contains('*')
        };
        let origin = Url::parse(written.get_ref()).ok().filter(is_bare).map(|url| url.origin());
        if origin.is_none() {
            let hint = "a scheme, a host and perhaps a port, such as https://api.example.com";
            self.problem(written.span(), format!("`{written}` is not an origin"), hint);
        }
        origin
    }

    fn secret(&mut self, table: SecretTable, net: &[Origin]) -> Option<SecretGrant> {
        let SecretTable { env, origin: written, header: name, prefix } = table;
        let origin = self.origin(&written)?;
        if !net.contains(&origin) {
            let what = format!("this tool may not call `{written}`, so the secret has no use");
            self.problem(written.span(), what, "add it to `net`");
        }
        if Url::parse(written.get_ref())
            .is_ok_and(|url| url.scheme() == "http" && loopback_addresses(&url).is_empty())
        {
            self.problem(
                written.span(),
                "the secret would cross the network in clear",
                "use https",
            );
        }
        let header = HeaderName::try_from(name.get_ref()).ok();
        let header = header.filter(|_| HeaderValue::try_from(&prefix).is_ok());
        if header.is_none() {
            self.problem(name.span(), "this `header` and `prefix` do not make an HTTP header", "");
        }
        Some(SecretGrant { env: env.0, origin, header: header?, prefix })
    }
}
