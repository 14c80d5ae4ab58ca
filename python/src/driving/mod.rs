//! The driver's face for Python. `_running.py` prepares what these functions take.

pub mod call;
mod command;
pub mod forks;
mod logging;
mod questions;
mod request;
mod runs;
mod test_run;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<test_run::TestRun>()?;
    module.add_function(wrap_pyfunction!(command::job_store, module)?)?;
    module.add_function(wrap_pyfunction!(command::main, module)?)?;
    module.add_function(wrap_pyfunction!(forks::note_fork, module)?)?;
    module.add_function(wrap_pyfunction!(questions::contributions, module)?)?;
    module.add_function(wrap_pyfunction!(questions::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(questions::reproduce, module)?)?;
    module.add_function(wrap_pyfunction!(questions::what_if, module)?)?;
    module.add_function(wrap_pyfunction!(runs::check, module)?)?;
    module.add_function(wrap_pyfunction!(runs::resume, module)?)?;
    module.add_function(wrap_pyfunction!(runs::run, module)?)?;
    module.add_function(wrap_pyfunction!(runs::sample_shape, module)?)?;
    module.add_function(wrap_pyfunction!(runs::sweep, module)?)?;
    module.add_function(wrap_pyfunction!(runs::verify, module)?)
}
