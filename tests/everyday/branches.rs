//! `--branch`, and the pull request.

use super::*;

/// All of the user's that a branch must leave alone.
fn state(project: &Project) -> String {
    project.sh(
        "git --no-optional-locks status --porcelain; git rev-parse HEAD; git symbolic-ref HEAD; \
        cksum .git/index; find . -type f -not -path './.git/*' -exec cksum {} + | sort",
    )
}

fn changed_by(project: &Project, branch: &str) -> String {
    project.sh(&format!("git diff --name-status --no-renames main {branch} | tr '\\t\\n' '  '"))
}

#[test]
fn a_run_works_on_the_last_commit_and_makes_one_commit_with_no_hook() {
    let project = shop_with(&[("gone/a", "kept"), ("was_file", "file"), ("was_folder/a", "inner")]);
    project.sh("echo 'total = None' >shop/cart.py; echo staged >>README.md; git add README.md
        rm -r gone was_file was_folder; mkdir was_file new; touch was_file/a was_folder new/a
        echo 'raise SystemError' >tests/test_mine.py
        for hook in pre-commit commit-msg post-commit reference-transaction post-index-change post-checkout; do
            printf '#!/bin/sh\\ntouch \"%s/../hooked\"\\n' \"$PWD\" >.git/hooks/$hook; chmod +x .git/hooks/$hook
        done");
    let before = state(&project);
    let look = call(
        "shell",
        json!({"command": "cat README.md gone/a was_file was_folder/a; echo; echo *"}),
    );
    let script = Script::new()
        .calls("qa", [look])
        .delivers("qa", "tests/test_half.py", &test_that("half", "cart.half(8)", "4"))
        .entry("coder", json!({"text": "STATUS:ok\nSUMMARY:Halves round down.", "calls": [write("shop/cart.py", NEW)]}))
        .says("reviewer", PASS);
    let out = project
        .scripted_task("Add half(). It is for sales.", &script)
        .args(["--branch", "add/half"])
        .output();
    let json = out.assert_code(0).json();

    assert_eq!(
        project.tool_results()[0].1,
        "exit 0\n# Shop\nkeptfileinner\nREADME.md gone setup.cfg shop tests was_file was_folder"
    );
    assert_eq!((state(&project), &json["applied"]), (before, &json!(false)));
    assert!(!project.outside("hooked").exists());
    assert_eq!(changed_by(&project, "add/half"), "M shop/cart.py A tests/test_half.py ");
    assert_eq!(project.sh("git rev-list main..add/half").trim(), json["branch"]["commit"]);
    let message = project.sh("git log -1 --format=%B add/half");
    assert!(message.starts_with("Halves round down\n\nTask: Add half()."), "{message}");
    assert_has(
        &message,
        &["for sales", "1 new went from red to green", "scripted", json["run"].as_str().unwrap()],
    );
    project.assert_replays();
}

#[test]
fn a_follow_up_adds_a_commit_to_its_runs_branch_and_no_other_run_does() {
    let project = shop();
    run_with(&project, &half().says("reviewer", PASS), &["--branch", "b"]).assert_code(0);
    project.sh("git switch -q b; echo mine >README.md; git commit -qam mine");
    let follow = |args: &[&str]| {
        run_with(&project, &chore("CHANGES", "half"), &[&["--branch", "b"], args].concat())
    };
    follow(&["--from", "last"]).assert_code(3).assert_says("`b` is checked out");
    project.sh("git switch -q main");
    follow(&[]).assert_code(3).assert_says("`b` exists");
    assert_eq!(follow(&["--from", "last"]).assert_code(0).json()["changed"], json!(["CHANGES"]));
    assert_eq!(project.sh("git rev-list --count main..b; git show b:README.md"), "3\nmine\n");
    project.assert_replays();
    project.sh("git branch -qD b");
    follow(&["--from", "last"]).assert_code(3).assert_says("`b` is gone");
}

#[test]
fn a_task_that_a_message_changed_and_the_message_stay_out_of_the_commit() {
    let project = shop();
    let script = Script::new()
        .says("qa", "STATUS:needs_decision")
        .says("qa", NO_TEST)
        .entry(
            "coder",
            json!({"text": "STATUS:ok\nSUMMARY:Praise it. It sells.", "calls": [write("a", "a")]}),
        )
        .says("reviewer", PASS);
    project.scripted_task("Mock it", &script).args(["--branch", "b"]).output().assert_code(4);
    project.resume(&["--message", "No, be kind"]).assert_code(0);
    let message = project.sh("git log -1 --format=%B b");
    assert!(message.starts_with("Praise it\n\nIt sells.\n\nChecked by"), "{message}");
    let page = project.cave(["show", "--markdown"]).output().stdout;
    assert!(page.starts_with("## Praise it\n\nIt sells.\n\n### ") && !page.contains("be kind"));
    assert_has(&project.cave(["show"]).output().stdout, &["Mock it", "be kind", "It sells."]);
}

#[test]
fn apply_checks_the_commits_own_files_first() {
    let project = shop();
    project.write("README.md", "mine");
    run_with(&project, &half().says("reviewer", PASS), &["--no-apply"]).assert_code(0);
    let before = state(&project);
    for _ in 0..2 {
        project
            .cave(["apply", "--branch", "half"])
            .output()
            .assert_code(0)
            .assert_says("The branch `half` has 2 files");
    }
    assert_eq!(
        (changed_by(&project, "half"), state(&project)),
        ("M shop/cart.py A tests/test_half.py ".into(), before)
    );
    project.assert_replays();
}

#[test]
fn work_that_rests_on_an_uncommitted_edit_gets_no_branch() {
    let rests = Script::new()
        .delivers("qa", "tests/test_half.py", &test_that("half", "cart.half(8)", "4"))
        .delivers("coder", "shop/cart.py", &format!("from .mine import half\n{OLD}"))
        .says("reviewer", PASS);
    let project = shop().file("shop/mine.py", NEW).file("README.md", "mine");
    for (script, why) in [
        (rests, "the gates do not hold on the last commit"),
        (chore("README.md", "mine too"), "does not have README.md"),
    ] {
        run_with(&project, &script, &["--no-apply"]).assert_code(0);
        project.cave(["apply", "--branch", "b"]).output().assert_code(3).assert_says(why);
        assert_eq!(project.sh("git branch"), "* main\n");
    }
    project.cave(["apply"]).output().assert_code(0);
}

#[test]
fn what_cannot_work_is_refused_before_any_model_call() {
    let project = shop();
    for (name, code, why) in [
        ("main", 3, "is checked out"),
        ("main/x", 3, "`main` exists"),
        ("a..b", 2, "cannot name a branch"),
        ("HEAD", 2, "cannot name a branch"),
    ] {
        run_with(&project, &chore("a", "a"), &["--branch", name])
            .assert_code(code)
            .assert_says(why);
    }
    for (change, why) in [
        ("git checkout -q --orphan fresh", "needs a commit"),
        ("rm -rf .git", "needs a git repository"),
    ] {
        project.sh(change);
        run_with(&project, &chore("a", "a"), &["--branch", "b"]).assert_code(3).assert_says(why);
    }
    assert!(project.events().is_empty());
}

#[test]
fn a_run_that_did_not_pass_gets_no_branch_until_a_resume_passes() {
    let project = shop();
    let script = Script::new()
        .says("qa", "STATUS:needs_decision")
        .says("qa", NO_TEST)
        .delivers("coder", "README.md", "new")
        .says("reviewer", PASS);
    run_with(&project, &script, &["--branch", "b"]).assert_code(4);
    project.cave(["apply", "--branch", "b"]).output().assert_code(3).assert_says("did not pass");
    project.write("README.md", "edited meanwhile");
    project.resume(&["--message", "go"]).assert_code(0);
    assert_eq!(
        [project.sh("git show b:README.md"), project.read("README.md")],
        ["new", "edited meanwhile"]
    );
    project.cave(["undo"]).output().assert_code(3).assert_says("git branch -D b");
}

#[test]
fn a_subfolder_line_endings_modes_and_odd_names_are_committed_as_git_would() {
    let project = Project::new()
        .file(".gitattributes", "*.txt text eol=crlf")
        .file("my app/é.txt", "a\r\n")
        .file("my app/run", "")
        .file("top", "");
    project.write("my app/team.toml", "agents.a = { scope = ['**'], more_tools = ['move_file'] }");
    project.sh("chmod +x 'my app/run'; git init -qb main; git add .; git commit -qm first; git config core.quotePath false");
    let calls = [write("é.txt", "a\nb\n"), call("move_file", json!({"path": "run", "to": "-go"}))];
    run_with(
        &project,
        &Script::new().calls("a", calls).says("a", "ok"),
        &["my app", "--branch", "b"],
    )
    .assert_code(0);
    assert_eq!(project.sh("git show 'b:my app/é.txt'; git ls-tree -r b --format='%(objectmode) %(path)' | grep -v '\\.t'"), "a\nb\n100644 .gitattributes\n100755 my app/-go\n100644 top\n");
}

#[test]
fn a_submodule_is_staged_and_never_replaced() {
    let project = Project::new().file("lib/a", "inner").team("agents.a.scope = ['**']");
    project.sh("git -C lib init -q; git -C lib add .; git -C lib commit -qm lib; git init -qb main; git add . 2>&1; git commit -qm first");
    let script = |path| {
        Script::new()
            .calls("a", [call("view_file", json!({"path": "lib/a"})), write(path, "x")])
            .says("a", "ok")
    };
    run_with(&project, &script("lib/a"), &["--branch", "b"])
        .assert_code(3)
        .assert_says("would replace `lib`");
    run_with(&project, &script("top"), &["--branch", "b"]).assert_code(0);
    assert_eq!(
        (changed_by(&project, "b"), &*project.tool_results()[0].1),
        ("A top ".into(), "1\tinner\n")
    );
}

#[test]
fn the_pull_request_leads_with_the_task_the_change_and_the_evidence() {
    let project = shop();
    project
        .scripted_task("Add half() to the cart.", &half().says("reviewer", PASS))
        .output()
        .assert_code(0);
    let page = project.cave(["show", "--markdown"]).output().stdout;
    let expected = "## Add `half()` to the cart\n\n### What changed\n\n- `shop/cart.py`\n- `tests/test_half.py` (new)\n\n\
        ### How it was checked\n\n- 1 old test passed, 1 new went from red to green\n- The verdict of the agent `reviewer`: pass\n\n<details>";
    assert!(page.starts_with(expected), "{page}");
}

#[test]
fn an_edit_keeps_the_committed_mode_where_git_overlooks_modes() {
    let project = Project::new().file("x", "old").file("y", "old").team("agents.a.scope = ['**']");
    project.sh("chmod +x x; git init -qb main; git add .; git commit -qm first
        git config core.fileMode false; chmod -x x; chmod +x y");
    let script = Script::new().calls("a", [write("x", "new"), write("y", "new")]).says("a", "ok");
    run_with(&project, &script, &["--branch", "b"]).assert_code(0);
    assert_eq!(changed_by(&project, "b"), "M x M y ");
    assert_eq!(project.sh("git diff --summary main b"), "");
}

#[test]
fn a_crash_after_the_branch_moved_is_put_right_unless_it_has_moved_again() {
    let project = Project::new().team("agents.a.scope = ['x']");
    project.sh("git init -qb main; git add .; git commit -qm first");
    let script = Script::new().calls("a", [write("x", "x")]).says("a", "ok");
    let run = project.scripted(&script).args(["--branch", "b"]).output().assert_code(0).json();
    let crash = || project.sh("sed -i '/\"event\":\"delivered\"/d' ../state/runs/*/journal.jsonl");
    crash();
    assert_eq!(project.resume(&[]).assert_code(0).json()["branch"], run["branch"]);
    crash();
    project
        .sh("git checkout -q b; echo y >x; git commit -qa --amend --no-edit; git checkout -q main");
    project.resume(&[]).assert_code(3).assert_says("the branch `b` exists");
}
