//! Lets a job overwrite an input that nothing else needs, which saves its worker a copy.
//!
//! If the value turns out to be needed after all, it counts as lost, and is computed again.

use jobs::{Job, ValueId};

use super::{LARGE_BYTES_MIN, Scheduler, WorkerId};
use crate::exchange::Command;

/// A longer job gains little, and keeps its inputs so that it can be run elsewhere if it straggles.
const SECONDS_MAX: f64 = 0.025;
/// How many of a worker's latest jobs are searched for a value's other users.
const JOBS_SEARCHED: usize = 16;

impl Scheduler {
    /// Cedes those inputs of a job that was just sent whose users are all at that worker.
    pub(super) fn cede_inputs(&mut self, job: &Job, worker: WorkerId) {
        // A recomputation may be cancelled, and would then lose its inputs over and over.
        if self.model_bytes < LARGE_BYTES_MIN
            || self.recovery_log.recomputing > 0
            || self.workers[worker].seconds_for(job) > SECONDS_MAX
        {
            return;
        }
        for &id in &job.inputs {
            let slot = &self.values[&id];
            let latest = self.workers[worker].in_flight.values().rev().take(JOBS_SEARCHED);
            let users_there =
                latest.filter(|flight| !flight.is_cancelled && flight.job.inputs.contains(&id));
            if slot.is_released
                && (slot.bytes >= LARGE_BYTES_MIN || !slot.exists())
                && slot.tickets.is_empty()
                && slot.asked != Some(worker)
                && users_there.count() == slot.uses.count() as usize
            {
                self.workers[worker].commands.push(Command::Cede(id));
            }
        }
    }

    /// Usually the job that overwrote the value has just been reported done, and the value is gone.
    pub(super) fn handle_spent(&mut self, worker: WorkerId, id: ValueId) {
        let Some(slot) = self.values.get_mut(&id) else { return };
        slot.holders.retain(|holder| *holder != worker);
        slot.passes.retain(|pass| pass.from != worker);
        // A `Put` of it may have been sent before this notice arrived.
        slot.stale_holders.push(worker);
        self.needs_recovery = true;
    }
}
