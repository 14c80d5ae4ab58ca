//! Listens, and serves until told to stop.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, thread};

use axum::middleware;
use axum::serve::ListenerExt;

use crate::access::{self, Access};
use crate::downloads::{self, Rebuild};
use crate::questions::{self, Answerer};
use crate::routes;
use crate::shared::Shared;

const TOKEN_LENGTH_MIN: usize = 16;
/// Requests that read the store at once; the others wait.
const READERS_MAX: usize = 8;

/// Why a dashboard cannot be served. The text includes the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The address, the token or the store is at fault.
    #[error("{0}")]
    BadInput(String),
    /// Another program listens at the address.
    #[error("{0} is in use; name another port with --listen, or port 0 for any free one")]
    AddressInUse(String),
    /// Anything else.
    #[error("the dashboard cannot be served: {0}")]
    Failed(#[from] io::Error),
}

/// A dashboard that has its address.
pub struct Server {
    store: PathBuf,
    listener: TcpListener,
    address: SocketAddr,
    token: Option<String>,
    answerer: Answerer,
}

impl Server {
    /// Takes `address`, which is `HOST:PORT`. Any host but loopback needs a token. The store need
    /// not exist yet.
    pub fn bind(store: &Path, address: &str, token: Option<&str>) -> Result<Self, ServeError> {
        let refuse =
            |problem: String| ServeError::BadInput(format!("--listen {address}: {problem}"));
        let candidates: Vec<_> = (address.to_socket_addrs())
            .map_err(|error| refuse(format!("{error}; give HOST:PORT, as in 127.0.0.1:8080")))?
            .collect();
        match token {
            None if candidates.iter().any(|each| !each.ip().is_loopback()) => {
                return Err(refuse(
                    "other machines can reach this address, so it needs a token; set \
                     SWARM_SIM_DASHBOARD_TOKEN, as to the output of `openssl rand -hex 16`"
                        .to_owned(),
                ));
            }
            Some(token)
                if token.len() < TOKEN_LENGTH_MIN
                    || !token.chars().all(|c| c.is_ascii_graphic()) =>
            {
                return Err(ServeError::BadInput(format!(
                    "the dashboard's token needs at least {TOKEN_LENGTH_MIN} ASCII characters and no \
                     space; `openssl rand -hex 16` makes one"
                )));
            }
            _ => {}
        }
        run_store::browse::open(store).map_err(|error| ServeError::BadInput(error.to_string()))?;
        let listener = TcpListener::bind(&*candidates).map_err(|error| match error.kind() {
            io::ErrorKind::AddrInUse => ServeError::AddressInUse(address.to_owned()),
            _ => refuse(format!("{error}; give an address of this machine")),
        })?;
        listener.set_nonblocking(true)?;
        let (address, token) = (listener.local_addr()?, token.map(str::to_owned));
        Ok(Self {
            store: store.to_owned(),
            listener,
            address,
            token,
            answerer: questions::unanswered,
        })
    }

    /// Without one, the routes that compare runs fail.
    pub fn with_answerer(self, answerer: Answerer) -> Self {
        Self { answerer, ..self }
    }

    /// Where a browser finds it.
    pub fn url(&self) -> String {
        if self.address.ip().is_unspecified() {
            return format!("http://localhost:{}/", self.address.port());
        }
        format!("http://{}/", self.address)
    }

    /// Serves until `should_stop`, which is asked ten times a second.
    pub fn serve(
        self,
        rebuild: &Rebuild,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<(), ServeError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(READERS_MAX)
            .enable_all()
            .build()?;
        let (downloads, queue) = downloads::queue();
        let access = Access { is_loopback: self.address.ip().is_loopback(), token: self.token };
        let app = routes::router(Arc::new(Shared::new(self.store, downloads, self.answerer)))
            .layer(middleware::from_fn_with_state(Arc::new(access), access::guard));
        let serving = async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            // Without this, a small answer can wait 40 ms for an acknowledgement.
            let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
            let stopped = async {
                while !should_stop() {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            };
            tokio::select! {
                result = axum::serve(listener, app) => result,
                () = stopped => Ok(()),
            }
        };
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            for _ in 0..downloads::AT_ONCE {
                scope.spawn(|| queue.work(rebuild, &|| is_over.load(Ordering::Relaxed)));
            }
            let result = runtime.block_on(serving);
            is_over.store(true, Ordering::Relaxed);
            Ok(result?)
        })
    }
}
