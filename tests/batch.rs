//! Many tasks, each to a branch.

use serde_json::{Value, json};

use crate::support::{Output, Project, write};

/// Its script writes a file of its own name, and then answers after `delay`.
fn task(id: &str, delay: &str) -> Value {
    let script = json!({"a": [{"calls": [write(id, "x")]}, {"text": "ok", "delay": delay}]});
    json!({"id": id, "task": format!("Write {id}."), "script": script})
}

fn with_tasks(tasks: impl IntoIterator<Item = Value>) -> Project {
    let tasks = toml::to_string(&json!({"tasks": Vec::from_iter(tasks)})).unwrap();
    let project = Project::new().team("agents.a.scope = ['**']").file("tasks.toml", tasks);
    project.sh("git init -qb main; git add .; git commit -qm first");
    project
}

fn batch(project: &Project, flags: &[&str]) -> Output {
    project.cave(["batch", "--json"]).args(flags.iter().copied()).output()
}

fn states(out: &Output) -> String {
    let json = out.json();
    Vec::from_iter(
        json["tasks"].as_array().unwrap().iter().map(|row| row["status"].as_str().unwrap()),
    )
    .join(" ")
}

fn count(project: &Project, command: &str) -> usize {
    project.sh(command).lines().count()
}

#[test]
fn each_task_gets_a_branch_and_only_what_is_left_is_done_again() {
    let (mut named, mut failing, mut idle) = (task("b", "0s"), task("c", "0s"), task("d", "0s"));
    (named["branch"], failing["script"], idle["script"]) =
        (json!("fix/é"), json!({"a": []}), json!({"a": [{"text": "ok"}]}));
    let project = with_tasks([task("a", "0s"), named, failing, idle]);
    assert_eq!(states(batch(&project, &[]).assert_code(1)), "passed passed failed passed");
    assert_eq!(
        project
            .sh("git diff --name-only main cave/a; git diff --name-only main fix/é; git status -s"),
        "a\nb\n"
    );
    let out = project.cave(["batch"]).output();
    out.assert_code(1)
        .assert_says("c failed: ")
        .assert_says("done before  fix/é")
        .assert_says("3 of 4 tasks done");
    assert_eq!(count(&project, "ls ../state/runs"), 5);

    let clone = Project::new();
    clone.sh(&format!("git clone -q '{}' .", project.root().display()));
    assert_eq!(states(&batch(&clone, &["--shard", "1/2"])), "done failed");
}

#[test]
fn one_cap_covers_all_and_a_larger_one_goes_on_where_it_stopped() {
    let project = with_tasks(["a", "b", "c", "d"].map(|id| task(id, "0s")));
    let usage = &batch(&project, &["--shard", "1/4"]).json()["tasks"][0]["run"]["usage"];
    let cap = ((usage["input"].as_u64().unwrap() + usage["output"].as_u64().unwrap()) * 7 / 4)
        .to_string();
    let out = batch(&project, &["--jobs", "1", "--max-tokens", &cap]);
    assert_eq!(states(out.assert_code(4)), "done passed paused not_started");
    let again = batch(&project, &[]);
    assert_eq!(states(again.assert_code(0)), "done done passed passed");
    assert_eq!(again.json()["tasks"][2]["run"]["run"], out.json()["tasks"][2]["run"]["run"]);
    assert_eq!(again.json()["tasks"][2]["run"]["agents"]["a"]["model_calls"], 2);
}

fn shards_give_one_branch_each_despite_a_kill(tasks: usize) {
    let project = with_tasks((0..tasks).map(|n| task(&format!("t{n}"), "300ms")));
    let start = |shard: &str| project.cave(["batch", "--jobs", "2", "--shard", shard]).spawn();
    let mut killed = start("1/4");
    project.await_event(|event| event["event"] == "tool_called");
    let _ = (killed.kill(), killed.wait());
    for shard in ["1/4", "2/4", "3/4", "4/4"].map(start) {
        Output::from(shard).assert_code(0);
    }
    assert_eq!(count(&project, "git branch --list 'cave/*'"), tasks);
    assert_eq!(count(&project, "git rev-list --branches ^main"), tasks);
    assert_eq!(
        count(&project, r#"cat ../state/runs/*/journal.jsonl | grep '"event":"model_replied"'"#),
        2 * tasks
    );
}

#[test]
fn a_killed_shard_goes_on_and_pays_for_nothing_twice() {
    shards_give_one_branch_each_despite_a_kill(12);
}

#[test]
#[ignore = "takes a minute; .ci/run runs it"]
fn two_hundred_tasks_give_two_hundred_branches() {
    shards_give_one_branch_each_despite_a_kill(200);
}

#[test]
fn a_slip_in_any_task_costs_nothing() {
    for (key, value, says) in [
        ("id", json!("a"), "two tasks have the id `a`"),
        ("branch", json!("cave/a/b"), "clashes with"),
        ("id", json!("two words"), "`cave/two words` cannot name a branch"),
        ("id", json!("a\u{a0}"), "cannot name a branch"),
        ("branch", json!("a..b"), "`a..b` cannot name a branch"),
        ("task", json!(" "), "this task is empty"),
        ("script", json!("none.toml"), "cannot read `none.toml`"),
        ("tusk", json!(""), "did you mean `task`?"),
    ] {
        let mut second = task("b", "0s");
        second[key] = value;
        let project = with_tasks([task("a", "0s"), second]);
        batch(&project, &[]).assert_code(2).assert_says(says).assert_says("tasks.toml:");
        assert!(project.journal().is_none());
    }
}

#[test]
fn a_branch_that_no_run_made_is_not_done() {
    let project = with_tasks([task("a", "0s"), task("b", "0s")]);
    project.sh("git branch cave/a; git checkout -qb cave/b; git commit -q --allow-empty -m mine; git checkout -q main");
    batch(&project, &[]).assert_code(3).assert_says("the branch `cave/b` exists");
    assert_eq!(states(&batch(&project, &["--shard", "1/2"])), "passed");
    project.sh("git checkout -q cave/a; git commit -q --allow-empty -m mine; git checkout -q main");
    assert_eq!(states(&batch(&project, &["--shard", "1/2"])), "done");
}

#[test]
fn all_start_from_one_commit_and_a_second_batch_leaves_a_running_task_alone() {
    let project = with_tasks([task("a", "2s"), task("b", "0s")]);
    let first = project.cave(["batch", "--jobs", "1"]).spawn();
    project.meanwhile(&first, "tool_called", || {
        project.sh("git checkout -qb other; git commit -q --allow-empty -m mine");
        batch(&project, &["--shard", "1/2"]).assert_code(4).assert_says("in another process");
    });
    Output::from(first).assert_code(0);
    assert_eq!(project.sh("git rev-parse cave/a~ cave/b~"), project.sh("git rev-parse main main"));
}

#[test]
fn a_spent_cap_is_not_called_the_teams_budget() {
    let project = with_tasks([task("a", "0s")]);
    let out = project.cave(["batch", "--max-tokens", "10"]).output();
    out.assert_code(4)
        .assert_says("the cap of 10 tokens on all runs together is spent")
        .assert_says("Run the batch again to go on.");
}

#[test]
fn what_its_runs_warn_of_is_shown_once() {
    let project = with_tasks([task("a", "0s"), task("b", "0s")]).file("AGENTS.md", b"caf\xe9");
    project.sh("git add AGENTS.md; git commit -qm rules");
    assert_eq!(
        batch(&project, &[]).assert_code(0).stderr.matches("`AGENTS.md` as Latin-1").count(),
        1
    );
}
