//! Questions between peers.

use super::*;
use crate::support::write;

/// The outcome and output of each of an assignment's tool calls.
fn results(project: &Project, assignment: &str) -> Vec<String> {
    let calls = project.events_named("tool_called").into_iter();
    let own = calls.filter(|call| call["assignment"] == assignment);
    own.map(|call| format!("{} {}", call["outcome"], call["output"]).replace('"', "")).collect()
}

#[test]
fn a_peer_sees_the_askers_unmerged_work_and_remembers_nothing() {
    let project = team("coder", "agents.coder.peers = ['p']\nagents.p = {}");
    let script = Script::new()
        .calls("coder", [write("src/x", "half-done"), ask("p", "first?"), ask("p", "second?")])
        .says("coder", "done")
        .does("p", view("src/x"), "answer one")
        .says("p", "answer two");
    project.run(&script).assert_code(0);
    assert_has(&results(&project, "p.1")[0], &["half-done"]);
    assert_eq!(results(&project, "coder.1")[1..], ["ok answer one", "ok answer two"]);
    assert_has(&project.told("p.2"), &["second?"]);
    assert_lacks(&project.told("p.2"), "first?");
}

#[test]
fn a_peer_cannot_do_in_an_answer_what_it_can_in_its_own_work() {
    let rest = "commands.make = 'echo >src/made'\nagents.a.peers = ['coder']\n\
                agents.coder.flags = ['go']\nagents.coder.tools = ['write_file', 'run_command']";
    let project = team("a >> coder", rest);
    let acts = [write("src/x", "x"), call("run_command", json!({"name": "make"})), flag("go")];
    let script = Script::new().does("a", ask("coder", "write it"), "done");
    let script = script.calls("coder", acts.clone()).says("coder", "no");
    project.run(&script.calls("coder", acts).says("coder", "done")).assert_code(0);
    assert_eq!(
        fields(&project, "tool_called", "outcome"),
        ["denied", "denied", "denied", "ok", "ok", "ok", "ok"]
    );
    assert_eq!(fields(&project, "file_changed", "assignment"), ["coder.2"; 2]);
}

#[test]
fn asking_back_a_stranger_or_a_peer_that_fails_is_a_tool_error() {
    let project = team("a >> c", "agents.a.peers = ['b']\nagents.b.peers = ['a']");
    let script = each("c")
        .calls("a", [ask("c", "you?"), ask("b", "one?"), ask("b", "two?")])
        .says("a", "done")
        .does("b", ask("a", "and you?"), "mine");
    project.run(&script).assert_code(0);
    assert_eq!(worked(&project), "a b b c");
    assert_has(&results(&project, "b.1")[0], &["error", "`a` is waiting for your answer"]);
    let heard = results(&project, "a.1");
    assert_has(&heard[0], &["denied", "`c` is not one of your peers"]);
    assert_eq!(heard[1], "ok mine");
    assert_has(&heard[2], &["error", "no answer"]);
}

#[test]
fn questions_nest_four_deep_and_no_more_even_in_one_slot() {
    let links: String = (0..5).map(|n| format!("agents.p{n}.peers = ['p{}']\n", n + 1)).collect();
    let project = team("p0", &format!("budget.parallel = 1\nagents.p5 = {{}}\n{links}"));
    let script = (0..5).fold(each("p5"), |script, n| {
        script.does(&format!("p{n}"), ask(&format!("p{}", n + 1), "and you?"), "mine")
    });
    project.run(&script).assert_code(0);
    assert_eq!(worked(&project), "p0 p1 p2 p3 p4");
    assert_has(&results(&project, "p4.1")[0], &["error", "at most 4 deep"]);
}

#[test]
fn a_scouts_citations_are_checked_against_the_askers_files() {
    let project = team("coder", "agents.coder.peers = ['scout']\nagents.scout.role = 'scout'");
    let script = Script::new()
        .calls("coder", [write("src/x.py", "1\n2\n"), ask("scout", "where?")])
        .says("coder", "done")
        .replies("scout", &["src/x.py:2 real\nsrc/x.py:3 invented"; 3]);
    project.run(&script).assert_code(0);
    assert_has(&project.told("scout.1"), &["These do not exist: src/x.py:3"]);
    let answer = &results(&project, "coder.1")[1];
    assert_has(answer, &["src/x.py:2 real", "dropped: src/x.py:3"]);
    assert_lacks(answer, "invented");
}

#[test]
fn a_leader_never_sees_a_question_and_an_answer_is_no_turn() {
    let project = led("a >> b", "agents.a.peers = ['b']");
    let script = Script::new()
        .leads(&["a", END, "b", END])
        .does("a", ask("b", "psst, a question"), "a done")
        .replies("b", &["psst, an answer", "b done"]);
    project.run(&script).assert_code(0);
    assert_overruled(&project, &["next: b"]);
    assert_has(&project.told("b.1"), &["psst"]);
    assert_lacks(&(project.told("lead.2") + &project.told("lead.3")), "psst");
}
