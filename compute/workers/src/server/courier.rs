//! Delivers one run's values to other workers, and hands back those that do not get there.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use jobs::{Value, ValueId};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::metadata::MetadataValue;
use tonic::{Request, Streaming};

use super::mailbox;
use super::session::Unsent;
use crate::Token;
use crate::exchange::Peer;
use crate::wire::proto::worker_client::WorkerClient;
use crate::wire::proto::{Chunk, Receipt};
use crate::wire::{chunks, describe, endpoint};

/// How long values for a peer that was out of reach go to the run, before it is called again.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// After a link has stalled, that many timeouts instead, so that one that keeps stalling costs a run little.
const STALLED_TIMEOUTS: u32 = 30;
/// Each takes a connection. Values for any more go to the run.
const PEERS_MAX: usize = 256;

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
#[error("it is silent")]
struct Silent;

pub(super) struct Parcel {
    pub id: ValueId,
    pub value: Value,
    pub _unsent: Unsent,
}

pub(super) struct Terms {
    pub token: Option<Token>,
    /// Empty without TLS.
    pub tls_authority: Bytes,
    /// A peer that is silent for this long is out of reach.
    pub timeout: Duration,
    pub hand_back: Box<dyn Fn(Parcel) + Send + Sync>,
}

/// Dropping it ends every connection.
pub(super) struct Courier {
    terms: Arc<Terms>,
    routes: HashMap<Arc<Peer>, UnboundedSender<Parcel>>,
    tasks: JoinSet<()>,
}

impl Courier {
    pub fn new(terms: Terms) -> Self {
        Self { terms: Arc::new(terms), routes: HashMap::default(), tasks: JoinSet::new() }
    }

    pub fn deliver(&mut self, peer: Arc<Peer>, parcel: Parcel) {
        if !self.routes.contains_key(&peer) {
            // A worker that has joined anew has another mailbox. Its old route ends once it is empty.
            self.routes.retain(|known, _| known.address != peer.address);
            while self.tasks.try_join_next().is_some() {}
            if self.routes.len() >= PEERS_MAX {
                return (self.terms.hand_back)(parcel);
            }
        }
        let route = self.routes.entry(peer).or_insert_with_key(|peer| {
            let (route, parcels) = mpsc::unbounded_channel();
            self.tasks.spawn(serve_route(Arc::clone(&self.terms), Arc::clone(peer), parcels));
            route
        });
        route.send(parcel).unwrap_or_else(|unsent| (self.terms.hand_back)(unsent.0));
    }
}

/// Only the first call keeps parcels waiting, so a firewall costs a run one timeout.
async fn serve_route(terms: Arc<Terms>, peer: Arc<Peer>, mut parcels: UnboundedReceiver<Parcel>) {
    let (mut called, mut was_in_reach) = (call(&terms, &peer).await, true);
    loop {
        let mut unconfirmed = VecDeque::new();
        was_in_reach |= called.is_ok();
        let carried = async { carry(called?, &mut parcels, &mut unconfirmed, terms.timeout).await };
        let Err(cause) = carried.await else { return };
        let pause =
            if cause.is::<Silent>() { terms.timeout * STALLED_TIMEOUTS } else { RETRY_INTERVAL };
        unconfirmed.into_iter().for_each(&terms.hand_back);
        let Some(next) = parcels.recv().await else { return };
        (terms.hand_back)(next);
        if std::mem::take(&mut was_in_reach) {
            let (address, cause) = (peer.address, describe(&*cause));
            tracing::info!(
                "worker {address} is out of reach, so its values go through the run: {cause}"
            );
        }
        let mut retry = std::pin::pin!(async {
            sleep(pause).await;
            call(&terms, &peer).await
        });
        called = loop {
            tokio::select! {
                called = &mut retry => break called,
                Some(parcel) = parcels.recv() => (terms.hand_back)(parcel),
            }
        };
    }
}

/// No value leaves before the peer has shown that it serves the run.
async fn call(
    terms: &Terms,
    peer: &Peer,
) -> Result<(mpsc::Sender<Chunk>, Streaming<Receipt>), Failure> {
    let authority = Some(&*terms.tls_authority).filter(|pem| !pem.is_empty());
    let (outbox, unsent) = mpsc::channel(4);
    let mut request = Request::new(ReceiverStream::new(unsent));
    let mut key =
        MetadataValue::from_bytes(Token::key_to(terms.token.as_ref(), &peer.mailbox).as_bytes());
    key.set_sensitive(true);
    request.metadata_mut().insert_bin(mailbox::HEADER, key);
    let reply = async {
        let channel = endpoint(peer.address, authority, &peer.domain)?.connect().await?;
        Ok::<_, Failure>(WorkerClient::new(channel).deliver(request).await?)
    };
    Ok((outbox, timeout(terms.timeout, reply).await??.into_inner()))
}

/// Ends well once the route is closed, and all its parcels have arrived.
async fn carry(
    (outbox, mut receipts): (mpsc::Sender<Chunk>, Streaming<Receipt>),
    parcels: &mut UnboundedReceiver<Parcel>,
    unconfirmed: &mut VecDeque<Parcel>,
    patience: Duration,
) -> Result<(), Failure> {
    let (mut unsent, mut deadline, mut is_open) = (VecDeque::new(), Instant::now(), true);
    while is_open || !unconfirmed.is_empty() {
        tokio::select! {
            // Receipts that came while this process was frozen count before the deadline does.
            biased;
            receipt = receipts.message() => {
                if receipt?.ok_or("it has hung up")?.is_whole {
                    unconfirmed.pop_front();
                }
                deadline = Instant::now() + patience;
            }
            room = outbox.reserve(), if !unsent.is_empty() => {
                room.map_err(|_| "it has hung up")?.send(unsent.pop_front().expect("a chunk is left"));
            }
            parcel = parcels.recv(), if is_open => match parcel {
                Some(parcel) => {
                    if unconfirmed.is_empty() {
                        deadline = Instant::now() + patience;
                    }
                    unsent.extend(chunks(parcel.id, parcel.value.clone(), false));
                    unconfirmed.push_back(parcel);
                }
                None => is_open = false,
            },
            () = sleep_until(deadline), if !unconfirmed.is_empty() => return Err(Silent.into()),
        }
    }
    Ok(())
}
