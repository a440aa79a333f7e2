//! The README's first command.

use crate::support::{Cave, Project, checkout};

#[test]
fn the_token_bucket_team_passes_twice_and_leaves_the_checkout_alone() {
    let readme = std::fs::read_to_string(checkout("README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap();
    let project = Project::new();
    let files = || {
        project.sh(&format!(
            "cd '{}'; find . -type f | sort | xargs cksum",
            checkout("examples").display()
        ))
    };
    let before = files();
    for _ in 0..2 {
        let out = Cave::new(&checkout(""), &project.home()).args(command.split(' ')).output();
        out.assert_code(0).assert_says("red gate holds").assert_says("verify gate holds");
        for part in ["+class TokenBucket:", "\ntotal ", "Replies were scripted"] {
            assert!(out.stdout.contains(part), "{part} in {}", out.stdout);
        }
        assert_eq!(files(), before);
    }
    let gates = project.events_named("gate");
    assert!(gates[1]["output"].as_str().unwrap().contains("Ran 5 tests"));
}
