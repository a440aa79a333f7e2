//! How two sets of pins differ.

use std::collections::BTreeSet;

use serde::Serialize;
use toml::Value;

use super::Pins;
use crate::{base::text, team::GRANTS};

/// To add to one of these or to a tool's [`GRANTS`], or to change it, may let a team do more.
const AUTHORITY: [&str; 23] = [
    "scope",
    "red",
    "flags",
    "crew",
    "memory",
    "grants",
    "imports",
    "effect",
    "equipment",
    "sha256",
    "sandbox",
    "workspace",
    "deps",
    "url",
    "key_env",
    "extra",
    "acts_as",
    "inline_tests",
    "headers",
    "mcp",
    "runtime",
    "services",
    "registries",
];

/// So may taking from one of these, or changing it.
const GUARDS: [&str; 11] = [
    "hide",
    "held_back",
    "freeze",
    "verify",
    "budget",
    "confinement",
    "flow",
    "when",
    "role",
    "without",
    "baseline",
];

#[derive(Debug, Serialize)]
pub struct Difference {
    /// Dotted, as in the lock.
    pub key: String,
    pub change: String,
    pub authority: bool,
}

/// In the tables that `new` has, new authority first.
pub fn between(old: &Pins, new: &Pins) -> Vec<Difference> {
    let mut all = Vec::new();
    for (table, value) in &new.0 {
        compare(&mut vec![table], old.0.get(table), Some(value), &mut all);
    }
    all.sort_by_key(|difference| !difference.authority);
    all
}

pub fn list(differences: &[Difference]) -> String {
    let line = |Difference { key, change, authority }: &Difference| {
        let mark = if *authority { " (may be new authority)" } else { "" };
        format!("{}{mark}: {change}", text::one_line(key, usize::MAX))
    };
    differences.iter().map(|one| format!("  - {}", line(one))).collect::<Vec<_>>().join("\n")
}

fn compare<'a>(
    path: &mut Vec<&'a str>,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    all: &mut Vec<Difference>,
) {
    let sides = || [old, new].into_iter().flatten();
    let keys: BTreeSet<_> =
        sides().filter_map(Value::as_table).flat_map(|table| table.keys()).collect();
    if sides().all(Value::is_table) && (!keys.is_empty() || path.len() == 1) {
        for key in keys {
            path.push(key);
            compare(path, old.and_then(|old| old.get(key)), new.and_then(|new| new.get(key)), all);
            path.pop();
        }
        return;
    }
    if old.map(shown) == new.map(shown) {
        return;
    }
    let items = |side: Option<&Value>| match side {
        Some(Value::Array(items)) => items.iter().map(shown).collect(),
        side => Vec::from_iter(side.map(shown)),
    };
    let (before, after) = (items(old), items(new));
    let only = |own: &[String], other: &[String]| {
        text::list(own.iter().filter(|item| !other.contains(item)))
    };
    let (removed, added) = (only(&before, &after), only(&after, &before));
    let is_under = |keys: &[&str]| path.iter().any(|key| keys.contains(key));
    let is_granting = is_under(&AUTHORITY) || GRANTS.iter().any(|grant| path.contains(&grant.key));
    // A scope grows when it loses an exception, and may when its globs change places.
    let may_widen = is_under(&["scope"]) && before.iter().any(|glob| glob.starts_with("\"!"));
    // A team that loses its `scope` is bounded by none.
    let is_unbounded = new.is_none() && path.ends_with(&["team", "scope"]);
    let is_local = |entry: &&Value| entry.get("privacy").and_then(Value::as_str) == Some("local");
    let mut private = old.and_then(Value::as_array).into_iter().flatten().filter(is_local);
    let may_disclose = private.any(|entry| !after.contains(&shown(entry)));
    let authority = (!added.is_empty() && is_granting)
        || (!removed.is_empty() && is_under(&GUARDS))
        || may_widen
        || may_disclose
        || is_unbounded;
    let change = match (&*removed, &*added) {
        ("", "") => format!("is now [{}]", text::list(after)),
        ("", _) => format!("adds {added}"),
        (_, "") => format!("drops {removed}"),
        _ => format!("{removed} is now {added}"),
    };
    all.push(Difference { key: path.join("."), change, authority });
}

/// As JSON, so that spacing and line breaks show.
pub fn shown(value: &Value) -> String {
    let visible = |c: char| match c {
        _ if c.is_whitespace() && c != ' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    serde_json::to_string(value).unwrap_or_default().chars().map(visible).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_spacing_shows() {
        let pins = |flow: &str| Pins(format!("settings.flow = '{flow}'").parse().unwrap());
        let shown = list(&between(&pins("a  b"), &pins("a\u{a0}b")));
        assert!(shown.ends_with(r#""a  b" is now "a\u00a0b""#), "{shown}");
    }

    #[test]
    fn what_opens_a_door_or_drops_a_guard_is_marked() {
        let pins = |text: &str| Pins(format!("[settings]\n{text}").parse().unwrap());
        for (old, new, is_marked) in [
            ("team.held_back = ['a']", "", true),
            ("team.scope = ['src']", "", true),
            ("", "agents.qa.inline_tests = ['src']", true),
            ("", "models.m.headers.x = 'TOKEN'", true),
            ("tools.t.mcp = 'one'", "tools.t.mcp = 'two'", true),
            ("agents.a.runtime = 'one'", "agents.a.runtime = 'two'", true),
            ("services.db.run = 'one'", "services.db.run = 'two'", true),
            ("registries.npm = true", "registries.npm = 'https://a.example'", true),
            ("context = [{ file = 'a', privacy = 'local' }]", "context = ['a']", true),
            ("context = ['a']", "context = [{ file = 'a', privacy = 'local' }]", false),
            ("", "team.held_back = ['a']", false),
            ("agents.a.scope = ['src']", "", false),
        ] {
            let marks = between(&pins(old), &pins(new)).into_iter().map(|it| it.authority);
            assert_eq!(Vec::from_iter(marks), [is_marked], "{old} to {new}");
        }
    }
}
