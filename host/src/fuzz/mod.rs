//! What the fuzzer gives to each parser, and what must hold whatever that is.

mod proxies;
mod records;
mod said;
mod targets;
mod wire;

pub use targets::{TARGETS, Target};
