//! `show --markdown`, for a pull request. Text from outside is prose only if it is plain words, and
//! otherwise stands in a code block, so that no markup, link or mention in it is live.

use std::sync::LazyLock;

use regex::Regex;

use super::story::{Story, gate_line};
use crate::{
    base::text,
    journal::{Account, Summary},
    report::{numbers::spend, tokens::tokens},
};

/// Together they stay within the 65,536 characters of a pull request on GitHub.
const PART_BYTES: usize = 2500;
const DIFF_BYTES: usize = 28_000;

/// A word, or what a code span can hold, each with the punctuation around it.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r#"^([("']*)(?:([\p{L}'’-]*\p{L}|\d+(?:\.\d+)*|e\.g|i\.e|-)|([\w./:=+*@#%$~^|\[\](){}"',-]*?[\w/*\])}%=+]))([)"',.;:?!]*)$"#,
    )
});
static SPAN: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"`[^`<>]{1,200}`"));

pub fn markdown(story: &Story) -> String {
    let summary = &story.summary;
    let Account { title, body } = summary.account(100);
    let (title, body) = match prose(&title) {
        Some(title) => (title, body),
        None => ("A change made with cave-host".into(), format!("{title}\n\n{body}")),
    };
    let mut page = format!("## {title}\n");
    let mut add = |heading: &str, body: String| {
        page += &match (heading, body.is_empty()) {
            (_, true) => String::new(),
            ("", _) => format!("\n{body}"),
            _ => format!("\n### {heading}\n\n{body}"),
        }
    };
    add(
        "",
        if summary.gates_held {
            String::new()
        } else {
            format!("**This run has not passed: it is {}.**\n", story.status)
        },
    );
    add("", paragraphs(body.trim_end()));
    add("Why it stopped", paragraphs(summary.error.as_deref().unwrap_or_default()));
    add("What changed", bullets(files(summary)));
    let reviews = summary.verdicts().filter_map(|it| {
        Some(format!("The verdict of the agent `{}`: {}", it.agent.as_ref()?, it.output))
    });
    add("How it was checked", bullets(summary.evidence_lines().into_iter().chain(reviews)));
    add("Worth a look", bullets(summary.warnings.clone()));
    add("After merging, run", fenced("sh", &summary.after_apply.join("\n"), PART_BYTES));

    let denials = story.denials.iter().map(|(who, why)| format!("{who} was refused: {why}"));
    let gates: Vec<_> = summary.gates.iter().map(gate_line).chain(denials).collect();
    let tokens = anstream::adapter::strip_str(&tokens(summary)).to_string();
    let log = [&summary.report, &story.flow, &gates.join("\n"), &tokens]
        .map(|part| fenced("text", part, PART_BYTES));
    add("", folded("Report, flow, gates and tokens", &log.concat()));
    add("", folded("Diff", &fenced("diff", &story.diff, DIFF_BYTES)));
    add(
        "",
        format!(
            "Made with cave-host: {}, {}; {}.\n",
            story.status,
            story.facts(),
            spend(&summary.usage).replace('~', "about ")
        ),
    );
    page
}

fn files(summary: &Summary) -> impl Iterator<Item = String> {
    summary.changes.iter().map(|(path, change)| match (change.before, change.after) {
        (None, _) => format!("`{path}` (new)"),
        (_, None) => format!("`{path}` (deleted)"),
        _ => format!("`{path}`"),
    })
}

/// On one line, with all but its plain words in code spans. `None` if that would not do.
fn prose(untrusted: &str) -> Option<String> {
    let line = text::one_line(&text::printable(untrusted), usize::MAX);
    let word = |word: &str| match WORD.captures(word) {
        Some(parts) if parts.get(3).is_some() => {
            Some(format!("{}`{}`{}", &parts[1], &parts[3], &parts[4]))
        }
        None if !word.chars().all(|c| "()\"',.;:?!".contains(c)) => None,
        _ => Some(word.to_owned()),
    };
    let words = |part: &str| Some(part.split(' ').map(word).collect::<Option<Vec<_>>>()?.join(" "));
    let (mut shown, mut at) = (String::new(), 0);
    for span in SPAN.find_iter(&line) {
        shown += &(words(&line[at..span.start()])? + span.as_str());
        at = span.end();
    }
    // Two spans that touch would open a longer one.
    Some(shown + &words(&line[at..])?).filter(|all| !all.contains("``") && all.len() <= PART_BYTES)
}

fn paragraphs(untrusted: &str) -> String {
    // Indented lines are code, which reads best as it is.
    let is_prose =
        !untrusted.is_empty() && untrusted.len() <= PART_BYTES && !untrusted.contains("\n  ");
    let lines = untrusted.lines().map(prose).collect::<Option<Vec<_>>>().filter(|_| is_prose);
    lines.map_or_else(|| fenced("text", untrusted, PART_BYTES), |lines| lines.join("\n") + "\n")
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let items = Vec::from_iter(items);
    let list: Option<String> =
        items.iter().map(|item| Some(format!("- {}\n", prose(item)?))).collect();
    list.filter(|list| list.len() <= PART_BYTES)
        .unwrap_or_else(|| fenced("text", &items.join("\n"), PART_BYTES))
}

fn folded(title: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("<details><summary>{title}</summary>\n\n{body}\n</details>\n")
    }
}

/// The fence is longer than any run of backticks inside it. Nothing makes nothing.
fn fenced(language: &str, untrusted: &str, max: usize) -> String {
    // Each of the two fences may be as long as the text.
    let max = if untrusted.contains(&"`".repeat(100)) { max / 3 } else { max };
    let shown = text::printable(&text::clip(untrusted.trim_end(), max)).into_owned();
    let body = text::clip(&shown, max).into_owned();
    let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    if body.is_empty() { body } else { format!("{fence}{language}\n{body}\n{fence}\n") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn names_go_in_code_spans() {
        assert_eq!(
            prose("Don't round in total(), as `a b` does (see src/a.py:3, #12).").unwrap(),
            "Don't round in `total()`, as `a b` does (see `src/a.py:3`, `#12`)."
        );
        assert_eq!(prose("a <b> c"), None);
    }

    #[test]
    fn fences_and_escapes_count_towards_the_limit() {
        for filler in ["`", "\u{1}", "é"] {
            assert!(fenced("diff", &filler.repeat(27_000), DIFF_BYTES).len() < DIFF_BYTES + 300);
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn nothing_in_it_is_live(said in r"( |\n|a|b\.c|1|`|\*|_|\[|\]|\(|\)|<i>|@u|#1|:|!|\\|-|http://x|&lt;|~){0,12}") {
            let page = paragraphs(&said);
            let mut is_code = false;
            for event in Parser::new_ext(&page, Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => is_code = true,
                    Event::Text(text) => prop_assert!(is_code || !text.contains(['@', '#', '/', '<', '`']), "{page}"),
                    Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
                    | Event::Html(_) | Event::InlineHtml(_) => prop_assert!(false, "{page}"),
                    _ => {}
                }
            }
        }
    }
}
