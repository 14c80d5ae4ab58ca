//! Hashes this crate's part of the code that decides results.

use source_hash::{export, export_versions};

/// These only say what to run, where to run it, and what came of it.
const LEFT_OUT: &[&str] = &[
    "src/backends/name.rs",
    "src/bundle",
    "src/cancel.rs",
    "src/comparison",
    "src/destination.rs",
    "src/error.rs",
    "src/export.rs",
    "src/lib.rs",
    "src/loading.rs",
    "src/questions",
    "src/rebuild.rs",
    "src/results.rs",
    "src/running",
    "src/shell.rs",
    "src/sweep",
    "src/test_run.rs",
    "src/verification",
];

/// A link to the workspace's `Cargo.lock`, of which a package gets a copy. The package's own lists fewer
/// versions, and would give it another fingerprint.
const LOCK: &str = "workspace.lock";

/// The packages that compute or draw numbers, or read them from files.
const ENGINE: &[&str] = &[
    "chacha20",
    "chardetng",
    "csv",
    "encoding_rs",
    "half",
    "hdf5-reader",
    "jiff",
    "libm",
    "npyz",
    "rand_chacha",
    "rand_core",
    "safetensors",
    "serde_json",
];
const BURN: &[&str] = &["burn", "gemm", "macerator", "matrixmultiply", "ndarray", "pulp"];
const GPU: &[&str] = &["cubecl", "cubek", "naga", "wgpu"];

fn main() -> std::io::Result<()> {
    export(&["src"], LEFT_OUT)?;
    export_versions(LOCK, "ENGINE_DEPENDENCIES", ENGINE)?;
    export_versions(LOCK, "BURN_DEPENDENCIES", BURN)?;
    export_versions(LOCK, "GPU_DEPENDENCIES", GPU)
}
