//! How a device trains: the scenario's settings, a call's own options, and optimizers.

use device_api::{Samples, Tensor, TrainOptions};
use experiments::scenario::training_of;
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::handle::{Given, Handle, Made, own};
use super::table::Held;
use crate::errors::exception;
use crate::json;

/// The scenario's `training` section. Each of its keys is an attribute, and `None` if it is not set.
#[pyclass(frozen, module = "swarm_sim")]
pub struct Training(pub device_api::Training);

#[pymethods]
impl Training {
    fn __getattr__<'py>(&self, py: Python<'py>, key: &str) -> Made<'py> {
        let schema = schemars::schema_for!(device_api::Training);
        if schema.as_value()["properties"].get(key).is_none() {
            return Err(PyAttributeError::new_err(format!("`training` has no key `{key}`")));
        }
        json::to_python(py, &serde_json::json!(self.0)[key])
    }

    /// The learning rate before any schedule.
    #[getter]
    fn learning_rate(&self) -> f64 {
        self.0.rate()
    }

    /// Its optimizer, which as an option of `cx.train` starts from a fresh state.
    fn update_rule(&self) -> Optimizer {
        Optimizer(self.0.update_rule())
    }

    /// The learning rate of a model that has been trained for this many epochs.
    fn rate_at(&self, epochs: f64) -> f64 {
        self.0.rate_at(epochs)
    }

    /// The batch size on this many samples, of a model that has been trained for this many epochs.
    fn batch_at(&self, samples: usize, epochs: f64) -> usize {
        self.0.batch_at(samples, epochs)
    }

    /// The steps of an untrained model's training on this many samples.
    fn steps_on(&self, samples: usize) -> u64 {
        self.0.steps_on(samples)
    }

    fn __repr__(&self) -> String {
        format!("Training({})", serde_json::json!(self.0))
    }
}

/// An update rule, with the names and defaults that it has in a scenario's `training`.
#[pyclass(frozen, module = "swarm_sim")]
pub struct Optimizer(device_api::Optimizer);

#[pymethods]
impl Optimizer {
    #[new]
    #[pyo3(signature = (name, *, momentum = None, nesterov = false, betas = None, rho = None, epsilon = None))]
    fn new(
        name: &str,
        momentum: Option<f64>,
        nesterov: bool,
        betas: Option<(f64, f64)>,
        rho: Option<f64>,
        epsilon: Option<f64>,
    ) -> PyResult<Self> {
        let section = serde_json::json!({
            "optimizer": name, "momentum": momentum, "nesterov": nesterov, "betas": betas,
            "rho": rho, "epsilon": epsilon,
        });
        Ok(Self(training_of(section).map_err(exception)?.update_rule()))
    }

    fn __repr__(&self) -> String {
        format!("Optimizer({:?})", self.0)
    }
}

/// An optimizer and its state, for `cx.apply_gradient`. Keep one for each model or slice that is stepped.
///
/// By default it is the scenario's, with its rate, schedule, weight decay and clipping. Given a rule and a
/// rate, it has none of those.
#[pyclass(frozen, extends = Handle, module = "swarm_sim")]
pub struct Stepper;

#[pymethods]
impl Stepper {
    #[new]
    #[pyo3(signature = (optimizer = None, learning_rate = None))]
    fn new(
        optimizer: Option<&Optimizer>,
        learning_rate: Option<f64>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let stepper = match (optimizer, learning_rate) {
            (None, None) => device_api::Stepper::default(),
            (Some(optimizer), Some(rate)) => device_api::Stepper::with_rule(optimizer.0, rate),
            _ => return Err(PyTypeError::new_err("give an optimizer and a rate, or neither")),
        };
        Ok(Held::from(stepper).lent()?.add_subclass(Self))
    }
}

/// The keywords of `cx.train`, for use within a call of the engine, since some of them are refused there.
pub fn options(
    keywords: Option<&Bound<PyDict>>,
) -> PyResult<impl FnOnce() -> TrainOptions + use<>> {
    let mut changes: Vec<Box<dyn FnOnce(TrainOptions) -> TrainOptions>> = Vec::new();
    let mut has_length = false;
    for (key, value) in keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
        macro_rules! change {
            ($given:pat = $value:expr => $method:ident($($argument:expr),*)) => {{
                let $given = $value;
                changes.push(Box::new(move |options| options.$method($($argument),*)))
            }};
        }
        let key: String = key.extract()?;
        if matches!(&*key, "epochs" | "steps") && std::mem::replace(&mut has_length, true) {
            return Err(PyTypeError::new_err(
                "steps stand in place of epochs; give one of the two",
            ));
        }
        let pair = || value.extract::<(Given<Tensor>, f64)>();
        match &*key {
            "learning_rate" => change!(rate = value.extract()? => learning_rate(rate)),
            "rate_factor" => change!(factor = value.extract()? => rate_factor(factor)),
            "batch_size" => change!(size = value.extract()? => batch_size(size)),
            "epochs" => change!(epochs = value.extract()? => epochs(epochs)),
            "steps" => change!(steps = value.extract()? => steps(steps)),
            "samples" => change!(samples = own::<Samples>(&value)? => samples(&samples)),
            "optimizer" => change!(rule = value.cast::<Optimizer>()?.get().0 => optimizer(rule)),
            "correction" => change!(tensor = own::<Tensor>(&value)? => correction(&tensor)),
            "proximal" => change!((anchor, mu) = pair()? => proximal(&anchor.0, mu)),
            "soft_targets" => {
                change!((targets, share) = pair()? => soft_targets(&targets.0, share))
            }
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "training has no option `{key}`; there are learning_rate, rate_factor, batch_size, \
                     epochs, steps, samples, optimizer, correction, proximal and soft_targets"
                )));
            }
        }
    }
    Ok(|| changes.into_iter().fold(TrainOptions::default(), |options, change| change(options)))
}
