//! What is kept of one workspace's commands from run to run: the view of its git repository, copies
//! of its deps, and what the user's own code has built. One run holds a store at a time.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::common::{disk, files_at};
use crate::{
    base::{RelPath, Sha256, create_private_dir, replace_file},
    team::Tier,
    workspace::Tree,
};

/// The stores that were used longest ago go when there are more.
const KEPT_STORES: usize = 8;

/// Holds a [`BuiltFrom`].
const BUILT_FROM: &str = "built-from.json";

/// A suite may depend on more than a fingerprint shows, such as the date.
const RESULT_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

/// The lasting slot, or a link to it.
const SLOT: &str = "slot";

pub struct Store {
    pub dir: PathBuf,
    /// Its name cannot be guessed or listed, since Landlock lets a command change the time of any
    /// file that it can name.
    warm: PathBuf,
    _lock: File,
}

/// The files that cargo last built from. It goes by times, and would not notice one that has changed
/// and is dated before that build: one that was moved into place, or edited during the build.
#[derive(Serialize, Deserialize)]
struct BuiltFrom {
    /// Each with its size and time.
    files: HashMap<RelPath, (u64, SystemTime)>,
    /// `None` until the build has ended.
    ended: Option<SystemTime>,
}

/// A folder for one backend's files.
pub struct Slot {
    pub dir: PathBuf,
    kind: SlotKind,
}

enum SlotKind {
    /// It goes with the run's other files.
    Scratch,
    /// It goes when it is dropped.
    Temporary,
    /// It has the same path in every run, as builds need.
    Lasting { _lock: File },
}

impl Store {
    /// One in `parent` that no other run is using, with no build that would hide a change in `tree`.
    pub fn claim(parent: &Path, identity: Sha256, tree: &Tree) -> io::Result<Self> {
        for number in 0.. {
            let dir = parent.join(format!("{:.16}-{number}", identity.to_string()));
            let is_new = !dir.exists();
            create_private_dir(&dir)?;
            let Some(lock) = lock(&dir)? else { continue };
            lock.set_modified(SystemTime::now())?;
            if is_new {
                remove_unused(parent, KEPT_STORES)?;
            }
            let all_warm = dir.join("warm");
            if fs::read(dir.join(BUILT_FROM)).is_ok_and(|record| hides_a_change(&record, tree)) {
                disk::remove(&all_warm)?;
                disk::remove(&dir.join(BUILT_FROM))?;
            }
            disk::ensure(&all_warm)?;
            let warm = disk::children(&all_warm).next();
            let warm = warm.unwrap_or(all_warm.join(
                getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?.to_string(),
            ));
            return Ok(Self { dir, warm, _lock: lock });
        }
        unreachable!("there are fewer runs than numbers")
    }

    /// A folder of what the user's own code has built.
    pub fn warm(&self, tier: Tier, name: &str) -> io::Result<PathBuf> {
        let folder = self.warm.join(format!("{tier}-{name}"));
        disk::ensure(&folder).map(|()| folder)
    }

    /// Before cargo builds from the untouched `tree`, and again once it has `ended`.
    pub fn note_build(&self, tree: &Tree, ended: Option<SystemTime>) -> io::Result<()> {
        let record = BuiltFrom { files: dated_files(tree).collect(), ended };
        replace_file(&self.dir.join(BUILT_FROM), &serde_json::to_vec(&record)?)
    }

    pub fn result(&self, command: Sha256, fingerprint: impl Fn() -> Sha256) -> Option<Vec<u8>> {
        let file = self.result_file(command);
        file.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < RESULT_LIFE)?;
        Some(fs::read(file).ok()?.strip_prefix(fingerprint().as_bytes())?.into())
    }

    pub fn keep_result(
        &self,
        command: Sha256,
        fingerprint: Sha256,
        result: &[u8],
    ) -> io::Result<()> {
        replace_file(&self.result_file(command), &[fingerprint.as_bytes(), result].concat())
    }

    fn result_file(&self, command: Sha256) -> PathBuf {
        self.dir.join(format!("result-{:.16}", command.to_string()))
    }

    /// `None` while it is in use. With `is_elsewhere` it lies outside the user's home.
    pub fn lasting_slot(&self, is_elsewhere: bool) -> io::Result<Option<Slot>> {
        let place = self.dir.join(SLOT);
        if place.is_symlink() != is_elsewhere || create_private_dir(&place).is_err() {
            remove_slot(&self.dir)?;
            match is_elsewhere {
                true => symlink(in_system_temp()?, &place)?,
                false => create_private_dir(&place)?,
            }
        }
        let dir = place.canonicalize()?;
        Ok(lock(&dir)?.map(|lock| Slot { dir, kind: SlotKind::Lasting { _lock: lock } }))
    }
}

impl Slot {
    pub fn in_scratch(scratch: &Path) -> io::Result<Self> {
        Ok(Self { dir: disk::new_folder(scratch, "c")?, kind: SlotKind::Scratch })
    }

    /// For when the folders above the run's own would mislead a tool.
    pub fn elsewhere() -> io::Result<Self> {
        Ok(Self { dir: in_system_temp()?, kind: SlotKind::Temporary })
    }

    pub fn is_lasting(&self) -> bool {
        matches!(self.kind, SlotKind::Lasting { .. })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let SlotKind::Temporary = self.kind {
            // The system clears its temporary folders of whatever this cannot.
            let _ = disk::remove(&self.dir);
        }
    }
}

fn hides_a_change(record: &[u8], tree: &Tree) -> bool {
    let Ok(BuiltFrom { files, ended }) = serde_json::from_slice(record) else { return true };
    dated_files(tree).any(|(path, (size, time))| {
        files.get(&path) != Some(&(size, time)) && ended.is_none_or(|ended| time <= ended)
    })
}

/// JSON cannot hold a time before 1970.
fn dated_files(tree: &Tree) -> impl Iterator<Item = (RelPath, (u64, SystemTime))> {
    files_at(tree, &RelPath::root()).into_iter().filter_map(|path| {
        let (size, time) = tree.staged_as(&path)?;
        Some((path, (size, time.max(SystemTime::UNIX_EPOCH))))
    })
}

/// Removes the stores in `parent` that no run is using, but for the `kept` latest.
pub fn remove_unused(parent: &Path, kept: usize) -> io::Result<()> {
    let mut stores: Vec<_> = disk::children(parent).collect();
    stores.sort_by_cached_key(|store| store.metadata().and_then(|it| it.modified()).ok());
    for store in stores.iter().rev().skip(kept) {
        if let Ok(Some(_held)) = lock(store) {
            remove_slot(store)?;
            disk::remove(store)?;
        }
    }
    Ok(())
}

fn remove_slot(store: &Path) -> io::Result<()> {
    let place = store.join(SLOT);
    // Once the system has cleared it away, another user could put a folder under its name.
    let is_own = |real: &PathBuf| {
        real.symlink_metadata().is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw())
    };
    place.read_link().ok().filter(is_own).iter().try_for_each(|real| disk::remove(real))?;
    disk::remove(&place)
}

/// `None` if another holds it, or has just removed it.
fn lock(folder: &Path) -> io::Result<Option<File>> {
    let held = match File::open(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    match held.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    let inode = held.metadata()?.ino();
    Ok(folder.metadata().is_ok_and(|now| now.ino() == inode).then_some(held))
}

fn in_system_temp() -> io::Result<PathBuf> {
    // `/tmp` may be in memory, and builds are large.
    let made = disk::new_folder(Path::new("/var/tmp"), "cave-");
    made.or_else(|_| disk::new_folder(&std::env::temp_dir(), "cave-"))?.canonicalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_cannot_be_locked_is_not_taken_for_one_in_use() {
        let temp = tempfile::tempdir().unwrap();
        let held = lock(temp.path()).unwrap();
        assert!(held.is_some() && lock(temp.path()).unwrap().is_none());
        assert!(lock(&temp.path().join("gone")).unwrap().is_none());
        symlink("loop", temp.path().join("loop")).unwrap();
        assert!(lock(&temp.path().join("loop")).is_err());
    }
}
