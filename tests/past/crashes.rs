//! SIGKILL, torn journals, full disks and races.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    Cave, Output, Project, Script,
    api::{APIS, Api, End},
    call,
    listener::Listener,
    provider::{Provider, Response},
    write,
};

const WORKERS: [&str; 3] = ["a", "b", "c"];

/// Whose a request is, and how many replies it holds already.
fn place(request: &Value) -> (String, u64) {
    let messages = request["messages"].as_array().unwrap();
    let system = messages[0]["content"].as_str().unwrap();
    let replies = messages.iter().filter(|message| message["role"] == "assistant").count();
    (system.rsplit("I am ").next().unwrap().into(), replies as u64)
}

/// Each worker calls out, asks a peer, fails its gate once and then passes it.
fn answer(request: &Value, origin: &str) -> Response {
    let (me, turn) = place(request);
    let save = |text: &str| ("write_file", json!({"path": format!("{me}/out"), "content": text}));
    let (text, calls) = match (&*me, turn) {
        ("peer", _) => ("Write right.", vec![]),
        ("judge", _) => (r#"{"verdict": "pass"}"#, vec![]),
        (_, 0) => (
            "",
            vec![
                ("fetch", json!({"url": format!("{origin}/{me}")})),
                ("send_message", json!({"to": "peer", "text": me})),
            ],
        ),
        (_, 1) => (
            "STATUS:ok",
            vec![save("wrong"), ("shell", json!({"command": format!("echo once >> {me}/log")}))],
        ),
        _ => ("STATUS:ok", vec![save("right")]),
    };
    let calls: Vec<_> =
        calls.into_iter().map(|(tool, input)| ("", tool, json!(input.to_string()))).collect();
    Response::events(Api::Chat.events(text, &calls, End::Normal))
}

/// Kills the team after this many of its events and a little longer, and resumes it.
fn killed_at(events: usize, pause: Duration) -> (Value, usize) {
    let listener = Listener::saying("done");
    let origin = listener.origin();
    let server = Provider::answering(move |request| answer(request, &origin));
    let worker = |name| {
        format!(
            "agents.{name} = {{ role = 'coder', scope = ['{name}'], verify = 'test {name}/out', peers = ['peer'], \
         tools = ['write_file', 'shell', 'fetch'], instructions = 'I am {name}' }}\n"
        )
    };
    let project = Project::new().guest("conformance").team(&format!(
        "team = {{ flow = '(a | b | c) >> judge', model = 'mocked', mode = 'observe-only' }}\nbudget.parallel = 2\n\
         commands.test = 'grep -qs right'\ntools.t = {{ path = 'conformance.wasm', net = ['{}'] }}\n{}\
         agents.peer = {{ tools = [], instructions = 'I am peer' }}\n\
         agents.judge = {{ role = 'reviewer', tools = [], instructions = 'I am judge' }}\n{}",
        listener.origin(), WORKERS.map(worker).concat(), Api::Chat.model(&server.url()),
    ));
    WORKERS.iter().for_each(|name| project.write(&format!("{name}/out"), "old"));
    let mut child = project.cave(["run", "--task", "go", "--trust", "--events"]).spawn();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let seen = lines.by_ref().take(events).count();
    std::thread::sleep(pause);
    child.kill().unwrap();
    child.wait().unwrap();

    let (recorded, asked) = (project.events_named("model_replied"), server.requests().len());
    let mut json = project.resume(&[]).assert_code(0).json();
    for again in server.requests()[asked..]
        .iter()
        .map(|request| place(&request.body))
        .filter(|(who, _)| who != "peer")
    {
        let is_it = |reply: &Value| {
            reply["assignment"] == format!("{}.1", again.0) && reply["ordinal"] == again.1 + 1
        };
        assert!(!recorded.iter().any(is_it), "{again:?} was asked again");
    }
    for name in WORKERS {
        assert!(
            listener
                .seen()
                .iter()
                .filter(|head| head.starts_with(&format!("GET /{name} ")))
                .count()
                <= 1
        );
        assert_eq!(
            project.read(&format!("{name}/out")) + &project.read(&format!("{name}/log")),
            "rightonce\n"
        );
    }
    let left = format!(
        "grep -las -- '{}' /proc/[0-9]*/mountinfo /proc/[0-9]*/environ || true",
        project.home().display()
    );
    assert_eq!(project.sh(&left), "");
    project.assert_replays();
    // The gates of agents at work together come in any order, and estimates follow the texts.
    json["gates"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    let counts = json["agents"]
        .as_object()
        .unwrap()
        .values()
        .map(|agent| json!([agent["assignments"], agent["model_calls"], agent["tool_calls"]]));
    (
        json!([
            json["report"],
            json["changed"],
            json["applied"],
            json["gates"],
            counts.collect::<Value>()
        ]),
        seen,
    )
}

fn kill_and_resume(times: usize) {
    let (unbroken, events) = killed_at(usize::MAX, Duration::ZERO);
    let mut random = fastrand::Rng::with_seed(0xCA7E);
    for _ in 0..times {
        let (after, pause) = (random.usize(1..events), Duration::from_micros(random.u64(..3000)));
        assert_eq!(killed_at(after, pause).0, unbroken, "killed after event {after}");
    }
}

#[test]
fn a_parallel_team_survives_sigkill() {
    kill_and_resume(4);
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn a_parallel_team_survives_sigkill_at_100_points() {
    kill_and_resume(100);
}

#[test]
fn an_external_call_that_was_cut_short_is_answered_and_not_repeated() {
    for api in APIS {
        let (release, wait) = mpsc::channel::<()>();
        let listener =
            Listener::start(move |_| wait.recv().map(|()| String::new()).into_iter().collect());
        let fetch =
            api.calls(&[("a", "fetch", json!(json!({"url": listener.origin()}).to_string()))]);
        let server = Provider::start([fetch, api.says("done")]);
        let team = format!(
            "team.model = 'mocked'\nagents.a.tools = ['fetch']\ntools.t = {{ path = 'conformance.wasm', net = ['{}'] }}\n",
            listener.origin()
        );
        let project = Project::new().guest("conformance").team(&(team + &api.model(&server.url())));
        let mut child = project.cave(["run", "--task", "go", "--trust"]).spawn();
        project.await_event(|event| event["event"] == "http_requested");
        child.kill().unwrap();
        child.wait().unwrap();
        drop(release);
        let before = listener.seen().len();
        project.resume(&[]).assert_code(0);
        let last = &server.requests()[1].body;
        assert!(api.sent_ids(last) == ["a"] && last.to_string().contains("outcome is unknown"));
        assert_eq!(listener.seen().len(), before);
    }
}

fn long_script() -> Script {
    let script = (0..30).fold(Script::new(), |script, n| {
        script.calls("a", [write(&format!("out/{n}"), "x"), call("list_dir", json!({}))])
    });
    script.says("a", "done")
}

#[track_caller]
fn assert_whole(out: &Output) {
    let json = out.assert_code(0).json();
    assert_eq!(
        (json["changed"].as_array().unwrap().len(), &json["agents"]["a"]["model_calls"]),
        (30, &json!(31))
    );
}

#[test]
fn a_torn_journal_loses_nothing() {
    for share in [3, 5, 9] {
        let project = Project::new().team("agents.a.scope = ['out']");
        project.scripted(&long_script()).args(["--no-apply"]).output().assert_code(0);
        let (path, bytes) =
            project.journal().map(|path| (path.clone(), fs::read(path).unwrap())).unwrap();
        fs::write(path, &bytes[..bytes.len() * share / 10]).unwrap();
        assert_whole(&project.resume(&[]));
        project.assert_replays();
    }
}

#[test]
fn a_disk_that_fills_loses_nothing() {
    let project = Project::new().team("agents.a.scope = ['out']");
    project.write(
        "../long.toml",
        long_script().to_string().replacen("[[a]]", "[[a]]\ndelay = '2s'", 1),
    );
    // With the signal ignored, a write past the limit fails as one to a full disk does.
    let line = "trap '' XFSZ; exec \"$0\" run --task go --script ../long.toml";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line, Cave::BINARY])
        .env("CAVE_HOME", project.home())
        .current_dir(project.root());
    let child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    project.await_event(|event| event["event"] == "model_asked");
    project.sh(&format!("prlimit --pid {} --fsize=20000", child.id()));
    Output::from(child).assert_code(1).assert_says("cannot use the journal");
    assert!(!project.exists("out"));
    assert_whole(&project.resume(&[]));
}

#[test]
fn of_two_resumes_at_once_one_does_the_work() {
    let project = Project::new().team("agents.a = { scope = ['out'], when = 'when_flag(go)' }");
    let script = Script::new()
        .entry("a", json!({"delay": "2s", "calls": [write("out/x", "x")]}))
        .says("a", "done");
    project.run(&script).assert_code(4).assert_says("--flag go");
    let resume = || project.cave(["resume", "--flag", "go"]);
    let first = resume().spawn();
    let second = project.meanwhile(&first, "resumed", || resume().output());
    second.assert_code(3).assert_says("another process");
    Output::from(first).assert_code(0);
    assert_eq!(
        (project.events_named("resumed").len(), project.events_named("model_replied").len()),
        (1, 2)
    );
    assert!(project.exists("out/x"));
}
