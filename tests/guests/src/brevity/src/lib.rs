//! A condition: the latest report has at most three words. It crashes on the word `crash`.

use cave_guest::condition::{Kind, Message};

cave_guest::export_condition!(is_brief);

fn is_brief(log: &[Message]) -> bool {
    let report = log.iter().rfind(|message| message.kind == Kind::Report);
    assert!(report.is_none_or(|report| report.text != "crash"));
    report.is_some_and(|report| report.text.split_whitespace().count() <= 3)
}
