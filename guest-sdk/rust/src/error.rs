//! The error that a tool or role ends with.

use std::{any::Any, fmt};

use crate::HostError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A short message for whoever asked. `?` makes one from any other error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        // The generated `Display` of a host error is its `Debug`, which wastes a model's tokens.
        match (&error as &dyn Any).downcast_ref() {
            Some(HostError::Denied(why)) => Self(format!("denied: {why}")),
            Some(HostError::NotFound(why) | HostError::Failed(why)) => Self(why.clone()),
            None => Self(error.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
