//! The user's tree ends up wholly old or wholly new, and their own edits are never overwritten.

use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::PermissionsExt,
    process::Child,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::{Output, Project, Script, call, write};

const TEAM: &str = "[agents.a]\nscope = ['**']\ntools = ['files', 'shell']";
const PHASES: [&str; 3] = ["preparing", "swapping", "done"];

fn shell(command: &str) -> Script {
    Script::new().calls("a", [call("shell", json!({"command": command}))]).says("a", "finished")
}

/// How far an unfinished apply has come, by the name of its intent.
fn phase(project: &Project) -> Option<&'static str> {
    let intents = fs::read_dir(project.home().join("applying")).ok()?;
    intents.flatten().find_map(|intent| {
        PHASES.into_iter().find(|phase| intent.path().extension().is_some_and(|it| it == *phase))
    })
}

/// Sends SIGKILL as soon as `is_time`, unless the process ends first.
fn kill_when(mut child: Child, is_time: impl Fn() -> bool) {
    let began = Instant::now();
    while child.try_wait().unwrap().is_none() && !is_time() {
        assert!(began.elapsed() < Duration::from_secs(120), "it hangs");
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn killed_at_any_point_the_tree_ends_wholly_old_or_wholly_new() {
    let project = Project::new().team(TEAM);
    let reset = || {
        project.sh("rm -rf edited gone made turned");
        for n in 0..100 {
            project.write(&format!("edited/{n:02}"), "old");
            project.write(&format!("gone/{}/{n:02}", n % 5), "old");
        }
        project.write("turned/file", "old");
        project.write("turned/folder/a", "old");
    };
    reset();
    let old = project.snapshot();
    let script = shell(
        "rm -r gone turned/*; mkdir -p made/deep turned/file; touch turned/folder turned/file/a
         for n in $(ls edited); do printf new > edited/$n; printf new > made/deep/$n; done
         chmod +x edited/1*",
    );
    let run = project.scripted(&script).args(["--no-apply"]).output();
    assert_eq!(run.assert_code(0).json()["changed"].as_array().unwrap().len(), 304);
    assert!(project.snapshot() == old);
    project.cave(["apply"]).output().assert_code(0);
    let new = project.snapshot();
    assert!(project.read("made/deep/99") == "new" && !project.exists("gone"));
    reset();

    let mut random = fastrand::Rng::with_seed(7);
    let (mut landed, mut torn) = (BTreeSet::new(), 0);
    for round in 0.. {
        // On a busy machine a kill can come late, so go on until every phase has been hit.
        if round >= 18 && landed.len() == PHASES.len() && torn >= 3 {
            break;
        }
        assert!(round < 120, "kills landed only in {landed:?}, and tore the tree {torn} times");
        let n = random.usize(..100);
        let (edited, made) = (format!("edited/{n:02}"), format!("made/deep/{n:02}"));
        let is_new = |path: &str| fs::read(project.root().join(path)).is_ok_and(|it| it == b"new");
        kill_when(project.cave(["apply"]).spawn(), || match round % 6 {
            0 => phase(&project).is_some(),
            1 => fs::read_dir(project.root().join("edited")).unwrap().count() > 100 + n,
            2 => !project.exists(&format!("gone/{}/{n:02}", n % 5)),
            3 => is_new(&edited),
            4 => is_new(&made),
            _ => phase(&project) == Some("done"),
        });
        let killed_in = phase(&project);
        landed.extend(killed_in);
        torn += usize::from(!project.exists("gone/0/00") && !is_new("made/deep/99"));

        if killed_in == Some("swapping") && random.bool() {
            kill_when(project.cave(["diff"]).spawn(), || !is_new("edited/00"));
        }
        let next = random.choice(["check", "diff", "trust", "apply"]).unwrap();
        project.cave([next]).output().assert_code(0);
        let now = project.snapshot();
        let is_old = now == old && next != "apply" && killed_in != Some("done");
        assert!(is_old || now == new, "round {round}, {killed_in:?}, {next}: {:#?}", now.keys());
        assert_eq!(phase(&project), None);
        if !is_old {
            reset();
        }
    }
}

/// The agent changes four files while the user runs `edit`. Applying waits for `undo`.
#[track_caller]
fn check_conflict(path: &str, edit: &str, undo: &str) {
    let project = Project::new().team(TEAM).file("src/edited", "old").file("deleted", "old");
    project.write("bystander", "old");
    let changes = ["bystander", "src/edited", "new/created"].map(|path| write(path, "new"));
    let deletion = call("delete_file", json!({"path": "deleted"}));
    let script = (Script::new().calls("a", changes.into_iter().chain([deletion])))
        .entry("a", json!({"text": "finished", "delay": "2s"}));
    let run = project.scripted(&script).spawn();
    let users = project.meanwhile(&run, "staged", || {
        project.sh(edit);
        project.snapshot()
    });

    let result = Output::from(run).assert_code(3).json();
    assert!(result["status"] == "refused" && result["applied"] == false, "{result}");
    assert!(result["error"].as_str().unwrap().contains(path), "{result}");
    project.cave(["apply"]).output().assert_code(3).assert_says(path);
    assert!(project.snapshot() == users);

    project.sh(undo);
    assert_eq!(project.cave(["apply", "--json"]).output().assert_code(0).json()["applied"], true);
    assert_eq!(project.sh("cat bystander src/edited new/created"), "newnewnew");
    assert!(!project.exists("deleted"));
}

#[test]
fn a_file_that_the_user_edited_is_not_overwritten_even_with_its_size_and_time_unchanged() {
    let edit = "cp -p src/edited ..; printf own > src/edited; touch -r ../edited src/edited";
    check_conflict("src/edited", edit, "printf old > src/edited");
}

#[test]
fn a_file_that_the_user_edited_is_not_deleted() {
    check_conflict("deleted", "echo mine > deleted", "printf old > deleted");
}

#[test]
fn a_file_that_the_user_created_is_not_overwritten() {
    check_conflict("new/created", "mkdir new; echo mine > new/created", "rm new/created");
}

#[test]
fn a_file_that_the_user_deleted_is_not_brought_back() {
    check_conflict("src/edited", "rm src/edited", "printf old > src/edited");
}

#[test]
fn a_folder_that_became_a_link_cannot_carry_an_apply_outside() {
    let undo = "test $(cat ../src/edited) = old; rm src; mv ../src .";
    check_conflict("src", "mv src ..; ln -s ../src src", undo);
}

#[test]
fn the_users_edit_of_another_file_is_kept_and_stops_nothing() {
    let project = Project::new().team(TEAM).file("a", "old").file("b", "old");
    let script = Script::new().calls("a", [write("a", "new")]).says("a", "finished");
    project.scripted(&script).args(["--no-apply"]).output().assert_code(0);
    project.write("b", "mine");
    for _ in 0..2 {
        project.cave(["apply"]).output().assert_code(0);
        assert_eq!([project.read("a"), project.read("b")], ["new", "mine"]);
    }
}

#[test]
fn a_run_that_failed_or_was_killed_cannot_be_applied() {
    let team = "[commands]\nt = 'test ! -e bad'\n[agents.a]\nscope = ['*']\n\
                [agents.b]\nrole = 'coder'\nscope = ['*']\nverify = 't'\nattempts = 1";
    let project = Project::new().team(team);
    let before = project.snapshot();
    let first = || Script::new().calls("a", [write("good", "")]).says("a", "finished");
    project
        .run(&first().delivers("b", "bad", ""))
        .assert_code(1)
        .assert_says("`t` ended with exit 1");
    project.cave(["diff"]).output().assert_says("b/good");
    project.cave(["apply"]).output().assert_code(3).assert_says("did not pass");

    fs::remove_dir_all(project.home().join("runs")).unwrap();
    let slow = first().entry("b", json!({"text": "STATUS:ok", "delay": "10m"}));
    let run = project.scripted(&slow).spawn();
    project.await_event(|event| event["assignment"] == "b.1");
    project.cave(["apply"]).output().assert_code(3).assert_says("still at work");
    kill_when(run, || true);
    project.cave(["apply"]).output().assert_code(3).assert_says("did not pass");
    assert!(project.snapshot() == before);
}

#[test]
fn modes_survive() {
    let project = Project::new().team(TEAM);
    project.sh("for m in 600 640 444 755 700 644 750 664; do printf old > $m; chmod $m $m; done");
    let edits = ["600", "640", "444", "755", "700", "664"].map(|path| write(path, "new"));
    let chmod = call("shell", json!({"command": "chmod +x 644; chmod -x 750; cp 755 made"}));
    let script = Script::new().calls("a", edits.into_iter().chain([chmod])).says("a", "finished");
    project.scripted(&script).args(["--no-apply"]).output().assert_code(0);
    project.sh("chmod 660 664");
    project.cave(["apply"]).output().assert_code(0);

    let mode = |path| fs::metadata(project.root().join(path)).unwrap().permissions().mode() & 0o777;
    for path in ["600", "640", "444", "755", "700"] {
        assert_eq!((format!("{:o}", mode(path)), project.read(path)), (path.into(), "new".into()));
    }
    assert_eq!([mode("644"), mode("750"), mode("664")], [0o755, 0o640, 0o660]);
    assert_eq!(mode("made") & 0o700, 0o700);
}
