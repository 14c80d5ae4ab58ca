//! Takes checkpoints, and goes on from one.

use device_api::engine::{Ledger, Work};
use jobs::ValueId;

use super::{Dispatcher, Purpose};
use crate::{Checkpoint, Order, Position, Record, Resumption, RunError};

/// What scheduling a job costs beside its arithmetic, in floating-point operations.
const JOB_OVERHEAD_FLOPS: u64 = 100_000;
/// A few seconds of one core: no rebuild is made shorter than that at the price of disk space.
const BETWEEN_FLOPS_MIN: u64 = 200_000_000_000;
/// Writing a byte takes about as long as a hundred operations, so checkpoints cost about 1% of a run.
const BETWEEN_FLOPS_PER_BYTE: u64 = 10_000;
/// A checkpoint's values pass through memory in parts of about this size.
const PART_BYTES: u64 = 128 << 20;
const PART_VALUES_MAX: u64 = 32_768;

/// Spaces checkpoints by the work between them, which bounds the work of rebuilding any value.
/// The spacing depends on the scenario alone, never on the host's clock.
pub(in crate::engine) struct Spacing {
    every_steps: Option<u64>,
    last_work: Work,
    last_jobs: u64,
    taken: u32,
}

impl Spacing {
    pub fn new(every_steps: Option<u64>) -> Self {
        Self { every_steps, last_work: Work::default(), last_jobs: 0, taken: 0 }
    }

    pub fn is_due(&self, ledger: &Ledger) -> bool {
        let work = ledger.work() - self.last_work;
        if self.every_steps.is_some_and(|steps| work.steps >= steps) {
            return true;
        }
        let flops =
            work.flops.saturating_add((ledger.jobs_made() - self.last_jobs) * JOB_OVERHEAD_FLOPS);
        flops >= BETWEEN_FLOPS_MIN.max(ledger.live_bytes() * BETWEEN_FLOPS_PER_BYTE)
    }

    /// The number of the checkpoint that is taken now.
    pub fn take(&mut self, ledger: &Ledger) -> u32 {
        (self.last_work, self.last_jobs) = (ledger.work(), ledger.jobs_made());
        self.taken += 1;
        self.taken - 1
    }
}

impl Dispatcher<'_> {
    pub(super) fn checkpoint(&mut self, position: &Position) -> Result<(), RunError> {
        let (number, live) = (self.spacing.take(&self.ledger), self.ledger.live_values());
        let (jobs, values) = (self.ledger.jobs_made(), live.len() as u64);
        let checkpoint = Checkpoint { number, jobs, values, position: *position };
        self.record(Record::Checkpoint(checkpoint))?;
        if let Some(resumption) = self.resumption.take_if(|each| each.checkpoint == number) {
            return self.restore(resumption, &live, position);
        }
        if self.resumption.is_none() {
            self.in_parts(&live, position, |dispatcher, id| {
                dispatcher.fetch(Some(number), id);
                Ok(())
            })?;
            let orders = self.sent.orders + self.orders.len() as u64;
            self.open_checkpoints.push_back((checkpoint, orders));
        }
        Ok(())
    }

    fn restore(
        &mut self,
        mut resumption: Resumption,
        live: &[ValueId],
        position: &Position,
    ) -> Result<(), RunError> {
        // The pool never had the values that have died since the last hook.
        self.ledger.drain(&mut self.jobs, &mut self.released);
        self.released.clear();
        self.in_parts(live, position, |dispatcher, id| {
            dispatcher.orders.push(Order::Provide(id, resumption.saved.load(id)?.into()));
            if dispatcher.model_hashes.contains_key(&id) {
                dispatcher.fetch(None, id);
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
        let fitting = PART_BYTES * live.len() as u64 / self.ledger.live_bytes().max(1);
        for (number, part) in live.chunks(fitting.clamp(1, PART_VALUES_MAX) as usize).enumerate() {
            if number > 0 {
                self.submit(position)?;
                self.wait_for(self.sent.orders, position)?;
            }
            part.iter().try_for_each(|&id| order(self, id))?;
        }
        Ok(())
    }

    fn fetch(&mut self, checkpoint: Option<u32>, id: ValueId) {
        let ticket = self.ticket(Purpose::Keep(checkpoint, id));
        self.orders.push(Order::Fetch(ticket, id));
    }
}
