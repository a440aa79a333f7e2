//! `build`: profile, select, freeze, and then the holdout.

use serde_json::{Value, json};

use super::{
    evals::{case, suite},
    lock,
};
use crate::support::{
    Output, Project, Script, api::Api, call, checkout, number, provider::Provider,
};

fn build(project: &Project) -> Output {
    project.cave(["build", "--yes", "--json", "--trust"]).output()
}

/// A case that passes only if the agent has this tool.
fn needing(id: &str, split: &str, tool: &str) -> Value {
    let script = Script::new().calls("a", [call(tool, json!({"path": "x"}))]).says("a", "ok");
    case(id, split, &script, json!([{"tool_called": tool}]))
}

fn project() -> Project {
    Project::new()
        .team("agents.a = { scope = ['x'], tools = ['view_file', 'delete_file'] }")
        .file("x", "x")
}

#[test]
fn a_cheaper_plan_that_fails_is_not_chosen() {
    let project = project();
    suite(
        &project,
        [
            needing("p", "profile", "view_file"),
            needing("d", "development", "delete_file"),
            needing("h", "holdout", "view_file"),
        ],
    );
    let json = build(&project).assert_code(0).json();
    let candidates = json["build"]["candidates"].as_array().unwrap();
    let pruned = candidates.iter().find(|one| one["name"] == "pruned").unwrap();
    assert_eq!(
        (&pruned["development"]["passed"], &json["build"]["selected"]),
        (&json!(0), &json!("as written"))
    );
    assert!(
        number(&pruned["development"]["tokens"])
            < number(&candidates.last().unwrap()["development"]["tokens"])
    );
    assert_eq!(json["build"]["frozen"], project.sh("sha256sum team.lock")[..64]);
    assert!(project.read(".cave/build/team.profile.json").contains("view_file"));
}

#[test]
fn a_tool_that_is_called_by_another_products_name_counts_as_used() {
    let project = project();
    let reading = |(id, split)| {
        let mut case = needing(id, split, "Read");
        case["graders"][0]["tool_called"] = "view_file".into();
        case
    };
    suite(&project, [("p", "profile"), ("d", "development"), ("h", "holdout")].map(reading));
    assert!(build(&project).assert_code(0).json()["build"]["selected"] != "as written");
    assert!(project.read("team.lock").contains(r#"without = ["#));
}

#[test]
fn a_failed_holdout_leaves_the_old_lock() {
    let project = project();
    lock(&project);
    let before = project.read("team.lock");
    suite(
        &project,
        [
            needing("p", "profile", "view_file"),
            needing("d", "development", "view_file"),
            needing("h", "holdout", "delete_file"),
        ],
    );
    let out = build(&project);
    // No second plan gets a try at it.
    assert_eq!(
        out.assert_code(1).assert_says("the holdout failed").json()["build"]["holdout"]["trials"],
        1
    );
    assert_eq!(project.read("team.lock"), before);
    assert!(project.read(".cave/build/team.report.json").contains("failed"));
}

#[test]
fn the_holdout_is_not_read_before_the_freeze() {
    let project = project();
    let mut holdout = needing("h", "holdout", "view_file");
    holdout["script"] = "../holdout.toml".into();
    suite(
        &project,
        [needing("p", "profile", "view_file"), needing("d", "development", "view_file"), holdout],
    );
    project.write(
        "../real.toml",
        Script::new()
            .calls("a", [call("view_file", json!({"path": "x"}))])
            .says("a", "ok")
            .to_string(),
    );
    project.sh("mkfifo ../holdout.toml");
    let child = project.cave(["build", "--yes", "--json"]).spawn();
    // Opening a FIFO waits for its reader, so this counts the runs made before the script was read.
    let runs =
        project.sh("timeout 300 sh -ec 'exec 3> ../holdout.toml; ls ../state/runs | wc -l; cat ../real.toml >&3'");
    let json = Output::from(child).assert_code(0).json();
    assert_eq!(
        runs.trim().parse::<usize>().unwrap(),
        1 + json["build"]["candidates"].as_array().unwrap().len()
    );
}

#[test]
fn the_cheapest_listed_model_that_passes_is_pinned() {
    let servers =
        ["right", "right", "wrong"].map(|text| Provider::start(vec![Api::Chat.says(text); 20]));
    let models = [("large", 10), ("small", 2), ("tiny", 1)].into_iter().zip(&servers).map(
        |((name, usd), server)| {
            Api::Chat.model(&server.url()).replace("mocked", name)
                + &format!("price = {{ input = {usd}, output = {usd} }}\n")
        },
    );
    let project = Project::new().team(&format!(
        "team.model = 'large'\nagents.a.tools = []\n{}",
        models.collect::<String>()
    ));
    let case = |split| {
        format!(
            "[[cases]]\nid = '{split}'\nsplit = '{split}'\napproved = true\ntask = '{split}'\ngraders = [{{ exact = 'right' }}]\n"
        )
    };
    project.write(
        "evals.toml",
        format!(
            "models = ['small', 'tiny']\n{}",
            ["profile", "development", "holdout"].map(case).concat()
        ),
    );
    assert!(
        build(&project).assert_code(0).json()["build"]["selected"]
            .as_str()
            .unwrap()
            .ends_with("on small")
    );
    let out = project.cave(["run", "--task", "x", "--json", "--trust", "--locked"]).output();
    assert_eq!(out.assert_code(0).json()["agents"]["a"]["model"], "small");
}

#[test]
fn with_no_approved_case_it_only_locks() {
    let project = project();
    build(&project).assert_code(0).assert_says("no approved eval cases");
    project.cave(["check", "--locked"]).output().assert_code(0);
    suite(&project, [needing("p", "profile", "view_file")]);
    build(&project).assert_code(2).assert_says("no approved `development` case");
}

/// With `BLESS=1`, this writes the example's lock, as it must after a built-in has changed.
#[test]
fn the_examples_chosen_plan_uses_fewer_tokens() {
    let (project, example) = (Project::new(), checkout("examples/locked"));
    project.sh(&format!("cp -a '{}'/. .; rm -f team.lock", example.display()));
    let tokens = || {
        let out = project.cave(["run", "--script", "script.toml", "--no-apply", "--json"]).output();
        out.assert_code(0).json()["usage"]["input"].as_u64().unwrap()
    };
    let before = tokens();
    build(&project).assert_code(0);
    let after = tokens();
    println!("input tokens, estimated: {before} as written, {after} as locked");
    assert!(after * 10 < before * 7);
    lock(&project).assert_says("Nothing has changed");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(example.join("team.lock"), project.read("team.lock")).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(example.join("team.lock")).unwrap(),
        project.read("team.lock")
    );
}
