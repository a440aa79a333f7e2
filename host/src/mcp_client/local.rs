//! A server's process, in the sandbox, with the files and the requests that it is granted.

use std::{
    error::Error,
    fs,
    future::pending,
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures::stream::{FuturesUnordered, StreamExt};
use http::{HeaderMap, Request, StatusCode};
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    task::JoinSet,
};

use crate::{
    base::{Scope, blocking, text},
    confine::{self, Room},
    proxy::{self, Exchange, Front},
    staging::Commands,
    team::{CommandSpec, Grants},
    wasm::Http,
    workspace::{LentChanges, LentFolder, Tree, git_prefix},
};

/// What it may write to stdout from the start of one call to the next.
const OUTPUT_BYTES: usize = 24 << 20;

/// For a server that ends as soon as it has answered.
const LAST_WORDS: Duration = Duration::from_millis(100);

/// What a server finds in the variable of each of its `secrets`.
const STAND_IN: &str = "cave-stand-in";

/// They are about one connection, and the host makes another.
const HOP_HEADERS: [&str; 6] =
    ["connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"];

/// Programs that download what they run.
const FETCHERS: [&str; 4] = ["npx ", "uvx ", "pnpx ", "bunx "];

/// Where a server is started.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub commands: &'a Commands,
    pub tree: &'a Tree,
    /// A private folder.
    pub scratch: &'a Path,
}

/// The process is killed when this is dropped.
pub struct Process {
    /// Each ends only if the server is of no more use, and says why.
    tasks: JoinSet<String>,
    output_bytes: Arc<AtomicUsize>,
    front: Option<Front>,
    files: Arc<parking_lot::Mutex<LentFolder>>,
    is_writable: bool,
    _room: TempDir,
}

impl Process {
    /// It starts on the files as the run found them, so that it loads no agent's code. Also returns
    /// its stdout and stdin.
    pub async fn start(
        line: &str,
        sees: &Scope,
        grants: &Grants,
        Place { commands, tree, scratch }: Place<'_>,
    ) -> Result<
        (Self, (impl AsyncRead + Unpin + use<>, impl AsyncWrite + Unpin + use<>)),
        Box<dyn Error + Send + Sync>,
    > {
        let folder = tempfile::tempdir_in(scratch)?;
        let room = Room {
            // Git's view has its paths from the top of the repository.
            files: folder
                .path()
                .join("workspace")
                .join(git_prefix(tree.root()))
                .components()
                .collect(),
            is_writable: !grants.write.is_empty(),
            has_git: sees.patterns().iter().any(|glob| glob == "**"),
            shared: folder.path().join("host"),
        };
        fs::create_dir(&room.shared)?;
        fs::create_dir_all(room.files.with_file_name(""))?;
        let (path, untouched, sees) = (room.files.clone(), tree.untouched(), sees.clone());
        let files = blocking(move || LentFolder::create(&path, untouched, sees)).await?;

        let mut command = CommandSpec { timeout: Duration::MAX, ..CommandSpec::new(line) };
        command.env.extend(grants.secrets.iter().map(|it| (it.env.clone(), STAND_IN.into())));
        let origins = grants.net.iter().map(|origin| origin.ascii_serialization().parse());
        let origins: Vec<_> = origins.collect::<Result<_, _>>()?;
        let has_net = !origins.is_empty();
        let front =
            has_net.then(|| Front::open(origins, &room.shared, &mut command)).transpose()?;
        let (stdout, stdin) = confine::stdio(&room.shared, &mut command)?;

        let (mut tasks, is_writable) = (JoinSet::new(), room.is_writable);
        let serving = commands.serve(tree, command, room)?;
        let cure = match FETCHERS.iter().any(|fetcher| line.starts_with(fetcher)) {
            true => "\nIt cannot download itself in the sandbox; install it, and name its program.",
            false => "",
        };
        tasks.spawn(async move {
            serving.await.map_or_else(
                |error| error.to_string(),
                |outcome| {
                    let (said, hint) =
                        (text::clip(outcome.output.trim(), 2000), outcome.hint.unwrap_or_default());
                    format!("it ended with {}\n{said}\n{hint}", outcome.exit).trim_end().to_owned()
                        + cure
                },
            )
        });
        let (output_bytes, (counted, into)) = (Arc::default(), tokio::io::duplex(64 << 10));
        tasks.spawn(pass_on(stdout, into, Arc::clone(&output_bytes)));
        let files = Arc::new(files.into());
        let process = Self { tasks, output_bytes, front, files, is_writable, _room: folder };
        Ok((process, (counted, stdin)))
    }

    /// Makes the server's requests through `http` while `work` waits for it. The error is its end.
    pub async fn attend<T>(
        &mut self,
        http: &mut Http,
        work: impl Future<Output = T>,
    ) -> Result<T, String> {
        self.output_bytes.store(0, Ordering::Relaxed);
        let (mut work, mut requests) = (std::pin::pin!(work), FuturesUnordered::new());
        let why = loop {
            let asked = async {
                if let Some(front) = &mut self.front { front.next().await } else { pending().await }
            };
            tokio::select! {
                done = &mut work => match self.has_flooded() {
                    true => return Err(flooded()),
                    false => return Ok(done),
                },
                ended = self.tasks.join_next() => break ended.and_then(Result::ok).unwrap_or_default(),
                exchange = asked => requests.push(make_request(exchange, http)),
                Some(()) = requests.next() => {}
            }
        };
        self.tasks.spawn(std::future::ready(why.clone()));
        let last = tokio::time::timeout(LAST_WORDS, work).await.ok();
        last.filter(|_| !self.has_flooded()).ok_or(why)
    }

    pub async fn show(&self, tree: Tree) -> io::Result<()> {
        let files = self.files.clone();
        blocking(move || files.lock().show(tree)).await
    }

    /// Called once it has started, since no call has made what is in its folder by then.
    pub async fn overlook_strays(&self) -> io::Result<()> {
        self.if_writable(LentFolder::overlook_strays).await
    }

    pub async fn changes(&self) -> io::Result<LentChanges> {
        self.if_writable(LentFolder::changes).await
    }

    async fn if_writable<T: Default + Send + 'static>(
        &self,
        look: fn(&mut LentFolder) -> io::Result<T>,
    ) -> io::Result<T> {
        let files = self.is_writable.then(|| self.files.clone());
        blocking(move || files.map_or(Ok(T::default()), |files| look(&mut files.lock()))).await
    }

    fn has_flooded(&self) -> bool {
        self.output_bytes.load(Ordering::Relaxed) > OUTPUT_BYTES
    }
}

async fn pass_on(
    mut stdout: impl AsyncRead + Unpin,
    mut client: impl AsyncWrite + Unpin,
    bytes: Arc<AtomicUsize>,
) -> String {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(read @ 1..) = stdout.read(&mut buffer).await {
        if bytes.fetch_add(read, Ordering::Relaxed) + read > OUTPUT_BYTES {
            return flooded();
        }
        if client.write_all(&buffer[..read]).await.is_err() {
            break;
        }
    }
    "its output can no longer be read".into()
}

fn flooded() -> String {
    format!("it wrote over {} MiB at once", OUTPUT_BYTES >> 20)
}

fn make_request(mut exchange: Exchange, http: &mut Http) -> impl Future<Output = ()> + use<> {
    let end_to_end =
        |headers: &mut HeaderMap| HOP_HEADERS.iter().for_each(|name| drop(headers.remove(*name)));
    let mut request = Request::new(exchange.body.to_vec());
    (*request.method_mut(), *request.headers_mut()) =
        (exchange.method.clone(), std::mem::take(&mut exchange.headers));
    end_to_end(request.headers_mut());
    let fetching = http.fetch(exchange.url.clone(), request);
    async move {
        match fetching.await {
            Ok(mut response) => {
                end_to_end(response.headers_mut());
                exchange.answer(response);
            }
            Err(why) => {
                let error = serde_json::json!({"message": format!("cave-host: {why}")});
                exchange.answer(proxy::json_response(StatusCode::FORBIDDEN, &error));
            }
        }
    }
}
