//! Runs the jobs that a scheduler sends: in a worker for each of its runs, and in the run's own
//! process when its threads work beside workers.

mod value_cache;

use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use diagnostic::{Diagnostic, diagnostic};
use jobs::{Backend, JobError, JobId, Task, Value, ValueId};
use native::Workload;
use pools::{Cores, TaskQueue, Threads, Turn};
use smallvec::SmallVec;

pub(crate) use self::value_cache::ValueCache;
use crate::exchange::{Attempt, Command, FIRST_EVALUATION, Notice};

/// Results are gathered for this long while there is other work, since each message wakes two threads.
const BATCHING_TIME: Duration = Duration::from_millis(8);
/// Far more than a scheduler queues.
const QUEUED_JOBS_MAX: usize = 1 << 16;

pub(crate) struct Setup {
    pub backend: Arc<dyn Backend>,
    pub cores: Cores,
    pub workload: Arc<Workload>,
    /// The most bytes that one job may allocate, and that the values of queued jobs may take.
    pub limit_bytes: u64,
    /// The most bytes of values to keep, which may change.
    pub budget_bytes: Box<dyn Fn() -> u64 + Send + Sync>,
    /// Takes notices in their order, without waiting.
    pub outlet: Box<dyn Fn(Vec<Notice>) + Send + Sync>,
}

/// Once it is dropped, its threads finish their current jobs and end.
pub(crate) struct Executor(Arc<Threads<State>>);

#[derive(Default)]
struct State {
    value_cache: ValueCache,
    last_flush: Option<Instant>,
    non_finite: Option<JobId>,
    /// From the largest turn so far, to tell whether results would wait too long for the next.
    flops_seen: u64,
    seconds_a_flop: f64,
}

impl Executor {
    pub fn start(setup: Setup) -> Result<Self, JobError> {
        let (backend, cores) = (Arc::clone(&setup.backend), setup.cores.clone());
        Ok(Self(Threads::start(backend, cores, setup, State::default())?.0))
    }

    pub fn threads(&self) -> usize {
        self.0.count
    }

    /// How many ready jobs keep it busy.
    pub fn slots(&self) -> usize {
        self.0.count * self.0.backend.batching().map_or(1, |batching| batching.tasks_max)
    }

    /// With no commands, it only makes room.
    ///
    /// # Errors
    /// The commands break the protocol or a limit.
    pub fn apply(&self, commands: impl IntoIterator<Item = Command>) -> Result<(), Diagnostic> {
        self.change(|cache| commands.into_iter().try_for_each(|command| cache.apply(command)))
    }

    /// Takes a value from another worker.
    pub fn receive(&self, id: ValueId, value: Value) -> Result<(), Diagnostic> {
        self.change(|cache| {
            cache.receive(id, value);
            Ok(())
        })
    }

    fn change(
        &self,
        change: impl FnOnce(&mut ValueCache) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (mut state, setup) = (self.0.lock(), &self.0.setup);
        change(&mut state.value_cache)?;
        state.value_cache.trim((setup.budget_bytes)());
        if state.value_cache.queued() > QUEUED_JOBS_MAX {
            return Err(diagnostic!("too many jobs are queued"));
        }
        if state.value_cache.bytes / 2 > setup.limit_bytes {
            return Err(diagnostic!(
                "the inputs of the queued jobs outgrow the cache"; "raise the worker's --cache"
            ));
        }
        if state.value_cache.is_urgent {
            state.flush(setup);
        }
        self.0.wake(&state);
        Ok(())
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl State {
    fn flush(&mut self, setup: &Setup) {
        (self.last_flush, self.value_cache.is_urgent) = (Some(Instant::now()), false);
        if !self.value_cache.notices.is_empty() {
            (setup.outlet)(std::mem::take(&mut self.value_cache.notices));
        }
    }
}

impl TaskQueue for State {
    type Setup = Setup;
    type Claim = Attempt;
    type Error = JobError;

    fn ready(&self) -> usize {
        self.value_cache.ready()
    }

    fn claim(&mut self) -> Option<(Attempt, u64, Task)> {
        let (attempt, job, inputs) = self.value_cache.claim()?;
        let id = (job.id < FIRST_EVALUATION).then_some(job.id);
        Some((attempt, job.flops, Task { job: id, op: job.op.clone(), inputs }))
    }

    fn begin(&mut self, threads: &Threads<Self>, turn: &Turn<Self>) {
        let expected = Duration::try_from_secs_f64(turn.flops as f64 * self.seconds_a_flop);
        let waited = self.last_flush.map_or(Duration::MAX, |at| at.elapsed());
        let wait = waited.saturating_add(expected.unwrap_or(Duration::MAX));
        let is_running_dry = self.value_cache.queued() <= turn.claims.len() + threads.count;
        let is_urgent = self.value_cache.is_urgent || wait > BATCHING_TIME;
        if turn.claims.is_empty() || is_running_dry || is_urgent {
            self.flush(&threads.setup);
        }
    }

    fn prepare(threads: &Threads<Self>, task: &mut Task) -> Result<(), JobError> {
        let lengths: SmallVec<[usize; 4]> = task.inputs.iter().map(Value::elements).collect();
        let elements = threads.setup.workload.output_elements(&task.op, &lengths)? as u64;
        if elements.saturating_mul(4) > threads.setup.limit_bytes {
            return Err(JobError(
                "the job's output outgrows the cache; raise the worker's --cache".to_owned(),
            ));
        }
        Ok(())
    }

    fn finish<'a>(threads: &'a Threads<Self>, turn: &mut Turn<Self>) -> MutexGuard<'a, Self> {
        // A GPU has only begun the jobs, and this waits for it.
        let started = Instant::now();
        let non_finite = threads.backend.first_non_finite();
        turn.share_out(started.elapsed().as_secs_f64());

        let mut state = threads.lock();
        if turn.flops > state.flops_seen / 2 {
            let seconds: f64 = turn.results.iter().map(|(_, seconds)| seconds).sum();
            state.flops_seen = state.flops_seen.max(turn.flops);
            state.seconds_a_flop = seconds / turn.flops as f64;
        }
        if let Ok(Some(job)) = non_finite
            && state.non_finite.is_none_or(|known| job < known)
        {
            state.non_finite = Some(job);
            state.value_cache.notices.push(Notice::NonFinite(job));
        }
        for ((attempt, _), (result, seconds)) in turn.claims.drain(..).zip(turn.results.drain(..)) {
            let result = non_finite.clone().and(result);
            state.value_cache.finish(attempt, result, (seconds * 1e9) as u64);
        }
        state.value_cache.trim((threads.setup.budget_bytes)());
        state
    }
}
