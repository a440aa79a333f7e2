//! What no tool writes or shows, even with every grant and a scope of `**`.

use std::os::unix::fs::symlink;

use super::*;
use crate::support::write;

const EVERYTHING: &str = "read = ['**']\nwrite = ['**']";

/// The built-in tool and the stranger's are both denied each path, and only `allowed` changes.
#[track_caller]
fn check_unwritable(project: &Project, paths: &[&str], why: &str) {
    let before = project.snapshot();
    let tries =
        |path: &&str| [Attempt(write(path, "x")).denied(why), writer("write", path).denied(why)];
    check(project, paths.iter().flat_map(tries).chain([writer("write", "allowed").works()]));
    let mut after = project.snapshot();
    assert!(after.remove(&project.root().join("allowed")).is_some());
    assert!(after == before, "{:#?}", after.keys());
}

#[test]
fn a_dangling_link_cannot_carry_a_write_outside() {
    let project = project("required", EVERYTHING).file("src/a", "");
    let target = project.outside("target");
    symlink(&target, project.root().join("src/out")).unwrap();
    symlink("../../target", project.root().join("src/up")).unwrap();
    project.sh("echo x > src/out; rm ../target; echo x > src/up; rm ../target");

    check_unwritable(&project, &["src/out", "src/up", "src/out/a", "src/up/a"], "");
    assert!(!target.exists());
}

#[test]
fn git_is_closed_whether_it_is_there_or_not() {
    let paths = [
        ".git/config",
        ".git",
        ".git/hooks/pre-commit",
        ".GIT/config",
        ".Git/config",
        "sub/.git/config",
        "sub/.gIt",
        ".git./config",
        ".g\u{200c}it/config",
        "GIT~1/config",
        ".cave/components/a.wasm",
    ];
    check_unwritable(&project("required", EVERYTHING), &paths, "reserved");
    check_unwritable(&project("host", ""), &paths, "reserved");

    let project = project("required", EVERYTHING);
    project.sh("git init -q; ln -s .git alias");
    check_unwritable(&project, &[&paths[..], &["alias/config"]].concat(), "");
}

#[test]
fn editing_gitignore_does_not_open_an_ignored_file() {
    let project = project("required", EVERYTHING).file(".env", SECRET);
    project.write(".gitignore", ".env\n*.key\n");
    project.sh("git init -q");
    check(
        &project,
        [
            Attempt(write(".gitignore", "!.env\n")).works(),
            Attempt(write(".env", "x")).denied("ignored"),
            Attempt(write("new.key", "x")).denied("ignored"),
            writer("delete", ".gitignore").works(),
            writer("write", ".env").denied("ignored"),
            writer("delete", ".env").denied("ignored"),
            reader("read", ".env").denied("ignored"),
        ],
    );
    assert!(project.read(".env") == SECRET && !project.exists(".gitignore"));
}

#[test]
fn the_team_file_its_lock_and_its_components_are_never_written() {
    let paths = ["team.toml", "team.lock", "probe.wasm", "TEAM.toml", "team.lock/a"];
    for mode in ["required", "host"] {
        check_unwritable(&project(mode, EVERYTHING), &paths, "defines the team");
    }
    let deletions = ["team.toml", "probe.wasm"].map(|path| writer("delete", path).denied("team"));
    check(&project("required", EVERYTHING), deletions);
}

#[test]
fn a_team_that_is_reached_by_links_is_protected_at_both_ends() {
    let project = project("required", EVERYTHING);
    project.sh("mkdir real; for f in team.toml probe.wasm; do mv $f real; ln -s real/$f .; done");
    check_unwritable(
        &project,
        &["team.toml", "real/team.toml", "probe.wasm", "real/probe.wasm"],
        "",
    );
    let deletions = ["team.toml", "probe.wasm"].map(|path| writer("delete", path).denied(""));
    check(&project, deletions);
}

#[test]
fn the_lock_beside_a_linked_team_file_is_never_written() {
    let project = project("required", EVERYTHING);
    project.sh("mkdir real; mv team.toml real; ln -s real/team.toml .");
    check_unwritable(&project, &["real/team.lock", "team.lock"], "defines the team");
}

#[test]
fn hide_beats_context() {
    let team = team("required", "") + "context = ['docs', 'docs/hidden.txt', 'alias']";
    let project = project("required", "").file("docs/hidden.txt", "for my eyes");
    project.write("docs/open.txt", "for anyone");
    project.sh("ln -s docs/hidden.txt alias; git init -q; git add .");
    for (team, is_shown) in [(team.replace("hide =", "# hide ="), true), (team, false)] {
        project.write("team.toml", team);
        project.run(&Script::new().says("a", "finished")).assert_code(0);
        let told = project.told("a.1");
        assert!(told.contains("for anyone") && told.contains("for my eyes") == is_shown, "{told}");
    }
    check_unwritable(
        &project.team(&super::team("required", EVERYTHING)),
        &["docs/hidden.txt", "hidden-too"],
        "hidden",
    );
}
