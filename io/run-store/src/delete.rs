//! Removes a run.

use pollster::block_on;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::schema::TABLES_OF_RUNS;
use crate::{Run, RunId, Store, StoreError, kept_inputs};

impl Store {
    /// Removes a run's rows, its checkpoints, and the inputs that were kept for it alone. Its id is
    /// never used again.
    pub fn delete(&mut self, run: &Run) -> Result<(), StoreError> {
        // On a full disk, not even a lease can be written until the checkpoints have made room.
        if let Err(StoreError::Failed(_)) = self.make_writable()
            && !self.is_still_running(run)?
        {
            self.remove_checkpoints(run)?;
        }
        let lock = self.claim(run, "delete")?;
        // The checkpoints go first: a run can do without them, and only its rows say where they are.
        self.remove_checkpoints(run)?;
        let inputs = self.kept_inputs().of_run(self.sql(), run.id)?;
        let mut sql = block_on(self.sql().begin_with("BEGIN IMMEDIATE"))?;
        delete_rows(&mut sql, run.id)?;
        block_on(sql.commit())?;
        drop(lock);
        std::fs::remove_dir_all(&run.folder)
            .map_err(|error| StoreError::file(&run.folder, error))?;
        for path in inputs {
            // No run can be added between the question and the removal.
            let mut sql = block_on(self.sql().begin_with("BEGIN IMMEDIATE"))?;
            kept_inputs::free(&path, || kept_inputs::is_named(&mut sql, &path))?;
            block_on(sql.commit())?;
        }
        Ok(())
    }

    fn remove_checkpoints(&mut self, run: &Run) -> Result<(), StoreError> {
        self.storage(run)?.and_then(|storage| storage.keep_only(&[])).map_err(|error| {
            StoreError::Failed(format!(
                "the checkpoints of run {} cannot be removed: {error}",
                run.id
            ))
        })
    }
}

pub(crate) fn delete_rows(sql: &mut SqliteConnection, run: RunId) -> Result<(), StoreError> {
    for (table, key) in TABLES_OF_RUNS.map(|it| (it, "run")).into_iter().chain([("runs", "id")]) {
        let statement = AssertSqlSafe(format!("DELETE FROM main.{table} WHERE {key} = ?"));
        block_on(sqlx::query(statement).bind(run.0).execute(&mut *sql))?;
    }
    Ok(())
}
