//! Which of an outside program's requests may go to its model, and in what form. No I/O.
//!
//! A provider that searches, fetches or runs code for a request would be a way out of the sandbox.
//! So only what is known to stay between the program and the model is let through.

use http::{HeaderMap, Method, Response, StatusCode, header};
use serde_json::{Map, Value, json};

use crate::{
    base::text,
    journal::{Row, Spending},
    model::{api_path, framed, merge_json},
    team::{Api, ModelSpec},
};

/// The fields of a request that are sent on. Any other is left out.
const FIELDS: &str = "model messages input system instructions tools functions tool_choice \
    function_call parallel_tool_calls stream stream_options max_tokens max_completion_tokens \
    max_output_tokens temperature top_p top_k stop stop_sequences seed frequency_penalty \
    presence_penalty logit_bias thinking reasoning reasoning_effort verbosity text response_format \
    output_config output_format context_management truncation include store previous_response_id \
    cache_control prompt_cache_key prompt_cache_retention";

/// Left out too, but they only say who is asking, and so are not worth a warning.
const IDLE_FIELDS: [&str; 4] = ["metadata", "client_metadata", "user", "safety_identifier"];

/// The kinds of tool that the program itself runs. Anthropic's have a date after these names.
const OWN_TOOLS: [&str; 8] = [
    "function",
    "custom",
    "namespace",
    "local_shell",
    "apply_patch",
    "bash",
    "text_editor",
    "memory",
];

/// Under these is a schema of the program's own, which no provider acts on.
const SCHEMAS: [&str; 4] = ["input_schema", "parameters", "output_schema", "schema"];

/// They say which version of an API the body is in.
const HEADERS: [&str; 3] =
    ["anthropic-beta", "openai-beta", "x-openai-internal-codex-responses-lite"];

/// Anthropic takes no smaller allowance for thinking.
const LEAST_THINKING: u64 = 1024;

pub enum Asked {
    Reply(ModelRequest),
    /// The host can answer it by itself, with this.
    Fact(Value),
}

pub struct ModelRequest {
    pub api: Api,
    pub headers: HeaderMap,
    body: Map<String, Value>,
    /// The fields that were left out.
    pub left_out: Vec<String>,
}

#[derive(Debug)]
pub struct Refusal(pub String);

/// `key` is the stand-in that the program was given.
pub fn admit(
    spec: &ModelSpec,
    key: &str,
    (method, path): (&Method, &str),
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Asked, Refusal> {
    let given = [headers.get("x-api-key"), headers.get(header::AUTHORIZATION)];
    let mut given = given.into_iter().flatten().filter_map(|value| value.to_str().ok());
    if !given.any(|value| value.trim_start_matches("Bearer ") == key) {
        return Err(Refusal("the request lacks the key that this program was given".into()));
    }
    let apis: &[Api] = match spec.api {
        Api::Anthropic => &[Api::Anthropic],
        _ => &[Api::OpenaiChat, Api::OpenaiResponses],
    };
    let path = path.strip_prefix("/v1/").unwrap_or(path);
    let api = match apis.iter().find(|api| api_path(**api) == path) {
        Some(api) if method == Method::POST => *api,
        _ if path == "models" => {
            let model = json!({"id": spec.name, "object": "model", "type": "model"});
            return Ok(Asked::Fact(json!({"object": "list", "data": [model]})));
        }
        _ if path == "messages/count_tokens" => {
            return Ok(Asked::Fact(json!({"input_tokens": framed(body.len())})));
        }
        _ => return Err(refusal("only replies may be asked for", &format!("{method} {path}"))),
    };
    let mut body: Map<String, Value> = serde_json::from_slice(body)
        .map_err(|error| Refusal(format!("the request is not a JSON object: {error}")))?;
    let model = body.get("model").and_then(Value::as_str).unwrap_or_default();
    if model != spec.name {
        return Err(refusal(&format!("this agent's model is `{}`", spec.name), model));
    }
    let is_known = |name: &String| FIELDS.split(' ').any(|known| known == name);
    let unknown = body.keys().filter(|name| !is_known(name) && !IDLE_FIELDS.contains(&&***name));
    let left_out = unknown.map(|name| text::one_line(name, 40)).take(8).collect();
    body.retain(|name, _| is_known(name));
    check_fields(&body)?;

    if api == Api::OpenaiChat && body.get("stream") == Some(&true.into()) {
        body.insert("stream_options".into(), json!({"include_usage": true}));
    }
    for (name, value) in &spec.extra {
        merge_json(body.entry(name).or_insert(Value::Null), value);
    }
    let kept = headers.iter().filter(|(name, _)| HEADERS.contains(&name.as_str()));
    let headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    Ok(Asked::Reply(ModelRequest { api, headers, body, left_out }))
}

fn check_fields(fields: &Map<String, Value>) -> Result<(), Refusal> {
    let is_call = fields.get("type").is_some_and(|kind| kind == "tool_use");
    for (name, value) in fields {
        match (name.as_str(), value) {
            (name, _) if SCHEMAS.contains(&name) || (is_call && name == "input") => continue,
            ("tools", Value::Array(tools)) => tools.iter().try_for_each(check_tool)?,
            ("tool_choice", Value::Object(_)) if value["type"] != "tool" => {
                let is_mode = ["auto", "any", "none", "allowed_tools"].map(Value::from);
                if !is_mode.contains(&value["type"]) {
                    check_tool(value)?;
                }
            }
            (name, Value::String(place))
                if ["url", "uri", "file_data"].iter().any(|end| name.ends_with(end))
                    && !place.starts_with("data:") =>
            {
                return Err(refusal("the provider may not be asked to fetch anything", place));
            }
            _ => {}
        }
        check_value(value)?;
    }
    Ok(())
}

/// The parser has bounded the depth.
fn check_value(value: &Value) -> Result<(), Refusal> {
    match value {
        Value::Object(fields) => check_fields(fields),
        Value::Array(items) => items.iter().try_for_each(check_value),
        _ => Ok(()),
    }
}

fn check_tool(tool: &Value) -> Result<(), Refusal> {
    let kind = match &tool["type"] {
        Value::Null if tool.get("name").is_some() => return Ok(()),
        kind => kind.as_str().unwrap_or_default(),
    };
    let undated = kind.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
    let is_own = OWN_TOOLS.contains(&undated)
        || (kind == "tool_search" && tool["execution"] == "client")
        || (kind == "shell" && tool["environment"]["type"] == "local");
    match is_own {
        true => Ok(()),
        false => Err(refusal("only tools that the program runs itself are allowed", kind)),
    }
}

fn refusal(rule: &str, given: &str) -> Refusal {
    Refusal(format!("{rule}, so `{}` is refused", text::one_line(given, 100)))
}

impl ModelRequest {
    /// The most output that the program asks for.
    pub fn cap(&self) -> Option<u64> {
        ModelSpec::CAP_FIELDS.iter().filter_map(|name| self.body.get(*name)?.as_u64()).min()
    }

    /// Holds its reply to `cap`, under the name that the program gave its own.
    pub fn limit(&mut self, cap: u64) {
        let usual = match self.api {
            Api::Anthropic => "max_tokens",
            Api::OpenaiChat => "max_completion_tokens",
            Api::OpenaiResponses => "max_output_tokens",
        };
        let is_old_name = self.api == Api::OpenaiChat && self.body.contains_key("max_tokens");
        self.body.retain(|name, _| !ModelSpec::CAP_FIELDS.contains(&&**name));
        self.body.insert(if is_old_name { "max_tokens" } else { usual }.into(), cap.into());
        // Thinking must leave room for an answer.
        let thinking = self.body.get_mut("thinking").and_then(|it| it.get_mut("budget_tokens"));
        match thinking.filter(|allowed| allowed.as_u64() >= Some(cap)) {
            Some(allowed) if cap > LEAST_THINKING => *allowed = (cap - 1).into(),
            Some(_) => drop(self.body.remove("thinking")),
            None => {}
        }
    }

    /// The estimated tokens of its parts, in the order of the prompt.
    pub fn sizes(&self) -> [(Row, u64); 3] {
        let size = |names: [&str; 2]| {
            let parts = names.into_iter().filter_map(|name| self.body.get(name));
            framed(parts.map(|part| part.to_string().len()).sum())
        };
        [
            (|all: &mut Spending| &mut all.tool_schemas, size(["tools", "functions"])),
            (|all| &mut all.instructions, size(["system", "instructions"])),
            (|all| &mut all.history, size(["messages", "input"])),
        ]
    }

    /// Written anew, so that the provider reads just what was checked.
    pub fn bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&self.body).unwrap_or_default()
    }
}

impl Refusal {
    /// In a form that both families of API share. Programs retry most statuses, but not this one.
    pub fn response(&self) -> Response<String> {
        let message = format!("cave-host: {}", self.0);
        let error = json!({"type": "invalid_request_error", "message": message});
        json_response(StatusCode::BAD_REQUEST, &json!({"type": "error", "error": error}))
    }
}

pub fn json_response(status: StatusCode, body: &Value) -> Response<String> {
    let mut response = Response::new(body.to_string());
    *response.status_mut() = status;
    let json = header::HeaderValue::from_static("application/json");
    response.headers_mut().insert(header::CONTENT_TYPE, json);
    response
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::team::providers;

    fn ask(body: &Value) -> Result<ModelRequest, Refusal> {
        let mut spec = providers::named("openai/m").unwrap();
        spec.extra.insert("reasoning".into(), json!({"effort": "low"}));
        spec.extra.insert("text".into(), json!({"format": {"type": "text"}}));
        let headers = HeaderMap::from_iter([(header::AUTHORIZATION, "Bearer k".parse().unwrap())]);
        let body = body.to_string();
        match admit(&spec, "k", (&Method::POST, "/v1/responses"), &headers, body.as_bytes())? {
            Asked::Reply(request) => Ok(request),
            Asked::Fact(fact) => panic!("{fact}"),
        }
    }

    #[test]
    fn a_programs_own_tools_and_their_inputs_pass_whatever_they_hold() {
        let schema = json!({"properties": {"tools": [{"type": "x"}]}, "url": "a"});
        let tools = json!([{"name": "a", "input_schema": schema}, {"type": "bash_20250124"}]);
        let call = json!({"type": "tool_use", "input": {"url": "https://a.example"}});
        let image = json!({"image_url": "data:image/png;base64,AA"});
        let request = ask(&json!({"model": "m", "tools": tools, "input": [call, image], "n": 9}));
        assert_eq!(request.unwrap().left_out, ["n"]);
    }

    #[test]
    fn a_models_extra_joins_what_the_program_sent() {
        let text = json!({"format": {"type": "json_schema", "name": "a"}});
        let asked = json!({"model": "m", "reasoning": {"summary": "auto"}, "text": text});
        let sent = ask(&asked).unwrap().body;
        assert_eq!(sent["reasoning"], json!({"summary": "auto", "effort": "low"}));
        assert_eq!(sent["text"], json!({"format": {"type": "text"}}));
    }

    #[test]
    fn a_cap_replaces_every_other_and_leaves_room_after_thinking() {
        let asked = json!({"model": "m", "max_tokens": 9000, "thinking": {"budget_tokens": 8000}});
        for (cap, thinking) in [(8001, json!(8000)), (2000, json!(1999)), (1024, Value::Null)] {
            let mut request = ask(&asked).unwrap();
            request.limit(cap);
            let sent: Value = serde_json::from_slice(&request.bytes()).unwrap();
            assert_eq!((request.cap(), &sent["thinking"]["budget_tokens"]), (Some(cap), &thinking));
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_way_out_is_refused_at_any_depth(
            way in prop::sample::select(vec![
                json!({"tools": [{"type": "web_search"}]}),
                json!({"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}),
                json!({"tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}),
                json!({"tools": [{"google_search": {}}]}),
                json!({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}),
                json!({"tool_choice": {"type": "web_search_preview"}}),
                json!({"source": {"type": "url", "url": "https://a.example"}}),
                json!({"file_url": "//a.example"}),
            ]),
            wrappers in prop::collection::vec(prop::option::of("content|input|output"), 0..6),
        ) {
            let wrap = |inner, key: &Option<String>| match key {
                Some(key) => json!({key: inner}),
                None => json!([inner]),
            };
            let input = wrappers.iter().fold(way, wrap);
            let refused = ask(&json!({"model": "m", "input": input})).is_err();
            prop_assert!(refused);
        }
    }
}
