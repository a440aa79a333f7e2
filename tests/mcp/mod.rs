//! The MCP server, driven by the official Python client and, for its stdout, by hand.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Cave, Output, Project, Script, checkout, dev_tool, write};

const TEAM: &str =
    "commands = { test = 'grep -qs right src/a', fix = 'echo x > src/fixed; false', slow = 'echo x > src/late; sleep 600' }
    agents.coder = { role = 'coder', scope = ['src'], verify = 'test' }";

#[test]
#[ignore = "needs the Python client of .ci/tools; .ci/run installs it"]
fn the_official_client_calls_tools_and_drives_a_team() {
    let project = Project::new().team(TEAM).file("src/a", "wrong");
    let script = Script::new().entry("coder", json!({"delay": "2s", "text": "thinking"}));
    project.write("../script.toml", script.delivers("coder", "src/a", "right").to_string());
    let (python, client) = (dev_tool("python/bin/python"), checkout("tests/mcp/client.py"));
    let home = project.home();
    project.sh(&format!(
        "CAVE_HOME='{}' '{}' '{}' '{}'",
        home.display(),
        python.display(),
        client.display(),
        Cave::BINARY
    ));
    assert_eq!(project.read("src/a"), "right");
}

/// A client, by hand.
struct Client {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    requests: u32,
    notifications: Vec<Value>,
}

impl Client {
    fn greeting(mut cave: Cave) -> Self {
        cave.0.stdin(Stdio::piped());
        let mut child = cave.spawn();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { child, lines, requests: 0, notifications: Vec::new() };
        let info = json!({"name": "test", "version": "1"});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}),
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        );
        loop {
            let message: Value =
                serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            if message["id"] == self.requests {
                assert!(
                    message["result"].is_object() && message["result"]["isError"] != true,
                    "{message}"
                );
                return message["result"].clone();
            }
            self.notifications.push(message);
        }
    }

    fn call(&mut self, name: &str, arguments: Value) -> String {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}));
        result["content"][0]["text"].as_str().unwrap().into()
    }

    fn hang_up(mut self) -> Output {
        drop(self.child.stdin.take());
        assert!(self.lines.next().is_none());
        self.child.into()
    }
}

#[test]
fn stdout_holds_only_protocol() {
    let project = Project::new().team(TEAM).file("src/a", "wrong");
    let mut client = Client::greeting(project.cave(["mcp", "--agent", "coder", "--json"]));
    client.call("write_file", json!({"path": "src/a", "content": "right"}));
    client.call("run_command", json!({"name": "test"}));
    assert!(client.notifications.is_empty());
    client.hang_up().assert_code(0).assert_says("running grep");
    assert_eq!(project.read("src/a"), "right");
}

#[test]
fn a_long_wait_is_never_silent_and_a_long_diff_comes_whole_in_pages() {
    let project = Project::new().team(TEAM).file("src/a", "wrong");
    let long: String = (0..9000).map(|at| format!("line é {at}\n")).collect();
    let calls = [write("src/long", &long), write("src/a", "right")];
    let reply = json!({"delay": "22s", "calls": calls, "text": "STATUS:ok"});
    project.write("../script.toml", Script::new().entry("coder", reply).to_string());
    let mut client = Client::greeting(project.cave(["mcp", "--script", "../script.toml"]));
    client.call("cave_run", json!({"task": "go"}));
    let wait =
        json!({"name": "cave_status", "arguments": {"wait": 120}, "_meta": {"progressToken": 1}});
    assert_eq!(client.ask("tools/call", wait)["structuredContent"]["status"], "passed");
    let said = client.notifications.iter().map(|it| &it["params"]["message"]);
    assert!(said.filter(|line| *line == "coder: asking the model").count() >= 2);

    let (mut whole, mut pages) = (String::new(), 1);
    loop {
        let page = client.call("cave_diff", json!({"path": "src/long", "offset": whole.len()}));
        let Some((text, _)) = page.split_once("\n[") else { break whole += &page };
        assert!(
            page.len() < 41 << 10
                && page.ends_with(&format!("offset {}]", whole.len() + text.len()))
        );
        (whole, pages) = (whole + text, pages + 1);
    }
    assert_eq!(
        (pages, whole.matches("+line é").count(), whole.contains("right")),
        (4, 9000, false)
    );
    client.hang_up().assert_code(0);
}

#[test]
fn it_waits_for_a_run_of_another_process_too() {
    let project = Project::new().team("[agents.a]");
    let script = Script::new().entry("a", json!({"delay": "2s", "text": "ok"}));
    let run = project.scripted(&script).spawn();
    let mut client = project.meanwhile(&run, "model_asked", || {
        let mut client = Client::greeting(project.cave(["mcp", "--script", "../script.toml"]));
        assert!(client.call("cave_status", json!({})).contains(r#""status":"running""#));
        client
    });
    assert!(client.call("cave_status", json!({"wait": 120})).contains(r#""status":"passed""#));
    Output::from(run).assert_code(0);
    client.hang_up().assert_code(0);
}

#[test]
fn what_cannot_be_served_is_refused_at_the_start() {
    let private = "agents.a.context = [{ text = 'x', privacy = 'local' }]";
    let cases = [
        (TEAM, "codr", 2, "did you mean `coder`?"),
        (private, "a", 2, "an MCP client may send"),
        ("team.sandbox = 'host'\n[agents.a]", "a", 3, "cave-host trust"),
    ];
    for (team, agent, code, says) in cases {
        let out = Project::new().team(team).cave(["mcp", "--agent", agent, "--json"]).output();
        assert_eq!(out.assert_code(code).assert_says(says).stdout, "");
    }
}
