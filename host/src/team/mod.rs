//! `team.toml` to a validated [`Plan`], with errors that point at the line. Nothing runs here.

mod agents;
mod builtin;
mod commands;
mod component;
mod diagnostic;
mod file;
mod load;
mod model;
mod models;
mod plan;
mod policy;
pub mod providers;
mod reach;
mod tools;
mod trust;

pub use builtin::{tool_names, toolset_of};
pub use component::Component;
pub use diagnostic::{Diagnostic, Problem, Source};
pub use load::LoadError;
pub use model::{Api, ModelSpec, Price};
pub use models::{ModelChoice, NoModel};
pub use plan::{Agent, Budget, Duty, Plan, Style, Task, Verify};
pub use policy::{Baseline, CommandSpec, SandboxMode, Tier};
pub use tools::{Grants, Toolset};
pub use trust::{Consent, TrustError, TrustStore};
