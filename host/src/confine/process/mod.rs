//! One command as the host sees it: its start, its output, and a hint if it fails.

mod doorway;
mod hint;
mod launch;
mod output;
mod proxy;
mod stdio;

pub use doorway::Doorway;
pub use hint::Circumstances;
pub use launch::Launch;
pub use proxy::Proxy;
#[cfg(any(test, feature = "fuzz"))]
pub use proxy::tunnel_asked_for;
pub use stdio::stdio;
