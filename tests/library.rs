//! The Rust API. Nothing in this test binary may call `cave_host::init`.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use cave_host::{Agent, Event, Flow, Outcome, Sandbox, Status, Team, Tool};
use serde_json::json;

use crate::support::{Project, Script, call, write};

/// An agent whose replies are these, the last one for ever.
fn says(name: &str, replies: &'static [&str]) -> Agent {
    let turn = AtomicUsize::new(0);
    Agent::new(name).runtime(move |_| {
        Ok(replies[turn.fetch_add(1, Ordering::Relaxed).min(replies.len() - 1)].into())
    })
}

fn done(name: &str) -> Agent {
    let report = format!("{name} is done");
    Agent::new(name).runtime(move |_| Ok(report.clone()))
}

fn team(project: &Project, flow: impl Into<Flow>) -> Team {
    Team::new(project.root(), flow).home(project.home()).sandbox(Sandbox::Fixture)
}

#[track_caller]
fn run(team: Team, status: Status) -> (Outcome, Vec<Event>) {
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = events.clone();
    let outcome = team.on_event(move |event| heard.lock().unwrap().push(event)).run("go").unwrap();
    let events = events.lock().unwrap().clone();
    assert_eq!(outcome.status, status, "{outcome:?}\n{events:#?}");
    (outcome, events)
}

fn started(events: &[Event]) -> String {
    let names = events.iter().filter_map(|event| match event {
        Event::Started { agent, .. } => Some(agent.as_str()),
        _ => None,
    });
    names.collect::<Vec<_>>().join(" ")
}

fn tool_results(events: &[Event]) -> Vec<(bool, &str)> {
    let results = events.iter().filter_map(|event| match event {
        Event::ToolCalled { ok, output, .. } => Some((*ok, output.as_str())),
        _ => None,
    });
    results.collect()
}

#[track_caller]
fn assert_refused(team: Team, why: &str) {
    let error = team.run("go").unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

#[test]
fn operators_group_as_written_and_a_clone_works_twice() {
    let (project, a) = (Project::new(), done("a"));
    let flow = a.clone() >> (done("b") | done("c") >> done("d")) >> a;
    let (outcome, events) = run(team(&project, flow), Status::Passed);
    assert_eq!((&*started(&events), &*outcome.report), ("a b c d a", "a is done"));
    let heard = ["b", "c", "d"].map(|who| project.told("a.2").contains(&format!("{who} is done")));
    assert_eq!(heard, [true, false, true]);
}

#[test]
fn a_gate_repeats_until_its_condition_holds_and_no_further_than_max() {
    let project = Project::new();
    let gated = |max| {
        let body = done("writer") >> says("critic", &["again", "fine"]);
        let until = "when_message(from = critic, matches = '^fine')";
        team(&project, Flow::gate(body, until, max) >> done("ship"))
    };
    assert_eq!(started(&run(gated(2), Status::Passed).1), "writer critic writer critic ship");
    let (outcome, events) = run(gated(1), Status::Failed);
    assert_eq!(started(&events), "writer critic");
    assert!(outcome.error.unwrap().contains("a gate failed"));
}

#[test]
fn a_choice_follows_a_flag_and_pauses_without_one() {
    let project = Project::new();
    let ship = || ("when_flag(release)", done("ship").into());
    let either = team(&project, Flow::choice([ship(), ("else", done("wait").into())]));
    assert_eq!(run(either.clone(), Status::Passed).0.report, "wait is done");
    assert_eq!(run(either.flag("release"), Status::Passed).0.report, "ship is done");
    run(team(&project, Flow::choice([ship()])), Status::Paused);
}

#[test]
fn a_leader_that_is_a_closure_cannot_break_the_order() {
    let replies = &[
        r#"{"end": true, "report": "early"}"#,
        r#"{"to": "b", "prompt": "out of turn"}"#,
        r#"{"to": "a", "prompt": "one"}"#,
        r#"{"to": "b", "prompt": "two"}"#,
        r#"{"end": true, "report": "led"}"#,
    ];
    let project = Project::new();
    let led = team(&project, done("a") >> done("b")).agent(says("lead", replies));
    let (outcome, events) = run(led.with("team.leader", "lead"), Status::Passed);
    let sent = events.iter().filter_map(|event| match event {
        Event::Message { from, to, kind, text, .. } => Some(format!("{kind} {from} {to} {text}")),
        _ => None,
    });
    assert_eq!(Vec::from_iter(sent), ["dispatch lead a one", "dispatch lead b two"]);
    assert_eq!(outcome.report, "led");
}

#[test]
fn a_closure_tool_sees_only_valid_input_and_its_faults_cost_one_call() {
    let schema =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = seen.clone();
    let halve = Tool::new("halve", "Halves a number.", schema, move |input| {
        noted.lock().unwrap().push(input["n"].clone());
        match input["n"].as_i64().unwrap() {
            0 => panic!("on purpose"),
            3 => Err("it is odd".into()),
            n => Ok((n / 2).to_string()),
        }
    });
    let script = [json!("x"), json!(0), json!(3), json!(8)]
        .into_iter()
        .fold(Script::new(), |script, n| script.calls("a", [call("halve", json!({"n": n}))]));
    let project = Project::new();
    let team = team(&project, Agent::new("a").with("tools", json!(["halve"]))).tool(halve);
    let (_, events) = run(team.script(&script.says("a", "4").to_string()), Status::Passed);

    assert_eq!(*seen.lock().unwrap(), [0, 3, 8]);
    let results = tool_results(&events);
    let expected = [(false, "integer"), (false, "panicked"), (false, "it is odd"), (true, "4")];
    assert_eq!(results.len(), expected.len());
    for ((ok, output), (should_be_ok, part)) in results.into_iter().zip(expected) {
        assert!(ok == should_be_ok && output.contains(part), "{output}");
    }
}

#[test]
fn an_external_tool_is_never_called_in_fixture_mode() {
    for (sandbox, expected) in [(Sandbox::Host, 1), (Sandbox::Fixture, 0)] {
        let (project, calls) = (Project::new(), Arc::new(AtomicUsize::new(0)));
        let counted = calls.clone();
        let send = Tool::new("send", "Sends.", json!({"type": "object"}), move |_| {
            Ok(counted.fetch_add(1, Ordering::Relaxed).to_string())
        });
        let script = Script::new().calls("a", [call("send", json!({}))]).says("a", "sent");
        let team = team(&project, Agent::new("a").with("tools", json!(["send"]))).sandbox(sandbox);
        run(team.tool(send.external()).script(&script.to_string()), Status::Passed);
        assert_eq!(calls.load(Ordering::Relaxed), expected);
    }
}

#[test]
fn a_runtime_that_panics_or_fails_unlocks_nothing() {
    let project = Project::new();
    let panics = Agent::new("a").runtime(|_| panic!("on purpose"));
    let fails = Agent::new("a").runtime(|_| Err("no luck".into()));
    for (agent, why) in [(panics, "panicked"), (fails, "no luck")] {
        let (outcome, events) = run(team(&project, agent >> done("b")), Status::Failed);
        assert_eq!(started(&events), "a");
        assert!(outcome.error.unwrap().contains(why));
    }
}

#[test]
fn functions_are_refused_unless_the_program_gave_up_the_sandbox() {
    // A team file cannot make that choice for the program.
    let project = Project::new().team("team.sandbox = 'fixture'\n[agents.a]");
    let tool = Tool::new("t", "Does.", json!({"type": "object"}), |_| Ok(String::new()));
    let script = Script::new().says("a", "hi").to_string();
    for team in [
        Team::new(project.root(), done("a")),
        Team::new(project.root(), Agent::new("a")).tool(tool).script(&script),
        Team::load(project.root().join("team.toml")).runtime("a", |_| Ok("hi".into())),
    ] {
        let team = team.home(project.home());
        assert_refused(team.clone(), "choose `Sandbox::Fixture` or `Sandbox::Host`");
        assert_refused(team.clone().sandbox(Sandbox::Required), "Sandbox::Fixture");
        run(team.sandbox(Sandbox::Fixture), Status::Passed);
    }
}

#[test]
fn a_loaded_team_reports_typed_events_and_leaves_its_run_to_the_command_line() {
    let project = Project::new().team("agents.a.scope = ['out']");
    let script = Script::new().calls("a", [write("out/x", "1")]).says("a", "wrote").to_string();
    let team = Team::load(project.root().join("team.toml")).home(project.home()).script(&script);
    let (outcome, events) = run(team.clone().no_apply(), Status::Passed);
    assert_eq!(outcome.changed, ["out/x"]);
    assert!(!outcome.applied && !project.exists("out/x") && outcome.input_tokens > 0);
    let kinds = events.iter().map(|event| match event {
        Event::Started { agent, .. } => format!("{agent} began"),
        Event::Replied { text, .. } => format!("said {text:?}"),
        Event::ToolCalled { tool, input, ok, .. } => format!("{tool} {} {ok}", input["path"]),
        Event::Ended { passed, report, .. } => format!("ended {passed} {report}"),
        Event::Gate { gate, passed, .. } => format!("{gate} {passed}"),
        other => format!("{other:?}"),
    });
    assert_eq!(
        kinds.collect::<Vec<_>>().join("; "),
        r#"a began; said ""; write_file "out/x" true; said "wrote"; ended true wrote; scope true"#
    );
    project.cave(["diff", &outcome.run]).output().assert_code(0).assert_says("out/x");
    assert!(run(team, Status::Passed).0.applied && project.read("out/x") == "1");
}

#[test]
fn a_loaded_team_still_needs_consent() {
    let project = Project::new().team("team.sandbox = 'host'\n[agents.a]");
    let team = Team::load(project.root().join("team.toml")).home(project.home());
    let team = team.script(&Script::new().says("a", "hi").to_string());
    assert_refused(team, "cave-host trust");
}

#[test]
fn commands_are_refused_without_init() {
    let project = Project::new();
    let coder = says("coder", &["STATUS:ok"]).with("role", "coder").with("verify", "test");
    let team = team(&project, coder.with("scope", json!(["src"]))).with("commands.test", "true");
    assert_refused(team, "cave_host::init()");
    assert!(project.events().is_empty());
}

#[test]
fn a_team_that_makes_no_sense_is_an_error_and_starts_no_run() {
    let project = Project::new().team("[agents.a]");
    let (one, schema) = (|| team(&project, done("a")), || json!({"type": "object"}));
    let tool = |name, schema| Tool::new(name, "Does.", schema, |_| Ok(String::new()));
    let loaded = Team::load(project.root().join("team.toml")).home(project.home());
    for (team, why) in [
        (team(&project, done("a") >> done("a")), "two different agents"),
        (team(&project, done("a").with("scoop", "src")), "scope"),
        (team(&project, Flow::gate(done("a"), "pased(a)", 2)), "did you mean `passed`?"),
        (one().runtime("b", |_| Ok(String::new())), "runtime for `b`"),
        (one().tool(tool("view_file", schema())), "built-in"),
        (one().tool(tool("t", json!({"type": "string"}))), "must be `object`"),
        (one().tool(tool("t", schema())).tool(tool("t", schema())), "two tools"),
        (one().home(project.root().join("state")), "is in the workspace"),
        (loaded.with("budget.tokens", 1), "from its file alone"),
    ] {
        assert_refused(team, why);
    }
    assert!(project.events().is_empty());
}
