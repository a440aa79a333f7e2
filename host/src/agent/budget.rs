//! What may still be spent. The most that a call can cost is set aside before it is made, so agents
//! working at once cannot each spend the same remainder.

use std::{fmt::Display, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};

use crate::{
    base::AgentName,
    journal::{Limit, Usage},
    team::{Allowance, Budget, ModelSpec, Price},
    wasm::Halt,
};

/// No model is known to write more in one reply, so with this much set aside no cap need be sent.
const LONGEST_REPLY: u64 = 128 << 10;

/// Rather than have less room than this to reply in, a call waits for others to end.
const FAIR_REPLY: u64 = 4096;

/// With less than this, a call would only be cut off.
const SHORTEST_REPLY: u64 = 256;

/// One table's limits, and what has been spent against them.
pub struct Account {
    limits: Allowance,
    /// An agent or a nested team.
    owner: Option<AgentName>,
    kind: Limit,
    state: Mutex<State>,
    /// Whether its time is up. The halt waits for those who are listening, so they can save their work.
    is_late: watch::Sender<bool>,
}

#[derive(Default)]
struct State {
    spent: Usage,
    calls: u64,
    time: Duration,
    held_tokens: u64,
    held_usd: f64,
}

/// A team's account and its `parallel` slots. A nested team spends from its parent's too.
pub struct Ledger {
    account: Account,
    parent: Option<Arc<Ledger>>,
    parallel: u32,
    slots: Arc<Semaphore>,
    shared: Arc<SharedBudget>,
}

/// Shared by all of a run's ledgers.
#[derive(Default)]
struct SharedBudget {
    turn: Mutex<()>,
    freed: Notify,
}

/// What is known of a call before it is made.
#[derive(Clone, Copy, Default)]
pub struct Quote {
    pub input: u64,
    /// The cap that the team file puts on its reply.
    pub cap: Option<u64>,
    pub price: Option<Price>,
}

/// Frees what was set aside when dropped.
pub struct Hold<'a> {
    /// The cap that keeps the reply within it.
    pub cap: Option<u64>,
    accounts: Vec<&'a Account>,
    shared: &'a SharedBudget,
    tokens: u64,
    usd: f64,
}

impl Quote {
    fn usd(&self, output: u64) -> f64 {
        self.price.map_or(0.0, |price| {
            let input = price.input.max(price.write_rate());
            (self.input as f64 * input + output as f64 * price.output) / 1e6
        })
    }

    /// The longest reply that this many dollars pay for. Negative if they do not cover the input.
    fn output_for(&self, usd: f64) -> i64 {
        match (usd - self.usd(0), self.price.map_or(0.0, |price| price.output)) {
            (..0.0, _) => -1,
            (_, 0.0) => i64::MAX,
            (rest, rate) => (rest * 1e6 / rate) as i64,
        }
    }
}

impl Account {
    pub fn new(limits: Allowance, owner: Option<&AgentName>) -> Self {
        Self {
            limits,
            owner: owner.cloned(),
            kind: Limit::Budget,
            state: Mutex::default(),
            is_late: watch::Sender::default(),
        }
    }

    /// Ends when the time that is left, counted from now, is up.
    pub async fn out_of_time(&self) -> Halt {
        let Some(limit) = self.limits.time else { return std::future::pending().await };
        let left = limit.saturating_sub(self.state.lock().time);
        tokio::time::sleep(left).await;
        self.is_late.send_replace(true);
        self.is_late.closed().await;
        self.time_spent()
    }

    fn time_spent(&self) -> Halt {
        self.spent("time", humantime::format_duration(self.limits.time.unwrap_or_default()), "")
    }

    pub fn charge_time(&self, time: Duration) {
        self.state.lock().time += time;
    }

    /// The longest reply that it could pay for: once the calls under way have ended, and now.
    fn room(&self, quote: &Quote, least: i64) -> Result<(i64, i64), Halt> {
        let (State { spent, calls, held_tokens, held_usd, .. }, input) =
            (&*self.state.lock(), quote.input);
        if let Some(limit) = self.limits.model_calls.filter(|limit| calls >= limit) {
            return Err(self.spent("model_calls", limit, ""));
        }
        let (mut left, mut free) = (i64::MAX, i64::MAX);
        if let Some(limit) = self.limits.tokens {
            let signed = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
            left = signed(limit) - signed(spent.tokens().saturating_add(input));
            free = left.saturating_sub(signed(*held_tokens));
            if left < least {
                let used = format!(
                    " ({} used, and the next request takes about {input} before its reply)",
                    spent.tokens()
                );
                return Err(self.spent("tokens", limit, &used));
            }
        }
        if let Some(limit) = self.limits.usd {
            let used = spent.usd.unwrap_or(0.0);
            left = left.min(quote.output_for(limit - used));
            free = free.min(quote.output_for(limit - used - held_usd));
            if left < least {
                let next = quote.usd(least as u64);
                return Err(self.spent(
                    "usd",
                    limit,
                    &format!(" (${used:.4} used, and the next call needs ${next:.4})"),
                ));
            }
        }
        Ok((left, free))
    }

    fn spent(&self, key: &str, limit: impl Display, detail: &str) -> Halt {
        let owner = self.owner.as_ref().map(|name| format!("{name}.")).unwrap_or_default();
        let (what, cure) = match self.kind {
            Limit::Cap => (
                format!("the cap of {limit} {key} on all runs together"),
                "--max-tokens or --max-usd".into(),
            ),
            Limit::Budget => (
                format!("the budget `{key} = {limit}`"),
                format!("`cave-host resume --budget {owner}{key}=…`"),
            ),
        };
        Halt::Paused(format!("{what} is spent{detail}; raise it with {cure}"), Some(self.kind))
    }
}

impl Ledger {
    /// `team` names a nested one.
    pub fn new(budget: Budget, team: Option<&AgentName>, parent: Option<Arc<Self>>) -> Self {
        Self {
            account: Account::new(budget.allowance(), team),
            parallel: budget.parallel,
            slots: Semaphore::new(budget.parallel as usize).into(),
            shared: parent.as_ref().map(|parent| parent.shared.clone()).unwrap_or_default(),
            parent,
        }
    }

    /// One that many runs share.
    pub fn cap(tokens: u64, usd: Option<f64>) -> Self {
        let limits = Allowance { tokens: Some(tokens), usd, ..Allowance::default() };
        let open = Self::new(Budget { parallel: u16::MAX.into(), ..Budget::default() }, None, None);
        Self { account: Account { kind: Limit::Cap, ..Account::new(limits, None) }, ..open }
    }

    /// Takes up where an earlier sitting of the run left off.
    pub fn carry_over(&self, spent: Usage, calls: u64, time: Duration) {
        *self.account.state.lock() = State { spent, calls, time, ..State::default() };
    }

    /// Counts a recorded reply against its agent and its nested teams. The run's own total has been carried over.
    pub fn charge_again(&self, own: &Account, usage: Usage) {
        let nested =
            self.chain().map(|ledger| &ledger.account).filter(|account| account.owner.is_some());
        for mut state in nested.chain([own]).map(|account| account.state.lock()) {
            state.calls += 1;
            state.spent += usage;
        }
    }

    pub fn counts_dollars(&self) -> bool {
        self.account.limits.usd.is_some()
    }

    /// Sets aside a call's input and its longest reply, from an agent's account and its teams'.
    pub async fn hold<'a>(&'a self, own: &'a Account, quote: Quote) -> Result<Hold<'a>, Halt> {
        loop {
            let freed = self.shared.freed.notified();
            match self.try_hold(own, &quote)? {
                Some(hold) => return Ok(hold),
                None => freed.await,
            }
        }
    }

    fn try_hold<'a>(&'a self, own: &'a Account, quote: &Quote) -> Result<Option<Hold<'a>>, Halt> {
        let _turn = self.shared.turn.lock();
        let accounts: Vec<_> = self.chain().map(|ledger| &ledger.account).chain([own]).collect();
        let least = quote.cap.unwrap_or(u64::MAX).min(SHORTEST_REPLY);
        let (mut left, mut free) = (i64::MAX, i64::MAX);
        for account in &accounts {
            let room = account.room(quote, least as i64)?;
            (left, free) = (left.min(room.0), free.min(room.1));
        }
        let working =
            self.chain().map(|ledger| ledger.parallel as usize - ledger.slots.available_permits());
        let share = left as u64 / working.fold(1, usize::max) as u64;
        let cap = match quote.cap {
            None if share >= LONGEST_REPLY => None,
            cap => Some(
                cap.unwrap_or(ModelSpec::USUAL_CAP).min(share.max(FAIR_REPLY)).min(left as u64),
            ),
        };
        let output = cap.unwrap_or(LONGEST_REPLY);
        if free < output as i64 {
            return Ok(None);
        }
        let (tokens, usd) = (quote.input.saturating_add(output), quote.usd(output));
        for account in &accounts {
            let mut state = account.state.lock();
            state.calls += 1;
            state.held_tokens += tokens;
            state.held_usd += usd;
        }
        Ok(Some(Hold { cap, accounts, shared: &self.shared, tokens, usd }))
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
        let _ = self.slots.acquire_many(self.parallel).await;
    }

    pub async fn out_of_time(&self) -> Halt {
        self.account.out_of_time().await
    }

    /// For work that would be lost if it were simply dropped when its time is up.
    pub fn clocks<'a>(&'a self, own: &'a Account) -> Clocks<'a> {
        let accounts = self.chain().map(|ledger| &ledger.account).chain([own]);
        Clocks(accounts.map(|account| (account, account.is_late.subscribe())).collect())
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ledger| ledger.parent.as_deref())
    }
}

/// Until this is dropped, none of its accounts halts the work for lack of time.
pub struct Clocks<'a>(Vec<(&'a Account, watch::Receiver<bool>)>);

impl Clocks<'_> {
    pub async fn out_of_time(&mut self) -> Halt {
        let each = self.0.iter_mut().map(|(account, is_late)| {
            Box::pin(async move {
                let _ = is_late.wait_for(|is_late| *is_late).await;
                account.time_spent()
            })
        });
        futures::future::select_all(each).await.0
    }
}

impl Hold<'_> {
    pub fn charge(&self, usage: Usage) {
        self.accounts.iter().for_each(|account| account.state.lock().spent += usage);
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        for account in &self.accounts {
            let mut state = account.state.lock();
            state.held_tokens -= self.tokens;
            // A rounding error that outlived the last hold would leave a call waiting for ever.
            state.held_usd = if state.held_tokens == 0 { 0.0 } else { state.held_usd - self.usd };
        }
        self.shared.freed.notify_waiters();
    }
}
