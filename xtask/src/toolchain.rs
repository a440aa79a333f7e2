//! The one compiler that builds the committed components.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// The same source gives the same bytes only with the same build of the compiler, so this is
/// conda-forge's, which is the same everywhere, and not whichever one rustup has.
const VERSION: &str = "1.96.0";
pub const TARGET: &str = "wasm32-unknown-unknown";

/// A `cargo` that can build for [`TARGET`], installed with micromamba on first use.
pub fn cargo() -> Result<Command> {
    let prefix = cache()?.join(format!("rust-{VERSION}"));
    if !prefix.join("lib/rustlib").join(TARGET).exists() {
        install(&prefix)?;
    }
    let bin = prefix.join("bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let mut cargo = Command::new(bin.join("cargo"));
    cargo
        .env("PATH", env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?)
        .env("RUSTC", bin.join("rustc"))
        // That compiler expects conda's own C toolchain for build scripts and macros.
        .env(format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_LINKER", arch()), "cc");
    Ok(cargo)
}

fn arch() -> String {
    env::consts::ARCH.to_uppercase()
}

fn cache() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.context("there is no home folder; set XDG_CACHE_HOME")?.join("cave-host-dev"))
}

fn install(prefix: &Path) -> Result<()> {
    let status = Command::new("micromamba")
        .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args([format!("rust={VERSION}"), format!("rust-std-{TARGET}={VERSION}")])
        .status()
        .context("rebuilding the components needs `micromamba` on PATH, to fetch their compiler")?;
    ensure!(status.success(), "micromamba could not install Rust {VERSION} for {TARGET}");
    Ok(())
}
