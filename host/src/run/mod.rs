//! Puts a plan to work: schedules assignments, holds them to their gates, and applies the result.

mod apply;
mod assignment;
mod budget;
mod cast;
mod commands;
mod context;
mod desk;
mod gates;
mod judge;
mod minds;
mod reports;
mod scheduler;
mod session;
mod site;
mod start;
mod toolbox;
mod workbench;

pub use apply::{apply_run, recover};
pub use cast::Cast;
pub use minds::Minds;
pub use session::Run;
pub use site::Site;
pub use start::{Request, StartError};
pub use workbench::Workbench;

/// Runs work that blocks without holding up other agents.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
