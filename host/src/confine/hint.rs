//! Recognises a failure that the sandbox caused, and says what to do about it.

use std::path::Path;

use super::{Exit, Outcome, limits, sandbox::Shared};
use crate::{
    base::text,
    team::{CommandSpec, Tier},
};

const NO_NETWORK: [&str; 12] = [
    "--offline",
    "could not resolve host",
    "eai_again",
    "enetunreach",
    "enotfound",
    "failed to lookup address",
    "goproxy=off",
    "name or service not known",
    "network is unreachable",
    "network was disabled",
    "offline mode",
    "temporary failure in name resolution",
];
const NOT_PERMITTED: [&str; 2] = ["eperm", "operation not permitted"];
const SOCKET_WORDS: [&str; 5] = ["bind", "connect", "listen", "socket", "urlopen"];
const DENIED: [&str; 4] = ["eacces", "erofs", "permission denied", "read-only file system"];
const MISSING: [&str; 5] =
    ["directory nonexistent", "enoent", "no such file", "not found", "cannot find module"];

/// Longer than any path that a person reads.
const SHOWN_PATH: usize = 200;

pub fn explain(
    outcome: &Outcome,
    tier: Tier,
    sandbox: &Shared,
    command: &CommandSpec,
    view: &Path,
) -> Option<String> {
    let all = outcome.output.to_lowercase();
    if outcome.exit == Exit::Signal(libc::SIGXFSZ) || all.contains("file size limit exceeded") {
        let size = limits::FILE_BYTES >> 30;
        return Some(format!("The sandbox allows no file over {size} GiB; write less."));
    }
    if let Some(hint) = network(&all, tier) {
        return Some(hint.into());
    }
    let reach = sandbox.reach(command);
    outcome.output.lines().find_map(|line| {
        let lower = line.to_lowercase();
        let denied = mentions(&lower, &DENIED);
        if !denied && !mentions(&lower, &MISSING) {
            return None;
        }
        paths(line).find_map(|path| {
            let shown = text::one_line(&text::printable(&path.to_string_lossy()), SHOWN_PATH);
            let inside = [view, sandbox.tree.root()].iter().find_map(|v| path.strip_prefix(v).ok());
            let inside = inside.or(path.is_relative().then_some(path));
            let dep =
                sandbox.deps.iter().find(|dep| inside.is_some_and(|p| p.starts_with(&dep.path)));
            let readable = || {
                let real = super::reach::real_path(path);
                reach.roots().any(|root| real.starts_with(root))
            };
            match (dep, inside) {
                (Some(dep), _) if denied && tier == Tier::Landlock => Some(format!(
                    "`{}` is read-only under `landlock` confinement; install into it before the \
                     run, or point the tool at $TMPDIR.",
                    dep.path
                )),
                (None, Some(_)) if denied && path.is_absolute() && !path.starts_with(view) => {
                    Some(format!(
                        "`{shown}` is in the real workspace, which `landlock` confinement closes; \
                         use a relative path, or run where `namespaces` work."
                    ))
                }
                (_, Some(_)) => None,
                // A message often begins with the name of the program that reports it.
                _ if readable() && (line.starts_with(&shown) || !denied) => None,
                _ if !readable() && path.exists() && !path.starts_with("/dev") => Some(format!(
                    "`{shown}` is outside the sandbox; if the command needs to read it, add it to \
                     that command's `read` in the team file."
                )),
                _ => denied.then(|| {
                    format!(
                        "The sandbox does not let commands write `{shown}`; write in the \
                         workspace, $HOME or $TMPDIR instead."
                    )
                }),
            }
        })
    })
}

fn network(output: &str, tier: Tier) -> Option<&'static str> {
    if mentions(output, &NO_NETWORK) {
        Some(
            "Commands have no network in the sandbox; install or fetch what this one needs \
             before the run.",
        )
    } else if tier == Tier::Landlock
        && mentions(output, &NOT_PERMITTED)
        && mentions(output, &SOCKET_WORDS)
    {
        Some(
            "Under `landlock` confinement commands have no network, not even loopback; avoid \
             sockets here, or run where user namespaces are on, which gives a private loopback.",
        )
    } else {
        None
    }
}

fn mentions(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// What may be paths in a line: first what is quoted or set off by colons, then single words.
fn paths(line: &str) -> impl Iterator<Item = &Path> {
    let phrases = line.split(['\'', '"', '`', '‘', '’', ':']);
    let spaced = phrases.clone().map(str::trim).filter(|phrase| phrase.starts_with('/'));
    let spaced = spaced.filter(|phrase| Path::new(phrase).exists());
    let words = phrases.flat_map(|phrase| phrase.split([' ', ',', '(', ')']));
    spaced.chain(words).filter(|word| word.len() > 1 && word.contains('/')).map(Path::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_socket_is_blamed_only_on_the_tier_that_refuses_it() {
        let output = "error: listen eperm: operation not permitted 127.0.0.1";
        assert!(network(output, Tier::Landlock).unwrap().contains("loopback"));
        assert_eq!(network(output, Tier::Namespaces), None);
        assert_eq!(network("assertionerror: socket is none", Tier::Landlock), None);
    }

    #[test]
    fn paths_are_picked_out_of_messages() {
        let found: Vec<_> = paths("sh: 1: cannot create /no/such/x: Permission denied").collect();
        assert_eq!(found, [Path::new("/no/such/x")]);
    }
}
