//! Tests that have passed the `red` gate, and are closed to whoever must make them pass.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::{
    base::{AgentName, RelPath, Scope},
    team::Agent,
    workspace::{Closed, Tree},
};

/// By qa. A qa that works again replaces what it froze.
#[derive(Default)]
pub struct Frozen(Mutex<BTreeMap<AgentName, Tests>>);

struct Tests {
    files: BTreeSet<RelPath>,
    globs: Option<Scope>,
    red: BTreeSet<String>,
}

impl Frozen {
    pub fn freeze(&self, qa: &Agent, tree: &Tree, red: BTreeSet<String>) {
        let own = tree.changes().iter().filter(|(_, change)| change.author == qa.name);
        let mut files: BTreeSet<_> = own.map(|(path, _)| path.clone()).collect();
        files.retain(|file| qa.freeze.as_ref().is_none_or(|globs| globs.contains(file)));
        self.0.lock().insert(qa.name.clone(), Tests { files, globs: qa.freeze.clone(), red });
    }

    pub fn closed(&self) -> Vec<Closed> {
        let closed = |(qa, tests): (&AgentName, &Tests)| Closed {
            paths: tests.files.clone(),
            globs: tests.globs.clone().unwrap_or_default(),
            reason: format!("`{qa}` froze it; if a test is wrong, report STATUS:rejected and why"),
        };
        self.0.lock().iter().map(closed).collect()
    }

    pub fn files(&self) -> BTreeSet<RelPath> {
        self.0.lock().values().flat_map(|tests| tests.files.clone()).collect()
    }

    pub fn red_tests(&self) -> BTreeSet<String> {
        self.0.lock().values().flat_map(|tests| tests.red.clone()).collect()
    }
}
