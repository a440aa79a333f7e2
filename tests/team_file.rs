//! Team files and scripts: bad ones are refused at the line, and ordinary ones are read.

use std::fs;

use crate::support::{Project, Script, checkout};

/// Each `tests/ui/NAME.toml` gives the error in `NAME.stderr`. `BLESS=1` rewrites those.
#[test]
fn errors_point_at_the_line() {
    let project = Project::new().guest("echo").guest("rogue").file("notes.wasm", "just text");
    project.write("inner.toml", "team.sandbox = 'host'\n[agents.a]");
    project.write("cut.wasm", b"\0asm\r\0\x01\0\x01\x7f");
    let cases = fs::read_dir(checkout("tests/ui")).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = cases.filter(|path| path.extension().unwrap() == "toml").collect();
    assert!(!cases.is_empty());
    for case in cases {
        project.write("team.toml", fs::read(&case).unwrap());
        let out = project.cave(["check"]).output();
        let lines = out.assert_code(2).stderr.split_inclusive('\n');
        let error: String = lines.filter(|line| !line.starts_with("compiling")).collect();
        if std::env::var_os("BLESS").is_some() {
            fs::write(case.with_extension("stderr"), &error).unwrap();
        }
        assert_eq!(error, fs::read_to_string(case.with_extension("stderr")).unwrap(), "{case:?}");
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let team = "[agents.'écrivain']\ninstructions = '''\nun\ndeux'''\n";
    let crlf = team.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [team.into(), format!("\u{feff}{crlf}").into_bytes(), utf16] {
        let project = Project::new().file("team.toml", bytes);
        project.run(&Script::new().says("écrivain", "oui")).assert_code(0);
        assert!(project.told("écrivain.1").contains("\nun\ndeux\n"));
    }
}

#[test]
fn what_cannot_be_a_team_file_is_refused_quickly() {
    let project = Project::new();
    project.cave(["check"]).output().assert_code(2).assert_says("cave-host init");
    project.sh("truncate -s 1G huge.toml");
    project.cave(["check", "huge.toml"]).output().assert_code(2).assert_says("over the limit");
    for (content, reason) in [
        (b"[agents.a]\n# caf\xE9".to_vec(), "line 2 is not UTF-8"),
        ("[agents.a]".encode_utf16().flat_map(u16::to_le_bytes).collect(), "no byte order mark"),
        ("[agents.a]\nrole\u{a0}= 'qa'".into(), "U+00A0, is not a plain space"),
        ("[agents.a]\nrole =\u{a0}'qa'".into(), "U+00A0, is not a plain space"),
        ("[agents.a]\nrole = 'qa'\u{202f}".into(), "U+202F, is not a plain space"),
        ("[agents.a]\n\u{a0}\u{a0}role = 'qa'".into(), "U+00A0, is not a plain space"),
        ("[agents.a]\nrole = “qa”".into(), "is a curly quote"),
        ("[team]\ntask = “One, two.”".into(), "is a curly quote"),
        ("[team]\nflow = \"a”".into(), "is a curly quote"),
        ("[team]\nname = “a”\nhide = [“a b”, “c”]".into(), "team.toml:2:8"),
        ("\u{a0}\n[agents.a]".into(), "is not a plain space"),
        ("[agents.a]\u{200b}".into(), "U+200B, is invisible"),
        ("agents.a.tools = ['add_dependency']".into(), "add a [registries] table"),
        (format!("x = {}", "[".repeat(100_000)).into(), "team.toml:1"),
        (format!("team.flow = '{}'\n[agents.a]", "(".repeat(5000)).into(), "nests at most 32"),
        (
            format!("team.flow = '{}a'\n[agents.a]", "a|".repeat(100_000)).into(),
            "at most 8192 bytes",
        ),
    ] {
        project.write("team.toml", content);
        let out = project.cave(["check"]).output();
        assert!(out.assert_code(2).assert_says(reason).stderr.len() < 2000);
    }
}

#[test]
fn a_bad_script_is_refused_at_the_line() {
    let project = Project::new().team("[agents.coder]");
    for (script, place, hint) in [
        ("[[codr]]\ntext = 'x'", "script.toml:1:3", "did you mean `coder`?"),
        ("[[coder]]\ntxt = 'x'", "script.toml:2:1", "did you mean `text`?"),
        ("[[coder]]\ntext = ‘x’", "script.toml:2:8", "type a straight one"),
    ] {
        project.write("script.toml", script);
        let out = project.cave(["run", "--task", "x", "--script", "script.toml"]).output();
        out.assert_code(2).assert_says(place).assert_says(hint);
    }
}

#[test]
fn check_shows_what_each_role_gets() {
    let roles = ["agent", "scout", "qa", "coder", "reviewer"]
        .map(|role| format!("agents.{role}.role = '{role}'\n"));
    let project = Project::new().team(&format!("commands.test = 'true'\n{}", roles.concat()));
    let out = project.cave(["check", "--json"]).output();
    let (read, write) = ("view_file list_dir grep_search", "write_file edit_file run_command");
    for (role, tools) in [
        ("agent", read),
        ("scout", read),
        ("qa", &format!("{read} {write}")),
        ("coder", &format!("{read} {write}")),
        ("reviewer", "view_file grep_search run_command"),
    ] {
        assert_eq!(
            out.json()["agents"][role]["tools"],
            serde_json::json!(tools.split(' ').chain(["cave_retrieve"]).collect::<Vec<_>>())
        );
    }
    out.assert_code(0).assert_says("agent `qa` has no `verify`");
}

#[test]
fn lines_may_end_with_a_lone_cr() {
    let project = Project::new().team("[agents.a]\r[agents.b]\r");
    assert_eq!(project.cave(["check", "--json"]).output().assert_code(0).json()["flow"], "a >> b");
}

#[test]
fn a_script_with_crlf_says_the_same() {
    let project =
        Project::new().team("[agents.a]").file("s.toml", "[[a]]\r\ntext = '''one\r\ntwo'''\r\n");
    let out = project.cave(["run", "--task", "x", "--script", "s.toml", "--json"]).output();
    assert_eq!(out.assert_code(0).json()["report"], "one\ntwo");
}

#[test]
fn what_is_valid_but_hardly_meant_is_pointed_out() {
    for (team, says) in [
        ("[agents.a]\n[models.auto]\nprovider = 'openai'\nname = 'm'", "rename [models.auto]"),
        (r"agents.a.scope = ['tests\**']", "write `/` between folders"),
    ] {
        Project::new().team(team).cave(["check"]).output().assert_code(0).assert_says(says);
    }
}
