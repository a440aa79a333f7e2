//! `eval` and `dev`.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::{Output, Project, Script, api::Api, call, number, provider::Provider, write};

/// An approved case, whose task is its id.
pub fn case(id: &str, split: &str, script: &Script, graders: Value) -> Value {
    let script: Value = toml::from_str(&script.to_string()).unwrap();
    json!({"id": id, "split": split, "approved": true, "task": id, "script": script, "graders": graders})
}

pub fn suite(project: &Project, cases: impl IntoIterator<Item = Value>) {
    project.write("evals.toml", toml::to_string(&json!({"cases": Vec::from_iter(cases)})).unwrap());
}

fn eval(project: &Project, args: &[&str]) -> Output {
    project.cave(["eval", "--json"]).args(args.iter().copied()).output()
}

fn outcomes(out: &Output) -> String {
    let json = out.json();
    let trials = json["trials"].as_array().unwrap().iter();
    trials
        .map(|trial| format!("{}:{} ", trial["case"].as_str().unwrap(), trial["passed"]))
        .collect()
}

#[test]
fn each_grader_passes_and_fails() {
    let project = Project::new()
        .guest("brevity")
        .team("agents.a.scope = ['**']")
        .file("s.json", r#"{"required": ["n"]}"#);
    project.write("hidden/check.sh", "grep -q right out && ! test -e evals.toml");
    let graders = [
        json!({"contains": "\"n\""}),
        json!({"exact": "right", "file": "out"}),
        json!({"json_schema": "s.json"}),
        json!({"tool_called": "list_dir"}),
        json!({"command": "sh check.sh", "files": "hidden"}),
        json!({"condition": "brevity.wasm"}),
    ];
    let peek = call("view_file", json!({"path": "hidden/check.sh"}));
    let good = Script::new()
        .calls("a", [write("out", "right\n"), call("list_dir", json!({}))])
        .says("a", r#"{"n":1}"#);
    let bad = Script::new()
        .calls("a", [write("out", "wrong"), peek])
        .says("a", &json!({"m": "x ".repeat(500)}).to_string());
    suite(
        &project,
        [
            case("bad", "development", &bad, json!(graders)),
            case("good", "development", &good, json!(graders)),
        ],
    );
    let before = project.snapshot();
    let out = eval(&project, &["--junit", "../evals.xml"]);
    assert_eq!(outcomes(out.assert_code(1)), "bad:false good:true ");
    let failed = &out.json()["trials"][0];
    assert_eq!(
        (failed["failures"].as_array().unwrap().len(), &failed["run"]["agents"]["a"]["denied"]),
        (6, &json!(1))
    );
    assert_eq!(project.snapshot(), before);
    project
        .cave(["apply", failed["run"]["run"].as_str().unwrap()])
        .output()
        .assert_code(3)
        .assert_says("never applied");

    let xml = project.read("../evals.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let count = |name| xml.descendants().filter(|node| node.has_tag_name(name)).count();
    assert_eq!((count("testcase"), count("failure")), (2, 1));
}

#[test]
fn cases_are_chosen_by_approval_split_and_shard() {
    let project =
        Project::new().team("agents.a.context = ['x']").file("x", "TOP").file("own/x", "OWN");
    let script = Script::new().says("a", "ok");
    let mut cases = [
        ("a", "profile"),
        ("b", "development"),
        ("c", "development"),
        ("d", "holdout"),
        ("e", "profile"),
    ]
    .map(|(id, split)| case(id, split, &script, json!([])));
    cases[3]["workspace"] = "own".into();
    (cases[4]["approved"], cases[4]["graders"]) = (false.into(), json!([{"exact": "never"}]));
    suite(&project, cases);
    let out = eval(&project, &[]);
    assert_eq!(
        (&*outcomes(out.assert_code(0)), &out.json()["unapproved"]),
        ("a:true b:true c:true ", &json!(1))
    );
    assert_eq!(outcomes(&eval(&project, &["--shard", "1/2"])), "a:true c:true ");
    assert_eq!(outcomes(&eval(&project, &["--shard", "2/2", "--repeats", "2"])), "b:true b:true ");
    assert_eq!(outcomes(&eval(&project, &["--split", "holdout"])), "d:true ");
    assert!(project.told("a.1").contains("OWN"));
    eval(&project, &["--shard", "3/2"]).assert_code(2).assert_says("expected I/N");
}

#[test]
fn a_faulty_suite_is_refused_before_any_run() {
    let (project, script) = (Project::new().team("[agents.a]"), Script::new().says("a", "ok"));
    let with = |key: &str, value: Value| {
        let mut other = case("two", "development", &script, json!([]));
        other[key] = value;
        other
    };
    let faults = [
        (with("id", json!("one")), "in two splits"),
        (with("task", json!(" ONE ")), "in two splits"),
        (with("workspace", json!("..")), "not a folder of this repository"),
        (with("graders", json!([{"contains": "a", "exact": "b"}])), "has one of"),
        (with("graders", json!([{"contains": ""}])), "any text contains this"),
        (with("graders", json!([{"command": "true", "files": "none"}])), "cannot use `none`"),
        (with("grader", json!([])), "did you mean `graders`?"),
    ];
    for (other, says) in faults {
        suite(&project, [case("one", "profile", &script, json!([])), other]);
        eval(&project, &[]).assert_code(2).assert_says(says);
        assert!(project.events().is_empty());
    }
}

#[test]
fn the_cap_holds_for_all_the_runs_together() {
    let project = Project::new().team("[agents.a]");
    suite(&project, [case("a", "development", &Script::new().says("a", "ok"), json!([]))]);
    let json = eval(&project, &["--repeats", "12", "--max-tokens", "3000"]).assert_code(4).json();
    let score = &json["models"]["scripted"];
    assert!(
        number(&score["tokens"]) <= 3000 && (2..12).contains(&score["passed"].as_u64().unwrap()),
        "{score}"
    );
}

#[test]
fn each_model_gets_its_own_score() {
    let [tidy, chatty] = ["STATUS:no_changes", "Well.\nSTATUS:no_changes"]
        .map(|text| Provider::start([Api::Chat.says(text)]));
    let model = |name, server: &Provider| {
        Api::Chat.model(&server.url()).replace("mocked", name)
            + "price = { input = 1, output = 1 }\n"
    };
    let project = Project::new().team(&format!(
        "agents.a.role = 'coder'\n{}{}",
        model("tidy", &tidy),
        model("chatty", &chatty)
    ));
    suite(&project, [case("a", "development", &Script::new(), json!([]))]);
    eval(&project, &["--model", "tidy"]).assert_code(3).assert_says("cave-host trust");
    let models = eval(&project, &["--trust", "--model", "tidy", "--model", "chatty"])
        .assert_code(0)
        .json()["models"]
        .take();
    assert_eq!([&models["tidy"]["compliant"], &models["chatty"]["compliant"]], [1, 0]);
    assert!(models["tidy"]["usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn dev_runs_again_after_each_change() {
    let project = Project::new()
        .team("agents.a.context = [{ file = 'rules', kind = 'instruction' }]")
        .file("rules", "");
    suite(&project, [case("a", "development", &Script::new().says("a", "ok"), json!([]))]);
    let mut child = project.cave(["dev", "--json"]).spawn();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut status =
        || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["status"].take();
    assert_eq!(status(), "passed");
    project.write("rules", "NEW RULE");
    assert!(status() == "passed" && project.told("a.1").contains("NEW RULE"));
    project.write("team.toml", "[agents.a");
    assert_eq!(status(), "invalid");
    project.write("team.toml", "[agents.a]");
    assert_eq!(status(), "passed");
    project.sh(&format!("kill -INT {}", child.id()));
    Output::from(child).assert_code(130);
}

#[test]
fn dollars_that_leave_out_a_model_are_not_shown_as_the_whole() {
    let server = Provider::start(vec![Api::Chat.says("ok"); 2]);
    let model = |name| Api::Chat.model(&server.url()).replace("mocked", name);
    let project = Project::new().team(&format!(
        "team.flow = 'a >> b'\nagents.a.model = 'listed'\nagents.b.model = 'unlisted'\n{}{}{}",
        model("unlisted"),
        model("listed"),
        "price = { input = 1, output = 1 }"
    ));
    suite(&project, [case("a", "development", &Script::new(), json!([]))]);
    let json = eval(&project, &["--trust", "--live"]).assert_code(0).json();
    assert_eq!(json["models"]["listed, unlisted"].get("usd"), Some(&Value::Null));
    let run = &json["trials"][0]["run"];
    let marks =
        [run, &run["agents"]["a"], &run["agents"]["b"]].map(|it| &it["usage"]["partly_priced"]);
    assert_eq!(marks, [true, false, false]);
    let run = run["run"].as_str().unwrap();
    let show = |args: &[&str]| project.cave(["show", run]).args(args.iter().copied()).output();
    show(&[]).assert_says("which the total of usd leaves out");
    show(&["--markdown"]).assert_says(" for those with a price.");
    show(&["--html"]).assert_says("has no price are left out");
}

#[test]
fn a_slip_in_a_case_is_found_before_any_case_runs() {
    let project = Project::new().team("[agents.a]");
    let good = |id| case(id, "profile", &Script::new().says("a", "ok"), json!([]));
    for (key, value, says) in [
        ("task", json!(" "), "this case's task is empty"),
        ("graders", json!([{"command": ""}]), "an empty command always passes"),
        ("flags", json!(["go"]), "waits for the flag `go`"),
    ] {
        let mut second = good("b");
        second[key] = value;
        suite(&project, [good("a"), second]);
        eval(&project, &["--jobs", "1"]).assert_code(2).assert_says(says);
        assert!(project.journal().is_none());
    }
}
