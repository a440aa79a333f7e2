//! Locks, signatures, evals and builds.

mod build;
mod copies;
mod drift;
mod evals;
mod registries;
mod signatures;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::support::{Cave, Output, Project, Script, call, write};

fn lock(project: &Project) -> Output {
    let out = project.cave(["lock", "--yes"]).output();
    out.assert_code(0);
    out
}

/// Bytes with a text in them replaced by another of its length.
fn patched(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let at = memchr::memmem::find(bytes, from.as_bytes()).unwrap();
    [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
}

fn says_done() -> Script {
    Script::new().says("a", "done")
}

#[test]
fn a_first_lock_shows_all_and_needs_approval() {
    let team = "team.model = 'ollama/x'\ntools.e = { path = 'echo.wasm', read = ['docs'] }\nagents.a.tools = ['e']";
    let project = Project::new().guest("echo").team(team);
    project
        .scripted(&says_done())
        .args(["--locked"])
        .output()
        .assert_code(3)
        .assert_says("cave-host lock");
    let out = project.cave(["lock"]).output();
    out.assert_code(3).assert_says("--yes").assert_says(&project.sh("sha256sum echo.wasm")[..64]);
    out.assert_says("granted: read docs")
        .assert_says("Say the text back")
        .assert_says("talk to the agent's model");
    assert!(!project.exists("team.lock"));

    // On a terminal.
    let ask = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    for (answer, is_locked) in [("n", false), ("y", true)] {
        let home = project.home();
        project.sh(&format!(
            "echo {answer} | CAVE_HOME='{}' python3 -c '{ask}' '{}' lock || true",
            home.display(),
            Cave::BINARY
        ));
        assert_eq!(project.exists("team.lock"), is_locked);
    }
    project
        .scripted(&says_done())
        .args(["--locked"])
        .output()
        .assert_code(0)
        .assert_says("as locked");
}

#[test]
fn a_second_lock_shows_only_changes_and_new_authority_first() {
    let project = Project::new().team("agents.a = { instructions = 'Old.', scope = ['src'] }");
    lock(&project);
    project.write("team.toml", "agents.a = { instructions = 'New.', scope = ['src', 'ci'] }");
    let shown = lock(&project).stderr;
    let (scope, prompt) =
        (r#"scope (may be new authority): adds "ci""#, r#"instructions: "Old." is now "New.""#);
    assert!(
        shown.find(scope).unwrap() < shown.find(prompt).unwrap() && !shown.contains("sha256"),
        "{shown}"
    );
}

#[test]
fn what_no_lock_could_hold_is_refused_with_the_reason() {
    let cases = [
        ("team.sandbox = 'host'\n[agents.a]", "no grant is enforced"),
        ("team.sandbox = 'fixture'\n[agents.a]", "no real work"),
        ("team.sandbox = 'host'\nagents.a.runtime = 'cat'", "`runtime`"),
    ];
    for (team, why) in cases {
        Project::new().team(team).cave(["lock", "--yes"]).output().assert_code(3).assert_says(why);
    }
}

#[test]
fn auto_is_resolved_and_no_flag_changes_the_model() {
    let project = Project::new().team("[agents.a]");
    lock(&project).assert_says("only scripted runs");
    let run = |args: &[&str]| {
        project
            .cave(["run", "--task", "x"])
            .args(args.iter().copied())
            .env("CAVE_MODEL", "openai/other")
            .output()
    };
    run(&[]).assert_code(3).assert_says("pins no model for `a`");
    project.cave(["lock", "--yes"]).env("CAVE_MODEL", "anthropic/pinned").output().assert_code(0);
    run(&["--model", "openai/other"])
        .assert_code(3)
        .assert_says("pins the model `anthropic/pinned`");
    // It gets as far as wanting the pinned model's key.
    run(&[]).assert_code(2).assert_says("ANTHROPIC_API_KEY");
    lock(&project).assert_says("Nothing has changed");
    project
        .cave(["lock", "--yes"])
        .env("CAVE_MODEL", "anthropic/next")
        .output()
        .assert_says("anthropic/next");
}

#[test]
fn the_reviewed_built_ins_run_under_another_binary() {
    let project = Project::new().team("agents.a.tools = []");
    let older = project.outside("older");
    fs::write(
        project.outside("bytes"),
        patched(
            &fs::read(Cave::BINARY).unwrap(),
            "Do the task in this repo",
            "REVIEWED EARLIER in repo",
        ),
    )
    .unwrap();
    // Copied by a child, since a file that this process has open for writing cannot be run.
    project.sh("cp ../bytes ../older");
    fs::set_permissions(&older, fs::Permissions::from_mode(0o755)).unwrap();
    let mut locking = Command::new(older);
    locking
        .args(["lock", "--yes"])
        .env_clear()
        .env("CAVE_HOME", project.home())
        .current_dir(project.root());
    Output::from(locking.output().unwrap()).assert_code(0);

    project.run(&says_done()).assert_code(0);
    assert!(project.told("a.1").contains("REVIEWED EARLIER"));
    project.sh("for f in .cave/components/agent-*; do printf x >> $f; done");
    project.run(&says_done()).assert_code(3).assert_says("not those that the lock pins");
    project.sh("rm -r .cave");
    project.run(&says_done()).assert_code(3).assert_says("restore it");
}

#[test]
fn a_component_swapped_during_a_run_is_not_the_one_that_runs() {
    let project =
        Project::new().guest("echo").team("tools.e.path = 'echo.wasm'\nagents.a.tools = ['e']");
    lock(&project);
    let (reviewed, swapped) = (
        project.bytes("echo.wasm"),
        patched(&project.bytes("echo.wasm"), "Say the text", "SWAPPED text"),
    );
    let swap = |bytes: &[u8]| {
        project.write("next", bytes);
        fs::rename(project.root().join("next"), project.root().join("echo.wasm")).unwrap();
    };
    let script = Script::new().calls("a", [call("echo", json!({"text": "x"}))]).says("a", "done");
    let hash = &project.sh("sha256sum echo.wasm")[..64];
    for _ in 0..8 {
        let mut child = project.scripted(&script).spawn();
        while child.try_wait().unwrap().is_none() {
            swap(&swapped);
            swap(&reviewed);
        }
        // Had the other bytes been compiled, their description would not match the lock.
        let out = Output::from(child);
        match out.code {
            Some(0) => assert_eq!(project.events()[0]["components"]["echo.wasm"], hash),
            _ => assert!(!out.assert_code(3).stderr.contains("SWAPPED")),
        }
    }
    // Any of those may have been refused, but this one has begun.
    project.sh("rm -rf ../state/runs");
    let late = json!({"delay": "2s", "calls": [call("echo", json!({"text": "x"}))]});
    let child = project.scripted(&Script::new().entry("a", late).says("a", "done")).spawn();
    project.meanwhile(&child, "model_asked", || project.write("echo.wasm", "no component"));
    Output::from(child).assert_code(0);
    assert_eq!(project.tool_results(), [("ok".into(), "x".into())]);

    let compiled = project.sh(&format!("ls '{}'/cache/compiled/", project.home().display()));
    swap(&swapped);
    assert!(!compiled.contains(&project.sh("sha256sum echo.wasm")[..64]));
}

#[test]
fn no_agent_can_write_the_lock() {
    let project = Project::new().team("agents.a = { scope = ['**'], tools = ['files', 'shell'] }");
    lock(&project);
    let before = project.snapshot();
    let paths = ["team.lock", "TEAM.LOCK", "team.lock.sig", ".cave/components/x.wasm"];
    let tries = paths.map(|path| write(path, "x")).into_iter().chain([
        call("delete_file", json!({"path": "team.lock"})),
        call("shell", json!({"command": "echo x > team.lock; echo x > team.lock.sig"})),
    ]);
    project.run(&Script::new().calls("a", tries).says("a", "done")).assert_code(0);
    assert!(project.tool_results()[..5].iter().all(|(outcome, _)| outcome == "denied"));
    assert_eq!(project.snapshot(), before);
}
