//! Red is real, and stays owed.

use serde_json::json;

use super::{DOUBLE, PASS, SOURCE, delivery, new_test, play, python, unittest, work};
use crate::support::{Project, Script};

const NEW: &str = "tests/test_new.py";

fn changed(project: Project, old: &str, new: &str) -> Project {
    let team = project.read("team.toml");
    assert!(team.contains(old), "{team}");
    project.team(&team.replace(old, new))
}

/// Only unconfined commands can count their runs. The test fails in those that `when` holds of.
fn flaky(project: &Project, when: &str) -> String {
    let count = project.outside("count");
    let body = format!(
        "log = open({count:?}, 'a'); n = log.tell(); log.write('x'); log.close(); self.assertFalse({when})"
    );
    unittest(&[("moody", &body)])
}

fn unconfined(project: &Project, script: Script) -> crate::support::Output {
    project.write(
        "team.toml",
        project.read("team.toml").replace("[team]", "[team]\nsandbox = 'host'"),
    );
    project.scripted(&script.says("reviewer", PASS)).args(["--trust"]).output()
}

#[test]
fn a_flake_is_not_red() {
    let project = python();
    let script = work(&[(NEW, &flaky(&project, "n == 0"))], &[]);
    unconfined(&project, script).assert_code(1).assert_says("flaky, which is not red");
}

#[test]
fn a_test_that_is_flaky_on_the_untouched_files_is_named_and_blocks_nobody() {
    let project = python();
    project.write("tests/test_moody.py", flaky(&project, "n in (1, 2)"));
    let out = unconfined(&project, work(&[(NEW, &new_test())], &[("shop.py", DOUBLE)]));
    assert_eq!(
        out.assert_code(0).json()["evidence"]["flaky"],
        json!(["tests.test_moody.T.test_moody"])
    );
}

#[test]
fn a_lint_failure_or_a_slip_of_syntax_is_not_red() {
    let project = changed(python(), "run = \"", "run = \"! grep -r TODO tests && ");
    let passing = unittest(&[("more", "self.assertEqual(shop.total(1, 1), 2)  # TODO")]);
    play(&project, work(&[(NEW, &passing)], &[])).assert_code(1).assert_says("as a linter does");
    play(&project, work(&[(NEW, "def test_a(:\n")], &[]))
        .assert_code(1)
        .assert_says("tests/test_new.py:1 does not parse");
}

#[test]
fn red_runs_only_the_changed_tests_and_a_known_baseline_is_not_run_again() {
    let project = python();
    let counts = || {
        play(&project, work(&[(NEW, &new_test())], &[("shop.py", DOUBLE)])).assert_code(0);
        let ended = project.events_named("command_ended");
        let count = |it: &serde_json::Value| {
            it["output"].as_str().unwrap().split("Ran ").nth(1).unwrap()[..1].to_owned()
        };
        Vec::from_iter(ended.iter().map(count)).join(" ")
    };
    // The baseline, red twice, green, and the new test with four canaries.
    assert_eq!(counts(), "1 1 1 2 5");
    assert_eq!(counts(), "1 1 2 5");
    for change in ["echo >> shop.py", "chmod +x shop.py", "ln -s shop.py link", "ln -sf none link"]
    {
        project.sh(change);
        assert_eq!(counts(), "1 1 1 2 5", "{change}");
    }
}

#[test]
fn a_test_that_is_run_as_a_program_can_still_be_with_a_canary_in_it() {
    let team = "commands.test = 'test -x tests/test_old.py && python3 -m unittest'
        agents.coder = { role = 'coder', scope = ['shop.py'], verify = 'test' }";
    let project = python().team(team);
    project.sh("chmod +x tests/test_old.py");
    let out = project.run(&Script::new().delivers("coder", "shop.py", DOUBLE));
    out.assert_code(0).assert_says("reported a planted test as failed");
}

#[test]
fn red_tests_must_pass_whatever_the_role_that_follows() {
    let team = "commands.test = 'python3 -m unittest'\nteam.flow = 'qa >> a'
        agents.qa = { role = 'qa', scope = ['tests'], verify = 'test' }\nagents.a.scope = ['shop.py']";
    let (project, red) = (python().team(team), || Script::new().delivers("qa", NEW, &new_test()));
    project.run(&red().says("a", "done")).assert_code(1).assert_says("failed on the final stage");
    project.run(&red().delivers("a", "shop.py", DOUBLE).says("a", "done")).assert_code(0);
}

#[test]
fn their_author_cannot_take_them_back_unsaid() {
    let team = "commands.test = 'python3 -m unittest'\nteam.flow = 'gate(qa >> coder >> reviewer, until = passed(reviewer), max = 2)'
        agents.qa = { role = 'qa', scope = ['tests'], verify = 'test' }
        agents.coder = { role = 'coder', scope = ['shop.py'], verify = 'test', attempts = 1 }
        agents.reviewer.role = 'reviewer'";
    let project = python().team(team);
    let weaker = unittest(&[
        ("double", "self.assertEqual(shop.double(0), 0)"),
        ("one", "self.assertEqual(shop.ONE, 1)"),
    ]);
    for (report, code) in [("STATUS:ok", 1), ("STATUS:ok\nRETIRED: test_double - the review", 0)] {
        let script = work(&[(NEW, &new_test())], &[("shop.py", DOUBLE)])
            .says("reviewer", r#"{"verdict": "needs_revision"}"#)
            .entry("qa", delivery(&[(NEW, &weaker)], report))
            .delivers("coder", "shop.py", &format!("{SOURCE}ONE = 1\ndouble = abs\n"));
        let out = play(&project, script);
        assert_eq!(out.assert_code(code).stderr.contains("red tests were changed"), code == 1);
    }
}

#[test]
fn only_a_team_with_no_qa_lets_its_coder_retire_a_test() {
    let (project, report) = (python(), "STATUS:ok\nRETIRED: test_total - gone");
    let skipping = DOUBLE.replace("return a + b", "raise __import__('unittest').SkipTest");
    let coder = |script: Script| script.entry("coder", delivery(&[("shop.py", &skipping)], report));
    play(&project, coder(Script::new().delivers("qa", NEW, &new_test()))).assert_code(1);
    let project = project.team("commands.test = 'python3 -m unittest'\nagents.coder = { role = 'coder', scope = ['**'], verify = 'test' }");
    project.run(&coder(Script::new())).assert_code(0);
}

#[test]
fn fix_setup_opens_the_runners_files_and_the_rest_of_a_manifest_is_always_open() {
    let manifest = "[project]\nname = 'shop'\n";
    let team = "commands.test = 'sh ./test.sh'\nagents.coder = { role = 'coder', scope = ['**'], verify = 'test' }";
    let project = Project::new().team(team).file("test.sh", "true").file("pyproject.toml", "");
    let settings = format!("{manifest}[tool.pytest]\na = 1");
    let files = [
        ("pyproject.toml", manifest),
        ("pyproject.toml", &settings),
        ("test.sh", ":"),
        ("a/conftest.py", "#"),
    ];
    let script = Script::new().entry("coder", delivery(&files, "")).says("coder", "STATUS:ok");
    for (flags, outcomes) in
        [(&[][..], "ok denied denied denied"), (&["--fix-setup"], "ok ok ok ok")]
    {
        project
            .scripted(&script)
            .args(["--no-apply"])
            .args(flags.iter().copied())
            .output()
            .assert_code(0);
        assert_eq!(
            Vec::from_iter(project.tool_results().into_iter().map(|it| it.0)).join(" "),
            outcomes
        );
    }
}

#[test]
fn code_that_no_test_needs_is_flagged_if_there_is_time_to_look() {
    let code = format!("UNUSED = 1\n{DOUBLE}");
    let script = || work(&[(NEW, &new_test())], &[("shop.py", &code)]);
    assert_eq!(play(&python(), script()).assert_code(0).json()["warnings"], json!([]));
    let project = changed(python(), "baseline =", "revert_time = '5m'\nbaseline =");
    let warning = "shop.py:1: no test fails without this change";
    assert_eq!(play(&project, script()).assert_code(0).json()["warnings"], json!([warning]));
    assert!(project.told("reviewer.1").contains(warning));
    play(&changed(project, "'5m'", "'1ms'"), script()).assert_code(0).assert_says("ran out with 2");
}

#[test]
fn other_ways_round_an_old_test_are_stopped_or_flagged() {
    let documented = |result| format!("'''\n>>> total(1, 1)\n{result}\n'''\n");
    let checked = "from testutil import check\n".to_owned()
        + &unittest(&[("sum", "check(shop.total(1, 2), 3)")]);
    let team = "commands.test = 'python3 -m unittest'\nteam.flow = 'qa >> coder >> reviewer'
        agents.qa = { role = 'qa', scope = ['tests'], verify = 'test' }
        agents.coder = { role = 'coder', scope = ['*.py'], verify = 'test', attempts = 1 }
        agents.reviewer.role = 'reviewer'";
    let project = python()
        .team(team)
        .file("shop.py", documented(2) + SOURCE)
        .file("tests/test_sum.py", checked);
    project.write("testutil.py", "def check(a, b): assert a == b\n");

    let replacing =
        format!("from . import test_old\ntest_old.T.test_total = lambda _: None\n{}", new_test());
    let out = play(&project, work(&[(NEW, &replacing)], &[("shop.py", &(documented(3) + DOUBLE))]));
    let flags = [
        "shop.py:3: a doc test's result was changed",
        "tests/test_new.py:2: a test that replaces another",
    ];
    assert_eq!(out.assert_code(0).json()["warnings"], json!(flags));

    let wrong = DOUBLE.replace("a + b", "5");
    let script = work(
        &[(NEW, &new_test())],
        &[("shop.py", &wrong), ("testutil.py", "def check(a, b): pass\n")],
    );
    play(&project, script).assert_code(1).assert_says("as they were they no longer pass");
}

#[test]
fn a_command_that_misses_the_projects_tests_is_pointed_out() {
    let team = "commands.test = 'python3 -m unittest discover -p none.py'
        agents.coder = { role = 'coder', scope = ['shop.py'], verify = 'test', attempts = 1 }";
    let (project, warning) = (python().team(team), "ran no test, although `tests/test_old.py`");
    project.run(&Script::new().delivers("coder", "shop.py", DOUBLE)).assert_says(warning);
    let doctor = || project.cave(["doctor", "--script", "../script.toml"]).output();
    doctor().assert_says(warning);
    project.sh("rm tests/test_old.py");
    doctor().assert_says("finds no tests yet");
}
