//! Where and when a task is sent.
//!
//! A task queues at the worker that holds most of its inputs, even while that worker is still
//! making them, so a chain of jobs needs no round trip. A worker with an empty queue steals from the
//! longest one, and if it is idle even then, it speculatively runs a straggler's job.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use jobs::{Job, JobError, JobId};

use super::worker::InFlight;
use super::{Queue, Rank, Scheduler, WorkerId};
use crate::exchange::{Attempt, outputs};

/// A job with more inputs waits until all exist, since looking through them each time would be slow.
pub(super) const CHAINED_INPUTS_MAX: usize = 8;
/// How many of a queue's oldest tasks a thief compares.
const STEAL_CHOICES: usize = 8;
/// A job is run again elsewhere once it has taken this long, and this many times what it would there.
const STRAGGLING_SECONDS_MIN: f64 = 0.25;
const STRAGGLING_FACTOR: f64 = 3.0;
/// A cautious guess, to keep jobs with large inputs from being run twice for nothing.
const NETWORK_BYTES_A_SECOND: f64 = 100e6;

impl Scheduler {
    /// Fills the workers' queues. Idle threads come first, so that a few jobs are spread over all.
    pub fn dispatch(&mut self, now: Instant) {
        if self.needs_recovery {
            return;
        }
        let slots: usize = self.working().map(|worker| self.workers[worker].capacity.slots).sum();
        for (is_first_pass, may_steal) in
            [(true, false), (true, true), (false, false), (false, true)]
        {
            for worker in 0..self.workers.len() {
                while self.workers[worker].takes_work() && self.failure.is_none() {
                    let own = &self.workers[worker];
                    // A long job is queued behind another only if enough are left for every other worker.
                    let is_spare = own.in_flight.len() < 2 * own.capacity.slots
                        && own.stealable.len() + self.unplaced.len() > slots;
                    let has_room = || {
                        if may_steal { own.is_below(0.5) } else { own.is_below(1.0) || is_spare }
                    };
                    let wants = own.has_idle_slot() || (!is_first_pass && has_room());
                    let next = wants.then(|| {
                        self.own_next(worker).or_else(|| may_steal.then(|| self.steal(worker))?)
                    });
                    if !next.flatten().is_some_and(|(_, id)| self.try_send(id, worker, now)) {
                        break;
                    }
                }
            }
        }
    }

    /// Gives each idle worker the oldest job that is long overdue elsewhere.
    pub fn speculate(&mut self, now: Instant) {
        for idle in 0..self.workers.len() {
            let worker = &self.workers[idle];
            if self.needs_recovery || !worker.takes_work() || !worker.in_flight.is_empty() {
                continue;
            }
            let oldest = |worker: &super::WorkerSlot| {
                let mut in_flight = worker.in_flight.values().take(64);
                in_flight.find(|it| self.is_overdue(it, idle, now)).map(|it| (it.sent, it.job.id))
            };
            if let Some((_, id)) = self.workers.iter().filter_map(oldest).min() {
                self.try_send(id, idle, now);
            }
        }
    }

    /// Whether `idle` could run this job too, and would by now have finished it several times over.
    fn is_overdue(&self, flight: &InFlight, idle: WorkerId, now: Instant) -> bool {
        let (job, worker) = (&flight.job, &self.workers[idle]);
        let task = self.tasks.get(&job.id).filter(|_| !flight.is_cancelled);
        if !task
            .is_some_and(|it| self.dependencies.is_ready(it.dependent) && it.attempts.len() == 1)
        {
            return false;
        }
        let moving = self.bytes_to_move(job, idle) as f64 / NETWORK_BYTES_A_SECOND;
        let there = worker.seconds_for(job) + moving + 2.0 * worker.round_trip_seconds();
        let seconds = now.duration_since(flight.sent).as_secs_f64();
        seconds > STRAGGLING_SECONDS_MIN.max(STRAGGLING_FACTOR * there) && self.suits(job.id, idle)
    }

    /// Puts a task that no worker is running into the queue that it now belongs in, if any.
    pub(super) fn enqueue(&mut self, id: JobId) {
        let Some(task) = self.tasks.get(&id).filter(|task| task.attempts.is_empty()) else {
            return;
        };
        let queue = match self.dependencies.is_ready(task.dependent) {
            true => {
                Some(self.preferred_worker(&task.job).map_or(Queue::Unplaced, Queue::Stealable))
            }
            false => self
                .maker_of_missing(&task.job)
                .filter(|&worker| self.suits(id, worker))
                .map(Queue::Pinned),
        };
        self.requeue(id, queue);
    }

    pub(super) fn requeue(&mut self, id: JobId, queue: Option<Queue>) {
        let task = self.tasks.get_mut(&id).expect("only tasks queue");
        let (rank, old) = (task.rank(), std::mem::replace(&mut task.queue, queue));
        for (queue, joins) in [(old, false), (queue, true)] {
            let set = match queue {
                Some(Queue::Unplaced) => &mut self.unplaced,
                Some(Queue::Stealable(worker)) => &mut self.workers[worker].stealable,
                Some(Queue::Pinned(worker)) => &mut self.workers[worker].pinned,
                None => continue,
            };
            _ = if joins { set.insert(rank) } else { set.remove(&rank) };
        }
    }

    pub(super) fn working(&self) -> impl Iterator<Item = WorkerId> {
        (0..self.workers.len()).filter(|&worker| self.workers[worker].takes_work())
    }

    /// Ties go by affinity, and then by what is in flight, which is the same for two jobs that become
    /// ready together.
    fn preferred_worker(&self, job: &Job) -> Option<WorkerId> {
        let mut held: smallvec::SmallVec<[(WorkerId, u64); 4]> = smallvec::SmallVec::new();
        for slot in job.inputs.iter().map(|id| &self.values[id]) {
            for worker in slot.places() {
                match held.iter_mut().find(|(other, _)| *other == worker) {
                    Some((_, bytes)) => *bytes += slot.bytes,
                    None => held.push((worker, slot.bytes)),
                }
            }
        }
        held.retain(|(worker, _)| self.workers[*worker].takes_work());
        let merit = |&(worker, bytes): &(WorkerId, u64)| {
            let affinity = if held.len() > 1 { self.affinity(job, worker) } else { 0 };
            (bytes, affinity, Reverse(self.workers[worker].queued_seconds().to_bits()), worker)
        };
        held.iter().map(merit).max().map(|(.., worker)| worker)
    }

    /// The one worker at which all the job's missing inputs are under way.
    fn maker_of_missing(&self, job: &Job) -> Option<WorkerId> {
        if job.inputs.len() > CHAINED_INPUTS_MAX {
            return None;
        }
        let missing = job.inputs.iter().filter(|id| !self.values[id].exists());
        let mut makers = missing.map(|id| match self.tasks.get(&id.job())?.attempts[..] {
            [(worker, _)] => Some(worker),
            _ => None,
        });
        let worker = makers.next()??;
        (makers.all(|other| other == Some(worker)) && self.workers[worker].takes_work())
            .then_some(worker)
    }

    fn own_next(&self, worker: WorkerId) -> Option<Rank> {
        let own = &self.workers[worker];
        [&own.pinned, &own.stealable, &self.unplaced]
            .into_iter()
            .filter_map(|queue| queue.first().copied())
            .min()
    }

    fn steal(&self, thief: WorkerId) -> Option<Rank> {
        let victim = self.workers.iter().max_by_key(|worker| worker.stealable.len())?;
        let choices =
            victim.stealable.iter().take(STEAL_CHOICES).filter(|(_, id)| self.suits(*id, thief));
        let cost = |job: &Job| self.bytes_to_move(job, thief) as i64 - self.affinity(job, thief);
        choices.min_by_key(|(_, id)| cost(&self.tasks[id].job)).copied()
    }

    fn bytes_to_move(&self, job: &Job, worker: WorkerId) -> u64 {
        let slots = job.inputs.iter().map(|id| &self.values[id]);
        let absent = slots.filter(|slot| slot.places().all(|place| place != worker));
        absent.map(|slot| slot.bytes).sum()
    }

    /// What is not yet computed is taken to be as large as a model.
    fn bytes_of(&self, job: &Job) -> u64 {
        let known = job.inputs.iter().map(|id| Some(&self.values[id]).filter(|slot| slot.exists()));
        let inputs: u64 = known.map(|slot| slot.map_or(self.model_bytes, |slot| slot.bytes)).sum();
        inputs + job.op.outputs() as u64 * self.model_bytes
    }

    fn suits(&self, id: JobId, worker: WorkerId) -> bool {
        let task = &self.tasks[&id];
        !task.failed_at.contains(&worker)
            && self.bytes_of(&task.job) <= self.workers[worker].capacity.cache_bytes
    }

    /// False if the worker must first finish something.
    fn try_send(&mut self, id: JobId, worker: WorkerId, now: Instant) -> bool {
        if !self.suits(id, worker) {
            return self.pin_elsewhere(id);
        }
        let job = Arc::clone(&self.tasks[&id].job);
        let bytes = self.bytes_of(&job);
        if !self.workers[worker].has_room_for(bytes) {
            return false;
        }
        self.requeue(id, None);
        self.attempts += 1;
        let attempt = Attempt(self.attempts);
        self.tasks.get_mut(&id).expect("it was queued").attempts.push((worker, attempt));
        // The job goes first, so that the worker knows not to evict its inputs.
        let flight = InFlight { job: Arc::clone(&job), sent: now, bytes, is_cancelled: false };
        self.workers[worker].start_attempt(attempt, flight);
        job.inputs.iter().for_each(|&input| self.supply(input, worker));
        self.cede_inputs(&job, worker);
        for output in outputs(&job) {
            self.satisfy(output);
            let waiters = self.values.get(&output).map_or(&[][..], |slot| slot.uses.waiters());
            for waiter in smallvec::SmallVec::<[_; 4]>::from_slice(waiters) {
                self.enqueue(self.dependencies.task(waiter));
            }
        }
        true
    }

    /// Pins a task to a worker that can run it, or ends the run.
    fn pin_elsewhere(&mut self, id: JobId) -> bool {
        let task = &self.tasks[&id];
        if !self.dependencies.is_ready(task.dependent) {
            self.requeue(id, None);
            return true;
        }
        let Some(other) = self.working().find(|&worker| self.suits(id, worker)) else {
            let bytes = self.bytes_of(&task.job);
            let cause = match task.failed_at[..] {
                [] => format!(
                    "a job's inputs and outputs take {}, more than any worker's cache; raise the workers' \
                     --cache, or give the run threads of its own",
                    memory_limit::DecimalBytes(bytes)
                ),
                _ => self.last_cause.clone(),
            };
            self.failure.get_or_insert(JobError(cause).into());
            return false;
        };
        self.requeue(id, Some(Queue::Pinned(other)));
        true
    }
}
