//! What can go wrong with a store.

use std::fmt::Display;
use std::path::Path;

use sim_core::RunError;

pub(crate) const SQLITE_BUSY: &str = "5";
pub(crate) const SQLITE_CORRUPT: &str = "11";
const SQLITE_FULL: &str = "13";
/// A connection that may not write has found half a transaction.
pub(crate) const SQLITE_READONLY_ROLLBACK: &str = "776";

pub(crate) const MAKE_ROOM: &str = "make some room on its disk, which deleting a run needs too, \
    or move the runs to another with `swarm-sim merge`";
pub(crate) const WRITE_IN_PROGRESS: &str = "another machine is writing the store, and this file system \
    shares no locks between machines; try again, or read it there";

/// A problem with a store, or with what was asked of it. The text includes the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The user named a file that is no store, or a run, device or moment that is not in it.
    #[error("{0}")]
    BadRequest(String),
    /// Reading or writing failed.
    #[error("{0}")]
    Failed(String),
    /// Another machine is writing the store.
    #[error("{0}")]
    OtherMachine(String),
    /// A resumed run did not do again what it had done.
    #[error("{0}")]
    ReplayDiffers(String),
}

impl StoreError {
    pub(crate) fn file(path: &Path, error: impl Display) -> Self {
        Self::Failed(format!("{}: {error}", path.display()))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let cause =
            error.as_database_error().map_or_else(|| error.to_string(), |e| e.message().to_owned());
        let remedy = match error.as_database_error().and_then(|error| error.code()).as_deref() {
            Some(SQLITE_FULL) => format!("; {MAKE_ROOM}"),
            Some(SQLITE_READONLY_ROLLBACK) => return Self::Failed(WRITE_IN_PROGRESS.to_owned()),
            _ => String::new(),
        };
        Self::Failed(format!("the run store cannot be used: {cause}{remedy}"))
    }
}

impl From<StoreError> for RunError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::ReplayDiffers(how) => Self::ReplayDiffers(how),
            other => Self::Store(other.to_string()),
        }
    }
}
