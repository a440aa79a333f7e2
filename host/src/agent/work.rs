//! Takes an assignment from its start to its ending.

use std::{sync::Arc, time::Instant};

use super::{Assignment, Purpose, TurnGuard, reports::cacp, role_imports::RoleImports};
use crate::{
    flow::Message,
    journal::{Changes, Ending, Event},
    team::SandboxMode,
    tools::ToolContext,
    wasm::Halt,
};

/// How a member's work ended.
pub struct Ended {
    pub result: Result<String, Halt>,
    /// The questions, answers and flags that its team's conditions may see.
    pub said: Vec<Message>,
    /// For whoever acts on this ending.
    pub turn: Option<TurnGuard>,
}

/// Only if its last report holds do its changes reach the stage.
pub async fn work(assignment: Arc<Assignment>) -> Ended {
    let Assignment { team, context, purpose, .. } = &*assignment;
    let (state, ToolContext { agent, log, peers, .. }, began) =
        (&team.state, &**context, Instant::now());
    let (id, past) = (&log.assignment, log.journal.past());
    tracing::info!(assignment = %id, "an assignment began");
    let result = match past.standing(id) {
        Some(events) => assignment.stand(events).await,
        None => run_role(&assignment).await,
    };
    let result = result.map_err(|halt| assignment.as_recorded(halt));
    if let (Ok(report), Purpose::Work) = (&result, purpose) {
        keep_lessons(context, report).await;
    }
    let turn = match purpose.question() {
        Some(_) => None,
        None => Some(state.turns.take(&id.to_string(), past).await),
    };
    let mut changes = Changes::new();
    if let (Ok(_), Purpose::Work) = (&result, purpose) {
        state.gates.state.note_merged(agent);
        changes = state.project.stage.merge(context.view());
    }
    let (ending, report) = match &result {
        Ok(report) => (Ending::Passed, report),
        Err(Halt::Objected(report) | Halt::SentBack(report)) => (Ending::SentBack, report),
        Err(Halt::Failed(why) | Halt::Rejected(why)) => (Ending::Failed, why),
        Err(Halt::Paused(why, _)) => (Ending::Paused, why),
        Err(Halt::Unrecorded) => (Ending::Paused, &String::new()),
    };
    tracing::info!(assignment = %id, ?ending, files = changes.len(), elapsed = ?began.elapsed(), "an assignment ended");
    log.record(Event::AssignmentEnded { ending, report: report.clone(), changes });

    let result = result.map_err(|mut halt| {
        if let Halt::Failed(why) | Halt::Rejected(why) | Halt::Paused(why, _) = &mut halt {
            *why = format!("{}: {why}", agent.name);
        }
        halt
    });
    Ended { result, said: peers.iter().flat_map(|peers| peers.take_messages()).collect(), turn }
}

async fn run_role(assignment: &Arc<Assignment>) -> Result<String, Halt> {
    let Assignment { team, member, account, judge, .. } = &**assignment;
    loop {
        let began = Instant::now();
        let said = tokio::select! {
            biased;
            halt = account.out_of_time() => Err(halt),
            said = member.role.run(&team.task, Arc::new(RoleImports(assignment.clone()))) => said,
        };
        account.charge_time(began.elapsed());
        let result = judge.lock().await.conclude(said).await;
        match assignment.reprieve(&result).await {
            Some(why) => assignment.note_retry(&why),
            None => return result,
        }
    }
}

async fn keep_lessons(ToolContext { agent, log, notes, .. }: &ToolContext, report: &str) {
    let is_new = !log.journal.past().is_closed(&log.assignment);
    let Some(notes) = notes.as_ref().filter(|_| is_new && agent.sandbox != SandboxMode::Fixture)
    else {
        return;
    };
    for lesson in cacp::lessons(report).collect::<Vec<_>>() {
        if let Err(error) = notes.add(lesson).await {
            log.journal.warn(format!("`{}` cannot keep what it learned: {error}", agent.name));
        }
    }
}
