//! Plain facts that hooks are given. Times are seconds, and infinite for never.

use device_api::Time;
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

use super::parts::{Keys, Run};

pub fn seconds(time: Time) -> f64 {
    if time == Time::NEVER { f64::INFINITY } else { time.seconds() }
}

pub fn time(seconds: f64) -> PyResult<Time> {
    let refusal = || PyValueError::new_err(format!("a time cannot be {seconds} seconds"));
    (seconds >= 0.0).then(|| Time::from_seconds(seconds)).ok_or_else(refusal)
}

/// An encounter as one of its two devices sees it.
#[pyclass(frozen, get_all, module = "swarm_sim")]
pub struct Encounter {
    /// Its place in the trace, from 0 in start order.
    index: u32,
    /// The other device.
    peer: u32,
    /// When it opened. A device that was busy hears of it later.
    start: f64,
    /// When it closes. This is an oracle: a real device could only estimate it.
    end: f64,
}

impl From<device_api::Encounter> for Encounter {
    fn from(it: device_api::Encounter) -> Self {
        Self { index: it.index, peer: it.peer.0, start: seconds(it.start), end: seconds(it.end) }
    }
}

#[pymethods]
impl Encounter {
    fn __repr__(&self) -> String {
        let Self { index, peer, start, end } = self;
        format!("Encounter(index={index}, peer={peer}, start={start:?}, end={end:?})")
    }
}

/// Whether a device takes part just now. Without churn and batteries, all are always on.
#[pyclass(frozen, get_all, module = "swarm_sim")]
pub struct Presence {
    /// It runs its hooks, and has its links.
    is_on: bool,
    /// It has left for good, or its battery is empty.
    is_gone: bool,
    /// When it returns, if it is neither. This is an oracle.
    until: Option<f64>,
}

impl From<device_api::Presence> for Presence {
    fn from(presence: device_api::Presence) -> Self {
        use device_api::Presence::{Gone, Off, On};
        let until = if let Off { until } = presence { Some(seconds(until)) } else { None };
        Self { is_on: presence == On, is_gone: presence == Gone, until }
    }
}

#[pymethods]
impl Presence {
    fn __repr__(&self) -> String {
        match self.until {
            Some(until) => format!("Presence(off until {until:?})"),
            None => format!("Presence({})", if self.is_on { "on" } else { "gone" }),
        }
    }
}

/// What a device's hardware can do, and has left.
#[pyclass(frozen, get_all, module = "swarm_sim")]
pub struct Resources {
    /// What its times for work are divided by.
    pub speed: f64,
    /// What the tensors of one job may take, if that is limited.
    pub memory_bytes: Option<u64>,
    /// What is left in its battery as the hook starts, if it has one.
    pub battery_joules: Option<f64>,
}

/// The scenario's model, layer by layer.
#[pyclass(frozen, module = "swarm_sim")]
pub struct ModelOutline(pub device_api::ModelOutline);

#[pymethods]
impl ModelOutline {
    /// The layers in order. A residual block counts as one.
    #[getter]
    fn layers(&self) -> Vec<LayerOutline> {
        self.0.layers.iter().cloned().map(LayerOutline).collect()
    }

    /// Its tensors in order. A frozen base is no part of a model.
    #[getter]
    fn tensors(&self) -> Vec<TensorOutline> {
        self.0.tensors.iter().cloned().map(TensorOutline).collect()
    }

    /// Where the tensor of this name lies, such as `fc.weight`, or all those of a layer, such as `fc`.
    fn keys(&self, name: &str) -> PyResult<Keys> {
        self.0.keys(name).map(Keys).map_err(|fault| PyKeyError::new_err(fault.to_string()))
    }

    /// Where the running statistics of batch normalisation lie.
    #[getter]
    fn statistics(&self) -> Keys {
        Keys(self.0.statistics.clone())
    }

    /// Where the weights of `training.frozen_layers` lie.
    #[getter]
    fn frozen(&self) -> Keys {
        Keys(self.0.frozen.clone())
    }

    /// Where the weights of `training.private_layers` lie.
    #[getter]
    fn private(&self) -> Keys {
        Keys(self.0.private.clone())
    }

    /// Where the weights lie that are neither frozen nor statistics.
    #[getter]
    fn trained(&self) -> Keys {
        Keys(self.0.trained())
    }

    /// The number of features in one sample.
    #[getter]
    fn features(&self) -> usize {
        self.0.features()
    }

    /// The number of outputs for one sample.
    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    /// Into how many sub-models `cx.column_part` can cut it.
    #[getter]
    fn column_parts_max(&self) -> usize {
        self.0.column_parts_max
    }

    /// These layers as if they were one; `None` if there are none, or the model lacks any of them.
    fn joined(&self, layers: Run) -> Option<LayerOutline> {
        self.0.joined(layers.0).map(LayerOutline)
    }
}

/// One layer of a model.
#[pyclass(frozen, module = "swarm_sim")]
pub struct LayerOutline(device_api::LayerOutline);

#[pymethods]
impl LayerOutline {
    /// Where its weights lie in a model; empty if it has none.
    #[getter]
    fn weights(&self) -> Run {
        Run(self.0.weights.clone())
    }

    /// The floating-point operations of a forward pass on one sample.
    #[getter]
    fn flops(&self) -> u64 {
        self.0.flops
    }

    /// The elements that it takes for one sample.
    #[getter]
    fn inputs(&self) -> usize {
        self.0.inputs
    }

    /// The elements that it gives for one sample.
    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// One tensor of a model.
#[pyclass(frozen, module = "swarm_sim")]
pub struct TensorOutline(device_api::TensorOutline);

#[pymethods]
impl TensorOutline {
    /// As in a `state_dict`: one name, unless several layers share it.
    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names.clone()
    }

    /// As in PyTorch.
    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.shape.clone()
    }

    /// Where it lies in a model.
    #[getter]
    fn weights(&self) -> Run {
        Run(self.0.weights.clone())
    }

    /// Whether it is a matrix that lies column by column.
    #[getter]
    fn is_transposed(&self) -> bool {
        self.0.is_transposed
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}
