//! Opens a store for writing, and puts it to rest afterwards.

use std::fs::File;
use std::thread;
use std::time::Duration;

use pollster::block_on;
use sqlx::SqliteConnection;

use super::{Lease, Sql, StoreFile, options, refusal, unusable};
use crate::folders::{Folders, is_locked};
use crate::schema::{self, execute};
use crate::{RunId, StoreError};

/// How often, and with what pauses, a writer tries what a reader's query can hold up.
const TRIES: u32 = 25;
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) fn write(file: &StoreFile) -> Result<(Sql, Lease), StoreError> {
    let (_turn, mut sql, mut lease) = connect(file)?;
    let missing = schema::missing(sql.get(), &file.named)?;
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
    }
    let home = file.real.to_string_lossy();
    let query = sqlx::query_scalar("SELECT path FROM home");
    if block_on(query.fetch_optional(sql.get()))? != Some(home.to_string()) {
        let query = sqlx::query("REPLACE INTO home (rowid, path) VALUES (1, ?)").bind(home);
        block_on(query.execute(sql.get()))?;
    }
    if lease.follows_a_death {
        // Another host cannot tell a dead run from a living one by its lock.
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

/// The first is this host's turn to open or close the store.
fn connect(file: &StoreFile) -> Result<(File, Sql, Lease), StoreError> {
    // SQLite would fall back on reading, and leave its files behind.
    #[cfg(unix)]
    for path in [&*file.real].into_iter().chain(file.real.parent()) {
        rustix::fs::access(path, rustix::fs::Access::WRITE_OK).map_err(|error| {
            unusable(&file.named, format!("{} cannot be written: {error}", path.display()))
        })?;
    }
    let turn = Folders::beside(&file.real).lock_all()?;
    let lease = Lease::take(file)?;
    let sql = Sql::connect(&options(&file.real)).map_err(|error| refusal(&file.named, &error))?;
    Ok((turn, sql, lease))
}

/// The runs whose rows say that they are running, and whether a process of this host is at each.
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
    let (turn, mut sql, lease) = connect(file)?;
    drop(turn);
    release(file, &mut sql, lease);
    Ok(())
}

/// Copies the write-ahead log, if there is one, into the file, so that the file alone holds all.
/// Returns whether it could: a reader that began before the last commit holds it up.
pub(crate) fn fold_log(sql: &mut SqliteConnection, is_urgent: bool) -> Result<bool, StoreError> {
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
    let _turn = folders.writers().exists().then(|| folders.lock_all());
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
