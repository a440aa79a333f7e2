//! The last lines on the screen: how the tests and the spending stand, and what the user is typing.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::row::{TICK, tail};
use crate::{
    journal::{Event, GateKind, GateResult, Summary, Usage},
    report::numbers::spend,
};

const TO_STEER: &str = "type a message for the agents, then Enter; Ctrl-C stops the run";

pub struct Footer {
    status: ProgressBar,
    /// `None` if nothing can be typed.
    input: Option<ProgressBar>,
    tests: Option<String>,
    usage: Usage,
    /// What stands on the input line while that is empty.
    hint: &'static str,
    typed: String,
}

impl Footer {
    pub fn new(screen: &MultiProgress, so_far: &Summary, can_type: bool) -> Self {
        let line = |template| {
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let bar = screen.add(ProgressBar::new_spinner().with_style(style));
            // Drawing is rate-limited, so a last change would otherwise never show.
            bar.enable_steady_tick(TICK);
            bar
        };
        let status = line("{wide_msg:.cyan}");
        let input = can_type.then(|| line("> {prefix}{wide_msg:.dim}"));
        let footer = Self {
            status,
            input,
            tests: None,
            usage: so_far.usage,
            hint: TO_STEER,
            typed: String::new(),
        };
        footer.show();
        footer
    }

    pub fn lines(&self) -> usize {
        1 + usize::from(self.input.is_some())
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            _ if let Some((usage, _)) = event.model_call() => self.usage += usage,
            Event::ModelFailed { usage, .. } => self.usage += *usage,
            Event::Baseline { passed, .. } => {
                self.tests.get_or_insert(format!(
                    "{} before any change",
                    if *passed { "passing" } else { "failing" }
                ));
            }
            Event::Gate(GateResult { gate: GateKind::Verify, passed: false, .. }) => {
                self.tests = Some("`verify` fails".into())
            }
            // The host wrote this line from what it saw.
            Event::AssignmentEnded { report, .. } => {
                self.tests = tally(report).or(self.tests.take())
            }
            Event::Resumed(_) => self.hint = TO_STEER,
            _ => return,
        }
        self.show();
    }

    pub fn ask(&mut self, may_allow: bool) {
        self.hint = match may_allow {
            true => "y allows it; anything else is your answer; Ctrl-C leaves the run paused",
            false => "type your answer, then Enter; Ctrl-C leaves the run paused",
        };
        self.show();
    }

    pub fn typing(&mut self, line: &str) {
        self.typed = line.into();
        self.show();
    }

    fn show(&self) {
        let tests =
            self.tests.as_ref().map(|state| format!("tests: {state}  |  ")).unwrap_or_default();
        self.status.set_message(format!("{tests}spent: {}", spend(&self.usage)));
        if let Some(input) = &self.input {
            input.set_prefix(tail(&self.typed, "> _ ".len()));
            input.set_message(if self.typed.is_empty() { self.hint } else { "_" });
        }
    }
}

impl Drop for Footer {
    fn drop(&mut self) {
        self.input.iter().chain([&self.status]).for_each(ProgressBar::finish_and_clear);
    }
}

/// `3 failing`, for a report with `TESTS:fail:3`.
fn tally(report: &str) -> Option<String> {
    let tally =
        report.strip_prefix("STATUS:")?.lines().find_map(|line| line.strip_prefix("TESTS:"))?;
    let (word, count) = tally.split_once(':').unwrap_or((tally, ""));
    let count =
        count.parse::<u64>().ok().filter(|count| *count > 0).map(|count| format!("{count} "));
    Some(count.unwrap_or_default() + if word == "pass" { "passing" } else { "failing" })
}
