//! Decides which worker computes which job, and moves the values that it needs there.
//!
//! This is bookkeeping alone: orders and notices go in, commands and deliveries come out.

mod affinity;
mod ceding;
mod notices;
mod passing;
mod placement;
mod recovery;
#[cfg(test)]
mod tests;
mod values;
mod worker;

pub(crate) use worker::Capacity;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use device_api::DeviceId;
use jobs::{Job, JobId, ValueId};
use pools::Spill;
use sim_core::{
    Backlog, Dependencies, Dependent, Effort, LatestSaved, Load, Order, RunError, Wait,
};
use smallvec::{SmallVec, smallvec};

use self::recovery::RecoveryLog;
use self::values::Slot;
use self::worker::WorkerSlot;
use crate::exchange::{Attempt, Command, FIRST_EVALUATION, Peer, outputs};

/// Copying or moving less than this costs less than the bookkeeping that would avoid it.
const LARGE_BYTES_MIN: u64 = if cfg!(test) { 2_000 } else { 32 << 10 };

/// Its order is the same in every process, so that a seed repeats a simulated failure.
type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// A worker's position in the order of first joining.
pub(crate) type WorkerId = usize;

/// Older orders first, and what is recomputed before all of them.
type Rank = (u64, JobId);

pub(crate) struct Scheduler {
    model_bytes: u64,
    workers: Vec<WorkerSlot>,
    tasks: HashMap<JobId, Task>,
    values: HashMap<ValueId, Slot>,
    /// Tasks that could run, and whose inputs no worker holds.
    unplaced: BTreeSet<Rank>,
    dependencies: Dependencies<JobId>,
    pub backlog: Backlog<()>,
    attempts: u64,
    /// The size of the values that this process holds in memory.
    copies_bytes: u64,
    spill: Arc<Spill>,
    pub recovery_log: RecoveryLog,
    /// A worker is gone, and nothing is placed until `recover` has run.
    needs_recovery: bool,
    served: HashMap<DeviceId, WorkerId>,
    effort: Effort,
    bytes_between_workers: u64,
    /// Why a job last failed, and where.
    last_cause: String,
    pub non_finite: Option<JobId>,
    pub failure: Option<RunError>,
}

/// A job that is not done.
struct Task {
    job: Arc<Job>,
    /// `None` if it is being recomputed.
    order: Option<u64>,
    dependent: Dependent,
    queue: Option<Queue>,
    /// More than one if a straggler has it too.
    attempts: SmallVec<[(WorkerId, Attempt); 1]>,
    failed_at: Vec<WorkerId>,
    lost_workers: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    /// No worker holds any of its inputs.
    Unplaced,
    /// It would best run there, but any worker may steal it.
    Stealable(WorkerId),
    /// Only that worker can run it now.
    Pinned(WorkerId),
}

impl Task {
    fn rank(&self) -> Rank {
        (self.order.unwrap_or(0), self.job.id)
    }
}

impl Scheduler {
    pub fn new(model_bytes: u64, latest: LatestSaved, spill: Arc<Spill>) -> Self {
        Self {
            model_bytes,
            workers: Vec::new(),
            tasks: HashMap::default(),
            values: HashMap::default(),
            unplaced: BTreeSet::new(),
            dependencies: Dependencies::default(),
            backlog: Backlog::default(),
            attempts: 0,
            copies_bytes: 0,
            spill,
            recovery_log: RecoveryLog::new(latest),
            needs_recovery: false,
            served: HashMap::default(),
            effort: Effort::default(),
            bytes_between_workers: 0,
            last_cause: String::new(),
            non_finite: None,
            failure: None,
        }
    }

    /// Takes the next order. Like `recover`, it may read a checkpoint.
    pub fn submit(&mut self, order: Order) -> Result<(), RunError> {
        self.recover()?;
        let number = self.backlog.next_number();
        self.backlog.push(Some(()));
        match order {
            Order::Compute(job) => {
                let job = Arc::new(job);
                self.restore(&job.inputs)?;
                self.values.extend(outputs(&job).map(|id| (id, Slot::default())));
                self.recovery_log.jobs.push_back(Arc::clone(&job));
                self.add_task(job, Some(number));
            }
            Order::Observe { ticket, op, input, flops } => {
                self.restore(&[input])?;
                let id = JobId(FIRST_EVALUATION.0 + number);
                let job = Job { id, op: *op, inputs: smallvec![input], flops };
                let slot =
                    Slot { tickets: vec![(ticket, number)], is_released: true, ..Slot::default() };
                self.values.insert(id.output(0), slot);
                self.add_task(Arc::new(job), Some(number));
            }
            Order::Fetch(ticket, id) => {
                self.restore(&[id])?;
                self.slot(id).tickets.push((ticket, number));
                self.satisfy(id);
            }
            Order::Provide(id, value) => {
                self.values.insert(id, Slot::default());
                self.keep_copy(id, value);
                self.evict_copy(id);
                self.backlog.finish(number);
            }
            Order::Release(id) => {
                self.slot(id).is_released = true;
                self.collect(id);
                self.backlog.finish(number);
            }
        }
        Ok(())
    }

    /// Whether a poll that waits for this should return.
    pub fn meets(&self, wait: Wait) -> bool {
        self.backlog.meets(wait) || self.needs_recovery || self.failure.is_some()
    }

    pub fn load(&mut self) -> Load {
        let workers = self.workers.iter().map(|worker| worker.load.clone()).collect();
        let Self { effort, bytes_between_workers, .. } = *self;
        Load { workers, served: self.served.drain().collect(), effort, bytes_between_workers }
    }

    pub fn has_workers(&self) -> bool {
        self.workers.iter().any(WorkerSlot::takes_work)
    }

    /// Moves out the commands for each worker that has any.
    pub fn commands(&mut self) -> impl Iterator<Item = (WorkerId, Vec<Command>)> {
        let waiting =
            self.workers.iter_mut().enumerate().filter(|(_, worker)| !worker.commands.is_empty());
        waiting.map(|(id, worker)| (id, std::mem::take(&mut worker.commands)))
    }

    /// A worker that comes back gets its old place, and its totals go on.
    pub fn join(
        &mut self,
        name: &str,
        capacity: Capacity,
        peer: Option<Peer>,
        now: Instant,
    ) -> WorkerId {
        let known = self.workers.iter().position(|worker| worker.load.name == name);
        let id = known.unwrap_or_else(|| {
            self.workers.push(WorkerSlot::new(name, capacity, now));
            self.workers.len() - 1
        });
        self.workers[id].connect(capacity, now);
        self.workers[id].peer = peer.map(Arc::new);
        id
    }

    pub fn count_traffic(&mut self, worker: WorkerId, bytes_in: usize, bytes_out: usize) {
        self.workers[worker].load.bytes_in += bytes_in as u64;
        self.workers[worker].load.bytes_out += bytes_out as u64;
    }

    fn add_task(&mut self, job: Arc<Job>, order: Option<u64>) {
        let id = job.id;
        let dependent = self.dependencies.add(id, &job.inputs, &mut self.values, Slot::look);
        let (attempts, failed_at) = Default::default();
        self.tasks.insert(
            id,
            Task { job, order, dependent, queue: None, attempts, failed_at, lost_workers: 0 },
        );
        self.enqueue(id);
    }
}
