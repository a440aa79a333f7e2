//! A run, for people. All text from models, commands and files is made printable on the way out.

pub mod evals;
pub mod graph;
mod lines;
mod live;
mod markup;
mod numbers;
mod outcome;
mod show;
mod style;
mod table;
mod tokens;

pub use lines::headline;
pub use live::{Compiles, Progress, Warnings};
pub use numbers::{spend, thousands};
pub use outcome::{diff, installs, last_line, outcome};
pub use show::{Story, html, markdown, terminal};
pub use style::{BAD, DIM, GOOD, PLAIN, WARN, fitted, paint};
pub use table::{narrow, table};
