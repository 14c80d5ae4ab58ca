//! Takes the values that other workers deliver.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;
use foldhash::HashMap;
use jobs::ValueId;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Status, Streaming};

use crate::Token;
use crate::executor::Executor;
use crate::wire::Reassembler;
use crate::wire::proto::{Chunk, Receipt};

pub(super) const HEADER: &str = "mailbox-bin";
/// Within a long value, receipts this far apart show the sender that it is getting through.
const RECEIPT_INTERVAL: Duration = Duration::from_millis(50);

pub(super) type Receipts = ReceiverStream<Result<Receipt, Status>>;

/// Each run's executor, by the key to its mailbox.
#[derive(Default)]
pub(super) struct Mailboxes(Mutex<HashMap<blake3::Hash, Weak<Executor>>>);

impl Mailboxes {
    /// Gives a mailbox that lasts as long as the executor.
    pub fn open(&self, executor: &Arc<Executor>, token: Option<&Token>) -> Result<Bytes, Status> {
        let mut mailbox = vec![0; 16];
        getrandom::fill(&mut mailbox).map_err(|error| Status::internal(error.to_string()))?;
        let mut all = self.lock();
        all.retain(|_, executor| executor.strong_count() > 0);
        all.insert(Token::key_to(token, &mailbox), Arc::downgrade(executor));
        Ok(mailbox.into())
    }

    pub fn accept(
        &self,
        request: Request<Streaming<Chunk>>,
        limit_bytes: u64,
    ) -> Result<Receipts, Status> {
        let key = request.metadata().get_bin(HEADER).and_then(|key| key.to_bytes().ok());
        let key = key.and_then(|key| blake3::Hash::from_slice(&key).ok());
        let executor = key.and_then(|key| self.lock().get(&key).cloned());
        let executor = executor.ok_or_else(no_such_run)?;
        let (receipts, unsent) = mpsc::channel(16);
        tokio::spawn(async move {
            let taken = take(request.into_inner(), executor, limit_bytes, &receipts).await;
            if let Err(status) = taken {
                let _ = receipts.send(Err(status)).await;
            }
        });
        Ok(ReceiverStream::new(unsent))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<blake3::Hash, Weak<Executor>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn no_such_run() -> Status {
    Status::unauthenticated("it serves no such run, or has another token")
}

async fn take(
    mut chunks: Streaming<Chunk>,
    executor: Weak<Executor>,
    limit_bytes: u64,
    receipts: &mpsc::Sender<Result<Receipt, Status>>,
) -> Result<(), Status> {
    let (mut reassembler, mut last_receipt) = (Reassembler::new(limit_bytes), Instant::now());
    while let Some(chunk) = chunks.message().await? {
        let value = reassembler.add(&chunk).map_err(Status::invalid_argument)?;
        let is_whole = value.is_some();
        if let Some(value) = value {
            let received =
                executor.upgrade().ok_or_else(no_such_run)?.receive(ValueId(chunk.value), value);
            received.map_err(Status::invalid_argument)?;
        }
        if is_whole || last_receipt.elapsed() > RECEIPT_INTERVAL {
            // If the sender has hung up, reading its next chunk fails.
            let _ = receipts.send(Ok(Receipt { is_whole })).await;
            last_receipt = Instant::now();
        }
    }
    Ok(())
}
