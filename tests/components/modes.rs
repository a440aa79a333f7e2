//! `required`, `fixture` and `host`, and the grants to run commands.

use super::*;
use crate::support::{listener::Listener, write};

#[test]
fn the_environment_is_seen_only_in_host_mode() {
    check(&project("host", ""), [reader("env", "PLAIN").gives("visible")]);
    for mode in ["required", "fixture"] {
        let names = ["PLAIN", "SHOP_TOKEN", "PATH", "HOME", "CAVE_HOME"];
        check(&project(mode, ""), names.map(|name| reader("env", name).fails("unset")));
    }
}

#[test]
fn commands_and_the_shell_each_need_their_grant() {
    check(
        &project("required", ""),
        [writer("command", "hello").denied("commands"), writer("shell", "true").denied("shell")],
    );
    check(
        &project("required", "commands = ['hello']"),
        [
            writer("command", "hello").gives("hello"),
            writer("command", "other").denied("commands"),
            writer("command", "hello; echo more").denied("commands"),
            writer("shell", "echo hello").denied("shell"),
        ],
    );
    check(
        &project("required", "shell = true"),
        [writer("shell", "echo hi").gives("hi"), writer("command", "hello").denied("commands")],
    );
}

#[test]
fn a_command_cannot_write_what_its_tool_cannot() {
    let project = project("required", "shell = true\nwrite = ['out/**']");
    let touch = |path| format!("mkdir -p out; touch {path} && echo touched");
    let output = check(
        &project,
        [
            writer("shell", touch("out/kept")).gives("touched"),
            writer("shell", touch("ungranted")).gives("touched"),
            reader("shell", touch("out/by-reader")).gives("touched"),
        ],
    );
    assert_eq!(output.json()["changed"], json!(["out/kept"]));
}

#[test]
fn fixture_mode_blocks_every_effect() {
    let server = Listener::saying("hello");
    let (origin, url) = (server.origin(), server.origin() + "/");
    let grants = format!("read = ['**']\nwrite = ['**']\nnet = ['{origin}']");
    let project = project("fixture", &grants).file("a", "text");
    let before = project.snapshot();
    check(
        &project,
        [
            reader("read", "a").gives("text"),
            reader("write", "b").denied(""),
            reader("http", &url).denied(""),
            writer("write", "b").denied("`fixture` mode"),
            external("http", &url).denied("`fixture` mode"),
            Attempt(write("b", "")).denied("`fixture` mode"),
        ],
    );
    assert!(project.snapshot() == before && server.seen().is_empty());

    project.write("team.toml", team("required", &grants));
    check(&project, [writer("write", "b").works(), external("http", &url).works()]);
    assert!(project.exists("b") && server.seen().len() == 1);
}

#[test]
fn fixture_mode_runs_commands_and_keeps_nothing() {
    let project = project("fixture", "shell = true\nwrite = ['**']");
    check(&project, [writer("shell", "touch b && echo touched").gives("touched")]);
    assert!(!project.exists("b"));
}

#[test]
fn fixture_texts_answer_only_for_effects_and_only_in_fixture_mode() {
    let tries = || [reader("spin", 1), writer("spin", 1), external("spin", 1)].into_iter();
    for (mode, fixture, answers) in [
        ("fixture", "'canned'", ["done", "canned", "canned"]),
        ("fixture", "{ as_write = 'wrote', as_external = 'sent' }", ["done", "wrote", "sent"]),
        ("required", "'canned'", ["done"; 3]),
    ] {
        let probes = tries().zip(answers).map(|(attempt, answer)| attempt.gives(answer));
        check(&project(mode, &format!("fixture = {fixture}")), probes);
    }
}

#[test]
fn an_agent_cannot_loosen_its_teams_mode() {
    for (teams, own) in [("required", "host"), ("fixture", "host"), ("fixture", "required")] {
        let project = project(teams, "").team(&format!("{}sandbox = '{own}'", team(teams, "")));
        let run = project.scripted(&Script::new().says("a", "finished")).args(["--trust"]);
        run.output().assert_code(2).assert_says("cannot loosen");
        assert!(project.events().is_empty());
    }
}

#[test]
fn a_stricter_agent_is_held_to_its_own_mode() {
    let (loose, print) = (team("host", "shell = true"), "echo ${PLAIN-confined}");
    let project = project("host", "shell = true");
    check(&project, [writer("shell", print).gives("visible"), writer("write", "a").works()]);

    project.write("team.toml", loose + "sandbox = 'required'");
    check(
        &project,
        [
            writer("shell", print).gives("confined"),
            writer("write", "b").denied("grant"),
            reader("env", "PLAIN").fails("unset"),
        ],
    );
}
