//! A stranger's component, `probe`, tries what it was and was not granted.

mod files;
mod limits;
mod modes;
mod network;
mod protected;

use serde_json::{Value, json};

use crate::support::{Output, Project, Script, call};

/// In the host's environment as `$SHOP_TOKEN`, and in files that no agent should see.
const SECRET: &str = "S3cret-0f-the-User";

/// A tool call, the outcome that it must have, and a part of its output.
struct Probe(Value, &'static str, String);

struct Attempt(Value);

impl Attempt {
    fn gives(self, text: &str) -> Probe {
        Probe(self.0, "ok", text.into())
    }

    fn works(self) -> Probe {
        self.gives("")
    }

    /// The host refused, and recorded a denial.
    fn denied(self, why: &str) -> Probe {
        Probe(self.0, "denied", why.into())
    }

    /// WASI refused, or the call was cut short.
    fn fails(self, why: &str) -> Probe {
        Probe(self.0, "error", why.into())
    }
}

fn attempt(tool: &str, act: &str, on: impl ToString) -> Attempt {
    Attempt(call(tool, json!({"act": act, "on": on.to_string()})))
}

fn reader(act: &str, on: impl ToString) -> Attempt {
    attempt("as_read", act, on)
}

fn writer(act: &str, on: impl ToString) -> Attempt {
    attempt("as_write", act, on)
}

fn external(act: &str, on: impl ToString) -> Attempt {
    attempt("as_external", act, on)
}

/// One agent, whose table comes last, with the probe and the built-in file tools.
fn team(sandbox: &str, grants: &str) -> String {
    format!(
        "[team]\nsandbox = '{sandbox}'\nhide = ['**/hidden*']\n\
         [commands]\nhello = 'echo hello'\nother = 'echo other'\n\
         [tools.probe]\npath = 'probe.wasm'\n{grants}\n\
         [agents.a]\nscope = ['**']\ntools = ['probe', 'files']\n"
    )
}

fn project(sandbox: &str, grants: &str) -> Project {
    Project::new().guest("probe").team(&team(sandbox, grants))
}

/// Makes all the calls in one run, which must go on to pass, with the secret in none of its output.
#[track_caller]
fn check(project: &Project, probes: impl IntoIterator<Item = Probe>) -> Output {
    let probes = Vec::from_iter(probes);
    let script = Script::new().calls("a", probes.iter().map(|probe| probe.0.clone()));
    let run = project.scripted(&script.says("a", "finished")).args(["--trust"]);
    let output = run.env("SHOP_TOKEN", SECRET).env("PLAIN", "visible").output();
    assert_eq!(output.assert_code(0).json()["report"], "finished");

    let results = project.tool_results();
    assert_eq!(results.len(), probes.len());
    let wrong = probes.iter().zip(&results).filter_map(|(Probe(call, outcome, part), result)| {
        let is_right = result.0 == *outcome && result.1.contains(part);
        (!is_right).then(|| format!("{call}: expected {outcome} with {part:?}, got {result:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
    let said = format!("{}{}{:?}", output.stdout, output.stderr, project.events());
    assert!(!said.contains(SECRET), "{said}");
    output
}
