//! Files that are put before an agent, so that it spends no turn on reading them.

use crate::{
    base::{RelPath, text},
    wasm::wit::Document,
    workspace::Tree,
};

/// About 30,000 tokens, sent again with every request of the assignment.
const MAX_BYTES: usize = 128 << 10;

/// The text files at or below `paths`. `skipped` hears of each that is left out, and why.
pub fn documents<'a>(
    tree: &Tree,
    paths: impl IntoIterator<Item = &'a RelPath>,
    mut skipped: impl FnMut(String),
) -> Vec<Document> {
    let (mut documents, mut room) = (Vec::new(), MAX_BYTES);
    let mut too_large = Vec::new();
    for path in paths {
        let files = tree.walk(path).map_err(|error| skipped(error.to_string()));
        for file in files.into_iter().flatten() {
            let bytes = match tree.read(&file) {
                Ok(bytes) if bytes.len() <= room => bytes,
                _ => {
                    too_large.push(file);
                    continue;
                }
            };
            let text = text::decode(&bytes).unwrap_or_else(|_| latin1(&bytes));
            if text.contains('\0') {
                skipped(format!("`{file}` is binary"));
            } else {
                room -= bytes.len();
                documents
                    .push(Document { path: file.to_string(), text: text.replace("\r\n", "\n") });
            }
        }
    }
    if !too_large.is_empty() {
        let names = text::one_line(&text::list(&too_large), 300);
        skipped(format!("there is no room in {} KiB for {names}", MAX_BYTES >> 10));
        documents
            .push(Document { path: names, text: "[too large to show; view what you need]".into() });
    }
    documents
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
