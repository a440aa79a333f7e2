//! Teams: flows, leaders, captains and peers.

mod captain;
mod conditions;
mod custody;
mod guardrails;
mod leader;
mod loops;
mod nested;
mod parallel;
mod peers;
mod repairs;
mod runtimes;

use serde_json::{Value, json};

use crate::support::{Output, Project, Script, call};

const PASS: &str = r#"{"verdict": "pass"}"#;
const REVISE: &str = r#"{"verdict": "needs_revision", "issues": ["off by one"]}"#;
const REJECT: &str = r#"{"verdict": "reject", "issues": ["wrong idea"]}"#;
const END: &str = r#"{"end": true, "report": "all done"}"#;

/// A team file with those of the agents `a` to `d`, `coder` and `reviewer` that the flow names.
fn team_file(flow: &str, rest: &str) -> String {
    let words: Vec<_> = flow.split(|c: char| !c.is_alphanumeric()).collect();
    let agents = [
        ("a", "role = 'agent'"),
        ("b", "role = 'agent'"),
        ("c", "role = 'agent'"),
        ("d", "role = 'agent'"),
        ("coder", "scope = ['src/**']"),
        ("reviewer", "role = 'reviewer'"),
    ];
    let named = agents.iter().filter(|(name, _)| words.contains(name));
    let agents: String = named.map(|(name, key)| format!("agents.{name}.{key}\n")).collect();
    format!("team.flow = '''{flow}'''\n{agents}{rest}")
}

fn team(flow: &str, rest: &str) -> Project {
    Project::new().team(&team_file(flow, rest))
}

fn led(flow: &str, rest: &str) -> Project {
    team(flow, &format!("team.leader = 'lead'\nagents.lead.role = 'agent'\n{rest}"))
}

impl Script {
    /// An agent's replies, in order.
    fn replies(self, agent: &str, texts: &[&str]) -> Self {
        texts.iter().fold(self, |script, text| script.says(agent, text))
    }

    /// The leader's replies: each is a proposal, or just the name of a member to dispatch.
    fn leads(self, steps: &[&str]) -> Self {
        steps.iter().fold(self, |script, step| match step.contains(['{', ' ']) {
            true => script.says("lead", step),
            false => script.says("lead", &json!({"to": step, "prompt": "go"}).to_string()),
        })
    }

    /// One assignment of a plain agent: a call, then its report.
    fn does(self, agent: &str, call: Value, report: &str) -> Self {
        self.calls(agent, [call]).says(agent, report)
    }

    /// One assignment of a plain agent that fails, by giving no answer.
    fn fails(self, agent: &str) -> Self {
        self.replies(agent, &["", "", ""])
    }

    fn slowly(self, agent: &str, text: &str) -> Self {
        self.entry(agent, json!({"delay": "1s", "text": text}))
    }

    fn plans(self, tasks: &[&str]) -> Self {
        let tasks: String = tasks.iter().map(|task| format!("  - {{{task}}}\n")).collect();
        self.says("captain", &format!("tasks:\n{tasks}"))
    }
}

/// Each of these agents reports once, with its name and ` done`.
fn each(agents: &str) -> Script {
    agents.split(' ').fold(Script::new(), |script, name| script.says(name, &format!("{name} done")))
}

fn ask(to: &str, text: &str) -> Value {
    call("send_message", json!({"to": to, "text": text}))
}

fn flag(name: &str) -> Value {
    call("set_flag", json!({"name": name}))
}

fn view(path: &str) -> Value {
    call("view_file", json!({"path": path}))
}

/// One field of each event of a kind.
fn fields(project: &Project, event: &str, field: &str) -> Vec<String> {
    let events = project.events_named(event);
    events.iter().map(|event| event[field].as_str().unwrap().to_owned()).collect()
}

/// Who was set to work, in order, leaving out the leader and the captain.
fn worked(project: &Project) -> String {
    let ids = fields(project, "assignment_started", "assignment");
    let names = ids.iter().map(|id| id.rsplit_once('.').unwrap().0);
    names.filter(|name| !["lead", "captain"].contains(name)).collect::<Vec<_>>().join(" ")
}

/// The most that were ever between the one event and the other at once.
fn peak(project: &Project, begins: &str, ends: &str) -> i32 {
    let counts = project.events().into_iter().scan(0, |count, event| {
        *count += i32::from(event["event"] == begins) - i32::from(event["event"] == ends);
        Some(*count)
    });
    counts.max().unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in\n{text}");
    }
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.is_empty() && !text.contains(part), "did not expect {part:?} in\n{text}");
}

/// The run ended with this code, applied nothing, and its error has all these parts.
#[track_caller]
fn assert_stops(out: &Output, code: i32, parts: &[&str]) {
    let run = out.assert_code(code).json();
    assert_eq!(run["applied"], false);
    assert_has(run["error"].as_str().unwrap(), parts);
}

/// The host overruled exactly as many replies as there are reasons, each for its reason.
#[track_caller]
fn assert_overruled(project: &Project, reasons: &[&str]) {
    let found = fields(project, "overruled", "why");
    assert_eq!(found.len(), reasons.len(), "{found:#?}");
    for (found, reason) in found.iter().zip(reasons) {
        assert_has(found, &[reason]);
    }
}
