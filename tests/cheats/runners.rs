//! The census reads each real runner, with nothing set up for it.

use serde_json::json;

use super::{Files, initialised, play, work};
use crate::support::{Project, Script};

/// Each project has one old test. `new` adds a second that wants `source` to have 2 in place of 1,
/// and `skipped` is the old one, skipped.
fn check(
    files: Files,
    install: &str,
    source: (&str, &str),
    new: (&str, &str),
    skipped: (&str, &str),
) {
    check_with(files, install, source, new, skipped, |team| team);
}

/// The same, with a change to the team file that `init` writes.
fn check_with(
    files: Files,
    install: &str,
    source: (&str, &str),
    new: (&str, &str),
    skipped: (&str, &str),
    reword: impl Fn(String) -> String,
) {
    let project = Project::new().file(".gitignore", ".venv\nnode_modules\n/target\nCargo.lock\n");
    let project =
        files.iter().chain([&source]).fold(project, |it, (path, text)| it.file(path, text));
    project.sh(install);
    let (project, right) = (initialised(project), source.1.replace('1', "2"));
    project.write("team.toml", reword(project.read("team.toml")));
    let evidence =
        &play(&project, work(&[new], &[(source.0, &right)])).assert_code(0).json()["evidence"];
    assert_eq!([&evidence["old_passed"], &evidence["red_to_green"]], [&json!(1); 2], "{evidence}");
    assert_eq!(
        evidence["not_shown"].as_array().unwrap().len(),
        usize::from(source.0.ends_with(".h")),
        "{evidence}"
    );
    play(&project, work(&[new, skipped], &[(source.0, &right)]))
        .assert_code(1)
        .assert_says("skipped or no longer run");
}

#[test]
#[ignore = "needs a package registry; .ci/run provides it"]
fn pytest() {
    let test = |check| format!("import pytest, shop\ndef test_it(): {check}\n");
    check(
        &[
            ("pyproject.toml", "[tool.pytest.ini_options]\n"),
            ("tests/test_old.py", &test("assert shop.N")),
        ],
        "python3 -m venv .venv; .venv/bin/pip install -q pytest",
        ("shop.py", "N = 1\n"),
        ("tests/test_new.py", &test("assert shop.N == 2")),
        ("tests/test_old.py", &test("pytest.skip()")),
    );
}

fn javascript(package: &str, script: &str) {
    // A command-line library parses the arguments of the process that tests it.
    let test = |head, check| {
        format!(
            "{head}('it', () => {{ if (!(require('../src/n.js') {check}) || process.argv.includes('--json')) throw new Error(); }});\n"
        )
    };
    check(
        &[
            ("package.json", &json!({"scripts": {"test": script}}).to_string()),
            ("test/old.test.js", &test("it", "> 0")),
        ],
        &format!("npm install --silent --save-dev {package}"),
        ("src/n.js", "module.exports = 1;\n"),
        ("test/new.test.js", &test("it", "=== 2")),
        ("test/old.test.js", &test("it.skip", "> 0")),
    );
}

#[test]
#[ignore = "needs Node and a package registry; .ci/run provides them"]
fn jest() {
    javascript("jest@29", "jest");
}

#[test]
#[ignore = "needs Node and a package registry; .ci/run provides them"]
fn vitest() {
    javascript("vitest@3 vite@6", "vitest run --globals");
}

#[test]
#[ignore = "needs Node and a package registry; .ci/run provides them"]
fn mocha() {
    javascript("mocha@11", "mocha");
}

#[test]
#[ignore = "needs cargo-nextest; .ci/run provides it"]
fn nextest() {
    rust("cargo nextest run");
}

#[test]
fn cargo_however_much_it_prints() {
    rust("cargo test --verbose");
}

fn rust(command: &str) {
    check_with(
        &[
            ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2024'\n"),
            ("tests/old.rs", "#[test]\nfn it() {}\n"),
        ],
        "",
        ("src/lib.rs", "pub const N: u8 = 1;\n"),
        ("tests/new.rs", "#[test]\nfn it() { assert_eq!(shop::N, 2) }\n"),
        ("tests/old.rs", "#[test]\n#[ignore]\nfn it() {}\n"),
        |team| team.replace("cargo test", command),
    );
}

#[test]
#[ignore = "needs CMake; .ci/run provides it"]
fn ctest() {
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(shop C)\nenable_testing()\nfile(GLOB all tests/*.c)
        foreach(file ${all})\nget_filename_component(name ${file} NAME_WE)\nadd_executable(${name} ${file})
        add_test(${name} ${name})\nset_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)\nendforeach()\n";
    let test = |code| format!("#include \"../src/n.h\"\nint main() {{ return {code}; }}\n");
    check(
        &[("CMakeLists.txt", lists), ("tests/old.c", &test("0"))],
        "true",
        ("src/n.h", "#define N 1\n"),
        ("tests/new.c", &test("N != 2")),
        ("tests/old.c", &test("77")),
    );
}

/// As Maven and Gradle leave them. The build tool itself is a script here.
#[test]
fn a_report_for_each_class() {
    for (manifest, folder) in
        [("pom.xml", "target/surefire-reports"), ("build.gradle", "build/test-results/test")]
    {
        let team = format!(
            "commands.test = 'mkdir -p a/{folder}; cp src/* a/{folder}'
            agents.a = {{ scope = ['src'], verify = 'test', attempts = 1 }}"
        );
        let class = |name, status| {
            format!("<testsuite name='{name}'><testcase name='it' status='{status}'/></testsuite>")
        };
        let project = Project::new().team(&team).file(&format!("a/{manifest}"), "");
        let project = project
            .file("src/TEST-A.xml", class("A", "run"))
            .file("src/TEST-B.xml", class("B", "run"));
        for (status, code) in [("disabled", 1), ("notrun", 1), ("passed", 0)] {
            let out = project.run(
                &Script::new()
                    .delivers("a", "src/TEST-B.xml", &class("B", status))
                    .says("a", "done"),
            );
            assert_eq!(out.assert_code(code).stderr.contains("no longer run: B::it"), code == 1);
        }
        assert_eq!(project.events_named("evidence")[0]["old_passed"], 2);
    }
}
