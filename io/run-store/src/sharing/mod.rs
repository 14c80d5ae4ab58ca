//! How processes, users and machines share a store.
//!
//! At rest it is one file with SQLite's rollback journal, which anyone can read without writing.
//! While it is written on a local disk it has a write-ahead log, so that readers never hold up a run.
//! That log needs memory that all share, so a network file system keeps the journal. Locks cannot be
//! trusted between machines, so only one machine writes at a time.

mod file;
mod lease;
mod reading;
mod writing;

pub(crate) use file::StoreFile;
pub(crate) use lease::{Lease, await_other_machines, is_written_elsewhere};
pub(crate) use reading::{ReadTarget, read};
pub(crate) use writing::{flush_wal, release, write};

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use pollster::block_on;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use crate::StoreError;
use crate::error::{SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_READONLY_ROLLBACK, WRITE_IN_PROGRESS};

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

/// The path is absolute, which keeps SQLite from reading `:memory:` or `file:…` as anything but a name.
fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(BUSY_TIMEOUT)
        .synchronous(SqliteSynchronous::Normal)
        .pragma("cache_size", "-32768")
        // The default of 4 MB would copy the log and wait for the disk after every large batch.
        .pragma("wal_autocheckpoint", "16384")
        .disable_statement_logging()
}

/// A connection whose drop waits until the file is closed.
pub(crate) struct Sql(Option<SqliteConnection>);

impl Sql {
    fn connect(options: &SqliteConnectOptions) -> Result<Self, sqlx::Error> {
        let mut sql = Self(Some(block_on(options.connect())?));
        block_on(sqlx::raw_sql("SELECT count(*) FROM sqlite_schema").execute(sql.get()))?;
        Ok(sql)
    }

    pub fn get(&mut self) -> &mut SqliteConnection {
        self.0.as_mut().expect("the connection is open")
    }

    pub fn close(&mut self) {
        if let Some(connection) = self.0.take() {
            // All is committed; a log that stays behind is read by the next connection.
            let _ = block_on(connection.close());
        }
    }
}

impl Drop for Sql {
    fn drop(&mut self) {
        self.close();
    }
}

pub(crate) fn unusable(path: &Path, problem: impl Display) -> StoreError {
    StoreError::BadRequest(format!("{}: {problem}; name another file with --db", path.display()))
}

fn refusal(path: &Path, error: &sqlx::Error) -> StoreError {
    let Some(cause) = error.as_database_error() else { return unusable(path, error) };
    match cause.code().as_deref() {
        Some(SQLITE_BUSY) => StoreError::file(
            path,
            "another program has kept it locked for two minutes; end that program's query",
        ),
        Some(SQLITE_CORRUPT) => StoreError::file(
            path,
            "the store is damaged. If it is a copy, copy it again with every file whose name begins \
             as its own does",
        ),
        Some(SQLITE_READONLY_ROLLBACK) => StoreError::file(path, WRITE_IN_PROGRESS),
        _ => unusable(path, cause.message()),
    }
}

fn has_code(error: &sqlx::Error, code: &str) -> bool {
    error.as_database_error().and_then(|cause| cause.code()).is_some_and(|found| found == code)
}
