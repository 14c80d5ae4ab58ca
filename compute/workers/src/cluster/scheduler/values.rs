//! Keeps track of where each value is, takes it where it is needed, and frees it.

use std::time::Instant;

use jobs::{JobError, Value, ValueId};
use pools::disk_failure;
use sim_core::{Delivery, Ticket, Uses};
use smallvec::SmallVec;

use super::passing::Pass;
use super::{Scheduler, WorkerId};
use crate::exchange::{Command, FIRST_EVALUATION, size_bytes};

/// Copies get a quarter of the memory budget, and the run's own threads get half.
const BUDGET_OVER_COPIES: u64 = 4;
/// Copies of what workers hold are kept up to this size, since they save fetching and recomputing.
const SPARE_BYTES_MAX: u64 = 256 << 20;

/// A value that is unreleased, or that a task or a ticket still needs.
#[derive(Default)]
pub(super) struct Slot {
    /// Zero until it is computed.
    pub bytes: u64,
    /// In this process: in memory, or in the spill file.
    pub copy: Option<Value>,
    /// The workers that have it, or will before they see any later command.
    pub holders: SmallVec<[WorkerId; 2]>,
    /// The workers that may have it from an attempt that was cancelled.
    pub stale_holders: Vec<WorkerId>,
    /// The worker that was asked to send it.
    pub asked: Option<WorkerId>,
    /// The workers to relay it to.
    pub awaited_at: SmallVec<[WorkerId; 1]>,
    pub passes: Vec<Pass>,
    /// Whether it was dropped, and is needed again since a worker was lost.
    pub is_revived: bool,
    /// With the number of each one's order.
    pub tickets: Vec<(Ticket, u64)>,
    pub uses: Uses,
    pub is_released: bool,
}

impl Slot {
    pub fn exists(&self) -> bool {
        self.copy.is_some() || !self.holders.is_empty()
    }

    /// The workers that have it, or to which it is on its way.
    pub fn places(&self) -> impl Iterator<Item = WorkerId> {
        let passed_to = self.passes.iter().map(|pass| pass.to);
        self.holders.iter().chain(&self.awaited_at).copied().chain(passed_to)
    }

    /// For [`Dependencies::add`](sim_core::Dependencies::add).
    pub fn look(&mut self) -> (bool, &mut Uses) {
        (self.exists(), &mut self.uses)
    }

    fn bytes_in_memory(&self) -> u64 {
        if matches!(self.copy, Some(Value::Host(_))) { self.bytes } else { 0 }
    }
}

impl Scheduler {
    pub(super) fn slot(&mut self, id: ValueId) -> &mut Slot {
        self.values.get_mut(&id).expect("an order names a value that is unknown or released")
    }

    pub(super) fn receive(&mut self, worker: WorkerId, id: ValueId, value: Value, evicted: bool) {
        if !self.values.contains_key(&id) {
            return;
        }
        self.keep_copy(id, value);
        let slot = self.slot(id);
        slot.asked = None;
        let undelivered = slot.passes.extract_if(.., |pass| pass.from == worker);
        slot.awaited_at.extend(undelivered.map(|pass| pass.to));
        if evicted {
            slot.holders.retain(|holder| *holder != worker);
            // A job that needs it there may have been sent before this notice arrived.
            let mut in_flight = self.workers[worker].in_flight.values();
            if in_flight.any(|flight| !flight.is_cancelled && flight.job.inputs.contains(&id)) {
                self.supply(id, worker);
            }
        }
        // A value that comes ahead of its job's `Done` is not yet known to be at its maker.
        if !self.tasks.contains_key(&id.job()) {
            self.wake_waiters(id);
        }
        self.satisfy(id);
        self.evict_copy(id);
    }

    /// Gets a value to a worker, unless it is there or will be made there.
    pub(super) fn supply(&mut self, id: ValueId, worker: WorkerId) {
        let slot = self.slot(id);
        if slot.exists() && slot.places().all(|place| place != worker) && !self.pass(id, worker) {
            self.slot(id).awaited_at.push(worker);
            self.satisfy(id);
        }
    }

    /// Serves whoever waits for a value from the copy, or else asks a worker for one.
    pub(super) fn satisfy(&mut self, id: ValueId) {
        let Some(slot) = self.values.get_mut(&id) else { return };
        if slot.tickets.is_empty() && slot.awaited_at.is_empty() {
            return;
        }
        let Some(copy) = &slot.copy else { return self.ask_for(id) };
        let value = match copy.to_host() {
            Ok(floats) => Value::Host(floats),
            Err(error) => return self.fail_on_disk(error),
        };
        for worker in std::mem::take(&mut slot.awaited_at) {
            if !slot.holders.contains(&worker) {
                slot.holders.push(worker);
                self.workers[worker].commands.push(Command::Put(id, value.clone()));
            }
        }
        for (ticket, number) in std::mem::take(&mut slot.tickets) {
            self.backlog.deliveries.push(Delivery { ticket, value: value.clone() });
            self.backlog.finish(number);
        }
        self.collect(id);
    }

    pub(super) fn ask_for(&mut self, id: ValueId) {
        let Some(slot) = self.values.get(&id).filter(|slot| slot.asked.is_none()) else { return };
        let maker = || Some(self.tasks.get(&id.job())?.attempts.first()?.0);
        let asked = self.liveliest(slot.holders.iter().copied()).or_else(maker);
        self.slot(id).asked = asked;
        if let Some(worker) = asked.filter(|_| id.job() < FIRST_EVALUATION) {
            self.workers[worker].commands.push(Command::Send(id));
        }
    }

    /// The holder that was heard from last, which is the least likely to be frozen.
    pub(super) fn liveliest(&self, holders: impl Iterator<Item = WorkerId>) -> Option<WorkerId> {
        holders.max_by_key(|&holder| self.workers[holder].last_heard)
    }

    /// Forgets a value if nothing needs it any more.
    pub(super) fn collect(&mut self, id: ValueId) {
        let is_garbage =
            |slot: &Slot| slot.is_released && slot.uses.count() == 0 && slot.tickets.is_empty();
        if self.values.get(&id).is_some_and(is_garbage)
            && let Some(slot) = self.values.remove(&id)
        {
            self.copies_bytes -= slot.bytes_in_memory();
            slot.holders
                .into_iter()
                .chain(slot.stale_holders)
                .for_each(|worker| self.discard(id, worker));
        }
    }

    /// A worker that is making the value again keeps it until that attempt has ended. Otherwise
    /// the `Drop` could arrive after its `Done` was sent, and remove the output that this reports.
    pub(super) fn discard(&mut self, id: ValueId, worker: WorkerId) {
        let attempts = self.tasks.get(&id.job()).map_or(&[][..], |task| &task.attempts);
        if attempts.iter().all(|&(maker, _)| maker != worker) {
            self.workers[worker].commands.push(Command::Drop(id));
        }
    }

    /// To be followed by [`Self::evict_copy`], once those who wait for the value have been served.
    pub(super) fn keep_copy(&mut self, id: ValueId, value: Value) {
        let slot = self.slot(id);
        if slot.copy.is_none() {
            (slot.bytes, slot.copy) = (size_bytes(&value), Some(value));
            self.copies_bytes += slot.bytes_in_memory();
        }
    }

    /// If the copies take too much memory, drops this one if a worker has it too, or else spills it.
    pub(super) fn evict_copy(&mut self, id: ValueId) {
        let Some(slot) = self.values.get_mut(&id) else { return };
        let Some(Value::Host(floats)) = &slot.copy else { return };
        let is_spare = slot.holders.iter().any(|&holder| self.workers[holder].takes_work());
        let budget = self.spill.budget_bytes() / BUDGET_OVER_COPIES;
        if is_spare && self.copies_bytes > budget.min(SPARE_BYTES_MAX) {
            slot.copy = None;
        } else if self.copies_bytes > budget {
            let (started, bytes) = (Instant::now(), size_of_val(&floats[..]) as u64);
            match self.spill.write(id, floats) {
                Ok(spilled) => slot.copy = Some(spilled),
                Err(error) => return self.fail_on_disk(error),
            }
            self.effort.spilling_seconds += started.elapsed().as_secs_f64();
            self.effort.bytes_spilled += bytes;
        } else {
            return;
        }
        self.copies_bytes -= slot.bytes;
    }

    fn fail_on_disk(&mut self, error: JobError) {
        self.failure.get_or_insert(disk_failure(error));
    }
}
