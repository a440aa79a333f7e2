//! What a run may still spend. A call's cost is set aside before it is made, so agents working at
//! once cannot each spend the same remainder.

use parking_lot::Mutex;

use crate::{
    journal::Usage,
    team::{Budget, ModelSpec},
    wasm::Halt,
};

pub struct Ledger {
    budget: Budget,
    state: Mutex<State>,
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
    pub fn new(budget: Budget) -> Self {
        Self { budget, state: Mutex::default() }
    }

    /// Sets aside a request's estimated input. Its output is known only afterwards.
    pub fn hold(&self, tokens: u64, model: Option<&ModelSpec>) -> Result<Hold<'_>, Halt> {
        let price = model.and_then(|model| model.price);
        let usd = price.map_or(0.0, |price| tokens as f64 * price.input / 1e6);
        let (budget, mut state) = (&self.budget, self.state.lock());
        let spent_usd = state.spent.usd.unwrap_or(0.0);
        if state.calls >= budget.model_calls {
            return Err(spent("model_calls", budget.model_calls, ""));
        }
        if state.spent.tokens().saturating_add(state.held_tokens + tokens) > budget.tokens {
            let used = format!(
                " ({} used, and the next request takes about {tokens})",
                state.spent.tokens()
            );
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
        self.state.lock().spent += usage;
    }

    /// Ends when the run's time is up.
    pub async fn out_of_time(&self) -> Halt {
        tokio::time::sleep(self.budget.time).await;
        spent("time", humantime::format_duration(self.budget.time), "")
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
