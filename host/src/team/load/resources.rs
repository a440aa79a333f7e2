//! What a team uses beside its own text: other files, and access outside its repository.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;

use super::{bounds::ParentBounds, loader::Loader};
use crate::{
    base::{AgentName, RelPath, Schema, Scope, Sha256},
    team::{
        file::Text,
        plan::{Component, Input, Inputs, OciReference, OutsideAccess, Plan, files_named},
        source::Source,
    },
};

pub struct Resources {
    /// The team file's folder.
    dir: PathBuf,
    workspace: PathBuf,
    team: Option<AgentName>,
    copies: BTreeMap<String, (PathBuf, Sha256)>,
    pub inputs: Inputs,
    pub outside_access: OutsideAccess,
    pub protected: Vec<RelPath>,
    pub parts: Vec<PathBuf>,
    /// Of the components, schemas and nested teams. Their order is part of the team's hash.
    pub hashes: Vec<Sha256>,
}

impl Resources {
    /// At first, just the team file and its lock.
    pub fn new(file: &Path, bounds: &ParentBounds, outside_access: OutsideAccess) -> Self {
        let mut resources = Self {
            dir: file.parent().unwrap_or(file).into(),
            workspace: bounds.workspace.clone(),
            team: bounds.team.clone(),
            copies: bounds.options.copies.clone(),
            inputs: bounds.options.inputs.clone(),
            outside_access,
            protected: Vec::new(),
            parts: Vec::new(),
            hashes: Vec::new(),
        };
        for file in fs::canonicalize(file).iter().map(|real| &**real).chain([file]) {
            resources.protect(file);
            resources.protect(&file.with_extension("lock"));
            resources.protect(&file.with_extension("lock.sig"));
        }
        resources
    }

    /// Where a path in the team file leads.
    pub fn path(&self, written: &str) -> PathBuf {
        self.dir.join(written)
    }

    pub fn protect(&mut self, path: &Path) {
        let inside = path.strip_prefix(&self.workspace).ok();
        self.protected.extend(inside.and_then(|path| RelPath::from_path(path).ok()));
    }

    /// Closes to agents the workspace's files that a line for the shell names, such as its script,
    /// unless they are `data`. Returns them all.
    pub fn protect_named(&mut self, line: &str, data: &Scope) -> Vec<RelPath> {
        let named = files_named(line, &self.workspace);
        self.protected.extend(named.iter().filter(|file| !data.contains(file)).cloned());
        named
    }

    /// Makes a file part of the team: it is hashed and saved with it, and no agent may change it.
    pub fn add_part(&mut self, written: &str, real: &Path, hash: Sha256) {
        self.protect(real);
        self.parts.push(written.into());
        self.hashes.push(hash);
    }

    /// Takes in what a nested team uses. A golden team has no `path`, and is not saved with this one.
    pub fn add_team(&mut self, team: &Plan, path: Option<PathBuf>) {
        self.outside_access.absorb(&team.outside_access);
        self.protected.extend(team.protected.iter().cloned());
        self.hashes.push(team.hash);
        if let Some(path) = path {
            self.parts.extend(team.parts.iter().map(|part| path.with_file_name("").join(part)));
            self.parts.push(path);
        }
    }

    pub fn component(&mut self, loader: &mut Loader, path: &Text) -> Option<Component> {
        let name = path.get_ref();
        match if OciReference::is_one(name) { self.remote(name) } else { self.local(name) } {
            Ok(Input { bytes, hash, .. }) => {
                Some(Component { name: name.clone(), bytes, hash, at: Some(path.span()) })
            }
            Err(error) => {
                let is_missing = error.kind() == io::ErrorKind::NotFound;
                let hint = match is_missing {
                    true if format!("oci://{name}").parse::<OciReference>().is_ok() => {
                        "for a registry, start it with oci://"
                    }
                    true => "relative to the team file",
                    false => "",
                };
                loader.problem(path.span(), format!("cannot use `{name}`: {error}"), hint);
                None
            }
        }
    }

    /// What consent names a component by. That is the same before and after it is fetched.
    pub fn identity(&self, component: &Component) -> String {
        match OciReference::is_one(&component.name) {
            true => self.inputs.remote(&component.name).real.display().to_string(),
            false => format!("sha256 {}", component.hash),
        }
    }

    fn remote(&mut self, reference: &str) -> io::Result<Input> {
        reference.parse::<OciReference>().map_err(io::Error::other)?;
        let input = self.inputs.remote(reference);
        self.hashes.push(Sha256::of(input.real.as_os_str().as_encoded_bytes()));
        self.outside_access.grant(format!("fetch and run `{reference}`"));
        Ok(input)
    }

    fn local(&mut self, written: &str) -> io::Result<Input> {
        let path = self.path(written);
        let copy = self.copies.get(&Component::label_of(written, self.team.as_ref()));
        let input = match (self.inputs.get(&path, Component::read_ambient), copy) {
            (Err(error), Some((copy, hash)))
                if error.kind() == io::ErrorKind::NotFound && copy.exists() =>
            {
                let input = Input::new(copy.canonicalize()?, Component::read_ambient(copy)?);
                if input.hash != *hash {
                    return Err(io::Error::other(format!(
                        "its copy, {}, is not the bytes that the lock pins; restore that",
                        copy.display()
                    )));
                }
                self.inputs.insert(&path, input.clone());
                input
            }
            (read, _) => read?,
        };
        self.add_part(written, &input.real, input.hash);
        self.outside_access.path(&input.real, format!("run the component at `{written}`"));
        Ok(input)
    }

    pub fn schema(&mut self, written: &str) -> Result<Arc<Schema>, String> {
        let read = self.inputs.source(&self.path(written), String::new());
        let (Source { text, .. }, real) = read.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("{error}; it is relative to the team file"),
            _ => error.to_string(),
        })?;
        // It goes to a model and into errors, so a stranger's team must not name just any file.
        if !self.outside_access.holds(&real) {
            return Err("it is not a file of this repository".into());
        }
        let json: Value =
            serde_json::from_str(&text).map_err(|error| format!("it is not JSON: {error}"))?;
        if !["type", "properties", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"]
            .iter()
            .any(|key| json.get(key).is_some())
        {
            return Err("it would accept anything; give it a `type`".into());
        }
        self.add_part(written, &real, Sha256::of(json.to_string()));
        Schema::new(json).map(Arc::new)
    }
}
