//! The tables, and how a store of an earlier release gets them.

use std::borrow::Cow;
use std::path::Path;

use pollster::block_on;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, Connection, SqlSafeStr, SqliteConnection};

use crate::StoreError;

/// "SWSM", which marks an SQLite file as ours.
pub(crate) const APPLICATION_ID: u32 = 0x5357_534d;

/// Every table with a column `run`. A user may keep tables of their own in the same file.
pub(crate) const TABLES_OF_RUNS: [&str; 27] = [
    "blocks",
    "checkpoints",
    "devices",
    "encounters",
    "evaluations",
    "inputs",
    "keeping",
    "labels",
    "lineage",
    "logs",
    "marks",
    "messages",
    "metrics",
    "other_work",
    "points",
    "positions",
    "presence",
    "reads",
    "rounds",
    "scores",
    "served",
    "state_parts",
    "state_rows",
    "trials",
    "usage",
    "verdicts",
    "workers",
];

struct Step {
    name: &'static str,
    /// Once released it is never edited: sqlx refuses a store whose checksums differ.
    sql: &'static str,
    /// Whether a reader needs it. It may then change only the tables of [`preview`].
    is_for_readers: bool,
}

macro_rules! step {
    ($number:literal, $name:literal, is_for_readers: $is_for_readers:literal) => {
        Step {
            name: $name,
            sql: include_str!(concat!("../migrations/", $number, "_", $name, ".sql")),
            is_for_readers: $is_for_readers,
        }
    };
}

const STEPS: &[Step] = &[
    step!("0001", "runs", is_for_readers: false),
    step!("0002", "warnings", is_for_readers: true),
    step!("0003", "fingerprints", is_for_readers: true),
    step!("0004", "lineage_format", is_for_readers: true),
    step!("0005", "sharing", is_for_readers: false),
    step!("0006", "state_parts", is_for_readers: false),
    step!("0007", "questions", is_for_readers: true),
    step!("0008", "trials", is_for_readers: false),
    step!("0009", "verdicts", is_for_readers: false),
    step!("0010", "positions", is_for_readers: false),
    step!("0011", "computed", is_for_readers: true),
    step!("0012", "order", is_for_readers: false),
];

/// How many migrations the store lacks. One from a later release is refused.
pub(crate) fn missing(sql: &mut SqliteConnection, path: &Path) -> Result<usize, StoreError> {
    let applied: u32 = block_on(sqlx::query_scalar("PRAGMA user_version").fetch_one(sql))?;
    STEPS.len().checked_sub(applied as usize).ok_or_else(|| {
        StoreError::BadRequest(format!(
            "{}: a newer swarm-sim wrote this store; upgrade, or name another with --db",
            path.display()
        ))
    })
}

/// Applies the missing migrations, all or none.
pub(crate) fn migrate(sql: &mut SqliteConnection, path: &Path) -> Result<(), StoreError> {
    let migrations = STEPS.iter().zip(1..).map(|(step, version)| {
        let (name, sql) = (Cow::Borrowed(step.name), step.sql.into_sql_str());
        Migration::new(version, name, MigrationType::Simple, sql, false)
    });
    let mut sql = block_on(sql.begin_with("BEGIN IMMEDIATE"))?;
    block_on(Migrator::with_migrations(migrations.collect()).run(&mut *sql))
        .map_err(|error| StoreError::file(path, error))?;
    let marks =
        format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}", STEPS.len());
    execute(&mut sql, marks)?;
    Ok(block_on(sql.commit())?)
}

/// Shows this connection the store as it would be after the `missing` migrations, and writes nothing:
/// they act on temporary copies of the two small tables, which hide the real ones.
pub(crate) fn preview(sql: &mut SqliteConnection, missing: usize) -> Result<(), StoreError> {
    let copies = "PRAGMA temp_store = MEMORY; \
        CREATE TEMP TABLE runs AS SELECT * FROM main.runs; CREATE INDEX temp.runs_by_id ON runs (id); \
        CREATE TEMP TABLE inputs AS SELECT * FROM main.inputs; \
        CREATE INDEX temp.inputs_by_run ON inputs (run, input)";
    let steps = STEPS[STEPS.len() - missing..].iter().filter(|step| step.is_for_readers);
    let statements = [copies].into_iter().chain(steps.map(|step| step.sql));
    statements.into_iter().try_for_each(|statements| execute(sql, statements))
}

/// For statements that hold nothing of a user's.
pub(crate) fn execute(
    sql: &mut SqliteConnection,
    statements: impl Into<String>,
) -> Result<(), StoreError> {
    block_on(sqlx::raw_sql(AssertSqlSafe(statements.into())).execute(sql))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[test]
    fn no_table_is_forgotten_when_a_run_is_deleted_or_merged() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::create(&folder.path().join("a.db")).unwrap();
        let query = "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c \
            WHERE t.type = 'table' AND c.name = 'run' ORDER BY 1";
        let tables: Vec<String> =
            block_on(sqlx::query_scalar(query).fetch_all(store.sql())).unwrap();
        assert_eq!(tables, TABLES_OF_RUNS);
    }
}
