//! A device's random numbers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A stream of random numbers that the run's seed decides, with the same draws as in Rust.
#[pyclass(module = "swarm_sim")]
pub struct Random(pub device_api::Random);

fn listed<'py>(items: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if items.is_instance_of::<pyo3::types::PySet>()
        || items.is_instance_of::<pyo3::types::PyFrozenSet>()
    {
        return Err(PyValueError::new_err("a set has no order to draw from; give sorted(items)"));
    }
    items.try_iter()?.collect()
}

#[pymethods]
impl Random {
    /// The next 32 bits, with which `numpy.random.default_rng` can be seeded.
    fn bits(&mut self) -> u32 {
        self.0.bits()
    }

    /// A whole number from 0 to `bound - 1`.
    fn below(&mut self, bound: usize) -> PyResult<usize> {
        let refusal = || PyValueError::new_err("there is nothing to draw from");
        (bound > 0).then(|| self.0.below(bound)).ok_or_else(refusal)
    }

    /// Uniform in [0, 1).
    fn unit(&mut self) -> f64 {
        self.0.unit()
    }

    /// Standard normal.
    fn normal(&mut self) -> f64 {
        self.0.normal()
    }

    /// Exponential with mean 1.
    fn exponential(&mut self) -> f64 {
        self.0.exponential()
    }

    /// One of `items`.
    fn choice<'py>(&mut self, items: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let mut items = listed(items)?;
        Ok(items.swap_remove(self.below(items.len())?))
    }

    /// A list of `count` different ones of `items` in a random order, or of all if there are fewer.
    fn sample<'py>(
        &mut self,
        items: &Bound<'py, PyAny>,
        count: usize,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        Ok(self.0.choose(&mut listed(items)?, count).to_vec())
    }

    /// A list of `items` in a random order.
    fn shuffled<'py>(&mut self, items: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let mut items = listed(items)?;
        self.0.shuffle(&mut items);
        Ok(items)
    }
}
