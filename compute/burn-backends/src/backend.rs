//! The [`Backend`] that the rest of the simulator sees.

use std::sync::Arc;

use burn::tensor::Device;
use diagnostic::{Diagnostic, diagnostic};
use jobs::{Backend, JobError, JobId, Op, Task, Values};
use native::Workload;

use crate::cpu::Cpu;
use crate::custom::FittedModule;
use crate::layers::Layers;
use crate::learner::Learner;
use crate::panics::caught;

/// Which of burn's backends does the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BurnKind {
    /// burn-flex, on the CPU.
    Flex,
    /// burn-ndarray, on the CPU. It needs the `ndarray` feature.
    Ndarray,
    /// burn-wgpu, one job at a time. It needs the `wgpu` feature.
    Wgpu {
        /// A position in wgpu's list of the adapters of `Backends::PRIMARY`.
        adapter: usize,
        /// The most that models and other results may hold on the GPU between jobs. Beyond it, the
        /// oldest move to main memory. The data set and one job's working memory come on top.
        memory_bytes: u64,
    },
}

/// Computes the jobs of one run on burn.
pub struct BurnBackend {
    kind: BurnKind,
    engine: Engine,
    workload: Arc<Workload>,
    /// What the message of a panic names: the module, or else the backend.
    subject: String,
}

enum Engine {
    Cpu(Box<Cpu>),
    #[cfg(feature = "wgpu")]
    Gpu(Box<crate::gpu::Gpu>),
}

impl BurnKind {
    fn name(self) -> &'static str {
        match self {
            Self::Flex => "flex",
            Self::Ndarray => "ndarray",
            Self::Wgpu { .. } => "wgpu",
        }
    }
}

impl BurnBackend {
    /// `module` is the one whose network the workload has, or `None` for built-in layers.
    pub fn new(
        workload: Arc<Workload>,
        kind: BurnKind,
        module: Option<&FittedModule>,
    ) -> Result<Self, Diagnostic> {
        let network = workload.network();
        if module.map_or(network.module().is_some(), |module| module.network() != network) {
            return Err(diagnostic!(
                "the workload's network and the module differ"; "pass the module that it came from"
            ));
        }
        let subject = match network.module() {
            Some(name) => format!("module `{name}` on {}", kind.name()),
            None => format!("burn's {} backend", kind.name()),
        };
        let engine = caught(|| Engine::new(&workload, kind, module))
            .map_err(|panic| diagnostic!("{subject} failed to start: {panic}"))??;
        Ok(Self { kind, engine, workload, subject })
    }
}

impl Engine {
    fn new(
        workload: &Arc<Workload>,
        kind: BurnKind,
        module: Option<&FittedModule>,
    ) -> Result<Self, Diagnostic> {
        let learner = |device: &Device| -> Result<Learner, Diagnostic> {
            let model = match module {
                Some(module) => module.model(device)?,
                None => Box::new(Layers::new(Arc::clone(workload), device)),
            };
            let has_own_loss = module.is_some_and(FittedModule::has_own_loss);
            Ok(Learner { workload: Arc::clone(workload), model: model.into(), has_own_loss })
        };
        let cpu = |device| -> Result<Cpu, Diagnostic> {
            Ok(Cpu { learner: learner(&device)?, device, non_finite: Default::default() })
        };
        match kind {
            BurnKind::Flex => Ok(Self::Cpu(Box::new(cpu(Device::flex())?))),
            #[cfg(feature = "ndarray")]
            #[expect(deprecated, reason = "it is the backend that was asked for")]
            BurnKind::Ndarray => Ok(Self::Cpu(Box::new(cpu(Device::ndarray())?))),
            #[cfg(feature = "wgpu")]
            BurnKind::Wgpu { adapter, memory_bytes } => {
                let fallback = cpu(Device::flex())?;
                Ok(Self::Gpu(Box::new(crate::gpu::Gpu::new(
                    adapter,
                    memory_bytes,
                    learner,
                    fallback,
                )?)))
            }
            #[cfg(not(all(feature = "ndarray", feature = "wgpu")))]
            missing => Err(diagnostic!(
                "this program was built without the {0} backend", missing.name();
                "build it again with `cargo build --release --features {0}`", missing.name()
            )),
        }
    }
}

impl Backend for BurnBackend {
    fn name(&self) -> &'static str {
        self.kind.name()
    }

    fn hardware(&self) -> String {
        // burn picks its kernels by the processor, and they round differently.
        let processor = native::Instructions::widest().name();
        match &self.engine {
            Engine::Cpu(_) => processor.into(),
            #[cfg(feature = "wgpu")]
            Engine::Gpu(gpu) => format!("{}, with flex on {processor}", gpu.hardware()),
        }
    }

    fn run(&self, task: Task) -> Result<Values, JobError> {
        if matches!(task.op, Op::Tuned(_) | Op::ClippedGradient(_)) {
            return self.workload.run_in_parts(self, task);
        }
        caught(|| match &self.engine {
            Engine::Cpu(cpu) => cpu.run(task),
            #[cfg(feature = "wgpu")]
            Engine::Gpu(gpu) => gpu.run(task),
        })
        .map_err(|panic| JobError(format!("{} panicked: {panic}", self.subject)))?
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        match &self.engine {
            Engine::Cpu(cpu) => Ok(cpu.non_finite.first()),
            #[cfg(feature = "wgpu")]
            Engine::Gpu(gpu) => gpu.first_non_finite(),
        }
    }

    fn counters(&self) -> Vec<(&'static str, u64)> {
        match &self.engine {
            Engine::Cpu(_) => Vec::new(),
            #[cfg(feature = "wgpu")]
            Engine::Gpu(gpu) => gpu.counters(),
        }
    }
}
