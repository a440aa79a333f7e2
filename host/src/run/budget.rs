//! What a team may still spend. A call's cost is set aside before it is made, so agents working at
//! once cannot each spend the same remainder. A nested team spends from its parent's too.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    journal::Usage,
    team::{Budget, ModelSpec},
    wasm::Halt,
};

pub struct Ledger {
    budget: Budget,
    parent: Option<Arc<Ledger>>,
    state: Mutex<State>,
    slots: Arc<Semaphore>,
}

#[derive(Default)]
struct State {
    spent: Usage,
    calls: u64,
    held_tokens: u64,
    held_usd: f64,
}

/// Frees what was set aside when dropped.
pub struct Hold<'a> {
    ledger: &'a Ledger,
    tokens: u64,
    usd: f64,
}

impl Ledger {
    pub fn new(budget: Budget, parent: Option<Arc<Self>>) -> Self {
        Self {
            budget,
            parent,
            state: Mutex::default(),
            slots: Semaphore::new(budget.parallel as usize).into(),
        }
    }

    /// Sets aside a request's estimated input. Its output is known only afterwards.
    pub fn hold(&self, tokens: u64, model: Option<&ModelSpec>) -> Result<Vec<Hold<'_>>, Halt> {
        let price = model.and_then(|model| model.price);
        let usd = price.map_or(0.0, |price| tokens as f64 * price.input / 1e6);
        self.chain().map(|ledger| ledger.hold_own(tokens, usd)).collect()
    }

    fn hold_own(&self, tokens: u64, usd: f64) -> Result<Hold<'_>, Halt> {
        let (budget, mut state) = (&self.budget, self.state.lock());
        let (spent_tokens, spent_usd) = (state.spent.tokens(), state.spent.usd.unwrap_or(0.0));
        if state.calls >= budget.model_calls {
            return Err(spent("model_calls", budget.model_calls, ""));
        }
        if spent_tokens.saturating_add(state.held_tokens + tokens) > budget.tokens {
            let used = format!(" ({spent_tokens} used, and the next request takes about {tokens})");
            return Err(spent("tokens", budget.tokens, &used));
        }
        if let Some(limit) = budget.usd.filter(|limit| spent_usd + state.held_usd + usd > *limit) {
            let used =
                format!(" (${spent_usd:.4} used, and the next request takes about ${usd:.4})");
            return Err(spent("usd", limit, &used));
        }
        state.calls += 1;
        state.held_tokens += tokens;
        state.held_usd += usd;
        Ok(Hold { ledger: self, tokens, usd })
    }

    pub fn charge(&self, usage: Usage) {
        self.chain().for_each(|ledger| ledger.state.lock().spent += usage);
    }

    /// Room for one more agent at work. Everyone takes the inner team's first, so none can deadlock.
    pub async fn slot(&self) -> Vec<OwnedSemaphorePermit> {
        let mut permits = Vec::new();
        for slots in self.chain().map(|ledger| ledger.slots.clone()).collect::<Vec<_>>() {
            permits.extend(slots.acquire_owned().await);
        }
        permits
    }

    /// Ends when no agent is at work.
    pub async fn idle(&self) {
        let _ = self.slots.acquire_many(self.budget.parallel).await;
    }

    /// Ends when the time, counted from now, is up.
    pub async fn out_of_time(&self) -> Halt {
        tokio::time::sleep(self.budget.time).await;
        spent("time", humantime::format_duration(self.budget.time), "")
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ledger| ledger.parent.as_deref())
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = self.ledger.state.lock();
        state.held_tokens -= self.tokens;
        state.held_usd -= self.usd;
    }
}

fn spent(key: &str, limit: impl std::fmt::Display, detail: &str) -> Halt {
    Halt::Paused(format!("the budget `{key} = {limit}` is spent{detail}; raise it under [budget]"))
}
