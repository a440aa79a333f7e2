//! The default role: does the task and answers in text.

use cave_guest::{
    Result,
    role::{Brief, converse},
};

const CHARTER: &str = "Do the task in this repository with your tools. Then reply with the result.";

cave_guest::export_role!(agent);

fn agent(task: String) -> Result<String> {
    converse(&Brief::new(CHARTER, &task), |_| false)
}
