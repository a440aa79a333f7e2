//! `cave-host run` and `cave-host resume`.

use std::{pin::pin, sync::Arc};

use super::{
    attend::{Begin, attend, can_converse},
    past,
};
use crate::{
    base::Home,
    cli::{
        Code, Failure, Output, args,
        inputs::{self, read, request},
        signals::interrupt,
    },
    journal::{Status, Summary},
    report::{self, PLAIN, Progress, WARN},
    run::{Delivery, Request, Resume, Run, Setup},
    workspace,
};

pub async fn run(args: args::Run, home: Home, output: Output) -> Result<Code, Failure> {
    let team = &args.team.team;
    if !team.exists() && team.extension().is_none() && team.to_string_lossy().contains(' ') {
        return Err(Failure::usage(format!(
            "`{}` is not a team file; give a task with --task",
            team.display()
        )));
    }
    let (plan, lock) = inputs::load(team, &args.setup.locking, args.setup.trust.consent(), &home)?;
    let task_file = args.task_file.as_deref().map(read).transpose()?;
    let task = args.task.or(task_file.map(|source| source.text));
    let from = args.from.map(|id| args::PastRun { run: Some(id).filter(|id| id != "last") });
    let from = from.map(|run| inputs::find(&run, &home)).transpose()?;
    let unnamed = if args.ending.no_apply { Delivery::Keep } else { Delivery::Apply };
    let request = Request {
        task,
        flags: args.flags,
        delivery: args.branch.map_or(unnamed, Delivery::Branch),
        lock,
        from,
        fixes_setup: args.fix_setup,
        ..request(&args.setup)?
    };

    let (interrupt, progress) = (interrupt(), Arc::new(Progress::new(args.ending.events)));
    let run = Run::start(plan, request, home.clone(), progress.clone()).await?;
    finish(Begin::Work(run), &progress, interrupt, &args.ending, &home, output).await
}

pub async fn resume(args: args::Resume, home: Home, output: Output) -> Result<Code, Failure> {
    let dir = inputs::find(&args.run, &home)?;
    let summary = dir.summary().map_err(Failure::refused)?;
    Setup::add_consent(&dir, args.trust.consent(), &home)?;
    let is_bare = args.flags.is_empty()
        && args.message.is_none()
        && args.budget.is_empty()
        && args.script.is_none()
        && !args.allow
        && args.scopes.is_empty();
    if summary.gates_held && !dir.is_at_work() {
        if !is_bare {
            return Err(Failure::usage(format!(
                "run {} has passed, so there is nothing to give it; use `run --from`",
                dir.id
            )));
        }
        // All that can be left is to deliver it.
        match Setup::read(&dir)?.delivery() {
            _ if args.ending.no_apply || summary.applied || summary.branch.is_some() => {}
            Delivery::Apply => return past::apply(&dir, false, &home, output).await,
            Delivery::Branch(name) => return past::deliver(&dir, &name, &home, output).await,
            Delivery::Keep => {}
        }
        if output.json || !args.ending.events {
            output.result(&summary, || report::outcome(&summary))?;
        }
        return Ok(summary.status.into());
    }
    let script = args.script.as_deref().map(read).transpose()?;
    let resume = Resume {
        flags: args.flags,
        message: args.message,
        budget: args.budget,
        script,
        no_apply: args.ending.no_apply,
        scopes: args.scopes,
        allows: args.allow,
        cap: None,
    };
    let (interrupt, progress) = (interrupt(), Arc::new(Progress::new(args.ending.events)));
    let begin = match is_bare && summary.awaits_answers() && can_converse(&progress, output) {
        true => Begin::Asking { dir, no_apply: resume.no_apply },
        false => Begin::Work(Run::resume(dir, resume, home.clone(), progress.clone()).await?),
    };
    finish(begin, &progress, interrupt, &args.ending, &home, output).await
}

async fn finish(
    begin: Begin,
    progress: &Arc<Progress>,
    interrupt: impl Future<Output = ()>,
    args: &args::Ending,
    home: &Home,
    output: Output,
) -> Result<Code, Failure> {
    let dir = begin.dir().clone();
    let summary = attend(begin, progress, pin!(interrupt), home, output).await?;

    explain(&summary, output);
    // With --events, stdout is JSON lines and nothing else.
    if output.json || !args.events {
        output.outcome(&summary, || {
            let shown =
                (args.no_apply && summary.status == Status::Passed).then(|| dir.blobs().ok());
            let diff = shown
                .flatten()
                .and_then(|blobs| workspace::diff(&summary.changes, &blobs, "").ok());
            let diff = diff.filter(|diff| !diff.is_empty()).map(|diff| report::diff(&diff) + "\n");
            diff.unwrap_or_default() + &report::outcome(&summary)
        });
    }
    Ok(summary.status.into())
}

/// Why the run did not pass, after the output of the gate that it ended on.
fn explain(summary: &Summary, output: Output) {
    let Some(error) = &summary.error else { return };
    if let Some(details) = summary.failure_details().filter(|_| summary.status == Status::Failed)
        && !error.contains(details)
    {
        output.note(PLAIN, details);
    }
    match summary.questions.is_empty() {
        true => output.error(error),
        false => output.note(WARN, error),
    }
}
