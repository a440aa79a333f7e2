//! An outside program or a function in a model's place. It is given the conversation as one text,
//! so roles, reports and gates work as for any agent.

use std::{fs, io, path::Path};

use super::{desk::Desk, equipment, session::Session};
use crate::{
    base::{Scope, text},
    model::{Conversation, Turn},
    team::{CommandSpec, Runtime, Source},
    wasm::{Halt, wit::Exit},
};

pub async fn ask(
    runtime: &Runtime,
    session: &Session,
    desk: &Desk,
    conversation: &Conversation,
) -> Result<String, Halt> {
    let prompt = transcript(conversation);
    let answer = match runtime {
        Runtime::Function => {
            equipment::call(&session.extensions.runtimes[desk.agent.origin.as_str()], prompt).await
        }
        Runtime::Program(line) => program(line, &prompt, session, desk)
            .await
            .unwrap_or_else(|error| Err(error.to_string())),
    };
    let answer = answer.map_err(|why| Halt::Failed(format!("its runtime failed: {why}")))?;
    Ok(session.journal.redactor().text(answer))
}

/// Runs it like any command of a `host` agent: on a copy, whose changes are kept within the scope.
async fn program(
    line: &str,
    prompt: &str,
    session: &Session,
    desk: &Desk,
) -> io::Result<Result<String, String>> {
    let folder = tempfile::tempdir_in(&session.site.scratch)?;
    let (input, output) = (folder.path().join("prompt"), folder.path().join("answer"));
    fs::write(&input, prompt)?;
    let quoted = |path: &Path| {
        shlex::try_quote(&path.to_string_lossy()).map(String::from).map_err(io::Error::other)
    };
    let run = format!("{{ {line}\n}} <{} >{}", quoted(&input)?, quoted(&output)?);
    let command = CommandSpec { timeout: session.plan.budget.time, ..CommandSpec::new(run) };

    let outcome = match desk.run(line, &command, &[], Scope::everything()).await {
        Ok(outcome) => outcome,
        Err(error) => return Ok(Err(error.to_string())),
    };
    let ending = match outcome.exit {
        Exit::Code(0) => return Ok(Ok(Source::read_ambient(&output)?.text)),
        Exit::Code(code) => format!("exit {code}"),
        Exit::Signal(signal) => format!("signal {signal}"),
        Exit::TimedOut => "a timeout".into(),
    };
    Ok(Err(format!("it ended with {ending}\n{}", text::clip(&outcome.output, 2000))
        .trim_end()
        .into()))
}

fn transcript(conversation: &Conversation) -> String {
    let turns = conversation.turns.iter().filter_map(|turn| match turn {
        Turn::User(text) => Some(format!("\n\n{text}")),
        Turn::Assistant(reply) => {
            Some(format!("\n\n## You answered\n{}\n\n## The host says", reply.text.trim()))
        }
        Turn::Results(_) => None,
    });
    turns.fold(conversation.system.clone(), |all, turn| all + &turn) + "\n"
}
