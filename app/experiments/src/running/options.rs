//! Where a run is computed and kept. No result depends on them, the backend aside.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use run_store::CheckpointsUrl;

use super::Workers;
use crate::{BackendOptions, Error};

pub const THREADS_MAX: i64 = 4096;

/// One for each core.
pub fn default_threads() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

#[derive(Clone, Debug, Default)]
pub struct ComputeOptions {
    /// On this machine; by default one for each core.
    pub threads: Option<usize>,
    /// What models may take on this machine; by default half its memory.
    pub memory_bytes: Option<u64>,
    pub backend: BackendOptions,
    pub workers: Option<Workers>,
}

#[derive(Clone)]
pub struct CheckpointOptions {
    /// A bucket, in place of the folder beside the store.
    pub url: Option<CheckpointsUrl>,
    pub budget_bytes: u64,
}

impl Default for CheckpointOptions {
    fn default() -> Self {
        Self { url: None, budget_bytes: 10 << 30 }
    }
}

impl CheckpointOptions {
    /// Tries the bucket, if there is one, and says so if that takes a while.
    pub fn check(&self) -> Result<(), Error> {
        let Some(url) = &self.url else { return Ok(()) };
        std::thread::scope(|scope| {
            let (_trying, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                if ended.recv_timeout(Duration::from_secs(3)) == Err(RecvTimeoutError::Timeout) {
                    tracing::info!(
                        "note: {url} does not answer yet; trying for a minute. It needs AWS_ACCESS_KEY_ID or a role"
                    );
                }
            });
            Ok(url.check()?)
        })
    }
}
