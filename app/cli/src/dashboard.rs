//! `swarm-sim dashboard`, and `--dashboard` for the commands that run something.

mod answers;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use dashboard::{ModelRequest, Rebuilt, ServeError, Server};
use diagnostic::Diagnostic;
use experiments::rebuild::Rebuilder;
use experiments::{Error, Registry};
use serde_json::json;

use super::arguments::Database;
use super::output::{self, Output};
use crate::interrupts::{catch_interrupts, is_interrupted};

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
const ANY_PORT: &str = "127.0.0.1:0";
const TOKEN_VARIABLE: &str = "SWARM_SIM_DASHBOARD_TOKEN";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    database: Database,
    /// Where to serve; by default 127.0.0.1:8080, or a free port if that is taken. Any host but
    /// loopback needs a token in SWARM_SIM_DASHBOARD_TOKEN
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

pub(super) fn serve(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let store = &arguments.database.db;
    let server = bind(store, arguments.listen.as_deref())?;
    if !store.exists() {
        output::note(&format!("{} has no runs yet; they show as they start", store.display()));
    }
    catch_interrupts();
    let url = server.url();
    output.result(&json!({ "url": url }), || format!("Dashboard at {url} (Ctrl-C stops it)"))?;
    server.serve(&|request| rebuild(registry, request), &is_interrupted).map_err(explain)?;
    Err(Error::Interrupted)
}

/// The flags with which a run is served while it goes on.
#[derive(clap::Args)]
pub(super) struct Alongside {
    /// Serve the dashboard meanwhile and, in a terminal, afterwards until Ctrl-C
    #[arg(long, value_name = "HOST:PORT", require_equals = true)]
    dashboard: Option<Option<String>>,
}

impl Alongside {
    /// Does `work`, which may be what makes the store.
    pub fn during(
        &self,
        registry: &Registry,
        store: &Path,
        work: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(address) = &self.dashboard else { return work() };
        let server = bind(store, address.as_deref())?;
        let (url, is_over) = (server.url(), AtomicBool::new(false));
        output::tell(&format!("Dashboard at {url}"));
        thread::scope(|scope| {
            let should_stop = || is_over.load(Ordering::Relaxed) || is_interrupted();
            let serving = scope
                .spawn(move || server.serve(&|request| rebuild(registry, request), &should_stop));
            // Also if `work` panics, or the scope would wait for the server for ever.
            let stop = SetOnDrop(&is_over);
            let result = work();
            // A script must get its exit status; a person wants to look at the result.
            if result.is_ok() && io::stdout().is_terminal() && io::stdin().is_terminal() {
                output::tell(&format!("The dashboard stays at {url} until Ctrl-C"));
                catch_interrupts();
            } else {
                drop(stop);
            }
            let served = serving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            result.and(served.map_err(explain))
        })
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn bind(store: &Path, address: Option<&str>) -> Result<Server, Error> {
    let token = std::env::var_os(TOKEN_VARIABLE).filter(|token| !token.is_empty());
    let token = token.as_ref().map(|token| token.to_string_lossy());
    match Server::bind(store, address.unwrap_or(DEFAULT_ADDRESS), token.as_deref()) {
        Err(ServeError::AddressInUse(_)) if address.is_none() => {
            Server::bind(store, ANY_PORT, token.as_deref())
        }
        bound => bound,
    }
    .map(|server| server.with_answerer(answers::answer))
    .map_err(explain)
}

fn rebuild(registry: &Registry, request: ModelRequest) -> Result<Rebuilt, Diagnostic> {
    let ModelRequest { store, run, model, progress, .. } = request;
    let rebuilder = Rebuilder { progress, ..Rebuilder::new(registry, run) };
    let rebuilt = rebuilder.rebuild(store, model).map_err(Diagnostic::new)?;
    Ok(Rebuilt { file: rebuilt.to_safetensors(), warnings: rebuilt.warnings })
}

fn explain(error: ServeError) -> Error {
    Error::new(!matches!(error, ServeError::Failed(_)), error.to_string())
}
