//! `cave-host trust`.

use std::io::{self, IsTerminal};

use serde_json::json;

use super::{Code, Failure, Output, args};
use crate::{
    base::Home,
    report::{PLAIN, paint},
    team::{Plan, TrustStore},
};

pub fn trust(args: &args::Trust, home: &Home, output: Output) -> Result<Code, Failure> {
    let plan = Plan::load(&args.team.team)?;
    let store = TrustStore::new(home, &plan).map_err(Failure::refused)?;
    let (file, hash) = (&plan.source.name, plan.grants_hash());
    let said = if args.revoke {
        store.forget().map_err(Failure::refused)?;
        format!("{file} is no longer trusted.\n")
    } else if plan.grants().is_empty() {
        format!("{file} reaches nothing outside its repository, so it needs no consent.\n")
    } else {
        let grants = format!("{file} may:\n{}\n", plan.grants_list());
        let is_asked = !output.json && io::stdin().is_terminal() && io::stderr().is_terminal();
        if is_asked && !agrees(&grants, output) {
            return Err(Failure::refused("not trusted"));
        }
        store.remember().map_err(Failure::refused)?;
        let grants = if is_asked { "" } else { &grants };
        format!("{grants}Trusted until these grants change. In CI, pass --trust={hash}\n")
    };
    let json = json!({"trusted": !args.revoke, "grants": plan.grants(), "grants_hash": hash});
    output.result(&json, || paint(PLAIN, &said))?;
    Ok(Code::Passed)
}

fn agrees(grants: &str, output: Output) -> bool {
    output.note(PLAIN, &format!("{grants}Allow that? [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok()
        && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
}
