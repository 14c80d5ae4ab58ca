//! The [`Backend`] that owns one lane for each adapter.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use diagnostic::diagnostic;
use jobs::{Backend, Batching, JobError, JobId, Task, Values};
use models::{Node, Primitive};
use native::{NativeBackend, Workload};

use crate::device::{Counters, Gpu, lock};
use crate::jobs::Lane;
use crate::program::too_long_for_software;
use crate::{AdapterInfo, AdapterKind, GpuError, choose_adapters};

const TASKS_MAX: usize = 1024;
const CONSTANT_MAX: usize = 1 << 14;

/// Which GPUs to use, and how. Nothing here but the kind of adapter changes a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// Indices from [`adapters`](crate::adapters), all of one kind; none means the best one. An
    /// adapter that is named twice is opened twice.
    pub adapters: Vec<usize>,
    /// What each adapter may hold besides the data set. Without it, 4 GiB on a discrete GPU and
    /// 1 GiB on any other. Values that do not fit are kept in main memory.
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
/// Its counters are `dispatches` (kernel launches), `read_backs` (copies to main memory), `gpu_spills`
/// (values that the budget had no room for) and `bytes_uploaded` (of samples and values).
pub struct GpuBackend {
    adapters: Vec<AdapterInfo>,
    lanes: Vec<Mutex<Lane>>,
    counters: Arc<Counters>,
    batched: bool,
}

impl GpuBackend {
    /// Opens the adapters. A model's kernels are compiled when a job first needs them.
    /// `native` gets every job that has no kernel.
    pub fn new(workload: Arc<Workload>, options: GpuOptions) -> Result<Self, GpuError> {
        Self::open(workload, options, None)
    }

    /// As [`GpuBackend::new`]. With `imitated_bytes_max`, any adapter gets the tiles of a hardware
    /// GPU, and no buffer may be larger than that. It lets tests reach both.
    #[doc(hidden)]
    pub fn open(
        workload: Arc<Workload>,
        options: GpuOptions,
        imitated_bytes_max: Option<u64>,
    ) -> Result<Self, GpuError> {
        if let Some(name) = workload.network().module() {
            return Err(diagnostic!(
                "module `{name}` has no built-in layers, so it must run on burn"
            )
            .into());
        }
        let is_large = |node: &&Node| matches!(&node.primitive, Primitive::Constant(it) if it.len() > CONSTANT_MAX);
        if let Some(node) = workload.network().graph().nodes().iter().find(is_large) {
            return Err(diagnostic!(
                "{} has over {CONSTANT_MAX} numbers, which is the most in a kernel's text", node.place;
                "register them as a buffer of the module, or use --backend native"
            )
            .into());
        }
        let fallback: Arc<dyn Backend> = Arc::new(NativeBackend::new(Arc::clone(&workload))?);
        let counters = Arc::<Counters>::default();
        let (adapters, mut lanes) = (choose_adapters(&options.adapters)?, Vec::new());
        for info in &adapters {
            if info.kind == AdapterKind::Software
                && let Some(reason) = too_long_for_software(&workload)
            {
                return Err(info.unsuitable(reason));
            }
            let gpu = Gpu::open(info, imitated_bytes_max, Arc::clone(&counters))?;
            let memory_bytes = options.memory_bytes.unwrap_or(info.default_memory_bytes());
            let lane = Lane::new(Arc::clone(&workload), Arc::clone(&fallback), gpu, memory_bytes)?;
            lanes.push(Mutex::new(lane));
        }
        Ok(Self { adapters, lanes, counters, batched: options.batched })
    }

    /// The adapter of each lane.
    pub fn adapters(&self) -> &[AdapterInfo] {
        &self.adapters
    }
}

impl Backend for GpuBackend {
    fn name(&self) -> &'static str {
        "wgpu"
    }

    fn hardware(&self) -> String {
        self.adapters[0].description()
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
            ("dispatches", dispatches.load(Relaxed)),
            ("read_backs", read_backs.load(Relaxed)),
            ("gpu_spills", spills.load(Relaxed)),
            ("bytes_uploaded", bytes_uploaded.load(Relaxed)),
        ]
    }
}
