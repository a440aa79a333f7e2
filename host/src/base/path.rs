//! A path inside the workspace.

use std::{borrow::Borrow, fmt, path::Path};

use serde::{Deserialize, Serialize};

/// Longer paths and names fail in the kernel, with a worse message and only at apply time.
const MAX_PATH_BYTES: usize = 2048;
const MAX_NAME_BYTES: usize = 255;

/// A normalised relative path: `/` between names, and no `.`, `..` or empty name.
///
/// The empty path is the workspace itself and is shown as `.`. Being a `RelPath` says nothing
/// about links; the workspace deals with those.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(String);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PathError {
    #[error("`{0}` is absolute; give a path relative to the workspace")]
    Absolute(String),
    #[error("`{0}` leads outside the workspace")]
    Outside(String),
    #[error("a path cannot hold a NUL character")]
    Nul,
    #[error("a path is at most {MAX_PATH_BYTES} bytes, and each name in it {MAX_NAME_BYTES}")]
    TooLong,
    #[error("`{0}` is not valid UTF-8")]
    NotUnicode(String),
}

impl RelPath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn new(path: &str) -> Result<Self, PathError> {
        Self::root().join(path)
    }

    /// From a relative path of this system, as a directory walk gives it.
    pub fn from_path(path: &Path) -> Result<Self, PathError> {
        let text =
            path.to_str().ok_or_else(|| PathError::NotUnicode(path.display().to_string()))?;
        Self::new(text)
    }

    /// Appends `path`, which may use `..` as long as it stays inside the workspace.
    pub fn join(&self, path: &str) -> Result<Self, PathError> {
        if self.0.len() + path.len() > MAX_PATH_BYTES {
            return Err(PathError::TooLong);
        }
        if path.contains('\0') {
            return Err(PathError::Nul);
        }
        if path.starts_with(std::path::is_separator) || (cfg!(windows) && path.contains(':')) {
            return Err(PathError::Absolute(path.into()));
        }
        let mut joined = self.0.clone();
        for name in path.split(std::path::is_separator) {
            match name {
                "" | "." => {}
                ".." if joined.is_empty() => return Err(PathError::Outside(path.into())),
                ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
                _ if name.len() > MAX_NAME_BYTES => return Err(PathError::TooLong),
                _ => {
                    if !joined.is_empty() {
                        joined.push('/');
                    }
                    joined.push_str(name);
                }
            }
        }
        Ok(Self(joined))
    }

    /// The path as stored: empty for the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path for a system call: `.` for the root.
    pub fn as_path(&self) -> &Path {
        Path::new(if self.is_root() { "." } else { &self.0 })
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|name| !name.is_empty())
    }

    pub fn file_name(&self) -> Option<&str> {
        self.names().next_back()
    }

    pub fn parent(&self) -> Option<Self> {
        let end = self.0.rfind('/').unwrap_or(0);
        (!self.is_root()).then(|| Self(self.0[..end].into()))
    }

    /// This path and each folder above it, innermost first, without the root.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        let folders = self.0.rmatch_indices('/').map(|(at, _)| &self.0[..at]);
        (!self.is_root()).then_some(self.as_str()).into_iter().chain(folders)
    }

    /// Whether this is `folder` or lies below it.
    pub fn starts_with(&self, folder: &Self) -> bool {
        folder.is_root()
            || (self.0.strip_prefix(&folder.0))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl TryFrom<String> for RelPath {
    type Error = PathError;

    fn try_from(path: String) -> Result<Self, PathError> {
        Self::new(&path)
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.is_root() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn normalises_and_refuses() {
        assert_eq!(RelPath::new("./a//b/../c d/").unwrap().as_str(), "a/c d");
        assert!(RelPath::new("a/..").unwrap().is_root());
        assert!(matches!(RelPath::new("a/../../b"), Err(PathError::Outside(_))));
        assert!(matches!(RelPath::new("/etc"), Err(PathError::Absolute(_))));
        assert_eq!(RelPath::new(&"a".repeat(256)), Err(PathError::TooLong));
    }

    #[test]
    fn a_prefix_is_whole_names() {
        let path = RelPath::new("src/app/x").unwrap();
        assert!(path.starts_with(&RelPath::new("src/app").unwrap()));
        assert!(!path.starts_with(&RelPath::new("src/ap").unwrap()));
        assert_eq!(path.ancestors().collect::<Vec<_>>(), ["src/app/x", "src/app", "src"]);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn an_accepted_path_is_plain_and_stable(text in "(\\.\\.|\\.|/|a|é| ){0,12}") {
            if let Ok(path) = RelPath::new(&text) {
                prop_assert!(path.names().all(|name| name != "." && name != ".."));
                prop_assert!(path.as_path().is_relative());
                prop_assert_eq!(RelPath::new(path.as_str()), Ok(path));
            }
        }
    }
}
