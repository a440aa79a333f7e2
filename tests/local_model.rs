//! A real model, served by llama.cpp, calls a tool and reads its result through each API.

use serde_json::json;

use crate::support::Project;

/// The model is too small to plan a call, but it can copy one.
const TASK: &str = r#"Repeat exactly:
<tool_call>
{"name": "view_file", "arguments": {"path": "notes.txt"}}
</tool_call>"#;

/// Something that the model can know only from the result.
const NOTES: &str = "The sky is green.\n";

fn round_trip(api: &str) {
    let url = std::env::var("CAVE_TEST_MODEL_URL")
        .expect("CAVE_TEST_MODEL_URL should be the /v1 address of scripts/local-model/serve");
    let project = Project::new().file("notes.txt", NOTES).team(&format!(
        r#"
        [team]
        model = "local"
        style = "plain"
        [models.local]
        api = "{api}"
        url = "{url}"
        name = "smollm2"
        max_output = 200
        extra = {{ temperature = 0 }}
        [agents.a]
        tools = ["view_file"]
        "#
    ));
    let out = project.cave(["run", "--task", TASK, "--trust", "--json"]).output();
    let run = out.assert_code(0).json();

    let events = project.events();
    let call = events.iter().find(|event| event["event"] == "tool_called").expect("a tool call");
    assert_eq!(
        json!([call["tool"], call["input"]["path"], call["outcome"]]),
        json!(["view_file", "notes.txt", "ok"])
    );
    assert!(run["report"].as_str().unwrap().contains("green"), "{run}");
    assert_eq!(run["usage"]["estimated"], false, "{run}");
}

#[test]
#[ignore = "needs scripts/local-model/serve; .ci/run starts it"]
fn chat_completions() {
    round_trip("openai-chat");
}

#[test]
#[ignore = "needs scripts/local-model/serve; .ci/run starts it"]
fn responses() {
    round_trip("openai-responses");
}

#[test]
#[ignore = "needs scripts/local-model/serve; .ci/run starts it"]
fn anthropic_messages() {
    round_trip("anthropic");
}
