//! A worker: a gRPC server that computes jobs for any runs, and keeps nothing but a cache.

mod cache;
mod courier;
mod handshake;
mod mailbox;
mod session;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use diagnostic::Diagnostic;
use jobs::Backend;
use models::ModelFile;
use models::data::{Dataset, Partition};
use native::Workload;
use pools::Cores;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, ServerTlsConfig};
use tonic::{Request, Response, Status, Streaming};
use tonic_health::ServingStatus;
use tracing::Instrument;

use self::cache::Cache;
use self::mailbox::{Mailboxes, Receipts};
use self::session::Outbox;
use crate::Token;
use crate::wire::proto::worker_server::{self, WorkerServer};
use crate::wire::proto::{Chunk, Instructions, Notices};
use crate::wire::{MESSAGE_BYTES_MAX, WINDOW_BYTES, describe, is_refusal};

/// How long a worker that is told to stop waits for its runs to take what they need.
pub const DRAIN_TIME_MAX: Duration = Duration::from_secs(25);
/// A run that answers no ping for twice this long has died, and its values are dropped.
const RUN_PING_INTERVAL: Duration = Duration::from_secs(30);

/// Makes backends from the settings that runs send. Errors go to the run's user.
pub trait BackendFactory: Send + Sync + 'static {
    /// Refuses what can be refused before any data is sent, such as a model that outgrows the cache.
    fn accept(&self, settings: &str, cache_bytes: u64) -> Result<OpenBackend, Diagnostic>;
}

/// Makes an accepted run's backend, once its data has arrived.
pub type OpenBackend = Box<
    dyn FnOnce(Arc<Dataset>, Arc<Partition>, Option<Arc<ModelFile>>) -> Result<Prepared, Diagnostic>
        + Send,
>;

/// What computes one run's jobs.
pub struct Prepared {
    /// The backend.
    pub backend: Arc<dyn Backend>,
    /// What it was made from.
    pub workload: Arc<Workload>,
}

/// How a worker serves.
pub struct WorkerOptions {
    /// What all its runs share.
    pub cores: Cores,
    /// What data sets and values may take.
    pub cache_bytes: u64,
    /// The secret that a run must send.
    pub token: Option<Token>,
    /// A certificate chain and its key, both in PEM.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
}

struct WorkerState {
    factory: Box<dyn BackendFactory>,
    cores: Cores,
    cache: Arc<Cache>,
    token: Option<Token>,
    mailboxes: Mailboxes,
    instance: u64,
    draining: watch::Sender<bool>,
}

/// A worker that is ready to serve.
pub struct Worker {
    server: tonic::transport::Server,
    state: Arc<WorkerState>,
}

impl Worker {
    /// # Errors
    /// The certificate or the key is unusable.
    pub fn new(factory: impl BackendFactory, options: WorkerOptions) -> Result<Self, Diagnostic> {
        let WorkerOptions { cores, cache_bytes, token, tls } = options;
        let mut server = tonic::transport::Server::builder()
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(MESSAGE_BYTES_MAX as u32)
            .max_concurrent_streams(16)
            .http2_keepalive_interval(Some(RUN_PING_INTERVAL))
            .http2_keepalive_timeout(Some(RUN_PING_INTERVAL));
        if let Some((chain, key)) = tls {
            let tls = ServerTlsConfig::new()
                .identity(Identity::from_pem(chain, key))
                .timeout(RUN_PING_INTERVAL);
            server = server.tls_config(tls).map_err(|error| describe(&error))?;
        }
        let draining = watch::Sender::new(false);
        let instance = getrandom::u64().map_err(Diagnostic::new)?;
        let (factory, cache, mailboxes) =
            (Box::new(factory), Cache::new(cache_bytes), Mailboxes::default());
        let state =
            Arc::new(WorkerState { factory, cores, cache, token, mailboxes, instance, draining });
        Ok(Self { server, state })
    }

    /// Serves until `should_stop` says so, and then drains.
    pub fn serve(
        self,
        listener: TcpListener,
        should_stop: impl Fn() -> bool,
    ) -> Result<(), Diagnostic> {
        let Self { mut server, state } = self;
        listener.set_nonblocking(true).map_err(Diagnostic::new)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Diagnostic::new)?;
        let result = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener).map_err(Diagnostic::new)?;
            let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
            let (health, health_service) = tonic_health::server::health_reporter();
            health.set_serving::<WorkerServer<Service>>().await;
            let service = WorkerServer::new(Service(Arc::clone(&state)))
                .max_decoding_message_size(MESSAGE_BYTES_MAX);
            let router = server.add_service(health_service).add_service(service);
            let draining = async {
                until(should_stop).await;
                tracing::debug!(runs = state.cache.runs(), "stopping, once the runs have left");
                health.set_not_serving::<WorkerServer<Service>>().await;
                health.set_service_status("", ServingStatus::NotServing).await;
                state.draining.send_replace(true);
                _ = tokio::time::timeout(DRAIN_TIME_MAX, until(|| state.cache.runs() == 0)).await;
            };
            tokio::select! {
                result = router.serve_with_incoming(incoming) => result.map_err(|error| Diagnostic::new(describe(&error))),
                () = draining => Ok(()),
            }
        });
        runtime.shutdown_background();
        result
    }
}

async fn until(is_met: impl Fn() -> bool) {
    while !is_met() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

struct Service(Arc<WorkerState>);

#[tonic::async_trait]
impl worker_server::Worker for Service {
    type WorkStream = ReceiverStream<Result<Notices, Status>>;
    type DeliverStream = Receipts;

    async fn deliver(
        &self,
        request: Request<Streaming<Chunk>>,
    ) -> Result<Response<Receipts>, Status> {
        self.0.mailboxes.accept(request, self.0.cache.budget_bytes).map(Response::new)
    }

    async fn work(
        &self,
        request: Request<Streaming<Instructions>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let state = Arc::clone(&self.0);
        let peer = request.remote_addr().as_ref().map(SocketAddr::to_string).unwrap_or_default();
        if state.token.as_ref().is_some_and(|token| !token.admits(request.metadata())) {
            tracing::info!("{peer}: refused, for a wrong or missing token");
            let remedy = "give the run the worker's token, in SWARM_SIM_TOKEN or with --token-file";
            return Err(Status::unauthenticated(format!(
                "the token is wrong or missing; {remedy}"
            )));
        }
        if *state.draining.borrow() {
            return Err(Status::unavailable("it is stopping"));
        }
        let (sender, receiver) = mpsc::channel(2);
        tokio::spawn(async move {
            let outbox = Outbox(sender);
            tracing::info!("{peer}: a run has come");
            let serving = session::serve(&state, request.into_inner(), &outbox);
            let failure = serving.instrument(tracing::debug_span!("run", peer)).await.err();
            match failure.as_ref().filter(|status| is_refusal(status)) {
                Some(refusal) => tracing::info!("{peer}: refused: {}", refusal.message()),
                None => tracing::info!("{peer}: the run has gone"),
            }
            if let Some(status) = failure {
                tracing::debug!(peer, cause = status.message(), "the connection has closed");
                let _ = outbox.0.send(Err(status)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }
}
