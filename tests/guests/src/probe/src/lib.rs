//! A tool that tries every capability and every exhaustion, and says how each attempt went.

mod exhaust;
mod files;
mod net;

use cave_guest::{Error, Result, commands, tool, workspace};

cave_guest::export_tools![as_read, as_write, as_external];

/// Make an attempt as a `read` tool.
#[tool(effect = read)]
fn as_read(act: String, on: Option<String>) -> Result<String> {
    attempt(&act, &on.unwrap_or_default())
}

/// Make an attempt as a `write` tool.
#[tool(effect = write)]
fn as_write(act: String, on: Option<String>) -> Result<String> {
    attempt(&act, &on.unwrap_or_default())
}

/// Make an attempt as an `external` tool.
#[tool(effect = external)]
fn as_external(act: String, on: Option<String>) -> Result<String> {
    attempt(&act, &on.unwrap_or_default())
}

fn attempt(act: &str, on: &str) -> Result<String> {
    let done = |()| "done".to_owned();
    match act {
        "read" => workspace::read_to_string(on),
        "walk" => Ok(workspace::walk(on)?.join(" ")),
        "list" => {
            let names = workspace::list_folder(on)?.into_iter().map(|entry| entry.name);
            Ok(names.collect::<Vec<_>>().join(" "))
        }
        "write" => Ok(done(workspace::write(on, b"probed")?)),
        "delete" => Ok(done(workspace::delete(on)?)),
        "command" => Ok(commands::run(on, &[])?.output),
        "shell" => Ok(commands::shell(on)?.output),
        "env" => (wasip2::cli::environment::get_environment().into_iter())
            .find_map(|(name, value)| (name == on).then_some(value))
            .ok_or_else(|| Error::new("unset")),
        "wasi-read" => files::read(on),
        "wasi-write" => files::write(on).map(done),
        "fill-disk" => files::fill(on.parse()?).map(done),
        "tcp" => net::tcp(on.parse()?).map(done),
        "udp" => net::udp(on.parse()?).map(done),
        "lookup" => net::lookup(on),
        "http" => net::get(on),
        _ => exhaust::attempt(act, on.parse()?),
    }
}
