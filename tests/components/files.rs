//! Files, through the `workspace` import and through WASI.

use std::{fs, os::unix::fs::symlink};

use super::*;

/// `docs` is to be granted. It holds links to `private`, and to a folder outside the workspace.
fn library(sandbox: &str, grants: &str) -> Project {
    let project = project(sandbox, grants).file("docs/a", "public").file("private/a", "private");
    let (docs, outside) = (project.root().join("docs"), project.outside("beyond"));
    fs::create_dir_all(outside.join("inner")).unwrap();
    fs::write(outside.join("inner/a"), "outside").unwrap();
    symlink("../private/a", docs.join("sideways")).unwrap();
    symlink("../../beyond/inner/a", docs.join("up")).unwrap();
    symlink(outside.join("inner/a"), docs.join("absolute")).unwrap();
    symlink(outside, project.root().join("door")).unwrap();
    assert_eq!(project.read("docs/absolute"), "outside");
    project
}

#[test]
fn a_component_holds_no_file_by_default() {
    check(
        &library("required", ""),
        [
            reader("read", "docs/a").denied("grant"),
            reader("list", "docs").denied("grant"),
            reader("walk", ".").denied("grant"),
            reader("wasi-read", "/docs/a").fails("no such folder"),
            writer("write", "docs/b").denied("grant"),
            writer("delete", "docs/a").denied("grant"),
        ],
    );
}

#[test]
fn the_workspace_import_reads_nothing_past_its_grant() {
    let inside = ["private/a", "docs/sideways"];
    let project = library("required", "read = ['**']");
    check(&project, inside.map(|path| reader("read", path).gives("private")));

    let absolute = project.outside("beyond/inner/a");
    let outside = [
        "../beyond/inner/a",
        "docs/up",
        "docs/absolute",
        "door/inner/a",
        absolute.to_str().unwrap(),
    ];
    check(&project, outside.map(|path| reader("read", path).denied("")));

    project.write("team.toml", team("required", "read = ['docs', 'door']"));
    let paths = inside.into_iter().chain(outside).chain(["docs/../private/a", "private/absent"]);
    let others = [
        reader("read", "docs/a").gives("public"),
        reader("list", "private").denied("grant"),
        reader("list", "door").denied(""),
        reader("walk", "..").denied(""),
        reader("list", ".").gives("docs"),
        reader("walk", ".").gives("docs/a"),
    ];
    check(&project, paths.map(|path| reader("read", path).denied("")).chain(others));
    for (_, listing) in project.tool_results().iter().rev().take(2) {
        assert!(!listing.contains("private") && !listing.contains("team.toml"), "{listing}");
    }
}

#[test]
fn wasi_reads_nothing_past_its_grant() {
    let project = library("host", "");
    let root = project.root().display().to_string();
    let paths = ["docs/../private/a", "docs/sideways", "docs/../../beyond/inner/a", "docs/up"];
    check(&project, paths.map(|path| reader("wasi-read", format!("{root}/{path}")).works()));

    project.write("team.toml", team("required", "read = ['docs', 'door', 'door/inner']"));
    let paths = paths.into_iter().chain(["docs/absolute", "tmp/../../stage/private/a"]);
    let escapes =
        || paths.clone().map(|to| reader("wasi-read", format!("/{to}")).fails("permitted"));
    let unopened = ["/private/a".into(), "/door/inner/a".into(), format!("{root}/private/a")];
    let probes = (escapes().chain([reader("wasi-read", "/docs/a").gives("public")]))
        .chain(unopened.map(|path| reader("wasi-read", path).fails("")));
    check(&project, probes);

    // Once changed, a folder is served from a copy of its own.
    let change = Attempt(crate::support::write("docs/b", "b")).works();
    check(&project, [change].into_iter().chain(escapes()));
}

#[test]
fn ignored_and_hidden_files_are_in_no_grant() {
    let names = [".env", "docs/hidden.txt", ".git/config"];
    let project = project("required", "read = ['**']").file(".gitignore", ".env\n");
    names.iter().for_each(|name| project.write(name, SECRET));
    let tries = |name| {
        let through_wasi = reader("wasi-read", format!("/{name}")).fails("no-entry");
        [reader("read", name).denied(""), through_wasi]
    };
    let control = reader("wasi-read", "/.gitignore").gives(".env");
    check(&project, names.into_iter().flat_map(tries).chain([control]));
}

#[test]
fn a_write_needs_the_effect_the_grant_and_the_scope() {
    let grants = "read = ['**']\nwrite = ['docs/**', 'door/**', 'other/**']";
    let team =
        team("required", grants).replace("scope = ['**']", "scope = ['d*/**', 'private/**']");
    let project = library("required", "").team(&team).file("docs/old", "old");
    let output = check(
        &project,
        [
            writer("write", "docs/b").works(),
            external("write", "docs/c").works(),
            writer("delete", "docs/old").works(),
            reader("write", "docs/d").denied("a `read` tool cannot write"),
            reader("delete", "docs/a").denied("a `read` tool cannot write"),
            writer("write", "private/a").denied("grant"),
            writer("delete", "private/a").denied("grant"),
            writer("write", "other/a").denied("scope"),
            writer("write", "docs/../private/a").denied(""),
            writer("write", "../beyond/inner/a").denied(""),
            writer("write", "docs/sideways").denied("link"),
            writer("write", "docs/absolute").denied(""),
            writer("write", "door/inner/a").denied(""),
        ],
    );
    assert_eq!(output.json()["changed"], json!(["docs/b", "docs/c", "docs/old"]));
    assert_eq!([project.read("private/a"), project.read("docs/up")], ["private", "outside"]);
}

#[test]
fn wasi_writes_only_to_a_scratch_folder_that_lasts_one_call() {
    let project = library("host", "");
    let [written, refused] = ["written", "refused"].map(|name| project.outside(name));
    check(
        &project,
        [
            writer("wasi-write", written.display()).works(),
            reader("wasi-write", refused.display()).fails("permitted"),
        ],
    );
    assert!(written.exists() && !refused.exists());

    project.write("team.toml", team("required", "read = ['docs']\nwrite = ['docs']"));
    let before = project.snapshot();
    check(
        &project,
        [
            writer("wasi-write", "/tmp/note").works(),
            writer("wasi-read", "/tmp/note").fails("no-entry"),
            writer("wasi-write", "/docs/a").fails("permitted"),
            writer("wasi-write", "/docs/b").fails("permitted"),
            writer("wasi-write", "/tmp/../note").fails("permitted"),
            writer("wasi-write", refused.display()).fails(""),
        ],
    );
    assert!(project.snapshot() == before && !refused.exists());
}

#[test]
fn wasi_sees_the_agents_own_changes() {
    let write = |path, content| Attempt(crate::support::write(path, content)).works();
    check(
        &library("required", "read = ['docs', 'new']\nwrite = ['docs']"),
        [
            reader("wasi-read", "/docs/a").gives("public"),
            write("docs/a", "first"),
            reader("wasi-read", "/docs/a").gives("first"),
            write("docs/a", "second"),
            write("new/deep/b", "made"),
            reader("wasi-read", "/docs/a").gives("second"),
            reader("wasi-read", "/new/deep/b").gives("made"),
            writer("delete", "docs/a").works(),
            reader("wasi-read", "/docs/a").fails("no-entry"),
        ],
    );
}
