//! What a leader proposes, and the guardrails on it. An error is for the leader to read.

use serde_json::{Deserializer, Value, json};

use super::{Outlook, Progress, StepId};
use crate::base::{AgentName, RelPath, text};

#[derive(Debug, PartialEq)]
pub enum Proposal {
    /// To run in parallel.
    Dispatch(Vec<Dispatch>),
    End {
        report: String,
    },
}

#[derive(Debug, PartialEq)]
pub struct Dispatch {
    pub step: StepId,
    pub prompt: String,
    /// A file to put before the member.
    pub path: Option<RelPath>,
}

const FORMAT: &str = r#"reply with JSON only: {"to": NAME, "prompt": TEXT}, a list of those, or {"end": true, "report": TEXT}"#;

/// A proposal that may be carried out now: in form, to members, in turn, and with an end only once
/// the flow is complete. No step may be running.
pub fn check(said: &str, progress: &Progress, outlook: &Outlook) -> Result<Proposal, String> {
    let value = find_json(said).ok_or(FORMAT)?;
    // Providers' structured output wants an object at the top, so the schema wraps the proposal.
    let value = value.get("proposal").unwrap_or(&value);
    let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    match entries {
        [] => Err(FORMAT.into()),
        [only] if only["end"] == true && only["to"].is_null() => end(only, progress, outlook),
        _ => {
            let mut dispatches = Vec::<Dispatch>::new();
            for entry in entries {
                let dispatch = dispatch(entry, progress, outlook)?;
                dispatches
                    .iter()
                    .try_for_each(|other| together(other.step, dispatch.step, progress))?;
                dispatches.push(dispatch);
            }
            Ok(Proposal::Dispatch(dispatches))
        }
    }
}

/// The first JSON value that looks like a proposal, whatever prose or fence is around it.
fn find_json(said: &str) -> Option<Value> {
    // Only the first is tried: the rest of a broken list must not pass for a whole proposal.
    let has_key = |at: &usize| said[at + 1..].trim_start().starts_with('"');
    let start = said.match_indices('{').map(|(at, _)| at).find(has_key)?;
    let list = said[..start].trim_end().strip_suffix('[').map(str::len);
    Deserializer::from_str(&said[list.unwrap_or(start)..]).into_iter().next()?.ok()
}

fn end(entry: &Value, progress: &Progress, outlook: &Outlook) -> Result<Proposal, String> {
    if !outlook.is_complete {
        return Err(format!("the flow is not complete; {}", next(progress, outlook)));
    }
    if let Some(objection) = progress.objections().first() {
        return Err(format!("`{}` still asks for revision", objection.from));
    }
    let report = words(&entry["report"]).ok_or("an end needs a `report`")?;
    Ok(Proposal::End { report })
}

fn dispatch(entry: &Value, progress: &Progress, outlook: &Outlook) -> Result<Dispatch, String> {
    if entry["end"] == true {
        return Err("an end cannot come with a dispatch".into());
    }
    let step = step_for(entry["to"].as_str().ok_or(FORMAT)?.trim(), progress, outlook)?;
    let prompt = words(&entry["prompt"]).ok_or("a dispatch needs a `prompt`")?;
    let path = match &entry["path"] {
        Value::Null => None,
        Value::String(path) if path.trim().is_empty() => None,
        Value::String(path) => Some(RelPath::new(path).map_err(|error| error.to_string())?),
        _ => return Err("`path` is the path of one file".into()),
    };
    Ok(Dispatch { step, prompt, path })
}

/// The step that a dispatch to this member would run: its next, one that did not pass, or its last.
pub fn step_for(name: &str, progress: &Progress, outlook: &Outlook) -> Result<StepId, String> {
    let is_its = |step: &StepId| progress.member(*step).as_str() == name;
    let failed = outlook.failed.iter().filter(|step| outlook.repeatable.contains(step));
    let open = outlook.ready.iter().chain(failed).chain(outlook.repeatable.iter().rev());
    if let Some(step) = open.copied().find(is_its) {
        return Ok(step);
    }
    let name = text::one_line(name, 64);
    let mut waits = outlook.waiting.iter().filter(|(step, _)| step.as_ref().is_some_and(is_its));
    let fault = match waits.next() {
        Some((_, wait)) => wait.clone(),
        None if progress.steps().any(|step| is_its(&step)) => {
            format!("it is not the turn of `{name}`")
        }
        None => format!("`{name}` is not on the team"),
    };
    Err(format!("{fault}; {}", next(progress, outlook)))
}

fn together(a: StepId, b: StepId, progress: &Progress) -> Result<(), String> {
    let (first, second) = (progress.member(a), progress.member(b));
    if first == second {
        return Err(format!("`{first}` is named twice; give it one prompt"));
    }
    if progress.leads_to(a, b) || progress.leads_to(b, a) {
        return Err(format!(
            "`{first}` and `{second}` cannot work at once, since one follows the other"
        ));
    }
    Ok(())
}

/// What would take the flow further.
pub fn next(progress: &Progress, outlook: &Outlook) -> String {
    let names = |steps: &[StepId]| text::list(steps.iter().map(|step| progress.member(*step)));
    let mut parts = Vec::new();
    parts.extend((!outlook.ready.is_empty()).then(|| format!("next: {}", names(&outlook.ready))));
    parts.extend(
        (!outlook.failed.is_empty()).then(|| format!("not passed: {}", names(&outlook.failed))),
    );
    parts.extend(outlook.waiting.iter().map(|(_, wait)| wait.clone()));
    if parts.is_empty() { "the flow is complete".into() } else { parts.join("; ") }
}

fn words(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(Into::into)
}

/// For providers that can hold a reply to a schema, in the strict form that they all accept.
pub fn schema<'a>(members: impl IntoIterator<Item = &'a AgentName>) -> Value {
    let object = |properties: Value| {
        let required: Vec<_> =
            properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let dispatch = object(json!({
        "to": {"type": "string", "enum": Vec::from_iter(members)},
        "prompt": {"type": "string"},
        "path": {"type": ["string", "null"]},
    }));
    let end =
        object(json!({"end": {"type": "boolean", "enum": [true]}, "report": {"type": "string"}}));
    object(json!({"proposal": {"anyOf": [dispatch, {"type": "array", "items": dispatch}, end]}}))
}
