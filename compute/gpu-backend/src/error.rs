//! What can go wrong, each with its remedy.

use jobs::JobError;

#[cfg(target_os = "linux")]
const DRIVER_REMEDY: &str = "Install your GPU's Vulkan driver and the loader. On Debian or Ubuntu, \
    `sudo apt-get install mesa-vulkan-drivers` brings both for AMD and Intel, and a software adapter \
    that needs no GPU; for NVIDIA, `sudo apt-get install libvulkan1` beside NVIDIA's driver (in a \
    container, set NVIDIA_DRIVER_CAPABILITIES=all). On Fedora: `sudo dnf install mesa-vulkan-drivers`";
#[cfg(not(target_os = "linux"))]
const DRIVER_REMEDY: &str = "Install the current driver from your GPU's maker: wgpu needs Vulkan, \
    Metal or DirectX 12";

/// Why a GPU could not be opened or used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GpuError {
    /// wgpu found nothing to run on.
    #[error("wgpu found no adapter. {DRIVER_REMEDY}. Or use `--backend native`")]
    NoAdapter,
    /// An index that [`adapters`](crate::adapters) does not list.
    #[error("there is no adapter {index}; choose from {listed}")]
    UnknownAdapter {
        /// What was asked for.
        index: usize,
        /// The adapters that exist.
        listed: String,
    },
    /// Adapters that would round differently.
    #[error(
        "adapters {first} and {other} are not of one kind, so results would depend on which ran a \
         job; choose adapters with the same name and driver"
    )]
    MixedAdapters {
        /// The first that was chosen.
        first: String,
        /// One that differs from it.
        other: String,
    },
    /// The adapter lacks something that the kernels need.
    #[error(
        "adapter {adapter} cannot be used: {reason}; choose another, or use `--backend native`"
    )]
    Unsuitable {
        /// The adapter.
        adapter: String,
        /// What it lacks.
        reason: String,
    },
    /// The model is a user's module, of which only burn knows the arithmetic.
    #[error("module `{0}` has no built-in layers, so it must run on burn")]
    Module(String),
    /// Something must fit in one buffer and does not.
    #[error(
        "{what} needs {bytes} bytes in one GPU buffer, and this adapter allows {bytes_max}; \
         {remedy}, or use `--backend native`"
    )]
    TooLarge {
        /// What does not fit.
        what: String,
        /// Its size.
        bytes: u64,
        /// The adapter's limit.
        bytes_max: u64,
        /// How to make it smaller.
        remedy: &'static str,
    },
    /// The driver refused an allocation.
    #[error(
        "the GPU is out of memory; lower the memory budget, close other programs that use the GPU, \
         or use `--backend native`"
    )]
    OutOfMemory,
    /// The device was lost, or wgpu rejected a command. The backend does no more work after this.
    #[error("the GPU failed: {0}; run again, or use `--backend native`")]
    Failed(String),
}

impl From<GpuError> for JobError {
    fn from(error: GpuError) -> Self {
        Self(error.to_string())
    }
}
