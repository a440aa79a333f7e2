//! What is staged, and what is left out.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use crate::{
    base::{RelPath, Scope},
    workspace::{fixture::*, *},
};

#[test]
fn files_keep_their_bytes_modes_and_times() {
    let fixture = Fixture::new(&[("é b/run.sh", "echo\r\n"), ("empty", "")]);
    let (script, then) =
        (fixture.root.join("é b/run.sh"), SystemTime::now() - Duration::from_secs(999));
    fs::File::open(&script).unwrap().set_modified(then).unwrap();
    chmod(&script, 0o4750);
    let stage = fixture.stage();
    let copy = stage.tree().base_dir().join("é b/run.sh");
    assert_eq!(snapshot(stage.tree().base_dir()), snapshot(&fixture.root));
    assert_eq!((mode(&copy), copy.metadata().unwrap().modified().unwrap()), (0o750, then));
    assert_eq!(stage.file_count(), 2);
}

#[test]
fn ignore_rules_count_without_a_repository() {
    let fixture = Fixture::new(&[
        (".gitignore", "\u{feff}*.log\r\n/out/\r\n{{name}}\n!.env.test\n[\n"),
        ("sub/.gitignore", "!keep.log\n/local\n"),
    ]);
    let kept = [".env.example", "a/target/x", "name", "rs/Cargo.toml", "sub/keep.log"];
    let left = "a.log out/x sub/local {{name}} .env .env.test a/.env.prod a/__pycache__/x b.pyc \
                node_modules/x rs/target/x env/pyvenv.cfg cache/CACHEDIR.TAG .cave/x a/.git/x";
    kept.into_iter().chain(left.split(' ')).for_each(|path| fixture.put(path, ""));

    let tree = fixture.stage().tree();
    let mut staged = files(&tree);
    staged.retain(|path| !path.ends_with(".gitignore"));
    assert_eq!(staged, kept);
    assert!(left.split(' ').all(|path| !tree.base_dir().join(path).exists()));
    for path in ["new/deep/a.log", "out/new", "env/lib/x", "new/node_modules/x", "rs/target/y"] {
        assert!(tree.is_ignored(&at(path), false), "{path}");
    }
    for path in ["sub/new/keep.log", "sub/out/x", "local", "a/target/y"] {
        assert!(!tree.is_ignored(&at(path), false), "{path}");
    }
}

#[test]
fn tracked_beats_ignored_and_hidden_beats_tracked() {
    let fixture = Fixture::new(&[(".gitignore", "dist\n"), ("dist/a/b", ""), ("secrets/k", "")]);
    fixture.git(&["init"]);
    fixture.git(&["add", "-f", "."]);
    fixture.put("dist/a/junk", "");
    mkfifo(fixture.root.join("secrets/would-warn-if-walked"));
    let hide = Scope::new(["secrets/**"]).unwrap();
    let stage = fixture.stage_at(&fixture.root, Rules { hide, ..Rules::default() });

    let (tree, view) = (stage.tree(), open_view(&stage, "a"));
    assert_eq!(files(&tree), [".gitignore", "dist/a/b"]);
    assert!(stage.warnings().is_empty() && !tree.base_dir().join("secrets").exists());
    assert!(tree.is_hidden(&at("secrets")) && !tree.is_ignored(&at("dist/a/b"), false));
    write(&view, "dist/a/b").unwrap();
    assert!(matches!(denial(write(&view, "dist/a/new")), Denial::Ignored(_)));
    assert!(matches!(denial(write(&view, "secrets")), Denial::Hidden(_)));
    assert!(matches!(denial(tree.read(&at("secrets/k"))), Denial::Hidden(_)));
}

#[test]
fn only_tracking_stages_an_env_file() {
    let fixture =
        Fixture::new(&[(".gitignore", "!.env*\n"), (".env.ci", ""), ("a/.gitignore", "!*")]);
    fixture.git(&["init"]);
    fixture.git(&["add", "."]);
    [".env", "a/.env.local"].iter().for_each(|path| fixture.put(path, ""));
    let stage = fixture.stage();
    assert_eq!(files(&stage.tree()), [".env.ci", ".gitignore", "a/.gitignore"]);
    assert!(matches!(denial(write(&open_view(&stage, "a"), "a/.env")), Denial::Ignored(_)));
}

#[test]
fn a_hide_glob_that_hides_nothing_is_reported() {
    let paths = ["cfg/k.pem", "secrets/k", "vault/k", "a/k.key", "node_modules/a/k", ".env"];
    let fixture = Fixture::new(&paths.map(|path| (path, "")));
    let useful = ["secrets/**", "v*/*", "**/*.key", "node_modules/a/k", ".env"];
    let hide = Scope::new(useful.iter().chain(&["*.pem", "secert"])).unwrap();
    let stage = fixture.stage_at(&fixture.root, Rules { hide, ..Rules::default() });
    let [shallow, typo] = stage.warnings() else { panic!("{:?}", stage.warnings()) };
    assert!(shallow.contains("write `**/*.pem` to hide `cfg/k.pem`"), "{shallow}");
    assert!(typo.starts_with("`secert` in `hide`"), "{typo}");
}

#[test]
fn tracked_files_of_a_submodule_are_staged() {
    let (fixture, library) = (Fixture::new(&[]), Fixture::new(&[(".env", "")]));
    for args in [&["init"][..], &["add", "."], &["commit", "-m", "one"]] {
        library.git(args);
    }
    fixture.git(&["init"]);
    let url = library.root.to_str().unwrap();
    fixture.git(&["-c", "protocol.file.allow=always", "submodule", "add", url, "lib"]);
    assert_eq!(files(&fixture.stage().tree()), [".gitmodules", "lib/.env"]);
}

#[test]
fn rules_reach_a_subfolder_of_a_linked_worktree() {
    let fixture = Fixture::new(&[(".gitignore", "/app/built\n"), ("app/main", "")]);
    let global = fixture.outside.join("global");
    fs::write(&global, "*.swp\n").unwrap();
    for args in [&["init"][..], &["add", "."], &["commit", "-m", "one"]] {
        fixture.git(args);
    }
    fixture.git(&["config", "core.excludesFile", global.to_str().unwrap()]);
    fixture.git(&["worktree", "add", "../linked"]);
    fixture.put(".git/info/exclude", "notes\n");
    for name in ["built", "notes", "a.swp", "new"] {
        fixture.put(&format!("../linked/app/{name}"), "");
    }
    let app = fixture.outside.join("linked/app");
    assert_eq!(files(&fixture.stage_at(&app, Rules::default()).tree()), ["main", "new"]);
    assert_eq!([git_prefix(&app), git_prefix(&fixture.root)], ["app/", ""]);
}

#[test]
fn a_repository_that_ignores_the_workspace_has_no_say() {
    let fixture =
        Fixture::new(&[(".gitignore", "*\n"), ("code/app/main", ""), ("code/app/.env", "")]);
    fixture.git(&["init"]);
    let stage = fixture.stage_at(&fixture.root.join("code/app"), Rules::default());
    assert_eq!(files(&stage.tree()), ["main"]);
}

#[test]
fn a_repository_cannot_make_staging_run_a_program() {
    let fixture = Fixture::new(&[("monitor", "#!/bin/sh\ntouch ../ran\n")]);
    chmod(fixture.root.join("monitor"), 0o755);
    fixture.git(&["init"]);
    fixture.git(&["add", "."]);
    fixture.git(&["config", "core.fsmonitor", "./monitor"]);
    assert!(fixture.stage().warnings().is_empty());
    assert!(!fixture.outside.join("ran").exists());
    fixture.git(&["ls-files"]);
    assert!(fixture.outside.join("ran").exists(), "plain git does run it");
}

#[test]
fn a_special_file_is_reported_and_never_writable() {
    let fixture = Fixture::new(&[]);
    mkfifo(fixture.root.join("pipe"));
    let stage = fixture.stage();
    assert_eq!(stage.warnings(), ["`pipe` is not staged: not a regular file"]);
    assert!(matches!(denial(write(&open_view(&stage, "a"), "pipe")), Denial::Unstaged(_)));
}

#[test]
fn an_unreadable_file_is_staged_by_root_and_reported_to_others() {
    let fixture = Fixture::new(&[("file", ""), ("folder/file", "")]);
    ["file", "folder"].iter().for_each(|name| chmod(fixture.root.join(name), 0));
    let stage = fixture.stage();
    chmod(fixture.root.join("folder"), 0o700);
    let readable = fs::read(fixture.root.join("file")).is_ok();
    assert_eq!(
        (stage.file_count(), stage.warnings().len()),
        if readable { (2, 0) } else { (0, 2) }
    );
    assert_eq!(write(&open_view(&stage, "a"), "folder/file").is_ok(), readable);
}

#[test]
fn links_are_followed_inside_the_stage_alone() {
    let fixture = Fixture::new(&[("a/b/file", "inside"), ("../secret", "outside"), (".env", "")]);
    fixture.link("../alias", &fixture.root);
    fixture.link("a/absolute", fixture.root.join("a/b/file"));
    fixture.link("aliased", fixture.outside.join("alias/a/b/file"));
    fixture.link("round", "../work space/a/b/file");
    fixture.link("folder", "a/b");
    fixture.link("physical", "folder/../b/file");
    fixture.link("up", "../secret");
    fixture.link("out", fixture.outside.join("secret"));
    fixture.link("env", ".env");
    fixture.link("loop", "loop");
    let tree = fixture.stage().tree();

    for path in ["a/absolute", "aliased", "round", "folder/file", "physical"] {
        assert_eq!(tree.read(&at(path)).unwrap(), b"inside", "{path}");
        assert!(tree.base_dir().join(path).canonicalize().unwrap().starts_with(tree.base_dir()));
    }
    for path in ["up", "out"] {
        assert_eq!(denial(tree.read(&at(path))), Denial::Outside(at(path)));
    }
    assert!(matches!(denial(tree.read(&at("env"))), Denial::Ignored(_)));
    assert!(matches!(tree.read(&at("loop")), Err(AccessError::LinkLoop(_))));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_copied_but_not_indexed() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let fixture = Fixture::new(&[]);
    let folder = fixture.root.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("menu"), "").unwrap();
    let expected = snapshot(&fixture.root);
    fs::write(folder.join(".env"), "").unwrap();

    let (tree, copy) = (fixture.stage().tree(), fixture.outside.join("copy"));
    tree.export(&RelPath::root(), &copy).unwrap();
    assert_eq!((snapshot(&copy), files(&tree)), (expected, vec![]));
}

#[test]
fn a_stage_inside_the_workspace_is_not_copied_into_itself() {
    let fixture = Fixture::new(&[("file", "")]);
    let dir = fixture.root.join("state/stage");
    let stage = Stage::create(&fixture.root, &dir, fixture.blobs.clone(), Rules::default());
    assert_eq!(files(&stage.unwrap().tree()), ["file"]);
}

/// Whether an edit of `path` counts as a change to the workspace at `root`.
fn is_noticed(fixture: &Fixture, root: &Path, path: &str) -> bool {
    let since = SystemTime::now();
    // The kernel's stamps lag behind the clock.
    thread::sleep(Duration::from_millis(50));
    fixture.put(path, "edited");
    !changed_ambient(root, since).is_empty()
}

#[test]
fn an_edit_to_a_tracked_file_is_noticed_although_it_is_ignored() {
    let fixture = Fixture::new(&[(".gitignore", "dist\n"), ("dist/tracked", "")]);
    fixture.git(&["init"]);
    fixture.git(&["add", "-f", "."]);
    assert!(!is_noticed(&fixture, &fixture.root, "dist/junk"));
    assert!(is_noticed(&fixture, &fixture.root, "dist/tracked"));
}

#[test]
fn a_file_that_was_gone_before_is_not_named_as_changed() {
    let fixture = Fixture::new(&[("a/gone", ""), ("a/going", ""), ("b/gone", "")]);
    fixture.git(&["init"]);
    fixture.git(&["add", "."]);
    let remove = |path| fs::remove_file(fixture.root.join(path)).unwrap();
    ["a/gone", "b/gone"].into_iter().for_each(remove);
    let since = SystemTime::now();
    thread::sleep(Duration::from_millis(50));
    remove("a/going");
    fixture.put("b/new", "");
    assert_eq!(changed_ambient(&fixture.root, since), [at("a"), at("b/new")]);
}

#[test]
fn an_edit_is_noticed_whatever_is_ignored_around_the_project() {
    // In no repository, in its own, and in one that ignores it.
    for repository in [None, Some("app"), Some(".")] {
        let fixture = Fixture::new(&[(".gitignore", "*\n"), ("app/main", "")]);
        if let Some(top) = repository {
            fixture.git(&["init", top]);
        }
        assert!(is_noticed(&fixture, &fixture.root.join("app"), "app/main"), "{repository:?}");
    }
}

#[test]
fn an_absolute_link_into_the_workspace_does_not_outdate_the_stage() {
    let fixture = Fixture::new(&[("a/file", "")]);
    fixture.link("a/link", fixture.root.join("a/file"));
    let stage = fixture.stage();
    assert!(!stage.is_outdated());
    fs::remove_file(fixture.root.join("a/link")).unwrap();
    fixture.link("a/link", fixture.root.join("a"));
    assert!(stage.is_outdated());
}
