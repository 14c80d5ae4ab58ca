//! A worker: a gRPC server that computes jobs for any runs, and keeps nothing but a cache.

mod cache;
mod handshake;
mod session;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use jobs::Backend;
use models::data::{Dataset, Partition};
use native::Workload;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, ServerTlsConfig};
use tonic::{Request, Response, Status, Streaming};
use tonic_health::ServingStatus;
use tracing::Instrument;

use self::cache::Cache;
use self::session::Outbox;
use crate::Token;
use crate::wire::proto::worker_server::{self, WorkerServer};
use crate::wire::proto::{Instructions, Notices};
use crate::wire::{MESSAGE_BYTES_MAX, WINDOW_BYTES, describe, is_refusal};
use pools::Cores;

/// How long a worker that is told to stop waits for its runs to take what they need.
pub const DRAIN_TIME_MAX: Duration = Duration::from_secs(25);
/// A run that answers no ping for twice this long has died, and its values are dropped.
const RUN_PING_INTERVAL: Duration = Duration::from_secs(30);

/// Makes backends from the settings that runs send. Errors go to the run's user.
pub trait BackendFactory: Send + Sync + 'static {
    /// Refuses what can be refused before any data is sent.
    fn check(&self, settings: &str) -> Result<(), String>;

    /// The backend for one run, unless its model is larger than `limit_bytes`.
    fn open(
        &self,
        settings: &str,
        dataset: Arc<Dataset>,
        partition: Arc<Partition>,
        limit_bytes: u64,
    ) -> Result<Prepared, String>;
}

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
    /// What a run must show.
    pub token: Option<Token>,
    /// A certificate chain and its key, both in PEM.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
}

struct WorkerState {
    factory: Box<dyn BackendFactory>,
    cores: Cores,
    cache: Arc<Cache>,
    token: Option<Token>,
    instance: u64,
    draining: watch::Receiver<bool>,
}

/// A worker that is ready to serve.
pub struct Worker {
    server: tonic::transport::Server,
    state: Arc<WorkerState>,
    drain: watch::Sender<bool>,
}

impl Worker {
    /// # Errors
    /// The certificate or the key is unusable.
    pub fn new(factory: impl BackendFactory, options: WorkerOptions) -> Result<Self, String> {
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
        let (drain, draining) = watch::channel(false);
        let instance = getrandom::u64().map_err(|error| error.to_string())?;
        let (factory, cache) = (Box::new(factory), Cache::new(cache_bytes));
        Ok(Self {
            server,
            state: Arc::new(WorkerState { factory, cores, cache, token, instance, draining }),
            drain,
        })
    }

    /// Serves until `should_stop` says so, and then drains.
    pub fn serve(
        mut self,
        listener: TcpListener,
        should_stop: impl Fn() -> bool,
    ) -> Result<(), String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| error.to_string())?;
        let result = runtime.block_on(async {
            let listener = listener
                .set_nonblocking(true)
                .and_then(|()| tokio::net::TcpListener::from_std(listener));
            let incoming = TcpIncoming::from(listener.map_err(|error| error.to_string())?)
                .with_nodelay(Some(true));
            let (health, health_service) = tonic_health::server::health_reporter();
            health.set_serving::<WorkerServer<Service>>().await;
            let service = WorkerServer::new(Service(Arc::clone(&self.state)))
                .max_decoding_message_size(MESSAGE_BYTES_MAX);
            let serving = self
                .server
                .add_service(health_service)
                .add_service(service)
                .serve_with_incoming(incoming);
            let draining = async {
                until(should_stop).await;
                tracing::debug!(
                    runs = self.state.cache.runs(),
                    "stopping, once the runs have left"
                );
                health.set_not_serving::<WorkerServer<Service>>().await;
                health.set_service_status("", ServingStatus::NotServing).await;
                self.drain.send_replace(true);
                let _ =
                    tokio::time::timeout(DRAIN_TIME_MAX, until(|| self.state.cache.runs() == 0))
                        .await;
            };
            tokio::select! {
                result = serving => result.map_err(|error| describe(&error)),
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
            match serving.instrument(tracing::debug_span!("run", peer)).await {
                Err(status) if is_refusal(&status) => {
                    tracing::info!("{peer}: refused: {}", status.message());
                    let _ = outbox.0.send(Err(status)).await;
                }
                result => {
                    tracing::info!("{peer}: the run has gone");
                    if let Err(status) = result {
                        tracing::debug!(peer, cause = status.message(), "the session broke off");
                        let _ = outbox.0.send(Err(status)).await;
                    }
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }
}
