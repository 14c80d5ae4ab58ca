//! Runs jobs on this machine's threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jobs::{Backend, JobError, JobId, Task, ValueId};
use sim_core::{
    Activity, Claim, Effort, Graph, Load, Order, Pool, Report, RunError, Wait, WorkerLoad,
};

use crate::spill::{Spill, disk_failure, reload};
use crate::{Cores, TaskQueue, Threads, Turn};

const POLL_TIME_MAX: Duration = Duration::from_millis(100);
/// A job cannot be stopped, so a thread in a longer one is left to end by itself. Nobody wants its result.
const CLOSING_TIME_MAX: Duration = Duration::from_millis(200);

/// A pool of threads that share one backend.
pub struct ThreadPool {
    threads: Arc<Threads<State>>,
    handles: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Setup {
    spill: Option<Spill>,
    has_spilled: AtomicBool,
    has_news: Condvar,
}

#[derive(Default)]
struct State {
    graph: Graph,
    /// What the event loop is asleep for.
    awaited: Option<Wait>,
    failure: Option<RunError>,
    jobs: u64,
    effort: Effort,
    to_spill: std::vec::IntoIter<ValueId>,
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
        let setup = Setup { spill, ..Setup::default() };
        let (threads, handles) = Threads::start(backend, cores.into(), setup, State::default())?;
        Ok(Self { threads, handles })
    }
}

impl Pool for ThreadPool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        let provides = orders.iter().any(|order| matches!(order, Order::Provide(..)));
        let mut state = self.threads.lock();
        state.graph.submit_all(orders);
        self.threads.wake(&state);
        if provides {
            state = make_room(&self.threads, state);
        }
        state.failure.clone().map_or(Ok(()), Err)
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        let mut state = self.threads.lock();
        state.awaited = Some(wait);
        let unmet = |state: &mut State| state.failure.is_none() && !state.graph.meets(wait);
        let woken = self.threads.setup.has_news.wait_timeout_while(state, POLL_TIME_MAX, unmet);
        (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.awaited = None;
        state.failure.clone().map_or_else(|| Ok(state.graph.report()), Err)
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(self.threads.backend.first_non_finite()?)
    }

    fn load(&mut self) -> Load {
        let state = self.threads.lock();
        let local = WorkerLoad {
            name: "local".to_owned(),
            threads: self.threads.count,
            is_connected: true,
            jobs: state.jobs,
            busy_seconds: state.effort.seconds(),
            ..WorkerLoad::default()
        };
        Load { workers: vec![local], effort: state.effort, ..Load::default() }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.threads.close();
        // A GPU's driver must not be at work when the process ends.
        let (must_end, began) = (self.threads.backend.batching().is_some(), Instant::now());
        for handle in self.handles.drain(..) {
            while !handle.is_finished() && (must_end || began.elapsed() < CLOSING_TIME_MAX) {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
    }
}

impl TaskQueue for State {
    type Setup = Setup;
    type Claim = (Claim, Activity);
    type Error = RunError;

    fn ready(&self) -> usize {
        if self.failure.is_some() { 0 } else { self.graph.ready() }
    }

    fn claim(&mut self) -> Option<(Self::Claim, u64, Task)> {
        let (claim, task) = self.graph.claim()?;
        let (flops, activity) = (claim.flops, Activity::of(&task.op, task.job.is_some()));
        Some(((claim, activity), flops, task))
    }

    fn prepare(threads: &Threads<Self>, task: &mut Task) -> Result<(), RunError> {
        if !threads.setup.has_spilled.load(Relaxed) {
            return Ok(());
        }
        let started = Instant::now();
        let reloaded = reload(task).map_err(disk_failure)?;
        // A value that is only scored does not stay, since it would just be written out again.
        if !reloaded.is_empty() && task.job.is_some() {
            let mut state = threads.lock();
            reloaded.into_iter().for_each(|(id, value)| state.graph.replace(id, value));
            state.effort.spilling_seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }

    fn finish<'a>(threads: &'a Threads<Self>, turn: &mut Turn<Self>) -> MutexGuard<'a, Self> {
        let mut guard = threads.lock();
        let state = &mut *guard;
        state.jobs += turn.claims.len() as u64;
        for (((claim, activity), _), (result, seconds)) in
            turn.claims.drain(..).zip(turn.results.drain(..))
        {
            match result {
                Ok(outputs) => state.graph.finish(claim, outputs),
                Err(failure) => state.fail(threads, failure),
            }
            state.effort.add(activity, seconds);
        }
        if state.awaited.is_some_and(|wait| state.graph.meets(wait)) {
            state.awaited = None;
            threads.setup.has_news.notify_one();
        }
        make_room(threads, guard)
    }

    fn crash(threads: &Threads<Self>, panic: String) {
        threads.lock().fail(threads, JobError(panic).into());
    }
}

impl State {
    fn fail(&mut self, threads: &Threads<Self>, failure: RunError) {
        self.failure.get_or_insert(failure);
        threads.setup.has_news.notify_one();
    }
}

/// Spills until the values fit the budget, and lets go of the lock while it writes.
fn make_room<'a>(
    threads: &'a Threads<State>,
    mut state: MutexGuard<'a, State>,
) -> MutexGuard<'a, State> {
    while let Some(spill) = &threads.setup.spill
        && let State { graph, to_spill, failure: None, .. } = &mut *state
        && let Some((id, floats)) = spill.excess(graph, to_spill)
    {
        // The lock orders this before any claim of the value.
        threads.setup.has_spilled.store(true, Relaxed);
        threads.wake(&state);
        drop(state);
        let started = Instant::now();
        let written = spill.write(id, &floats);
        state = threads.lock();
        match written {
            Ok(spilled) => state.graph.replace(id, spilled),
            Err(error) => state.fail(threads, disk_failure(error)),
        }
        state.effort.spilling_seconds += started.elapsed().as_secs_f64();
        state.effort.bytes_spilled += size_of_val(&floats[..]) as u64;
    }
    state
}
