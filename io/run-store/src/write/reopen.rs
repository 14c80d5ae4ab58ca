//! Takes over an interrupted run.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use device_api::{Metric, Time};
use jobs::JobId;
use pollster::block_on;
use sim_core::{Extent, LatestSaved, Resumption, WorkerLoad};
use sqlx::Connection;

use super::RunWriter;
use super::batch_writer::BatchWriter;
use super::checkpoint_set::CheckpointSet;
use super::insert::json_list;
use super::replay::Replay;
use super::state_parts::StateParts;
use super::states::LastStates;
use crate::checkpoints::{CheckpointStorage, Pinned, Reader, StoredCheckpoint, Thinning};
use crate::folders::{is_locked, try_lock};
use crate::sharing::await_other_machines;
use crate::{Run, RunId, Status, Store, StoreError, packed_jobs};

/// A run that this process now drives.
pub struct Reopened {
    /// Takes all the run's records from time zero, and stores those that are new.
    pub writer: RunWriter,
    /// Its last sound checkpoint; without one it is computed from the start.
    pub resumption: Option<Resumption>,
    /// What was wrong with each later checkpoint.
    pub set_aside: Vec<String>,
}

impl Store {
    /// Keeps every other process from the run until the file is dropped.
    pub(crate) fn claim(&mut self, run: &Run, verb: &str) -> Result<File, StoreError> {
        self.make_writable()?;
        try_lock(&run.folder)?.ok_or_else(|| {
            StoreError::BadRequest(format!(
                "run {} is still running in another process; stop that before you {verb} it",
                run.id
            ))
        })
    }

    /// Whether a process of this machine is at a run. It waits to see whether another machine lives.
    pub fn is_still_running(&self, run: &Run) -> Result<bool, StoreError> {
        if run.status == Status::Running {
            await_other_machines(&self.file)?;
        }
        Ok(is_locked(&run.folder))
    }

    /// Makes an unfinished run a running one again, and hands this connection to its writer.
    pub fn reopen(
        mut self,
        run: &Run,
        extent: Extent,
        started: Instant,
        latest: LatestSaved,
    ) -> Result<Reopened, StoreError> {
        let lock = self.claim(run, "resume")?;
        let run = self.run_by_id(run.id)?;
        if run.status == Status::Finished {
            return Err(StoreError::BadRequest(format!("run {} has just finished", run.id)));
        }
        if run.lineage_format != packed_jobs::FORMAT {
            return Err(StoreError::BadRequest(format!(
                "run {} cannot be resumed: another release packed its lineage; run its scenario anew",
                run.id
            )));
        }
        let out_of_reach = |error| {
            StoreError::Failed(format!(
                "the checkpoints of run {} cannot be reached: {error}",
                run.id
            ))
        };
        let storage = self.storage(&run)?.map_err(out_of_reach)?;
        storage.probe().map_err(out_of_reach)?;
        let mut kept = self.stored_checkpoints(run.id)?;
        let set_aside = set_damaged_aside(&storage, &mut kept)?;
        let (attempt, budget_bytes) =
            self.take_over(run.id, kept.last().map(|last| last.number))?;
        let numbers: Vec<_> = kept.iter().map(|each| each.number).collect();
        storage.keep_only(&numbers).map_err(out_of_reach)?;

        let reads = self.reads(&run)?.into_iter();
        let query = "SELECT non_finite_job, (SELECT min(time_ns) \
                FROM evaluations JOIN scores USING (run, evaluation) \
                WHERE run = ?1 AND (score IS NULL OR abs(score) > 1e308) \
                    AND metric IN (SELECT value FROM json_each(?2))) \
            FROM keeping WHERE run = ?1";
        let (job, time_nanos): (Option<u64>, Option<u64>) = block_on(
            sqlx::query_as(query)
                .bind(run.id.0)
                .bind(json_list(&Metric::ALL))
                .fetch_one(self.sql()),
        )?;
        let resumption = kept.last().map(|last| {
            latest.offer(Box::new(Pinned::new(&storage, last)));
            Resumption {
                checkpoint: last.number,
                saved: Box::new(Pinned::new(&storage, last)),
                reads,
                non_finite_job: job.map(JobId),
                non_finite_score_time: time_nanos.map(Time::from_nanos),
                parent: None,
            }
        });
        let batch_writer = BatchWriter {
            replay: Replay::of(self.sql(), run.id)?,
            earlier_workers: self.workers(run.id)?,
            store: self,
            run: run.id,
            attempt,
            lock,
            extent,
            started,
            earlier_seconds: run.wall_seconds,
            checkpoint_set: CheckpointSet::new(storage, Thinning { budget_bytes, kept }, latest),
            last_states: (!run.has_history).then(LastStates::default),
            state_parts: StateParts::default(),
            has_unflushed_wal: false,
            writing: Duration::ZERO,
        };
        Ok(Reopened { writer: RunWriter::start(batch_writer)?, resumption, set_aside })
    }

    /// Who has computed how much of a run, by name.
    pub fn workers(&mut self, run: RunId) -> Result<Vec<WorkerLoad>, StoreError> {
        let query = "SELECT name, threads, connected, jobs, busy_seconds, bytes_in, bytes_out \
            FROM workers WHERE run = ? ORDER BY name";
        let rows = block_on(sqlx::query_as(query).bind(run.0).fetch_all(self.sql()))?;
        let load = |(name, threads, is_connected, jobs, busy_seconds, bytes_in, bytes_out)| {
            let threads = u32::try_into(threads).unwrap_or_default();
            WorkerLoad { name, threads, is_connected, jobs, busy_seconds, bytes_in, bytes_out }
        };
        Ok(rows.into_iter().map(load).collect())
    }

    /// The checkpoints that the run has rows for, oldest first.
    pub(crate) fn stored_checkpoints(
        &mut self,
        run: RunId,
    ) -> Result<Vec<StoredCheckpoint>, StoreError> {
        let query =
            "SELECT checkpoint, jobs, bytes FROM checkpoints WHERE run = ? ORDER BY checkpoint";
        let rows = block_on(sqlx::query_as(query).bind(run.0).fetch_all(self.sql()))?;
        let kept =
            |(number, jobs, bytes)| StoredCheckpoint { number, jobs, bytes, pins: Arc::default() };
        Ok(rows.into_iter().map(kept).collect())
    }

    /// Forgets the checkpoints after `last`. Returns the new attempt's number, and the disk budget.
    fn take_over(&mut self, run: RunId, last: Option<u32>) -> Result<(u32, u64), StoreError> {
        let mut sql = block_on(self.sql().begin_with("BEGIN IMMEDIATE"))?;
        let query =
            sqlx::query("DELETE FROM checkpoints WHERE run = ? AND checkpoint > ifnull(?, -1)");
        block_on(query.bind(run.0).bind(last).execute(&mut *sql))?;
        for statement in [
            "UPDATE runs SET status = 'running', error = NULL WHERE id = ?",
            "UPDATE workers SET connected = 0 WHERE run = ?",
        ] {
            block_on(sqlx::query(statement).bind(run.0).execute(&mut *sql))?;
        }
        let statement = "UPDATE keeping SET attempt = attempt + 1 WHERE run = ? RETURNING attempt, checkpoint_budget_bytes";
        let facts = block_on(sqlx::query_as(statement).bind(run.0).fetch_one(&mut *sql))?;
        block_on(sql.commit())?;
        Ok(facts)
    }
}

/// Drops checkpoints from the end until the last one reads whole.
fn set_damaged_aside(
    storage: &CheckpointStorage,
    kept: &mut Vec<StoredCheckpoint>,
) -> Result<Vec<String>, StoreError> {
    use std::io::ErrorKind::{InvalidData, NotFound};

    let mut problems = Vec::new();
    while let Some(&StoredCheckpoint { number, .. }) = kept.last()
        && let Err(error) = Reader::open(storage, number).and_then(|mut reader| reader.verify())
    {
        // A checkpoint that is only out of reach must not be given up.
        if ![InvalidData, NotFound].contains(&error.kind()) {
            return Err(StoreError::Failed(storage.describe_error(number, error)));
        }
        problems.push(storage.describe_error(number, error));
        kept.pop();
    }
    Ok(problems)
}
