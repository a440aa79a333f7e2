//! File contents, stored once under their hash.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::PathBuf,
};

use crate::base::{Sha256, create_private_dir};

/// A content-addressed store. A blob is whole or absent, and never changes.
#[derive(Debug)]
pub struct Blobs {
    dir: PathBuf,
}

impl Blobs {
    pub fn open(dir: PathBuf) -> io::Result<Self> {
        create_private_dir(&dir)?;
        Ok(Self { dir })
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Sha256> {
        self.put_as(Sha256::of(bytes), bytes)
    }

    /// For bytes whose hash is known.
    pub fn put_as(&self, hash: Sha256, bytes: &[u8]) -> io::Result<Sha256> {
        let path = self.path(hash);
        // A power cut may have left it empty, or full of zeros.
        if !fs::read(&path).is_ok_and(|stored| stored == bytes) {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(bytes)?;
            file.persist(path)?;
        }
        Ok(hash)
    }

    /// Reads a blob and checks it, so that a damaged store is never applied to a user's files.
    pub fn get(&self, hash: Sha256) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.path(hash))?;
        if Sha256::of(&bytes) != hash {
            let damage = format!("the stored file {} is damaged", self.path(hash).display());
            return Err(io::Error::new(io::ErrorKind::InvalidData, damage));
        }
        Ok(bytes)
    }

    pub fn all(&self) -> io::Result<BTreeSet<Sha256>> {
        let entries = fs::read_dir(&self.dir)?.collect::<io::Result<Vec<_>>>()?;
        Ok(entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
    }

    pub fn path(&self, hash: Sha256) -> PathBuf {
        self.dir.join(hash.to_string())
    }
}
