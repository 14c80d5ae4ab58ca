//! Runs the jobs that a scheduler sends: in a worker for each of its runs, and in the run's own
//! process when its threads work beside workers.

mod value_cache;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jobs::{Backend, Job, JobError, JobId, Task, Value, Values, catch_panic};
use native::Workload;
use smallvec::SmallVec;

pub(crate) use self::value_cache::ValueCache;
use crate::exchange::{Attempt, Command, FIRST_OBSERVER, WorkerEvent};
use pools::Cores;
use pools::turn_limits;

/// Results are gathered for this long while there is other work, since each message wakes two threads.
const GATHERING_TIME: Duration = Duration::from_millis(8);
/// Far more than a scheduler queues.
const QUEUED_JOBS_MAX: usize = 1 << 16;

pub(crate) struct Setup {
    pub backend: Arc<dyn Backend>,
    pub cores: Cores,
    pub workload: Arc<Workload>,
    /// The most bytes that one job may allocate, and that the values of queued jobs may take.
    pub limit_bytes: u64,
    /// The bytes of values to keep, which may change.
    pub budget_bytes: Box<dyn Fn() -> u64 + Send + Sync>,
    /// Takes events in their order, without waiting.
    pub outlet: Box<dyn Fn(Vec<WorkerEvent>) + Send + Sync>,
}

/// Its threads end, once it is dropped, with the jobs that they are at.
pub(crate) struct Executor(Arc<Shared>);

struct Shared {
    setup: Setup,
    threads: usize,
    state: Mutex<State>,
    has_work: Condvar,
}

struct State {
    value_cache: ValueCache,
    last_told: Instant,
    non_finite: Option<JobId>,
    is_closing: bool,
}

impl Executor {
    pub fn start(setup: Setup) -> Result<Self, String> {
        let threads =
            setup.backend.batching().map_or(setup.cores.count(), |batching| batching.lanes);
        let value_cache = ValueCache::default();
        let state = Mutex::new(State {
            value_cache,
            last_told: Instant::now(),
            non_finite: None,
            is_closing: false,
        });
        let executor = Self(Arc::new(Shared { setup, threads, state, has_work: Condvar::new() }));
        for lane in 0..threads {
            let shared = Arc::clone(&executor.0);
            let thread = std::thread::Builder::new().name(format!("jobs-{lane}"));
            let spawned = thread.spawn(move || shared.work(lane));
            spawned.map_err(|error| {
                format!("cannot start {threads} threads: {error}; ask for fewer")
            })?;
        }
        Ok(executor)
    }

    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// How many ready jobs keep it busy.
    pub fn slots(&self) -> usize {
        self.0.threads * self.0.setup.backend.batching().map_or(1, |batching| batching.tasks_max)
    }

    /// With no commands, it only makes room.
    ///
    /// # Errors
    /// The commands break the protocol or a limit.
    pub fn obey(&self, commands: impl IntoIterator<Item = Command>) -> Result<(), &'static str> {
        let (mut state, setup) = (self.0.lock(), &self.0.setup);
        commands.into_iter().try_for_each(|command| state.value_cache.obey(command))?;
        state.value_cache.trim((setup.budget_bytes)());
        if state.value_cache.queued() > QUEUED_JOBS_MAX {
            return Err("too many jobs are queued");
        }
        if state.value_cache.bytes / 2 > setup.limit_bytes {
            return Err(
                "the inputs of the queued jobs outgrow the cache; raise the worker's --cache",
            );
        }
        if state.value_cache.is_urgent {
            self.0.tell(&mut state);
        }
        if state.value_cache.ready() > 0 {
            self.0.has_work.notify_one();
        }
        Ok(())
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.0.lock().is_closing = true;
        self.0.has_work.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, state: &mut State) {
        (state.last_told, state.value_cache.is_urgent) = (Instant::now(), false);
        if !state.value_cache.events.is_empty() {
            (self.setup.outlet)(std::mem::take(&mut state.value_cache.events));
        }
    }

    fn work(&self, lane: usize) {
        // From the largest turn so far, to tell whether results would wait too long for the next.
        let (mut flops_seen, mut seconds_a_flop) = (0, 0.0);
        let mut state = self.lock();
        while !state.is_closing {
            let (turn, flops) = self.claim_turn(&mut state.value_cache);
            let expected = Duration::try_from_secs_f64(flops as f64 * seconds_a_flop);
            let wait = state.last_told.elapsed().saturating_add(expected.unwrap_or(Duration::MAX));
            let is_running_dry = state.value_cache.queued() <= turn.len() + self.threads;
            if turn.is_empty()
                || is_running_dry
                || state.value_cache.is_urgent
                || wait > GATHERING_TIME
            {
                self.tell(&mut state);
            }
            if turn.is_empty() {
                state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            if state.value_cache.ready() > 0 {
                self.has_work.notify_one();
            }
            drop(state);

            let attempts: Vec<_> =
                turn.iter().map(|(attempt, job, _)| (*attempt, job.flops)).collect();
            let core = self.setup.backend.batching().is_none().then(|| self.setup.cores.take());
            let started = Instant::now();
            let results = self.compute(lane, turn);
            let non_finite = self.setup.backend.first_non_finite();
            let seconds = started.elapsed().as_secs_f64();
            drop(core);
            if flops > flops_seen / 2 {
                (flops_seen, seconds_a_flop) = (flops_seen.max(flops), seconds / flops as f64);
            }

            state = self.lock();
            if let Ok(Some(job)) = non_finite
                && state.non_finite.is_none_or(|known| job < known)
            {
                state.non_finite = Some(job);
                state.value_cache.events.push(WorkerEvent::NonFinite(job));
            }
            let shares = flops as f64 + attempts.len() as f64;
            for ((attempt, own_flops), result) in attempts.into_iter().zip(results) {
                let result = non_finite.clone().and(result).map_err(|error| error.0);
                let nanos = seconds * 1e9 * (own_flops as f64 + 1.0) / shares;
                state.value_cache.finish(attempt, result, nanos as u64);
            }
            state.value_cache.trim((self.setup.budget_bytes)());
        }
    }

    fn claim_turn(&self, value_cache: &mut ValueCache) -> (Vec<(Attempt, Arc<Job>, Values)>, u64) {
        let (tasks_max, flops_max) = turn_limits(&*self.setup.backend);
        let share = value_cache.ready().div_ceil(self.threads).min(tasks_max);
        let (mut turn, mut flops) = (Vec::with_capacity(share), 0u64);
        while turn.len() < share && flops < flops_max {
            let Some(claimed) = value_cache.claim() else { break };
            flops = flops.saturating_add(claimed.1.flops);
            turn.push(claimed);
        }
        (turn, flops)
    }

    /// One job's failure is the others' too only where they are computed as one.
    fn compute(
        &self,
        lane: usize,
        turn: Vec<(Attempt, Arc<Job>, Values)>,
    ) -> Vec<Result<Values, JobError>> {
        let (backend, count) = (&self.setup.backend, turn.len());
        let tasks = turn.into_iter().map(|(_, job, inputs)| self.task(&job, inputs));
        if backend.batching().is_none() {
            let run = |task| catch_panic(|| backend.run(task)).map_err(JobError).flatten();
            return tasks.map(|task| task.and_then(run)).collect();
        }
        let run =
            |tasks| catch_panic(|| backend.run_batch(lane, tasks)).map_err(JobError).flatten();
        match tasks.collect::<Result<_, _>>().and_then(run) {
            Ok(outputs) => outputs.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error); count],
        }
    }

    fn task(&self, job: &Job, inputs: Values) -> Result<Task, JobError> {
        let lengths: SmallVec<[usize; 4]> = inputs.iter().map(Value::elements).collect();
        let elements = self.setup.workload.output_elements(&job.op, &lengths)? as u64;
        if elements.saturating_mul(4) > self.setup.limit_bytes {
            return Err(JobError(
                "the job's output outgrows the cache; raise the worker's --cache".to_owned(),
            ));
        }
        Ok(Task { job: (job.id < FIRST_OBSERVER).then_some(job.id), op: job.op.clone(), inputs })
    }
}
