//! Gates, choices and verdicts in flows that drive themselves.

use super::*;
use crate::support::write;

const LOOP: &str = "gate(coder >> reviewer, until = passed(reviewer), max = 2) >> a";

fn two_drafts() -> Script {
    each("a").does("coder", write("src/x", "1"), "draft one").does(
        "coder",
        write("src/x", "2"),
        "draft two",
    )
}

#[test]
fn a_gate_hands_each_pass_to_the_next_and_only_the_last_onward() {
    let project = team(LOOP, "");
    project.run(&two_drafts().replies("reviewer", &[REVISE, PASS])).assert_code(0);
    assert_eq!(worked(&project), "coder reviewer coder reviewer a");
    assert_has(&project.told("coder.2"), &["draft one", "off by one"]);
    assert_lacks(&project.told("a.1"), "off by one");
    assert_eq!(project.read("src/x"), "2");
}

#[test]
fn a_gate_that_reaches_its_max_fails_the_run() {
    let project = team(LOOP, "");
    let out = project.run(&two_drafts().replies("reviewer", &[REVISE, REVISE, PASS]));
    assert_stops(&out, 1, &["passed(reviewer) does not hold after 2 passes", "off by one"]);
    assert_eq!(worked(&project), "coder reviewer coder reviewer");
}

#[test]
fn a_reject_ends_a_gate_with_passes_to_spare() {
    let project = team(LOOP, "");
    let out = project.run(&two_drafts().replies("reviewer", &[REJECT, PASS]));
    assert_stops(&out, 1, &["wrong idea"]);
    assert_eq!(worked(&project), "coder reviewer");
}

#[test]
fn a_reject_is_not_forgotten_when_tests_are_sent_back() {
    let rest = "agents.qa = { role = 'qa', scope = ['t'] }\nagents.dev.role = 'coder'";
    let project = team("qa >> (dev | reviewer)", rest);
    let script = Script::new()
        .delivers("qa", "t", "1")
        .delivers("qa", "t", "2")
        .replies("dev", &["STATUS:rejected\nERROR:bad test", "STATUS:no_changes"])
        .replies("reviewer", &[REJECT, PASS]);
    assert_stops(&project.run(&script), 1, &["wrong idea"]);
}

#[test]
fn work_that_needs_revision_never_ships() {
    for (flow, who) in [
        ("coder >> reviewer >> a", "coder reviewer"),
        ("gate(coder >> reviewer, until = always, max = 2) >> a", "coder reviewer a"),
        ("coder >> reviewer >> choice(passed(reviewer): b, else: a)", "coder reviewer a"),
    ] {
        let project = team(flow, "");
        assert_stops(&project.run(&two_drafts().says("reviewer", REVISE)), 1, &["off by one"]);
        assert_eq!(worked(&project), who);
        assert!(!project.exists("src/x"));
    }
}

#[test]
fn an_objection_is_not_lifted_by_a_later_pass_that_skips_the_reviewer() {
    let flow = "gate(coder >> choice(when_message(matches = 'one$'): reviewer, else: b), \
                until = responded(b), max = 2) >> a";
    let out = team(flow, "").run(&two_drafts().says("reviewer", REVISE).says("b", "fine"));
    assert_stops(&out, 1, &["off by one"]);
}

#[test]
fn a_later_review_lifts_an_objection() {
    let flow = "coder >> reviewer >> choice(passed(reviewer): a, else: coder >> reviewer)";
    let project = team(flow, "");
    project.run(&two_drafts().replies("reviewer", &[REVISE, PASS])).assert_code(0);
    assert_has(&project.told("coder.2"), &["off by one"]);
    assert_eq!(project.read("src/x"), "2");
}

#[test]
fn a_choice_takes_only_its_first_true_branch() {
    let project = team("a >> choice(when_flag(x): b, when_flag(y): c, else: d)", "");
    for (flags, taken) in [(&["y", "x"][..], "b"), (&["y"], "c"), (&[], "d")] {
        let flags = flags.iter().flat_map(|flag| ["--flag", flag]);
        let out = project.scripted(&each("a b c d")).args(flags).output();
        assert_eq!(out.assert_code(0).json()["report"], format!("{taken} done"));
        assert_eq!(worked(&project), format!("a {taken}"));
        assert_has(&project.told(&format!("{taken}.1")), &["a done"]);
    }
}

#[test]
fn named_flows_and_conditions_stand_for_their_text() {
    let rest = r#"
        flows.twice = "a >> a"
        flows.draft = "gate(twice, until = ready, max = 2)"
        conditions.final = "when_message(from = a, matches = 'final')"
        conditions.ready = "all_of(final, passed(a))"
        agents.a = {}
    "#;
    let project = team("draft >> b", rest);
    project.run(&each("a a a b").says("a", "final")).assert_code(0);
    assert_eq!(worked(&project), "a a a a b");
}
