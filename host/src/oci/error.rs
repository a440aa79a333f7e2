//! Why a registry did not give or take a component.

use std::io;

use crate::base::{HomeError, text};

#[derive(Debug, thiserror::Error)]
pub enum OciError {
    #[error("the registry cannot be reached: {0}")]
    Unreachable(String),
    #[error("the registry refuses access; check the name, and sign in with `docker login {0}`")]
    Unauthorized(String),
    #[error(
        "the registry does not have it; check the name, and the tag or the digest that `tool push` printed"
    )]
    Absent,
    #[error(
        "the registry answered {0}; if you gave a digest, it must be the one that `tool push` printed"
    )]
    Answered(String),
    #[error("the registry leads to `{0}`, which is not a safe address")]
    Unsafe(String),
    #[error("the registry sent bytes that do not match their digest, so nothing was kept")]
    Digest,
    #[error("it is over the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error(
        "it is not one layer of `application/wasm`; publish it with `cave-host tool push` or `wkg oci push`"
    )]
    Layout,
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<reqwest::Error> for OciError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(text::root_cause(&error))
    }
}
