//! Learns what a run needs, gets its data, and sets up its backend.

use std::any::Any;
use std::io::Read;
use std::sync::Arc;

use diagnostic::{Diagnostic, diagnostic};
use flate2::bufread::DeflateDecoder;
use jobs::catch_panic;
use memory_limit::DecimalBytes;
use models::ModelFile;
use models::data::{Dataset, Features, Goal, NO_TARGET, Partition, Samples, Targets};
use serde::de::DeserializeOwned;
use tonic::{Status, Streaming};

use super::cache::CachedPart;
use super::session::Outbox;
use super::{OpenBackend, Prepared, WorkerState};
use crate::identity::Identity;
use crate::wire::proto::{Hello, Instructions, Part, instruction, notice};
use crate::wire::{PIECE_BYTES, PROTOCOL};

pub(super) struct Ready {
    pub prepared: Prepared,
    pub identity: Identity,
    _data: [Option<Arc<CachedPart>>; 3],
}

/// Each message of the handshake holds one instruction.
pub(super) async fn next(
    inbox: &mut Streaming<Instructions>,
) -> Result<Option<instruction::Kind>, Status> {
    let mut items =
        inbox.message().await?.ok_or_else(|| Status::cancelled("the run hung up"))?.items;
    Ok(items.pop().filter(|_| items.is_empty()).and_then(|item| item.kind))
}

pub(super) fn accept(hello: &Hello, state: &WorkerState) -> Result<OpenBackend, Status> {
    if hello.protocol != PROTOCOL {
        return Err(Status::failed_precondition(format!(
            "the worker speaks protocol {PROTOCOL}, and the run protocol {}; use one version of swarm-sim for both",
            hello.protocol
        )));
    }
    state
        .factory
        .accept(&hello.settings, state.cache.budget_bytes)
        .map_err(Status::failed_precondition)
}

pub(super) async fn prepare(
    hello: Hello,
    open: OpenBackend,
    state: &WorkerState,
    inbox: &mut Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<Ready, Status> {
    let (cached_dataset, dataset) = obtain::<Dataset>(hello.dataset, state, inbox, outbox).await?;
    let (cached_partition, partition) =
        obtain::<Partition>(hello.partition, state, inbox, outbox).await?;
    let (cached_file, file) = match hello.model_file {
        None => (None, None),
        part => Some(obtain::<ModelFile>(part, state, inbox, outbox).await?).unzip(),
    };
    let prepare = move || {
        if !is_valid(&dataset) {
            return Err(diagnostic!("the data set is malformed"));
        }
        let prepared = open(dataset, partition, file)?;
        let identity = Identity::of(&*prepared.backend).map_err(Diagnostic::new)?;
        Ok(Ready {
            prepared,
            identity,
            _data: [Some(cached_dataset), Some(cached_partition), cached_file],
        })
    };
    run_blocking(prepare).await.map_err(Status::failed_precondition)
}

async fn obtain<T: Any + DeserializeOwned + Send + Sync>(
    part: Option<Part>,
    state: &WorkerState,
    inbox: &mut Streaming<Instructions>,
    outbox: &Outbox,
) -> Result<(Arc<CachedPart>, Arc<T>), Status> {
    let malformed = || Status::invalid_argument("the data is malformed");
    let part = part.filter(|part| part.blake3.len() == blake3::OUT_LEN).ok_or_else(malformed)?;
    let cached = state.cache.reserve(&part).ok_or_else(|| {
        Status::failed_precondition(format!(
            "data of {} does not fit three quarters of its cache of {}; raise the worker's --cache",
            DecimalBytes(part.bytes),
            DecimalBytes(state.cache.budget_bytes)
        ))
    })?;
    let receive = async || {
        outbox.send(notice::Kind::WantedData(part.blake3.clone())).await;
        let mut bytes = Vec::with_capacity(part.bytes as usize);
        while (bytes.len() as u64) < part.bytes {
            let Some(instruction::Kind::Data(piece)) = next(inbox).await? else {
                return Err(malformed());
            };
            let mut inflated = DeflateDecoder::new(&piece[..]).take(PIECE_BYTES as u64);
            inflated.read_to_end(&mut bytes).map_err(|_| malformed())?;
        }
        let hash = part.blake3.clone();
        let decode = move || {
            let content =
                (blake3::hash(&bytes) == hash[..]).then(|| postcard::from_bytes::<T>(&bytes).ok());
            Ok(content.flatten().map(|content| Arc::new(content) as Arc<dyn Any + Send + Sync>))
        };
        run_blocking(decode).await.ok().flatten().ok_or_else(malformed)
    };
    let content = Arc::clone(cached.content.get_or_try_init(receive).await?);
    Ok((cached, content.downcast().map_err(|_| malformed())?))
}

/// Keeps long work from holding up the heartbeats.
async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Diagnostic> + Send + 'static,
) -> Result<T, Diagnostic> {
    tokio::task::spawn_blocking(|| catch_panic(work)).await.map_err(Diagnostic::new)??
}

/// Whether its counts are those of what it holds, since backends allocate by them.
fn is_valid(dataset: &Dataset) -> bool {
    let width = dataset.shape.iter().try_fold(1usize, |width, &side| width.checked_mul(side));
    let is_valid = |samples: &Samples| {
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
            (Targets::Labels(tokens), &Goal::Tokens { steps, vocabulary }) => {
                samples.count.checked_mul(steps) == Some(tokens.len())
                    && tokens
                        .iter()
                        .all(|&token| token == NO_TARGET || (token as usize) < vocabulary)
            }
            _ => false,
        };
        samples.count == 0
            || has_targets
                && width.and_then(|width| width.checked_mul(samples.count)) == Some(features)
    };
    dataset.goal.steps() > 0
        && [&dataset.train, &dataset.validation, &dataset.test].into_iter().all(is_valid)
}
