//! One model's server: its address and credentials, and a single exchange with it.

use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use reqwest::{
    Response,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use tokio::time::timeout;
use url::Url;

use super::{Notice, http::http_client, mask::Mask, retry::Advice};
use crate::{
    base::{Secret, loopback_addresses, text},
    model::{
        ModelError, OwnerError, check_loopback_owner,
        codec::{self, Body},
        fault::{Cause, Fault},
        limits::{ERROR_TIMEOUT, IDLE_TIMEOUT, MAX_DETAIL_CHARS, MAX_ERROR_BYTES},
        tokens::tokens_in,
    },
    team::{Api, ModelSpec},
};

/// Compatible servers know this version, and unlike later ones it allows `temperature` in `extra`.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// More than a line of a terminal shows, and than a key that must be masked in it.
const STREAMED_BYTES: usize = 1024;

pub struct Endpoint {
    label: String,
    http: reqwest::Client,
    url: Url,
    /// Its path, without that of the API.
    base: String,
    headers: HeaderMap,
    pub mask: Mask,
    pub idle_timeout: Duration,
}

impl Endpoint {
    /// `values` are those of its `headers`, in order.
    pub fn new(
        spec: &ModelSpec,
        key: Option<&Secret>,
        values: &[Secret],
    ) -> Result<Self, ModelError> {
        let label = spec.label.clone();
        if !["http", "https"].contains(&spec.url.scheme()) {
            return Err(ModelError::NotHttp { label });
        }
        let mut url = spec.url.clone();
        // Users paste the whole address as often as the base.
        let (base, path) = (spec.url.path().trim_end_matches('/'), codec::path(spec.api));
        let base = base.strip_suffix(&format!("/{path}")).unwrap_or(base);
        url.set_path(&format!("{base}/{path}"));

        let mask = Mask::new(key.into_iter().chain(values), &url);
        if mask.has_credentials() && url.scheme() == "http" && loopback_addresses(&url).is_empty() {
            return Err(ModelError::PlainHttp { label, url: shown(&url) });
        }
        let Some(mut headers) = headers(spec, key) else {
            let variable = spec.key_env.clone().unwrap_or_default();
            return Err(ModelError::MalformedKey { label, variable });
        };
        for ((name, variable), value) in spec.headers.iter().zip(values) {
            let header =
                HeaderName::try_from(name).ok().zip(value.expose().parse::<HeaderValue>().ok());
            let (name, mut value) = header.ok_or_else(|| ModelError::MalformedKey {
                label: label.clone(),
                variable: variable.clone(),
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let http = (http_client(&url).build()).map_err(|error| ModelError::Setup {
            label: label.clone(),
            reason: root_cause(error),
        })?;
        Ok(Self { label, http, url, base: base.into(), headers, mask, idle_timeout: IDLE_TIMEOUT })
    }

    pub fn check_owner(&self) -> Result<(), OwnerError> {
        if self.mask.has_credentials() { check_loopback_owner(&self.url) } else { Ok(()) }
    }

    /// Sends another program's request, with its own `headers` and then ours.
    pub async fn forward(
        &self,
        path: &str,
        mut headers: HeaderMap,
        request: Bytes,
    ) -> Result<Response, Fault> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.base));
        headers.extend(self.headers.clone());
        self.unless_idle(self.http.post(url).headers(headers).body(request).send()).await
    }

    /// Sends `request` once, and reads the answer into `body`.
    pub async fn exchange(
        &self,
        request: Bytes,
        body: &mut Body,
        notice: &(dyn Fn(Notice) + Send + Sync),
    ) -> Result<(), (Fault, Advice)> {
        let unadvised = |fault| (fault, Advice::default());
        let sent = self.http.post(self.url.clone()).headers(self.headers.clone()).body(request);
        let began = Instant::now();
        let response = self.unless_idle(sent.send()).await.map_err(unadvised)?;
        let status = response.status().as_u16();
        tracing::debug!(model = %self.label, status, elapsed = ?began.elapsed(), "response began");
        if response.status().is_success() {
            return self.read(response, body, notice).await.map_err(unadvised);
        }
        let advice = Advice::from_headers(response.headers(), SystemTime::now());
        Err((Fault::from_status(status, &explanation(response).await), advice))
    }

    async fn read(
        &self,
        mut response: Response,
        body: &mut Body,
        notice: &(dyn Fn(Notice) + Send + Sync),
    ) -> Result<(), Fault> {
        // Only more of the reply counts as a sign of life, and a keep-alive does not.
        let mut heard = Instant::now();
        while !body.draft.closed {
            let chunk = match self.unless_idle_since(heard, response.chunk()).await {
                Ok(Some(chunk)) => chunk,
                // Once the reply has ended, all that can be lost is its usage.
                Err(fault) if body.draft.ending.is_none() => return Err(fault),
                _ => break,
            };
            let before = body.draft.generated;
            body.push(&chunk)?;
            if body.draft.generated > before {
                heard = Instant::now();
                let (output_tokens, text) = (tokens_in(body.draft.generated), &body.draft.text);
                let start = text.ceil_char_boundary(text.len().saturating_sub(STREAMED_BYTES));
                notice(Notice::Streaming { output_tokens, text: text[start..].into() });
            }
        }
        body.finish()
    }

    pub async fn unless_idle<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Fault> {
        self.unless_idle_since(Instant::now(), step).await
    }

    async fn unless_idle_since<T>(
        &self,
        heard: Instant,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Fault> {
        let silence = humantime::format_duration(self.idle_timeout);
        let left = self.idle_timeout.checked_sub(heard.elapsed());
        match futures::future::OptionFuture::from(left.map(|left| timeout(left, step)))
            .await
            .and_then(Result::ok)
        {
            Some(Ok(value)) => Ok(value),
            Some(Err(error)) => {
                let cause =
                    if error.is_connect() { Cause::Unreachable } else { Cause::Interrupted };
                Err(Fault::new(cause, root_cause(error)))
            }
            None => Err(Fault::new(Cause::Idle, format!("nothing for {silence}"))),
        }
    }

    /// A fault as one line that is safe to show.
    pub fn describe(&self, fault: &Fault) -> String {
        // Masked before it is shortened, so that no cut falls inside a key.
        let detail = &fault.detail[..fault.detail.floor_char_boundary(MAX_ERROR_BYTES)];
        let detail = text::one_line(&self.mask.error(detail), MAX_DETAIL_CHARS);
        let detail = (!detail.is_empty()).then(|| text::printable(&detail).into_owned());
        let status = fault.status.map(|status| format!("HTTP {status}"));
        let evidence = status.into_iter().chain(detail).collect::<Vec<_>>().join(": ");
        let line = format!("the server at {} {}", shown(&self.url), fault.cause);
        if evidence.is_empty() { line } else { format!("{line} ({evidence})") }
    }
}

/// `None` if the key cannot be one.
fn headers(spec: &ModelSpec, key: Option<&Secret>) -> Option<HeaderMap> {
    let anthropic = spec.api == Api::Anthropic;
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    if let Some(key) = key.map(Secret::expose) {
        let sensitive = |prefix| {
            let mut value = HeaderValue::try_from(format!("{prefix}{key}")).ok()?;
            value.set_sensitive(true);
            key.bytes().all(|byte| byte.is_ascii_graphic()).then_some(value)
        };
        if anthropic {
            headers.insert("x-api-key", sensitive("")?);
        }
        // Anthropic itself needs just its own header; gateways to it read one or the other.
        if !anthropic || spec.url.domain() != Some("api.anthropic.com") {
            headers.insert(AUTHORIZATION, sensitive("Bearer ")?);
        }
    }
    Some(headers)
}

/// As much of an error's body as comes promptly.
pub async fn explanation(mut response: Response) -> String {
    let mut bytes = Vec::new();
    let read = async {
        while bytes.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            bytes.extend_from_slice(&chunk);
        }
    };
    let _ = timeout(ERROR_TIMEOUT, read).await;
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A URL without the login and query, which may hold credentials.
fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

fn root_cause(error: reqwest::Error) -> String {
    text::root_cause(&error.without_url())
}
