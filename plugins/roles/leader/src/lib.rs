//! The leader: chooses who works next, and on what. It is asked afresh for each step.

use cave_guest::{
    Result,
    role::{Brief, converse},
};

const CHARTER: &str = "You lead a team; its members do the work. Choose the next step. Reply with \
    JSON only: {\"to\":NAME,\"prompt\":TEXT} for a member whose turn it is (add \"path\" to show it \
    a file), a list of those to run in parallel, or {\"end\":true,\"report\":TEXT} once the flow is \
    complete. A member that has worked may be sent back to it; all after it must then work again. \
    You alone enforce members' rules.";

cave_guest::export_role!(leader);

fn leader(task: String) -> Result<String> {
    converse(&Brief::new(CHARTER, &task), |_| false)
}
