//! Chooses what computes a run's jobs.

#[cfg_attr(not(feature = "flex"), path = "burn_absent.rs")]
mod burn;
#[cfg_attr(not(feature = "wgpu"), path = "gpu_absent.rs")]
mod gpu;
mod name;

pub(crate) use self::burn::{FittedModule, Modules};
pub(crate) use self::gpu::{adapters, check_adapters};
pub use self::name::BackendName;

use std::fmt;
use std::sync::Arc;

use device_api::BatchSize;
use jobs::Backend;
use models::data::Dataset;
use models::{ModelSpec, Network};
use native::{Functions, NativeBackend, Workload};

use crate::Error;

/// From this much arithmetic in one training step, a real GPU beats even many cores of `native`.
/// `docs/performance.md` has the measurements on either side.
const GPU_STEP_FLOPS_MIN: u64 = 50_000_000;

/// Which backend to use, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[non_exhaustive]
pub struct BackendOptions {
    /// What does the arithmetic
    #[arg(long, value_parser = BackendName::parser(), default_value_t)]
    pub backend: BackendName,
    /// The GPUs to use, by their numbers in the `adapters` command; several must be of one kind
    #[arg(long = "adapter", value_name = "N,…", value_delimiter = ',')]
    pub adapters: Vec<usize>,
    /// What models may take on each GPU, such as 8GiB; the rest wait in host memory
    #[arg(long = "gpu-memory", value_name = "SIZE", value_parser = crate::cli::parse_bytes)]
    pub gpu_memory_bytes: Option<u64>,
    /// Send jobs to the GPU one by one, to see what batching gains
    #[arg(long)]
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

/// All that a backend is made from.
pub(crate) struct Basis<'a> {
    workload: Arc<Workload>,
    #[cfg_attr(not(feature = "flex"), expect(dead_code, reason = "only burn runs modules"))]
    module: Option<&'a FittedModule>,
}

impl<'a> Basis<'a> {
    /// `module` is the one that [`network`] fitted for the workload, if any.
    pub fn new(
        workload: &Workload,
        module: Option<&'a FittedModule>,
        functions: &Functions,
    ) -> Self {
        Self { workload: Arc::new(workload.clone().with_functions(functions.clone())), module }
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
    pub(crate) fn asked_for(&self) -> BackendName {
        match (self.backend, self.gpu_flag()) {
            (BackendName::Auto, Some(_)) => BackendName::Wgpu,
            (named, _) => named,
        }
    }
}

/// The batch size matters only to `auto`.
pub(crate) fn choose(
    basis: &Basis,
    batch_size: BatchSize,
    options: &BackendOptions,
) -> Result<ChosenBackend, Error> {
    let (backend, reason) = match (options.backend, options.gpu_flag()) {
        (BackendName::Wgpu, _) => (gpu::open(basis, options)?, None),
        (BackendName::Auto, Some(flag)) => {
            (gpu::open(basis, options)?, Some(format!("{flag} asks for a GPU")))
        }
        (_, Some(flag)) => {
            return Err(Error::BadInput(format!(
                "{flag} applies only to GPUs; remove it, or use --backend wgpu"
            )));
        }
        (BackendName::Auto, None) => automatic(basis, batch_size, options)?,
        (BackendName::Native, None) => {
            let refuse = |cause| {
                Error::BadInput(format!("--backend native: {cause}; use --backend flex or auto"))
            };
            (native(basis).map_err(refuse)?, None)
        }
        (name @ (BackendName::Flex | BackendName::Ndarray), None) => {
            (burn::open(basis, name)?, None)
        }
    };
    Ok(ChosenBackend { backend, reason })
}

fn automatic(
    basis: &Basis,
    batch_size: BatchSize,
    options: &BackendOptions,
) -> Result<(Arc<dyn Backend>, Option<String>), Error> {
    if step_flops(basis, batch_size) >= GPU_STEP_FLOPS_MIN && gpu::has_hardware() {
        return Ok((
            gpu::open(basis, options)?,
            Some("the model is large enough to gain from a GPU".to_owned()),
        ));
    }
    match native(basis) {
        Ok(native) => Ok((native, None)),
        Err(cause) => Ok((burn::open(basis, BackendName::Flex)?, Some(cause))),
    }
}

/// The error says why `native` cannot run this model.
fn native(basis: &Basis) -> Result<Arc<dyn Backend>, String> {
    let backend = NativeBackend::new(Arc::clone(&basis.workload));
    backend.map(|backend| Arc::new(backend) as _).map_err(|cause| cause.to_string())
}

fn step_flops(basis: &Basis, batch_size: BatchSize) -> u64 {
    let shares = &basis.workload.partition().train;
    let mean_share = shares.all().len().div_ceil(shares.devices().max(1));
    let batch = batch_size.of(mean_share).min(mean_share) as u64;
    3 * basis.workload.network().forward_flops().saturating_mul(batch)
}

/// The scenario's model for this data set. A module's settings get their defaults filled in.
pub(crate) fn network(
    modules: &Modules,
    spec: &mut ModelSpec,
    dataset: &Dataset,
) -> Result<(Network, Option<FittedModule>), String> {
    if let ModelSpec::Module { name, settings } = spec {
        return burn::fit(modules, name, settings, dataset)
            .map(|(network, module)| (network, Some(module)));
    }
    let network = Network::new(spec, &dataset.shape, dataset.goal.outputs());
    network.map(|network| (network, None)).map_err(|error| error.to_string())
}

/// The exact remedy for a backend that was left out of this build.
#[cfg(not(all(feature = "ndarray", feature = "wgpu")))]
fn not_built_in(feature: &str) -> String {
    format!(
        "this program was built without the {feature} backend; in swarm-sim's folder, use `cargo install \
         --locked --path . --features {feature}` or `cargo build --release --features {feature}`, and in your \
         own crate `cargo build --release \
         --features swarm-sim/{feature}`"
    )
}
