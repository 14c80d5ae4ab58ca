//! The flags that say where a run is computed and kept. No result depends on them, the backend aside.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use run_store::CheckpointsUrl;

use super::worker_flags::WorkerFlags;
use crate::cli::parse_bytes;
use crate::{BackendOptions, Error};

pub(crate) const THREADS_MAX: i64 = 4096;

#[derive(Clone, clap::Args)]
pub(crate) struct ComputeOptions {
    /// Threads for the arithmetic on this machine; by default one for each core, and 0 for workers only
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=THREADS_MAX))]
    pub threads: Option<u32>,
    /// What models may take on this machine; the rest waits on disk, beside the store. By default
    /// half the memory of the machine or its cgroup
    #[arg(long = "memory", value_name = "SIZE", value_parser = parse_bytes)]
    pub memory_bytes: Option<u64>,
    #[command(flatten)]
    pub backend: BackendOptions,
    #[command(flatten)]
    pub workers: WorkerFlags,
}

#[derive(Clone, clap::Args)]
pub(crate) struct CheckpointOptions {
    /// Keep checkpoints in an S3 bucket, set up by the AWS_… variables, instead of beside the store
    #[arg(long = "checkpoints", value_name = "s3://BUCKET/PREFIX")]
    pub url: Option<CheckpointsUrl>,
    /// Thin out a run's older checkpoints beyond this size; the newest always stays
    #[arg(long = "checkpoint-budget", value_name = "SIZE", default_value = "10GiB", value_parser = parse_bytes)]
    pub budget_bytes: u64,
}

impl CheckpointOptions {
    /// Tries the bucket, if there is one, and says so if that takes a while.
    pub fn check(&self) -> Result<(), Error> {
        let Some(url) = &self.url else { return Ok(()) };
        std::thread::scope(|scope| {
            let (_trying, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                if ended.recv_timeout(Duration::from_secs(3)) == Err(RecvTimeoutError::Timeout) {
                    crate::cli::tell(&format!(
                        "note: {url} does not answer yet; trying for a minute. It needs AWS_ACCESS_KEY_ID or a role"
                    ));
                }
            });
            Ok(url.check()?)
        })
    }
}
