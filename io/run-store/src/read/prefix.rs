//! What a new run can take over from one that began the same way.

use device_api::DeviceId;
use pollster::block_on;
use sim_core::{LatestSaved, Parent, Resumption, RunError, StoredScores};

use crate::checkpoints::{Pinned, Reader};
use crate::{Run, RunId, Store, StoreError};

struct StoredParent(Store, RunId);

impl Store {
    /// Every number that the run has read, in order.
    pub fn reads(&mut self, run: &Run) -> Result<Vec<f32>, StoreError> {
        let query =
            sqlx::query_scalar("SELECT numbers FROM reads WHERE run = ? ORDER BY first_event");
        let rows: Vec<Vec<u8>> = block_on(query.bind(run.id.0).fetch_all(self.sql()))?;
        Ok(rows.iter().flat_map(|row| row.as_chunks().0).map(|&x| f32::from_le_bytes(x)).collect())
    }

    /// The number of each checkpoint that the run still has, and of the jobs before it.
    pub fn checkpoints(&mut self, run: &Run) -> Result<Vec<(u32, u64)>, StoreError> {
        Ok(self.stored_checkpoints(run.id)?.iter().map(|kept| (kept.number, kept.jobs)).collect())
    }

    /// Lets another run go on from the last of these checkpoints that reads whole, if any does.
    pub fn fork(
        mut self,
        run: &Run,
        numbers: &[u32],
        latest: &LatestSaved,
    ) -> Result<Option<Resumption>, StoreError> {
        let Ok(storage) = self.storage(run)? else { return Ok(None) };
        let is_sound =
            |number| Reader::open(&storage, number).and_then(|mut it| it.verify()).is_ok();
        let mut kept = self.stored_checkpoints(run.id)?.into_iter();
        let found =
            kept.rfind(|it| numbers.binary_search(&it.number).is_ok() && is_sound(it.number));
        let Some(last) = found else { return Ok(None) };
        latest.offer(Box::new(Pinned::new(&storage, &last)));
        Ok(Some(Resumption {
            checkpoint: last.number,
            saved: Box::new(Pinned::new(&storage, &last)),
            reads: self.reads(run)?.into_iter(),
            non_finite_job: None,
            non_finite_score_time: None,
            parent: Some(Box::new(StoredParent(self, run.id))),
        }))
    }

    /// Each device's scores in the evaluation with this number, or else in the last.
    pub fn scores(
        &mut self,
        run: RunId,
        evaluation: Option<u32>,
    ) -> Result<StoredScores, StoreError> {
        let query = "SELECT metric, device, score FROM scores WHERE run = ?1 \
            AND evaluation = ifnull(?2, (SELECT max(evaluation) FROM evaluations WHERE run = ?1))";
        let query = sqlx::query_as(query).bind(run.0).bind(evaluation);
        let rows: Vec<(String, u32, Option<f64>)> = block_on(query.fetch_all(self.sql()))?;
        let mut scores = StoredScores::new();
        for (name, device, score) in rows {
            scores
                .entry(name)
                .or_default()
                .insert(DeviceId(device), score.map_or(f32::NAN, |it| it as f32));
        }
        Ok(scores)
    }
}

impl StoredParent {
    fn is_gone(&self) -> RunError {
        RunError::Store(format!(
            "run {} was deleted while this one was taking over its start",
            self.1
        ))
    }
}

impl Parent for StoredParent {
    fn scores(&mut self, evaluation: u32) -> Result<StoredScores, RunError> {
        let scores = self.0.scores(self.1, Some(evaluation))?;
        if scores.is_empty() { Err(self.is_gone()) } else { Ok(scores) }
    }

    fn logged(&mut self, entry: u64) -> Result<f64, RunError> {
        let query = sqlx::query_scalar("SELECT value FROM logs WHERE run = ? AND entry = ?");
        let row = block_on(query.bind(self.1.0).bind(entry as i64).fetch_optional(self.0.sql()));
        let value: Option<f64> = row.map_err(StoreError::from)?.ok_or_else(|| self.is_gone())?;
        Ok(value.unwrap_or(f64::NAN))
    }
}
