//! What a run was started with, stored so that it can be resumed and replayed whatever has become of
//! the team's files, or of cave-host's own components.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{Delivery, Request, StartError};
use crate::{
    agent::{AgentModels, CompiledTeam},
    base::{Home, Redactor, RelPath, Sha256, replace_file},
    journal::{Blobs, RunDir},
    lock::Lock,
    team::{
        self, Builtins, Catalogues, Component, Consent, Input, Inputs, LoadOptions, Plan, Source,
        Tunings,
    },
};

const FILE: &str = "setup.json";
const FORMAT: u32 = 1;

/// A run's `setup.json`. The hashes name blobs in a store that all runs share.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    format: u32,
    file: PathBuf,
    name: String,
    source: Sha256,
    /// Each with its canonical path.
    inputs: BTreeMap<PathBuf, (PathBuf, Sha256)>,
    builtins: BTreeMap<String, Sha256>,
    /// With each agent's model settled.
    tunings: Tunings,
    lock: Option<Sha256>,
    script: Option<Sha256>,
    /// The grants that `--trust` allowed for this run alone.
    consent: Option<Sha256>,
    pub flags: Vec<String>,
    apply: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(default)]
    pub fixes_setup: bool,
    /// Whether a program's own functions or choice of sandbox were part of it.
    is_embedded: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    catalogues: Catalogues,
    /// An imported run's, in place of the one that the team file names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    workspace: Option<PathBuf>,
}

impl Setup {
    pub const STORE: &str = "components";

    pub(super) fn store(
        dir: &RunDir,
        CompiledTeam { plan, catalogues, .. }: &CompiledTeam,
        request: &Request,
        models: &AgentModels,
        redactor: &Redactor,
        home: &Home,
    ) -> Result<(), StartError> {
        let (folder, options) = (home.state(Self::STORE)?, &plan.options);
        let write = || {
            let store = Blobs::open(folder)?;
            let (mut inputs, mut builtins, mut tunings) =
                (BTreeMap::new(), BTreeMap::new(), options.tunings.clone());
            let is_text = |path: &PathBuf| path.to_str().is_some();
            for (path, Input { real, bytes, hash }) in options
                .inputs
                .all()
                .into_iter()
                .filter(|(path, input)| is_text(path) && is_text(&input.real))
            {
                inputs.insert(path, (real, store.put_as(hash, &bytes)?));
            }
            for builtin in
                plan.components().into_values().filter(|component| component.at.is_none())
            {
                builtins.insert(builtin.name, store.put_as(builtin.hash, &builtin.bytes)?);
            }
            for (agent, model) in &models.specs {
                tunings.entry(agent.clone()).or_default().model = Some(model.label.clone());
            }
            let setup = Self {
                format: FORMAT,
                file: plan.file.to_string_lossy().into_owned().into(),
                name: plan.source.name.clone(),
                source: store.put(plan.source.text.as_bytes())?,
                lock: request
                    .lock
                    .as_ref()
                    .map(|lock| store.put(lock.text.as_bytes()))
                    .transpose()?,
                script: request
                    .script
                    .as_ref()
                    .map(|script| store.put(&redactor.bytes(script.text.as_bytes())))
                    .transpose()?,
                consent: (!matches!(request.consent, Consent::Remembered))
                    .then(|| plan.grants_hash()),
                flags: request.flags.clone(),
                apply: request.delivery == Delivery::Apply,
                branch: match &request.delivery {
                    Delivery::Branch(name) => Some(name.clone()),
                    _ => None,
                },
                fixes_setup: request.fixes_setup,
                is_embedded: options.sandbox.is_some()
                    || !options.runtimes.is_empty()
                    || !request.extensions.tools.is_empty(),
                catalogues: Catalogues::clone(catalogues),
                workspace: None,
                inputs,
                builtins,
                tunings,
            };
            // With no sync, which every start would wait for: there is no older one to lose.
            fs::write(dir.path().join(FILE), serde_json::to_vec_pretty(&setup)?)
        };
        write().map_err(|error| StartError::Io(dir.path().into(), error))
    }

    /// The team file.
    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn read(dir: &RunDir) -> Result<Self, StartError> {
        let read = fs::read(dir.path().join(FILE)).and_then(|bytes| Self::parse(&bytes));
        read.map_err(|why| {
            StartError::Past(format!("cannot read how run {} was set up: {why}", dir.id))
        })
    }

    pub fn parse(bytes: &[u8]) -> io::Result<Self> {
        let json: serde_json::Value = serde_json::from_slice(bytes)?;
        if json["format"].as_u64() > Some(FORMAT.into()) {
            return Err(io::Error::other("it was written by a newer cave-host; upgrade"));
        }
        Ok(serde_json::from_value(json)?)
    }

    pub fn write(&self, dir: &RunDir) -> io::Result<()> {
        replace_file(&dir.path().join(FILE), &serde_json::to_vec_pretty(self)?)
    }

    /// Whether the team file and its lock are now as the run had them.
    pub fn is_as_on_disk(&self) -> bool {
        let hash = |file: &Path| Source::read_ambient(file).ok().map(|it| Sha256::of(it.text));
        hash(&self.file) == Some(self.source)
            && hash(&self.file.with_extension("lock")) == self.lock
    }

    pub fn without_consent(self) -> Self {
        Self { consent: None, ..self }
    }

    /// Takes a later `--trust` as if the run had begun with it.
    pub fn add_consent(dir: &RunDir, consent: Consent, home: &Home) -> Result<(), StartError> {
        if matches!(consent, Consent::Remembered) {
            return Ok(());
        }
        let setup = Self::read(dir)?;
        let agreed = match consent {
            Consent::Exactly(hash) => hash,
            _ => setup.plan(home, LoadOptions::default())?.grants_hash(),
        };
        let written = Self { consent: Some(agreed), ..setup }.write(dir);
        written.map_err(|error| StartError::Io(dir.path().into(), error))
    }

    /// For a project that has gone from the folder `old` to `new`. The team file's place decides what
    /// needs consent, so one from outside the project goes to its top, with the files beside it.
    pub fn moved(self, old: &Path, new: &Path, workspace: &Path) -> Self {
        let inside = self.file.strip_prefix(old).ok().and_then(|it| RelPath::from_path(it).ok());
        let (old, file) = match inside.filter(|file| !file.is_root()) {
            Some(file) => (old.into(), new.join(file)),
            None => (
                self.file.with_file_name(""),
                new.join(self.file.file_name().unwrap_or("team.toml".as_ref())),
            ),
        };
        let moved = |path: PathBuf| path.strip_prefix(&old).map_or(path.clone(), |it| new.join(it));
        let inputs = self.inputs.into_iter();
        let inputs = inputs.map(|(path, (real, hash))| (moved(path), (moved(real), hash)));
        Self { file, inputs: inputs.collect(), workspace: Some(workspace.into()), ..self }
    }

    /// The team as the run had it, with `options` for all that is not stored.
    pub fn plan(&self, home: &Home, options: LoadOptions) -> Result<Plan, StartError> {
        if self.is_embedded {
            return Err(StartError::Past("a program set this run up through the library, so only its result can be used here".into()));
        }
        let input = |(path, (real, hash)): (&PathBuf, &(PathBuf, Sha256))| {
            Ok((path.clone(), Input::new(real.clone(), blob(home, *hash)?)))
        };
        let builtin = |(name, hash): (&String, &Sha256)| {
            Ok((name.clone(), Component::new(name, blob(home, *hash)?.into(), None)))
        };
        let options = LoadOptions {
            inputs: Inputs::from(
                self.inputs.iter().map(input).collect::<Result<BTreeMap<_, _>, StartError>>()?,
            ),
            builtins: Builtins(
                self.builtins.iter().map(builtin).collect::<Result<_, StartError>>()?,
            ),
            tunings: self.tunings.clone(),
            catalogues: self.catalogues.clone(),
            is_locked: self.lock.is_some(),
            workspace: options.workspace.or_else(|| self.workspace.clone()),
            ..options
        };
        let source = Source { name: self.name.clone(), text: text(home, self.source)? };
        team::from_source(source, self.file.clone(), options).map_err(StartError::Invalid)
    }

    pub fn delivery(&self) -> Delivery {
        let unnamed = if self.apply { Delivery::Apply } else { Delivery::Keep };
        self.branch.clone().map_or(unnamed, Delivery::Branch)
    }

    /// What `--trust` allowed then, or else what is remembered now.
    pub(super) fn consent(&self) -> Consent {
        self.consent.map_or(Consent::Remembered, Consent::Exactly)
    }

    pub(super) fn lock(&self, home: &Home) -> Result<Option<Arc<Lock>>, StartError> {
        self.lock
            .map(|hash| {
                Ok(Lock::parse(&self.file.with_extension("lock"), text(home, hash)?)?.into())
            })
            .transpose()
    }

    pub(super) fn script(&self, home: &Home) -> Result<Option<Source>, StartError> {
        self.script
            .map(|hash| Ok(Source { name: "the run's script".into(), text: text(home, hash)? }))
            .transpose()
    }

    /// All that it needs of the shared store.
    pub fn blobs(&self) -> BTreeSet<Sha256> {
        let files = self.inputs.values().map(|(_, hash)| hash).chain(self.builtins.values());
        files.chain(&self.lock).chain(&self.script).chain([&self.source]).copied().collect()
    }
}

fn blob(home: &Home, hash: Sha256) -> Result<Vec<u8>, StartError> {
    let read = Blobs::open(home.state(Setup::STORE)?).and_then(|store| store.get(hash));
    read.map_err(|error: io::Error| {
        StartError::Past(format!(
            "a file that the run began with is lost ({error}); use `run --from`"
        ))
    })
}

fn text(home: &Home, hash: Sha256) -> Result<String, StartError> {
    Ok(String::from_utf8_lossy(&blob(home, hash)?).into())
}
