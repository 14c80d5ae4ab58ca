//! Writes each batch of records in one transaction, so that a run can die between any two.

use std::fs::File;
use std::time::{Duration, Instant};

use device_api::{DeviceId, Warning, WarningKind};
use jobs::JobId;
use pollster::block_on;
use sim_core::{Extent, Record, RunError, Telemetry, WorkerLoad, describe_divergence};
use sqlx::{Connection, Sqlite, Transaction};

use super::Ending;
use super::checkpoint_set::CheckpointSet;
use super::history::History;
use super::insert::{RunRows, all, json_list};
use super::load::write_load;
use super::replay::Replay;
use super::report::write_report;
use super::rows::{write_evaluations, write_events, write_history, write_progress};
use super::state_parts::{CutStates, StateParts};
use super::states::LastStates;
use crate::sharing::flush_wal;
use crate::{RunId, Store, StoreError, packed_jobs};

pub(super) struct BatchWriter {
    pub store: Store,
    pub run: RunId,
    /// One more than the number of times that the run was resumed.
    pub attempt: u32,
    /// Shows other processes that the run is alive.
    pub lock: File,
    pub extent: Extent,
    pub started: Instant,
    /// The wall time and the workers' totals of earlier attempts.
    pub earlier_seconds: f64,
    pub earlier_workers: Vec<WorkerLoad>,
    pub replay: Replay,
    pub checkpoint_set: CheckpointSet,
    /// `Some` if the run keeps no history.
    pub last_states: Option<LastStates>,
    pub state_parts: StateParts,
    /// Whether the file alone lacks the run's start or its last checkpoint, which are in the log.
    pub has_unflushed_wal: bool,
    pub writing: Duration,
}

impl BatchWriter {
    /// Leaves the batches empty, and in `history` only encounters that wait.
    pub fn write(
        &mut self,
        batches: &mut [Vec<Record>],
        history: &mut History,
    ) -> Result<(), StoreError> {
        let began = Instant::now();
        let (mut cuts, mut replay_rows) = (CutStates::default(), Vec::new());
        let (mut batch, mut lineage) = (Vec::new(), Vec::new());
        for records in batches {
            match &mut self.last_states {
                Some(last) => last.follow(records),
                None => self.state_parts.cut(records, &mut cuts),
            }
            replay_rows.push(self.replay.retain_new(records)?);
            batch.extend(records.drain(..).filter_map(|record| history.take(record)));
            for jobs in history.jobs.chunks(packed_jobs::JOBS_MAX) {
                lineage.push((jobs[0].0.id.0, jobs.len() as u64, packed_jobs::pack(jobs)?));
            }
            history.jobs.clear();
        }
        self.last_states.iter_mut().for_each(|last| last.drop_history(&batch, history));
        self.store.make_writable()?;
        // Files and packing come first, so that other processes wait only for the rows.
        let changes = self.checkpoint_set.write(&batch)?;
        let (run, wall_seconds) = (self.run, self.wall_seconds());
        let mut sql = transaction(&mut self.store, run, self.attempt)?;
        let tables = &mut RunRows { sql: &mut sql, run };
        tables.insert("lineage", &lineage, |cells, (first, jobs, packed)| {
            cells.count(*first).count(*jobs).add(packed);
        })?;
        replay_rows.iter().try_for_each(|rows| rows.write(tables))?;
        changes.write(tables)?;
        write_history(tables, history, &cuts)?;
        history.clear_rows();
        write_events(tables, &batch)?;
        write_report(tables, &batch)?;
        let evaluations = all!(batch, Record::Telemetry(Telemetry::Evaluation(each)) => &**each);
        write_evaluations(tables, &evaluations, wall_seconds)?;
        for load in all!(batch, Record::Telemetry(Telemetry::Load(load)) => load) {
            write_load(tables, load, &self.earlier_workers)?;
        }
        if let Some((recorded, computed)) =
            all!(batch, Record::Telemetry(Telemetry::Progress { recorded, computed }) => (recorded, computed)).pop()
        {
            let progress = computed.share_of(&self.extent);
            write_progress(tables, [recorded, computed], progress, wall_seconds)?;
        }
        block_on(sql.commit())?;
        let has_checkpoint =
            batch.iter().any(|it| matches!(it, Record::Telemetry(Telemetry::CheckpointEnd { .. })));
        if has_checkpoint || self.has_unflushed_wal {
            // While a long query holds it up, each batch tries once more.
            self.has_unflushed_wal = !flush_wal(self.store.sql(), !self.has_unflushed_wal)?;
        }
        self.writing += began.elapsed();
        self.checkpoint_set.remove_thinned(&changes)
    }

    pub fn end(
        mut self,
        ending: &Ending,
        label: impl FnOnce(DeviceId) -> String,
    ) -> Result<Store, StoreError> {
        let (status, error) = match &ending.result {
            Ok(_) => ("finished", None),
            Err(RunError::Interrupted) => ("interrupted", None),
            Err(
                error @ (RunError::Store(_) | RunError::NoWorkers(_) | RunError::ReplayDiffers(_)),
            ) => ("interrupted", Some(error.to_string())),
            Err(error) => ("failed", Some(error.to_string())),
        };
        let (run, wall_seconds) = (self.run, self.wall_seconds());
        let query = sqlx::query_scalar("SELECT non_finite_job FROM keeping WHERE run = ?");
        let earlier: Option<u64> = block_on(query.bind(run.0).fetch_one(self.store.sql()))?;
        let job = earlier.map(JobId).or(ending.non_finite);
        let origin = job.and_then(|job| self.store.origin(run, job).ok());
        let place = origin.map(|origin| origin.describe(label));
        let warnings = match (&ending.result, &place) {
            (Ok(_), _) => ending.warnings.clone(),
            (Err(_), Some(place)) => {
                vec![Warning::new(WarningKind::Diverged, describe_divergence(place))]
            }
            (Err(_), None) => Vec::new(),
        };
        let counters = ending.counters.iter().map(|&(name, count)| (name.to_owned(), count.into()));
        let counters = serde_json::Value::Object(counters.collect());
        let statement = "UPDATE runs SET status = ?1, error = ?2, digest = ?3, non_finite = ?4, counters = ?5, \
            wall_seconds = ?6, progress = iif(?1 = 'finished', 1.0, progress), warnings = ?7 WHERE id = ?8";
        let changes = self.checkpoint_set.thin();
        let mut sql = transaction(&mut self.store, run, self.attempt)?;
        let tables = &mut RunRows { sql: &mut sql, run };
        tables.execute(statement, |cells| {
            cells.add(status).add(error).add(ending.result.as_ref().ok()).add(place);
            cells.add(counters.to_string()).add(wall_seconds).add(json_list(&warnings))
        })?;
        changes.write(tables)?;
        if ending.result.is_ok() {
            // Only a resume needs these.
            tables.execute("DELETE FROM marks WHERE run = ?", |cells| cells)?;
        }
        block_on(sql.commit())?;
        flush_wal(self.store.sql(), true)?;
        self.checkpoint_set.remove_thinned(&changes)?;
        drop(self.checkpoint_set);
        // Closing it is not enough if this process has forked.
        let _ = self.lock.unlock();
        Ok(self.store)
    }

    fn wall_seconds(&self) -> f64 {
        self.earlier_seconds + self.started.elapsed().as_secs_f64()
    }
}

/// The lock keeps a second process out. This check stops the first if the lock's file was removed.
fn transaction(
    store: &mut Store,
    run: RunId,
    attempt: u32,
) -> Result<Transaction<'_, Sqlite>, StoreError> {
    store.make_writable()?;
    let mut sql = block_on(store.sql().begin_with("BEGIN IMMEDIATE"))?;
    let query = sqlx::query_scalar("SELECT attempt FROM keeping WHERE run = ?").bind(run.0);
    if block_on(query.fetch_optional(&mut *sql))? != Some(attempt) {
        return Err(StoreError::Failed(format!(
            "another process has resumed or deleted run {run}"
        )));
    }
    Ok(sql)
}
