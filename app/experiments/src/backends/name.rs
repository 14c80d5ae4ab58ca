//! The backends' names, in code, on the command line and in the store.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `--backend` takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BackendName {
    /// A real GPU for a large model, else native if it can run the model, else flex
    #[default]
    Auto,
    /// Our own CPU kernels: the fastest, with the same bits on every processor
    Native,
    /// burn on the CPU: every layer, and your own modules
    Flex,
    /// burn's older CPU backend
    Ndarray,
    /// A GPU, through Vulkan, Metal or DirectX 12
    Wgpu,
    /// PyTorch itself, for a module that cannot be translated
    Torch,
}

impl BackendName {
    /// The one that is displayed as `name`.
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

impl fmt::Display for BackendName {
    /// As `--backend` takes it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(serde_json::json!(self).as_str().unwrap_or_default())
    }
}
