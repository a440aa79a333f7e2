//! `cave-host runs` and `cave-host show`.

use console::Term;
use serde_json::json;

use crate::{
    base::{Home, text},
    cli::{Code, Failure, Output, args, inputs::find},
    journal::RunDir,
    report::{self, Story, graph, narrow, table, thousands},
    run::Setup,
    team::LoadOptions,
    workspace,
};

pub fn runs(is_all: bool, home: &Home, output: Output) -> Result<Code, Failure> {
    let here = std::fs::canonicalize(".").map_err(Failure::usage)?;
    let runs =
        if is_all { RunDir::all(home) } else { RunDir::of_folder(home, &here).map(Vec::from_iter) };
    let mut rows =
        vec![["run", "status", "team", "task", "files", "tokens"].map(String::from).to_vec()];
    let mut listed = Vec::new();
    for dir in runs.map_err(Failure::refused)? {
        let (summary, status) = match dir.summary() {
            Ok(summary) if dir.is_at_work() => (summary, "running".into()),
            Ok(summary) => (summary.clone(), summary.status.to_string()),
            Err(_) => (Default::default(), "unreadable".into()),
        };
        let (usage, files) = (summary.usage, summary.all_changes().len());
        rows.push(vec![
            dir.id.clone(),
            match (summary.applied, &summary.branch) {
                (true, _) => format!("{status}, applied"),
                (false, Some(_)) => format!("{status}, committed"),
                (false, None) => status.clone(),
            },
            text::one_line(&summary.team, 24),
            text::one_line(&summary.task, 48),
            files.to_string(),
            format!("{}{}", if usage.estimated { "~" } else { "" }, thousands(usage.tokens())),
        ]);
        listed.push(json!({
            "run": dir.id, "status": status, "team": summary.team, "task": summary.task, "applied": summary.applied,
            "workspace": summary.workspace.to_string_lossy(), "files": files, "tokens": usage.tokens(), "usd": usage.usd,
            "partly_priced": usage.is_partly_priced,
        }));
    }
    if let Some((_, columns)) = Term::stdout().size_checked() {
        let (team, task) = (2, 3);
        narrow(&mut rows, columns.into(), &[(task, 24), (team, 4), (task, 8)]);
    }
    let none = || {
        format!(
            "There are no runs{}.\n",
            if is_all { "" } else { " of this folder; --all lists every folder's" }
        )
    };
    output.result(&json!({"runs": listed}), || {
        if listed.is_empty() { none() } else { table(&rows, 4) }
    })?;
    Ok(Code::Passed)
}

pub fn show(args: &args::Show, home: &Home, output: Output) -> Result<Code, Failure> {
    let dir = find(&args.run, home)?;
    let (records, summary) =
        (dir.records().map_err(Failure::refused)?, dir.summary().map_err(Failure::refused)?);
    let diff = workspace::readable_diff(&summary.changes, &dir.blobs().map_err(Failure::refused)?);
    let diff =
        diff.map_err(|error| Failure::refused(format!("cannot read run {}: {error}", dir.id)))?;
    let options =
        LoadOptions { workspace: Some(summary.workspace.clone()), ..LoadOptions::default() };
    let plan = Setup::read(&dir).and_then(|setup| setup.plan(home, options)).ok();
    let story = Story::new(&records, plan.as_ref().map(graph::text), diff, dir.is_at_work());
    let mut json = json!(summary);
    json["status"] = story.status.clone().into();
    let page = match (args.html, args.markdown) {
        (true, _) => Some(("html", report::html(&story))),
        (_, true) => Some(("markdown", report::markdown(&story))),
        _ => None,
    };
    if let Some((form, page)) = &page {
        json[*form] = page.clone().into();
    }
    output.result(&json, || page.map_or_else(|| report::terminal(&story), |(_, page)| page))?;
    Ok(Code::Passed)
}
