//! Reads stores. It runs no code that a store names.

use pyo3::prelude::*;

pub fn register(_module: &Bound<PyModule>) -> PyResult<()> {
    Ok(())
}
