//! `cave:plugin/model`: conversations that the host owns and a role can only add to.

use wasmtime::{Result, component::Resource};

use crate::{
    journal::{self, Event},
    model::{Conversation, ToolResult, Turn},
    wasm::{
        bindings::role::cave::plugin::model::{Host, HostConversation, Reply, Stop},
        failure::Failure,
        guest::Guest,
        limits,
        role::RoleState,
        wit::{Call, Outcome},
    },
};

pub struct Thread {
    id: u32,
    conversation: Conversation,
}

impl Thread {
    /// Gives each call of the last reply its one result, which providers insist on.
    fn settle(&mut self, outcomes: Vec<Outcome>) {
        let Some(Turn::Assistant(reply)) = self.conversation.turns.last() else { return };
        let not_run = || Outcome { text: "not run".into(), is_error: true };
        let outcomes = outcomes.into_iter().chain(std::iter::repeat_with(not_run));
        let results = reply.calls.iter().zip(outcomes).map(|(call, Outcome { text, is_error })| {
            ToolResult { id: call.id.clone(), text, is_error }
        });
        let results: Vec<_> = results.collect();
        self.conversation.turns.extend((!results.is_empty()).then_some(Turn::Results(results)));
    }
}

impl Host for Guest<RoleState> {}

impl HostConversation for Guest<RoleState> {
    fn new(&mut self, system: String) -> Result<Resource<Thread>> {
        self.state.conversations += 1;
        let id = self.state.conversations;
        if id > limits::CONVERSATIONS {
            return Err(Failure::Count(limits::CONVERSATIONS as usize, "conversations").into());
        }
        let system = self.state.hear(system)?;
        let host = &self.state.host;
        host.pen().record(Event::ConversationOpened { conversation: id, system: system.clone() });
        let tools = host.tools().into_iter().map(|(_, spec)| spec).collect();
        let conversation = Conversation { system, tools, turns: Vec::new(), schema: host.schema() };
        Ok(self.table.push(Thread { id, conversation })?)
    }

    fn say(&mut self, thread: Resource<Thread>, text: String) -> Result<()> {
        let text = self.state.hear(text)?;
        let thread = self.table.get_mut(&thread)?;
        self.state.host.pen().record(Event::Said { conversation: thread.id, text: text.clone() });
        thread.settle(Vec::new());
        thread.conversation.turns.push(Turn::User(text));
        Ok(())
    }

    fn answer(&mut self, thread: Resource<Thread>, mut outcomes: Vec<Outcome>) -> Result<()> {
        for outcome in &mut outcomes {
            outcome.text = self.state.hear(std::mem::take(&mut outcome.text))?;
        }
        self.table.get_mut(&thread)?.settle(outcomes);
        Ok(())
    }

    async fn next(&mut self, thread: Resource<Thread>) -> Result<Reply> {
        let thread = self.table.get_mut(&thread)?;
        thread.settle(Vec::new());
        let reply = self.meter.nested(self.state.host.ask(thread.id, &thread.conversation)).await?;
        self.meter.reset();

        let call = |call: &journal::ToolCall| Call {
            name: call.name.clone(),
            input: call.input.to_string(),
        };
        let shown = Reply {
            text: reply.text.clone(),
            calls: reply.calls.iter().map(call).collect(),
            stop: match reply.stop {
                journal::Stop::End => Stop::End,
                journal::Stop::Length => Stop::Length,
                journal::Stop::Refusal => Stop::Refusal,
                journal::Stop::BrokenCall => Stop::BrokenCall,
                journal::Stop::CallAsText => Stop::CallAsText,
            },
        };
        thread.conversation.turns.push(Turn::Assistant(reply));
        Ok(shown)
    }

    fn drop(&mut self, thread: Resource<Thread>) -> Result<()> {
        self.table.delete(thread)?;
        Ok(())
    }
}

impl RoleState {
    /// Counts text that is bound for a model, and masks any key in it.
    fn hear(&mut self, text: String) -> Result<String, Failure> {
        // An empty message still costs a turn and a line of the journal.
        self.said_bytes += text.len().max(256);
        if self.said_bytes > limits::SAID_BYTES {
            return Err(Failure::Count(limits::SAID_BYTES >> 20, "MiB of conversation"));
        }
        Ok(self.host.pen().journal.redactor().text(text))
    }
}
