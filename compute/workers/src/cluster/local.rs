//! The run's own threads, as one more worker.

use std::sync::Arc;

use jobs::{Backend, JobError};
use native::Workload;
use pools::{Cores, Spill};
use tokio::sync::mpsc::unbounded_channel;

use super::hub::Hub;
use super::scheduler::Capacity;
use crate::exchange::read_back;
use crate::executor::{Executor, Setup};

/// Adds them to the scheduler, and returns the future that carries their commands and notices.
pub(super) fn join(
    hub: Arc<Hub>,
    backend: Arc<dyn Backend>,
    cores: Cores,
    workload: Arc<Workload>,
    spill: Arc<Spill>,
) -> Result<impl Future<Output = ()>, JobError> {
    let (outlet, mut notices) = unbounded_channel();
    // A GPU has a budget of its own.
    let is_gpu = backend.batching().is_some();
    let executor = Executor::start(Setup {
        backend,
        cores,
        workload,
        limit_bytes: u64::MAX,
        budget_bytes: Box::new(move || if is_gpu { u64::MAX } else { spill.budget_bytes() / 2 }),
        // Once the pool is gone, nobody wants them.
        outlet: Box::new(move |batch| _ = outlet.send(batch)),
    })?;
    let capacity =
        Capacity { threads: executor.threads(), slots: executor.slots(), cache_bytes: u64::MAX };
    let (link, mut commands) = unbounded_channel();
    let worker = hub.join("local", capacity, None, link);
    Ok(async move {
        let cause = loop {
            let result = tokio::select! {
                Some(batch) = commands.recv() => executor.apply(batch).map_err(|cause| JobError(cause.into())),
                Some(batch) = notices.recv() => read_back(batch).await.map(|batch| hub.handle(worker, batch, 0)),
            };
            if let Err(cause) = result {
                break cause;
            }
        };
        hub.update(|state| _ = state.scheduler.failure.get_or_insert(cause.into()));
    })
}
