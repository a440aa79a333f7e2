//! What an assignment makes of the resumes that the journal holds.

use std::sync::atomic::Ordering;

use super::Assignment;
use crate::{
    base::text,
    journal::{Ending, Resumption},
    wasm::Halt,
};

impl Assignment {
    /// Takes in the resumes that came at this point. True if one reopened the assignment.
    pub async fn take_resumptions(&self) -> bool {
        let now = self.model_calls.load(Ordering::Relaxed);
        let due: Vec<_> = self.resumptions.lock().extract_if(.., |one| one.after <= now).collect();
        for Resumption { message, scopes, .. } in &due {
            let own = scopes.iter().filter(|(name, _)| *name == self.member.agent.origin);
            let globs = text::list(own.map(|(_, glob)| glob));
            // Its system prompt stays as it was, since providers sign replies together with that.
            let widened = (!globs.is_empty()).then(|| format!("You may now also write: {globs}."));
            widened.iter().chain(message).for_each(|text| self.notices.lock().quote_user(text));
        }
        let is_reopened = due.iter().any(|one| one.is_reopened);
        if is_reopened {
            self.judge.lock().await.give_fresh_attempts();
            self.toolbox.forgive();
        }
        is_reopened
    }

    /// Why it stopped, if it stopped here before too and the user has let it go on, or if the
    /// earlier release that began it did not stop it here.
    pub async fn reprieve<T>(&self, result: &Result<T, Halt>) -> Option<String> {
        let Err(Halt::Failed(why) | Halt::Paused(why, _)) = result else { return None };
        (self.take_resumptions().await || self.is_in_older_part()).then(|| why.clone())
    }

    /// Has every conversation told that the role is being run again.
    pub fn note_retry(&self, why: &str) {
        let notice =
            format!("An earlier attempt ended: {why}\nIts changes are still in the files.");
        self.notices.lock().texts.push(notice);
    }

    /// Whether its next reply is one that an earlier edition recorded.
    pub fn is_in_older_part(&self) -> bool {
        let (log, next) = (&self.context.log, self.model_calls.load(Ordering::Relaxed) + 1);
        log.journal.past().has_older_reply(&log.assignment, next)
    }

    /// What stopped it from outside, such as a budget or a server, is known only from its ending.
    pub fn as_recorded(&self, halt: Halt) -> Halt {
        let log = &self.context.log;
        match (halt, log.journal.past().ending(&log.assignment)) {
            (Halt::Unrecorded, Some((Ending::Failed, why))) => Halt::Failed(why.into()),
            (Halt::Unrecorded, Some((Ending::Paused, why))) => Halt::Paused(why.into(), None),
            (halt @ Halt::Unrecorded, _) => Halt::Paused(halt.to_string(), None),
            (halt, _) => halt,
        }
    }
}
