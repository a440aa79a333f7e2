//! A run that has spent its budget, or is interrupted, stops and changes nothing.

use std::time::Instant;

use serde_json::json;

use crate::support::{
    Output, Project, Script, call, number,
    provider::{Provider, Response},
    write,
};

fn busy() -> Script {
    (0..50).fold(Script::new(), |script, n| script.calls("a", [write("x", &n.to_string())]))
}

#[test]
fn a_spent_budget_pauses_the_run() {
    let slow = || Script::new().entry("a", json!({"delay": "1h", "text": "late"}));
    for (budget, script) in
        [("model_calls = 3", busy()), ("tokens = 3000", busy()), ("time = '1s'", slow())]
    {
        let project = Project::new().team(&format!("budget.{budget}\nagents.a.scope = ['x']"));
        let out = project.run(&script);
        out.assert_code(4)
            .assert_says(&format!("the budget `{}` is spent", budget.replace('\'', "")));
        assert!(number(&out.json()["agents"]["a"]["model_calls"]) < 6);
        assert!(number(&out.json()["usage"]["input"]) <= 3000);
        assert!(!project.exists("x"));
    }
}

#[test]
fn the_default_budget_is_finite() {
    let script = (0..300).fold(Script::new(), |script, n| {
        script.calls("a", [call("view_file", json!({"path": n.to_string()}))])
    });
    Project::new().team("[agents.a]").run(&script).assert_code(4).assert_says("is spent");
}

#[test]
fn dollars_are_counted_at_the_models_price() {
    let reply = json!({
        "choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 500},
    });
    let server = Provider::start([Response::new(200, "application/json", reply)]);
    let team = |price: &str| {
        let model = format!(
            "[models.m]\napi = 'openai-chat'\nname = 'm'\nurl = '{}'\n{price}",
            server.url()
        );
        Project::new()
            .team(&format!("team.model = 'm'\nbudget.usd = 2\n{model}\n[agents.a]\n[agents.b]"))
    };
    let run = |project: Project| project.cave(["run", "--task", "x", "--trust", "--json"]).output();
    run(team("")).assert_code(2).assert_says("`m` has no price");
    team("").cave(["check"]).output().assert_code(2).assert_says("`m` has no price");
    let out = run(team("price = { input = 1000, output = 2000 }"));
    assert_eq!(out.assert_code(4).assert_says("`usd = 2` is spent").json()["usage"]["usd"], 2.0);
    // The reply was capped at what the rest of the two dollars could buy.
    assert!(server.requests()[0].body["max_tokens"].as_u64().unwrap() < 1000);
}

#[test]
fn an_agents_own_budget_stops_it() {
    let slow = Script::new().entry("a", json!({"delay": "1h", "text": "late"}));
    for (budget, script) in
        [("model_calls = 3", busy()), ("tokens = 3000", busy()), ("time = '1s'", slow)]
    {
        let project =
            Project::new().team(&format!("agents.a = {{ scope = ['x'], budget.{budget} }}"));
        let out = project.run(&script);
        out.assert_code(4).assert_says("resume --budget a.");
        assert!(number(&out.json()["agents"]["a"]["model_calls"]) < 6);
    }
}

#[test]
fn agents_at_work_together_cannot_overshoot() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let agents: String = names.map(|name| format!("agents.{name} = {{}}\n")).concat();
    let wordy = json!({"delay": "50ms", "text": "word ".repeat(1500)});
    let script = names.iter().fold(Script::new(), |script, name| script.entry(name, wordy.clone()));
    let spent = |budget: &str| {
        let team = format!(
            "team.flow = '{}'\nbudget = {{ parallel = 6, {budget} }}\n{agents}",
            names.join(" | ")
        );
        let project = Project::new().team(&team);
        let usage = project.run(&script).assert_code(4).json()["usage"].clone();
        (
            usage["input"].as_u64().unwrap() + usage["output"].as_u64().unwrap(),
            project.events_named("model_asked").len(),
        )
    };
    assert!((6000..=10_000).contains(&spent("tokens = 10_000").0));
    assert_eq!(spent("model_calls = 4").1, 4);
}

#[test]
fn an_interrupt_stops_every_agent_and_command() {
    let team = "team.flow = 'a | b'\nagents.a.tools = ['shell']\nagents.b.scope = ['x']";
    let project = Project::new().team(team);
    let marker = format!("sleep 600.{}", std::process::id());
    let script = Script::new()
        .calls("a", [call("shell", json!({"command": marker}))])
        .calls("b", [write("x", "x")])
        .entry("b", json!({"delay": "1h", "text": "late"}));
    let is_running = || {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let mut lines =
            processes.filter_map(|process| std::fs::read(process.path().join("cmdline")).ok());
        lines.any(|line| line == format!("{}\0", marker.replace(' ', "\0")).as_bytes())
    };
    let child = project.scripted(&script).spawn();
    project.await_event(|_| is_running());

    project.sh(&format!("kill -INT {}", child.id()));
    let (began, out) = (Instant::now(), Output::from(child));
    assert_eq!(out.assert_code(130).json()["status"], "interrupted");
    project.await_event(|_| !is_running());
    assert!(began.elapsed().as_secs() < 30 && !project.exists("x"));
}
