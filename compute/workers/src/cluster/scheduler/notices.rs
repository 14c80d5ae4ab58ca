//! How the scheduler reacts to a worker's notices.

use std::sync::Arc;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use jobs::{Draw, Job, JobError, JobId, ValueId};
use sim_core::Activity;

use super::{Scheduler, WorkerId};
use crate::exchange::{Attempt, Command, FIRST_EVALUATION, Notice, outputs};

/// A job is given up once it has failed on this many workers, or on all that there are.
const TRIES_MAX: usize = 3;

impl Scheduler {
    /// Pings carry the microseconds since `origin`.
    pub fn handle(&mut self, worker: WorkerId, notice: Notice, origin: Instant, now: Instant) {
        self.workers[worker].last_heard = now;
        match notice {
            Notice::Done { attempt, output_bytes, nanos } => {
                let Some(job) = self.end_attempt(worker, attempt) else { return };
                let (own, seconds) = (&mut self.workers[worker], nanos as f64 / 1e9);
                own.measure(job.flops, seconds);
                own.load.jobs += 1;
                own.load.busy_seconds += seconds;
                self.effort.add(Activity::of(&job.op, job.id < FIRST_EVALUATION), seconds);
                self.complete(worker, &job, &output_bytes, now);
            }
            Notice::Failed(attempt, cause) => {
                if let Some(job) = self.end_attempt(worker, attempt) {
                    self.discard_outputs(worker, &job);
                    self.retry(worker, job.id, &cause.0);
                }
            }
            Notice::Cancelled(attempt) => _ = self.end_attempt(worker, attempt),
            Notice::Value { id, value, evicted, .. } => self.receive(worker, id, value, evicted),
            Notice::Received(id) => self.handle_received(worker, id),
            Notice::Spent(id) => self.handle_spent(worker, id),
            Notice::NonFinite(job) => {
                self.non_finite = Some(self.non_finite.map_or(job, |known| known.min(job)))
            }
            Notice::Heartbeat(share_bytes) => {
                self.workers[worker].share_bytes = share_bytes;
                let micros = now.duration_since(origin).as_micros() as u64;
                self.workers[worker].commands.push(Command::Ping(micros));
            }
            Notice::Pong(micros) => {
                // The least so far, since a ping also waits behind values.
                let measured =
                    now.duration_since(origin).saturating_sub(Duration::from_micros(micros));
                let known = &mut self.workers[worker].round_trip;
                *known = Some(known.map_or(measured, |known| known.min(measured)));
            }
            Notice::Draining => {
                // What it has begun it finishes, so only its queued tasks need another worker.
                let own = &mut self.workers[worker];
                own.is_draining = true;
                let queued: Vec<_> = own.pinned.iter().chain(&own.stealable).copied().collect();
                queued.into_iter().for_each(|(_, id)| self.enqueue(id));
            }
        }
    }

    /// Fetches what only a draining worker holds. True once it has nothing left to give.
    pub fn has_drained(&mut self, worker: WorkerId) -> bool {
        if !self.workers[worker].is_draining || !self.workers[worker].in_flight.is_empty() {
            return false;
        }
        let at_risk = self.values.iter().filter(|(_, slot)| {
            let is_safe = slot.copy.is_some()
                || slot.holders.iter().any(|&other| self.workers[other].takes_work());
            !is_safe && slot.holders.contains(&worker)
        });
        let at_risk: Vec<_> = at_risk.map(|(&id, _)| id).collect();
        at_risk.iter().for_each(|&id| self.ask_for(id));
        at_risk.is_empty()
    }

    /// Returns its job, unless it was cancelled.
    fn end_attempt(&mut self, worker: WorkerId, attempt: Attempt) -> Option<Arc<Job>> {
        let flight = self.workers[worker].end_attempt(attempt)?;
        if flight.is_cancelled {
            self.discard_outputs(worker, &flight.job);
            return None;
        }
        self.tasks.get_mut(&flight.job.id)?.attempts.retain(|(_, other)| *other != attempt);
        Some(flight.job)
    }

    /// A failed or cancelled attempt may still have left its outputs there.
    fn discard_outputs(&mut self, worker: WorkerId, job: &Job) {
        for id in outputs(job) {
            match self.values.get_mut(&id) {
                Some(slot) => slot.stale_holders.push(worker),
                None => self.discard(id, worker),
            }
        }
    }

    fn complete(&mut self, worker: WorkerId, job: &Job, output_bytes: &[u64], now: Instant) {
        self.requeue(job.id, None);
        let task = self.tasks.remove(&job.id).expect("its attempt has just ended");
        for (other, attempt) in task.attempts {
            let sent = self.workers[other].in_flight[&attempt].sent;
            self.workers[other].measure(job.flops, now.duration_since(sent).as_secs_f64());
            self.workers[other].cancel(attempt);
        }
        for (id, &bytes) in outputs(job).zip(output_bytes) {
            let Some(slot) = self.values.get_mut(&id) else {
                self.workers[worker].commands.push(Command::Drop(id));
                continue;
            };
            slot.holders.extend((!slot.holders.contains(&worker)).then_some(worker));
            slot.bytes = if slot.copy.is_some() { slot.bytes } else { bytes };
            // A worker whose attempt was just cancelled will never send it.
            slot.asked = slot.asked.filter(|asked| slot.holders.contains(asked));
            self.wake_waiters(id);
            self.satisfy(id);
        }
        for &input in &job.inputs {
            self.slot(input).uses.end(task.dependent);
            self.collect(input);
        }
        self.dependencies.remove(task.dependent);
        match task.order {
            // An evaluation's order ends with its delivery.
            Some(number) if job.id < FIRST_EVALUATION => self.backlog.finish(number),
            Some(_) => {}
            None => self.recovery_log.recomputing -= 1,
        }
        let draw = job.op.describe().batch_draw.filter(|draw| draw.device != Draw::NO_DEVICE);
        self.served.extend(draw.map(|draw| (DeviceId(draw.device), worker)));
    }

    pub(super) fn wake_waiters(&mut self, id: ValueId) {
        for waiter in self.slot(id).uses.take_waiters() {
            let (waiter, _) = self.dependencies.satisfy(waiter);
            for (worker, _) in self.tasks[&waiter].attempts.clone() {
                self.supply(id, worker);
            }
            self.enqueue(waiter);
        }
    }

    fn retry(&mut self, worker: WorkerId, id: JobId, cause: &str) {
        let task = self.tasks.get_mut(&id).expect("its attempt has just ended");
        task.failed_at.push(worker);
        let names: Vec<_> =
            task.failed_at.iter().map(|&worker| &*self.workers[worker].load.name).collect();
        self.last_cause = format!("{cause} (the job was tried on {})", names.join(", "));
        if names.len() >= TRIES_MAX {
            self.failure.get_or_insert(JobError(self.last_cause.clone()).into());
        }
        // The jobs that were queued behind it must be cancelled.
        self.needs_recovery = true;
    }
}
