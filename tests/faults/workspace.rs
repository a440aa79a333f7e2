//! A workspace that changes under a run, or that git sees otherwise than the disk does.

use super::*;

/// On `main` its test passes once `value` is 2. On the branch `other` it then fails.
fn two_branches() -> Project {
    let team =
        "commands.test = 'cmp value wanted'\nagents.a = { scope = ['value'], verify = 'test' }";
    let project =
        Project::new().team(team).file("value", "1").file("wanted", "1").file("notes", "old");
    project.sh("git init -qb main; git add .; git commit -qm 1; git branch other; printf 2 > wanted; git commit -qam 2");
    project
}

#[test]
fn work_arrives_after_a_harmless_edit_and_not_on_files_where_it_fails() {
    for (meanwhile, changed, code, value) in
        [("echo new > notes", "notes", 0, "2"), ("git checkout -q other", "wanted", 3, "1")]
    {
        let project = two_branches();
        let script = Script::new()
            .calls("a", [write("value", "2")])
            .entry("a", json!({"text": "ok", "delay": "2s"}));
        let child = project.scripted(&script).spawn();
        project.meanwhile(&child, "tool_called", || project.sh(meanwhile));
        Output::from(child).assert_code(code).assert_says(&format!("run began ({changed})"));
        assert_eq!(project.read("value"), value);
        project.assert_replays();
    }
}

#[test]
fn a_later_apply_checks_again_only_if_the_files_have_changed() {
    let project = two_branches();
    project.scripted(&writing("value", "2")).args(["--no-apply"]).output().assert_code(0);
    let apply = |flags: &[&str]| project.cave(["apply"]).args(flags.iter().copied()).output();
    assert!(!apply(&[]).assert_code(0).stderr.contains("cmp"));
    project.cave(["undo"]).output().assert_code(0);

    project.sh("git checkout -q other; touch -d 2001-01-01 wanted .");
    apply(&[]).assert_code(3).assert_says("the gates do not hold on your files as they are now");
    assert_eq!(project.read("value"), "1");
    apply(&["--force"]).assert_code(0);
    project.cave(["undo"]).output().assert_code(0);
    project.sh("git checkout -q main");
    apply(&[]).assert_code(0).assert_says("cmp");
    assert_eq!(project.read("value"), "2");
}

#[test]
fn a_file_outside_a_sparse_checkout_is_not_replaced() {
    let project =
        Project::new().team(WRITER).file("src/a", "a").file("docs/guide.md", "years of work");
    project.sh("git init -q; git add .; git commit -qm 1; git sparse-checkout set --cone src");
    project.run(&writing("docs/guide.md", "stub")).assert_code(0);
    assert!(
        project.tool_results()[0].1.contains("outside its sparse checkout")
            && !project.exists("docs")
    );
}

#[test]
fn what_is_ignored_is_what_git_ignores() {
    let project = Project::new().team(WRITER).file(".gitignore", "*.log\n").file("A.LOG", "");
    project.sh("git init -q; git config core.ignoreCase true; git init -q inner
         echo private > inner/.git/info/exclude; touch inner/private inner/kept.log");
    let look = |path| call("view_file", json!({"path": path}));
    project.run(
        &Script::new()
            .calls("a", ["A.LOG", "inner/private", "inner/kept.log"].map(look))
            .says("a", "ok"),
    );
    assert_eq!(
        Vec::from_iter(project.tool_results().into_iter().map(|it| it.0)),
        ["denied", "denied", "ok"]
    );
}

#[test]
fn what_is_never_staged_is_no_reason_to_check_again() {
    let project = two_branches().file("node_modules/a/b", "old").file("out/CACHEDIR.TAG", "");
    project.scripted(&writing("value", "2")).args(["--no-apply"]).output().assert_code(0);
    project.sh("sleep 0.1; echo new | tee node_modules/a/b out/made");
    assert!(!project.cave(["apply"]).output().assert_code(0).stderr.contains("checked again"));
}

#[test]
fn on_a_branch_a_committed_link_into_the_workspace_leads_to_the_runs_files() {
    let team =
        "commands.test = 'grep -q 2 link'\nagents.a = { scope = ['value'], verify = 'test' }";
    let project = Project::new().team(team).file("value", "1");
    project.sh("ln -s \"$PWD/value\" link; git init -qb main; git add .; git commit -qm 1");
    project.scripted(&writing("value", "2")).args(["--branch", "b"]).output().assert_code(0);
    assert_eq!(project.sh("git diff --name-only main b"), "value\n");
}
