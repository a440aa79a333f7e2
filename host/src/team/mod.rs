//! `team.toml` to a validated [`Plan`], with errors that point at the line. Nothing runs here.

mod agents;
mod builtin;
mod commands;
mod component;
mod diagnostic;
mod file;
pub mod golden;
mod load;
mod loader;
mod model;
mod models;
mod nested;
mod order;
mod plan;
mod policy;
pub mod providers;
mod reach;
mod relations;
mod settings;
mod tools;
mod trust;

pub use builtin::{tool_names, toolsets_for};
pub use component::Component;
pub use diagnostic::{Diagnostic, Problem, Source};
pub use load::{Embedding, LoadError};
pub use model::{Api, ModelSpec, Price};
pub use models::{ModelChoice, NoModel};
pub use plan::{Agent, Budget, Duty, Leader, Plan, Runtime, Style, Task, Verify};
pub use policy::{Baseline, CommandSpec, SandboxMode, Tier};
pub use tools::{Grants, Toolset};
pub use trust::{Consent, TrustError, TrustStore};
