//! Copies the runs of one store into another.

use std::cmp::Ordering;
use std::fs;
use std::path::Path;

use pollster::block_on;
use serde::Serialize;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::checkpoints::{self, CheckpointStorage};
use crate::delete::delete_rows;
use crate::schema::{TABLES_OF_RUNS, execute};
use crate::sharing::{ReadTarget, flush_wal};
use crate::{Run, RunId, Store, StoreError, folders};

/// What became of one of a source's runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Merged {
    /// Its id in the source.
    pub source_run: RunId,
    /// Its id in the target.
    pub run: RunId,
    /// Its name.
    pub name: String,
    /// What was done.
    pub action: MergeAction,
    /// Its checkpoints that the source has lost. A run can do without them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_checkpoints: Vec<u32>,
    /// The files of its inputs from memory that the source has lost. It cannot be resumed without them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_inputs: Vec<String>,
}

/// What a merge did about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeAction {
    /// It was new to the target.
    Added,
    /// The target had it from when it was less far on, or without its checkpoints.
    Updated,
    /// The target had it already.
    Skipped,
}

impl Store {
    /// Copies the runs of `source`, each whole or not at all, and leaves that as it is.
    pub fn merge(&mut self, source: &Path) -> Result<Vec<Merged>, StoreError> {
        self.make_writable()?;
        let name = self.path().display().to_string();
        self.merge_from(Self::open(source)?).map_err(|error| match error {
            StoreError::Failed(cause) => StoreError::Failed(format!(
                "cannot merge {} into {name}: {cause}",
                source.display()
            )),
            other => other,
        })
    }

    fn merge_from(&mut self, mut source: Self) -> Result<Vec<Merged>, StoreError> {
        let upgraded = (source.is_of_earlier_release())
            .then(|| ReadTarget::migrated(&mut source.connection, self.folders.path()))
            .transpose()?;
        let reading = upgraded.as_ref().or(source.reading.as_ref()).expect("it was opened to read");
        block_on(sqlx::query("ATTACH ? AS source").bind(reading.uri()?).execute(self.sql()))?;
        let merged = source.runs().and_then(|runs| {
            runs.iter().map(|run| self.merge_run(&mut source, run)).collect::<Result<_, _>>()
        });
        execute(self.sql(), "DETACH source")?;
        flush_wal(self.sql(), true)?;
        merged
    }

    fn merge_run(&mut self, source: &mut Self, run: &Run) -> Result<Merged, StoreError> {
        let (kept_inputs, inputs) = (self.kept_inputs(), source.provenance(run)?.inputs);
        // Also for a run that is skipped, which may first have come from a copy without them.
        let missing_inputs = kept_inputs.adopt(&inputs)?;
        let merged = |id, action, missing_checkpoints| Merged {
            source_run: run.id,
            run: id,
            name: run.name.clone(),
            action,
            missing_checkpoints,
            missing_inputs: missing_inputs.clone(),
        };
        let earlier = match find_copy(self.sql(), run.id)? {
            Some((id, Ordering::Greater)) => Some(self.run_by_id(id)?),
            Some((id, Ordering::Equal)) if self.has_fewer_checkpoints(id, source, run)? => {
                Some(self.run_by_id(id)?)
            }
            Some((id, _)) => return Ok(merged(id, MergeAction::Skipped, Vec::new())),
            None => None,
        };
        let _lock = earlier.as_ref().map(|run| self.claim(run, "merge into")).transpose()?;
        let id = earlier.as_ref().map_or_else(|| self.reserve_id(), |run| Ok(run.id))?;
        // A folder of its own, so that deleting either run leaves the other's checkpoints in a bucket.
        let query = sqlx::query_scalar("SELECT lower(hex(randomblob(4)))");
        let tag: String = block_on(query.fetch_one(self.sql()))?;
        let copy = Run { id, folder: self.folders.of_run(id, &tag), ..run.clone() };
        drop(folders::lock(&copy.folder)?);
        let storage = source.storage(&Run { id: run.id, ..copy.clone() })?;
        let storage = storage.map_err(|error| StoreError::file(&copy.folder, error))?;
        let old_storage = earlier.as_ref().map(|run| self.storage(run)).transpose()?;

        let copied = source.copy_checkpoints(run, &storage).and_then(|(kept, missing)| {
            self.make_writable()?;
            let mut sql = block_on(self.sql().begin_with("BEGIN IMMEDIATE"))?;
            let found = find_copy(&mut sql, run.id)?.map(|found| found.0);
            if found != earlier.as_ref().map(|run| run.id) {
                return Err(StoreError::Failed(format!(
                    "another process has merged run {} meanwhile; merge again",
                    run.id
                )));
            }
            kept_inputs.adopt(&inputs)?;
            delete_rows(&mut sql, id)?;
            copy_rows(&mut sql, run.id, id, &tag, &kept)?;
            block_on(sql.commit())?;
            Ok(missing)
        });
        let unused = match (&copied, earlier.as_ref().zip(old_storage)) {
            (Err(_), _) => Some((&copy, Ok(storage))),
            (Ok(_), replaced) => replaced,
        };
        if let Some((run, storage)) = unused {
            // No row names these files, so any that stay behind only take room.
            let _ = storage.and_then(|storage| storage.keep_only(&[]));
            let _ = fs::remove_dir_all(&run.folder);
        }
        let action = if earlier.is_some() { MergeAction::Updated } else { MergeAction::Added };
        Ok(merged(id, action, copied?))
    }

    /// As when it was first merged from a copy without them.
    fn has_fewer_checkpoints(
        &mut self,
        id: RunId,
        source: &mut Self,
        run: &Run,
    ) -> Result<bool, StoreError> {
        let query = "SELECT (SELECT count(*) FROM main.checkpoints WHERE run = ?), \
            (SELECT count(*) FROM source.checkpoints WHERE run = ?)";
        let query = sqlx::query_as(query).bind(id.0).bind(run.id.0);
        let (ours, theirs): (u32, u32) = block_on(query.fetch_one(self.sql()))?;
        if ours >= theirs {
            return Ok(false);
        }
        let files = source.storage(run)?.and_then(|storage| storage.list()).unwrap_or_default();
        Ok(files.iter().filter(|file| file.extension() == Some("values")).count() > ours as usize)
    }

    /// An id that no other process will give to a run.
    fn reserve_id(&mut self) -> Result<RunId, StoreError> {
        let statements = "INSERT INTO main.sqlite_sequence SELECT 'runs', 0 \
                WHERE NOT EXISTS (SELECT 1 FROM main.sqlite_sequence WHERE name = 'runs'); \
            UPDATE main.sqlite_sequence SET seq = seq + 1 WHERE name = 'runs' RETURNING seq";
        let ids: Vec<i64> = block_on(sqlx::query_scalar(statements).fetch_all(self.sql()))?;
        Ok(RunId(ids[0]))
    }

    /// The numbers of those that were copied, and of those that are gone.
    fn copy_checkpoints(
        &mut self,
        run: &Run,
        to: &CheckpointStorage,
    ) -> Result<(Vec<u32>, Vec<u32>), StoreError> {
        let numbers: Vec<u32> =
            self.stored_checkpoints(run.id)?.iter().map(|kept| kept.number).collect();
        let is_gone = |error: &std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
        let from = match self.storage(run)? {
            Err(error) if is_gone(&error) => return Ok((Vec::new(), numbers)),
            from => from.map_err(|error| StoreError::file(&run.folder, error))?,
        };
        let (mut kept, mut missing) = (Vec::new(), Vec::new());
        for number in numbers {
            match checkpoints::copy(&from, to, number) {
                Ok(()) => kept.push(number),
                Err(error) if is_gone(&error) => missing.push(number),
                Err(error) => return Err(StoreError::Failed(from.describe_error(number, error))),
            }
        }
        Ok((kept, missing))
    }
}

/// The target's copy of a run of the source, and how far the source's is beside it.
fn find_copy(
    sql: &mut SqliteConnection,
    run: RunId,
) -> Result<Option<(RunId, Ordering)>, StoreError> {
    let query = "SELECT ours.id, ours.status = 'finished', ours.time_ns, ours.train_steps, \
            theirs.status = 'finished', theirs.time_ns, theirs.train_steps \
        FROM source.runs AS theirs JOIN source.keeping AS their_keeping ON their_keeping.run = theirs.id \
        JOIN main.runs AS ours USING (started_at, scenario) \
        JOIN main.keeping AS our_keeping ON our_keeping.run = ours.id \
        WHERE theirs.id = ? AND ifnull(our_keeping.first_folder, ours.folder) \
            = ifnull(their_keeping.first_folder, theirs.folder)";
    let found: Option<(i64, bool, i64, i64, bool, i64, i64)> =
        block_on(sqlx::query_as(query).bind(run.0).fetch_optional(sql))?;
    Ok(found.map(|it| (RunId(it.0), (it.4, it.5, it.6).cmp(&(it.1, it.2, it.3)))))
}

fn copy_rows(
    sql: &mut SqliteConnection,
    from: RunId,
    to: RunId,
    tag: &str,
    checkpoints: &[u32],
) -> Result<(), StoreError> {
    for (table, key) in [("runs", "id")].into_iter().chain(TABLES_OF_RUNS.map(|it| (it, "run"))) {
        // Generated columns are not listed. A user may have added one to either store.
        let query = "SELECT group_concat(printf('\"%w\"', name)) FROM pragma_table_info(?1, 'main') \
            WHERE name <> ?2 AND name IN (SELECT name FROM pragma_table_info(?1, 'source'))";
        let query = sqlx::query_scalar(query).bind(table).bind(key);
        let columns: String = block_on(query.fetch_one(&mut *sql))?;
        let statement = format!(
            "INSERT INTO main.{table} ({key}, {columns}) \
             SELECT ?, {columns} FROM source.{table} WHERE {key} = ?"
        );
        let query = sqlx::query(AssertSqlSafe(statement)).bind(to.0).bind(from.0);
        block_on(query.execute(&mut *sql))?;
    }
    for statement in [
        "UPDATE main.keeping SET first_folder = ifnull(first_folder, \
            (SELECT folder FROM main.runs WHERE id = ?1)) WHERE run = ?1",
        "UPDATE main.runs SET folder = ?2, status = iif(status = 'running', 'interrupted', status) \
            WHERE id = ?1",
        "DELETE FROM main.checkpoints \
            WHERE run = ?1 AND checkpoint NOT IN (SELECT value FROM json_each(?3))",
    ] {
        let query = sqlx::query(statement).bind(to.0).bind(tag);
        block_on(query.bind(serde_json::json!(checkpoints).to_string()).execute(&mut *sql))?;
    }
    // A parent comes before its what-ifs, and so has been copied if the source still has it.
    let query = sqlx::query_scalar("SELECT parent FROM source.runs WHERE id = ?").bind(from.0);
    let parent: Option<i64> = block_on(query.fetch_one(&mut *sql))?;
    let copy = parent.map(|id| find_copy(sql, RunId(id))).transpose()?.flatten();
    let query = sqlx::query("UPDATE main.runs SET parent = ? WHERE id = ?");
    block_on(query.bind(copy.map(|(id, _)| id.0)).bind(to.0).execute(&mut *sql))?;
    Ok(())
}
