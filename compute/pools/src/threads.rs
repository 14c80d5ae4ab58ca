//! Runs jobs on this machine's threads.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jobs::{Backend, JobError, JobId, Task, ValueId, Values, catch_panic};
use sim_core::{
    Activity, Claim, Effort, Graph, Load, Order, Pool, Report, RunError, Wait, WorkerLoad,
};

use crate::Cores;
use crate::spill::{Spill, disk_failure, reload};

/// A thread takes small jobs together until they add up to this, to spend less time on the lock.
const TURN_FLOPS: u64 = 1_000_000;
const TURN_TASKS_MAX: usize = 64;
const POLL_TIME_MAX: Duration = Duration::from_millis(100);

/// The most tasks that a thread takes at once, and the work from which it takes no more.
pub fn turn_limits(backend: &dyn Backend) -> (usize, u64) {
    backend
        .batching()
        .map_or((TURN_TASKS_MAX, TURN_FLOPS), |batching| (batching.tasks_max, u64::MAX))
}

/// A pool of threads that share one backend.
pub struct ThreadPool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    backend: Arc<dyn Backend>,
    cores: Cores,
    threads: usize,
    spill: Option<Spill>,
    state: Mutex<State>,
    has_work: Condvar,
    has_news: Condvar,
}

#[derive(Default)]
struct State {
    graph: Graph,
    idle_threads: usize,
    /// What the event loop is asleep for.
    awaited: Option<Wait>,
    failure: Option<RunError>,
    closing: bool,
    jobs: u64,
    effort: Effort,
    to_spill: std::vec::IntoIter<ValueId>,
}

/// What a thread does between two looks at the graph.
#[derive(Default)]
struct Turn {
    claims: Vec<(Claim, Activity)>,
    tasks: Vec<Task>,
    /// With the seconds that each took.
    results: Vec<(Values, f64)>,
}

impl ThreadPool {
    /// Starts a thread for each core or, for a backend that batches, for each of its lanes.
    pub fn new(backend: Arc<dyn Backend>, cores: impl Into<Cores>) -> Result<Self, JobError> {
        Self::spilling(backend, cores, None)
    }

    /// As [`ThreadPool::new`], within a memory budget. A backend that batches has its own.
    pub fn spilling(
        backend: Arc<dyn Backend>,
        cores: impl Into<Cores>,
        spill: Option<Spill>,
    ) -> Result<Self, JobError> {
        let spill = spill.filter(|_| backend.batching().is_none());
        let cores = cores.into();
        let threads = backend.batching().map_or(cores.count(), |batching| batching.lanes);
        let (state, has_work, has_news) = Default::default();
        let shared = Arc::new(Shared { backend, cores, threads, spill, state, has_work, has_news });
        let mut pool = Self { shared, threads: Vec::new() };
        for lane in 0..threads {
            let shared = Arc::clone(&pool.shared);
            let thread = std::thread::Builder::new().name(format!("jobs-{lane}"));
            pool.threads.push(thread.spawn(move || shared.work(lane)).map_err(|error| {
                JobError(format!("cannot start {threads} threads: {error}; ask for fewer"))
            })?);
        }
        Ok(pool)
    }
}

impl Pool for ThreadPool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        let provides = orders.iter().any(|order| matches!(order, Order::Provide(..)));
        let mut state = self.shared.lock();
        for order in orders.drain(..) {
            state.graph.submit(order);
        }
        self.shared.wake_for_ready(&state);
        if provides {
            drop(self.shared.make_room(state)?);
        }
        Ok(())
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        let mut state = self.shared.lock();
        state.awaited = Some(wait);
        let unmet = |state: &mut State| state.failure.is_none() && !state.graph.meets(wait);
        let woken = self.shared.has_news.wait_timeout_while(state, POLL_TIME_MAX, unmet);
        (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.awaited = None;
        state.failure.clone().map_or_else(|| Ok(state.graph.report()), Err)
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(self.shared.backend.first_non_finite()?)
    }

    fn load(&mut self) -> Load {
        let state = self.shared.lock();
        let local = WorkerLoad {
            name: "local".to_owned(),
            threads: self.shared.threads,
            is_connected: true,
            jobs: state.jobs,
            busy_seconds: state.effort.seconds(),
            ..WorkerLoad::default()
        };
        Load { workers: vec![local], served: Vec::new(), effort: state.effort }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.shared.lock().closing = true;
        self.shared.has_work.notify_all();
        for thread in self.threads.drain(..) {
            // A backend's panic was caught and reported as the job's failure.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each thread that wakes passes the call on while work is left.
    fn wake_for_ready(&self, state: &State) {
        if state.idle_threads > 0 && state.graph.ready() > 0 {
            self.has_work.notify_one();
        }
    }

    fn work(&self, lane: usize) {
        let ended = catch_panic(|| self.take_turns(lane)).map_err(|panic| JobError(panic).into());
        if let Err(failure) = ended.flatten() {
            self.lock().failure.get_or_insert(failure);
            self.has_news.notify_one();
        }
    }

    fn take_turns(&self, lane: usize) -> Result<(), RunError> {
        let mut turn = Turn::default();
        let mut state = self.lock();
        while !state.closing && state.failure.is_none() {
            self.claim_turn(&mut state.graph, &mut turn);
            if turn.tasks.is_empty() {
                state.idle_threads += 1;
                state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_threads -= 1;
                continue;
            }
            self.wake_for_ready(&state);
            let has_spilled = state.effort.bytes_spilled > 0;
            drop(state);
            if has_spilled {
                self.bring_back(&mut turn.tasks)?;
            }
            self.compute(lane, &mut turn)?;
            state = self.lock();
            state.jobs += turn.claims.len() as u64;
            for ((claim, activity), (outputs, seconds)) in
                turn.claims.drain(..).zip(turn.results.drain(..))
            {
                state.graph.finish(claim, outputs);
                state.effort.add(activity, seconds);
            }
            if state.awaited.is_some_and(|wait| state.graph.meets(wait)) {
                state.awaited = None;
                self.has_news.notify_one();
            }
            state = self.make_room(state)?;
        }
        Ok(())
    }

    fn compute(&self, lane: usize, turn: &mut Turn) -> Result<(), JobError> {
        if self.backend.batching().is_some() {
            let started = Instant::now();
            let outputs = self.backend.run_batch(lane, std::mem::take(&mut turn.tasks))?;
            let shares = turn.claims.iter().map(|(claim, _)| claim.flops as f64 + 1.0);
            let seconds_a_share = started.elapsed().as_secs_f64() / shares.clone().sum::<f64>();
            turn.results
                .extend(outputs.into_iter().zip(shares.map(|share| share * seconds_a_share)));
            return Ok(());
        }
        let _core = self.cores.take();
        let mut last = Instant::now();
        for task in turn.tasks.drain(..) {
            let (outputs, started) = (self.backend.run(task)?, last);
            last = Instant::now();
            turn.results.push((outputs, (last - started).as_secs_f64()));
        }
        Ok(())
    }

    /// Spills until the values fit the budget, and lets go of the lock while it writes.
    fn make_room<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
    ) -> Result<MutexGuard<'a, State>, RunError> {
        while let Some(spill) = &self.spill
            && let State { graph, to_spill, .. } = &mut *state
            && let Some((id, floats)) = spill.excess(graph, to_spill)
        {
            self.wake_for_ready(&state);
            drop(state);
            let started = Instant::now();
            let spilled = spill.write(id, &floats).map_err(disk_failure)?;
            state = self.lock();
            state.graph.replace(id, spilled);
            state.effort.spilling_seconds += started.elapsed().as_secs_f64();
            state.effort.bytes_spilled += size_of_val(&floats[..]) as u64;
        }
        Ok(state)
    }

    fn bring_back(&self, tasks: &mut [Task]) -> Result<(), RunError> {
        let started = Instant::now();
        let reloaded = reload(tasks).map_err(disk_failure)?;
        if !reloaded.is_empty() {
            let mut state = self.lock();
            reloaded.into_iter().for_each(|(id, value)| state.graph.replace(id, value));
            state.effort.spilling_seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }

    /// Takes no more than this thread's share of what is ready.
    fn claim_turn(&self, graph: &mut Graph, turn: &mut Turn) {
        let (tasks_max, flops_max) = turn_limits(&*self.backend);
        let share = graph.ready().div_ceil(self.threads).min(tasks_max);
        let mut flops = 0u64;
        while turn.tasks.len() < share && flops < flops_max {
            let Some((claim, task)) = graph.claim() else { break };
            flops = flops.saturating_add(claim.flops);
            turn.claims.push((claim, Activity::of(&task.op, task.job.is_some())));
            turn.tasks.push(task);
        }
    }
}
