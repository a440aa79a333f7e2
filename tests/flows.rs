//! Order, views and parallel work.

use serde_json::json;

use crate::support::{Project, Script, call, write};

fn team(flow: &str, rest: &str) -> Project {
    let agents = ["a", "b", "c"].map(|name| format!("[agents.{name}]\nscope = ['{name}/**']\n"));
    Project::new().team(&format!("team.flow = '{flow}'\n{rest}\n{}", agents.concat()))
}

fn order(project: &Project) -> String {
    let events = project.events().into_iter().filter_map(|event| {
        let mark = match event["event"].as_str()? {
            "assignment_started" => '+',
            "assignment_ended" => '-',
            _ => return None,
        };
        Some(format!("{mark}{}", event["assignment"].as_str()?))
    });
    events.collect::<Vec<_>>().join(" ")
}

#[test]
fn an_agent_hears_only_those_just_before_it() {
    let project = team("a >> b >> a >> c", "");
    let script =
        Script::new().says("a", "one").says("b", "two").says("a", "three").says("c", "four");
    assert_eq!(project.run(&script).assert_code(0).json()["report"], "four");
    assert_eq!(order(&project), "+a.1 -a.1 +b.1 -b.1 +a.2 -a.2 +c.1 -c.1");
    let told = project.told("c.1");
    assert!(told.contains("## From a\nthree") && !told.contains("two"), "{told}");
}

#[test]
fn parallel_agents_do_not_see_each_other_but_their_successor_does() {
    let project = team("(a | b) >> c", "");
    let look = call("view_file", json!({"path": "a/x"}));
    let script = Script::new()
        .entry("a", json!({"delay": "300ms", "calls": [write("a/x", "from a")]}))
        .says("a", "ra")
        .entry("b", json!({"delay": "2s", "calls": [look]}))
        .says("b", "rb")
        .calls("c", [look])
        .says("c", "rc");
    project.run(&script).assert_code(0);
    assert_eq!(order(&project), "+a.1 +b.1 -a.1 -b.1 +c.1 -c.1");
    let results = project.tool_results();
    assert_eq!((&*results[1].1, &*results[2].1), ("`a/x` does not exist", "1\tfrom a\n"));
    assert!(project.told("c.1").contains("## From a\nra\n\n## From b\nrb"));
}

#[test]
fn parallel_limits_how_many_work_at_once() {
    let project = team("a | b | c", "budget.parallel = 1");
    let out = project.run(&Script::new().says("a", "1").says("b", "2").says("c", "3"));
    assert_eq!(out.assert_code(0).json()["report"], "a: 1\n\nb: 2\n\nc: 3");
    assert_eq!(order(&project), "+a.1 -a.1 +b.1 -b.1 +c.1 -c.1");
}

#[test]
fn a_failed_agent_unlocks_nothing_and_its_sibling_finishes() {
    let project = team("(a | b) >> c", "");
    let script = Script::new().entry("a", json!({"delay": "300ms", "calls": [write("a/x", "x")]}));
    let script = script.entry("b", json!({"delay": "2s", "calls": [write("b/x", "x")]}));
    let out = project.run(&script.says("b", "done").says("c", "never"));
    assert_eq!(out.assert_code(1).json()["changed"], json!(["b/x"]));
    assert_eq!(order(&project), "+a.1 +b.1 -a.1 -b.1");
    assert!(!project.exists("b/x"));
}

#[test]
fn an_overlap_that_is_not_evident_is_refused_at_the_write() {
    let team = "team.flow = 'a | b'\nagents.a.scope = ['a*']\nagents.b.scope = ['*b']";
    let project = Project::new().team(team);
    let script = Script::new()
        .entry("a", json!({"delay": "300ms", "calls": [write("ab", "a")]}))
        .says("a", "done");
    let script =
        script.entry("b", json!({"delay": "2s", "calls": [write("ab", "b")]})).says("b", "done");
    assert_eq!(project.run(&script).assert_code(0).json()["agents"]["b"]["denied"], 1);
    assert_eq!(project.read("ab"), "a");
}

#[test]
fn work_that_passes_apart_must_pass_together() {
    let team = r#"
        team.flow = "a | b"
        commands.test = "! test -e a -a -e b"
        agents.a = { role = "coder", scope = ["a"], verify = "test" }
        agents.b = { role = "coder", scope = ["b"], verify = "test" }
    "#;
    let project = Project::new().team(team);
    let delivery =
        |file| json!({"delay": "300ms", "calls": [write(file, "")], "text": "STATUS:ok"});
    let out = project.run(&Script::new().entry("a", delivery("a")).entry("b", delivery("b")));
    out.assert_code(1).assert_says("the verify gate failed on the final stage");
    assert_eq!(out.gates(), "verify:true verify:true verify:false");
    assert!(!project.exists("a"));
}

#[test]
fn with_no_flow_agents_work_in_the_order_written() {
    let project = Project::new().team("[agents.z]\n[agents.a]");
    project.run(&Script::new().says("z", "1").says("a", "2")).assert_code(0);
    assert_eq!(order(&project), "+z.1 -z.1 +a.1 -a.1");
}
