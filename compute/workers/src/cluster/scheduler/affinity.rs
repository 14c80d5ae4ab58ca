//! Guesses where a job's result will be needed, from the tasks that wait for it.
//!
//! The event loop is far ahead, so those tasks tell whom a device is about to meet.

use jobs::{Job, ValueId};

use super::placement::CHAINED_INPUTS_MAX;
use super::{LARGE_BYTES_MIN, Scheduler, WorkerId};

/// How far the graph is searched: forwards from a result, and backwards from each *partner*, which
/// is another input of a later job.
const LATER_JOBS: usize = 8;
const EARLIER_JOBS: usize = 6;
/// Each partner counts for this much of the one before, since more may have moved by then.
const DISCOUNT: f64 = 0.8;

impl Scheduler {
    /// The bytes that later jobs need not move if this one runs at that worker, less those they must.
    pub(super) fn affinity(&self, job: &Job, worker: WorkerId) -> i64 {
        if self.model_bytes < LARGE_BYTES_MIN {
            return 0;
        }
        let (mut affinity, mut bytes) = (0.0, self.model_bytes as f64);
        let mut made = job.id.output(0);
        for _ in 0..LATER_JOBS {
            let Some(next) = self.first_waiter(made) else { break };
            for &partner in next.inputs.iter().take(CHAINED_INPUTS_MAX).filter(|&&id| id != made) {
                affinity += match self.location(partner) {
                    Some(place) if place == worker => bytes,
                    Some(_) => -bytes,
                    None => 0.0,
                };
                bytes *= DISCOUNT;
            }
            made = next.id.output(0);
        }
        affinity as i64
    }

    fn first_waiter(&self, id: ValueId) -> Option<&Job> {
        let waiter = *self.values.get(&id)?.uses.waiters().first()?;
        Some(&self.tasks.get(&self.dependencies.task(waiter))?.job)
    }

    /// Where a value is or is being made; failing that, where its job's first input is, and so on.
    fn location(&self, mut id: ValueId) -> Option<WorkerId> {
        for _ in 0..EARLIER_JOBS {
            if let Some(&worker) = self.values.get(&id)?.holders.last() {
                return Some(worker);
            }
            let task = self.tasks.get(&id.job())?;
            if let Some(&(worker, _)) = task.attempts.first() {
                return Some(worker);
            }
            id = *task.job.inputs.first()?;
        }
        None
    }
}
