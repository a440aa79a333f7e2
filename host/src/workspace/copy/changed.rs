//! Whether a workspace is still as it was, long after its copy has gone.

use std::{collections::BTreeSet, fs::Metadata, io, iter, path::Path, time::SystemTime};

use super::ignores::Ignores;
use crate::{
    base::RelPath,
    workspace::{
        access::is_reserved,
        disk::sys,
        git::{Checkout, Tracked, find_ambient_top},
    },
};

/// What would be staged and has been touched since, or has a time that cannot be read. A folder stands
/// for a file that it has lost, unless something else in it is listed.
pub fn changed_ambient(root: &Path, since: SystemTime) -> Vec<RelPath> {
    let Ok(mut paths) = not_ignored(root) else { return vec![RelPath::root()] };
    // A deletion shows in the nearest folder that is left.
    let nearest = |path: RelPath| {
        iter::successors(Some(path), RelPath::parent)
            .find(|it| root.join(it).symlink_metadata().is_ok())
    };
    let tracked = Tracked::from_ambient_git(root).unwrap_or_default();
    let tracked = tracked.paths().flat_map(RelPath::new).filter(|path| !paths.contains(path));
    paths.extend(Vec::from_iter(tracked.filter_map(nearest)));
    paths.retain(|path| {
        let found = root.join(path).symlink_metadata().ok();
        found.and_then(|it| touched(&it)).is_none_or(|time| time > since)
    });
    let folders = BTreeSet::from_iter(paths.iter().filter_map(RelPath::parent));
    paths.difference(&folders).cloned().collect()
}

fn not_ignored(root: &Path) -> io::Result<BTreeSet<RelPath>> {
    let checkout = find_ambient_top(root).map(Checkout::from_ambient_git).unwrap_or_default();
    let mut folders = vec![(RelPath::root(), Ignores::from_ambient_files(root, checkout)?)];
    let mut found = BTreeSet::from([RelPath::root()]);
    while let Some((folder, outer)) = folders.pop() {
        // Such a folder is not staged either.
        let Ok(dir) = sys::open_ambient_dir(&root.join(&folder)) else { continue };
        let Ok(entries) = dir.entries().and_then(Iterator::collect::<io::Result<Vec<_>>>) else {
            continue;
        };
        let ignores = outer.entering(root, &folder, &dir, &entries)?;
        for entry in entries {
            let name = entry.file_name();
            let Ok(path) = folder.join(&name.to_string_lossy()) else { continue };
            let is_dir = sys::entry_type(&entry)?.is_dir();
            if !is_reserved(&name.to_string_lossy())
                && !ignores.leave_out(&path, is_dir, &dir, &name)
            {
                folders.extend(is_dir.then(|| (path.clone(), ignores.clone())));
                found.insert(path);
            }
        }
    }
    Ok(found)
}

/// Unlike the time of its last write, no program can set this back.
#[cfg(unix)]
fn touched(file: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let age =
        std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(age)
}

#[cfg(not(unix))]
fn touched(file: &Metadata) -> Option<SystemTime> {
    file.modified().ok()
}
