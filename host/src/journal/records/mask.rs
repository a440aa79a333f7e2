//! Keeps secrets out of the journal. Only free text is masked: a path or a key that happened to
//! hold a secret's value would otherwise change what is applied.

use serde_json::Value;

use super::{Effect, Event, GateResult, Handover};
use crate::base::Redactor;

impl Event {
    pub(in crate::journal) fn mask(&mut self, redactor: &Redactor) {
        let mut values = Vec::new();
        let texts: Vec<&mut String> = match self {
            Self::RunStarted { task: text, .. }
            | Self::Warning { text }
            | Self::Baseline { summary: text, .. }
            | Self::Decided { text }
            | Self::ConversationOpened { system: text, .. }
            | Self::Said { text, .. }
            | Self::Shed { title: text }
            | Self::Remembered { text }
            | Self::Steered { text }
            | Self::Overflowed { why: text, .. }
            | Self::ModelFailed { reason: text, .. }
            | Self::Relayed { gist: text, .. }
            | Self::ToolStarted { tool: text, .. }
            | Self::Denied { why: text }
            | Self::ChangesDropped { why: text }
            | Self::HttpRequested { url: text, .. }
            | Self::CommandStarted { command: text }
            | Self::Overruled { why: text }
            | Self::Gate(GateResult { output: text, .. })
            | Self::AssignmentEnded { report: text, .. }
            | Self::ApplyRefused { error: text, .. } => vec![text],
            Self::Message(message) => {
                message.text = redactor.text(message.text.to_string()).into();
                Vec::new()
            }
            Self::ModelReplied { reply, .. } => {
                values.extend(
                    reply.calls.iter_mut().map(|call| &mut call.input).chain([&mut reply.echo]),
                );
                vec![&mut reply.text]
            }
            Self::ToolCalled { tool, input, output, effects, .. } => {
                values.push(input);
                let questions = effects.iter_mut().filter_map(|effect| {
                    if let Effect::Ask { question, .. } = effect { Some(question) } else { None }
                });
                [tool, output].into_iter().chain(questions).collect()
            }
            Self::CommandEnded { command, output, hint, .. } => {
                [command, output].into_iter().chain(hint).collect()
            }

            // What it found is paths and hashes, of texts that were masked before they were stored.
            Self::Consulted { what, .. } => vec![what],
            Self::DependencyAdded { package, afterwards, .. } => vec![package, afterwards],
            Self::Evidence(evidence) => evidence.texts(),
            Self::Checked(checked) => checked.hint.iter_mut().collect(),
            Self::Resumed(resumed) => resumed.message.iter_mut().collect(),
            Self::Asked(question) => {
                question.package.iter_mut().chain([&mut question.text]).collect()
            }
            Self::Retiring { lines } => lines.iter_mut().collect(),
            Self::Inherited {
                handover: Handover { tasks, descriptions, reports, retired },
                ..
            } => tasks.iter_mut().chain(descriptions).chain(retired).chain([reports]).collect(),
            Self::Reported { false_claims, .. } => false_claims.iter_mut().collect(),
            Self::RunEnded { report, error, .. } => [report].into_iter().chain(error).collect(),
            Self::Staged { .. }
            | Self::CutShort { .. }
            | Self::Imported { .. }
            | Self::Undone
            | Self::Delivering { .. }
            | Self::Delivered { .. }
            | Self::Turn { .. }
            | Self::AssignmentStarted { .. }
            | Self::Restarted { .. }
            | Self::Shortened { .. }
            | Self::Shelved { .. }
            | Self::ModelAsked { .. }
            | Self::FileChanged { .. }
            | Self::Applied => Vec::new(),
        };
        for text in texts {
            *text = redactor.text(std::mem::take(text));
        }
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => *text = redactor.text(std::mem::take(text)),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values_mut()),
                _ => {}
            }
        }
    }
}
