//! Each condition, `when`, flags and pausing.

use super::*;
use crate::support::write;

#[test]
fn each_condition_holds_when_it_should() {
    let cases = [
        ("not(not(always))", true),
        ("not(always)", false),
        ("responded(reviewer)", true),
        ("responded(d)", false),
        ("passed(a)", true),
        ("passed(reviewer)", false),
        ("after(a, reviewer)", true),
        ("after(a, d)", false),
        ("when_flag(given)", true),
        ("when_flag(own)", true),
        ("when_flag(unset)", false),
        ("when_message(from = user, kind = task, matches = '^do it$')", true),
        ("when_message(from = a, kind = report, matches = 'n[0-9]+')", true),
        ("when_message(from = reviewer, matches = 'n[0-9]+')", false),
        ("when_message(from = a, kind = ask, matches = 'why')", true),
        ("when_message(from = peer, kind = answer)", true),
        ("when_message(from = a, kind = flag)", true),
        ("when_message(kind = dispatch)", false),
        ("all_of(passed(a), when_flag(own))", true),
        ("all_of(passed(a), when_flag(unset))", false),
        ("any_of(when_flag(unset), passed(a))", true),
        ("any_of(when_flag(unset), passed(d))", false),
    ];
    let choices = cases.map(|(condition, _)| format!("choice({condition}: b, else: c)"));
    let flow = format!("a >> reviewer >> {} >> d >> reviewer", choices.join(" >> "));
    let project = team(&flow, "agents.a.flags = ['own']\nagents.a.peers = ['peer']\n[agents.peer]");
    let script = each(&format!("{}peer d", "b c ".repeat(cases.len())))
        .calls("a", [flag("own"), ask("peer", "why?")])
        .says("a", "n42")
        .replies("reviewer", &[REVISE, PASS]);
    project.scripted(&script).args(["--flag", "given"]).output().assert_code(0);
    let worked = worked(&project);
    let held = worked.split(' ').filter(|name| ["b", "c"].contains(name)).map(|name| name == "b");
    assert_eq!(Vec::from_iter(cases.iter().map(|case| case.0).zip(held)), cases);
}

#[test]
fn an_agent_waits_for_its_when() {
    let project = team("a | b", "agents.a.when = 'passed(b)'");
    project.run(&each("a b")).assert_code(0);
    assert_eq!(worked(&project), "b a");
    assert_eq!(peak(&project, "assignment_started", "assignment_ended"), 1);
}

#[test]
fn a_plugin_is_asked_after_each_pass_and_its_crash_fails_the_run() {
    let project =
        team("gate(a, until = plugin('brevity.wasm'), max = 3) >> b", "").guest("brevity");
    project.run(&each("b").replies("a", &["one two three four", "one two"])).assert_code(0);
    assert_eq!(worked(&project), "a a b");
    assert_stops(&project.run(&each("b").says("a", "crash")), 1, &["the condition `brevity.wasm`"]);
    assert_eq!(worked(&project), "a");
}

#[test]
fn a_run_that_waits_for_a_flag_pauses_and_applies_nothing() {
    let script = || each("a").does("coder", write("src/x", "x"), "done");
    let when = "agents.a.when = 'when_flag(go)'";
    for (project, script) in [
        (team("coder >> a", when), script()),
        (team("coder >> choice(when_flag(go): a)", ""), script()),
        (led("coder >> a", when), script().leads(&["coder", "a", END])),
    ] {
        assert_stops(&project.run(&script), 4, &["--flag go"]);
        assert!(worked(&project) == "coder" && !project.exists("src/x"));
        project.scripted(&script).args(["--flag", "go"]).output().assert_code(0);
        assert!(worked(&project) == "coder a" && project.exists("src/x"));
    }
}

#[test]
fn an_agent_sets_only_the_flags_that_it_lists() {
    let rest = "agents.a.flags = ['go']\nagents.b.when = 'when_flag(go)'\n\
                agents.c.when = 'when_flag(ship)'";
    let project = team("a >> b >> c", rest);
    let out = project.run(&each("b c").calls("a", [flag("go"), flag("ship")]).says("a", "done"));
    assert_stops(&out, 4, &["--flag ship"]);
    assert_eq!((&*worked(&project), &out.json()["agents"]["a"]["denied"]), ("a b", &json!(1)));
}

#[test]
fn the_flag_of_an_agent_that_failed_does_not_count_and_a_failure_is_no_pause() {
    let project = team("a | b", "agents.a.flags = ['go']\nagents.b.when = 'when_flag(go)'");
    project.run(&each("b").does("a", flag("go"), "done")).assert_code(0);
    assert_stops(&project.run(&each("b").calls("a", [flag("go")]).fails("a")), 1, &["no answer"]);
    assert_eq!(worked(&project), "a");
}

#[test]
fn a_stale_flag_does_not_count() {
    let flow = "gate(a, until = when_message(matches = 'final'), max = 2) \
                >> choice(when_flag(go): b, else: c)";
    let project = team(flow, "agents.a.flags = ['go']");
    project.run(&each("b c").does("a", flag("go"), "final")).assert_code(0);
    assert_eq!(worked(&project), "a b");
    project.run(&each("b c").does("a", flag("go"), "draft").says("a", "final")).assert_code(0);
    assert_eq!(worked(&project), "a a c");
}

#[test]
fn a_flow_that_cannot_go_on_says_what_it_waits_for() {
    let project = team("a >> b", "agents.b.when = \"when_message(from = a, matches = 'yes')\"");
    assert_stops(&project.run(&each("a b")), 1, &["cannot go on", "`b` waits for", "yes"]);
}
