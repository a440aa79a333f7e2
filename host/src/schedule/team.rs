//! Works through one team's flow, and those of the teams inside it.

use std::sync::Arc;

use super::{
    assign::assign,
    captain,
    launcher::{Launcher, Work},
    leader,
    scheduler::Scheduler,
};
use crate::{
    agent::{Brief, Ended, Purpose, TeamRun},
    base::AgentName,
    flow::{Kind, Message, Progress},
    team::{Agent, Driver},
    wasm::Halt,
};

/// The agents, captains and nested teams that a team file's flow names.
struct FlowMembers(Arc<TeamRun>);

/// Drives a team's flow until it ends, or the team's `time` is spent.
pub async fn run_team(
    team: &Arc<TeamRun>,
    Brief { reports, flags, objections, .. }: Brief,
) -> Ended {
    let plan = &team.compiled.plan;
    let task = Message::new(Message::USER, Message::TEAM, Kind::Task, &team.task);
    let given = [task].into_iter().chain(flags).collect();
    let progress = Progress::new(&plan.flow, &plan.when, given, reports);
    let mut scheduler = Scheduler::new(team.clone(), progress, Box::new(FlowMembers(team.clone())));
    scheduler.objections = objections;
    scheduler.turn = Some(team.state.turn(team.name()).await);
    let work = async {
        match &plan.leader {
            Some(leader) => leader::lead(&mut scheduler, leader).await,
            None => scheduler.drive().await,
        }
    };
    let result = tokio::select! {
        halt = team.ledger.out_of_time() => Err(halt),
        result = work => result,
    };
    Ended { result, said: scheduler.raised().cloned().collect(), turn: scheduler.turn.take() }
}

impl Launcher for FlowMembers {
    fn launch(&self, name: &AgentName, brief: Brief) -> Work {
        match self.0.compiled.members.get(name) {
            Some(member) if member.agent.policy.drives == Some(Driver::Captain) => {
                captain::command(self.0.clone(), member.clone(), brief)
            }
            Some(member) => assign(&self.0, member.clone(), brief, Purpose::Work),
            None => Box::pin(run_nested(self.0.nested(name, &brief), name.clone(), brief)),
        }
    }

    fn agent(&self, name: &AgentName) -> Option<&Agent> {
        self.0.compiled.members.get(name).map(|member| &*member.agent)
    }

    fn dispatch(&self, _: &AgentName) -> Option<&Message> {
        None
    }
}

async fn run_nested(team: Arc<TeamRun>, name: AgentName, brief: Brief) -> Ended {
    let mut ended = run_team(&team, brief).await;
    // Its parent knows it as one member, and may have agents and flags of the same names.
    for flag in &mut ended.said {
        (flag.from, flag.text) = (name.as_str().into(), format!("{name}.{}", flag.text).into());
    }
    if let Err(Halt::Failed(why) | Halt::Rejected(why) | Halt::Paused(why, _)) = &mut ended.result {
        *why = format!("in `{name}`: {why}");
    }
    ended
}
