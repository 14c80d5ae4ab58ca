//! Keeps a run's checkpoints and their rows in step. A row is never without its checkpoint.

use std::sync::Arc;

use jobs::JobId;
use sim_core::{Checkpoint, LatestSaved, Record, SimEvent, Telemetry};

use super::insert::{RunRows, Written};
use crate::StoreError;
use crate::checkpoints::{CheckpointStorage, Pinned, StoredCheckpoint, Thinning, Writer};

pub(super) struct CheckpointSet {
    storage: CheckpointStorage,
    thinning: Thinning,
    latest: LatestSaved,
    open: Vec<(Checkpoint, Writer)>,
}

/// The changes to make to the rows.
#[derive(Default)]
pub(super) struct Changes {
    added: Vec<(Checkpoint, u64)>,
    removed: Vec<u32>,
    non_finite: Option<JobId>,
}

impl CheckpointSet {
    pub fn new(storage: CheckpointStorage, thinning: Thinning, latest: LatestSaved) -> Self {
        Self { storage, thinning, latest, open: Vec::new() }
    }

    pub fn write(&mut self, batch: &[Record]) -> Result<Changes, StoreError> {
        let mut changes = Changes::default();
        for record in batch {
            match *record {
                Record::Event(SimEvent::Checkpoint(checkpoint)) => {
                    self.open.push((checkpoint, Writer::new(&self.storage, checkpoint.number)));
                }
                Record::Telemetry(Telemetry::CheckpointValue(number, id, ref floats)) => {
                    let added = self.writer(number).add(id, floats);
                    added.map_err(|error| self.failure(number, error))?;
                }
                Record::Telemetry(Telemetry::CheckpointEnd { number, non_finite }) => {
                    changes
                        .added
                        .push(self.end(number).map_err(|error| self.failure(number, error))?);
                    changes.non_finite = changes.non_finite.or(non_finite);
                    changes.removed.extend(self.thinning.thin());
                }
                _ => {}
            }
        }
        Ok(changes)
    }

    /// Thins once more, now that no pool relies on an old checkpoint.
    pub fn thin(&mut self) -> Changes {
        Changes { removed: self.thinning.thin(), ..Changes::default() }
    }

    /// Removes the checkpoints whose rows are gone.
    pub fn remove_thinned(&self, changes: &Changes) -> Result<(), StoreError> {
        let remove =
            |&number| self.storage.remove(number).map_err(|error| self.failure(number, error));
        changes.removed.iter().try_for_each(remove)
    }

    fn writer(&mut self, number: u32) -> &mut Writer {
        let open = self.open.iter_mut().rfind(|(checkpoint, _)| checkpoint.number == number);
        &mut open.expect("a checkpoint comes before its values").1
    }

    fn end(&mut self, number: u32) -> std::io::Result<(Checkpoint, u64)> {
        let ended = self.open.extract_if(.., |(checkpoint, _)| checkpoint.number <= number).last();
        let (checkpoint, writer) = ended.expect("a checkpoint comes before its end");
        let bytes = writer.finish()?;
        let kept = StoredCheckpoint { number, jobs: checkpoint.jobs, bytes, pins: Arc::default() };
        self.latest.offer(Box::new(Pinned::new(&self.storage, &kept)));
        self.thinning.kept.push(kept);
        Ok((checkpoint, bytes))
    }

    fn failure(&self, number: u32, error: std::io::Error) -> StoreError {
        StoreError::Failed(self.storage.describe_error(number, error))
    }
}

impl Changes {
    pub fn write(&self, tables: &mut RunRows) -> Written {
        tables.insert("checkpoints", &self.added, |cells, (checkpoint, bytes)| {
            let Checkpoint { number, jobs, position, .. } = checkpoint;
            cells.add(number).count(*jobs).add(position.encounter_index);
            cells.count(position.time.nanos()).count(*bytes);
        })?;
        for number in &self.removed {
            let statement = "DELETE FROM checkpoints WHERE checkpoint = ? AND run = ?";
            tables.execute(statement, |cells| cells.add(number))?;
        }
        if let Some(job) = self.non_finite {
            let statement =
                "UPDATE keeping SET non_finite_job = ? WHERE run = ? AND non_finite_job IS NULL";
            tables.execute(statement, |cells| cells.count(job.0))?;
        }
        Ok(())
    }
}
