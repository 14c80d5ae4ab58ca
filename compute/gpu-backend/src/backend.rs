//! The [`Backend`] that owns one lane for each adapter.

use std::sync::{Arc, Mutex};

use jobs::{Backend, Batching, JobError, JobId, Task, Values};
use native::Workload;

use crate::device::{Counters, Gpu, lock};
use crate::jobs::Lane;
use crate::program::too_long_for_software;
use crate::{AdapterInfo, AdapterKind, GpuError, adapter};

const TASKS_MAX: usize = 1024;

/// Which GPUs to use, and how. Nothing here but the kind of adapter changes a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// Indices from [`adapters`](crate::adapters), all of one kind; none means the best one. An
    /// adapter that is named twice is opened twice.
    pub adapters: Vec<usize>,
    /// What each adapter may hold besides the data set. Without it, 4 GiB on a discrete GPU and
    /// 1 GiB on any other. Values that do not fit are kept in host memory.
    pub memory_bytes: Option<u64>,
    /// Whether jobs of one shape run together. Turning it off shows what that gains.
    pub batched: bool,
}

impl Default for GpuOptions {
    fn default() -> Self {
        Self { adapters: Vec::new(), memory_bytes: None, batched: true }
    }
}

/// Computes the jobs of one run on one or more GPUs.
///
/// Its counters are `dispatches` (kernel launches), `read_backs` (copies to the host), `gpu_spills`
/// (values that the budget had no room for) and `bytes_uploaded` (of samples and values).
pub struct GpuBackend {
    adapters: Vec<AdapterInfo>,
    lanes: Vec<Mutex<Lane>>,
    host: Arc<dyn Backend>,
    counters: Arc<Counters>,
    batched: bool,
}

impl GpuBackend {
    /// Opens the adapters. A model's kernels are compiled when a job first needs them.
    ///
    /// `host` is a CPU backend for the same workload, and gets every job that has no kernel.
    pub fn new(
        workload: Arc<Workload>,
        host: Arc<dyn Backend>,
        options: GpuOptions,
    ) -> Result<Self, GpuError> {
        Self::open(workload, host, options, None)
    }

    /// As [`GpuBackend::new`], but on any adapter with the tiles of a hardware GPU, and as if no
    /// buffer could be larger than `buffer_bytes_max`. It lets tests reach both.
    #[doc(hidden)]
    pub fn imitating_hardware(
        workload: Arc<Workload>,
        host: Arc<dyn Backend>,
        options: GpuOptions,
        buffer_bytes_max: u64,
    ) -> Result<Self, GpuError> {
        Self::open(workload, host, options, Some(buffer_bytes_max))
    }

    fn open(
        workload: Arc<Workload>,
        host: Arc<dyn Backend>,
        options: GpuOptions,
        imitated_bytes_max: Option<u64>,
    ) -> Result<Self, GpuError> {
        if let Some(name) = workload.network().module() {
            return Err(GpuError::Module(name.to_owned()));
        }
        let counters = Arc::<Counters>::default();
        let (mut adapters, mut lanes) = (Vec::new(), Vec::new());
        for (info, adapter) in adapter::open(&options.adapters)? {
            if info.kind == AdapterKind::Software
                && let Some(reason) = too_long_for_software(workload.network())
            {
                return Err(GpuError::Unsuitable { adapter: info.to_string(), reason });
            }
            let gpu = Gpu::open(&info, &adapter, imitated_bytes_max, Arc::clone(&counters))?;
            let memory_bytes = options.memory_bytes.unwrap_or(info.default_memory_bytes());
            let lane = Lane::new(Arc::clone(&workload), Arc::clone(&host), gpu, memory_bytes)?;
            lanes.push(Mutex::new(lane));
            adapters.push(info);
        }
        Ok(Self { adapters, lanes, host, counters, batched: options.batched })
    }

    /// The adapter of each lane.
    pub fn adapters(&self) -> &[AdapterInfo] {
        &self.adapters
    }
}

impl std::fmt::Debug for GpuBackend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuBackend").field("adapters", &self.adapters).finish_non_exhaustive()
    }
}

impl Backend for GpuBackend {
    fn name(&self) -> &'static str {
        "wgpu"
    }

    fn hardware(&self) -> String {
        let adapter = self.adapters[0].description();
        match self.host.name() {
            // The only host whose bits do not depend on the processor.
            "native" => adapter,
            host => format!("{adapter}, with {host} on {}", self.host.hardware()),
        }
    }

    fn run(&self, task: Task) -> Result<Values, JobError> {
        Ok(self.run_batch(0, vec![task])?.remove(0))
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        let firsts = self.lanes.iter().map(|lane| lock(lane).first_non_finite());
        Ok(firsts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().min())
    }

    fn batching(&self) -> Option<Batching> {
        Some(Batching {
            lanes: self.lanes.len(),
            tasks_max: if self.batched { TASKS_MAX } else { 1 },
        })
    }

    fn run_batch(&self, lane: usize, tasks: Vec<Task>) -> Result<Vec<Values>, JobError> {
        let mut lane = lock(&self.lanes[lane % self.lanes.len()]);
        if self.batched {
            return lane.run(tasks);
        }
        tasks.into_iter().map(|task| Ok(lane.run(vec![task])?.remove(0))).collect()
    }

    fn counters(&self) -> Vec<(&'static str, u64)> {
        let Counters { dispatches, read_backs, spills, bytes_uploaded } = &*self.counters;
        vec![
            ("dispatches", dispatches.total()),
            ("read_backs", read_backs.total()),
            ("gpu_spills", spills.total()),
            ("bytes_uploaded", bytes_uploaded.total()),
        ]
    }
}
