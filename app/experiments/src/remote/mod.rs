//! What a run and its workers agree on, beyond the protocol.

mod assignment;
mod token;

use std::path::Path;

pub use assignment::{Assignment, Bench};
pub use token::{TOKEN_VARIABLE, read_token};

use crate::Error;

/// A worker's port, unless it is told another.
pub const DEFAULT_PORT: u16 = 7070;

/// A file that `flag` names.
pub fn read_named(flag: &str, path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path)
        .map_err(|error| Error::bad_input(format!("{flag} {}: {error}", path.display())))
}

/// A certificate or a key. TLS would take any other file for an empty list, and fail much later.
pub fn read_pem(flag: &str, path: &Path, label: &str) -> Result<Vec<u8>, Error> {
    let bytes = read_named(flag, path)?;
    if !String::from_utf8_lossy(&bytes).contains(&format!("{label}-----")) {
        return Err(Error::bad_input(format!(
            "{flag} {}: it has no {}; give a file in PEM format",
            path.display(),
            label.to_lowercase()
        )));
    }
    Ok(bytes)
}
