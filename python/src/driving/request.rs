//! The arguments of a call, as `_requests.py` has prepared them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use diagnostic::{Diagnostic, diagnostic};
use experiments::loading::Source;
use experiments::running::{CheckpointOptions, ComputeOptions, Workers};
use experiments::{BackendName, BackendOptions, Error};
use pyo3::prelude::*;
use settings_file::Document;

#[derive(Clone, FromPyObject)]
pub struct Scenario {
    /// A file, or the name of a bundled one.
    path: Option<PathBuf>,
    /// Otherwise, as JSON.
    text: String,
    replacements: Vec<String>,
}

impl Scenario {
    pub fn with_source<T>(
        &self,
        code: impl FnOnce(&Source) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let locate = |given: PathBuf| {
            let name = format!("{}: ", given.display());
            cli::locate_scenario(given).map_err(|fault| fault.after(name))
        };
        let path = self.path.clone().map(locate).transpose()?;
        let document = match &path {
            Some(path) => Document::read(path)?,
            None => {
                Document::from_value(serde_json::from_str(&self.text).map_err(Diagnostic::new)?, "")
            }
        };
        let path = path.as_deref().unwrap_or(Path::new(""));
        code(&Source::of(document, path, &self.replacements, "setting")?)
    }
}

#[derive(Clone, FromPyObject)]
pub struct Compute {
    threads: Option<usize>,
    memory: Option<String>,
    backend: String,
    adapters: Vec<usize>,
    gpu_memory: Option<String>,
    workers: Option<Reach>,
    checkpoints: Option<String>,
    checkpoint_budget: Option<String>,
}

/// `swarm_sim.Workers`.
#[derive(Clone, FromPyObject)]
struct Reach {
    names: Vec<String>,
    token_file: Option<PathBuf>,
    tls_ca: Option<PathBuf>,
    tls_name: Option<String>,
    timeout_seconds: f64,
    wait_seconds: f64,
}

fn bytes(key: &str, size: &Option<String>) -> Result<Option<u64>, Diagnostic> {
    size.as_deref().map(cli::parse_bytes).transpose().map_err(|fault| fault.at_key(key))
}

impl Compute {
    pub fn options(&self) -> Result<ComputeOptions, Error> {
        let backend = BackendName::named(&self.backend).ok_or_else(|| {
            diagnostic!("backend" => "there is no {:?}", self.backend; "use auto, native, flex or wgpu")
        })?;
        Ok(ComputeOptions {
            threads: self.threads,
            memory_bytes: bytes("memory", &self.memory)?,
            backend: BackendOptions {
                backend,
                adapters: self.adapters.clone(),
                gpu_memory_bytes: bytes("gpu_memory", &self.gpu_memory)?,
                no_batching: false,
            },
            workers: self.workers.clone().map(Reach::workers).transpose()?,
        })
    }

    pub fn checkpoints(&self) -> Result<CheckpointOptions, Error> {
        let url = self.checkpoints.as_deref().map(str::parse).transpose();
        let budget = bytes("checkpoint_budget", &self.checkpoint_budget)?;
        Ok(CheckpointOptions {
            url: url.map_err(|fault: Diagnostic| fault.at_key("checkpoints"))?,
            budget_bytes: budget.unwrap_or(CheckpointOptions::default().budget_bytes),
        })
    }
}

impl Reach {
    fn workers(self) -> Result<Workers, Diagnostic> {
        let span = |seconds| {
            Duration::try_from_secs_f64(seconds)
                .map_err(|_| diagnostic!("workers" => "{seconds} seconds are no time to wait"))
        };
        let mut workers = Workers::at(self.names);
        (workers.token_file, workers.tls_ca) = (self.token_file, self.tls_ca);
        (workers.timeout, workers.wait) = (span(self.timeout_seconds)?, span(self.wait_seconds)?);
        workers.tls_name = self.tls_name;
        Ok(workers)
    }
}
