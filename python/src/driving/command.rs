//! The `swarm-sim` command, with Python's devices.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;

use crate::devices::PythonImporter;
use crate::errors::Raised;
use crate::gil::released;

/// Carries out a command line, and gives the exit status. `script` starts the command again.
#[pyfunction]
pub fn main(
    py: Python,
    script: PathBuf,
    words: Vec<OsString>,
    importer: Py<PyAny>,
) -> PyResult<u8> {
    cli::run_as_script(script, words);
    let importer = PythonImporter { importer, raised: Raised::default() };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("it is in the workspace");
    let registry = super::call::registry(py)?.importer(Arc::new(importer));
    Ok(released(py, || cli::main(&registry, source)))
}

/// The store of the Slurm job that this process is in.
#[pyfunction]
pub fn job_store() -> Option<PathBuf> {
    cli::job_store()
}
