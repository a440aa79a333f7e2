//! `cave-host eval`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use tokio::sync::watch;

use crate::{
    agent::Ledger,
    base::{Home, replace_file, text},
    cli::{Code, Failure, Output, args, inputs, signals::interruption},
    eval::{EvalError, Runner, Split, Suite, Trial},
    lock::{self, Fetch},
    report::{BAD, DIM, GOOD, Warnings, evals, paint},
    run::check_lock,
    team,
};

pub async fn eval(args: args::Eval, home: &Home, output: Output) -> Result<Code, Failure> {
    let consent = args.trials.trust.consent();
    let (plan, lock) = match args.locking.locked || args.locking.signers.is_some() {
        true => {
            let (plan, lock) = inputs::load(&args.team.team, &args.locking, consent, home)?;
            check_lock(&inputs::compiled(&plan, consent, home).await?, lock.as_deref(), home)?;
            (plan, lock)
        }
        false => (
            lock::load_unchecked(&args.team.team, Some(Fetch::pinned(home, consent)))?.into(),
            None,
        ),
    };
    let suite = Suite::load(&suite_path(&args.team.team, &args.trials)?, &plan)?;
    let splits =
        if args.splits.is_empty() { vec![Split::Profile, Split::Development] } else { args.splits };
    let cases = suite.cases(&splits);
    if cases.is_empty() {
        let splits = text::list(splits);
        return Err(Failure::usage(format!(
            "there is no approved case in {splits}; review one, and set `approved = true`"
        )));
    }
    let (index, count) = args.shard.unwrap_or((1, 1));
    let cases: Vec<_> = cases.into_iter().skip(index - 1).step_by(count).collect();
    let on_trial = |trial: &Trial| show(trial, output);
    let mut runner = runner(&args.trials, &suite, home, &on_trial, interruption());
    runner.lock = lock;
    runner.is_live |= !args.models.is_empty();
    let mut trials = Vec::new();
    for model in
        args.models.iter().map(|model| Some(&**model)).chain(args.models.is_empty().then_some(None))
    {
        trials.extend(runner.run(&plan, &cases, model).await?);
    }
    if let Some(path) = &args.junit {
        replace_file(path, evals::junit(&trials).as_bytes()).map_err(|error| {
            Failure::refused(format!("cannot write {}: {error}", path.display()))
        })?;
    }
    report(&trials, &runner, output)
}

pub fn suite_path(team: &Path, args: &args::Trials) -> Result<PathBuf, Failure> {
    args.evals.clone().map_or_else(|| Ok(team::locate(team)?.with_file_name(Suite::FILE)), Ok)
}

pub fn runner<'a>(
    args: &args::Trials,
    suite: &'a Suite,
    home: &'a Home,
    on_trial: &'a dyn Fn(&Trial),
    is_interrupted: watch::Receiver<bool>,
) -> Runner<'a> {
    Runner {
        suite,
        home,
        consent: args.trust.consent(),
        is_live: args.live,
        repeats: args.repeats,
        jobs: args.many.jobs.into(),
        cap: Ledger::cap(args.many.max_tokens, args.many.max_usd).into(),
        observer: Arc::new(Warnings::default()),
        lock: None,
        on_trial,
        is_interrupted,
    }
}

pub fn show(Trial { case, split, passed, failures, summary, .. }: &Trial, output: Output) {
    match passed {
        true => output.note(GOOD, &format!("{split} {case}: passed")),
        false => output.note(
            BAD,
            &format!(
                "{split} {case}: {} (run {})",
                text::one_line(&failures.join("; "), 400),
                summary.run
            ),
        ),
    }
}

pub fn report(trials: &[Trial], runner: &Runner<'_>, output: Output) -> Result<Code, Failure> {
    let code = match () {
        () if *runner.is_interrupted.borrow() => Code::Interrupted,
        () if trials.iter().any(Trial::was_stopped) => Code::Paused,
        () if trials.iter().all(|trial| trial.passed) => Code::Passed,
        () => Code::Failed,
    };
    let (models, unapproved) = (evals::by_model(trials), runner.suite.unapproved());
    let json = json!({"status": code.status(), "models": models, "trials": trials, "unapproved": unapproved});
    output.result(&json, || {
        let mut notes = String::new();
        notes.extend((unapproved > 0).then(|| {
            format!("Not approved, and so not counted: {}.\n", text::count(unapproved, "case"))
        }));
        notes.extend(
            models
                .contains_key("scripted")
                .then_some("Scripted replies show nothing of a live model.\n"),
        );
        evals::scores("model", models.iter().map(|(model, score)| (*model, score)))
            + &paint(DIM, &notes)
    })?;
    Ok(code)
}

impl From<EvalError> for Failure {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::Start(error) => error.into(),
            error => Self::usage(error),
        }
    }
}
