//! Fetching a component, by way of a cache in which each file is named by its hash.

use reqwest::Method;

use super::{
    OciError,
    client::{Client, SMALL_BYTES, body},
    manifest::{digest, layer},
};
use crate::{
    base::{Home, Sha256},
    journal::Blobs,
    team::{Component, OciReference},
};

/// The folder of the cache.
pub const STORE: &str = "fetched";

pub struct Pulled {
    pub manifest: Sha256,
    pub bytes: Vec<u8>,
}

/// A file that has changed there counts as absent.
pub fn cached(manifest: Sha256, home: &Home) -> Option<Pulled> {
    let store = store(home).ok()?;
    let (hash, _) = layer(&store.get(manifest).ok()?).ok()?;
    Some(Pulled { manifest, bytes: store.get(hash).ok()? })
}

pub async fn pull(reference: &OciReference, home: &Home) -> Result<Pulled, OciError> {
    let mut client = Client::new(reference, "pull");
    let name = reference.digest.map(digest).or(reference.tag.clone()).unwrap_or_default();
    let response = client.send(Method::GET, &format!("manifests/{name}"), None).await?;
    let manifest = checked(body(response, SMALL_BYTES).await?, reference.digest)?;
    let (hash, size) = layer(&manifest)?;
    if size > Component::MAX_BYTES {
        return Err(OciError::TooLarge(Component::MAX_BYTES));
    }
    let store = store(home)?;
    let bytes = match store.get(hash) {
        Ok(bytes) => bytes,
        Err(_) => {
            let response =
                client.send(Method::GET, &format!("blobs/{}", digest(hash)), None).await?;
            checked(body(response, Component::MAX_BYTES).await?, Some(hash))?
        }
    };
    if !bytes.starts_with(b"\0asm") {
        return Err(OciError::Layout);
    }
    store.put_as(hash, &bytes)?;
    Ok(Pulled { manifest: store.put(&manifest)?, bytes })
}

fn store(home: &Home) -> Result<Blobs, OciError> {
    Ok(Blobs::open(home.cache(STORE)?)?)
}

fn checked(bytes: Vec<u8>, hash: Option<Sha256>) -> Result<Vec<u8>, OciError> {
    if hash.is_none_or(|hash| Sha256::of(&bytes) == hash) {
        Ok(bytes)
    } else {
        Err(OciError::Digest)
    }
}
