//! What the host puts before an agent, whatever its role: its contract, `context` and notes.

use super::{background, head_start, opening::Piece};
use crate::{
    agent::Assignment,
    base::{RelPath, text},
    journal::Journal,
    staging::guidance,
    team::{
        Contract,
        context::{Content, Entry, Kind, Labels, Priority, Recovery, Stability},
    },
    workspace::Tree,
};

/// Far more than any prompt has room for. Files past this are not even read.
const READ_BYTES: usize = 4 << 20;

/// The newest notes, which need no `recall`.
const NOTES_BYTES: usize = 1500;

/// Fails if a `required` file cannot be shown.
pub async fn pieces(assignment: &Assignment) -> Result<Vec<Piece>, String> {
    let Assignment { context, team, brief, .. } = assignment;
    let (agent, journal) = (&context.agent, &context.log.journal);
    let warn = |why| journal.warn(format!("`{}` lacks some context: {why}", agent.name));
    let handed = team.files.iter().chain(&brief.files).cloned().map(Entry::file);
    // These are the bytes that a lock pins.
    let untouched = context.view().start().untouched();
    let mut pieces = Vec::from_iter(contract(&agent.output).map(Piece::system));
    let mut room = READ_BYTES;
    for Entry { content, labels, .. } in agent.context.iter().cloned().chain(handed) {
        let path = match content {
            Content::File(path) => path,
            Content::Text(text) => {
                pieces.push(Piece::new(None, text, labels, None));
                continue;
            }
        };
        let lacks = |why: String| match labels.priority {
            Priority::Required => Err(format!("its `required` context is missing: {why}")),
            _ => {
                warn(why);
                Ok(())
            }
        };
        let noun = if labels.kind == Kind::Skill { "Skill" } else { "File" };
        let tree =
            if labels.stability == Stability::Build { &untouched } else { context.view().start() };

        // A file has the labels of the entry that names it most nearly.
        let nearer: Vec<_> = agent
            .context
            .iter()
            .filter_map(Entry::path)
            .filter(|other| **other != path && other.starts_with(&path))
            .collect();
        let version = if labels.stability == Stability::Build { "untouched" } else { "staged" };
        let files = context.log.consult(format!("the {version} files in {path}"), || {
            tree.walk(&path).map_err(|error| error.to_string())
        });
        for file in files.or_else(|why| lacks(why).map(|()| Vec::new()))? {
            if nearer.iter().any(|other| file.starts_with(other))
                || pieces.iter().any(|piece| piece.file.as_ref() == Some(&file))
            {
                continue;
            }
            match context.files.consult_text(format!("the {version} text of {file}"), || {
                read(tree, &file, journal)
            }) {
                Ok(text) if text.len() <= room => {
                    room -= text.len();
                    pieces.push(Piece::new(
                        Some(format!("{noun} {file}")),
                        text,
                        labels,
                        Some(file),
                    ));
                }
                Ok(_) => {
                    lacks(format!("`{path}` takes it past {} MiB", READ_BYTES >> 20))?;
                    break;
                }
                Err(why) if file == path => lacks(why)?,
                Err(why) => warn(why),
            }
        }
    }
    let mut background = background::pieces(assignment);
    background
        .retain(|new| new.file.is_none() || pieces.iter().all(|piece| piece.file != new.file));
    pieces.extend(background);
    pieces.extend(head_start::pieces(assignment).await);
    if agent.policy.reviews() {
        let lines = team
            .state
            .gates
            .for_reviewer(&context.view().tree())
            .await
            .map_err(|error| error.to_string())?;
        let title = "What the host saw";
        pieces
            .extend((!lines.is_empty()).then(|| Piece::attachment(title.into(), lines.join("\n"))));
    }
    let notes = match &context.notes {
        Some(notes) => notes.first().await.map_err(warn).ok(),
        None => None,
    };
    pieces.extend(notes.filter(|notes| !notes.is_empty()).map(|notes| {
        let labels =
            Labels { priority: Priority::Low, recovery: Some(Recovery::None), ..Labels::default() };
        Piece::new(Some("Your notes from earlier work".into()), newest(&notes), labels, None)
    }));
    for piece in &mut pieces {
        piece.text = journal.redactor().text(std::mem::take(&mut piece.text));
    }
    Ok(pieces)
}

fn contract(Contract { schema, max_tokens }: &Contract) -> Option<String> {
    let form = schema
        .as_ref()
        .map(|schema| format!("Answer with only JSON that fits this schema: {}", schema.json));
    let size = max_tokens.map(|tokens| format!("Keep each reply under {tokens} tokens."));
    form.into_iter().chain(size).reduce(|form, size| format!("{form}\n{size}"))
}

fn newest(notes: &[String]) -> String {
    let mut bytes = 0;
    let fit = notes.iter().take_while(|note| {
        let fits = bytes < NOTES_BYTES;
        bytes += note.len();
        fits
    });
    let mut lines: Vec<_> = fit.map(|note| format!("- {note}")).collect();
    let more = notes.len() - lines.len();
    lines.extend((more > 0).then(|| format!("[{more} more; use recall]")));
    lines.join("\n")
}

/// A file as a model should read it, whatever its encoding and line endings.
fn read(tree: &Tree, file: &RelPath, journal: &Journal) -> Result<String, String> {
    let bytes = tree.read(file).map_err(|error| error.to_string())?;
    let (text, doubt) = text::for_prompt(&bytes).map_err(|_| format!("`{file}` is binary"))?;
    guidance::warn_of_encoding(journal, file, doubt);
    Ok(text)
}
