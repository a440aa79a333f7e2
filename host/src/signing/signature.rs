//! Making a signature, and checking one against a list of signers.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::SystemTime,
};

use ssh_key::{HashAlg, SshSig};

use super::allowed::{self, Signer};
use crate::team::Source;

/// Keeps a signature that was made for one thing from passing for another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Lock,
    Run,
}

impl Purpose {
    fn namespace(self) -> &'static str {
        match self {
            Self::Lock => "cave-host",
            Self::Run => "cave-host-run",
        }
    }
}

/// By way of `ssh-keygen`, so that passphrases, agents and hardware keys all work, and no private key
/// enters this process.
pub fn sign(message: &[u8], key: &Path, purpose: Purpose) -> Result<Vec<u8>, String> {
    let attempt = || {
        let mut keygen = Command::new("ssh-keygen");
        keygen.args(["-q", "-Y", "sign", "-n", purpose.namespace(), "-f"]).arg(key);
        let mut child = keygen.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // If it has given up already, its exit code says so.
        let _ = child.stdin.take().map(|mut input| input.write_all(message));
        child.wait_with_output()
    };
    match attempt() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(_) => {
            Err(format!("ssh-keygen could not sign with {}, so nothing was written", key.display()))
        }
        Err(error) => Err(format!("cannot run ssh-keygen: {error}; install OpenSSH's client")),
    }
}

/// Those who may sign for one purpose now.
pub struct Signers {
    all: Vec<Signer>,
    purpose: Purpose,
}

pub enum Fault {
    Malformed,
    /// With the key's fingerprint.
    Unknown(String),
    Changed,
}

impl Signers {
    pub fn read_ambient(path: &Path, purpose: Purpose) -> Result<Self, String> {
        let text = Source::read_ambient(path).map_err(|error| error.to_string());
        let all =
            text.and_then(|it| allowed::read(&it.text, purpose.namespace(), SystemTime::now()));
        let all =
            all.map_err(|why| format!("cannot use the signers in {}: {why}", path.display()))?;
        Ok(Self { all, purpose })
    }

    /// Returns the name that the list gives to whoever signed.
    pub fn check(&self, message: &[u8], signature: &[u8]) -> Result<&str, Fault> {
        let lines = signature.trim_ascii().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let signature =
            SshSig::from_pem(Vec::from_iter(lines).join(&b'\n')).map_err(|_| Fault::Malformed)?;
        let key = signature.public_key();
        let signer = self.all.iter().find(|signer| signer.key.key_data() == key);
        let signer =
            signer.ok_or_else(|| Fault::Unknown(key.fingerprint(HashAlg::Sha256).to_string()))?;
        signer
            .key
            .verify(self.purpose.namespace(), message, &signature)
            .map_err(|_| Fault::Changed)?;
        Ok(&signer.name)
    }
}
