//! The repository's rules and skills, as the run found them.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use crate::{
    base::{RelPath, Sha256, text},
    journal::Journal,
    lock::Lock,
    staging::guidance,
    workspace::Tree,
};

pub struct Guidance {
    lock: Option<Arc<Lock>>,
    texts: OnceLock<BTreeMap<RelPath, String>>,
}

impl Guidance {
    pub fn new(lock: Option<Arc<Lock>>) -> Self {
        Self { lock, texts: OnceLock::new() }
    }

    /// By their files. They are read once, and are the same however often the run is resumed.
    pub fn texts(&self, tree: &Tree, journal: &Journal) -> &BTreeMap<RelPath, String> {
        self.texts.get_or_init(|| {
            let what = "the repository's rules and skills".into();
            let blobs: BTreeMap<RelPath, Sha256> =
                journal.consult(None, what, || self.store(tree, journal));
            let read =
                |(path, blob)| Some((path, text::lossy(&tree.blobs().get(blob).ok()?).into()));
            blobs.into_iter().filter_map(read).collect()
        })
    }

    fn store(&self, tree: &Tree, journal: &Journal) -> BTreeMap<RelPath, Sha256> {
        let store = |path: &RelPath, (text, doubt): (String, _)| {
            if self.lock.as_ref().is_some_and(|lock| !lock.allows(path, &text)) {
                return Err("the lock does not pin its text; run `cave-host lock`".to_owned());
            }
            guidance::warn_of_encoding(journal, path, doubt);
            tree.blobs().put(journal.redactor().text(text).as_bytes()).map_err(|it| it.to_string())
        };
        let stored = guidance::find(tree).into_iter().filter_map(|(path, text)| {
            let warn = |why| journal.warn(format!("agents are not given `{path}`: {why}"));
            let blob = text.and_then(|text| store(&path, text)).map_err(warn).ok()?;
            Some((path, blob))
        });
        stored.collect()
    }
}
