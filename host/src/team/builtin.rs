//! The first-party components, and the grants that they come with. A team file could give the
//! same grants to any other component.

use std::collections::BTreeMap;

use super::{CommandSpec, Component, Duty, Grants, Toolset};
use crate::base::Scope;

macro_rules! dist {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../../../plugins/dist/", $name, ".wasm")))
    };
}

type Dist = (&'static str, &'static [u8]);

static ROLES: [(Duty, Dist); 5] = [
    (Duty::Agent, dist!("agent")),
    (Duty::Scout, dist!("scout")),
    (Duty::Qa, dist!("qa")),
    (Duty::Coder, dist!("coder")),
    (Duty::Reviewer, dist!("reviewer")),
];

/// Each component's tools are listed so that only those in use need be compiled.
static TOOLSETS: [(Dist, &[&str]); 4] = [
    (dist!("files"), &["view_file", "list_dir", "write_file", "edit_file", "delete_file"]),
    (dist!("search"), &["grep_search"]),
    (dist!("commands"), &["run_command"]),
    (dist!("shell"), &["shell"]),
];

pub fn role_names() -> impl Iterator<Item = &'static str> {
    ROLES.iter().map(|(_, (name, _))| *name)
}

pub fn role(name: &str) -> Option<(Duty, Component)> {
    let (duty, (_, bytes)) = ROLES.iter().find(|(_, (known, _))| *known == name)?;
    Some((*duty, Component::new(name, (*bytes).into(), None)))
}

pub fn tool_names() -> impl Iterator<Item = &'static str> {
    TOOLSETS.iter().flat_map(|(_, tools)| tools.iter().copied())
}

/// The built-in component that has this name, or a tool of this name.
pub fn toolset_of(name: &str, commands: &BTreeMap<String, CommandSpec>) -> Option<Toolset> {
    let ((name, bytes), _) =
        TOOLSETS.iter().find(|((known, _), tools)| *known == name || tools.contains(&name))?;
    let (all, none) = (Scope::everything(), Grants::default());
    let grants = match *name {
        "files" => Grants { read: all.clone(), write: all, ..none },
        "search" => Grants { read: all, ..none },
        "commands" => Grants { commands: commands.keys().cloned().collect(), write: all, ..none },
        _ => Grants { shell: true, write: all, ..none },
    };
    Some(Toolset::new(Component::new(name, (*bytes).into(), None), grants))
}

pub fn default_tools(duty: Duty, writes: bool, has_commands: bool) -> Vec<&'static str> {
    let builds = matches!(duty, Duty::Qa | Duty::Coder);
    let writes = builds || (writes && duty == Duty::Agent);
    let tools = [
        ("view_file", true),
        ("list_dir", duty != Duty::Reviewer),
        ("grep_search", true),
        ("write_file", writes),
        ("edit_file", writes),
        ("run_command", has_commands && (builds || duty == Duty::Reviewer)),
    ];
    tools.into_iter().filter_map(|(tool, given)| given.then_some(tool)).collect()
}
