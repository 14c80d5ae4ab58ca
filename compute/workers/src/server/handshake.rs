//! Learns what a run needs, gets its data, and sets up its backend.

use std::any::Any;
use std::sync::Arc;

use jobs::catch_panic;
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use serde::de::DeserializeOwned;
use tonic::{Status, Streaming};

use super::cache::Kept;
use super::session::Outbox;
use super::{Prepared, WorkerState};
use crate::identity::Identity;
use crate::wire::PROTOCOL;
use crate::wire::proto::{Hello, Instructions, Part, instruction, notice};

pub(super) struct Ready {
    pub prepared: Prepared,
    pub identity: Identity,
    _data: [Arc<Kept>; 2],
}

/// Each message of the handshake holds one instruction.
pub(super) async fn next(
    inbox: &mut Streaming<Instructions>,
) -> Result<Option<instruction::Kind>, Status> {
    let mut items =
        inbox.message().await?.ok_or_else(|| Status::cancelled("the run hung up"))?.items;
    Ok(items.pop().filter(|_| items.is_empty()).and_then(|item| item.kind))
}

pub(super) fn check(hello: &Hello, state: &WorkerState) -> Result<(), Status> {
    if hello.protocol != PROTOCOL {
        return Err(Status::failed_precondition(format!(
            "the worker speaks protocol {PROTOCOL}, and the run protocol {}; use one version of swarm-sim for both",
            hello.protocol
        )));
    }
    state.factory.check(&hello.settings).map_err(Status::failed_precondition)
}

pub(super) async fn prepare(
    hello: Hello,
    state: &Arc<WorkerState>,
    inbox: &mut Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<Ready, Status> {
    let (kept_dataset, dataset) = obtain::<Dataset>(hello.dataset, state, inbox, outbox).await?;
    let (kept_partition, partition) =
        obtain::<Partition>(hello.partition, state, inbox, outbox).await?;
    let state = Arc::clone(state);
    let open = move || {
        if !is_sound(&dataset) {
            return Err("the data set is malformed".to_owned());
        }
        let prepared =
            state.factory.open(&hello.settings, dataset, partition, state.cache.budget_bytes)?;
        let identity = Identity::of(&*prepared.backend).map_err(|error| error.0)?;
        Ok(Ready { prepared, identity, _data: [kept_dataset, kept_partition] })
    };
    aside(open).await.map_err(Status::failed_precondition)
}

async fn obtain<T: Any + DeserializeOwned + Send + Sync>(
    part: Option<Part>,
    state: &WorkerState,
    inbox: &mut Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(Arc<Kept>, Arc<T>), Status> {
    let malformed = || Status::invalid_argument("the data is malformed");
    let part = part.filter(|part| part.blake3.len() == blake3::OUT_LEN).ok_or_else(malformed)?;
    let kept = state.cache.reserve(&part).ok_or_else(|| {
        Status::failed_precondition(format!(
            "data of {} MB does not fit three quarters of its cache of {} MB; raise the worker's --cache",
            part.bytes.div_ceil(1_000_000),
            state.cache.budget_bytes / 1_000_000
        ))
    })?;
    let receive = async || {
        outbox.say(notice::Kind::WantedData(part.blake3.clone())).await;
        let mut bytes = Vec::with_capacity(part.bytes as usize);
        while (bytes.len() as u64) < part.bytes {
            let Some(instruction::Kind::Data(piece)) = next(inbox).await? else {
                return Err(malformed());
            };
            bytes.extend_from_slice(&piece);
        }
        let hash = part.blake3.clone();
        let decode = move || {
            let content =
                (blake3::hash(&bytes) == hash[..]).then(|| postcard::from_bytes::<T>(&bytes).ok());
            Ok(content.flatten().map(|content| Arc::new(content) as Arc<dyn Any + Send + Sync>))
        };
        aside(decode).await.ok().flatten().ok_or_else(malformed)
    };
    let content = Arc::clone(kept.content.get_or_try_init(receive).await?);
    Ok((kept, content.downcast().map_err(|_| malformed())?))
}

/// Keeps long work from holding up the heartbeats.
async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let result = tokio::task::spawn_blocking(|| catch_panic(work).flatten()).await;
    result.map_err(|error| error.to_string())?
}

/// Whether its counts are those of what it holds, since backends allocate by them.
fn is_sound(dataset: &Dataset) -> bool {
    let width = dataset.shape.iter().try_fold(1usize, |width, &side| width.checked_mul(side));
    let is_sound = |samples: &Samples| {
        let features = match &samples.features {
            Features::Bytes(bytes) => bytes.len(),
            Features::Floats(floats) => floats.len(),
        };
        let has_targets = match (&samples.targets, &dataset.goal) {
            (Targets::Labels(labels), Goal::Classes(names)) => {
                labels.len() == samples.count
                    && labels.iter().all(|&label| (label as usize) < names.len())
            }
            (Targets::Values(values), &Goal::Values(each)) => {
                each > 0 && samples.count.checked_mul(each) == Some(values.len())
            }
            _ => false,
        };
        samples.count == 0
            || has_targets
                && width.and_then(|width| width.checked_mul(samples.count)) == Some(features)
    };
    [&dataset.train, &dataset.validation, &dataset.test].into_iter().all(is_sound)
}
