//! What a scheduler and an executor tell each other, in one process or across the wire.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use jobs::{Job, JobError, JobId, Value, ValueId};
use smallvec::SmallVec;

/// Evaluations are no part of the lineage, and take job ids from here on. Their result is always sent.
pub(crate) const FIRST_EVALUATION: JobId = JobId(1 << 60);

/// One try at one job on one worker. A lower number is more urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Attempt(pub u64);

/// Where a worker takes one run's values from other workers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Peer {
    pub address: SocketAddr,
    /// The name in its certificate.
    pub domain: String,
    pub mailbox: Bytes,
}

#[derive(Debug)]
pub(crate) enum Command {
    /// Is answered by exactly one of `Done`, `Failed` and `Cancelled`.
    Run(Attempt, Arc<Job>),
    Put(ValueId, Value),
    /// Now, or once a queued job has made it. A value that has been evicted is on its way anyhow.
    Send(ValueId),
    /// Is answered by the peer's `Received`, or else as `Send` is.
    Pass(ValueId, Arc<Peer>),
    /// The last queued job that needs it may overwrite it, unless a later command asks for it.
    Cede(ValueId),
    Drop(ValueId),
    Cancel(Attempt),
    Ping(u64),
}

#[derive(Debug)]
pub(crate) enum Notice {
    Done {
        attempt: Attempt,
        output_bytes: SmallVec<[u64; 2]>,
        nanos: u64,
    },
    Failed(Attempt, JobError),
    Cancelled(Attempt),
    Value {
        id: ValueId,
        value: Value,
        evicted: bool,
        /// It goes there instead of to the run, if it can.
        to: Option<Arc<Peer>>,
    },
    /// From another worker.
    Received(ValueId),
    /// A ceded value is gone. Follows the answer for the job that took it.
    Spent(ValueId),
    NonFinite(JobId),
    /// The bytes of values that the run may keep there.
    Heartbeat(u64),
    Pong(u64),
    Draining,
}

pub(crate) fn outputs(job: &Job) -> impl Iterator<Item = ValueId> + use<> {
    let id = job.id;
    (0..job.op.outputs()).map(move |position| id.output(position))
}

pub(crate) fn size_bytes(value: &Value) -> u64 {
    4 * value.elements() as u64
}

/// Moves the values in `notices` off the GPU, on a thread that may wait for it.
pub(crate) async fn read_back(mut notices: Vec<Notice>) -> Result<Vec<Notice>, JobError> {
    let is_on_gpu = |it: &Notice| matches!(it, Notice::Value { value: Value::Resident(_), .. });
    if !notices.iter().any(is_on_gpu) {
        return Ok(notices);
    }
    let read = tokio::task::spawn_blocking(move || {
        for notice in &mut notices {
            if let Notice::Value { value, .. } = notice {
                *value = Value::Host(value.to_host()?);
            }
        }
        Ok(notices)
    });
    read.await.map_err(|error| JobError(error.to_string()))?
}
