//! `team(…)`: a whole team as one member of a flow.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
};

use crate::{
    base::AgentName,
    flow::Fault,
    team::{
        diagnostic::Diagnostic,
        file::{golden, parse},
        load::{bounds::ParentBounds, loader::Loader, locate::placed, resources::Resources},
        plan::Plan,
        source::Source,
    },
};

/// Each file may name others several times, so both depth and number are bounded.
const MAX_DEPTH: usize = 4;
const MAX_TEAMS: usize = 64;

/// What reads a whole team file. It is handed in, since it is also what calls this module.
type Build = fn(Source, PathBuf, ParentBounds) -> Result<Plan, Diagnostic>;

/// The teams that one file's flow has named so far.
pub struct NestedTeams<'a> {
    bounds: &'a ParentBounds,
    build: Build,
    pub(super) teams: BTreeMap<AgentName, Arc<Plan>>,
}

impl<'a> NestedTeams<'a> {
    pub fn new(bounds: &'a ParentBounds, build: Build) -> Self {
        Self { bounds, build, teams: BTreeMap::new() }
    }

    /// Loads a nested team, once however often it is named, and gives its name as a member.
    pub(super) fn load(
        &mut self,
        loader: &mut Loader,
        resources: &mut Resources,
        reference: &str,
        is_path: bool,
        at: Range<usize>,
    ) -> Result<AgentName, Fault> {
        let bounds = self.bounds;
        let fault = |why: &dyn ToString, hint: &str| Fault {
            message: format!("cannot use the team `{reference}`: {}", why.to_string()),
            hint: hint.into(),
            at: at.clone(),
        };
        let (path, saved) = match is_path {
            true => (resources.path(reference), None),
            false => {
                let saved = golden::find(&bounds.own_workspace, reference, &bounds.options.inputs);
                let saved = saved
                    .map_err(|why| fault(&why, "`cave-host golden list` shows those saved"))?;
                (saved.file.clone(), Some(saved))
            }
        };
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => fault(&error, "relative to the team file"),
            _ => fault(&error, ""),
        };
        // A replay has the stored text, and may have no folder.
        let file = placed(&path).or_else(|_| std::path::absolute(&path)).map_err(unreadable)?;
        let shown = file.strip_prefix(&bounds.workspace).unwrap_or(&file).display().to_string();
        let (source, real) = bounds.options.inputs.source(&file, shown).map_err(unreadable)?;
        if let Some((name, _)) = self.teams.iter().find(|(_, team)| team.file == file) {
            return Ok(name.clone());
        }
        if bounds.files.contains(&real) {
            return Err(fault(&"it contains itself", "to repeat work, use gate(…)"));
        }
        if bounds.files.len() > MAX_DEPTH
            || bounds.count.fetch_add(1, Ordering::Relaxed) >= MAX_TEAMS
        {
            return Err(fault(
                &format!("teams nest at most {MAX_DEPTH} deep, and {MAX_TEAMS} in all"),
                "",
            ));
        }
        let given = if is_path {
            parse(&source).ok().and_then(|file| file.team.name)
        } else {
            Some(reference.into())
        };
        let name = member_name(given, &file)
            .ok_or_else(|| fault(&"it has no usable name", "set its `name`"))?;
        let parent =
            ParentBounds { team: Some(name.within(bounds.team.as_ref())), ..bounds.clone() };
        let plan = (self.build)(source, file, parent).map_err(|problems| {
            // They quote the file, which no one has yet agreed to have read.
            if resources.outside_access.holds(&real) {
                loader.report_nested(problems);
            }
            fault(&"it is not valid", "")
        })?;
        if saved.is_some_and(|saved| saved.hash != plan.hash) {
            return Err(fault(&"its files have changed since it was saved", "save it again"));
        }
        if self.teams.contains_key(&name) {
            return Err(fault(&format!("another team is called `{name}` too"), "set its `name`"));
        }
        resources.outside_access.path(&real, format!("run the team at `{reference}`"));
        resources.add_team(&plan, is_path.then(|| reference.into()));
        for warning in &plan.warnings {
            loader.warn(format!("in `{name}`: {warning}"));
        }
        self.teams.insert(name.clone(), Arc::new(plan));
        Ok(name)
    }
}

/// Its `name` if that can be one, or else that of its file, or of the folder of a `team.toml`.
fn member_name(given: Option<String>, file: &Path) -> Option<AgentName> {
    let stem = file.file_stem().filter(|stem| *stem != "team").or(file.parent()?.file_name());
    let names =
        given.into_iter().chain(stem.map(|stem| stem.to_string_lossy().replace([' ', '.'], "-")));
    names.filter_map(|name| AgentName::new(&name).ok()).next()
}
