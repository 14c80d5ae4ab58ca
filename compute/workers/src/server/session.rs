//! Serves one run, from its hello until it hangs up.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::mpsc;
use tonic::{Status, Streaming};

use super::{WorkerState, handshake};
use crate::exchange::{WorkerEvent, read_back, weigh};
use crate::executor::{Executor, Setup};
use crate::wire::proto::{Instructions, Notices, Welcome, instruction, notice};
use crate::wire::{CommandReader, notices};

const HELLO_PATIENCE: Duration = Duration::from_secs(30);
/// What a queued event costs beside its value.
const EVENT_BYTES: u64 = 128;

pub(super) struct Outbox(pub mpsc::Sender<Result<Notices, Status>>);

impl Outbox {
    /// A run that has hung up shows in the inbox.
    pub async fn say(&self, notices: impl Into<Notices>) {
        let _ = self.0.send(Ok(notices.into())).await;
    }
}

pub(super) async fn serve(
    state: &Arc<WorkerState>,
    mut inbox: Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let _worker = state
        .cache
        .admit()
        .ok_or_else(|| Status::unavailable("it serves too many runs already"))?;
    let first = tokio::time::timeout(HELLO_PATIENCE, handshake::next(&mut inbox)).await;
    let Some(instruction::Kind::Hello(hello)) = first.unwrap_or(Ok(None))? else {
        return Err(Status::invalid_argument("a run must begin with its hello"));
    };
    handshake::check(&hello, state)?;
    tracing::debug!("the run fits this worker; preparing its data and backend");
    outbox.say(notice::Kind::Instance(state.instance)).await;
    let pulse = Duration::from_millis(hello.heartbeat_millis.clamp(10, 10_000).into());
    let heartbeats = async {
        loop {
            tokio::time::sleep(pulse).await;
            outbox.say(notice::Kind::Heartbeat(state.cache.share_bytes())).await;
        }
    };
    let work = async {
        let ready = handshake::prepare(hello, state, &mut inbox, outbox).await?;
        work(state, &ready, inbox, outbox).await
    };
    tokio::select! {
        result = work => result,
        never = heartbeats => { let _: Infallible = never; Ok(()) }
        () = outbox.0.closed() => Ok(()),
    }
}

async fn work(
    state: &Arc<WorkerState>,
    ready: &handshake::Ready,
    inbox: Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let (outlet, mut batches) = mpsc::unbounded_channel();
    let unsent_bytes = Arc::new(AtomicU64::new(0));
    let (cache, counter) = (Arc::clone(&state.cache), Arc::clone(&unsent_bytes));
    let executor = Executor::start(Setup {
        backend: Arc::clone(&ready.prepared.backend),
        cores: state.cores.clone(),
        workload: Arc::clone(&ready.prepared.workload),
        limit_bytes: state.cache.budget_bytes,
        budget_bytes: Box::new(move || cache.share_bytes()),
        outlet: Box::new(move |events| {
            let bytes = events.iter().map(cost).sum();
            counter.fetch_add(bytes, Ordering::Relaxed);
            // Once the session has ended, nobody wants them.
            let _ = outlet.send((events, bytes));
        }),
    });
    let (executor, identity) =
        (executor.map_err(Status::failed_precondition)?, ready.identity.clone());
    let welcome = Welcome {
        backend: identity.backend,
        hardware: identity.hardware,
        probe: identity.probe,
        threads: executor.threads() as u32,
        slots: executor.slots() as u32,
        cache_bytes: state.cache.budget_bytes,
    };
    tracing::debug!(?welcome, "ready for jobs");
    outbox.say(notice::Kind::Welcome(welcome)).await;
    outbox.say(notice::Kind::Heartbeat(state.cache.share_bytes())).await;

    let send = async {
        while let Some((events, bytes)) = batches.recv().await {
            for frame in notices(read_back(events).await.map_err(Status::internal)?) {
                outbox.say(frame).await;
            }
            unsent_bytes.fetch_sub(bytes, Ordering::Relaxed);
        }
        Ok(())
    };
    tokio::select! {
        result = obey(state, &executor, inbox, &unsent_bytes) => result,
        result = send => result,
        result = keep_house(state, &executor, outbox) => result,
    }
}

async fn obey(
    state: &WorkerState,
    executor: &Executor,
    mut inbox: Streaming<Instructions>,
    unsent_bytes: &AtomicU64,
) -> Result<(), Status> {
    let mut reader = CommandReader::new(state.cache.budget_bytes);
    while let Some(Instructions { items }) = inbox.message().await? {
        tracing::trace!(count = items.len(), "instructions have come");
        let commands = items.into_iter().filter_map(|item| reader.read(item).transpose());
        let obeyed = commands.collect::<Result<Vec<_>, _>>().and_then(|all| executor.obey(all));
        obeyed.map_err(Status::invalid_argument)?;
        // A run that does not read its results gets no more, or they would fill the memory.
        while unsent_bytes.load(Ordering::Relaxed) > state.cache.budget_bytes / 4 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
    Ok(())
}

/// Makes room when other runs have come, and tells the run once the worker is to stop.
async fn keep_house(
    state: &WorkerState,
    executor: &Executor,
    outbox: &Outbox,
) -> Result<(), Status> {
    let (mut draining, mut has_told) = (state.draining.clone(), false);
    loop {
        tokio::select! {
            () = async { _ = draining.wait_for(|&is_draining| is_draining).await }, if !has_told => {
                has_told = true;
                outbox.say(notice::Kind::Draining(true)).await;
            }
            () = tokio::time::sleep(Duration::from_secs(1)) => {
                executor.obey([]).map_err(Status::invalid_argument)?;
            }
        }
    }
}

fn cost(event: &WorkerEvent) -> u64 {
    match event {
        WorkerEvent::Value { value, .. } => EVENT_BYTES + weigh(value),
        _ => EVENT_BYTES,
    }
}
