//! Many at work at once.

use super::*;
use crate::support::write;

fn captained(parallel: u32) -> Project {
    Project::new().team(&format!(
        r#"
        budget = {{ parallel = {parallel}, model_calls = 1000 }}
        agents.captain = {{ role = "captain", crew = ["coder"] }}
        agents.coder = {{ role = "coder", scope = ["src/**"], peers = ["scout"] }}
        agents.scout.role = "scout"
        "#
    ))
}

/// Each clone reads eight things at once, asks the scout, and writes a file of its own.
fn swarm(clones: usize, scout_delay: &str) -> Script {
    let task = |n| format!("id: t{n}, agent: coder, prompt: go, scope: [src/{n}]");
    let tasks: Vec<_> = (1..=clones).map(task).collect();
    let script = Script::new().plans(&tasks.iter().map(String::as_str).collect::<Vec<_>>());
    (1..=clones).fold(script, |script, n| {
        let grep = |k| call("grep_search", json!({"pattern": format!("word|{k}")}));
        let clone = format!("coder-{n}");
        script
            .calls(&clone, (0..8).map(grep).chain([ask("scout", "where?")]))
            .delivers(&clone, &format!("src/{n}"), "x")
            .entry("scout", json!({"delay": scout_delay, "text": "notes:1 here"}))
    })
}

#[test]
fn four_slow_agents_wait_for_their_models_together() {
    let project = team("a | b | c | d", "");
    let script = ["a", "b", "c", "d"].iter().fold(Script::new(), |all, a| all.slowly(a, "done"));
    project.run(&script).assert_code(0);
    assert_eq!(peak(&project, "model_asked", "model_replied"), 4);
}

#[test]
fn one_slot_is_enough_for_a_leader_a_nested_captain_its_clones_and_their_peers() {
    let project = led("team('inner.toml')", "budget = { parallel = 1, time = '2m' }")
        .file("inner.toml", captained(4).read("team.toml"))
        .file("notes", "word\n");
    project.run(&swarm(3, "0s").leads(&["inner", END])).assert_code(0);
    assert_eq!(peak(&project, "model_asked", "model_replied"), 1);
    assert_eq!(peak(&project, "assignment_started", "assignment_ended"), 2);
}

#[test]
fn sixty_four_clones_with_reads_and_peers_do_not_exhaust_the_pool() {
    let project = captained(64).file("notes", "word\n");
    let run = project.run(&swarm(64, "2s")).assert_code(0).json();
    assert_eq!(run["changed"].as_array().unwrap().len(), 64);
    let results = project.tool_results();
    assert_eq!(results.iter().find(|(outcome, _)| outcome != "ok"), None);
    assert_eq!(results.len(), 64 * 10);
    assert!(peak(&project, "assignment_started", "assignment_ended") > 64);
}

/// Both scopes hold `src/ab`, though not evidently.
fn only_the_first_writes(parallel: u32) {
    let project = captained(parallel);
    let script = Script::new()
        .plans(&[
            "id: one, agent: coder, prompt: go, scope: ['src/a*']",
            "id: two, agent: coder, prompt: go, scope: ['src/*b']",
        ])
        .delivers("coder-1", "src/ab", "one")
        .entry("coder-2", json!({"delay": "1s", "calls": [write("src/ab", "two")]}))
        .says("coder-2", "STATUS:no_changes");
    assert_eq!(project.run(&script).assert_code(0).json()["agents"]["coder-2"]["denied"], 1);
    assert_eq!(project.read("src/ab"), "one");
}

#[test]
fn two_clones_at_work_never_write_one_file() {
    only_the_first_writes(2);
}

#[test]
fn a_clone_that_waited_for_a_slot_cannot_write_its_siblings_file() {
    only_the_first_writes(1);
}

#[test]
fn nor_can_one_that_starts_after_its_sibling_has_ended() {
    let project = captained(2);
    let script = Script::new()
        .plans(&[
            "id: one, agent: coder, prompt: go, scope: ['src/a*']",
            "id: wait, agent: coder, prompt: go, scope: ['src/z']",
            "id: two, agent: coder, prompt: go, scope: ['src/*b'], after: wait",
        ])
        .delivers("coder-1", "src/ab", "one")
        .entry("coder-2", json!({"delay": "1s", "text": "STATUS:no_changes"}))
        .calls("coder-3", [write("src/ab", "two")])
        .says("coder-3", "STATUS:no_changes");
    assert_eq!(project.run(&script).assert_code(0).json()["agents"]["coder-3"]["denied"], 1);
    assert_eq!(project.read("src/ab"), "one");
}
