//! The folders of one call, and the limit on how much it adds to them.

use std::{
    fs::{self, File, FileTimes},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Instant, SystemTime},
};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{
    wasm::{failure::Failure, limits},
    workspace::LentFolder,
};

/// The folders of calls that left nothing. Making and removing one costs more than a small program's call.
pub(super) type Spares = Arc<Mutex<Vec<PathBuf>>>;

pub struct Scratch {
    dir: PathBuf,
    spares: Spares,
    /// The copies that the call is reading, which it keeps alive.
    pub(super) reading: Vec<Arc<TempDir>>,
    /// The files that it may change.
    pub(super) lent: Option<LentFolder>,
    /// The bytes and files that were there before it began.
    given: (u64, usize),
    next_check: Instant,
}

impl Scratch {
    pub(super) fn new_in(parent: &Path, spares: Spares) -> io::Result<Self> {
        let spare = spares.lock().pop();
        let make = || {
            let dir = TempDir::with_prefix_in("scratch-", parent)?.keep();
            fs::create_dir(dir.join("tmp")).map(|()| dir)
        };
        let (dir, next_check) = (spare.map_or_else(make, Ok)?, Instant::now());
        Ok(Self { dir, spares, reading: Vec::new(), lent: None, given: (0, 1), next_check })
    }

    /// Whether the call left nothing. If so, the times that it could have set are wiped.
    fn is_reusable(&self) -> io::Result<bool> {
        let tmp = self.tmp();
        if self.lent_path().exists() || fs::read_dir(&tmp)?.next().is_some() {
            return Ok(false);
        }
        let now = SystemTime::now();
        File::open(tmp)?.set_times(FileTimes::new().set_accessed(now).set_modified(now))?;
        Ok(true)
    }

    pub(super) fn tmp(&self) -> PathBuf {
        self.dir.join("tmp")
    }

    fn lent_path(&self) -> PathBuf {
        self.dir.join("lent")
    }

    /// Makes the folder whose files the call may change, and returns its path.
    pub(super) fn lend(
        &mut self,
        create: impl FnOnce(&Path) -> io::Result<LentFolder>,
    ) -> io::Result<PathBuf> {
        let path = self.lent_path();
        self.lent = Some(create(&path)?);
        self.given = self.measure((u64::MAX, usize::MAX)).map_err(io::Error::other)?;
        Ok(path)
    }

    /// Measures the folders at most once an epoch, and for at most a fifth of the time.
    pub fn check(&mut self) -> Result<(), Failure> {
        let began = Instant::now();
        if began >= self.next_check {
            let (bytes, files) = self.given;
            self.measure((bytes + limits::SCRATCH_BYTES, files + limits::SCRATCH_FILES))?;
            self.next_check = Instant::now() + limits::EPOCH.max(began.elapsed() * 4);
        }
        Ok(())
    }

    fn measure(&self, most: (u64, usize)) -> Result<(u64, usize), Failure> {
        let (mut bytes, mut files) = (0_u64, 0);
        let mut folders = vec![self.dir.clone()];
        while let Some(folder) = folders.pop() {
            // A folder too deep to open could hide anything.
            let entries = match fs::read_dir(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entries => entries.map_err(|_| Failure::Scratch)?,
            };
            for entry in entries.flatten() {
                let Ok(metadata) = entry.metadata() else { continue };
                (bytes, files) = (bytes.saturating_add(metadata.len()), files + 1);
                if bytes > most.0 || files > most.1 {
                    return Err(Failure::Scratch);
                }
                folders.extend(metadata.is_dir().then(|| entry.path()));
            }
        }
        Ok((bytes, files))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        match self.is_reusable() {
            Ok(true) => self.spares.lock().push(self.dir.clone()),
            // What stays goes with the run's own folder.
            _ => drop(fs::remove_dir_all(&self.dir)),
        }
    }
}
