//! Trials, added up.

use serde::Serialize;

use super::Trial;
use crate::journal::{Event, Usage};

#[derive(Clone, Default, Serialize)]
pub struct Score {
    pub trials: usize,
    pub passed: usize,
    pub tokens: u64,
    pub estimated: bool,
    /// `None` if any model that was asked has no price.
    pub usd: Option<f64>,
    /// Those that had to be in a form: CACP, a verdict, citations or a schema.
    pub reports: usize,
    pub compliant: usize,
    pub false_claims: usize,
}

impl Score {
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Self {
        let (mut score, mut usage) = (Self::default(), Usage::default());
        let mut billed = Usage::default();
        for trial in trials {
            score.trials += 1;
            score.passed += usize::from(trial.passed);
            usage += trial.summary.usage;
            // Scripted replies are free.
            let live = trial.summary.agents.values().filter(|agent| agent.model != "scripted");
            billed += live.map(|agent| agent.usage).sum();
            for record in &trial.records {
                if let Event::Reported { noncompliant, false_claims } = &record.event {
                    score.reports += 1;
                    score.compliant += usize::from(!noncompliant);
                    score.false_claims += false_claims.len();
                }
            }
        }
        let usd = billed.usd.filter(|_| !billed.is_partly_priced);
        Self { tokens: usage.tokens(), estimated: usage.estimated, usd, ..score }
    }

    pub fn is_perfect(&self) -> bool {
        self.trials > 0 && self.passed == self.trials
    }
}
