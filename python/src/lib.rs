//! `swarm_sim._native`: devices that are Python objects, and the driver's face for Python.
//!
//! The package in `../swarm_sim` is what users see. `_native.pyi` there documents this module.
#![cfg(feature = "extension")]

mod devices;
mod driving;
mod errors;
mod gil;
mod inputs;
mod json;
mod probing;
mod reading;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("SAMPLE_ROWS", datasets::SAMPLE_ROWS)?;
    module.add_function(wrap_pyfunction!(inputs::free_input, module)?)?;
    module.add_function(wrap_pyfunction!(inputs::row_number, module)?)?;
    module.add_function(wrap_pyfunction!(probing::probe, module)?)?;
    devices::register(module)?;
    driving::register(module)?;
    reading::register(module)
}
