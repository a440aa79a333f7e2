//! What an agent says to its team while it works: questions to peers, and flags.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{
    agent::{self, Assignment, Brief, Member, Purpose, TeamRun},
    base::{AgentName, text},
    flow::{Kind, Message},
    journal::{Effect, Event},
    team::Agent,
    tools::{AgentFiles, PeerLink},
    wasm::{Halt, PEER_DEPTH, Peers, wit::Error},
};

struct PeerChannel {
    team: Arc<TeamRun>,
    agent: Arc<Agent>,
    files: Arc<AgentFiles>,
    /// Those who are waiting for this agent's answer, and for each other's.
    askers: Vec<AgentName>,
    said: Mutex<Vec<Message>>,
    questions: AtomicU32,
    pause: Mutex<Option<Halt>>,
}

/// An assignment that can speak to its team. `askers` are waiting for its answer.
pub fn connected(
    team: &Arc<TeamRun>,
    member: Arc<Member>,
    brief: Brief,
    purpose: Purpose,
    askers: Vec<AgentName>,
) -> Arc<Assignment> {
    let (agent, (said, questions, pause)) = (member.agent.clone(), Default::default());
    Assignment::new(team.clone(), member, brief, purpose, |files| {
        Arc::new(PeerChannel { team: team.clone(), agent, files, askers, said, questions, pause })
    })
}

#[async_trait]
impl Peers for PeerChannel {
    /// The peer answers from a fresh instance, on the asker's files and in the asker's slot.
    async fn ask(&self, to: &str, question: String) -> Result<String, Error> {
        let me = &self.agent;
        let Some(name) = me.peers.iter().find(|peer| peer.as_str() == to) else {
            let hint = text::suggest(to, me.peers.iter().map(AgentName::as_str));
            return Err(Error::Denied(format!(
                "`{}` is not one of your peers; {hint}",
                text::one_line(to, 64)
            )));
        };
        let peer = self.team.compiled.peers[name].clone();
        let askers = [&self.askers[..], std::slice::from_ref(&me.origin)].concat();
        if askers.contains(&peer.agent.origin) {
            return Err(Error::Failed(format!(
                "`{name}` is waiting for your answer; give it without asking back"
            )));
        }
        if askers.len() > PEER_DEPTH {
            return Err(Error::Failed(format!(
                "questions nest at most {PEER_DEPTH} deep; answer by yourself"
            )));
        }

        let from = me.name.local();
        let number = self.put_question(to, &question);
        let brief = Brief {
            orders: Some(format!("Answer only this question from {from}: {question}")),
            ..Brief::default()
        };
        let purpose = Purpose::Answer {
            tree: self.files.view.tree(),
            question: self.files.log.assignment.question(number),
        };
        let answering = connected(&self.team, peer, brief, purpose, askers);
        answering.announce();
        let ended = agent::work(answering).await;
        if let Err(pause @ Halt::Paused(..)) = &ended.result {
            *self.pause.lock() = Some(pause.clone());
        }
        self.files.did(Effect::Ask { to: to.into(), question, answered: ended.result.is_ok() });
        let answer = ended.result.map_err(|halt| Error::Failed(format!("no answer: {halt}")))?;
        self.said.lock().extend(ended.said);
        self.say(Message::new(to, from, Kind::Answer, &answer));
        Ok(answer)
    }

    fn set_flag(&self, flag: &str) -> Result<(), Error> {
        let me = &self.agent;
        if !me.flags.iter().any(|own| own == flag) {
            let hint = text::suggest(flag, me.flags.iter().map(String::as_str));
            return Err(Error::Denied(format!(
                "`{}` is not one of your flags; {hint}",
                text::one_line(flag, 64)
            )));
        }
        let message = Message::new(me.name.local(), Message::TEAM, Kind::Flag, flag);
        if !self.said.lock().contains(&message) {
            self.say(message);
            self.files.did(Effect::Flag { name: flag.into() });
        }
        Ok(())
    }
}

impl PeerLink for PeerChannel {
    fn put_question(&self, to: &str, question: &str) -> u32 {
        self.say(Message::new(self.agent.name.local(), to, Kind::Ask, question));
        self.questions.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn take_pause(&self) -> Option<Halt> {
        self.pause.lock().take()
    }

    fn take_messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.said.lock())
    }
}

impl PeerChannel {
    fn say(&self, message: Message) {
        self.files.log.record(Event::Message(message.clone()));
        self.said.lock().push(message);
    }
}
