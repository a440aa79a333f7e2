//! A run as it goes.

mod footer;
mod progress;
mod row;

pub use progress::{Compiles, Progress, Warnings};
