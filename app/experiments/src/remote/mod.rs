//! What a run and its workers agree on, beyond the protocol.

mod assignment;
mod token;

use std::path::Path;

pub use assignment::{Assignment, WorkerBackends};
pub use token::{TOKEN_VARIABLE, read_token};

use crate::Error;

/// A worker's port, unless it is told another.
pub const DEFAULT_PORT: u16 = 7070;

/// A certificate or a key. TLS would take any other file for an empty list, and fail much later.
pub fn read_pem(flag: &str, path: &Path, label: &str) -> Result<Vec<u8>, Error> {
    let refuse = |problem| Error::bad_input(format!("{flag} {}: {problem}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    if !String::from_utf8_lossy(&bytes).contains(&format!("{label}-----")) {
        let label = label.to_lowercase();
        return Err(refuse(format!("it has no {label}; give a file in PEM format")));
    }
    Ok(bytes)
}
