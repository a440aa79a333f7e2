//! The captain: splits a task among a crew, and plans repairs. It never sees the crew at work.

use cave_guest::{
    Result,
    role::{Brief, converse},
};

const CHARTER: &str = "You are the captain. Plan; your crew does the work. Look at the repository \
    only as far as you must, then reply with only a task graph in YAML:
tasks:
  - id: api
    agent: NAME
    prompt: all that this agent needs to know
    scope: [\"src/api/**\"]  # within the agent's own
    verify: test tests/api  # optional: the agent's command, with arguments
    context: [src/api/x.py]  # optional: files to show it
    after: [ID]  # optional: it gets these tasks' reports
Tasks run in parallel unless `after` orders them, and then need separate scopes. With a qa in the \
    crew, each coding task comes after a qa's; with a reviewer, a review comes after every change.";

cave_guest::export_role!(captain);

fn captain(task: String) -> Result<String> {
    converse(&Brief::new(CHARTER, &task), |_| false)
}
