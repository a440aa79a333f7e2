//! Systems other than Unix, where components run but commands are refused.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    Census, Chosen, ConfineError, Fetch, Found, Installed, Left, Outcome, Proof, Room, Setup,
    TierError,
};
use crate::{
    base::{RelPath, Sha256},
    team::{CommandSpec, Tier},
    workspace::Tree,
};

pub struct Sandbox(Vec<RelPath>);

pub struct Workdir;

pub type Connection = tokio::io::DuplexStream;

pub fn stdio(_: &Path, _: &mut CommandSpec) -> std::io::Result<(Connection, Connection)> {
    Err(std::io::Error::other(refusal()))
}

pub enum Doorway {}

impl Doorway {
    pub fn open(_: &BTreeSet<u16>, _: &Path, _: &mut CommandSpec) -> std::io::Result<Self> {
        Err(std::io::Error::other(refusal()))
    }

    pub async fn accept(&self) -> Connection {
        match *self {}
    }
}

pub fn run_helper_if_asked() {}

pub fn remove_unused(_: &Path, _: usize) -> std::io::Result<()> {
    Ok(())
}

pub async fn choose_tier(_: Option<Tier>, _: &Path) -> Result<Chosen, TierError> {
    Err(TierError::System)
}

pub async fn prove(_: Tier, _: &Path) -> Result<Vec<Proof>, ConfineError> {
    Err(refusal())
}

impl Sandbox {
    pub fn new(setup: Setup) -> Result<Self, ConfineError> {
        Ok(Self(setup.deps.unwrap_or_default()))
    }

    pub fn deps(&self) -> &[RelPath] {
        &self.0
    }

    pub fn warnings(&self) -> &[String] {
        &[]
    }

    pub fn known_result(&self, _: Sha256) -> Option<Vec<u8>> {
        None
    }

    pub fn keep_result(&self, _: Sha256, _: &[u8]) -> std::io::Result<()> {
        Ok(())
    }

    pub fn with(&self, _: Vec<Installed>) -> Self {
        Self(self.0.clone())
    }

    pub fn workdir(&self, _: Option<Tier>) -> Workdir {
        Workdir
    }
}

impl Workdir {
    pub async fn run(
        &mut self,
        _: &Tree,
        _: &CommandSpec,
        _: &[String],
    ) -> Result<(Outcome, Vec<Found>), ConfineError> {
        Err(refusal())
    }

    pub async fn run_until(
        &mut self,
        _: &Tree,
        _: &CommandSpec,
        _: PathBuf,
        _: impl Future<Output = ()>,
    ) -> Result<(Outcome, Vec<Found>), ConfineError> {
        Err(refusal())
    }

    pub async fn check(
        &mut self,
        _: &Tree,
        _: &CommandSpec,
        _: &[String],
        _: Census,
        _: bool,
    ) -> Result<(Outcome, Vec<Left>), ConfineError> {
        Err(refusal())
    }

    pub async fn serve(self, _: CommandSpec, _: Room) -> Result<Outcome, ConfineError> {
        Err(refusal())
    }

    pub async fn fetch(
        self,
        _: &Tree,
        _: &CommandSpec,
        _: Fetch,
    ) -> Result<(Outcome, (Vec<Found>, PathBuf)), ConfineError> {
        Err(refusal())
    }
}

fn refusal() -> ConfineError {
    ConfineError::Start("commands need a Unix system; on Windows, run cave-host under WSL".into())
}
