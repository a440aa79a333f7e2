//! Ways in which other team runners have let a leader break the order.

use super::*;
use crate::support::write;

#[test]
fn a_leader_that_ends_at_once_is_no_success() {
    let project = led("a >> b", "");
    let out = project.run(&each("a b").leads(&[END; 4]));
    assert_stops(&out, 1, &["the flow is not complete; next: a"]);
    assert_eq!(worked(&project), "");
}

#[test]
fn an_agent_that_crashed_does_not_unlock_its_successor() {
    let project = led("a >> b", "");
    let out = project.run(&each("b").leads(&["a", "b", END, "b", END]));
    assert_stops(&out, 1, &["not passed: a", "0 replies for `a`"]);
    assert_eq!(worked(&project), "a");
}

#[test]
fn a_second_change_does_not_ship_unreviewed() {
    let project = led("coder >> reviewer >> a", "");
    let script = each("a")
        .leads(&["coder", "reviewer", "coder", "a", END, "reviewer", "a", END])
        .does("coder", write("src/x", "first\n"), "done")
        .does("coder", write("src/x", "second\n"), "done")
        .replies("reviewer", &[PASS, PASS]);
    project.run(&script).assert_code(0);
    assert_overruled(&project, &["not the turn of `a`; next: reviewer", "not complete"]);
    assert_eq!(worked(&project), "coder reviewer coder reviewer a");
    assert_has(&project.told("reviewer.2"), &["+second"]);
}

#[test]
fn an_agent_named_twice_does_not_let_a_step_be_skipped() {
    let project = led("seq(a, b, a, c)", "");
    let script = each("a a a b c").leads(&["a", "c", "a", "c", "b", "c", "a", "c", END]);
    project.run(&script).assert_code(0);
    assert_overruled(&project, &["`c`; next: b", "`c`; next: b", "`c`; next: a"]);
    assert_eq!(worked(&project), "a a b a c");
}

#[test]
fn a_leaders_path_pastes_only_staged_files() {
    let project = led("a", "team.hide = ['hidden']").file(".gitignore", ".env\n");
    let outside = project.outside("private");
    std::fs::write(&outside, "the-secret").unwrap();
    project.sh("echo staged-words >notes; ln -s ../private link; cp ../private hidden");
    project.sh("cp hidden .env; git init -q; cp hidden .git/note");
    let show = |path: &str| json!({"to": "a", "prompt": "read it", "path": path}).to_string();
    for paths in
        [[outside.to_str().unwrap(), "../private", "link"], ["hidden", ".env", ".git/note"]]
    {
        let script = paths.iter().fold(each("a"), |script, path| script.says("lead", &show(path)));
        project.run(&script.leads(&[&show("notes"), END])).assert_code(0);
        assert_overruled(&project, &paths);
        assert_has(&project.told("a.1"), &["staged-words"]);
        assert_lacks(&json!(project.events()).to_string(), "the-secret");
    }
}

#[test]
fn one_agent_named_twice_in_a_parallel_dispatch_loses_no_reply() {
    let project = led("a | b", "");
    let twice = r#"[{"to":"b","prompt":"0"}, {"to":"a","prompt":"1"}, {"to":"a","prompt":"2"}]"#;
    project.run(&each("a b").leads(&[twice, "a", "b", END])).assert_code(0);
    assert_overruled(&project, &["`a` is named twice"]);
    assert_eq!(fields(&project, "message", "text"), ["go", "go"]);
}

#[test]
fn gates_choices_and_custom_conditions_bind_a_leader() {
    let flow = "gate(a, until = plugin(\"brevity.wasm\"), max = 3) \
                >> choice(when_message(from = a, matches = 'left'): b, else: c)";
    let project = led(flow, "").guest("brevity");
    let script = each("b c")
        .replies("a", &["one two three four", "go left"])
        .leads(&["a", "b", END, "a", "c", "b", END]);
    project.run(&script).assert_code(0);
    assert_overruled(&project, &["`b`; next: a", "not complete", "`c`; next: b"]);
    assert_eq!(worked(&project), "a a b");
}
