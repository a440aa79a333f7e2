//! The HTTP server that a confined program takes for the outside. It sends nothing on: each request
//! is handed to its owner, who decides.

use std::{convert::Infallible, fs, future::pending, io, path::Path, sync::Arc};

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use http::{HeaderMap, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::{
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
    upgrade::OnUpgrade,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite},
    sync::{mpsc, oneshot},
    task::JoinSet,
};
use tokio_rustls::TlsAcceptor;
use url::{Host, Url};

use super::tls;
use crate::{
    base::loopback_addresses,
    confine::{Doorway, PROXY_PORT},
    team::CommandSpec,
};

/// As much as any provider takes.
const REQUEST_BYTES: usize = 32 << 20;

/// Each may hold a request in memory.
const MAX_CONNECTIONS: usize = 32;

/// By which the usual clients learn what to trust.
const CERTIFICATES: [&str; 4] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

type Body = StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for T {}

/// It closes all its connections when it is dropped.
pub struct Front {
    exchanges: mpsc::Receiver<Exchange>,
    _serving: JoinSet<()>,
}

/// One request. If it is dropped unanswered, the program gets a 502.
pub struct Exchange {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    reply: oneshot::Sender<Response<Body>>,
}

struct Server {
    origins: Vec<Url>,
    tls: Option<TlsAcceptor>,
    exchanges: mpsc::Sender<Exchange>,
}

impl Front {
    /// Where the program finds it.
    pub fn address() -> String {
        format!("http://127.0.0.1:{PROXY_PORT}")
    }

    /// Has `command` reach it at its address, and in place of `origins`. The command must be able to
    /// write in `folder`.
    pub fn open(origins: Vec<Url>, folder: &Path, command: &mut CommandSpec) -> io::Result<Self> {
        let mut set = |name: &str, value: &str| command.env.insert(name.into(), value.into());
        if !origins.is_empty() {
            for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
                set(name, &Self::address());
            }
            set("NO_PROXY", "localhost,127.0.0.1,::1");
            set("NODE_USE_ENV_PROXY", "1");
        }
        let secure = origins.iter().filter(|origin| origin.scheme() == "https");
        let hosts = Vec::from_iter(secure.filter_map(Url::host).map(|host| match host {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        }));
        let mut tls = None;
        if !hosts.is_empty() {
            let ((acceptor, pem), file) = (tls::impersonate(hosts)?, folder.join("trusted.pem"));
            fs::write(&file, pem)?;
            CERTIFICATES.iter().for_each(|name| drop(set(name, &file.to_string_lossy())));
            tls = Some(acceptor);
        }
        // Clients take loopback past any proxy, so those ports are carried as they are.
        let local = origins.iter().filter(|origin| !loopback_addresses(origin).is_empty());
        let ports = local.filter_map(Url::port_or_known_default).chain([PROXY_PORT]).collect();
        let doorway = Doorway::open(&ports, folder, command)?;

        let ((sender, exchanges), mut serving) = (mpsc::channel(1), JoinSet::new());
        serving.spawn(Arc::new(Server { origins, tls, exchanges: sender }).accept(doorway));
        Ok(Self { exchanges, _serving: serving })
    }

    /// Serves one connection, which begins with its port, and has no TLS. Gives its requests.
    #[cfg(any(test, feature = "fuzz"))]
    pub fn over(origins: Vec<Url>, connection: impl Stream) -> mpsc::Receiver<Exchange> {
        let (exchanges, received) = mpsc::channel(1);
        tokio::spawn(Arc::new(Server { origins, tls: None, exchanges }).connect(connection));
        received
    }

    pub async fn next(&mut self) -> Exchange {
        match self.exchanges.recv().await {
            Some(exchange) => exchange,
            None => pending().await,
        }
    }
}

impl Exchange {
    pub fn answer(self, response: Response<impl Into<Bytes>>) {
        // The program may have hung up.
        let _ = self.reply.send(response.map(whole));
    }

    /// Its body is what is sent on the channel, each piece as it comes.
    pub fn stream(self, head: Response<()>) -> mpsc::UnboundedSender<Bytes> {
        let (sender, mut pieces) = mpsc::unbounded_channel();
        let frames = stream::poll_fn(move |cx| pieces.poll_recv(cx)).map(Frame::data).map(Ok);
        let _ = self.reply.send(head.map(|()| StreamBody::new(frames.boxed())));
        sender
    }
}

impl Server {
    async fn accept(self: Arc<Self>, doorway: Doorway) {
        let mut open = JoinSet::new();
        loop {
            tokio::select! {
                connection = doorway.accept(), if open.len() < MAX_CONNECTIONS => {
                    open.spawn(self.clone().connect(connection));
                }
                // An error there is the program's own, and it sees the connection close.
                Some(_) = open.join_next() => {}
            }
        }
    }

    async fn connect(self: Arc<Self>, mut connection: impl Stream) -> io::Result<()> {
        let port = connection.read_u16().await?;
        let is_it = |origin: &&Url| origin.port_or_known_default() == Some(port);
        let local = self.origins.iter().filter(|it| !loopback_addresses(it).is_empty()).find(is_it);
        if let Some(origin) = local {
            return self.serve_as(origin, connection).await;
        }
        let Some((origin, tunnel)) = self.serve("http", connection).await? else { return Ok(()) };
        self.serve_as(origin, TokioIo::new(tunnel.await.map_err(io::Error::other)?)).await
    }

    async fn serve_as(&self, origin: &Url, stream: impl Stream) -> io::Result<()> {
        match self.tls.as_ref().filter(|_| origin.scheme() == "https") {
            Some(tls) => self.serve("https", tls.accept(stream).await?).await.map(drop),
            None => self.serve("http", stream).await.map(drop),
        }
    }

    /// Returns the tunnel that was asked for, if one was.
    async fn serve(
        &self,
        scheme: &str,
        stream: impl Stream,
    ) -> io::Result<Option<(&Url, OnUpgrade)>> {
        let tunnel = &Mutex::new(None);
        let service = service_fn(|mut request: Request<Incoming>| async move {
            let target = request.uri().host().zip(request.uri().port_u16());
            let is_it =
                |origin: &&Url| origin.host_str().zip(origin.port_or_known_default()) == target;
            let origin =
                self.origins.iter().find(is_it).filter(|_| request.method() == Method::CONNECT);
            let status = match origin {
                Some(origin) => {
                    *tunnel.lock() = Some((origin, hyper::upgrade::on(&mut request)));
                    StatusCode::OK
                }
                None => match self.hand_over(scheme, request).await {
                    Ok(response) => return Ok::<_, Infallible>(response),
                    Err(status) => status,
                },
            };
            let mut response = Response::new(StreamBody::new(stream::empty().boxed()));
            *response.status_mut() = status;
            Ok(response)
        });
        let serving = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        serving.with_upgrades().await.map_err(io::Error::other)?;
        Ok(tunnel.lock().take())
    }

    async fn hand_over(
        &self,
        scheme: &str,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, StatusCode> {
        let (http::request::Parts { method, uri, mut headers, .. }, body) = request.into_parts();
        let host = headers.remove(header::HOST);
        let url = match (uri.scheme(), host.as_ref().and_then(|host| host.to_str().ok())) {
            _ if method == Method::CONNECT => format!("https://{uri}"),
            (None, Some(host)) => format!("{scheme}://{host}{uri}"),
            _ => uri.to_string(),
        };
        let url = url.parse().or(Err(StatusCode::BAD_REQUEST))?;
        let body = Limited::new(body, REQUEST_BYTES).collect().await;
        let body = body.or(Err(StatusCode::PAYLOAD_TOO_LARGE))?.to_bytes();
        let (reply, replied) = oneshot::channel();
        let _ = self.exchanges.send(Exchange { method, url, headers, body, reply }).await;
        replied.await.or(Err(StatusCode::BAD_GATEWAY))
    }
}

fn whole(bytes: impl Into<Bytes>) -> Body {
    StreamBody::new(stream::iter([Ok(Frame::data(bytes.into()))]).boxed())
}
