//! Where a flow stands: why it has not passed, or what it reports.

use super::Scheduler;
use crate::{
    base::text,
    flow::{Outlook, Report},
    wasm::Halt,
};

impl Scheduler {
    /// A reason to stop that no further dispatch could mend.
    pub fn final_halt(&self, outlook: &Outlook) -> Option<Halt> {
        let halts = outlook.failed.iter().filter_map(|step| self.halts.get(step));
        let is_final = outlook.exhausted.is_some()
            || halts.clone().any(|halt| matches!(halt, Halt::Rejected(_) | Halt::Paused(..)))
            || (outlook.ready.is_empty()
                && outlook.failed.is_empty()
                && !outlook.missing_flags.is_empty())
            || (outlook.ready.is_empty() && outlook.repeatable.is_empty());
        self.halt(outlook).filter(|_| is_final)
    }

    /// Why the flow, with nothing running, has not passed.
    pub fn halt(&self, outlook: &Outlook) -> Option<Halt> {
        let objections = self.verdicts().join("\n\n");
        let beside = if objections.is_empty() { String::new() } else { format!("\n{objections}") };
        let halts = || outlook.failed.iter().filter_map(|step| self.halts.get(step));
        let waits = || text::list(outlook.waiting.iter().map(|(_, wait)| wait));

        // A failure outranks a pause: nothing that the user could add would make this run pass.
        if let Some(failure) =
            self.rejection().or(halts().find(|halt| matches!(halt, Halt::Failed(_))))
        {
            Some(failure.clone())
        } else if let Some(gate) = &outlook.exhausted {
            Some(Halt::Rejected(format!("{gate}{beside}")))
        } else if let Some(pause) = halts().find(|halt| matches!(halt, Halt::Paused(..))) {
            Some(pause.clone())
        } else if outlook.is_complete && objections.is_empty() {
            self.unreviewed().map(Halt::Failed)
        } else if outlook.is_complete || !outlook.failed.is_empty() {
            Some(Halt::Objected(objections))
        } else if outlook.missing_flags.is_empty() {
            Some(Halt::Failed(format!("the flow cannot go on: {}{beside}", waits())))
        } else {
            let flags: Vec<_> =
                outlook.missing_flags.iter().map(|flag| format!("--flag {flag}")).collect();
            Some(Halt::Paused(format!("{}; resume with {}", waits(), flags.join(" or ")), None))
        }
    }

    pub(super) fn rejection(&self) -> Option<&Halt> {
        self.halts.values().find(|halt| matches!(halt, Halt::Rejected(_)))
    }

    /// Why a flow that is complete may not end yet.
    pub fn obstacle(&self) -> Option<String> {
        let objector = self.objections.lock().own.keys().next().cloned();
        objector
            .map(|member| format!("`{member}` still asks for revision"))
            .or_else(|| self.unreviewed())
    }

    fn unreviewed(&self) -> Option<String> {
        let objections = self.objections.lock();
        let (reviewer, author) = objections.owed.iter().next()?;
        Some(format!("`{reviewer}` has not reviewed the changes of `{author}`"))
    }

    fn verdicts(&self) -> Vec<String> {
        self.objections.lock().own.iter().map(|(from, text)| format!("{from}: {text}")).collect()
    }

    /// The failures and objections that stand, each on a new line.
    pub fn troubles(&self, outlook: &Outlook) -> String {
        let failures = outlook.failed.iter().filter_map(|step| self.halts.get(step));
        failures.map(Halt::to_string).chain(self.verdicts()).map(|why| format!("\n{why}")).collect()
    }

    pub(super) fn report(&self) -> String {
        match &self.progress.last_reports()[..] {
            [only] => only.text.to_string(),
            all => {
                let lines = all.iter().map(|Report { from, text, .. }| format!("{from}: {text}"));
                lines.collect::<Vec<_>>().join("\n\n")
            }
        }
    }
}
