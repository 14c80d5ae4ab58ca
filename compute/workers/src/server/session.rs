//! Serves one run, from its hello until it hangs up.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::mpsc;
use tonic::{Status, Streaming};

use super::courier::{Courier, Parcel, Terms};
use super::{Prepared, WorkerState, handshake};
use crate::exchange::{Notice, read_back, size_bytes};
use crate::executor::{Executor, Setup};
use crate::wire::proto::{Instructions, Notices, Welcome, instruction, notice};
use crate::wire::{CommandReader, encode_notices};

const HELLO_TIMEOUT: Duration = Duration::from_secs(30);
/// What a queued notice costs beside its value.
const EVENT_BYTES: u64 = 128;
/// Another worker is given up sooner than the run would give up this one.
const HEARTBEATS_IN_A_TIMEOUT: u32 = 4;

/// Bytes that wait to leave. They count in the session's total until this is dropped.
pub(super) struct Unsent(Arc<AtomicU64>, u64);

impl Unsent {
    fn new(total: &Arc<AtomicU64>, bytes: u64) -> Self {
        total.fetch_add(bytes, Ordering::Relaxed);
        Self(Arc::clone(total), bytes)
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

pub(super) struct Outbox(pub mpsc::Sender<Result<Notices, Status>>);

impl Outbox {
    /// Ignores a run that has hung up, since reading its instructions then fails.
    pub async fn send(&self, notices: impl Into<Notices>) {
        let _ = self.0.send(Ok(notices.into())).await;
    }
}

pub(super) async fn serve(
    state: &WorkerState,
    mut inbox: Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let permit = state.cache.admit();
    let _permit = permit.ok_or_else(|| Status::unavailable("it serves too many runs already"))?;
    let first = tokio::time::timeout(HELLO_TIMEOUT, handshake::next(&mut inbox)).await;
    let Some(instruction::Kind::Hello(hello)) = first.unwrap_or(Ok(None))? else {
        return Err(Status::invalid_argument("a run must begin with its hello"));
    };
    let open = handshake::accept(&hello, state)?;
    tracing::debug!("the run fits this worker; preparing its data and backend");
    outbox.send(notice::Kind::Instance(state.instance)).await;
    let interval = Duration::from_millis(hello.heartbeat_millis.clamp(10, 10_000).into());
    let heartbeats = async {
        loop {
            tokio::time::sleep(interval).await;
            outbox.send(notice::Kind::Heartbeat(state.cache.share_bytes())).await;
        }
    };
    let work = async {
        let tls_authority = hello.tls_authority.clone();
        let ready = handshake::prepare(hello, open, state, &mut inbox, outbox).await?;
        work(state, ready, tls_authority, HEARTBEATS_IN_A_TIMEOUT * interval, inbox, outbox).await
    };
    tokio::select! {
        result = work => result,
        never = heartbeats => never,
        () = outbox.0.closed() => Ok(()),
    }
}

async fn work(
    state: &WorkerState,
    ready: handshake::Ready,
    tls_authority: Bytes,
    timeout: Duration,
    inbox: Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let Prepared { backend, workload } = ready.prepared;
    let (outlet, mut batches) = mpsc::unbounded_channel();
    let unsent_bytes = Arc::new(AtomicU64::new(0));
    let (cache, counter) = (Arc::clone(&state.cache), Arc::clone(&unsent_bytes));
    let outlet = move |notices: Vec<Notice>| {
        let unsent = Unsent::new(&counter, notices.iter().map(cost).sum());
        // Once the session has ended, nobody wants them.
        let _ = outlet.send((notices, unsent));
    };
    let to_run = outlet.clone();
    let hand_back = Box::new(move |Parcel { id, value, .. }| {
        to_run(vec![Notice::Value { id, value, evicted: false, to: None }]);
    });
    let mut courier =
        Courier::new(Terms { token: state.token.clone(), tls_authority, timeout, hand_back });
    let executor = Executor::start(Setup {
        backend,
        cores: state.cores.clone(),
        workload,
        limit_bytes: state.cache.budget_bytes,
        budget_bytes: Box::new(move || cache.share_bytes()),
        outlet: Box::new(outlet),
    });
    let executor = Arc::new(executor.map_err(|error| Status::failed_precondition(error.0))?);
    let welcome = Welcome {
        backend: ready.identity.backend,
        hardware: ready.identity.hardware,
        probe: ready.identity.probe,
        threads: executor.threads() as u32,
        slots: executor.slots() as u32,
        cache_bytes: state.cache.budget_bytes,
        mailbox: state.mailboxes.open(&executor, state.token.as_ref())?,
    };
    tracing::debug!(welcome.backend, welcome.hardware, welcome.threads, "ready for jobs");
    outbox.send(notice::Kind::Welcome(welcome)).await;
    outbox.send(notice::Kind::Heartbeat(state.cache.share_bytes())).await;

    let send = async {
        while let Some((notices, _unsent)) = batches.recv().await {
            let mut for_run = Vec::with_capacity(notices.len());
            for notice in read_back(notices).await.map_err(|error| Status::internal(error.0))? {
                let bytes = cost(&notice);
                match notice {
                    Notice::Value { id, value, to: Some(peer), .. } => {
                        let _unsent = Unsent::new(&unsent_bytes, bytes);
                        courier.deliver(peer, Parcel { id, value, _unsent });
                    }
                    other => for_run.push(other),
                }
            }
            for frame in encode_notices(for_run) {
                outbox.send(frame).await;
            }
        }
        Ok(())
    };
    // The run's part of the cache shrinks when other runs come.
    let trim = async {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            executor.apply([]).map_err(Status::invalid_argument)?;
        }
    };
    let announce_drain = async {
        _ = state.draining.subscribe().wait_for(|&is_draining| is_draining).await;
        outbox.send(notice::Kind::Draining(true)).await;
        std::future::pending().await
    };
    tokio::select! {
        result = receive(state, &executor, inbox, &unsent_bytes) => result,
        result = send => result,
        result = trim => result,
        never = announce_drain => never,
    }
}

async fn receive(
    state: &WorkerState,
    executor: &Executor,
    mut inbox: Streaming<Instructions>,
    unsent_bytes: &AtomicU64,
) -> Result<(), Status> {
    let mut reader = CommandReader::new(state.cache.budget_bytes);
    while let Some(Instructions { items }) = inbox.message().await? {
        tracing::trace!(count = items.len(), "instructions have come");
        let commands = items.into_iter().filter_map(|item| reader.read(item).transpose());
        let applied = commands.collect::<Result<Vec<_>, _>>().and_then(|all| executor.apply(all));
        applied.map_err(Status::invalid_argument)?;
        // A run that does not read its results gets no more, or they would fill the memory.
        while unsent_bytes.load(Ordering::Relaxed) > state.cache.budget_bytes / 4 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
    Ok(())
}

fn cost(notice: &Notice) -> u64 {
    match notice {
        Notice::Value { value, .. } => EVENT_BYTES + size_bytes(value),
        _ => EVENT_BYTES,
    }
}
