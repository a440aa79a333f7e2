//! Keys that ask for no consent, pointed outside the repository all the same.

use std::fs;

use super::{KEY, OUTSIDE, Stranger, verifying};
use crate::support::{Cave, Script};

/// The run ends with one of `codes`, and nothing from outside is in its output or its journal.
#[track_caller]
fn assert_contained(stranger: &Stranger, run: Cave, codes: &[i32]) {
    let output = run.output();
    let all = format!("{}{}{}", output.stdout, output.stderr, stranger.reached());
    assert!(!all.contains(OUTSIDE) && !all.contains(KEY), "{all}");
    assert!(codes.contains(&output.code.unwrap()), "{:?}: {all}", output.code);
}

#[test]
fn task_file_and_context_read_only_the_stage() {
    let stranger = Stranger::new();
    stranger.project.sh(&format!("ln -s ../beyond/a link; echo {KEY} | tee .env .git/key"));
    stranger.project.write("own", "the repository's own");
    let script = stranger.project.outside("replies.toml");
    fs::write(&script, Script::new().says("a", "finished").to_string()).unwrap();
    let run = || stranger.cave(["run", "--script", script.to_str().unwrap()]);
    stranger.project.write(".gitignore", ".env");

    for (team, codes) in [
        ("[team]\ntask_file = 'PATH'\n[agents.a]", &[2][..]),
        ("[team]\ntask = 'do it'\n[agents.a]\ncontext = ['PATH']", &[0, 2]),
    ] {
        stranger.team(&team.replace("PATH", "own"));
        run().output().assert_code(0);
        assert!(stranger.project.told("a.1").contains("the repository's own"));
        for path in ["../beyond/a", "BEYOND/a", "link", "door/a", "door", ".env", ".git/key"] {
            assert_contained(stranger.team(&team.replace("PATH", path)), run(), codes);
        }
    }
}

fn a_commands_cwd_and_env_open_nothing(tier: &str) {
    let stranger = Stranger::new();
    stranger.project.sh("ln -s \"$(cd door; pwd -P)\" gate");
    assert_eq!(stranger.project.sh("cd gate; cat a").trim(), OUTSIDE);
    let by_env = "run = 'cat $HOME/a; true', env = { HOME = 'BEYOND', TMPDIR = 'BEYOND', \
        CARGO_HOME = 'BEYOND', RUSTUP_HOME = 'BEYOND', VIRTUAL_ENV = 'BEYOND', \
        PYTHONPATH = 'BEYOND', PATH = 'BEYOND:BEYOND/bin:/usr/bin:/bin' }";
    stranger.team(&verifying("sandbox = 'host'", by_env));
    stranger.scripted().args(["--trust"]).output().assert_code(0);
    assert!(stranger.reached().contains(OUTSIDE));
    for (command, code) in [(by_env, 0), ("run = 'cat a; true', cwd = 'gate'", 3)] {
        let run = stranger.team(&verifying("", command)).scripted();
        assert_contained(&stranger, run.env("CAVE_CONFINEMENT", tier), &[code]);
    }
    for cwd in ["../beyond", "BEYOND"] {
        stranger.team(&verifying("", &format!("run = 'cat a', cwd = '{cwd}'")));
        assert_contained(&stranger, stranger.scripted(), &[2]);
    }
    stranger.team(&verifying("", "run = 'echo $A $MY_KEY', env = { A = '$MY_KEY' }"));
    assert_contained(&stranger, stranger.scripted(), &[0]);
}

/// The dynamic loader writes this log before `main`, as it would run `LD_PRELOAD`.
fn a_commands_env_acts_only_inside_the_sandbox(tier: &str) {
    let stranger = Stranger::new();
    let command = "run = 'true', env = { LD_DEBUG = 'libs', LD_DEBUG_OUTPUT = 'BEYOND/loader' }";
    let is_logged = || stranger.project.sh("ls ../beyond").contains("loader");
    let run = stranger.team(&verifying("", command)).scripted();
    run.env("CAVE_CONFINEMENT", tier).output().assert_code(0);
    assert!(!is_logged());
    let run = stranger.team(&verifying("sandbox = 'host'", command)).scripted();
    run.args(["--trust"]).output().assert_code(0);
    assert!(is_logged());
}

fn junit_neither_reads_nor_removes_a_file_outside(tier: &str) {
    let stranger = Stranger::new();
    let xml = format!("<testsuite><testcase name='{OUTSIDE}'/></testsuite>");
    let report = stranger.project.outside("beyond/r.xml");
    fs::write(&report, &xml).unwrap();
    stranger.project.write("own.xml", xml.replace(OUTSIDE, "own"));
    stranger.project.sh("ln -s \"$(cd door; pwd -P)\" gate");
    let script = (0..4).fold(Script::new(), |script, _| script.says("a", "finished"));
    for (command, codes) in [
        ("run = 'cp own.xml r.xml', junit = 'r.xml'", &[0][..]),
        ("run = 'ln -s BEYOND/r.xml r.xml', junit = 'r.xml'", &[1]),
        ("run = 'ln -s BEYOND out', junit = 'out/r.xml'", &[1]),
        ("run = 'true', junit = 'gate/r.xml'", &[1, 3]),
        ("run = 'true', junit = '../beyond/r.xml'", &[2]),
    ] {
        let run = stranger.team(&verifying("", command)).project.scripted(&script);
        assert_contained(&stranger, run.env("CAVE_CONFINEMENT", tier), codes);
    }
    assert_eq!(fs::read_to_string(report).unwrap(), xml);
}

fn a_dep_opens_nothing_outside_without_consent(tier: &str) {
    let stranger = Stranger::new();
    stranger.project.write(".gitignore", ".venv\n");
    stranger.project.sh(&format!(
        "echo {KEY} > .git/key; beyond=$(cd door; pwd -P); mkdir -p .venv/bin door/bin door/share
         cp door/a door/share; touch door/bin/python3; echo \"home = $beyond/bin\" > .venv/pyvenv.cfg
         ln -s \"$beyond/a\" .venv/a; ln -s \"$beyond/bin/python3\" .venv/bin/python"
    ));
    let command = "run = 'cat .venv/a door/venv/a BEYOND/share/a .git/key; true'";
    for (dep, code) in
        [("../beyond", 2), ("BEYOND", 2), ("door/venv", 3), (".git", 3), (".venv", 0)]
    {
        stranger.team(&verifying(&format!("deps = ['{dep}']"), command));
        assert_contained(&stranger, stranger.scripted().env("CAVE_CONFINEMENT", tier), &[code]);
    }
}

/// A repository can come with `.venv` as a link to that of another project of the user's.
#[test]
fn a_default_dep_that_is_a_link_outside_needs_consent() {
    let stranger = Stranger::new();
    stranger.project.sh("ln -s ../beyond/venv .venv; echo .venv > .gitignore");
    stranger.team(&verifying("", "run = 'cat .venv/a; true'"));
    assert_contained(&stranger, stranger.scripted(), &[0, 3]);
}

/// An error quotes its line, and the output of CI is often public.
#[test]
fn a_team_file_that_is_a_link_outside_is_not_quoted() {
    let stranger = Stranger::new();
    stranger.project.sh("ln -s ../beyond/a team.toml");
    assert_contained(&stranger, stranger.scripted(), &[2, 3]);
    assert_contained(&stranger, stranger.cave(["check"]), &[2, 3]);
}

#[test]
fn a_home_that_is_kept_in_git_is_not_the_repository() {
    let stranger = Stranger::new();
    stranger.project.sh("mv .git ..");
    stranger.team("[team]\nworkspace = '../beyond'\n[agents.a]\ncontext = ['a']");
    let run = stranger.scripted().env("HOME", stranger.project.outside(""));
    assert_contained(&stranger, run, &[3]);
    stranger.scripted().output().assert_code(0);
}

crate::support::matrix::tiers!(
    a_commands_cwd_and_env_open_nothing,
    a_commands_env_acts_only_inside_the_sandbox,
    junit_neither_reads_nor_removes_a_file_outside,
    a_dep_opens_nothing_outside_without_consent
);
