//! What the scheduler makes of a worker's news.

use std::sync::Arc;
use std::time::{Duration, Instant};

use device_api::DeviceId;
use jobs::{Draw, Job, JobError, JobId, ValueId};
use sim_core::Activity;

use super::{Scheduler, WorkerId};
use crate::exchange::{Attempt, Command, FIRST_OBSERVER, WorkerEvent, outputs};

/// A job is given up once it has failed on this many workers, or on all that there are.
const TRIES_MAX: usize = 3;

impl Scheduler {
    /// `pings` is what the numbers in pings count microseconds from.
    pub fn hear(&mut self, worker: WorkerId, event: WorkerEvent, pings: Instant, now: Instant) {
        self.workers[worker].last_heard = now;
        match event {
            WorkerEvent::Done { attempt, output_bytes, nanos } => {
                let Some(job) = self.land(worker, attempt) else { return };
                let (own, seconds) = (&mut self.workers[worker], nanos as f64 / 1e9);
                own.measure(job.flops, seconds);
                own.load.jobs += 1;
                own.load.busy_seconds += seconds;
                self.effort.add(Activity::of(&job.op, job.id < FIRST_OBSERVER), seconds);
                self.complete(worker, &job, &output_bytes, now);
            }
            WorkerEvent::Failed(attempt, cause) => {
                if let Some(job) = self.land(worker, attempt) {
                    self.sweep(worker, &job);
                    self.retry(worker, job.id, &cause);
                }
            }
            WorkerEvent::Cancelled(attempt) => _ = self.land(worker, attempt),
            WorkerEvent::Value { id, value, evicted } => self.receive(worker, id, value, evicted),
            WorkerEvent::Spent(id) => self.hear_spent(worker, id),
            WorkerEvent::NonFinite(job) => {
                self.non_finite = Some(self.non_finite.map_or(job, |known| known.min(job)))
            }
            WorkerEvent::Heartbeat(share_bytes) => {
                self.workers[worker].share_bytes = share_bytes;
                let micros = now.duration_since(pings).as_micros() as u64;
                self.workers[worker].commands.push(Command::Ping(micros));
            }
            WorkerEvent::Pong(micros) => {
                // The least so far, since a ping also waits behind values.
                let measured =
                    now.duration_since(pings).saturating_sub(Duration::from_micros(micros));
                let known = &mut self.workers[worker].round_trip;
                *known = Some(known.map_or(measured, |known| known.min(measured)));
            }
            WorkerEvent::Draining => {
                // What it has begun it finishes, so only its queues need new homes.
                let own = &mut self.workers[worker];
                own.is_draining = true;
                let queued: Vec<_> = own.bound.iter().chain(&own.loose).copied().collect();
                queued.into_iter().for_each(|(_, id)| self.enqueue(id));
            }
        }
    }

    /// Fetches what only a draining worker holds. True once it has nothing left to give.
    pub fn has_drained(&mut self, worker: WorkerId) -> bool {
        if !self.workers[worker].is_draining || !self.workers[worker].flights.is_empty() {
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

    /// The job of an attempt that still counts.
    fn land(&mut self, worker: WorkerId, attempt: Attempt) -> Option<Arc<Job>> {
        let flight = self.workers[worker].land(attempt)?;
        if flight.is_cancelled {
            self.sweep(worker, &flight.job);
            return None;
        }
        self.tasks.get_mut(&flight.job.id)?.attempts.retain(|(_, other)| *other != attempt);
        Some(flight.job)
    }

    /// An attempt that came to nothing may still have left its outputs there.
    fn sweep(&mut self, worker: WorkerId, job: &Job) {
        for id in outputs(job) {
            match self.values.get_mut(&id) {
                Some(slot) => slot.strays.push(worker),
                None => self.discard(id, worker),
            }
        }
    }

    fn complete(&mut self, worker: WorkerId, job: &Job, output_bytes: &[u64], now: Instant) {
        self.requeue(job.id, None);
        let task = self.tasks.remove(&job.id).expect("it has just landed");
        for (loser, attempt) in task.attempts {
            let sent = self.workers[loser].flights[&attempt].sent;
            self.workers[loser].measure(job.flops, now.duration_since(sent).as_secs_f64());
            self.workers[loser].cancel(attempt);
        }
        for (id, &bytes) in outputs(job).zip(output_bytes) {
            let Some(slot) = self.values.get_mut(&id) else {
                self.workers[worker].commands.push(Command::Drop(id));
                continue;
            };
            slot.holders.extend((!slot.holders.contains(&worker)).then_some(worker));
            slot.bytes = if slot.copy.is_some() { slot.bytes } else { bytes };
            // A loser that was asked for it will never send it.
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
            // A scoring's order ends with its delivery.
            Some(number) if job.id < FIRST_OBSERVER => self.backlog.finish(number),
            Some(_) => {}
            None => self.lineage.recomputing -= 1,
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
        let task = self.tasks.get_mut(&id).expect("it has just landed");
        task.failed_at.push(worker);
        let names: Vec<_> =
            task.failed_at.iter().map(|&worker| &*self.workers[worker].load.name).collect();
        self.last_cause = format!("{cause} (the job was tried on {})", names.join(", "));
        if names.len() >= TRIES_MAX {
            self.failure.get_or_insert(JobError(self.last_cause.clone()).into());
        }
        // The jobs that were queued behind it must be called back.
        self.needs_recovery = true;
    }
}
