//! The pins that need a team's components compiled, or its workspace staged.

use std::sync::Arc;

use super::StartError;
use crate::{
    agent::CompiledTeam,
    base::Home,
    journal::Blobs,
    lock::{Lock, Pins},
    staging::{StagingError, guidance},
    workspace::{Rules, Scratch, Stage, Tree},
};

pub(super) fn on_tree(compiled: &CompiledTeam, tree: Option<&Tree>) -> Result<Pins, StartError> {
    let mut rest = vec![compiled];
    let teams = std::iter::from_fn(|| {
        rest.pop().inspect(|compiled| rest.extend(compiled.teams.values().map(|team| &**team)))
    });
    let held = teams.flat_map(|compiled| {
        compiled.members.values().flat_map(move |member| {
            member.tools.iter().map(move |tool| {
                let component = tool.source.facts().component;
                (
                    &member.agent.name,
                    component.map(|component| compiled.plan.label(component)),
                    &tool.tool,
                )
            })
        })
    });
    let programs = Pins::of_programs_ambient(&compiled.plan)?;
    Ok(Pins::of_tools(held).and(Pins::of_context(&compiled.plan, tree)).and(programs))
}

/// The lock that this team would have now.
pub fn lock_of(compiled: &CompiledTeam, home: &Home) -> Result<Lock, StartError> {
    let pins = staged(compiled, home, |tree| {
        let files = guidance::find(tree).into_iter();
        let files = files.filter_map(|(path, text)| Some((path, text.ok()?.0)));
        Ok(on_tree(compiled, Some(tree))?.and(Pins::of_guidance(files)))
    })?;
    Ok(Lock::new(&compiled.plan, Pins::of_plan(&compiled.plan).and(pins)))
}

/// What `lock::load` could not check.
pub fn check_lock(
    compiled: &CompiledTeam,
    lock: Option<&Lock>,
    home: &Home,
) -> Result<(), StartError> {
    let Some(lock) = lock else { return Ok(()) };
    let pins = match Pins::context(&compiled.plan).next() {
        Some(_) => staged(compiled, home, |tree| on_tree(compiled, Some(tree)))?,
        None => on_tree(compiled, None)?,
    };
    Ok(lock.check(&pins)?)
}

fn staged(
    compiled: &CompiledTeam,
    home: &Home,
    pins: impl FnOnce(&Tree) -> Result<Pins, StartError>,
) -> Result<Pins, StartError> {
    let plan = &compiled.plan;
    let scratch = Scratch::new(home)?;
    let blobs = Blobs::open(scratch.path().join("blobs"))
        .map_err(|error| StartError::Io(scratch.path().into(), error))?;
    let stage = Stage::create(
        &plan.workspace,
        &scratch.path().join("stage"),
        Arc::new(blobs),
        Rules::of(plan),
    )
    .map_err(StagingError::from)?;
    pins(&stage.tree())
}
