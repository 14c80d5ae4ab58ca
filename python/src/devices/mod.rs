//! Devices that are Python objects.
//!
//! Python frees objects late and on any thread, and the engine's handles must die at a fixed moment
//! on the loop's thread. So Python's are only keys to a table, in which a value stays for as long as
//! a device's attributes lead to it.

mod algorithm;
mod context;
mod facts;
mod handle;
mod hook;
mod importer;
mod lazy;
mod parts;
mod plan;
mod random;
mod state;
mod table;
mod tensor;
mod training;
mod value;
mod walk;

pub use algorithm::PythonDevice;
pub use handle::held;
pub use importer::{PythonImporter, functions};
use pyo3::prelude::*;
pub use table::Held;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<context::Context>()?;
    module.add_class::<facts::Encounter>()?;
    module.add_class::<facts::LayerOutline>()?;
    module.add_class::<facts::TensorOutline>()?;
    module.add_class::<facts::ModelOutline>()?;
    module.add_class::<facts::Presence>()?;
    module.add_class::<facts::Resources>()?;
    module.add_class::<handle::Handle>()?;
    module.add_class::<lazy::Lazy>()?;
    module.add_class::<lazy::Scalar>()?;
    module.add_class::<parts::ForwardPass>()?;
    module.add_class::<parts::Keys>()?;
    module.add_class::<parts::Part>()?;
    module.add_class::<parts::Samples>()?;
    module.add_class::<plan::Outline>()?;
    module.add_class::<random::Random>()?;
    module.add_class::<tensor::Tensor>()?;
    module.add_class::<training::Optimizer>()?;
    module.add_class::<training::Stepper>()?;
    module.add_class::<training::Training>()?;
    module.add_function(wrap_pyfunction!(tensor::combine, module)?)?;
    module.add_function(wrap_pyfunction!(tensor::join, module)?)?;
    module.add_function(wrap_pyfunction!(tensor::mean, module)?)
}
