//! Ignore rules, read once at staging so that no agent can change them.

use std::{
    ffi::OsStr,
    fs,
    io::{self, Read},
    iter,
    path::Path,
    sync::Arc,
};

use cap_std::fs::{Dir, DirEntry};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{
    base::RelPath,
    workspace::{disk::sys, git},
};

/// Caches that no one means to hand over, unless a `.gitignore` says otherwise.
const BUILT_IN: &str = "\
__pycache__/
*.pyc
.pytest_cache/
.mypy_cache/
.ruff_cache/
.venv/
node_modules/
";

/// A folder that holds one of these says of itself that a tool made it.
const GENERATED_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What follows `.env.` in the name of a file that holds placeholders.
const ENV_TEMPLATES: [&str; 3] = ["example", "sample", "template"];

/// Far beyond any real ignore file; compiling more would stall the start of a run.
const MAX_RULES_BYTES: u64 = 4 << 20;

/// The rules in force in one folder: its own over those of the folders above. Cheap to clone.
#[derive(Clone, Default)]
pub struct Ignores {
    innermost: Option<Arc<Layer>>,
    ignores_case: bool,
}

struct Layer {
    rules: Gitignore,
    origin: Origin,
    outer: Ignores,
}

/// The folder that a file's rules are relative to.
enum Origin {
    /// At or above the workspace, with the way down to it.
    Above(String),
    /// Inside the workspace, with the length of its path and the `/` after it.
    Inside(usize),
}

impl Ignores {
    /// The rules that reach `root` from outside it.
    pub fn from_ambient_files(root: &Path, checkout: git::Checkout) -> io::Result<Self> {
        let built_in = Self::built_in(checkout)?;
        let top = git::find_ambient_top(root);
        let global = git::find_ambient_global_ignores(top.unwrap_or(root));
        let alone = || built_in.with_ambient_file(global.as_deref(), root, root);
        let Some(top) = top else { return alone() };

        let mut rules = built_in.with_ambient_file(global.as_deref(), top, root)?;
        rules = rules.with_ambient_file(Some(&git::find_ambient_excludes(top)), top, root)?;
        let parents = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        for folder in parents.collect::<Vec<_>>().into_iter().rev() {
            rules = rules.with_ambient_file(Some(&folder.join(".gitignore")), folder, root)?;
        }
        // A repository that ignores the workspace, as one of dotfiles does, has no say inside it.
        if rules.ignore_workspace(&git::prefix(top, root)) { alone() } else { Ok(rules) }
    }

    /// The rules in `folder`, which is open as `dir` and holds `entries`, where these are its parent's.
    pub fn entering(
        self,
        root: &Path,
        folder: &RelPath,
        dir: &Dir,
        entries: &[DirEntry],
    ) -> io::Result<Self> {
        let (entry, real) =
            (|name| entries.iter().find(|it| it.file_name() == name), root.join(folder));
        let is_repository = !folder.is_root()
            && entry(".git").is_some()
            && git::find_ambient_top(&real) == Some(&real);
        let outer = if is_repository { Self::from_ambient_inner(root, folder)? } else { self };
        match entry(".gitignore").is_some_and(|it| sys::entry_type(it).is_ok_and(|it| it.is_file()))
        {
            true => outer.with_nested(folder, sys::open_file(dir, ".gitignore")?.0),
            false => Ok(outer),
        }
    }

    /// Whether `path`, which is `name` in their open folder `dir`, is staged only if it is tracked.
    pub fn leave_out(&self, path: &RelPath, is_dir: bool, dir: &Dir, name: &OsStr) -> bool {
        self.verdict(path.as_str(), is_dir).unwrap_or_else(|| is_dir && is_generated(dir, name))
    }

    /// The rules at the top of a repository inside the workspace, which no outer rule reaches.
    fn from_ambient_inner(root: &Path, folder: &RelPath) -> io::Result<Self> {
        let top = root.join(folder);
        let files = git::find_ambient_global_ignores(&top)
            .into_iter()
            .chain([git::find_ambient_excludes(&top)]);
        let mut files =
            files.filter(|file| file.is_file()).filter_map(|file| fs::File::open(file).ok());
        files.try_fold(Self::built_in(git::Checkout::from_ambient_git(&top))?, |rules, file| {
            rules.with_nested(folder, file)
        })
    }

    fn built_in(git::Checkout { ignores_case, .. }: git::Checkout) -> io::Result<Self> {
        Self { innermost: None, ignores_case }
            .with(BUILT_IN.as_bytes(), Origin::Above(String::new()))
    }

    /// These rules under the `.gitignore` of `folder`.
    fn with_nested(&self, folder: &RelPath, file: impl Read) -> io::Result<Self> {
        let length = if folder.is_root() { 0 } else { folder.as_str().len() + 1 };
        self.with(file, Origin::Inside(length))
    }

    /// What the rules say of `path` itself, which lies below their folder: ignore it, keep it, or
    /// nothing.
    pub fn verdict(&self, path: &str, is_dir: bool) -> Option<bool> {
        // The rules may be a stranger's and the file the user's, so only tracking it overrides this.
        if is_env_file(path) {
            return Some(true);
        }
        self.layers().find_map(|layer| match &layer.origin {
            Origin::Above(way) if way.is_empty() => layer.verdict(path, is_dir),
            Origin::Above(way) => layer.verdict(&format!("{way}{path}"), is_dir),
            Origin::Inside(length) => layer.verdict(path.get(*length..)?, is_dir),
        })
    }

    /// Whether any folder on `way`, from the repository's top to the workspace, is ignored.
    fn ignore_workspace(&self, way: &str) -> bool {
        way.match_indices('/').any(|(end, _)| {
            let verdict = self.layers().find_map(|layer| match &layer.origin {
                Origin::Above(own) => {
                    let folder = way.get(way.len() - own.len()..end)?;
                    layer.verdict(folder, true)
                }
                Origin::Inside(_) => None,
            });
            verdict == Some(true)
        })
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        iter::successors(self.innermost.as_deref(), |layer| layer.outer.innermost.as_deref())
    }

    /// As git does, passes over a file that is not there to be read.
    fn with_ambient_file(
        &self,
        file: Option<&Path>,
        origin: &Path,
        root: &Path,
    ) -> io::Result<Self> {
        match file.filter(|file| file.is_file()).and_then(|file| fs::File::open(file).ok()) {
            Some(file) => self.with(file, Origin::Above(git::prefix(origin, root))),
            None => Ok(self.clone()),
        }
    }

    fn with(&self, file: impl Read, origin: Origin) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if file.take(MAX_RULES_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_RULES_BYTES {
            let size = MAX_RULES_BYTES >> 20;
            return Err(io::Error::other(format!("an ignore file is over {size} MiB; shorten it")));
        }
        let mut rules = GitignoreBuilder::new(".");
        rules.case_insensitive(self.ignores_case).map_err(io::Error::other)?;
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            // To git, a malformed pattern is one that matches nothing.
            let _ = rules.add_line(None, &escape_braces(line));
        }
        let rules = rules.build().map_err(io::Error::other)?;
        Ok(Self {
            innermost: Some(Arc::new(Layer { rules, origin, outer: self.clone() })),
            ..*self
        })
    }
}

impl Layer {
    fn verdict(&self, path: &str, is_dir: bool) -> Option<bool> {
        let found = self.rules.matched(path, is_dir);
        (!found.is_none()).then(|| found.is_ignore())
    }
}

fn is_generated(parent: &Dir, folder: &OsStr) -> bool {
    GENERATED_MARKERS.iter().any(|marker| parent.is_file(Path::new(folder).join(marker)))
        || folder == "target" && parent.is_file("Cargo.toml")
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".env" || name.strip_prefix(".env.").is_some_and(|kind| !ENV_TEMPLATES.contains(&kind))
}

/// Braces are plain characters to git, but alternatives to the matcher.
fn escape_braces(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => escaped.extend(iter::once(c).chain(chars.next())),
            '{' | '}' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
