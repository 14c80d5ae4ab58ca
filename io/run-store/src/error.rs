//! What can go wrong with a store.

use std::fmt::Display;
use std::path::Path;

use sim_core::RunError;

/// A problem with a store, or with what was asked of it. The text includes the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The user named a file that is no store, or a run, device or moment that is not in it.
    #[error("{0}")]
    BadRequest(String),
    /// Reading or writing failed.
    #[error("{0}")]
    Failed(String),
    /// Another host is writing the store.
    #[error("{0}")]
    OtherHost(String),
    /// A resumed run did not do again what it had done.
    #[error("{0}")]
    Diverged(String),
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
        Self::Failed(format!("the run store cannot be used: {cause}"))
    }
}

impl From<StoreError> for RunError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Diverged(how) => Self::Diverged(how),
            other => Self::Store(other.to_string()),
        }
    }
}
