//! Each assignment's private view of the stage, and the claims that keep views from clashing.

mod claims;
mod closed;
mod lent;
mod shared;
mod view;

pub use claims::Claims;
pub use closed::{Closed, Part};
pub use lent::{LentChanges, LentFolder};
pub use shared::Shared;
pub use view::View;
#[cfg(all(test, unix))]
pub use view::{MAX_VIEW_BYTES, MAX_VIEW_FILES};
