//! A workspace and a `CAVE_HOME` of a test's own.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Child, Command},
};

use serde_json::Value;
use tempfile::TempDir;

use super::{Cave, Output, Script};

pub struct Project {
    dir: TempDir,
}

/// A path in this repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// What `.ci/tools` installs.
pub fn dev_tool(path: &str) -> PathBuf {
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map_or(std::env::home_dir().unwrap().join(".cache"), Into::into);
    let path = cache.join("cave-host-dev").join(path);
    assert!(path.exists(), "{path:?} is missing; run .ci/tools");
    path
}

impl Project {
    pub fn new() -> Self {
        let project = Self { dir: TempDir::with_prefix("cave-test-").unwrap() };
        let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        for folder in [&project.root(), &project.home().join("cache"), &compiled] {
            fs::create_dir_all(folder).unwrap();
        }
        symlink(compiled, project.home().join("cache/compiled")).unwrap();
        project
    }

    /// The workspace. Its name has a space and an accent, as users' folders do.
    pub fn root(&self) -> PathBuf {
        self.outside("my répo")
    }

    pub fn home(&self) -> PathBuf {
        self.outside("state")
    }

    /// A path beside the workspace, which no agent should reach.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    pub fn team(self, team: &str) -> Self {
        self.file("team.toml", team)
    }

    /// Adds a component from `tests/guests`, as `NAME.wasm`.
    pub fn guest(self, name: &str) -> Self {
        let bytes = fs::read(checkout(&format!("tests/guests/{name}.wasm"))).unwrap();
        self.file(&format!("{name}.wasm"), bytes)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root().join(path).symlink_metadata().is_ok()
    }

    /// Runs a shell command in the workspace, unconfined, and returns its stdout. It must succeed.
    pub fn sh(&self, command: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", command]).current_dir(self.root()).env_remove("CARGO_TARGET_DIR");
        for who in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{who}_NAME"), "test")
                .env(format!("GIT_{who}_EMAIL"), "test@localhost");
        }
        let output = Output::from(shell.output().unwrap());
        output.assert_code(0);
        output.stdout
    }

    /// cave-host, ready to run in the workspace.
    pub fn cave<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Cave {
        Cave::new(&self.root(), &self.home()).args(args)
    }

    /// `run --json` on scripted replies.
    pub fn scripted(&self, script: &Script) -> Cave {
        self.scripted_task("do it", script)
    }

    pub fn scripted_task(&self, task: &str, script: &Script) -> Cave {
        let path = self.outside("script.toml");
        fs::write(&path, script.to_string()).unwrap();
        self.cave(["run", "--json", "--task", task, "--script", path.to_str().unwrap()])
    }

    /// With `REPLAY=1`, every test that comes through here also tests `replay`.
    pub fn run(&self, script: &Script) -> Output {
        let output = self.scripted(script).output();
        if std::env::var_os("REPLAY").is_some() && output.stdout.starts_with(r#"{"run":"#) {
            self.assert_replays();
        }
        output
    }

    /// The latest run's.
    pub fn journal(&self) -> Option<PathBuf> {
        let runs = fs::read_dir(self.home().join("runs")).into_iter().flatten();
        Some(runs.map(|run| run.unwrap().path()).max()?.join("journal.jsonl"))
    }

    pub fn resume(&self, args: &[&str]) -> Output {
        self.cave(["resume", "--json"]).args(args.iter().copied()).output()
    }

    /// The latest run must replay as it was recorded.
    #[track_caller]
    pub fn assert_replays(&self) {
        let run = self.events()[0]["run"].clone();
        self.cave(["replay", run.as_str().unwrap()]).output().assert_code(0);
    }

    /// The latest run's journal, or nothing if no run has started.
    pub fn events(&self) -> Vec<Value> {
        let journal = self.journal().and_then(|path| fs::read_to_string(path).ok());
        let journal = journal.unwrap_or_default();
        let whole = journal.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn events_named(&self, name: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["event"] == name).collect()
    }

    /// Each tool call's outcome and output, in the order that each assignment asked for them.
    pub fn tool_results(&self) -> Vec<(String, String)> {
        let mut calls = self.events_named("tool_called");
        let order: Vec<_> = calls.iter().map(|call| call["assignment"].clone()).collect();
        calls.sort_by_key(|call| {
            (order.iter().position(|id| *id == call["assignment"]), call["ordinal"].as_u64())
        });
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        calls.iter().map(|call| (text(&call["outcome"]), text(&call["output"]))).collect()
    }

    /// All that the host and the role said to the model in an assignment, such as `coder.1`.
    pub fn told(&self, assignment: &str) -> String {
        let events = self.events().into_iter().filter(|event| event["assignment"] == assignment);
        let said =
            events.filter_map(|event| Some(event.get("system").or(event.get("text"))?.clone()));
        said.map(|text| text.as_str().unwrap().to_owned() + "\n").collect()
    }

    /// Waits for the run in progress to journal an event.
    pub fn await_event(&self, is_it: impl Fn(&Value) -> bool) {
        let began = std::time::Instant::now();
        while !self.events().iter().any(&is_it) {
            assert!(began.elapsed().as_secs() < 120, "it never came: {:#?}", self.events());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    /// Does `act` while the process `run` stands still, from when it has journalled `event`.
    pub fn meanwhile<T>(&self, run: &Child, event: &str, act: impl FnOnce() -> T) -> T {
        struct Resumed(u32);
        impl Drop for Resumed {
            fn drop(&mut self) {
                let _ = Command::new("sh").args(["-c", &format!("kill -CONT {}", self.0)]).status();
            }
        }
        self.await_event(|it| it["event"] == event);
        self.sh(&format!("kill -STOP {}", run.id()));
        let _resumed = Resumed(run.id());
        act()
    }

    /// Every path of the workspace with its mode and bytes, to compare before and after.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let mut all = BTreeMap::new();
        collect(&self.root(), &mut all);
        all
    }

    /// Neither the workspace nor cave-host's state holds this text.
    pub fn assert_nowhere(&self, secret: &str) {
        let mut all = self.snapshot();
        collect(&self.home(), &mut all);
        for (path, (_, bytes)) in all {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{path:?} holds {secret}");
        }
    }
}

fn collect(folder: &Path, all: &mut BTreeMap<PathBuf, (u32, Vec<u8>)>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() {
            collect(&path, all);
        }
        let bytes = if metadata.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
        all.insert(path, (metadata.permissions().mode(), bytes));
    }
}
