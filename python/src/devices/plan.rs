//! What an algorithm and the engine tell each other before a run.

use device_api::{KeptState, Plan, Server};
use pyo3::prelude::*;

use super::facts::{ModelOutline, seconds, time};
use super::handle::Made;
use super::training::Training;
use super::walk::interned;

/// The scenario as far as `Device.plan` needs to know it.
#[pyclass(frozen, module = "swarm_sim")]
pub struct Outline(pub device_api::Outline);

#[pymethods]
impl Outline {
    /// The number of devices, a server aside.
    #[getter]
    fn devices(&self) -> usize {
        self.0.devices
    }

    /// When the trace's last encounter closes; `None` on a topology.
    #[getter]
    fn trace_end(&self) -> Option<f64> {
        self.0.trace_end.map(seconds)
    }

    /// Whether samples have labels, as opposed to numbers to predict.
    #[getter]
    fn has_labels(&self) -> bool {
        self.0.has_labels
    }

    /// The scenario's `training` section.
    #[getter]
    fn training(&self) -> Training {
        Training(self.0.training.clone())
    }

    /// Whether the scenario puts devices together on hosts.
    #[getter]
    fn has_hosts(&self) -> bool {
        self.0.has_hosts
    }

    /// Whether a group has a training of its own.
    #[getter]
    fn trainings_differ(&self) -> bool {
        self.0.trainings_differ
    }

    /// Whether the scenario gives each device a start of its own.
    #[getter]
    fn starts_differ(&self) -> bool {
        self.0.starts_differ
    }

    /// The most training samples that any device has.
    #[getter]
    fn largest_share(&self) -> usize {
        self.0.largest_share
    }

    /// Whether the links never change: on a topology that is not redrawn.
    #[getter]
    fn links_last(&self) -> bool {
        self.0.links_last
    }

    /// Whether the server is one of the trace's devices, and so has encounters.
    #[getter]
    fn server_is_on_trace(&self) -> bool {
        self.0.server_is_on_trace
    }

    /// Whether `without` leaves out a device, which is then gone from the start.
    #[getter]
    fn lacks_devices(&self) -> bool {
        self.0.lacks_devices
    }

    /// Whether it leaves out a device's samples, with the device or not.
    #[getter]
    fn lacks_data(&self) -> bool {
        self.0.lacks_data
    }

    /// The scenario's model, layer by layer.
    #[getter]
    fn model(&self) -> ModelOutline {
        ModelOutline(self.0.model.clone())
    }

    /// The `compression` section of the scenario, or of the group.
    #[getter]
    fn compression<'py>(&self, py: Python<'py>) -> Made<'py> {
        crate::json::to_python(py, &self.0.compression)
    }

    /// The scenario's `aggregation`, unless that is the plain mean.
    #[getter]
    fn aggregation<'py>(&self, py: Python<'py>) -> Made<'py> {
        crate::json::to_python(py, &self.0.aggregation)
    }

    /// The scenario's `privacy`.
    #[getter]
    fn privacy<'py>(&self, py: Python<'py>) -> Made<'py> {
        crate::json::to_python(py, &self.0.privacy)
    }

    /// The first group with an attack on its messages.
    #[getter]
    fn attacking_group(&self) -> Option<&str> {
        self.0.attacking_group.as_deref()
    }

    /// The first group with an attack on its samples.
    #[getter]
    fn poisoning_group(&self) -> Option<&str> {
        self.0.poisoning_group.as_deref()
    }
}

/// `swarm_sim.Plan`, which has checked itself.
#[derive(FromPyObject)]
pub struct Asked {
    server: bool,
    server_has_all_data: bool,
    further_servers: u32,
    rounds: Option<u64>,
    period_seconds: Option<f64>,
    independent_starts: bool,
    one_course: bool,
    group_keys: Option<Vec<String>>,
    optimizer_state: String,
    personal_models: bool,
}

impl Asked {
    pub fn plan(self) -> PyResult<Plan> {
        let mut plan = Plan::default().with_period(self.period_seconds.map(time).transpose()?);
        let server =
            if self.server_has_all_data { Server::WithAllData } else { Server::WithoutData };
        plan.server = self.server.then_some(server);
        (plan.further_servers, plan.rounds) = (self.further_servers, self.rounds);
        (plan.independent_starts, plan.personal_models) =
            (self.independent_starts, self.personal_models);
        plan.one_course = self.one_course;
        let forever =
            |keys: Vec<String>| &*Vec::from_iter(keys.iter().map(|it| interned(it))).leak();
        plan.group_keys = self.group_keys.map(forever);
        plan.optimizer_state =
            if self.optimizer_state == "reset" { KeptState::Reset } else { KeptState::Keep };
        Ok(plan)
    }
}
