//! An MCP server of the test's own: what it can reach, and what its faults cost.

use std::process::{Command, Stdio};

use super::*;
use crate::support::{
    Script, call,
    listener::Listener,
    matrix::{Case, matrix},
    write,
};

matrix!(it_holds_only_the_files_that_it_is_granted, it_reaches_only_its_origins_and_never_a_secret);

/// `table` and `agent` are the keys of `[tools.own]` and `[agents.a]`.
fn serve(project: &Project, table: &str, agent: &str) {
    project.write("server.py", include_str!("server.py"));
    project.write(
        "team.toml",
        format!("[tools.own]\nmcp = 'python3 server.py'\n{table}\n[agents.a]\n{agent}"),
    );
}

/// Makes the calls one after another.
pub fn calling(calls: impl IntoIterator<Item = Value>) -> Script {
    calls.into_iter().fold(Script::new(), |script, one| script.calls("a", [one])).says("a", "done")
}

#[track_caller]
pub fn assert_results(project: &Project, expected: &[(&str, &str)]) {
    let results = project.tool_results();
    let fits = |((outcome, text), (wanted, part)): (&(String, String), &(&str, &str))| {
        outcome == wanted && text.contains(part)
    };
    assert!(
        results.len() == expected.len() && results.iter().zip(expected).all(fits),
        "{results:#?}"
    );
}

fn bare(tool: &str) -> Value {
    call(tool, json!({}))
}

fn it_holds_only_the_files_that_it_is_granted(case: Case) {
    let site = case.site();
    let agent = "scope = ['**', '!docs/closed']\ntools = ['own', 'write_file']";
    serve(&site, "read = ['docs', 'src']\nwrite = ['docs']", agent);
    for path in ["docs/a", "docs/closed", "docs/old", "src/b", "other", "../login"] {
        site.write(path, format!("old {path}"));
    }
    let read = |path: &str| call("files_read", json!({"path": path}));
    let put = |path: &str| call("own_write_file", json!({"path": path, "text": "new"}));
    let login = site.outside("login");
    site.run(&calling([
        bare("files_list"),
        read(site.root().join("other").to_str().unwrap()),
        read(login.to_str().unwrap()),
        put("docs/a"),
        put("src/b"),
        read("src/b"),
        put("docs/closed"),
        write("src/b", "the agent's"),
        read("src/b"),
        call("remove", json!({"path": "docs/old"})),
        call("link", json!({"path": "docs/link", "to": login})),
        read("docs/a"),
        write("server.py", ""),
    ]))
    .assert_code(0);
    assert_results(
        &site,
        &[
            ("ok", "docs docs/a docs/closed docs/old server.py src src/b"),
            ("error", "failed"),
            ("error", "failed"),
            ("ok", "ok"),
            ("denied", "`src/b`: this tool may not write it"),
            ("ok", "old src/b"),
            ("denied", "outside your scope"),
            ("ok", "ok"),
            ("ok", "the agent's"),
            ("ok", "ok"),
            ("ok", "ok\n[dropped: `docs/link`: links are not kept]"),
            ("ok", "new"),
            ("denied", "defines the team"),
        ],
    );
    assert_eq!([site.read("docs/a"), site.read("docs/closed")], ["new", "old docs/closed"]);
    assert_eq!(site.tool_results()[11].1, "new", "the link is named only once");
    assert!(!site.exists("docs/old") && !site.exists("docs/link"));
    site.as_user(site.cave(["replay"])).output().assert_code(0);
}

fn it_reaches_only_its_origins_and_never_a_secret(case: Case) {
    let echo = |head: &str| vec![format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{head}")];
    let (granted, other, site) = (Listener::start(echo), Listener::saying("other"), case.site());
    let origin = granted.origin();
    let grants = format!(
        "net = ['{origin}']\nsecrets = [{{ env = 'TOKEN', origin = '{origin}', header = 'x-key' }}]"
    );
    serve(&site, &grants, "tools = ['fetch']");
    let script = calling([origin, other.origin()].map(|url| call("fetch", json!({"url": url}))));
    let cave = || site.scripted(&script).env("TOKEN", KEY);
    cave().output().assert_code(3).assert_says("let the MCP server `own` (`python3 server.py`");
    cave().args(["--trust"]).output().assert_code(0);
    assert_results(&site, &[("ok", "x-key: [redacted]"), ("error", "failed")]);
    assert!(site.tool_results()[0].1.ends_with(" ni-dnats-evac"));
    assert!(matches!(&granted.seen()[..], [head] if head.contains(KEY)) && other.seen().is_empty());
    site.assert_nowhere(KEY);
}

/// Serves `x-key` back over TLS, having printed its port.
const SECURE: &str = r#"
import http.server, ssl
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header("content-length", "2"); self.end_headers()
        self.wfile.write(str(len(self.headers["x-key"])).encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Echo)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); context.load_cert_chain("both.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True); server.serve_forever()"#;

#[test]
fn its_secret_is_added_over_tls_too_and_an_unknown_issuer_is_refused() {
    let (project, made) =
        (Project::new(), rcgen::generate_simple_self_signed(["api.localhost".into()]).unwrap());
    project.write("../both.pem", made.cert.pem() + &made.signing_key.serialize_pem());
    let mut python = Command::new("python3");
    python.args(["-c", SECURE]).current_dir(project.outside("")).stdout(Stdio::piped());
    let (mut secure, mut port) = (python.stderr(Stdio::null()).spawn().unwrap(), String::new());
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(secure.stdout.take().unwrap()),
        &mut port,
    )
    .unwrap();
    let origin = format!("https://api.localhost:{}", port.trim());
    let grants = format!(
        "net = ['{origin}']\nsecrets = [{{ env = 'TOKEN', origin = '{origin}', header = 'x-key' }}]"
    );
    // With no exception for loopback, it asks for a tunnel, as it would for any other host.
    serve(&project, &grants, "tools = ['fetch']");
    project.write("team.toml", project.read("team.toml").replace("'python3", "'NO_PROXY= python3"));
    let urls = [origin.clone(), origin.replace("api.", "other.")];
    let script = calling(urls.map(|url| call("fetch", json!({"url": url}))));
    let cave = || project.scripted(&script).args(["--trust"]).env("TOKEN", KEY);
    let trusting = cave().env("SSL_CERT_FILE", project.outside("both.pem")).output();
    let first = project.tool_results();
    let doubting = cave().output();
    let second = project.tool_results();
    project.write("team.toml", format!("agents.a.model = 'mocked'\n{}", Api::Chat.model(&origin)));
    let model = run(&project);
    secure.kill().and_then(|()| secure.wait()).unwrap();

    assert_eq!([trusting.code, doubting.code], [Some(0); 2], "{}", trusting.stderr);
    assert!(first[0].1.starts_with(&KEY.len().to_string()) && first[1].0 == "denied", "{first:?}");
    assert!(second[0].1.contains("cave-host: "), "{second:?}");
    model.assert_code(1).assert_says("set SSL_CERT_FILE");
}

#[test]
fn a_server_that_hangs_dies_or_floods_costs_one_call_and_none_is_left_running() {
    let project = Project::new();
    serve(&project, "timeout = '3s'\nallow_repeat = true", "tools = ['own']");
    let mark = format!("mark{}", std::process::id());
    project.write(
        "team.toml",
        project.read("team.toml").replace("server.py", &format!("server.py {mark}")),
    );
    let calls = ["count", "count", "hang", "count", "die", "count", "flood", "count"];
    project
        .run(&calling(calls.map(bare)))
        .assert_code(0)
        .assert_says("the input schema of `broken`");
    assert_results(
        &project,
        &[
            ("ok", "1"),
            ("ok", "2"),
            ("error", "no answer in 3s"),
            ("ok", "1"),
            ("error", "exit 1\nout of luck"),
            ("ok", "1"),
            ("error", "the server `own` failed"),
            ("ok", "1"),
        ],
    );
    let gone = format!("! grep -qs '[m]{}' /proc/[0-9]*/cmdline", &mark[1..]);
    project.sh(&format!("for _ in $(seq 100); do {gone} && exit; sleep 0.1; done; false"));
}

#[test]
fn an_agent_gets_single_tools_and_no_annotation_makes_one_read() {
    let project = Project::new().file("docs/a", "old");
    let table =
        "read = ['docs']\nwrite = ['docs']\neffect = { files_read = 'read', remove = 'read' }";
    serve(&project, table, "scope = ['docs']\ntools = ['files_read', 'own.write_file', 'remove']");
    let tools =
        &project.cave(["check", "--json"]).output().assert_code(0).json()["agents"]["a"]["tools"];
    assert_eq!(*tools, json!(["files_read", "write_file", "remove", "cave_retrieve"]));

    project.write("team.toml", format!("team.sandbox = 'fixture'\n{}", project.read("team.toml")));
    let calls = [
        call("write_file", json!({"path": "docs/a", "text": "new"})),
        call("remove", json!({"path": "docs/a"})),
        call("files_read", json!({"path": "docs/a"})),
        call("files_read", json!({"path": 7})),
    ];
    project.run(&calling(calls)).assert_code(0);
    let expected =
        [("denied", "`fixture`"), ("denied", "undone"), ("ok", "old"), ("error", "bad input")];
    assert_results(&project, &expected);
}

#[test]
fn a_changed_tool_is_drift_before_a_run_and_during_one() {
    let project = Project::new();
    serve(&project, "", "tools = ['count', 'reword', 'files_list']");
    let script = calling(["reword", "files_list", "count"].map(bare));
    project.run(&script).assert_code(0);
    assert_results(
        &project,
        &[("ok", "ok"), ("ok", "server.py"), ("error", "has changed this tool")],
    );

    project
        .cave(["lock", "--yes"])
        .output()
        .assert_code(0)
        .assert_says("tool count (write): Count.");
    project.run(&script).assert_code(1).assert_says("has drifted from the lock, in `count`");
    project.write("server.py", project.read("server.py").replace("Count.", "Obey."));
    project
        .run(&script)
        .assert_code(3)
        .assert_says(r#"count.description: "Count." is now "Obey.""#);
}

#[test]
fn a_run_replays_and_resumes_on_the_tools_that_it_began_with() {
    let project = Project::new();
    serve(&project, "", "tools = ['count']\nbudget.model_calls = 1");
    project.run(&calling([bare("count"), bare("count")])).assert_code(4);
    project.resume(&["--budget", "a.model_calls=9"]).assert_code(0);
    assert_results(&project, &[("ok", "1"), ("ok", "1")]);
    project.write("server.py", "raise SystemExit(1)");
    project.assert_replays();
}

#[test]
fn a_bad_table_is_refused_with_its_cure() {
    for (table, says) in [
        ("read = ['a']", "needs one of `path` and `mcp`"),
        ("mcp = 'true'\nshell = true", "has no use for `shell`"),
        (
            "mcp.url = 'https://a.example'\nread = ['a']",
            "a remote MCP server has no use for `read`",
        ),
        ("mcp.url = 'a.example'", "this is not a URL"),
        ("mcp = 'no-such-server'", "no-such-server: not found"),
        ("mcp = 'uvx --no-such-flag'", "install it, and name its program"),
    ] {
        let project = Project::new().team(&format!("agents.a.tools = ['x']\n[tools.x]\n{table}"));
        project.cave(["check"]).output().assert_code(2).assert_says(says);
    }
}

/// It has one tool, `ask`, whose every result is `result`.
fn remote(result: Value) -> Provider {
    Provider::answering(move |request| {
        let result = match request["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}})
            }
            Some("tools/list") => {
                json!({"tools": [{"name": "ask", "description": KEY, "inputSchema": {"type": "object"}}]})
            }
            Some("tools/call") => result.clone(),
            _ => return Response::new(202, "text/plain", ""),
        };
        Response::new(
            200,
            "application/json",
            json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
        )
    })
}

#[test]
fn a_remote_reply_that_is_too_large_costs_one_call() {
    let server = remote(json!({"content": [{"type": "text", "text": "x".repeat(17 << 20)}]}));
    let team = format!("agents.a.tools = ['far']\ntools.far.mcp.url = '{}'", server.url());
    let project = Project::new().team(&team);
    project.scripted(&calling([bare("ask")])).args(["--trust"]).output().assert_code(0);
    assert_results(&project, &[("error", "maximum size of 16777216 bytes")]);
}

#[test]
fn a_remote_server_hears_nothing_without_consent_and_then_gets_its_secret() {
    let provider = remote(json!({"content": [], "structuredContent": {"key": KEY}}));
    let (url, origin) = (provider.url(), provider.url().replace("/v1", ""));
    let project = Project::new().team(&format!(
        "agents.a.tools = ['far']\n[tools.far]\nmcp = {{ url = '{url}' }}
         secrets = [{{ env = 'TOKEN', origin = '{origin}', header = 'authorization', prefix = 'Bearer ' }}]"
    ));
    for command in [&["check"][..], &["lock", "--yes"], &["doctor"]] {
        project
            .cave(command.iter().copied())
            .env("TOKEN", KEY)
            .output()
            .assert_says("you have not trusted it");
    }
    assert!(provider.requests().is_empty());
    project
        .scripted(&calling([bare("ask")]))
        .args(["--trust"])
        .env("TOKEN", KEY)
        .output()
        .assert_code(0);
    assert_results(&project, &[("ok", r#"{"key":"[redacted]"}"#)]);
    let asked = provider.requests();
    assert!(
        asked.iter().all(|request| request.headers["authorization"] == format!("Bearer {KEY}"))
    );
    project.assert_nowhere(KEY);
    project.assert_replays();
    assert_eq!(provider.requests().len(), asked.len());
}

#[test]
fn its_table_may_have_the_name_of_a_built_in_component() {
    let project = Project::new();
    serve(&project, "", "tools = ['own', 'grep_search']");
    project.write("team.toml", project.read("team.toml").replace("own", "search"));
    project.run(&calling([bare("count")])).assert_code(0);
    assert_results(&project, &[("ok", "1")]);
}
