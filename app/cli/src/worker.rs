//! `swarm-sim worker`.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;

use experiments::remote::{DEFAULT_PORT, TOKEN_VARIABLE, WorkerBackends, read_pem, read_token};
use experiments::{BackendOptions, Error, Registry};
use workers::{Worker, WorkerOptions};

use super::arguments::Threads;
use super::output::Output;
use super::{parse_bytes, units};
use crate::interrupts::{catch_interrupts, is_interrupted};

const THREADS_HELP: &str =
    "Threads for the arithmetic, which all its runs share; by default one for each core";

#[derive(clap::Args)]
#[command(mut_arg("threads", |threads| threads.help(THREADS_HELP)))]
pub(super) struct Arguments {
    /// Where to listen; port 0 picks a free one. Any address but loopback needs a token
    #[arg(long, value_name = "HOST:PORT", default_value_t = format!("127.0.0.1:{DEFAULT_PORT}"))]
    listen: String,
    #[command(flatten)]
    threads: Threads,
    /// What it may keep of data and models
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = parse_bytes)]
    cache: u64,
    /// A file with the secret that runs must show; by default it is in SWARM_SIM_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Serve anyone who can reach the address
    #[arg(long, conflicts_with = "token_file")]
    no_token: bool,
    /// Use TLS, with this certificate chain in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The GPUs for runs with --backend wgpu, by their numbers in the `adapters` command
    #[arg(long = "adapter", value_name = "N,…", value_delimiter = ',')]
    adapters: Vec<usize>,
    /// What each such run's models may take on each GPU
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    gpu_memory: Option<u64>,
}

pub(super) fn worker(
    registry: &Registry,
    arguments: &Arguments,
    output: Output,
) -> Result<(), Error> {
    let at_listen =
        |problem: String| Error::bad_input(format!("--listen {}: {problem}", arguments.listen));
    let addresses = arguments.listen.to_socket_addrs().map_err(|error| {
        at_listen(format!("{error}; give an address and a port, as in 0.0.0.0:{DEFAULT_PORT}"))
    });
    let addresses: Vec<SocketAddr> = addresses?.collect();
    let token =
        if arguments.no_token { None } else { read_token(arguments.token_file.as_deref())? };
    if token.is_none()
        && !arguments.no_token
        && !addresses.iter().all(|each| each.ip().is_loopback())
    {
        return Err(at_listen(format!(
            "other machines could reach it; give the worker and its runs one secret in {TOKEN_VARIABLE} or \
             with --token-file, or on a network that you trust add --no-token"
        )));
    }
    let tls = match (&arguments.tls_cert, &arguments.tls_key) {
        (Some(chain), Some(key)) => Some((
            read_pem("--tls-cert", chain, "CERTIFICATE")?,
            read_pem("--tls-key", key, "PRIVATE KEY")?,
        )),
        _ => None,
    };
    let (adapters, gpu_memory_bytes) = (arguments.adapters.clone(), arguments.gpu_memory);
    // A GPU that is not there is reported now, and not to the first run.
    if !adapters.is_empty() || gpu_memory_bytes.is_some() {
        experiments::backends::adapters(Some(&adapters))?;
    }
    let gpu = BackendOptions { adapters, gpu_memory_bytes, ..BackendOptions::default() };
    let threads = arguments.threads.count();
    let options = WorkerOptions { cores: threads.into(), cache_bytes: arguments.cache, token, tls };
    let worker = Worker::new(WorkerBackends::new(registry, gpu)?, options).map_err(|cause| {
        Error::bad_input(format!(
            "--tls-cert and --tls-key: {cause}; give a certificate and its own key"
        ))
    })?;
    let listener =
        TcpListener::bind(&addresses[..]).and_then(|bound| Ok((bound.local_addr()?, bound)));
    let (address, listener) =
        listener.map_err(|error| at_listen(format!("{error}; choose another")))?;
    catch_interrupts();
    let facts = serde_json::json!({ "address": address, "threads": threads, "cache_bytes": arguments.cache });
    output.result(&facts, || {
        let (plural, cache) =
            (if threads.get() == 1 { "" } else { "s" }, units::bytes(arguments.cache));
        format!("Listening on {address}, with {threads} thread{plural} and a cache of {cache}")
    })?;
    worker.serve(listener, is_interrupted).map_err(Error::failed)
}
