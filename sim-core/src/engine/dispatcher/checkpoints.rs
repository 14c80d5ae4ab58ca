//! Takes checkpoints, and goes on from one.

use std::collections::VecDeque;

use device_api::engine::{JobLog, Work};
use jobs::ValueId;

use super::{Dispatcher, Purpose};
use crate::engine::event_queue::mix;
use crate::{Checkpoint, Order, Position, Resumption, RunError, SimEvent, Telemetry};

/// What scheduling a job costs beside its arithmetic, in floating-point operations.
const JOB_OVERHEAD_FLOPS: u64 = 100_000;
/// A few seconds of one core: no rebuild is made shorter than that at the price of disk space.
const BETWEEN_FLOPS_MIN: u64 = 200_000_000_000;
/// Writing a byte takes about as long as 500 operations, so checkpoints cost about 1% of a run.
const BETWEEN_FLOPS_PER_BYTE: u64 = 50_000;
/// A checkpoint's values pass through memory in parts of about this size.
const PART_BYTES: u64 = 128 << 20;
const PART_VALUES_MAX: u64 = 32_768;

/// Spaces checkpoints by the work between them, which bounds the work of rebuilding any value.
/// The spacing depends on the scenario alone, never on wall time.
#[derive(Default)]
pub(super) struct Checkpoints {
    every_steps: Option<u64>,
    last_work: Work,
    last_jobs: u64,
    taken: u32,
    logged_hash: u64,
    /// Those that have not ended, with the number of orders up to their last.
    open: VecDeque<(Checkpoint, u64)>,
}

impl Checkpoints {
    pub fn new(every_steps: Option<u64>) -> Self {
        Self { every_steps, ..Self::default() }
    }

    pub fn note_logged(&mut self, entry: u64, scalar: ValueId) {
        self.logged_hash = [entry, scalar.0].into_iter().fold(self.logged_hash, mix);
    }

    pub fn is_due(&self, job_log: &JobLog) -> bool {
        let work = job_log.work() - self.last_work;
        if self.every_steps.is_some_and(|steps| work.steps >= steps) {
            return true;
        }
        let flops =
            work.flops.saturating_add((job_log.jobs_made() - self.last_jobs) * JOB_OVERHEAD_FLOPS);
        flops >= BETWEEN_FLOPS_MIN.max(job_log.live_bytes() * BETWEEN_FLOPS_PER_BYTE)
    }

    /// The number of the checkpoint that is taken now.
    fn take(&mut self, job_log: &JobLog) -> u32 {
        (self.last_work, self.last_jobs) = (job_log.work(), job_log.jobs_made());
        self.taken += 1;
        self.taken - 1
    }
}

impl Dispatcher<'_> {
    pub(super) fn checkpoint(&mut self, position: &Position) -> Result<(), RunError> {
        let (number, live) = (self.checkpoints.take(&self.job_log), self.job_log.live_values());
        let ids_hash = live
            .iter()
            .map(|id| mix(0, id.0))
            .fold(self.checkpoints.logged_hash, u64::wrapping_add);
        let checkpoint =
            Checkpoint { number, jobs: self.job_log.jobs_made(), ids_hash, position: *position };
        self.record(SimEvent::Checkpoint(checkpoint))?;
        if let Some(resumption) = self.resumption.take_if(|each| each.checkpoint == number) {
            let is_own = resumption.parent.is_none();
            self.restore(resumption, &live, position)?;
            if is_own {
                return Ok(());
            }
        }
        if self.resumption.is_none() {
            self.in_parts(&live, position, |dispatcher, id| {
                dispatcher.fetch(id, Purpose::Keep(Some(number), id));
                Ok(())
            })?;
            let orders = self.orders.sent.orders + self.orders.batch.orders.len() as u64;
            self.checkpoints.open.push_back((checkpoint, orders));
        }
        Ok(())
    }

    /// Ends the checkpoints that the first `finished` orders complete.
    pub(super) fn end_checkpoints(&mut self, finished: u64) -> Result<(), RunError> {
        while let Some((Checkpoint { number, jobs, .. }, _)) =
            self.checkpoints.open.pop_front_if(|(_, orders)| *orders <= finished)
        {
            let non_finite = self.orders.pool.first_non_finite()?.filter(|job| job.0 < jobs);
            // A resumed run adds to the workers' totals, so they must cover the work that it keeps.
            self.report_load()?;
            self.report(Telemetry::CheckpointEnd { number, non_finite })?;
        }
        Ok(())
    }

    fn restore(
        &mut self,
        mut resumption: Resumption,
        live: &[ValueId],
        position: &Position,
    ) -> Result<(), RunError> {
        // The pool never had the values that were released since the last hook.
        self.job_log.drain(&mut self.jobs, &mut self.released);
        self.released.clear();
        self.in_parts(live, position, |dispatcher, id| {
            let value = resumption.saved.load(id)?.into();
            dispatcher.orders.batch.orders.push(Order::Provide(id, value));
            if dispatcher.final_models.contains(id) {
                dispatcher.fetch(id, Purpose::Keep(None, id));
            }
            Ok(())
        })
    }

    /// Makes the orders for each live value, and lets the pool carry out all but the last part's.
    fn in_parts(
        &mut self,
        live: &[ValueId],
        position: &Position,
        mut order: impl FnMut(&mut Self, ValueId) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let fitting = PART_BYTES * live.len() as u64 / self.job_log.live_bytes().max(1);
        for (number, part) in live.chunks(fitting.clamp(1, PART_VALUES_MAX) as usize).enumerate() {
            if number > 0 {
                self.orders.submit(position)?;
                self.wait_for(self.orders.sent.orders, position)?;
            }
            part.iter().try_for_each(|&id| order(self, id))?;
        }
        Ok(())
    }
}
