//! What a case's run is held to, beside its gates.

use std::{fs, path::Path};

use serde::Deserialize;

use crate::{
    base::{RelPath, Schema, text},
    flow::{Kind, Message},
    journal::{Ending, Event, Record, ToolOutcome},
    staging::{HiddenFile, StagedProject},
    team::{CommandSpec, Component, Plan, Source, Verify},
    wasm::{ConditionPlugin, WasmEngine},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraderTable {
    contains: Option<String>,
    exact: Option<String>,
    json_schema: Option<String>,
    tool_called: Option<String>,
    command: Option<String>,
    condition: Option<String>,
    /// For the first three: a file of the workspace to read, in place of the report.
    file: Option<RelPath>,
    /// For `command`: a folder of files to add to the workspace first.
    files: Option<String>,
}

pub enum Grader {
    Text(TextTest, Option<RelPath>),
    ToolCalled(String),
    Command(Box<Verify>, Vec<HiddenFile>),
    Condition(String, ConditionPlugin),
}

pub enum TextTest {
    Contains(String),
    Exact(String),
    Schema(Schema),
}

impl GraderTable {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [&self.files, &self.json_schema, &self.condition].into_iter().filter_map(Option::as_deref)
    }

    /// Reads its files, which are named from `folder`.
    pub fn open(&self, folder: &Path, plan: &Plan, engine: &WasmEngine) -> Result<Grader, String> {
        let Self { contains, exact, json_schema, tool_called, command, condition, file, files } =
            self;
        if [contains, exact, json_schema, tool_called, command, condition]
            .into_iter()
            .flatten()
            .count()
            != 1
        {
            return Err("a grader has one of `contains`, `exact`, `json_schema`, `tool_called`, `command` and `condition`".into());
        }
        let unusable =
            |path: &str, why: &dyn ToString| format!("cannot use `{path}`: {}", why.to_string());
        let text = |test| Grader::Text(test, file.clone());
        let grader = if let Some(part) = contains {
            text(TextTest::Contains(
                Some(plain(part))
                    .filter(|part| !part.is_empty())
                    .ok_or("any text contains this")?,
            ))
        } else if let Some(whole) = exact {
            text(TextTest::Exact(plain(whole)))
        } else if let Some(path) = json_schema {
            let source =
                Source::read_ambient(&folder.join(path)).map_err(|error| unusable(path, &error))?;
            let json =
                serde_json::from_str(&source.text).map_err(|error| unusable(path, &error))?;
            text(TextTest::Schema(Schema::new(json).map_err(|why| unusable(path, &why))?))
        } else if let Some(line) = command {
            if line.trim().is_empty() {
                return Err("an empty command always passes".into());
            }
            let named = shlex::split(line).and_then(|words| Verify::new(&words, &plan.commands));
            let own = || Verify {
                command: line.clone(),
                spec: CommandSpec::new(line.trim()),
                args: Vec::new(),
            };
            let hidden = files
                .iter()
                .map(|path| hidden_files(&folder.join(path)).map_err(|why| unusable(path, &why)));
            Grader::Command(
                named.unwrap_or_else(own).into(),
                hidden.collect::<Result<Vec<_>, _>>()?.concat(),
            )
        } else if let Some(path) = condition {
            let bytes = Component::read_ambient(&folder.join(path))
                .map_err(|error| unusable(path, &error))?;
            let plugin = ConditionPlugin::load(engine, &Component::new(path, bytes.into(), None));
            Grader::Condition(path.clone(), plugin.map_err(|error| unusable(path, &error))?)
        } else {
            Grader::ToolCalled(tool_called.clone().unwrap_or_default())
        };
        match grader {
            Grader::Text(..) if files.is_none() => Ok(grader),
            Grader::Command(..) if file.is_none() => Ok(grader),
            _ if file.is_none() && files.is_none() => Ok(grader),
            _ => Err(
                "`file` goes with `contains`, `exact` or `json_schema`, and `files` with `command`"
                    .into(),
            ),
        }
    }
}

fn plain(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

fn hidden_files(folder: &Path) -> Result<Vec<HiddenFile>, Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(folder)
        .hidden(false)
        .parents(false)
        .filter_entry(|entry| entry.file_name() != "__pycache__")
        .build()
    {
        let entry = entry?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) && entry.depth() > 0 {
            let path = RelPath::from_path(entry.path().strip_prefix(folder)?)?;
            files.push((
                path,
                fs::read(entry.path())?,
                crate::workspace::is_executable(&entry.metadata()?),
            ));
        }
    }
    if files.is_empty() { Err("it is not a folder that holds files".into()) } else { Ok(files) }
}

impl Grader {
    /// The error says what is wrong.
    pub async fn grade(
        &self,
        report: &str,
        records: &[Record],
        project: &StagedProject,
    ) -> Result<(), String> {
        let holds = |holds: bool, why: String| if holds { Ok(()) } else { Err(why) };
        match self {
            Self::Text(test, None) => test.check(&plain(report), "the report"),
            Self::Text(test, Some(file)) => {
                let bytes = project.stage.tree().read(file).map_err(|error| error.to_string())?;
                test.check(
                    &plain(&text::readable(&bytes).ok_or(format!("`{file}` is binary"))?),
                    &format!("`{file}`"),
                )
            }
            Self::ToolCalled(name) => {
                let is_it = |record: &Record| match &record.event {
                    Event::ToolCalled { tool, meant, outcome: ToolOutcome::Ok, .. } => {
                        meant.as_ref().unwrap_or(tool) == name
                    }
                    _ => false,
                };
                holds(records.iter().any(is_it), format!("no call of `{name}` succeeded"))
            }
            Self::Command(verify, files) => project.grade(verify, files).await,
            Self::Condition(name, plugin) => {
                let log: Vec<_> = records.iter().filter_map(message).collect();
                let held = plugin
                    .holds(log.iter().collect())
                    .await
                    .map_err(|why| format!("`{name}` {why}"))?;
                holds(held, format!("`{name}` does not hold"))
            }
        }
    }
}

impl TextTest {
    fn check(&self, text: &str, subject: &str) -> Result<(), String> {
        let fault = match self {
            Self::Contains(part) => {
                (!text.contains(part)).then(|| format!("{subject} lacks {part:?}"))
            }
            Self::Exact(whole) => (text != whole)
                .then(|| format!("{subject} is {:?}, not {whole:?}", text::one_line(text, 200))),
            Self::Schema(schema) => match serde_json::from_str(text) {
                Ok(json) => schema.faults(&json, subject).next(),
                Err(error) => Some(format!("{subject} is not JSON: {error}")),
            },
        };
        fault.map_or(Ok(()), Err)
    }
}

fn message(Record { assignment, event, .. }: &Record) -> Option<Message> {
    match event {
        Event::RunStarted { task, .. } => {
            Some(Message::new(Message::USER, Message::TEAM, Kind::Task, task))
        }
        Event::Message(message) => Some(message.clone()),
        Event::AssignmentEnded { ending: Ending::Passed | Ending::SentBack, report, .. } => Some(
            Message::new(assignment.as_ref()?.agent.as_str(), Message::TEAM, Kind::Report, report),
        ),
        _ => None,
    }
}
