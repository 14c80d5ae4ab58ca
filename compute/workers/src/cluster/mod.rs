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
use pools::{Cores, Spill};
use sim_core::{LatestSaved, Load, Order, Pool, Report, RunError, Wait};
use tokio::sync::oneshot;

use self::hub::{Hub, LinkStatus, State};
use self::parts::EncodedPart;
use self::scheduler::Scheduler;
use crate::Token;
use crate::identity::Identity;

const POLL_TIME_MAX: Duration = Duration::from_millis(100);
const STRAGGLER_INTERVAL: Duration = Duration::from_millis(50);

/// How to reach workers, and how long to wait for them.
#[derive(Clone)]
pub struct ClusterOptions {
    /// Each a `HOST:PORT`. A name may have many addresses, and they may change.
    pub names: Vec<String>,
    /// Finds the addresses of a name.
    pub lookup: fn(&str) -> std::io::Result<Vec<SocketAddr>>,
    /// The secret that the workers require.
    pub token: Option<Token>,
    /// How to check their certificates, if they use TLS.
    pub tls: Option<Tls>,
    /// A worker that is silent for this long is lost.
    pub timeout: Duration,
    /// How long to go without any worker.
    pub patience: Duration,
}

/// Which certificates to trust.
#[derive(Clone)]
pub struct Tls {
    /// The certificate that signed the workers', in PEM.
    pub authority: Vec<u8>,
    /// The name in their certificates, if not the one that they are called by.
    pub name: Option<String>,
}

/// What one run needs computed.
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
pub enum ConnectError {
    /// A worker is incompatible with the run, or refuses it.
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
    transport: Arc<Transport>,
    /// Dropping the sender ends the thread, and with it every connection.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    no_worker_since: Option<Instant>,
}

struct Transport {
    hub: Arc<Hub>,
    options: ClusterOptions,
    settings: String,
    /// The data set, the partition, and any model's file.
    parts: Vec<EncodedPart>,
}

impl ClusterPool {
    /// Tries every worker once, and without threads of its own waits until one has joined.
    pub fn connect(
        work: Work,
        options: ClusterOptions,
        is_interrupted: impl Fn() -> bool,
    ) -> Result<Self, ConnectError> {
        let Work { workload, settings, local, latest, spill } = work;
        let spill = Arc::new(spill);
        let model_len = workload.network().len();
        let identity = local.as_ref().map(|(backend, _)| Identity::of(&**backend)).transpose();
        let identity = identity.map_err(|error| ConnectError::Failed(error.0))?;
        let scheduler = Scheduler::new(4 * model_len as u64, latest, Arc::clone(&spill));
        let hub = Arc::new(Hub::new(scheduler, identity));
        let untried =
            options.names.iter().map(|name| (discovery::key_of_lookup(name), LinkStatus::Untried));
        hub.lock().statuses.extend(untried);
        let local = local.map(|(backend, cores)| {
            local::join(Arc::clone(&hub), backend, cores, Arc::clone(workload), spill)
        });
        let local = local.transpose().map_err(|error| ConnectError::Failed(error.0))?;
        let parts =
            [EncodedPart::of(&**workload.dataset()), EncodedPart::of(&**workload.partition())];
        let parts = parts
            .into_iter()
            .chain(workload.network().file().map(|it| EncodedPart::of(&**it)))
            .collect();
        let transport = Arc::new(Transport { hub, options, settings, parts });
        let thread = start(Arc::clone(&transport), local)
            .map_err(|error| ConnectError::Failed(error.to_string()))?;
        let pool = Self { transport, thread: Some(thread), no_worker_since: None };
        pool.await_workers(is_interrupted)?;
        Ok(pool)
    }

    /// The name of the backend that computes, and its hardware.
    pub fn backend(&self) -> (String, String) {
        let identity = self.transport.hub.lock().identity.clone().expect("something has joined");
        (identity.backend, identity.hardware)
    }

    /// How many workers on other machines are at work now.
    pub fn workers(&self) -> usize {
        let state = self.transport.hub.lock();
        state.statuses.values().filter(|&status| *status == LinkStatus::Joined).count()
    }

    fn await_workers(&self, is_interrupted: impl Fn() -> bool) -> Result<(), ConnectError> {
        let (Transport { hub, options, .. }, started) = (&*self.transport, Instant::now());
        let (mut state, mut has_logged) = (hub.lock(), false);
        loop {
            for (address, status) in &state.statuses {
                if let LinkStatus::Refused(cause) = status {
                    return Err(ConnectError::Refused(format!("worker {address}: {cause}")));
                }
            }
            if !state.statuses.values().any(|status| *status == LinkStatus::Untried) {
                if !std::mem::replace(&mut has_logged, true) {
                    for line in absent(&state) {
                        tracing::info!("worker {line}; it may still join");
                    }
                }
                if state.scheduler.has_workers() {
                    state.is_under_way = true;
                    return Ok(());
                }
                if started.elapsed() >= options.patience {
                    return Err(ConnectError::Failed(self.describe_absence(&state)));
                }
            }
            if is_interrupted() {
                return Err(ConnectError::Interrupted);
            }
            let woken = hub.has_news.wait_timeout(state, POLL_TIME_MAX);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn describe_absence(&self, state: &State) -> String {
        format!(
            "no worker has been in reach for {} s:\n  {}\nStart one, or raise --wait-for-workers.",
            self.transport.options.patience.as_secs_f64(),
            absent(state).join("\n  ")
        )
    }
}

fn absent(state: &State) -> Vec<String> {
    let line = |(address, status): (&String, &LinkStatus)| match status {
        LinkStatus::Absent(cause) | LinkStatus::Refused(cause) => {
            Some(format!("{address}: {cause}"))
        }
        _ => None,
    };
    state.statuses.iter().filter_map(line).collect()
}

fn start(
    transport: Arc<Transport>,
    local: Option<impl Future<Output = ()> + Send + 'static>,
) -> std::io::Result<(oneshot::Sender<()>, JoinHandle<()>)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    local.into_iter().for_each(|local| drop(runtime.spawn(local)));
    for name in &transport.options.names {
        runtime.spawn(discovery::watch(Arc::clone(&transport), name.clone()));
    }
    runtime.spawn(async move {
        loop {
            tokio::time::sleep(STRAGGLER_INTERVAL).await;
            transport.hub.update(|state| state.scheduler.speculate(Instant::now()));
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
        self.transport
            .hub
            .update(|state| orders.drain(..).try_for_each(|order| state.scheduler.submit(order)))
    }

    fn poll(&mut self, wait: Wait) -> Result<Report, RunError> {
        let hub = &self.transport.hub;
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
        state.scheduler.recovery_log.truncate();
        state.scheduler.recover()?;
        state.dispatch();
        state.scheduler.failure.clone().map_or(Ok(()), Err)?;
        let lacks_workers = !state.scheduler.has_workers() && !state.scheduler.backlog.is_empty();
        self.no_worker_since =
            lacks_workers.then(|| self.no_worker_since.unwrap_or_else(Instant::now));
        if self
            .no_worker_since
            .is_some_and(|since| since.elapsed() >= self.transport.options.patience)
        {
            return Err(RunError::NoWorkers(self.describe_absence(&state)));
        }
        Ok(state.scheduler.backlog.report())
    }

    fn first_non_finite(&mut self) -> Result<Option<JobId>, RunError> {
        Ok(self.transport.hub.lock().scheduler.non_finite)
    }

    fn load(&mut self) -> Load {
        self.transport.hub.lock().scheduler.load()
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
