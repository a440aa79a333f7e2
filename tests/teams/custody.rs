//! Work on the stage keeps its claim to a review, and to its files, however the flow turns.

use serde_json::json;

use crate::support::{Project, Script, call, write};

const PASS: &str = r#"{"verdict": "pass"}"#;
const OBJECT: &str = r#"{"verdict": "needs_revision"}"#;

#[test]
fn a_leader_cannot_go_round_the_review_by_a_choice() {
    let team = r#"
        team.leader = "lead"
        team.flow = "triage >> choice(when_message(from = triage, matches = 'BUG'): coder >> reviewer, else: note)"
        agents = { lead = {}, triage = {}, note = {}, coder.scope = ["a"], reviewer.role = "reviewer" }
    "#;
    let project = Project::new().team(team);
    let dispatch =
        |script: Script, to| script.says("lead", &json!({"to": to, "prompt": "go"}).to_string());
    let script = ["triage", "coder", "triage", "note"].into_iter().fold(Script::new(), dispatch);
    let script =
        (0..4).fold(script, |script, _| script.says("lead", r#"{"end": true, "report": "ok"}"#));
    let script = script.says("triage", "BUG").says("triage", "fine").says("note", "noted");
    let out = project.run(&script.calls("coder", [write("a", "x")]).says("coder", "done"));
    out.assert_code(1).assert_says("`reviewer` has not reviewed the changes of `coder`");
    assert!(!project.exists("a"));
}

#[test]
fn a_repair_is_seen_by_a_reviewer_who_had_passed_the_work() {
    let team = r#"
        agents.cap = { role = "captain", crew = ["coder", "style", "safety"] }
        agents.coder = { role = "coder", scope = ["a"] }
        agents.style.role = "reviewer"
        agents.safety.role = "reviewer"
    "#;
    let plan = "[{id: c, agent: coder, prompt: p}, {id: r, agent: style, prompt: p, after: c}, \
        {id: s, agent: safety, prompt: p, after: c}]";
    let script =
        Script::new().says("cap", plan).says("cap", "[{id: fix, agent: coder, prompt: p}]");
    let script = script.delivers("coder", "a", "1").delivers("coder", "a", "2");
    let script = script.says("style", OBJECT).says("style", PASS).says("safety", PASS);
    let out = Project::new().team(team).run(&script.says("safety", r#"{"verdict": "reject"}"#));
    out.assert_code(1).assert_says("safety-2: the verdict gate failed");
}

#[test]
fn a_repair_cannot_skip_a_red_gate_that_never_ran() {
    let team = r#"
        agents.cap = { role = "captain", crew = ["qa", "coder", "reviewer"] }
        agents.qa = { role = "qa", scope = ["t"] }
        agents.coder = { role = "coder", scope = ["a"] }
        agents.reviewer.role = "reviewer"
    "#;
    let script =
        Script::new().says("cap", "[{id: r, agent: reviewer, prompt: p}]").says("reviewer", OBJECT);
    let out =
        Project::new().team(team).run(&script.says("cap", "[{id: fix, agent: coder, prompt: p}]"));
    out.assert_code(1).assert_says("task `fix` skips the red gate");
}

#[test]
fn a_nested_team_cannot_set_its_parents_flag() {
    let script = Script::new().calls("a", [call("set_flag", json!({"name": "approved"}))]);
    let script = script.says("a", "done").says("ship", "shipped");
    for (flag, code) in [("approved", 4), ("in.approved", 0)] {
        let team = format!(
            "team.flow = 'team(\"in.toml\") >> ship'\nagents.ship.when = 'when_flag({flag})'"
        );
        let project = Project::new().team(&team).file("in.toml", "agents.a.flags = ['approved']");
        project.run(&script).assert_code(code);
    }
}

#[test]
fn a_late_step_cannot_write_a_parallel_branchs_file() {
    let team =
        "team.flow = '(a >> b) | c'\nagents = { a = {}, b.scope = ['p*'], c.scope = ['*y'] }";
    let project = Project::new().team(team);
    let script = Script::new().entry("a", json!({"delay": "1s", "text": "done"}));
    let script = ["b", "c"]
        .into_iter()
        .fold(script, |script, who| script.calls(who, [write("py", who)]).says(who, "done"));
    assert_eq!(project.run(&script).assert_code(0).json()["agents"]["b"]["denied"], 1);
    assert_eq!(project.read("py"), "c");
}

#[test]
fn a_review_that_could_not_happen_is_pointed_out() {
    let agents = "agents.r.role = 'reviewer'\nagents.c.scope = ['a']";
    for (rest, code, said) in [
        ("agents.c.peers = ['r']", 2, "left out of the flow, and its gate with it"),
        ("team.flow = 'c | r'", 0, "cannot cover its changes"),
        ("team.flow = 'r'\nagents.r.peers = ['c']", 0, "only answers questions"),
    ] {
        let project = Project::new().team(&format!("{agents}\n{rest}"));
        project.cave(["check"]).output().assert_code(code).assert_says(said);
    }
}
