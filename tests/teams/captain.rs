//! A captain's graphs, and the clones that carry them out.

use super::*;
use crate::support::write;

/// `test` fails on any file that says `bad`, among those named or else in all of `src`.
pub fn crew(crew: &str, rest: &str) -> Project {
    let team = format!(
        r#"
        team.flow = "captain"
        commands.test = "sh check"
        commands.easy = "true"
        agents.captain.role = "captain"
        agents.captain.crew = [{crew}]
        agents.coder = {{ role = "coder", scope = ["src/*.py", "src/lib/**"], verify = "test" }}
        agents.reviewer.role = "reviewer"
        agents.qa = {{ role = "qa", scope = ["tests/**"] }}
        {rest}
        "#
    );
    let check = "[ $# = 0 ] && set -- src\n! grep -r bad \"$@\"\n";
    Project::new().team(&team).file("check", check).file("src/old.py", "old-words\n")
}

pub const ONE: &str = "id: one, agent: coder, prompt: do alpha, scope: [src/a.py]";
pub const TWO: &str = "id: two, agent: coder, prompt: do beta, scope: [src/b.py]";

#[test]
fn each_clone_has_its_own_prompt_context_and_scope() {
    let project = crew("'coder'", "");
    let script = Script::new()
        .plans(&[&format!("{ONE}, context: [src/old.py]"), TWO])
        .calls("coder-1", [write("src/b.py", "stolen"), write("src/old.py", "stolen")])
        .delivers("coder-1", "src/a.py", "A")
        .delivers("coder-2", "src/b.py", "B");
    let run = project.run(&script).assert_code(0).json();
    assert_eq!(run["changed"], json!(["src/a.py", "src/b.py"]));
    assert_eq!((&*project.read("src/b.py"), &run["agents"]["coder-1"]["denied"]), ("B", &json!(2)));
    assert_has(&project.told("coder-1.1"), &["do it", "do alpha", "old-words"]);
    assert_lacks(&project.told("coder-2.1"), "alpha");
    assert_lacks(&project.told("coder-2.1"), "old-words");
}

#[test]
fn a_task_cannot_reach_outside_its_agents_scope() {
    let project = crew("'coder'", "");
    for glob in ["src/**", "src/*", "src/a.*", "{src/a.py,src/key}", "src/lib/../key", "**/*"] {
        let task = format!("id: x, agent: coder, prompt: go, scope: ['{glob}']");
        let script = Script::new().plans(&[&task]).plans(&[ONE]);
        let script = script.calls("coder", [write("src/key", "x"), write("src/a.sh", "x")]);
        let out = project.run(&script.says("coder", "STATUS:no_changes"));
        assert_eq!(out.assert_code(0).json()["changed"], json!([]), "{glob}");
        assert_eq!(fields(&project, "tool_called", "outcome"), ["denied"; 2], "{glob}");
    }
}

#[test]
fn a_tasks_context_shows_nothing_hidden() {
    let project = crew("'coder'", "team.hide = ['key']").file("key", "the-secret");
    let script = Script::new().plans(&[&format!("{ONE}, context: [key, src/old.py]")]);
    project.run(&script.delivers("coder", "src/a.py", "A")).assert_code(0);
    assert_has(&project.told("coder-1.1"), &["old-words"]);
    assert_lacks(&project.told("coder-1.1"), "the-secret");
}

#[test]
fn a_bound_verify_gates_its_task_and_the_whole_one_gates_them_all() {
    let project = crew("'coder'", "");
    let script = Script::new()
        .plans(&[
            &format!("{ONE}, verify: test src/a.py"),
            &format!("{TWO}, verify: test src/old.py"),
        ])
        .delivers("coder-1", "src/a.py", "bad")
        .delivers("coder-1", "src/a.py", "good")
        .delivers("coder-2", "src/b.py", "bad")
        .plans(&["id: fix, agent: coder, prompt: mend it, scope: [src/b.py]"])
        .delivers("coder-3", "src/b.py", "good");
    project.run(&script).assert_code(0);
    assert_has(&project.told("coder-1.1"), &["Not done"]);
    assert_lacks(&project.told("coder-2.1"), "Not done");
    assert_has(&project.told("captain.2"), &["with all tasks done", "src/b.py:bad"]);
    assert_eq!(project.read("src/b.py"), "good");
}

#[test]
fn a_bad_graph_is_refused_with_its_place_and_starts_no_one() {
    let project = crew("'qa', 'coder', 'reviewer'", "");
    let (qa, after_qa) = ("id: t, agent: qa, prompt: go", &*format!("{ONE}, after: [t]"));
    let graphs: [(&[&str], &str); 12] = [
        (&[&format!("{ONE}, after: [two]"), &format!("{TWO}, after: [one]")], "cycle"),
        (&[&format!("{ONE}, after: [one]")], "cycle"),
        (&[qa, &format!("{ONE}, after: [nil]")], "tasks[1].after"),
        (&[ONE, ONE], "tasks[1].id"),
        (&["id: x, agent: captain, prompt: go"], "tasks[0].agent"),
        (&["id: x, agent: coder, prompt: go, scope: [docs]"], "tasks[0].scope"),
        (&[&format!("{ONE}, verify: easy")], "tasks[0].verify"),
        (&[&format!("{ONE}, context: [../x]")], "tasks[0].context"),
        (&[ONE, "id: x, agent: coder, prompt: go"], "may both write `src/a.py`"),
        (&[ONE], "skips the red gate"),
        (&[qa, after_qa], "skips the verdict gate"),
        (&["id: [x"], "not YAML or JSON"),
    ];
    for four in graphs.chunks(4) {
        let script = four.iter().fold(Script::new(), |script, (tasks, _)| script.plans(tasks));
        assert_stops(&project.run(&script), 1, &["captain: it gave no valid task graph"]);
        let reasons: Vec<_> = four.iter().map(|(_, reason)| *reason).collect();
        assert_overruled(&project, &reasons);
        assert_has(&project.told("captain.1"), &reasons[..3]);
        assert_eq!(worked(&project), "");
    }
}

#[test]
fn a_task_that_fails_its_gate_fails_the_run_and_unlocks_nothing() {
    let project = crew("'coder'", "");
    let script = Script::new().plans(&[ONE, &format!("{TWO}, after: [one]")]);
    let script = script.delivers("coder", "src/a.py", "bad").replies("coder", &["STATUS:ok"; 2]);
    assert_stops(&project.run(&script), 1, &["coder-1: the verify gate failed"]);
    assert_eq!(worked(&project), "coder-1");
}
