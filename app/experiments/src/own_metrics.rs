//! Metrics that a user has written.

use std::sync::Arc;

use device_api::Metric;
use diagnostic::{Diagnostic, diagnostic};
use jobs::{JobError, SampleSet, catch_panic};
use models::data::Targets;
use native::Workload;
use sim_core::{EvaluationPlan, OwnMetric};

use crate::python_devices::short_kind;

/// Which way a metric should go, for the best of a curve or of a sweep, and for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// As with an accuracy.
    Higher,
    /// As with a loss.
    Lower,
}

/// What a model made of some samples, beside what it should have.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Predictions<'a> {
    /// Its outputs, before any softmax: `width` numbers for each prediction.
    pub outputs: &'a [f32],
    /// The outputs in one prediction.
    pub width: usize,
    /// The predictions for one sample: 1, or the steps of a sequence of tokens.
    pub steps: usize,
    /// Each prediction's label or token, with `u32::MAX` for a step that does not count. Empty in regression.
    pub labels: &'a [u32],
    /// In regression, and with several labels for a sample, the wanted outputs. Else empty.
    pub values: &'a [f32],
}

impl<'a> Predictions<'a> {
    /// The outputs of each prediction.
    pub fn rows(&self) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        self.outputs.chunks_exact(self.width)
    }
}

pub type MetricFunction = dyn Fn(&Predictions) -> f64 + Send + Sync;

#[derive(Clone)]
pub struct RegisteredMetric {
    pub better: Better,
    pub compute: Arc<MetricFunction>,
}

/// What the scores of the metric that a scenario lists as `listed` are called.
pub fn score_name(listed: &str) -> Result<&str, Diagnostic> {
    let name = short_kind(listed);
    if Metric::ALL.iter().any(|metric| metric.name() == name) || EvaluationPlan::is_reserved(name) {
        return Err(
            diagnostic!("{name} is a built-in metric, which is scored wherever it applies"; "remove it, or rename yours"),
        );
    }
    if name.is_empty() || name.contains('/') {
        return Err(diagnostic!("{name:?} cannot be a metric's name"; "give one without a slash"));
    }
    Ok(name)
}

impl RegisteredMetric {
    pub fn on(&self, name: &str, workload: &Arc<Workload>) -> OwnMetric {
        let (function, workload, own_name) =
            (Arc::clone(&self.compute), Arc::clone(workload), name.to_owned());
        let compute = move |samples: &SampleSet, outputs: &[f32]| {
            let ((split, rows), dataset) = (workload.rows(samples)?, workload.dataset());
            let each = dataset.goal.targets();
            let places = rows.iter().flat_map(|row| row as usize * each..(row as usize + 1) * each);
            let (labels, values) = match &dataset.split(split).targets {
                Targets::Labels(all) => (places.map(|at| all[at]).collect(), Vec::new()),
                Targets::Values(all) => (Vec::new(), places.map(|at| all[at]).collect()),
            };
            // As it has no accuracy, and since sorting NaNs would panic in many a metric.
            if outputs.iter().any(|output| !output.is_finite()) {
                return Ok(f32::NAN);
            }
            let (width, steps) = (workload.objective().width, workload.objective().steps);
            let predictions =
                Predictions { outputs, width, steps, labels: &labels, values: &values };
            catch_panic(|| function(&predictions) as f32)
                .map_err(|panic| JobError(format!("the metric `{own_name}` failed: {panic}")))
        };
        OwnMetric {
            name: name.to_owned(),
            is_maximized: self.better == Better::Higher,
            compute: Arc::new(compute),
        }
    }
}
