//! The files that `swarm_sim._inputs` keeps beside a store.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use run_store::Store;

use crate::errors::exception;

/// Removes the kept file of this name, unless a run needs it.
#[pyfunction]
pub fn free_input(py: Python, store: PathBuf, name: OsString) -> PyResult<()> {
    py.detach(|| Store::free_input(&store, &name)).map_err(exception)
}

#[pyfunction]
pub fn row_number(name: &str, numbers: Vec<f64>) -> Option<&'static str> {
    Some(match datasets::RowNumber::of(Some(name), numbers)? {
        datasets::RowNumber::Named => "named",
        datasets::RowNumber::Counting => "counting",
    })
}
