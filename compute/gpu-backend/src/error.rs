//! What can go wrong, each with its remedy.

use diagnostic::Diagnostic;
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
    /// The chosen adapters cannot run this model or job.
    #[error(transparent)]
    Unsuitable(#[from] Diagnostic),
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
