//! WASI: what of the machine a tool or a role sees.

use std::{io, time::Duration};

use wasmtime_wasi::{Deterministic, FsPerms, HostMonotonicClock, HostWallClock, WasiCtxBuilder};

use super::Scratch;
use crate::{
    base::{RelPath, Sha256},
    wasm::{Access, wit::Effect},
    workspace::Kind,
};

/// In `host` mode, the user's files, network and environment. Otherwise the granted folders of the
/// view, read-only because WASI cannot check a scope, and an empty `/tmp`.
pub fn tool_wasi(access: &Access, files: bool) -> io::Result<(WasiCtxBuilder, Option<Scratch>)> {
    let mut wasi = WasiCtxBuilder::new();
    if access.is_unconfined() {
        wasi.envs(&std::env::vars_os().filter_map(unicode).collect::<Vec<_>>());
        wasi.inherit_network().allow_tcp(true).allow_udp(true).allow_ip_name_lookup(true);
        let perms =
            if access.effect == Effect::Read { FsPerms::ReadOnly } else { FsPerms::ReadWrite };
        wasi.preopened_dir("/", "/", perms).map_err(io::Error::other)?;
        return Ok((wasi, None));
    }
    if !files {
        return Ok((wasi, None));
    }

    let (tree, folders) = (access.host.view().tree(), access.host.folders());
    let mut scratch = folders.scratch()?;
    for glob in access.toolset.grants.read.patterns() {
        let Ok(folder) = RelPath::new(glob.strip_suffix("/**").unwrap_or(glob)) else { continue };
        let folder = if glob == "**" { RelPath::root() } else { folder };
        if tree.kind(&folder) == Some(Kind::Dir) {
            let real = folders.of(&tree, &folder, &mut scratch)?;
            let name = format!("/{}", folder.as_str());
            wasi.preopened_dir(real, name, FsPerms::ReadOnly).map_err(io::Error::other)?;
        }
    }
    wasi.preopened_dir(scratch.path(), "/tmp", FsPerms::ReadWrite).map_err(io::Error::other)?;
    Ok((wasi, Some(scratch)))
}

fn unicode((name, value): (std::ffi::OsString, std::ffi::OsString)) -> Option<(String, String)> {
    name.into_string().ok().zip(value.into_string().ok())
}

/// Roles and conditions get a frozen clock and seeded randomness, so the same answers make them
/// act the same.
pub fn repeatable_wasi(seed: &str) -> WasiCtxBuilder {
    let blocks = (0..128).map(|block| Sha256::of(format!("{seed} {block}")));
    let noise: Vec<u8> = blocks.flat_map(|hash| *hash.as_bytes()).collect();
    let mut wasi = WasiCtxBuilder::new();
    wasi.wall_clock(Frozen)
        .monotonic_clock(Frozen)
        .secure_random(Deterministic::new(noise.clone()))
        .insecure_random(Deterministic::new(noise))
        .insecure_random_seed(0);
    wasi
}

struct Frozen;

impl HostWallClock for Frozen {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for Frozen {
    fn resolution(&self) -> u64 {
        1_000_000_000
    }

    fn now(&self) -> u64 {
        0
    }
}
