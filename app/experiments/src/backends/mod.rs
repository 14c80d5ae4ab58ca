//! Chooses what computes a run's jobs.

#[cfg(feature = "flex")]
mod burn;
#[cfg(feature = "gpu")]
mod gpu;
mod name;
mod torch;

use std::fmt;
use std::sync::Arc;

use device_api::{BatchSize, Loss};
use diagnostic::{Diagnostic, diagnostic};
use jobs::Backend;
use models::data::Dataset;
use models::{ModelFile, ModelSpec, Network, Outputs};
use native::{Functions, NativeBackend, Workload};
use serde_json::Value;

pub use self::name::BackendName;
pub use self::torch::has_started;
use crate::Error;

/// From this much arithmetic in one training step, a real GPU beats even many cores of `native`.
/// `docs/performance.md` has the measurements on either side.
const GPU_STEP_FLOPS_MIN: u64 = 50_000_000;

/// Which backend to use, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BackendOptions {
    pub backend: BackendName,
    /// The GPUs to use, by their places in [`adapters`].
    pub adapters: Vec<usize>,
    /// What models may take on each GPU.
    pub gpu_memory_bytes: Option<u64>,
    pub no_batching: bool,
}

/// A backend for one run.
#[non_exhaustive]
pub struct ChosenBackend {
    /// What computes the jobs.
    pub backend: Arc<dyn Backend>,
    /// Why `auto` did not pick `native`.
    pub reason: Option<String>,
}

impl fmt::Display for ChosenBackend {
    /// As in `native (AVX2)`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.backend.name(), self.backend.hardware())?;
        self.reason.iter().try_for_each(|reason| write!(f, ", since {reason}"))
    }
}

/// The modules that a program has registered.
#[derive(Clone, Default)]
pub struct Modules {
    #[cfg(feature = "flex")]
    pub on_burn: burn_backends::Modules,
    /// What can run PyTorch's.
    pub python: Option<torch_backend::Python>,
}

/// One of them, made for a data set.
pub struct FittedModule {
    pub has_own_loss: bool,
    pub lacks_flops: bool,
    runner: Runner,
}

enum Runner {
    #[cfg(feature = "flex")]
    Burn(Box<burn_backends::FittedModule>),
    Torch {
        launch: torch_backend::Launch,
        cause: Option<String>,
    },
}

impl FittedModule {
    pub fn needs_pytorch(&self) -> bool {
        matches!(self.runner, Runner::Torch { .. })
    }

    /// Why it could not be translated.
    pub fn cause(&self) -> Option<&str> {
        match &self.runner {
            Runner::Torch { cause, .. } => cause.as_deref(),
            #[cfg(feature = "flex")]
            Runner::Burn(_) => None,
        }
    }
}

/// All that a backend is made from.
pub struct BackendInputs<'a> {
    workload: Arc<Workload>,
    module: Option<&'a FittedModule>,
    /// How many will call the backend at once.
    pub threads: usize,
}

impl<'a> BackendInputs<'a> {
    /// `module` is the one that [`network`] fitted for the workload, if any.
    pub fn new(
        workload: &Workload,
        module: Option<&'a FittedModule>,
        functions: &Functions,
    ) -> Self {
        Self {
            workload: Arc::new(workload.clone().with_functions(functions.clone())),
            module,
            threads: 1,
        }
    }
}

impl BackendOptions {
    /// The first flag that is set of those that only a GPU can obey.
    fn gpu_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--adapter", !self.adapters.is_empty()),
            ("--gpu-memory", self.gpu_memory_bytes.is_some()),
            ("--no-batching", self.no_batching),
        ];
        flags.into_iter().find_map(|(flag, is_set)| is_set.then_some(flag))
    }

    /// `Auto` only if the flags leave the choice open.
    pub fn asked_for(&self) -> BackendName {
        match (self.backend, self.gpu_flag()) {
            (BackendName::Auto, Some(_)) => BackendName::Wgpu,
            (named, _) => named,
        }
    }
}

/// The batch size matters only to `auto`.
pub fn choose(
    inputs: &BackendInputs,
    batch_size: BatchSize,
    options: &BackendOptions,
) -> Result<ChosenBackend, Error> {
    let (backend, reason) = match (options.backend, options.gpu_flag()) {
        (BackendName::Torch, _) => return torch::open(inputs, options),
        _ if inputs.module.is_some_and(FittedModule::needs_pytorch) => {
            return torch::open(inputs, options);
        }
        (BackendName::Wgpu, _) => (open(inputs, BackendName::Wgpu, options)?, None),
        (BackendName::Auto, Some(flag)) => {
            (open(inputs, BackendName::Wgpu, options)?, Some(format!("{flag} asks for a GPU")))
        }
        (_, Some(flag)) => {
            return Err(Error::bad_input(format!(
                "{flag} applies only to GPUs; remove it, or use --backend wgpu"
            )));
        }
        (BackendName::Auto, None) => automatic(inputs, batch_size, options)?,
        (BackendName::Native, None) => {
            let refuse = |cause| {
                Error::bad_input(format!("--backend native: {cause}; use --backend flex or auto"))
            };
            (native(inputs).map_err(refuse)?, None)
        }
        (name @ (BackendName::Flex | BackendName::Ndarray), None) => {
            (open(inputs, name, options)?, None)
        }
    };
    Ok(ChosenBackend { backend, reason })
}

fn automatic(
    inputs: &BackendInputs,
    batch_size: BatchSize,
    options: &BackendOptions,
) -> Result<(Arc<dyn Backend>, Option<String>), Error> {
    let has_gpu = cfg_select! {
        feature = "gpu" => gpu::has_hardware,
        _ => || false,
    };
    let can_use_gpu = inputs.module.is_none() || cfg!(feature = "wgpu");
    if can_use_gpu && step_flops(inputs, batch_size) >= GPU_STEP_FLOPS_MIN && has_gpu() {
        return Ok((
            open(inputs, BackendName::Wgpu, options)?,
            Some("the model is large enough to gain from a GPU".to_owned()),
        ));
    }
    match native(inputs) {
        Ok(native) => Ok((native, None)),
        Err(cause) => Ok((open(inputs, BackendName::Flex, options)?, Some(cause.into()))),
    }
}

/// Any backend but `native`, if this build has it.
#[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
fn open(
    inputs: &BackendInputs,
    name: BackendName,
    options: &BackendOptions,
) -> Result<Arc<dyn Backend>, Error> {
    match name {
        BackendName::Wgpu if inputs.module.is_some() && !cfg!(feature = "wgpu") => {
            Err(Error::bad_input(not_built_in("burn's GPU backend, which a module needs", "wgpu")))
        }
        #[cfg(feature = "flex")]
        BackendName::Flex => burn::open(inputs, burn_backends::BurnKind::Flex),
        #[cfg(feature = "ndarray")]
        BackendName::Ndarray => burn::open(inputs, burn_backends::BurnKind::Ndarray),
        #[cfg(feature = "gpu")]
        BackendName::Wgpu => gpu::open(inputs, options),
        _ => Err(Error::bad_input(missing_backend(name))),
    }
}

/// Each GPU as a line of text and as JSON. It is an error if there is none, or none of a `wanted` number.
#[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
pub fn adapters(wanted: Option<&[usize]>) -> Result<Vec<(String, Value)>, Error> {
    cfg_select! {
        feature = "gpu" => wanted.map_or(Ok(()), gpu::check_adapters).and_then(|()| gpu::adapters()),
        _ => Err(Error::bad_input(missing_backend(BackendName::Wgpu))),
    }
}

/// The error says why `native` cannot run this model.
fn native(inputs: &BackendInputs) -> Result<Arc<dyn Backend>, Diagnostic> {
    let backend = NativeBackend::new(Arc::clone(&inputs.workload));
    backend.map(|backend| Arc::new(backend) as _)
}

fn step_flops(inputs: &BackendInputs, batch_size: BatchSize) -> u64 {
    let shares = &inputs.workload.partition().train;
    let mean_share = shares.all().len().div_ceil(shares.devices().max(1));
    let batch = batch_size.of(mean_share).min(mean_share) as u64;
    3 * inputs.workload.network().forward_flops().saturating_mul(batch)
}

/// The scenario's model for this data set. A module's settings get their defaults filled in. `file` is the one
/// that `spec` names.
pub fn network(
    modules: &Modules,
    spec: &mut ModelSpec,
    file: Option<Arc<ModelFile>>,
    dataset: &Dataset,
    loss: Option<Loss>,
) -> Result<(Network, Option<FittedModule>), Diagnostic> {
    let (shape, outputs) = (&dataset.shape, Outputs::of(&dataset.goal, loss));
    let at_path = |fault: Diagnostic| fault.at_key("model.path");
    let Some(file) = file else {
        return match spec {
            #[cfg(feature = "flex")]
            ModelSpec::Module { name, settings } => {
                burn::fit(modules, name, settings, shape, outputs.count())
            }
            #[cfg(not(feature = "flex"))]
            ModelSpec::Module { .. } => Err(
                diagnostic!("model.kind" => "a module runs on burn, and {}", missing_backend(BackendName::Flex)),
            ),
            _ => Ok((Network::new(spec, shape, outputs)?, None)),
        };
    };
    let module = match (&*spec, file.torch_module().map_err(at_path)?) {
        (ModelSpec::Torch { path, device }, Some(module)) => {
            Some(torch::fit(modules, module, path, *device)?)
        }
        (ModelSpec::Graph { .. }, None) => None,
        (_, Some(_)) => {
            return Err(
                diagnostic!("model.kind" => "this file holds code for PyTorch to run"; "if you trust it, write \"torch\""),
            );
        }
        (_, None) => {
            return Err(
                diagnostic!("model.kind" => "this file holds a translated model"; "write \"graph\""),
            );
        }
    };
    // Its own loss may take one output for two labels.
    let one_output = module.as_ref().filter(|it| it.has_own_loss).and_then(|_| {
        Network::described(
            Arc::clone(&file),
            shape,
            Outputs::of(&dataset.goal, Some(Loss::BinaryCrossEntropy)),
        )
        .ok()
    });
    Ok((
        one_output.map_or_else(|| Network::described(file, shape, outputs), Ok).map_err(at_path)?,
        module,
    ))
}

fn missing_backend(name: BackendName) -> String {
    let feature = if name == BackendName::Wgpu { "gpu".to_owned() } else { name.to_string() };
    not_built_in(&format!("the {name} backend"), &feature)
}

fn not_built_in(what: &str, feature: &str) -> String {
    format!(
        "this program was built without {what}; in swarm-sim's folder, use `cargo install --locked \
         --path . --features {feature}` or `cargo build --release --features {feature}`, and in your \
         own crate `cargo build --release --features swarm-sim/{feature}`"
    )
}
