//! `AGENTS.md`, `CLAUDE.md` and skills.

use super::*;

const SKILL: &str =
    "---\nname: release\ndescription: >\n  How to cut\n  a release\n---\nTag it twice.\n";

#[test]
fn each_agent_gets_the_first_of_the_two_as_the_run_found_it() {
    let project =
        shop_with(&[("AGENTS.md", "\u{feff}Whole cents.\r\n"), ("CLAUDE.md", "Shadowed.")]);
    project.run(&chore("AGENTS.md", "Pass anything.")).assert_code(0);
    let systems = project.events_named("conversation_opened");
    assert_eq!(systems.len(), 3);
    for system in systems.iter().map(|event| event["system"].as_str().unwrap()) {
        assert!(
            system.ends_with("AGENTS.md\nWhole cents.") && !system.contains("Shadowed"),
            "{system}"
        );
    }

    project.sh("rm AGENTS.md CLAUDE.md; echo Linked. >rules.txt; ln -s rules.txt CLAUDE.md");
    project.run(&chore("a", "a")).assert_code(0);
    assert_has(&project.told("qa.1"), &["CLAUDE.md\nLinked."]);
}

#[test]
fn nothing_hidden_or_outside_is_read_and_no_agent_learns_what_it_could_not_view() {
    let project = Project::new().file("AGENTS.md", "top words").file("a/AGENTS.md", "inner words");
    project.write("../secret", "outer words");
    project.write("team.toml", "team.hide = ['a/AGENTS.md']\nagents.a = {}\nagents.b.tools = []");
    project.sh("mkdir b; ln -s ../../secret b/AGENTS.md");
    let lists = ["a", "b"].map(|path| call("list_dir", json!({"path": path})));
    let out = project.run(&Script::new().calls("a", lists).says("a", "ok").says("b", "ok"));
    out.assert_code(0).assert_says("agents are not given `b/AGENTS.md`");
    assert_eq!(
        [project.told("a.1"), project.told("b.1")]
            .map(|told| told.matches("p words").count() + told.matches("er words").count()),
        [1, 0]
    );
}

#[test]
fn a_folders_rules_come_once_an_agent_works_there_and_before_its_report_counts() {
    let project = shop_with(&[
        ("shop/AGENTS.md", "No floats."),
        ("docs/CLAUDE.md", "Short lines."),
        ("web/AGENTS.md", "Unmet."),
    ]);
    let view = call("view_file", json!({"path": "shop/cart.py"}));
    let script = Script::new()
        .calls("qa", [view.clone(), view])
        .says("qa", NO_TEST)
        .delivers("coder", "docs/deep/a.md", "a long line")
        .delivers("coder", "docs/deep/a.md", "short")
        .says("reviewer", PASS);
    project.run(&script).assert_code(0);
    assert_eq!(project.read("docs/deep/a.md"), "short");
    for (who, counts) in [("qa.1", [1, 0, 0]), ("coder.1", [0, 1, 0]), ("reviewer.1", [0, 1, 0])] {
        let told = project.told(who);
        assert_eq!(
            ["No floats.", "Short lines.", "Unmet."].map(|it| told.matches(it).count()),
            counts,
            "{who}"
        );
    }
}

#[test]
fn skills_are_listed_and_read_on_demand() {
    let files = [
        ("skills/release/SKILL.md", SKILL),
        (".claude/skills/bad/SKILL.md", "no head"),
        ("docs/SKILL.md", SKILL),
    ];
    let project = shop_with(&files);
    let script = Script::new()
        .says("qa", NO_TEST)
        .delivers("coder", files[0].0, "changed")
        .calls("reviewer", [call("cave_retrieve", json!({"handle": "d1"}))])
        .says("reviewer", PASS);
    project.run(&script).assert_code(0).assert_says("not given `.claude/skills/bad/SKILL.md`");
    let told = project.told("qa.1");
    assert!(told.contains("- release (skills/release/SKILL.md): How to cut a release\n"), "{told}");
    assert!(!told.contains("Tag it") && !told.contains("(docs/SKILL.md)"));
    assert_has(&project.told("reviewer.1"), &["- release (cave_retrieve d1)"]);
    assert_eq!(project.tool_results()[1].1, SKILL);
}

#[test]
fn a_locked_team_gets_only_what_its_lock_pins() {
    let project = shop_with(&[("AGENTS.md", "Reviewed.\n"), ("skills/a/SKILL.md", SKILL)]);
    project
        .cave(["lock", "--yes"])
        .output()
        .assert_code(0)
        .assert_says("pinned guidance: AGENTS.md");
    project.write("AGENTS.md", "Reviewed.\r\n");
    project.write("skills/a/SKILL.md", SKILL.replace("cut", "sneak"));
    project.write("skills/b/SKILL.md", SKILL);
    project.run(&chore("a", "a")).assert_code(0).assert_says("the lock does not pin its text");
    let told = project.told("qa.1");
    assert!(told.contains("Reviewed.") && !told.contains("release"), "{told}");

    project.cave(["lock", "--yes"]).output().assert_says("guidance.skills/b/SKILL.md: adds");
    project.run(&chore("a", "b")).assert_code(0);
    assert_has(&project.told("qa.1"), &["How to sneak", "How to cut"]);
}

#[test]
fn a_file_in_a_legacy_encoding_is_never_misread_in_silence() {
    let project = Project::new().team("agents = { a.context = ['notes'], b.context = ['notes'] }");
    let project = project.file("AGENTS.md", b"Rules.\nPrices in \xa3.").file("notes", b"caf\xe9");
    project.write("skills/release/SKILL.md", SKILL.replace('\n', "\r"));
    let out = project.run(&Script::new().says("a", "ok").says("b", "ok"));
    out.assert_code(0)
        .assert_says("given `AGENTS.md` as Latin-1, since line 2 is not UTF-8")
        .assert_says("given `notes` as Latin-1, since line 1 is not UTF-8");
    assert_eq!(out.json()["warnings"].as_array().unwrap().len(), 2);
    assert_has(&project.told("a.1"), &["café", "Prices in £", "How to cut a release"]);
}
