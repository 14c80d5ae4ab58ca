//! A pool of workers on other machines, with or without threads on this one.

mod discovery;
mod hub;
mod link;
mod local;
mod parts;
mod scheduler;

use std::net::SocketAddr;
use std::sync::{Arc, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jobs::{Backend, JobError, JobId};
use native::Workload;
use sim_core::{LatestSaved, Load, Order, Pool, Report, RunError, Wait};
use tokio::sync::oneshot;

use self::hub::{Hub, Standing, State};
use self::parts::Packed;
use self::scheduler::Scheduler;
use crate::Token;
use crate::identity::Identity;
use pools::{Cores, Spill};

const POLL_TIME_MAX: Duration = Duration::from_millis(100);
const STRAGGLER_INTERVAL: Duration = Duration::from_millis(50);

/// How to reach workers, and how long to bear with them.
#[derive(Clone)]
pub struct ClusterOptions {
    /// Each a `HOST:PORT`. A name may have many addresses, and they may change.
    pub names: Vec<String>,
    /// Finds the addresses of a name.
    pub lookup: fn(&str) -> std::io::Result<Vec<SocketAddr>>,
    /// What the workers ask for.
    pub token: Option<Token>,
    /// How to check their certificates, if they use TLS.
    pub tls: Option<Tls>,
    /// A worker that is silent for this long is lost.
    pub timeout: Duration,
    /// How long to go without any worker.
    pub patience: Duration,
}

/// Whom to trust.
#[derive(Clone)]
pub struct Tls {
    /// The certificate that signed the workers', in PEM.
    pub authority: Vec<u8>,
    /// The name in their certificates, if not the one that they are called by.
    pub name: Option<String>,
}

/// What one run has computed.
pub struct Work<'a> {
    /// The data.
    pub workload: &'a Arc<Workload>,
    /// All else that a worker's [`BackendFactory`](crate::BackendFactory) needs.
    pub settings: String,
    /// What computes on this machine, if anything does.
    pub local: Option<(Arc<dyn Backend>, Cores)>,
    /// The run's checkpoints, from which lost values are recomputed.
    pub latest: LatestSaved,
    /// Bounds the values on this machine.
    pub spill: Spill,
}

/// Why a run cannot begin on its workers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClusterError {
    /// A worker and the run do not fit.
    #[error("{0}")]
    Refused(String),
    /// No worker could be reached.
    #[error("{0}")]
    Failed(String),
    /// The caller gave up waiting.
    #[error("interrupted")]
    Interrupted,
}

/// Spreads one run's jobs over workers, which may come, go and fail.
pub struct ClusterPool {
    network: Arc<Transport>,
    /// Dropping the sender ends the thread, and with it every connection.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    alone_since: Option<Instant>,
}

struct Transport {
    hub: Arc<Hub>,
    options: ClusterOptions,
    settings: String,
    parts: [Packed; 2],
}

impl ClusterPool {
    /// Tries every worker once, and without threads of its own waits until one has joined.
    pub fn connect(
        work: Work,
        options: ClusterOptions,
        is_interrupted: impl Fn() -> bool,
    ) -> Result<Self, ClusterError> {
        let Work { workload, settings, local, latest, spill } = work;
        let spill = Arc::new(spill);
        let model_len = workload.network().len();
        let identity = local.as_ref().map(|(backend, _)| Identity::of(&**backend)).transpose();
        let identity = identity.map_err(|error| ClusterError::Failed(error.0))?;
        let scheduler = Scheduler::new(4 * model_len as u64, latest, Arc::clone(&spill));
        let hub = Arc::new(Hub::new(scheduler, identity));
        let untried =
            options.names.iter().map(|name| (discovery::key_of_lookup(name), Standing::Untried));
        hub.lock().standings.extend(untried);
        let local = local.map(|(backend, cores)| {
            local::join(Arc::clone(&hub), backend, cores, Arc::clone(workload), spill)
        });
        let local = local.transpose().map_err(ClusterError::Failed)?;
        let parts = [Packed::of(&**workload.dataset()), Packed::of(&**workload.partition())];
        let network = Arc::new(Transport { hub, options, settings, parts });
        let thread = start(Arc::clone(&network), local)
            .map_err(|error| ClusterError::Failed(error.to_string()))?;
        let pool = Self { network, thread: Some(thread), alone_since: None };
        pool.await_workers(is_interrupted)?;
        Ok(pool)
    }

    /// The name of the backend that computes, and its hardware.
    pub fn backend(&self) -> (String, String) {
        let identity = self.network.hub.lock().identity.clone().expect("something has joined");
        (identity.backend, identity.hardware)
    }

    /// How many workers on other machines are at work now.
    pub fn workers(&self) -> usize {
        self.network
            .hub
            .lock()
            .standings
            .values()
            .filter(|&standing| *standing == Standing::Joined)
            .count()
    }

    fn await_workers(&self, is_interrupted: impl Fn() -> bool) -> Result<(), ClusterError> {
        let (Transport { hub, options, .. }, started) = (&*self.network, Instant::now());
        let (mut state, mut has_told) = (hub.lock(), false);
        loop {
            for (address, standing) in &state.standings {
                if let Standing::Refused(cause) = standing {
                    return Err(ClusterError::Refused(format!("worker {address}: {cause}")));
                }
            }
            if !state.standings.values().any(|standing| *standing == Standing::Untried) {
                if !std::mem::replace(&mut has_told, true) {
                    absent(&state)
                        .iter()
                        .for_each(|line| tracing::info!("worker {line}; it may still join"));
                }
                if state.scheduler.has_workers() {
                    state.is_under_way = true;
                    return Ok(());
                }
                if started.elapsed() >= options.patience {
                    return Err(ClusterError::Failed(self.loneliness(&state)));
                }
            }
            if is_interrupted() {
                return Err(ClusterError::Interrupted);
            }
            state = hub
                .has_news
                .wait_timeout(state, POLL_TIME_MAX)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }

    fn loneliness(&self, state: &State) -> String {
        format!(
            "no worker has been in reach for {} s:\n  {}\nStart one, or raise --wait-for-workers.",
            self.network.options.patience.as_secs_f64(),
            absent(state).join("\n  ")
        )
    }
}

fn absent(state: &State) -> Vec<String> {
    let line = |(address, standing): (&String, &Standing)| match standing {
        Standing::Absent(cause) | Standing::Refused(cause) => Some(format!("{address}: {cause}")),
        _ => None,
    };
    state.standings.iter().filter_map(line).collect()
}

fn start(
    network: Arc<Transport>,
    local: Option<impl Future<Output = ()> + Send + 'static>,
) -> std::io::Result<(oneshot::Sender<()>, JoinHandle<()>)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    local.into_iter().for_each(|local| drop(runtime.spawn(local)));
    for name in &network.options.names {
        runtime.spawn(discovery::watch(Arc::clone(&network), name.clone()));
    }
    runtime.spawn(async move {
        loop {
            tokio::time::sleep(STRAGGLER_INTERVAL).await;
            network.hub.update(|state| state.scheduler.double_stragglers(Instant::now()));
        }
    });
    let (stop, stopped) = oneshot::channel();
    let thread = std::thread::Builder::new().name("network".to_owned()).spawn(move || {
        let _ = runtime.block_on(stopped);
        runtime.shutdown_background();
    })?;
    Ok((stop, thread))
}

impl Pool for ClusterPool {
    fn submit(&mut self, orders: &mut Vec<Order>) -> Result<(), RunError> {
        self.network
            .hub
            .update(|state| orders.drain(..).try_for_each(|order| state.scheduler.submit(order)))
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        let hub = &self.network.hub;
        let mut state = hub.lock();
        state.awaited = Some(wait);
        let woken = hub
            .has_news
            .wait_timeout_while(state, POLL_TIME_MAX, |state| !state.scheduler.meets(wait));
        (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.awaited = None;
        if hub.is_poisoned() {
            return Err(JobError("the scheduler has panicked; resume the run".to_owned()).into());
        }
        state.scheduler.move_on();
        state.scheduler.recover()?;
        state.dispatch();
        state.scheduler.failure.clone().map_or(Ok(()), Err)?;
        let is_alone = !state.scheduler.has_workers() && state.scheduler.has_orders();
        self.alone_since = is_alone.then(|| self.alone_since.unwrap_or_else(Instant::now));
        if self.alone_since.is_some_and(|since| since.elapsed() >= self.network.options.patience) {
            return Err(RunError::NoWorkers(self.loneliness(&state)));
        }
        Ok(state.scheduler.report())
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(self.network.hub.lock().scheduler.non_finite)
    }

    fn load(&mut self) -> Load {
        self.network.hub.lock().scheduler.load()
    }
}

impl Drop for ClusterPool {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            // A panic there has been reported as the run's failure.
            let _ = thread.join();
        }
    }
}
