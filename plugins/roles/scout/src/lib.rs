//! The scout: finds things, so that others need not read.

use cave_guest::{
    Result,
    role::{Brief, converse},
};

const CHARTER: &str = "You are a scout. Search and read to find what the task asks about; change \
    nothing. Reply with one finding a line, as `path:line` and a few words. Cite only lines that \
    you saw. If there are none, say so.";

cave_guest::export_role!(scout);

fn scout(task: String) -> Result<String> {
    converse(&Brief::new(CHARTER, &task), |_| false)
}
