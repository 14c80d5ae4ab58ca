//! The threads that compute jobs, in a local pool and in a worker alike.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use jobs::{Backend, JobError, Task, Values, catch_panic};

use crate::Cores;

/// A thread takes small jobs together until they add up to this, to spend less time on the lock.
const TURN_FLOPS: u64 = 1_000_000;
const TURN_TASKS_MAX: usize = 64;

/// Where [`Threads`] get their tasks and leave the results. It lies behind their one lock.
pub trait TaskQueue: Sized + Send + 'static {
    /// The part of its state that is used without the lock.
    type Setup: Send + Sync;
    /// Identifies a running task.
    type Claim;
    /// Why a task has no outputs.
    type Error: From<JobError> + Clone;

    /// The number of tasks that could be claimed now.
    fn ready(&self) -> usize;

    /// Hands out the next ready task, with its floating-point operations.
    fn claim(&mut self) -> Option<(Self::Claim, u64, Task)>;

    /// A thread is about to take this turn or, if that is empty, to sleep.
    fn begin(&mut self, _: &Threads<Self>, _: &Turn<Self>) {}

    /// Readies or refuses a task, without the lock.
    fn prepare(threads: &Threads<Self>, task: &mut Task) -> Result<(), Self::Error>;

    /// Takes the lock, and drains the turn's claims and results.
    fn finish<'a>(threads: &'a Threads<Self>, turn: &mut Turn<Self>) -> MutexGuard<'a, Self>;

    /// A thread has ended with this panic, outside any task.
    fn crash(_: &Threads<Self>, panic: String) {
        panic!("{panic}");
    }
}

/// What a thread does between two looks at the queue.
pub struct Turn<Q: TaskQueue> {
    /// Each with its floating-point operations.
    pub claims: Vec<(Q::Claim, u64)>,
    /// Their sum.
    pub flops: u64,
    tasks: Vec<Result<Task, Q::Error>>,
    /// For each claim, with the seconds that it took.
    pub results: Vec<(Result<Values, Q::Error>, f64)>,
}

/// A thread for each core or, for a backend that batches, for each of its lanes.
pub struct Threads<Q: TaskQueue> {
    /// What they compute on.
    pub backend: Arc<dyn Backend>,
    /// How many they are.
    pub count: usize,
    /// See [`TaskQueue::Setup`].
    pub setup: Q::Setup,
    cores: Cores,
    queue: Mutex<Q>,
    has_work: Condvar,
    /// These two are used only under the lock.
    idle: AtomicUsize,
    is_closing: AtomicBool,
}

impl<Q: TaskQueue> Threads<Q> {
    /// Starts them. They run until [`Threads::close`].
    pub fn start(
        backend: Arc<dyn Backend>,
        cores: Cores,
        setup: Q::Setup,
        queue: Q,
    ) -> Result<(Arc<Self>, Vec<JoinHandle<()>>), JobError> {
        let count = backend.batching().map_or(cores.count(), |batching| batching.lanes);
        let (queue, (has_work, idle, is_closing)) = (Mutex::new(queue), Default::default());
        let threads =
            Arc::new(Self { backend, count, setup, cores, queue, has_work, idle, is_closing });
        let spawn = |lane| {
            let own = Arc::clone(&threads);
            std::thread::Builder::new().name(format!("jobs-{lane}")).spawn(move || {
                catch_panic(|| own.work(lane)).unwrap_or_else(|panic| Q::crash(&own, panic));
            })
        };
        let handles = (0..count).map(spawn).collect::<Result<_, _>>().map_err(|error| {
            threads.close();
            JobError(format!("cannot start {count} threads: {error}; ask for fewer"))
        })?;
        Ok((threads, handles))
    }

    /// Locks the queue.
    pub fn lock(&self) -> MutexGuard<'_, Q> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes one thread if a task is ready. Each that wakes wakes another while work is left.
    pub fn wake(&self, queue: &Q) {
        if queue.ready() > 0 && self.idle.load(Relaxed) > 0 {
            self.has_work.notify_one();
        }
    }

    /// Lets each thread end after its current turn.
    pub fn close(&self) {
        let _queue = self.lock();
        self.is_closing.store(true, Relaxed);
        self.has_work.notify_all();
    }

    fn work(&self, lane: usize) {
        let batching = self.backend.batching();
        let (tasks_max, flops_max) =
            batching.map_or((TURN_TASKS_MAX, TURN_FLOPS), |it| (it.tasks_max, u64::MAX));
        let mut turn = Turn { claims: vec![], flops: 0, tasks: vec![], results: vec![] };
        let mut queue = self.lock();
        while !self.is_closing.load(Relaxed) {
            // No more than this thread's share of what is ready.
            let share = queue.ready().div_ceil(self.count).min(tasks_max);
            turn.flops = 0;
            while turn.tasks.len() < share
                && turn.flops < flops_max
                && let Some((claim, flops, task)) = queue.claim()
            {
                turn.flops = turn.flops.saturating_add(flops);
                turn.claims.push((claim, flops));
                turn.tasks.push(Ok(task));
            }
            queue.begin(self, &turn);
            if turn.tasks.is_empty() {
                self.idle.fetch_add(1, Relaxed);
                queue = self.has_work.wait(queue).unwrap_or_else(PoisonError::into_inner);
                self.idle.fetch_sub(1, Relaxed);
                continue;
            }
            self.wake(&queue);
            drop(queue);
            for task in &mut turn.tasks {
                if let Ok(claimed) = task
                    && let Err(error) = Q::prepare(self, claimed)
                {
                    *task = Err(error);
                }
            }
            match batching {
                Some(_) => self.compute_together(lane, &mut turn),
                None => self.compute_each(&mut turn),
            }
            queue = Q::finish(self, &mut turn);
        }
    }

    fn compute_each(&self, turn: &mut Turn<Q>) {
        let _core = self.cores.take();
        let (mut tasks, mut last) = (turn.tasks.drain(..), Instant::now());
        // A panic fails one task, and the loop goes on with the next.
        while let Err(panic) = catch_panic(|| {
            for task in &mut tasks {
                let result = task.and_then(|task| self.backend.run(task).map_err(Into::into));
                let started = std::mem::replace(&mut last, Instant::now());
                turn.results.push((result, (last - started).as_secs_f64()));
            }
        }) {
            turn.results.push((Err(JobError(panic).into()), 0.0));
        }
    }

    /// One task's failure is the others' too.
    fn compute_together(&self, lane: usize, turn: &mut Turn<Q>) {
        let started = Instant::now();
        let tasks: Result<Vec<_>, _> = turn.tasks.drain(..).collect();
        let run = |tasks| catch_panic(|| self.backend.run_batch(lane, tasks)).map_err(JobError)?;
        let results = match tasks.and_then(|tasks| run(tasks).map_err(Q::Error::from)) {
            Ok(outputs) => outputs.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error); turn.claims.len()],
        };
        turn.results.extend(results.into_iter().map(|result| (result, 0.0)));
        turn.share_out(started.elapsed().as_secs_f64());
    }
}

impl<Q: TaskQueue> Turn<Q> {
    /// Adds time that all its tasks took together to their results, by their arithmetic.
    pub fn share_out(&mut self, seconds: f64) {
        let shares = self.flops as f64 + self.claims.len() as f64;
        for ((_, flops), (_, own)) in self.claims.iter().zip(&mut self.results) {
            *own += seconds * (*flops as f64 + 1.0) / shares;
        }
    }
}
