//! The built-in tools, and what the host does around every call.

use serde_json::{Value, json};

use crate::support::{Project, Script, call, write};

/// Makes the calls in one turn, and gives their outputs.
fn outputs(project: &Project, calls: impl IntoIterator<Item = Value>) -> Vec<String> {
    project.run(&Script::new().calls("a", calls).says("a", "done")).assert_code(0);
    project.tool_results().into_iter().map(|(_, output)| output).collect()
}

fn view(path: &str) -> Value {
    call("view_file", json!({"path": path}))
}

#[test]
fn files_are_viewed_listed_searched_and_deleted() {
    let project = Project::new()
        .team("[agents.a]\nscope = ['src']\ntools = ['files', 'grep_search']")
        .file("src/a.py", "one\r\ntwo\r\nthree\r\n")
        .file("src/old/b.txt", b"tw\xF6\n")
        .file("src/blob", "two\0");
    let calls = [
        call("view_file", json!({"path": "src/a.py", "from": 2, "to": 2})),
        call("list_dir", json!({"path": "src"})),
        call("grep_search", json!({"pattern": "^tw.$"})),
        call("grep_search", json!({"pattern": "(", "path": "src"})),
        call("delete_file", json!({"path": "src/old/b.txt"})),
        call("list_dir", json!({"path": "./src/"})),
    ];
    let outputs = outputs(&project, calls);
    assert_eq!(
        outputs[..3],
        ["2\ttwo\n", "a.py\nblob\nold/", "src/a.py:2:two\nsrc/old/b.txt:1:twö"]
    );
    assert!(outputs[3].starts_with("not a regex: unclosed group"), "{}", outputs[3]);
    assert_eq!(outputs[4..], ["ok", "a.py\nblob"]);
    assert!(!project.exists("src/old"));
}

#[test]
fn a_bad_call_goes_back_to_the_model_and_the_run_goes_on() {
    let project = Project::new().team("[agents.a]").file("x", "x");
    let calls = [
        call("view_file", json!({})),
        call("view_file", json!({"path": 1})),
        call("view_file", json!({"path": "x", "lines": 1})),
        call("view_fil", json!({"path": "x"})),
        write("x", "y"),
        view("/etc/passwd"),
        view("."),
    ];
    let reasons = [
        "bad input: \"path\" is a required property",
        "bad input: `path` is not of type \"string\"",
        "'lines' was unexpected",
        "did you mean `view_file`?",
        "you have no tool `write_file`",
        "is absolute",
        "is a folder",
    ];
    let outputs = outputs(&project, calls);
    assert_eq!(outputs.len(), reasons.len());
    for (output, reason) in outputs.iter().zip(reasons) {
        assert!(output.contains(reason), "{output}");
    }
}

#[test]
fn calls_run_in_order_each_in_a_fresh_instance() {
    let team = "tools.echo = { path = 'echo.wasm', allow_repeat = true }\n\
        agents.a = { scope = ['x'], tools = ['files', 'echo'] }";
    let project = Project::new().team(team).guest("echo").file("x", "old");
    let echoes = (0..30).map(|n| call("echo", json!({"text": n.to_string()})));
    let counts = std::iter::repeat_n(call("count_calls", json!({})), 4);
    let calls = [view("x"), write("x", "new"), view("x")].into_iter().chain(counts).chain(echoes);
    let outputs = outputs(&project, calls);
    assert_eq!(outputs[..7], ["1\told\n", "ok", "1\tnew\n", "1", "1", "1", "1"]);
    assert_eq!(outputs[7..], (0..30).map(|n| n.to_string()).collect::<Vec<_>>());
}

#[test]
fn the_third_identical_call_is_refused_until_something_changes() {
    let project = Project::new().team("agents.a.scope = ['x']").file("x", "old");
    let outputs =
        outputs(&project, [view("x"), view("x"), view("x"), write("x", "new"), view("x")]);
    assert!(outputs[2].starts_with("refused"), "{outputs:?}");
    assert_eq!([&outputs[1], &outputs[4]], ["1\told\n", "1\tnew\n"]);
}

#[test]
fn an_agent_that_keeps_repeating_itself_fails() {
    let project = Project::new().team("[agents.a]").file("x", "x");
    let out =
        project.run(&(0..300).fold(Script::new(), |script, _| script.calls("a", [view("x")])));
    out.assert_code(1).assert_says("keeps repeating the same call of `view_file`");
    assert_eq!(out.json()["agents"]["a"]["model_calls"], 5);
}

#[test]
fn a_commands_changes_are_kept_only_in_scope() {
    let team = "commands.gen = 'echo 1 > src/new; echo 2 > stray; rm src/old; chmod +x src/run; echo'\n\
        agents.a = { scope = ['src'], tools = ['run_command', 'shell'] }";
    let project = Project::new().team(team).file("src/old", "").file("src/run", "");
    let calls = [
        call("run_command", json!({"name": "gen", "args": ["a  b", "$HOME"]})),
        call("run_command", json!({"name": "rm"})),
        call("shell", json!({"command": "ls; exit 3"})),
    ];
    let outputs = outputs(&project, calls);
    assert!(
        outputs[0].starts_with("exit 0\na  b $HOME\n[kept: src/old, src/new, src/run]"),
        "{outputs:?}"
    );
    assert!(outputs[0].contains("[dropped: `stray` is outside your scope"));
    assert!(outputs[1].starts_with("denied: `rm` is not one of"));
    assert_eq!(outputs[2], "exit 3\nsrc\nteam.toml");
    assert_eq!(project.sh("ls src; test -x src/run; test ! -e stray"), "new\nrun\n");
}

#[test]
fn a_key_that_a_command_is_given_stays_out_of_files_and_the_journal() {
    let team = "commands.leak = { run = 'echo $MY_TOKEN | tee out', pass_env = ['MY_TOKEN'] }\n\
        agents.a = { scope = ['out'], tools = ['run_command'] }";
    let project = Project::new().team(team);
    let script =
        Script::new().calls("a", [call("run_command", json!({"name": "leak"}))]).says("a", "ok");
    project
        .scripted(&script)
        .args(["--trust"])
        .env("MY_TOKEN", "hunter2hunter2")
        .output()
        .assert_code(0);
    assert_eq!(
        project.tool_results()[0].1,
        "exit 0\n[redacted]\n[dropped: `out`: it holds a secret]"
    );
    project.assert_nowhere("hunter2hunter2");
}

#[test]
fn masking_a_secret_never_changes_what_is_applied() {
    let team = "commands.db = { run = 'true', pass_env = ['PGPASSWORD', 'BASE_URL'] }\nagents.a.scope = ['**']";
    let project = Project::new().team(team).file("config", "postgres at http://localhost:8000");
    let calls = [view("config"), write("config", "[redacted]!"), write("src/postgres.py", "x")];
    let run =
        project.scripted(&Script::new().calls("a", calls).says("a", "done")).args(["--trust"]);
    run.env("PGPASSWORD", "postgres")
        .env("BASE_URL", "http://localhost:8000")
        .output()
        .assert_code(0);

    let results = project.tool_results();
    assert_eq!(
        (&*results[0].1, &*results[1].0),
        ("1\t[redacted] at http://localhost:8000\n", "denied")
    );
    assert_eq!(
        [project.read("config"), project.read("src/postgres.py")],
        ["postgres at http://localhost:8000", "x"]
    );
}
