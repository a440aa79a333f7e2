//! Puts a team of LLM agents to work on a real repository, as WebAssembly components that hold
//! only what they are granted. `docs/architecture.md` is the map.

// A module uses only those above it.
mod base;

mod flow;

mod team;

mod journal;

mod workspace;

mod confine;

mod model;

mod wasm;

mod run;

mod report;

mod cli;

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;

#[doc(hidden)]
pub use cli::main;
