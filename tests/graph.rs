//! `cave-host graph`.

use crate::support::Project;

fn project() -> Project {
    let team = r#"
        [team]
        name = "demo"
        leader = "lead"
        flow = '''gate(a >> (b | team("sub.toml")), until = passed(b), max = 2)
                  >> choice(when_message(matches = '<b>"'): cap, else: a)'''
        [agents]
        lead = {}
        a = { peers = ["hand"] }
        b = { role = "reviewer", when = "when_flag(go)" }
        cap = { role = "captain", crew = ["hand"] }
        hand = {}
    "#;
    Project::new().team(team).file("sub.toml", "[agents.x]\n[agents.y]")
}

#[test]
fn as_text() {
    let expected = r#"demo, led by lead
└─ in order
   ├─ until passed(b), at most 2 times
   │  └─ in order
   │     ├─ a (asks hand)
   │     └─ at once
   │        ├─ b (reviewer, when when_flag(go))
   │        └─ sub (team)
   │           └─ in order
   │              ├─ x
   │              └─ y
   └─ the first of
      ├─ if when_message(matches = "<b>\"")
      │  └─ cap (captain)
      │     └─ crew: hand
      └─ else
         └─ a (asks hand)
"#;
    assert_eq!(project().cave(["graph"]).output().assert_code(0).stdout, expected);
}

#[test]
fn as_mermaid_in_which_text_stays_text() {
    let expected = r#"flowchart TD
    n1(["task, led by lead"])
    n2["a (asks hand)"]
    n1 --> n2
    n4["b (reviewer, when when_flag(go))"]
    n2 --> n4
    subgraph n6 ["sub (team)"]
    n7["x"]
    n8["y"]
    n7 --> n8
    end
    n2 --> n6
    n12{"passed(b)"}
    n4 --> n12
    n6 --> n12
    n12 -->|"no, up to 2 passes"| n2
    n16{"choice"}
    n12 -->|"yes"| n16
    n18["cap (captain)"]
    n16 -->|"if when_message(matches = #34;#60;b#62;#92;#34;#34;)"| n18
    n20["hand"]
    n18 -. crew .- n20
    n22["a (asks hand)"]
    n16 -->|"else"| n22
    n24(["done"])
    n18 --> n24
    n22 --> n24
"#;
    assert_eq!(project().cave(["graph", "--mermaid"]).output().assert_code(0).stdout, expected);
}
