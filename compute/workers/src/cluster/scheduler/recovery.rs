//! Gets back the values that were lost with a worker, once something needs them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jobs::{Job, JobError, JobId, ValueId};
use sim_core::{Dependencies, LatestSaved, RunError, Saved, Uses};

use super::{Scheduler, Slot, WorkerId};

/// A job that was at this many workers when they were lost is taken to be what kills them.
const LOST_WORKERS_MAX: u32 = 8;

/// A checkpoint and every job since, from which any value that is still needed follows.
pub(crate) struct RecoveryLog {
    latest: LatestSaved,
    saved: Option<Box<dyn Saved>>,
    pub(super) jobs: VecDeque<Arc<Job>>,
    /// While any old job is being run again, the checkpoint that it follows from must stay.
    pub recomputing: usize,
}

impl RecoveryLog {
    pub fn new(latest: LatestSaved) -> Self {
        Self { latest, saved: None, jobs: VecDeque::new(), recomputing: 0 }
    }

    /// Switches to the latest checkpoint, and forgets the jobs before it.
    pub fn truncate(&mut self) {
        if self.recomputing == 0
            && let Some(saved) = self.latest.take()
        {
            while self.jobs.pop_front_if(|job| job.id.0 < saved.jobs()).is_some() {}
            self.saved = Some(saved);
        }
    }

    fn job(&self, id: JobId) -> Option<&Arc<Job>> {
        self.jobs.get(id.0.checked_sub(self.jobs.front()?.id.0)? as usize)
    }
}

impl Scheduler {
    /// Forgets all that a worker held and was doing.
    pub fn lose(&mut self, worker: WorkerId) {
        let own = &mut self.workers[worker];
        own.load.is_connected = false;
        own.commands.clear();
        for (attempt, flight) in std::mem::take(&mut own.in_flight) {
            let Some(task) = self.tasks.get_mut(&flight.job.id).filter(|_| !flight.is_cancelled)
            else {
                continue;
            };
            task.attempts.retain(|(_, other)| *other != attempt);
            task.lost_workers += u32::from(self.dependencies.is_ready(task.dependent));
            if task.lost_workers >= LOST_WORKERS_MAX {
                let cause = format!(
                    "a worker was lost {LOST_WORKERS_MAX} times while it had one job, last {}; see its log, and \
                     whether it ran out of memory",
                    own.load.name
                );
                self.failure.get_or_insert(JobError(cause).into());
            }
        }
        for slot in self.values.values_mut() {
            slot.holders.retain(|holder| *holder != worker);
            slot.stale_holders.retain(|holder| *holder != worker);
            slot.awaited_at.retain(|waiting| *waiting != worker);
            slot.passes.retain(|pass| pass.from != worker && pass.to != worker);
            slot.asked = slot.asked.filter(|&asked| asked != worker);
        }
        self.needs_recovery = true;
    }

    /// After a loss or a failure, works out anew what every task waits for and where it belongs.
    /// This may read a checkpoint, so only the event loop's thread calls it.
    pub fn recover(&mut self) -> Result<(), RunError> {
        if !std::mem::take(&mut self.needs_recovery) {
            return Ok(());
        }
        let needed = self
            .values
            .iter()
            .filter(|(_, slot)| slot.uses.count() > 0 || !slot.tickets.is_empty());
        let needed: Vec<_> = needed.map(|(&id, _)| id).collect();
        self.restore(&needed)?;
        self.dependencies = Dependencies::default();
        self.values.values_mut().for_each(|slot| slot.uses = Uses::default());
        for (&id, task) in &mut self.tasks {
            task.dependent =
                self.dependencies.add(id, &task.job.inputs, &mut self.values, Slot::look);
            // Jobs that wait could fill a worker's queue, and keep out the ones that they wait for.
            if !self.dependencies.is_ready(task.dependent) || task.order.is_none() {
                task.attempts
                    .drain(..)
                    .for_each(|(worker, attempt)| self.workers[worker].cancel(attempt));
            }
        }
        for slot in self.values.values_mut() {
            slot.asked = slot.asked.filter(|asked| slot.holders.contains(asked));
            if !slot.exists() {
                slot.awaited_at.clear();
            }
        }
        for id in self.tasks.keys().copied().collect::<Vec<_>>() {
            self.enqueue(id);
            let task = &self.tasks[&id];
            let job = Arc::clone(&task.job);
            for (worker, _) in task.attempts.clone() {
                job.inputs.iter().for_each(|&input| self.supply(input, worker));
            }
        }
        needed.into_iter().for_each(|id| self.satisfy(id));
        Ok(())
    }

    /// Ensures that each of `wanted` exists or is being made.
    pub(super) fn restore(&mut self, wanted: &[ValueId]) -> Result<(), RunError> {
        let is_lost = |this: &Self, id: ValueId| {
            !this.values.get(&id).is_some_and(Slot::exists) && !this.tasks.contains_key(&id.job())
        };
        let mut lost: Vec<_> = wanted.iter().copied().filter(|&id| is_lost(self, id)).collect();
        if lost.is_empty() {
            return Ok(());
        }
        self.recovery_log.truncate();
        let mut again = BTreeMap::new();
        while let Some(id) = lost.pop() {
            let revived = || Slot { is_released: true, is_revived: true, ..Slot::default() };
            self.values.entry(id).or_insert_with(revived);
            if !is_lost(self, id) || again.contains_key(&id.job()) {
                continue;
            }
            if let Some(job) = self.recovery_log.job(id.job()) {
                lost.extend(&job.inputs);
                again.insert(job.id, Arc::clone(job));
            } else {
                let saved = self
                    .recovery_log
                    .saved
                    .as_mut()
                    .expect("an older job has a checkpoint after it");
                let value = saved.load(id)?.into();
                self.keep_copy(id, value);
                self.evict_copy(id);
            }
        }
        self.recovery_log.recomputing += again.len();
        again.into_values().for_each(|job| self.add_task(job, None));
        Ok(())
    }
}
