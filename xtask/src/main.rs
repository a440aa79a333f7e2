//! The project's chores: `cargo xtask plugins [--check]`.

mod plugins;
mod toolchain;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["plugins"] => plugins::write(),
        ["plugins", "--check"] => plugins::check(),
        _ => bail!("usage: cargo xtask plugins [--check]"),
    }
}
