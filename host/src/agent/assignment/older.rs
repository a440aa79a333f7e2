//! An assignment that ended under an earlier edition's prompts and gates. Today's could not derive
//! what it recorded, so that stands: its role is not run, and its work is not judged again.

use super::Assignment;
use crate::{
    journal::{Ending, Event, GateKind, GateResult},
    wasm::Halt,
};

impl Assignment {
    /// Does again what `events` did, and ends as they did.
    pub async fn stand(&self, events: Vec<&Event>) -> Result<String, Halt> {
        if let Some(notes) = &self.context.notes {
            // For what this marks as private. The notes themselves were read back then.
            let _ = notes.first().await;
        }
        let (mut result, mut was_rejected) = (Err(Halt::Unrecorded), false);
        for event in events {
            match event {
                Event::ToolCalled { effects, .. } => self.context.redo(effects).await?,
                Event::Gate(GateResult { gate: GateKind::Verdict, passed, .. }) => {
                    was_rejected = !passed
                }
                Event::AssignmentEnded { ending, report, .. } => {
                    let report = report.clone();
                    result = match ending {
                        Ending::Passed => Ok(report),
                        Ending::SentBack if self.member.agent.policy.reviews() => {
                            Err(Halt::Objected(report))
                        }
                        Ending::SentBack => Err(Halt::SentBack(report)),
                        Ending::Failed if was_rejected => Err(Halt::Rejected(report)),
                        Ending::Failed => Err(Halt::Failed(report)),
                        Ending::Paused => Err(Halt::Paused(report, None)),
                    };
                }
                _ => self.redo_event(event).await?,
            }
        }
        if result.is_ok() {
            self.judge.lock().await.adopt().await?;
        }
        result
    }
}
