//! The built-in tools finish in one call, and take calls as models really send them.

use serde_json::{Value, json};

use crate::support::{Project, Script, call};

const CART: &str = "import os\n\nclass Cart:\n    def add(self, item):\n        pass\n\n    def total(self):\n        return 0\n";

fn project() -> Project {
    let files =
        [("src/cart.py", CART), ("src/[id].ts", "total"), ("docs/cafe\u{301}.md", "milk\n")];
    let project = Project::new().team("agents.a = { scope = ['**'], more_tools = ['move_file'] }");
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
}

/// Each call is made alone, and its result starts as expected.
#[track_caller]
fn assert_results(project: &Project, cases: &[(&str, Value, &str)]) {
    let calls = cases.iter().map(|(tool, input, _)| call(tool, input.clone()));
    let script = calls.fold(Script::new(), |script, call| script.calls("a", [call]));
    project.run(&script.says("a", "done")).assert_code(0);
    let results = project.tool_results();
    assert_eq!(results.len(), cases.len());
    for ((_, result), (tool, input, expected)) in results.iter().zip(cases) {
        assert!(result.starts_with(expected), "{tool} {input}: {result:?}");
    }
    project.assert_replays();
}

#[test]
fn a_symbol_an_outline_a_glob_and_context_each_take_one_call() {
    let project = project().file("long.py", CART.repeat(300));
    let view = |symbol| json!({"path": "src/cart.py", "symbol": symbol});
    let total = "7\t    def total(self):\n8\t        return 0\n";
    assert_results(
        &project,
        &[
            ("view_file", view("total"), total),
            ("view_file", view("Cart.total"), total),
            (
                "view_file",
                view("*"),
                "class Cart 3-8\n def add(self, item) 4-5\n def total(self) 7-8\n",
            ),
            ("view_file", view("otal"), "it does not define `otal`, but has:\nclass Cart"),
            ("list_dir", json!({"glob": "*.{md,ts}"}), "docs/cafe\u{301}.md\nsrc/[id].ts"),
            ("list_dir", json!({"glob": "[id].ts"}), "src/[id].ts"),
            (
                "grep_search",
                json!({"pattern": "total", "glob": "c*.py", "context": 1}),
                &format!("src/cart.py\n6\t\n{}", total.trim_end()),
            ),
            ("grep_search", json!({"pattern": "total", "glob": "*.pi"}), "no file there fits"),
            ("view_file", json!({"path": "long.py"}), "1\timport os"),
        ],
    );
    assert!(project.tool_results()[8].1.contains("Its outline:]\nCart 3-8\n add 4-5\n"));
}

#[test]
fn a_call_with_one_meaning_is_made_and_any_other_is_told_its_cure() {
    let project = project().file("old.txt", b"\x8d\xdd\x8c\xc9");
    let inside = project.root().join("src/cart.py");
    assert_results(
        &project,
        &[
            (
                "Read",
                json!({"file_path": inside, "offset": "4", "limit": 1}),
                "4\t    def add(self, item):\n",
            ),
            ("view_file", json!({"path": format!("{}-old/a", project.root().display())}), "denied"),
            ("view_file", json!({"path": "docs/café.md"}), "1\tmilk"),
            (
                "view_file",
                json!({"path": "Cart.py"}),
                "`Cart.py` does not exist; did you mean src/cart.py?",
            ),
            ("Glob", json!({"pattern": "**/*.py"}), "src/cart.py"),
            ("bash", json!({"command": "true"}), "you have no tool `bash`"),
            ("grep_search", json!({"pattern": "在庫"}), "[no matches]\n[1 not UTF-8"),
            (
                "edit_file",
                json!({"path": "docs/café.md", "old": "a", "old_string": "b", "new": ""}),
                "bad input",
            ),
            (
                "MultiEdit",
                json!({"path": "docs/café.md", "edits": r#"[{"old_str": "milk", "new_str": "7"}]"#}),
                "1\t7",
            ),
            ("rename", json!({"source": "docs", "destination": "1"}), "moved 1 file"),
            ("move_file", json!({"path": "old.txt", "to": "src/"}), "moved 1 file"),
        ],
    );
    assert_eq!(project.sh("cat 1/*; ls src/old*"), "7\nsrc/old.txt\n");
    assert!(project.tool_results()[7].1.contains("; it takes "));
}

#[test]
fn files_that_the_shell_prints_are_not_taken_for_a_log() {
    let text: String = (0..900).map(|at| format!("x = {at}\n")).collect();
    let project = Project::new().file("a.py", &text).team("agents.a.tools = ['shell']");
    let whole = format!("exit 0\n{}", text.trim_end());
    assert_results(&project, &[("shell", json!({"command": "cat a.py"}), &whole)]);
}

#[test]
fn a_broken_verdict_is_told_its_fault_and_a_pass_keeps_its_notes() {
    let project = Project::new().team("agents.r.role = 'reviewer'");
    let script = Script::new()
        .says("r", r#"{"verdict": "pass",}"#)
        .says("r", r#"{"verdict": "pass", "notes": ["a typo"]}"#);
    assert_eq!(project.run(&script).assert_code(0).json()["report"], "verdict: pass\n- a typo");
    assert!(project.told("r.1").contains("trailing comma"));
}

#[test]
fn a_plan_loses_no_words_to_a_hash_and_may_name_a_route() {
    let project = Project::new()
        .team("agents.c = { role = 'captain', crew = ['a'] }\nagents.a.scope = ['src']");
    let plan = |prompt| {
        format!("tasks:\n- id: x\n  agent: a\n  prompt: {prompt}\n  scope: ['src/[id]/*']  # one")
    };
    let script = Script::new()
        .says("c", &plan("Close #41"))
        .says("c", &plan("'Close #41'"))
        .delivers("a", "src/[id]/page", "new")
        .says("a", "done");
    project.run(&script).assert_code(0);
    assert!(project.told("c.1").contains("line 4: YAML takes ` #` for a comment"));
    assert_eq!(project.read("src/[id]/page"), "new");
}

#[test]
fn a_closing_slash_moves_a_file_into_a_folder_and_a_link_that_stays_is_named() {
    let project = project().file("a", "").file("b", "").file("c", "").file("é/old", "");
    project.sh("ln -s cart.py src/link");
    let docs = format!("{}/docs/", project.root().display());
    assert_results(
        &project,
        &[
            ("move_file", json!({"path": "a", "to": "new/"}), "moved 1 file"),
            ("move_file", json!({"path": "b", "to": "é/"}), "moved 1 file"),
            ("move_file", json!({"path": "c", "to": docs}), "moved 1 file"),
            ("move_file", json!({"path": "src", "to": "lib/"}), "moved 2 files; links cannot move"),
        ],
    );
    assert!(["new/a", "é/b", "docs/c", "lib/cart.py"].iter().all(|path| project.exists(path)));
}

#[test]
fn an_append_starts_a_file_and_a_cut_search_still_says_what_it_missed() {
    let project = project().file("a", b"caf\xe9").file("b", "é\n".repeat(101));
    assert_results(
        &project,
        &[
            ("write_file", json!({"path": "new", "content": "first\n", "append": true}), "ok"),
            ("grep_search", json!({"pattern": "é"}), "a:1:"),
        ],
    );
    assert_eq!(project.read("new"), "first\n");
    let found = &project.tool_results()[1].1;
    assert!(found.contains("[more matches") && found.contains("[1 not UTF-8"), "{found}");
}
