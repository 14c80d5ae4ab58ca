//! A connection to a store.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use sqlx::SqliteConnection;

use crate::StoreError;
use crate::folders::Folders;
use crate::sharing::{self, Lease, ReadTarget, Sql, StoreFile};

/// A run's number in its store, from 1. No number is ever used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(pub i64);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for RunId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One connection to a store. Many processes can read a store at once, and those of one machine write it.
pub struct Store {
    pub(crate) connection: Sql,
    /// A reader has the first, and a writer the second.
    pub(crate) reading: Option<ReadTarget>,
    pub(crate) lease: Option<Lease>,
    pub(crate) folders: Folders,
    /// Dropped last.
    pub(crate) file: StoreFile,
}

impl Store {
    /// Opens the store at `path` for writing, and makes it and its folder if need be. Until it is
    /// dropped, other machines cannot write it.
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        let file = StoreFile::find(path, true)?;
        let (connection, lease) = sharing::write(&file)?;
        let folders = Folders::beside(&file.real);
        Ok(Self { connection, reading: None, lease: Some(lease), folders, file })
    }

    /// Opens a store that exists. It stays as it is until a method is called that changes a run.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let file = StoreFile::find(path, false)?;
        let (connection, reading) = sharing::read(&file)?;
        let folders = Folders::beside(&file.real);
        Ok(Self { connection, reading: Some(reading), lease: None, folders, file })
    }

    /// Where it is, as it was named.
    pub fn path(&self) -> &Path {
        &self.file.named
    }

    /// Whether an earlier release wrote it last, and so can still open it.
    pub fn is_of_earlier_release(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.is_of_earlier_release)
    }

    /// Comes before every change.
    pub(crate) fn make_writable(&mut self) -> Result<(), StoreError> {
        match &self.lease {
            Some(lease) => lease.check(&self.file),
            None => {
                let (connection, lease) = sharing::write(&self.file)?;
                (self.connection, self.reading, self.lease) = (connection, None, Some(lease));
                Ok(())
            }
        }
    }

    pub(crate) fn sql(&mut self) -> &mut SqliteConnection {
        self.connection.get()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            sharing::release(&self.file, &mut self.connection, lease);
        }
    }
}
