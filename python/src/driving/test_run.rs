//! Steps through a run, for `swarm_sim.TestRun`.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use experiments::experiment::InputCache;
use experiments::loading::Choice;
use experiments::running::Runner;
use experiments::{Error, Evaluation};
use jobs::catch_panic_apart;
use models::Network;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::{Value, json};
use sim_core::Event;

use super::call::Call;
use super::request::{Compute, Scenario};
use crate::devices::{Held, PythonDevice, held};
use crate::errors::Raised;
use crate::gil::released;
use crate::json;

type Json<'py> = PyResult<Bound<'py, PyAny>>;

/// What may be used and dropped only on the thread that made it. Anywhere else it is leaked.
struct OnItsThread<T> {
    value: ManuallyDrop<Option<T>>,
    home: (u32, ThreadId),
}

// SAFETY: the value is reached only through `get`, which checks the thread.
unsafe impl<T> Send for OnItsThread<T> {}
// SAFETY: a shared reference reaches nothing.
unsafe impl<T> Sync for OnItsThread<T> {}

fn here() -> (u32, ThreadId) {
    (std::process::id(), thread::current().id())
}

impl<T> OnItsThread<T> {
    fn get(&mut self) -> Option<&mut Option<T>> {
        (self.home == here()).then_some(&mut *self.value)
    }
}

impl<T> Drop for OnItsThread<T> {
    fn drop(&mut self) {
        // The pool's threads may need Python's lock before they can end.
        let value = self.get().and_then(Option::take);
        Python::try_attach(|py| released(py, || drop(value)));
    }
}

#[pyclass(module = "swarm_sim._native")]
pub struct TestRun {
    /// `None` after its end or an error.
    run: OnItsThread<experiments::TestRun>,
    network: Network,
    raised: Raised,
}

impl TestRun {
    /// The kit's refusals are panics.
    fn with<T>(
        &mut self,
        py: Python,
        code: impl FnOnce(&mut experiments::TestRun) -> T,
    ) -> PyResult<T> {
        let call = Call::begin(None)?.raising(&self.raised);
        let run = self.running()?.as_mut().expect("it is running");
        call.here(py, || catch_panic_apart(|| code(run)).map_err(|(text, _)| Error::failed(text)))
    }

    fn running(&mut self) -> PyResult<&mut Option<experiments::TestRun>> {
        let problem = match self.run.get() {
            Some(run) if run.is_some() => return Ok(run),
            Some(_) => "this test run has finished or failed; start another",
            None => "a test run stays on the thread that started it",
        };
        Err(PyRuntimeError::new_err(problem))
    }
}

fn described(events: &[Event]) -> Value {
    events.iter().map(|event| json!([event, event.to_string()])).collect()
}

#[pymethods]
impl TestRun {
    #[new]
    fn new(
        py: Python,
        scenario: Scenario,
        importer: Py<PyAny>,
        compute: Compute,
    ) -> PyResult<Self> {
        let call = Call::begin(Some(importer))?;
        let (run, network) = call.here(py, || {
            let runner = Runner::new(&compute.options()?, call.cancel())?;
            let experiment = scenario.with_source(|source| {
                source.prepare(&call.registry, &Choice::default(), &mut InputCache::default())
            })?;
            let network = experiment.loaded_inputs.workload.network().clone();
            let pool = runner.pool(&experiment)?;
            Ok((experiments::TestRun::start(experiment, pool)?, network))
        })?;
        let run = OnItsThread { value: ManuallyDrop::new(Some(run)), home: here() };
        Ok(Self { run, network, raised: call.raised.clone() })
    }

    fn step<'py>(&mut self, py: Python<'py>) -> Json<'py> {
        self.running()?;
        let events = self.with(py, |run| described(&run.step())).inspect_err(|_| {
            let broken = self.run.get().and_then(Option::take);
            released(py, || drop(broken));
        });
        json::to_python(py, &events?)
    }

    fn events<'py>(&mut self, py: Python<'py>) -> Json<'py> {
        json::to_python(py, &self.with(py, |run| described(run.events()))?)
    }

    fn messages<'py>(&mut self, py: Python<'py>) -> Json<'py> {
        let row = |it: &experiments::Message| {
            json!({
                "sender": it.sender, "receiver": it.receiver, "kind": it.kind, "bytes": it.bytes,
                "sent": it.sent.seconds(), "ended": it.ended.seconds(), "delivered": it.delivered,
            })
        };
        json::to_python(py, &self.with(py, |run| Value::from_iter(run.messages().iter().map(row)))?)
    }

    fn now(&mut self, py: Python) -> PyResult<f64> {
        self.with(py, |run| run.now().seconds())
    }

    fn device(&mut self, py: Python, label: &str) -> PyResult<Py<PyAny>> {
        let found = self.with(py, |run| {
            let device = run.any_device(label).as_any().downcast_ref::<PythonDevice>()?;
            Some(Python::attach(|py| device.object.clone_ref(py)))
        });
        found?.ok_or_else(|| {
            PyTypeError::new_err(format!(
                "device {label} is not in Python; its events have its state"
            ))
        })
    }

    /// As a safetensors file, and the order of its tensors.
    fn model<'py>(
        &mut self,
        py: Python<'py>,
        label: &str,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
        let weights = self.with(py, |run| run.model(label))?;
        let order = self.network.layout().with_base().map(|(it, _)| it.name.clone()).collect();
        Ok((
            PyBytes::new(
                py,
                &self.network.layout().to_safetensors_with(&weights, self.network.base()),
            ),
            order,
        ))
    }

    fn numbers<'py>(&mut self, handle: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let tensor = match held(handle.cast()?)? {
            Held::Tensor(tensor) => tensor,
            Held::Scalar(scalar) => scalar.as_tensor().clone(),
            _ => return Err(PyTypeError::new_err("only a Tensor or a Scalar has numbers")),
        };
        let numbers = self.with(handle.py(), |run| run.numbers(&tensor))?;
        Ok(PyBytes::new(handle.py(), bytemuck::cast_slice(&numbers)))
    }

    /// The digest, the warnings and the evaluations.
    fn finish<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<(String, Bound<'py, PyAny>, Vec<Bound<'py, PyDict>>)> {
        let (call, run) = (Call::begin(None)?.raising(&self.raised), self.running()?.take());
        let finish = || run.expect("it is running").finish();
        let results =
            call.here(py, || catch_panic_apart(finish).map_err(|(text, _)| Error::failed(text)))?;
        let evaluations = results.evaluations.iter().map(|each| evaluation(py, each));
        let warnings = json::to_python(py, &results.warnings)?;
        Ok((results.digest.clone(), warnings, evaluations.collect::<PyResult<_>>()?))
    }
}

/// The fields of a `swarm_sim.Evaluation`. It is not JSON, which has no NaN.
pub fn evaluation<'py>(py: Python<'py>, it: &Evaluation) -> PyResult<Bound<'py, PyDict>> {
    let (fields, means, scores) = (PyDict::new(py), PyDict::new(py), PyDict::new(py));
    for name in it.names() {
        let of_devices = PyDict::new(py);
        it.scores_of(name).try_for_each(|(device, score)| of_devices.set_item(device, score))?;
        means.set_item(name, it.mean_of(name))?;
        scores.set_item(name, of_devices)?;
    }
    fields.set_item("number", it.number())?;
    fields.set_item("sim_seconds", it.time.seconds())?;
    fields.set_item("encounter_index", it.encounter_index)?;
    fields.set_item("round", it.round)?;
    fields.set_item("bytes_sent", it.bytes_sent)?;
    fields.set_item("metrics", means)?;
    fields.set_item("scores", scores)?;
    Ok(fields)
}
