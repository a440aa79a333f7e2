//! `cave-host batch`.

use std::sync::Arc;

use serde_json::json;

use crate::{
    agent::Ledger,
    base::{Home, text},
    batch::{Batch, Row, State, Task, read_tasks},
    cli::{Code, Failure, Output, args, inputs, signals::interruption},
    journal::Status,
    report::{BAD, GOOD, WARN, Warnings, spend, table},
    run::{Request, StartError, was_stopped},
    team::{Problem, Source},
    workspace::BranchError,
};

pub async fn batch(args: args::Batch, home: &Home, output: Output) -> Result<Code, Failure> {
    let source = inputs::read(&args.tasks)?;
    let tasks = read_tasks(&source, &args.tasks.with_file_name("")).map_err(Failure::usage)?;
    let (plan, lock) =
        inputs::load(&args.team, &args.setup.locking, args.setup.trust.consent(), home)?;
    let cap = Ledger::cap(args.many.max_tokens, args.many.max_usd);
    let batch = Batch {
        plan,
        request: Request { lock, cap: Some(cap.into()), ..inputs::request(&args.setup)? },
        jobs: args.many.jobs.into(),
        home,
        observer: Arc::new(Warnings::default()),
        on_row: &|row| show(row, output),
        is_interrupted: interruption(),
    };
    let (index, count) = args.shard.unwrap_or((1, 1));
    let rows = batch.run(&Vec::from_iter(tasks.iter().skip(index - 1).step_by(count))).await;
    let rows = rows.map_err(|error| located(error, &tasks, &source))?;

    let has = |state| rows.iter().any(|row| row.status == state);
    let code = match () {
        () if *batch.is_interrupted.borrow() => Code::Interrupted,
        () if has(State::Failed) => Code::Failed,
        () if has(State::Paused) || has(State::NotStarted) => Code::Paused,
        () => Code::Passed,
    };
    output.outcome(&json!({"status": code.status(), "tasks": rows}), || summary(&rows));
    Ok(code)
}

/// Only git can judge a branch's name, so that slip is found after the file has been read.
fn located(error: StartError, tasks: &[Task], source: &Source) -> Failure {
    if let StartError::Branch(BranchError::Name(name)) = &error
        && let Some(task) = tasks.iter().find(|task| task.branch == *name)
    {
        let problem = Problem::new(task.branch_at.clone(), error.to_string(), "");
        return Failure::usage(source.diagnose([problem]));
    }
    error.into()
}

fn words(state: State) -> &'static str {
    match state {
        State::Done => "done before",
        State::Passed => "passed",
        State::Failed => "failed",
        State::Paused => "paused",
        State::NotStarted => "not started",
    }
}

fn show(Row { id, status, error, run, .. }: &Row, output: Output) {
    let style = match status {
        State::Done | State::NotStarted if error.is_none() => return,
        State::Done | State::NotStarted => WARN,
        State::Passed => GOOD,
        State::Paused => WARN,
        State::Failed => BAD,
    };
    let why = error.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
    output.note(style, &text::one_line(&format!("{id} {}{why}", words(*status)), 500));
    if let Some(run) = run.as_ref().filter(|run| run.status == Status::Paused && !was_stopped(run))
    {
        output.note(WARN, &format!("  go on with it by `cave-host resume {}`", run.run));
    }
}

fn summary(rows: &[Row]) -> String {
    let mut lines = vec![["task", "result", "branch", "run", "spent"].map(String::from).to_vec()];
    for Row { id, status, branch, run, .. } in rows {
        let cells = [
            branch.clone(),
            run.as_ref().map(|it| it.run.clone()),
            run.as_ref().map(|it| spend(&it.usage)),
        ];
        let known = [text::one_line(id, 80), words(*status).into()];
        lines.push(known.into_iter().chain(cells.map(|cell| cell.unwrap_or("-".into()))).collect());
    }
    let is_cut_short = rows.iter().filter_map(|row| row.run.as_ref()).any(was_stopped);
    let cure = if is_cut_short { " Run the batch again to go on." } else { "" };
    let done = rows.iter().filter(|row| matches!(row.status, State::Done | State::Passed)).count();
    format!(
        "{}\n{done} of {} done; these runs have taken {} in all.{cure}\n",
        table(&lines, 4),
        text::count(rows.len(), "task"),
        spend(&rows.iter().filter_map(|row| Some(row.run.as_ref()?.usage)).sum())
    )
}
