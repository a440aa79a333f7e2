//! A lock's signature, which is in a file beside it.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    signing::{Fault, Purpose, Signers},
    team::Source,
};

pub fn path_for(lock: &Path) -> PathBuf {
    lock.with_extension("lock.sig")
}

pub fn verify(lock: &Path, text: &str, signers: &Path) -> Result<(), String> {
    let (file, path, list) = (lock.display(), path_for(lock), signers.display());
    let signers = Signers::read_ambient(signers, Purpose::Lock)?;
    let why = match Source::read_ambient(&path)
        .map(|it| signers.check(text.as_bytes(), it.text.as_bytes()))
    {
        Ok(Ok(_)) => return Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => format!("{file} is not signed"),
        Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
        Ok(Err(Fault::Malformed)) => format!("{} is not an SSH signature", path.display()),
        Ok(Err(Fault::Unknown(key))) => {
            format!("{file} is signed by {key}, which {list} does not allow")
        }
        Ok(Err(Fault::Changed)) => format!("{file} has changed since it was signed"),
    };
    Err(format!("{why}; have it reviewed, and signed with `cave-host lock --sign KEY`"))
}
