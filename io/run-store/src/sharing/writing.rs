//! Opens a store for writing, and returns it to a single file afterwards.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use pollster::block_on;
use sqlx::SqliteConnection;

use super::{BUSY_TIMEOUT, Lease, Sql, StoreFile, has_code, options, refusal, unusable};
use crate::error::SQLITE_BUSY;
use crate::folders::{Folders, is_locked};
use crate::schema::{self, execute};
use crate::{RunId, StoreError};

/// How often, and with what pauses, a writer tries what a reader's query can hold up.
const TRIES: u32 = 25;
pub(super) const PAUSE: Duration = Duration::from_millis(20);
const SILENT_WAIT: Duration = Duration::from_secs(2);

pub(crate) fn write(file: &StoreFile) -> Result<(Sql, Lease), StoreError> {
    let (_lock, mut sql, mut lease) = connect(file)?;
    let missing = schema::missing(sql.get(), &file.named)?;
    if !file.uses_wal()? && lease.is_only_one(file) {
        await_readers(sql.get(), file)?;
    }
    if missing > 0 {
        // The release that writes such a run knows neither leases nor the new tables.
        if let Some((run, _)) = running(sql.get(), file).into_iter().find(|run| run.1) {
            return Err(StoreError::Failed(format!(
                "{}: an earlier swarm-sim is still writing run {run}; wait for it, or name another \
                 store with --db",
                file.named.display()
            )));
        }
        schema::migrate(sql.get(), &file.named)?;
        let query =
            "SELECT group_concat(id, ', ') FROM runs WHERE status IN ('running', 'interrupted')";
        let unfinished: Option<String> = block_on(sqlx::query_scalar(query).fetch_one(sql.get()))?;
        if let Some(runs) = unfinished {
            tracing::warn!(
                "{} is now upgraded. Its interrupted runs ({runs}) can be read, but no longer resumed \
                 by the release that began them",
                file.named.display()
            );
        }
    }
    let home = file.real.to_string_lossy();
    let query = sqlx::query_scalar("SELECT path FROM home");
    if block_on(query.fetch_optional(sql.get()))? != Some(home.to_string()) {
        let query = sqlx::query("REPLACE INTO home (rowid, path) VALUES (1, ?)").bind(home);
        block_on(query.execute(sql.get()))?;
    }
    if lease.replaces_dead_writer {
        // Another machine cannot tell a dead run from a living one by its lock.
        for (run, _) in running(sql.get(), file).into_iter().filter(|run| !run.1) {
            let statement =
                "UPDATE runs SET status = 'interrupted' WHERE id = ? AND status = 'running'";
            block_on(sqlx::query(statement).bind(run.0).execute(sql.get()))?;
        }
    }
    let mode = if file.is_on_local_disk() { "WAL" } else { "DELETE" };
    // The read makes the log and its index.
    let statements = format!("PRAGMA journal_mode = {mode}; SELECT count(*) FROM home");
    block_on(sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).execute(sql.get()))
        .map_err(|error| refusal(&file.named, &error))?;
    lease.note_index(file)?;
    Ok((sql, lease))
}

/// The file is the lock under which one process at a time opens or closes the store.
fn connect(file: &StoreFile) -> Result<(File, Sql, Lease), StoreError> {
    check_writable(file)?;
    let lock = Folders::beside(&file.real).lock_all()?;
    let lease = Lease::take(file)?;
    if lease.is_only_one(file) {
        clear_readers_files(file)?;
    }
    let sql = Sql::connect(&options(&file.real)).map_err(|error| refusal(&file.named, &error))?;
    Ok((lock, sql, lease))
}

fn check_writable(file: &StoreFile) -> Result<(), StoreError> {
    if file.is_stray_link {
        return Err(StoreError::BadRequest(format!(
            "{}: this is a hard link to a store that has moved; write it by the name beside which its \
             .checkpoints folder lies",
            file.named.display()
        )));
    }
    // SQLite would fall back on reading, and leave its files behind.
    for path in [&*file.real].into_iter().chain(file.real.parent()) {
        may_write(path).map_err(|error| {
            unusable(&file.named, format!("{} cannot be written: {error}", path.display()))
        })?;
    }
    Ok(())
}

/// Asks without opening the file, since closing it would drop SQLite's locks.
fn may_write(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
    #[cfg(not(unix))]
    path.metadata().map(drop)
}

/// Another user's `sqlite3` leaves an empty log and its index beside a store whose run was killed.
fn clear_readers_files(file: &StoreFile) -> Result<(), StoreError> {
    for (ending, may_hold_rows) in [("-wal", true), ("-shm", false)] {
        let path = file.companion(ending);
        let Ok(found) = path.metadata() else { continue };
        let is_kept = may_hold_rows && found.len() > 0;
        if may_write(&path).is_err() && (is_kept || fs::remove_file(&path).is_err()) {
            let remedy = if is_kept { "make it writable" } else { "have its owner remove it" };
            return Err(StoreError::BadRequest(format!(
                "{}: the store cannot be written without this file; {remedy}",
                path.display()
            )));
        }
    }
    Ok(())
}

/// Waits for the queries that are open. SQLite's own waiting would keep out all new readers meanwhile.
fn await_readers(sql: &mut SqliteConnection, file: &StoreFile) -> Result<(), StoreError> {
    let (began, mut has_told) = (Instant::now(), false);
    let attempt = "PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE; ROLLBACK";
    while let Err(error) = block_on(sqlx::raw_sql(attempt).execute(&mut *sql)) {
        if !has_code(&error, SQLITE_BUSY) || began.elapsed() > BUSY_TIMEOUT {
            return Err(refusal(&file.named, &error));
        }
        if began.elapsed() > SILENT_WAIT && !std::mem::replace(&mut has_told, true) {
            tracing::info!("note: waiting for another program's query on {}", file.named.display());
        }
        thread::sleep(PAUSE);
    }
    execute(sql, format!("PRAGMA busy_timeout = {}", BUSY_TIMEOUT.as_millis()))
}

/// The runs whose rows say that they are running, and whether a process of this machine is at each.
fn running(sql: &mut SqliteConnection, file: &StoreFile) -> Vec<(RunId, bool)> {
    let query = sqlx::query_as("SELECT id, folder FROM runs WHERE status = 'running'");
    // A new store has no such table.
    let rows: Vec<(i64, String)> = block_on(query.fetch_all(sql)).unwrap_or_default();
    let folders = Folders::beside(&file.real);
    let look = |(id, tag): (_, String)| (RunId(id), is_locked(&folders.of_run(RunId(id), &tag)));
    rows.into_iter().map(look).collect()
}

/// Lets SQLite finish or undo the transactions of a killed writer.
pub(super) fn recover(file: &StoreFile) -> Result<(), StoreError> {
    let (lock, mut sql, lease) = connect(file)?;
    drop(lock);
    release(file, &mut sql, lease);
    Ok(())
}

/// Copies the write-ahead log, if there is one, into the file, so that the file alone holds all.
/// Returns whether it could: a reader that began before the last commit holds it up.
pub(crate) fn flush_wal(sql: &mut SqliteConnection, is_urgent: bool) -> Result<bool, StoreError> {
    for _ in 0..if is_urgent { TRIES } else { 1 } {
        let query = sqlx::query_as("PRAGMA main.wal_checkpoint(PASSIVE)");
        let (is_busy, pages, copied): (bool, i64, i64) = block_on(query.fetch_one(&mut *sql))?;
        if !is_busy && pages == copied {
            return Ok(true);
        }
        thread::sleep(PAUSE * u32::from(is_urgent));
    }
    Ok(false)
}

/// Closes a writer. The last one takes the log away. Whatever fails here, all is committed.
pub(crate) fn release(file: &StoreFile, sql: &mut Sql, lease: Lease) {
    let folders = Folders::beside(&file.real);
    if file.has_moved() {
        // The log may have stayed behind, and SQLite's own close would leave it unread.
        let _ = flush_wal(sql.get(), true);
    }
    let _lock = folders.writers().exists().then(|| folders.lock_all());
    if lease.check(file).is_ok() && lease.is_only_one(file) {
        for _ in 0..TRIES {
            if execute(sql.get(), "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE").is_ok() {
                break;
            }
            thread::sleep(PAUSE);
        }
    }
    sql.close();
    drop(lease);
}
