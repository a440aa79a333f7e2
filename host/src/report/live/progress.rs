//! Progress on stderr: a live line for each agent on a terminal, and plain lines elsewhere.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, IsTerminal, Write},
};

use console::Term;
use indicatif::MultiProgress;
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;

use super::{footer::Footer, row::Row};
use crate::{
    base::text,
    journal::{AssignmentId, Compile, Event, Observer, Question, Record, Summary},
    report::{
        BAD, DIM, PLAIN, WARN, fitted,
        lines::{Line, line},
        paint,
    },
};

pub struct Progress {
    /// `None` off a terminal.
    screen: Option<MultiProgress>,
    /// The row of the run's own commands has no assignment.
    rows: Mutex<BTreeMap<Option<AssignmentId>, Row>>,
    compiles: Mutex<BTreeMap<String, Row>>,
    footer: Mutex<Option<Footer>>,
    /// Whether each record also goes to stdout, as JSON.
    events: bool,
}

impl Progress {
    pub fn new(events: bool) -> Self {
        let is_capable = std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        // A row that is redrawn in place would wipe out the lines of others.
        let is_shared =
            (events && io::stdout().is_terminal()) || LevelFilter::current() > LevelFilter::OFF;
        let screen =
            (io::stderr().is_terminal() && is_capable && !is_shared).then(MultiProgress::new);
        Self {
            screen,
            rows: Mutex::default(),
            compiles: Mutex::default(),
            footer: Mutex::default(),
            events,
        }
    }

    /// Whether it redraws lines in place.
    pub fn is_live(&self) -> bool {
        self.screen.is_some()
    }

    pub fn open_footer(&self, so_far: &Summary, can_type: bool) {
        *self.footer.lock() =
            self.screen.as_ref().map(|screen| Footer::new(screen, so_far, can_type));
    }

    pub fn close_footer(&self) {
        self.footer.lock().take();
    }

    pub fn typing(&self, line: &str) {
        self.with_footer(|footer| footer.typing(line));
    }

    pub fn sent(&self, line: &str, error: Option<io::Error>) {
        self.typing("");
        self.print(&match error {
            Some(error) => paint(BAD, &format!("not sent ({error}): {line}")),
            None => paint(PLAIN.bold(), &format!("> {line}")),
        });
    }

    pub fn put_questions(&self, questions: &[Question], may_allow: bool) {
        for question in questions {
            self.print(&paint(WARN.bold(), &format!("{} {question}", question.agent)));
        }
        self.with_footer(|footer| footer.ask(may_allow));
    }

    fn with_footer(&self, change: impl FnOnce(&mut Footer)) {
        self.footer.lock().as_mut().map(change);
    }

    fn row(&self, screen: &MultiProgress, assignment: Option<&AssignmentId>) -> Row {
        Row::new(screen, assignment, self.footer.lock().as_ref().map_or(0, Footer::lines))
    }

    fn print(&self, line: &str) {
        // Progress that no one is reading is no reason to stop the work.
        let print = |line: &str| drop(writeln!(anstream::stderr(), "{line}"));
        match &self.screen {
            Some(screen) => screen.suspend(|| print(&fitted(line, &Term::stderr()))),
            None => print(line),
        }
    }

    fn update(&self, screen: &MultiProgress, record: &Record, step: Option<&str>) {
        self.with_footer(|footer| footer.note(&record.event));
        let (mut rows, id) = (self.rows.lock(), &record.assignment);
        match (&record.event, id) {
            // After a resume, an agent goes on without starting again.
            (
                Event::AssignmentStarted { .. }
                | Event::ModelAsked { .. }
                | Event::CommandStarted { .. },
                _,
            ) => {
                rows.entry(id.clone()).or_insert_with(|| self.row(screen, id.as_ref()));
            }
            (Event::AssignmentEnded { .. }, _) | (Event::CommandEnded { .. }, None) => {
                drop(rows.remove(id))
            }
            (Event::RunEnded { .. }, _) => rows.clear(),
            _ => {}
        }
        if let Some(row) = rows.get_mut(id) {
            if let Some((usage, _)) = record.event.model_call() {
                row.tokens = row.tokens.saturating_add(usage.tokens());
            }
            if let Some(step) = step {
                row.step = text::printable(step).into();
            }
            row.show(0, "");
        }
    }
}

impl Observer for Progress {
    fn record(&self, record: &Record) {
        if self.events
            && let Ok(json) = serde_json::to_string(record)
        {
            let _ = writeln!(io::stdout(), "{json}");
        }
        let line = line(&record.event);
        if let Some(screen) = &self.screen {
            let step = if let Some(Line::Step(step) | Line::Deed(step)) = &line {
                Some(&**step)
            } else {
                None
            };
            self.update(screen, record, step);
        }
        let is_logged = self.screen.is_none() && !matches!(record.event, Event::ModelAsked { .. });
        let (style, text) = match line {
            Some(Line::News(style, text)) => (style, text),
            Some(Line::Aside(text)) if self.screen.is_some() => (DIM, text),
            Some(Line::Deed(text)) => (PLAIN, text),
            Some(Line::Step(text)) if is_logged => (PLAIN, text),
            _ => return,
        };
        let who = record.assignment.as_ref().map(|id| format!("{}: ", id.agent));
        self.print(&format!("{}{}", who.unwrap_or_default(), paint(style, &text)));
    }

    fn compiling(&self, component: &str, step: Compile) {
        let text = match step {
            Compile::Waiting => format!("waiting for another process to compile `{component}`"),
            Compile::Began => format!("compiling `{component}`, once"),
            Compile::Ended => return drop(self.compiles.lock().remove(component)),
        };
        let Some(screen) = &self.screen else { return self.print(&paint(DIM, &text)) };
        let mut row = self.row(screen, None);
        row.step = text::printable(&text).into();
        row.show(0, "");
        self.compiles.lock().insert(component.into(), row);
    }

    fn streaming(&self, assignment: &AssignmentId, tokens: u64, text: &str) {
        if let Some(row) = self.rows.lock().get(&Some(assignment.clone())) {
            row.show(tokens, text);
        }
    }
}

/// Shows compiles, and nothing of a run.
pub struct Compiles(pub Progress);

impl Observer for Compiles {
    fn record(&self, _: &Record) {}

    fn compiling(&self, component: &str, step: Compile) {
        self.0.compiling(component, step);
    }
}

/// For many runs at once: shows compiles, and each of their warnings once.
pub struct Warnings {
    progress: Progress,
    shown: Mutex<BTreeSet<String>>,
}

impl Default for Warnings {
    fn default() -> Self {
        Self { progress: Progress::new(false), shown: Mutex::default() }
    }
}

impl Observer for Warnings {
    fn record(&self, record: &Record) {
        if let Event::Warning { text } = &record.event
            && self.shown.lock().insert(text.clone())
        {
            self.progress.record(record);
        }
    }

    fn compiling(&self, component: &str, step: Compile) {
        self.progress.compiling(component, step);
    }
}
