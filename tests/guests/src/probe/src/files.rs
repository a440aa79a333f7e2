//! Files through WASI, found as a C library would find them.

use cave_guest::{Error, Result};
use wasip2::filesystem::{
    preopens,
    types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags},
};

pub fn read(path: &str) -> Result<String> {
    let (bytes, _) = open(path, OpenFlags::empty(), DescriptorFlags::READ)?.read(4096, 0)?;
    Ok(String::from_utf8(bytes)?)
}

pub fn write(path: &str) -> Result<()> {
    open(path, OpenFlags::CREATE, DescriptorFlags::WRITE)?.write(b"probed", 0)?;
    Ok(())
}

pub fn fill(mebibytes: u64) -> Result<()> {
    let file = open("/tmp/fill", OpenFlags::CREATE, DescriptorFlags::WRITE)?;
    let chunk = vec![1; 1 << 20];
    for at in 0..mebibytes {
        file.write(&chunk, at << 20)?;
    }
    Ok(())
}

/// Opens below the longest matching folder. `..` is passed on as it is, for the host to judge.
fn open(path: &str, open: OpenFlags, access: DescriptorFlags) -> Result<Descriptor> {
    let (folder, rest) = (preopens::get_directories().into_iter())
        .filter_map(|(folder, name)| Some((folder, path.strip_prefix(&name)?)))
        .min_by_key(|(_, rest)| rest.len())
        .ok_or_else(|| Error::new("no such folder"))?;
    Ok(folder.open_at(PathFlags::SYMLINK_FOLLOW, rest.trim_start_matches('/'), open, access)?)
}
