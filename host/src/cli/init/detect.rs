//! What kind of project a folder holds, read from its files. Nothing of it is run.

use std::{fs, path::Path};

use crate::team::Source;

/// How far below the top to look for Python tests. Links between packages may form a loop.
const PACKAGE_DEPTH: usize = 4;

pub struct Project {
    pub language: &'static str,
    pub test: String,
    pub junit: Option<&'static str>,
    pub tests: Vec<String>,
    pub sources: Vec<String>,
    /// Whether the globs of the sources take in tests too.
    pub tests_among_sources: bool,
}

pub fn project(root: &Path) -> Option<Project> {
    let root = Root(root);
    let has_python_manifest =
        ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|f| root.has(f));
    // A Python project often has a Cargo.toml or package.json on the side, and seldom the reverse.
    if has_python_manifest {
        Some(python(root))
    } else if root.has("Cargo.toml") {
        Some(rust())
    } else if root.has("go.mod") {
        Some(go())
    } else if root.has("package.json") {
        Some(node(root))
    } else {
        let mut places = [".", "src", "tests"].map(String::from).into_iter().chain(root.names("."));
        places.any(|folder| root.holds(&folder, ".py")).then(|| python(root))
    }
}

fn rust() -> Project {
    Project {
        language: "Rust",
        test: "cargo test --workspace".into(),
        junit: None,
        tests: globs(["**/tests/**"]),
        sources: globs(["**/src/**"]),
        tests_among_sources: false,
    }
}

fn go() -> Project {
    Project {
        language: "Go",
        test: "go test ./...".into(),
        junit: None,
        tests: globs(["**/*_test.go", "**/testdata/**"]),
        sources: globs(["**/*.go"]),
        tests_among_sources: true,
    }
}

fn node(root: Root) -> Project {
    let package: serde_json::Value =
        serde_json::from_str(&root.text("package.json")).unwrap_or_default();
    let script =
        package["scripts"]["test"].as_str().filter(|line| !line.contains("no test specified"));
    let mut tests = root.folders(&["test", "tests", "spec"]);
    if tests.is_empty() {
        tests.push("test/**".into());
    }
    tests.extend(globs(["**/*.{test,spec}.*", "**/__tests__/**"]));
    let mut sources = root.folders(&["src", "lib", "app"]);
    if package["workspaces"].is_array() || root.has("pnpm-workspace.yaml") || sources.is_empty() {
        sources.push("**/*.{js,mjs,cjs,jsx,ts,tsx}".into());
    }
    Project {
        language: "Node",
        // Some runners wait for file changes unless they think that they are in CI.
        test: if script.is_some() { "CI=1 npm test --" } else { "node --test" }.into(),
        junit: None,
        tests,
        sources,
        tests_among_sources: true,
    }
}

fn python(root: Root) -> Project {
    let venv = [".venv", "venv"].into_iter().find(|venv| root.has(&format!("{venv}/pyvenv.cfg")));
    let settings =
        ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
    let folder = ["tests", "test"].into_iter().find(|folder| root.has(folder));
    let test_files =
        root.names(folder.unwrap_or(".")).into_iter().filter(|name| name.starts_with("test"));
    let is_plain = |name: String| {
        !root.text(&format!("{}/{name}", folder.unwrap_or("."))).contains("unittest")
    };
    let uses_pytest = venv.is_some_and(|venv| root.has(&format!("{venv}/bin/pytest")))
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|file| root.has(file))
        || settings.iter().any(|file| root.text(file).contains("pytest"))
        || test_files.filter(|name| name.ends_with(".py")).any(is_plain);

    let is_package = |name: &String| {
        !["tests", "test", "docs"].contains(&name.as_str())
            && !name.starts_with('.')
            && root.holds(name, ".py")
    };
    let mut sources = root.folders(&["src"]);
    let is_flat = sources.is_empty();
    if is_flat {
        let packages = root.names(".").into_iter().filter(is_package);
        sources.extend(packages.map(|name| format!("{}/**", globset::escape(&name))));
        sources.extend((sources.is_empty() || root.holds(".", ".py")).then(|| "*.py".into()));
    }

    // Without an editable install, only this finds the packages in `src`.
    let python = if is_flat || venv.is_some() { "python3" } else { "PYTHONPATH=src python3" };
    // Plain `unittest` would miss a first test in a new `tests` folder, which is no package.
    let starts_afresh = folder.is_none() && !uses_pytest && !root.holds_tests(".", PACKAGE_DEPTH);
    let folder = folder.or(starts_afresh.then_some("tests"));
    let prepare = if starts_afresh { "mkdir -p tests && " } else { "" };
    let test = match folder {
        _ if uses_pytest => "pytest -q --continue-on-collection-errors --junitxml=junit.xml".into(),
        Some(folder) if !root.has(&format!("{folder}/__init__.py")) => {
            format!("unittest discover -s {folder}")
        }
        _ => "unittest".to_owned(),
    };
    Project {
        language: "Python",
        test: format!("{prepare}{python} -m {test}"),
        junit: uses_pytest.then_some("junit.xml"),
        tests: folder
            .map_or(globs(["tests/**", "**/test_*.py"]), |folder| vec![format!("{folder}/**")]),
        sources,
        tests_among_sources: folder.is_none(),
    }
}

fn globs<const N: usize>(globs: [&str; N]) -> Vec<String> {
    globs.map(String::from).into()
}

#[derive(Clone, Copy)]
struct Root<'a>(&'a Path);

impl Root<'_> {
    fn has(self, path: &str) -> bool {
        self.0.join(path).exists()
    }

    /// Empty if it cannot be read.
    fn text(self, path: &str) -> String {
        let path = Some(self.0.join(path)).filter(|path| path.is_file());
        path.and_then(|path| Source::read_ambient(&path).ok())
            .map(|file| file.text)
            .unwrap_or_default()
    }

    /// Sorted.
    fn names(self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn holds(self, folder: &str, extension: &str) -> bool {
        self.names(folder).iter().any(|name| name.ends_with(extension))
    }

    /// Whether `unittest` would find a test file in this folder, or in the packages below it.
    fn holds_tests(self, folder: &str, depth: usize) -> bool {
        self.names(folder).iter().any(|name| {
            let below = format!("{folder}/{name}");
            let is_package = depth > 0 && self.has(&format!("{below}/__init__.py"));
            name.starts_with("test") && name.ends_with(".py")
                || is_package && self.holds_tests(&below, depth - 1)
        })
    }

    /// A glob for each of these folders that exists.
    fn folders(self, names: &[&str]) -> Vec<String> {
        names
            .iter()
            .filter(|name| self.0.join(name).is_dir())
            .map(|name| format!("{name}/**"))
            .collect()
    }
}
