//! Adding a package with uv or pip. It goes into a folder of its own, on `PYTHONPATH`, with the
//! versions of what is installed already.

use std::{collections::BTreeSet, path::Path};

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::environments;
use crate::{
    ecosystem::{
        Install, Package, Root, Wanted,
        install::{folded, quoted},
    },
    team::Registry,
};

pub const MANIFESTS: &[&str] = &["pyproject.toml", "requirements.txt"];

const DEV_REQUIREMENTS: [&str; 2] = ["requirements-dev.txt", "requirements-test.txt"];

pub fn uses_uv(root: Root) -> bool {
    root.has("uv.lock")
}

pub fn install(wanted: &Wanted) -> Result<Install, String> {
    let Wanted { root, packages, .. } = *wanted;
    if packages.iter().any(|package| package.name.contains(['/', '@'])) {
        return Err("that is not the name of a Python package".into());
    }
    let all = packages.iter().map(|it| quoted(&requirement(it))).collect::<Vec<_>>().join(" ");
    let into = format!(r#"--quiet --target "$OUT/python" --constraint "$TMPDIR/held" {all}"#);
    let common = Install { variables: &[("PYTHONPATH", "python")], ..Install::default() };
    match () {
        () if uses_uv(root) => Ok(uv(wanted, &into, common)),
        () if root.has("poetry.lock") => {
            Err("this project uses Poetry, so the user must add it".into())
        }
        () => pip(wanted, &into, common),
    }
}

fn uv(wanted: &Wanted, into: &str, common: Install) -> Install {
    let (dev, new) = (wanted.if_dev("--dev"), quoted(&requirement(wanted.new_package())));
    let mut env = vec![("UV_OFFLINE", "0".into()), ("UV_PYTHON_DOWNLOADS", "never".into())];
    env.extend(
        (!Registry::Pypi.is_public(&wanted.servers[0]))
            .then(|| ("UV_INDEX_URL", wanted.index().into())),
    );
    Install {
        manager: "uv",
        manifest: "pyproject.toml".into(),
        script: format!(
            r#"uv add --no-sync --no-build --keyring-provider disabled {dev} {new}
            uv export --quiet --frozen --no-hashes --no-emit-local > "$TMPDIR/held"
            uv pip install --no-build --keyring-provider disabled {into}"#
        ),
        env,
        inputs: &["**/pyproject.toml", "**/uv.lock"],
        outputs: &["**/pyproject.toml", "**/uv.lock"],
        afterwards: "uv sync".into(),
        ..common
    }
}

fn pip(wanted: &Wanted, into: &str, common: Install) -> Result<Install, String> {
    let (root, new) = (wanted.root, wanted.new_package());
    // With `-I` it ignores `PYTHONPATH` and the current folder, where packages and agents' files are.
    let pip = match environments::own(root) {
        Some(venv) if root.has(&format!("{venv}/bin/pip")) => {
            format!("{venv}/bin/python -I -m pip")
        }
        Some(venv) => format!("python3 -I -m pip --python {venv}/bin/python"),
        None => "python3 -I -m pip".into(),
    };
    let free: String =
        wanted.packages.iter().map(|it| format!(" --exclude {}", it.plain_name())).collect();
    let project = root.text("pyproject.toml").parse::<DocumentMut>().unwrap_or_default();
    let lists_own = project.get("project").is_some_and(|project| {
        project.get("dependencies").is_some()
            || !root.has("requirements.txt")
                && project.get("dynamic").is_none_or(|it| !it.to_string().contains("dependencies"))
    });
    let requirements = DEV_REQUIREMENTS.into_iter().filter(|_| new.is_dev);
    let requirements =
        requirements.chain((!lists_own).then_some("requirements.txt")).find(|it| root.has(it));
    if requirements.is_none() && !lists_own {
        return Err(
            "the project lists its dependencies in neither pyproject.toml nor requirements.txt"
                .into(),
        );
    }
    Ok(Install {
        manager: "pip",
        manifest: requirements.unwrap_or("pyproject.toml").into(),
        script: format!(
            r#"{pip} list --format=freeze --exclude-editable{free} > "$TMPDIR/held"
            {pip} install --only-binary :all: --no-cache-dir --no-input --retries 1 {into}"#
        ),
        env: vec![
            ("PIP_INDEX_URL", wanted.index().into()),
            ("PIP_DISABLE_PIP_VERSION_CHECK", "1".into()),
            ("PIP_ROOT_USER_ACTION", "ignore".into()),
        ],
        edit: Some(if requirements.is_some() { add_line } else { add_to_project }),
        afterwards: format!("pip install {}", quoted(&requirement(new))),
        ..common
    })
}

fn requirement(Package { name, version, .. }: &Package) -> String {
    match version {
        Some(exact) if exact.starts_with(char::is_numeric) => format!("{name}=={exact}"),
        range => format!("{name}{}", range.as_deref().unwrap_or_default()),
    }
}

/// With no version asked for, the one that was installed is the least. It keeps the extras of the `old`
/// lines about it, but not their markers, since the code that passed may need it everywhere.
fn listed<'a>(package: &'a Package, dir: &Path, old: impl Iterator<Item = &'a str>) -> String {
    let mut all = Root(dir).names("python").into_iter();
    let version = all.find_map(|name| {
        let (name, version) = name.strip_suffix(".dist-info")?.rsplit_once('-')?;
        (folded(name) == package.plain_name()).then(|| format!(">={version}"))
    });
    let lines = old.filter(|line| is_about(package, line)).chain([&*package.name]);
    let extras = Vec::from_iter(BTreeSet::from_iter(lines.flat_map(extras))).join(",");
    let name = match split_name(&package.name).0 {
        name if extras.is_empty() => name.into(),
        name => format!("{name}[{extras}]"),
    };
    requirement(&Package { name, version: package.version.clone().or(version), ..package.clone() })
}

fn split_name(requirement: &str) -> (&str, &str) {
    let requirement = requirement.trim();
    let end = requirement.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    requirement.split_at(end.unwrap_or(requirement.len()))
}

fn extras(requirement: &str) -> impl Iterator<Item = &str> {
    let list = split_name(requirement).1.trim_start().strip_prefix('[');
    list.and_then(|it| it.split_once(']')).into_iter().flat_map(|it| it.0.split(',')).map(str::trim)
}

fn is_about(package: &Package, requirement: &str) -> bool {
    folded(split_name(requirement).0) == package.plain_name()
}

fn add_line(old: &str, package: &Package, dir: &Path) -> Result<String, String> {
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (new, mut is_continued) = (listed(package, dir, old.lines()), false);
    let kept = old.lines().filter(|line| {
        let is_its = is_continued || is_about(package, line);
        is_continued = is_its && line.ends_with('\\');
        !is_its
    });
    Ok(kept.chain([&*new]).map(|line| format!("{line}{end}")).collect())
}

fn add_to_project(old: &str, package: &Package, dir: &Path) -> Result<String, String> {
    let mut file: DocumentMut =
        old.parse().map_err(|error| format!("pyproject.toml is not valid: {error}"))?;
    let (table, key) =
        if package.is_dev { ("dependency-groups", "dev") } else { ("project", "dependencies") };
    let table = file.entry(table).or_insert(Item::Table(Table::new())).as_table_like_mut();
    let list =
        table.and_then(|table| table.entry(key).or_insert(value(Array::new())).as_array_mut());
    let list = list.ok_or(format!("`{key}` in pyproject.toml is not a list"))?;
    // On a line of its own, if the others are.
    let last = list.iter().last().and_then(|last| last.decor().prefix()?.as_str());
    let indent = last.and_then(|before| before.rfind('\n').map(|at| before[at..].to_owned()));
    let entry =
        toml_edit::Value::from(listed(package, dir, list.iter().filter_map(|it| it.as_str())));
    let is_its = |entry: &toml_edit::Value| entry.as_str().is_some_and(|it| is_about(package, it));
    let (old_place, mut is_first) = (list.iter().position(is_its), true);
    list.retain(|entry| !is_its(entry) || std::mem::take(&mut is_first));
    match (old_place, indent) {
        (Some(at), _) => drop(list.replace(at, entry)),
        (None, Some(indent)) => list.push_formatted(entry.decorated(indent, "")),
        (None, None) => list.push(entry),
    }
    let new = file.to_string();
    Ok(if old.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_keeps_its_form_and_names_a_package_once() {
        let package = Package::new("New_One".into(), Some("2".into()), false).unwrap();
        let old = "[project]\r\ndependencies = [\r\n  \"a\",  # why\r\n  \"new-one<2\",\r\n]\r\n";
        let new = add_to_project(old, &package, "".as_ref()).unwrap();
        assert_eq!(new, old.replace("new-one<2", "New_One==2"));
        assert_eq!(
            add_line("new-one \\\r\n  --hash=a\r\nnew-ones", &package, "".as_ref()).unwrap(),
            "new-ones\r\nNew_One==2\r\n"
        );
    }

    #[test]
    fn a_package_that_is_listed_again_keeps_its_extras_and_holds_everywhere() {
        let package = Package::new("a".into(), Some("2".into()), false).unwrap();
        let old = ["a[x, y]<1; os_name == 'nt'", "b[z]", "A [y]; os_name != 'nt'"];
        assert_eq!(add_line(&old.join("\n"), &package, "".as_ref()).unwrap(), "b[z]\na[x,y]==2\n");
        let project = |list: &[&str]| format!("[project]\ndependencies = {list:?}\n");
        let new = add_to_project(&project(&old), &package, "".as_ref()).unwrap();
        assert_eq!(new, project(&["a[x,y]==2", "b[z]"]));
    }
}
