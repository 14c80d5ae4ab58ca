//! Sets up the pool for one run.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use jobs::Backend;
use pools::{Cores, IdlePool, MemoryBudget, Spill, ThreadPool};
use run_store::Run;
use sim_core::{LatestSaved, Load, Pool};
use workers::{ClusterOptions, ClusterPool, ConnectError, Work};

use super::{ComputeOptions, THREADS_MAX, Workers, default_threads};
use crate::remote::Assignment;
use crate::{BackendName, BackendOptions, Cancel, Error, Experiment};

/// What a dry run has in the store in place of a backend.
const NO_BACKEND: &str = "none";
const RUNS_AT_ONCE_MAX: usize = 4;

/// Runs experiments on one set of threads and workers, from any number of threads at once.
pub struct Runner {
    pub(super) options: ComputeOptions,
    place: Place,
    memory: MemoryBudget,
    pub(crate) cancel: Cancel,
}

enum Place {
    Threads(Cores),
    /// With or without threads on this machine.
    Workers(ClusterOptions, Option<Cores>),
}

/// A pool, and what computes in it.
pub(super) struct RunPool {
    pub pool: Box<dyn Pool>,
    pub backend: String,
    pub hardware: String,
    pub description: String,
    local: Option<Arc<dyn Backend>>,
}

impl Runner {
    pub fn new(options: &ComputeOptions, cancel: Cancel) -> Result<Self, Error> {
        let refuse = |problem: &str| Err(Error::bad_input(problem));
        if options.threads > Some(THREADS_MAX as usize) {
            return refuse(&format!("threads: give at most {THREADS_MAX}"));
        }
        let threads = options.threads.map_or(Some(default_threads()), NonZeroUsize::new);
        let names_a_gpu =
            !options.backend.adapters.is_empty() || options.backend.gpu_memory_bytes.is_some();
        let place = match (options.workers.as_ref().map(Workers::resolve).transpose()?, threads) {
            (None, None) => {
                return refuse("--threads 0 leaves the work to workers; name them with --workers");
            }
            (Some(_), None) if names_a_gpu => {
                return refuse(
                    "with --threads 0 this machine computes nothing; give --adapter and --gpu-memory to the workers",
                );
            }
            (None, Some(threads)) => Place::Threads(threads.into()),
            (Some(cluster), threads) => Place::Workers(cluster, threads.map(Cores::from)),
        };
        let memory =
            options.memory_bytes.map_or_else(MemoryBudget::of_this_machine, MemoryBudget::new);
        Ok(Self { options: options.clone(), place, memory, cancel })
    }

    /// How many jobs this machine computes at once.
    pub fn threads(&self) -> usize {
        match &self.place {
            Place::Threads(cores) | Place::Workers(_, Some(cores)) => cores.count(),
            Place::Workers(_, None) => 0,
        }
    }

    /// How many runs keep it busy. Each holds its devices' models, and a few fill any pool.
    pub fn runs_at_once(&self, backend: BackendName) -> usize {
        match self.threads() {
            _ if backend == BackendName::Wgpu => 1,
            0 => RUNS_AT_ONCE_MAX,
            threads => threads.min(RUNS_AT_ONCE_MAX),
        }
    }

    /// With a run that it goes on from or varies, it gets what gives that one's bits, or is refused.
    pub(super) fn open(
        &self,
        experiment: &Experiment,
        resumed: Option<&Run>,
        latest: LatestSaved,
        store: Option<&Path>,
    ) -> Result<RunPool, Error> {
        if experiment.is_dry {
            let ComputeOptions { threads, memory_bytes, backend, .. } = &self.options;
            let has_flags = threads.is_some()
                || memory_bytes.is_some()
                || *backend != BackendOptions::default();
            if has_flags || matches!(self.place, Place::Workers(..)) {
                tracing::warn!(
                    "a dry run computes nothing, so flags for threads, workers, memory and backends have no effect",
                );
            }
            return Ok(RunPool {
                pool: Box::new(IdlePool::default()),
                backend: NO_BACKEND.to_owned(),
                hardware: "dry run".to_owned(),
                description: "no backend, as a dry run".to_owned(),
                local: None,
            });
        }
        let mut options = self.options.backend.clone();
        if let Some(run) = resumed {
            options.backend = backend_of(run, options.backend)?;
        }
        let spill = spill_for(store, &self.memory);
        let run_pool = match &self.place {
            Place::Threads(cores) => self.on_threads(experiment, &options, cores, spill)?,
            Place::Workers(cluster, cores) => {
                self.on_workers(experiment, &options, cluster, cores.clone(), latest, spill)?
            }
        };
        if let Some(run) = resumed
            && options.backend != BackendName::Native
            && run_pool.hardware != run.hardware
        {
            return Err(Error::bad_input(format!(
                "run {} was computed on {}, and {} on {} would round differently; \
                 go on with it on such a machine, or run its scenario anew",
                run.id, run.hardware, run_pool.backend, run_pool.hardware
            )));
        }
        Ok(run_pool)
    }

    fn on_threads(
        &self,
        experiment: &Experiment,
        options: &BackendOptions,
        cores: &Cores,
        spill: Spill,
    ) -> Result<RunPool, Error> {
        let chosen = experiment.backend_for(cores.count(), options)?;
        let backend = &chosen.backend;
        if backend.batching().is_some() && self.options.threads.is_some() {
            tracing::warn!("--threads has no effect on a GPU, which one thread feeds");
        }
        if backend.batching().is_some() && self.options.memory_bytes.is_some() {
            return Err(Error::bad_input(
                "--memory does not reach a GPU; use --gpu-memory, or --backend native",
            ));
        }
        Ok(RunPool {
            pool: Box::new(ThreadPool::spilling(Arc::clone(backend), cores.clone(), Some(spill))?),
            backend: backend.name().to_owned(),
            hardware: backend.hardware(),
            description: chosen.to_string(),
            local: Some(chosen.backend),
        })
    }

    fn on_workers(
        &self,
        experiment: &Experiment,
        options: &BackendOptions,
        cluster: &ClusterOptions,
        cores: Option<Cores>,
        latest: LatestSaved,
        spill: Spill,
    ) -> Result<RunPool, Error> {
        if experiment.loaded_inputs.module.as_ref().is_some_and(|it| it.needs_pytorch()) {
            return Err(Error::bad_input(
                "workers run no code that is sent to them, and so no model that needs PyTorch itself; \
                 leave the workers out, or write the model so that it can be translated",
            ));
        }
        if options.no_batching && !matches!(options.backend, BackendName::Auto | BackendName::Wgpu)
        {
            return Err(Error::bad_input(
                "--no-batching applies only to GPUs; remove it, or use --backend wgpu",
            ));
        }
        // This machine settles `auto`, so that the digest does not depend on which worker answers first.
        let is_needed = cores.is_some() || options.backend == BackendName::Auto;
        let backend = is_needed
            .then(|| experiment.backend(options))
            .transpose()?
            .map(|chosen| chosen.backend);
        let name = backend
            .as_ref()
            .map_or_else(|| options.backend.to_string(), |backend| backend.name().to_owned());
        let local = backend.zip(cores);
        let work = Work {
            workload: &experiment.loaded_inputs.workload,
            settings: Assignment::text(experiment, &name, options.no_batching)?,
            local: local.clone(),
            latest,
            spill,
        };
        self.cancel.arm();
        let connected = ClusterPool::connect(work, cluster.clone(), || self.cancel.is_cancelled());
        let pool = connected.map_err(|error| match error {
            ConnectError::Interrupted => Error::Interrupted,
            error => Error::new(matches!(error, ConnectError::Refused(_)), error.to_string()),
        })?;
        let ((backend, hardware), workers) = (pool.backend(), pool.workers());
        let here = if local.is_some() { " and this machine" } else { "" };
        let plural = if workers == 1 { "" } else { "s" };
        let description = format!("{backend} ({hardware}), by {workers} worker{plural}{here}");
        let local = local.map(|(backend, _)| backend);
        Ok(RunPool { pool: Box::new(pool), backend, hardware, description, local })
    }
}

/// Beside the store, or else in the cache. Not among the temporary files, which are often in memory.
pub fn spill_for(store: Option<&Path>, memory: &MemoryBudget) -> Spill {
    let folder = match store {
        Some(store) => store.parent().map(Path::to_owned),
        None => Some(datasets::Cache::from_environment().folder).filter(|cache| cache.is_dir()),
    };
    let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
    Spill::new(memory, folder.as_deref().unwrap_or(Path::new(".")))
}

fn backend_of(run: &Run, asked: BackendName) -> Result<BackendName, Error> {
    let own = BackendName::named(&run.backend);
    own.filter(|&own| asked == own || asked == BackendName::Auto).ok_or_else(|| {
        Error::bad_input(format!(
            "run {} began on {}, and --backend {asked} would round differently; leave that flag out",
            run.id, run.backend
        ))
    })
}

impl RunPool {
    /// Stops the pool, and returns the totals of the backend, the network and the spill file.
    pub fn close(self, load: &Load) -> Vec<(&'static str, u64)> {
        let Load { workers, effort, bytes_between_workers, .. } = load;
        drop(self.pool);
        let mut counters = self.local.map(|backend| backend.counters()).unwrap_or_default();
        let traffic = [
            ("bytes_to_workers", workers.iter().map(|worker| worker.bytes_in).sum()),
            ("bytes_from_workers", workers.iter().map(|worker| worker.bytes_out).sum()),
            ("bytes_between_workers", *bytes_between_workers),
            ("bytes_spilled", effort.bytes_spilled),
        ];
        counters.extend(traffic.into_iter().filter(|&(_, bytes)| bytes > 0));
        counters
    }
}
