//! The folders, network and environment that a tool gets.

use std::{ffi::OsString, io, sync::Arc};

use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use super::{Folders, Scratch};
use crate::{
    base::{RelPath, Scope, blocking},
    wasm::wit::Effect,
    workspace::{Kind, LentChanges, LentFolder, Tree},
};

/// For `host` mode: the user's files, network and environment.
pub fn unconfined_wasi(effect: Effect) -> io::Result<WasiCtxBuilder> {
    let mut wasi = WasiCtxBuilder::new();
    wasi.envs(&std::env::vars_os().filter_map(unicode).collect::<Vec<_>>());
    wasi.inherit_network().allow_tcp(true).allow_udp(true).allow_ip_name_lookup(true);
    let perms = if effect == Effect::Read { FsPerms::ReadOnly } else { FsPerms::ReadWrite };
    wasi.preopened_dir("/", "/", perms).map_err(io::Error::other)?;
    Ok(wasi)
}

/// The folders of `tree` that `read` grants, read-only because WASI cannot check a scope, and an
/// empty `/tmp`.
pub async fn confined_wasi(
    read: &Scope,
    tree: Option<Tree>,
    folders: &Arc<Folders>,
) -> io::Result<(WasiCtxBuilder, Scratch)> {
    let (mut wasi, mut scratch) = (WasiCtxBuilder::new(), folders.scratch()?);
    for glob in read.patterns() {
        let Ok(folder) = RelPath::new(glob.strip_suffix("/**").unwrap_or(glob)) else { continue };
        let folder = if glob == "**" { RelPath::root() } else { folder };
        if let Some(tree) = &tree
            && tree.kind(&folder) == Some(Kind::Dir)
        {
            let real = folders.of(tree, &folder, &mut scratch).await?;
            let name = format!("/{}", folder.as_str());
            wasi.preopened_dir(real, name, FsPerms::ReadOnly).map_err(io::Error::other)?;
        }
    }
    with_tmp(wasi, scratch)
}

/// The files of `tree` that `read` grants, at `/`, and an empty `/tmp`. If the call may write, those
/// are a copy of its own, from which [`take_changes`] reads what it did.
pub async fn rooted_wasi(
    read: Scope,
    is_writable: bool,
    tree: Tree,
    folders: &Arc<Folders>,
) -> io::Result<(WasiCtxBuilder, Scratch)> {
    let (mut wasi, mut scratch) = (WasiCtxBuilder::new(), folders.scratch()?);
    let (root, perms) = if is_writable {
        let lend = move || (scratch.lend(|to| LentFolder::create(to, tree, read)), scratch);
        let root;
        (root, scratch) = blocking(lend).await;
        (root?, FsPerms::ReadWrite)
    } else {
        (folders.within(&tree, &read, &mut scratch).await?, FsPerms::ReadOnly)
    };
    // It comes first, since some languages take the first folder as the current one.
    wasi.preopened_dir(root, "/", perms).map_err(io::Error::other)?;
    with_tmp(wasi, scratch)
}

/// What a call did to its copy of the files.
pub async fn take_changes(mut scratch: Scratch) -> io::Result<LentChanges> {
    let Some(mut lent) = scratch.lent.take() else { return Ok(LentChanges::default()) };
    blocking(move || {
        let changes = lent.changes();
        // Removing its folder is slow work too.
        drop(scratch);
        changes
    })
    .await
}

fn with_tmp(mut wasi: WasiCtxBuilder, scratch: Scratch) -> io::Result<(WasiCtxBuilder, Scratch)> {
    wasi.preopened_dir(scratch.tmp(), "/tmp", FsPerms::ReadWrite).map_err(io::Error::other)?;
    Ok((wasi, scratch))
}

fn unicode((name, value): (OsString, OsString)) -> Option<(String, String)> {
    name.into_string().ok().zip(value.into_string().ok())
}
