//! What a simulation gives back.

use std::collections::BTreeMap;
use std::sync::Arc;

use device_api::{DeviceId, Metric, Time, Warning, WarningKind};
use jobs::{Floats, ValueId};
use serde_json::Value;
use sim_core::{
    DeviceState, MessageRecord, Outcome, Position, PrivacyReport, Record, Recorder, RunError,
    SimEvent, Telemetry,
};

use crate::experiment::Experiment;

/// A finished simulation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// A hash of its events and final models: the one that `swarm-sim run` prints.
    pub digest: String,
    /// When it ended.
    pub time: Time,
    /// The rounds that it had, if the algorithm counts them.
    pub rounds: Option<u64>,
    /// The messages that arrived.
    pub messages_delivered: u64,
    /// The messages that did not.
    pub messages_lost: u64,
    /// The size of all of them.
    pub bytes_sent: u64,
    /// The training steps of all devices.
    pub train_steps: u64,
    /// Every evaluation, in order.
    pub evaluations: Vec<Evaluation>,
    /// Why the result should be doubted, and then what was amiss in the inputs.
    pub warnings: Vec<Warning>,
    /// What its differential privacy comes to, if the scenario has any.
    pub privacy: Option<PrivacyReport>,
    devices: BTreeMap<String, (Value, Option<Arc<Floats>>)>,
}

/// The scores of the devices' models at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The moment.
    pub time: Time,
    /// The encounters that had opened.
    pub encounter_index: u32,
    /// The rounds that were over, if the algorithm counts them.
    pub round: Option<u64>,
    /// The bytes that had been sent.
    pub bytes_sent: u64,
    /// Those of the devices that were scored.
    labels: Arc<BTreeMap<DeviceId, String>>,
    metrics: Vec<Metric>,
    scores: sim_core::Evaluation,
}

/// A message that has arrived or is lost. [`Sent`](sim_core::Sent) has what it said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The label of the device that sent it.
    pub sender: String,
    /// That of the one that it was for.
    pub receiver: String,
    /// The name of its variant or type; `model` for a bare tensor.
    pub kind: Option<&'static str>,
    /// Its size.
    pub bytes: u64,
    /// When it left.
    pub sent: Time,
    /// When it arrived or was lost.
    pub ended: Time,
    /// Whether it arrived.
    pub delivered: bool,
}

impl Results {
    /// The last evaluation's [mean](Evaluation::mean).
    pub fn metric(&self, metric: Metric) -> Option<f64> {
        self.evaluations.last()?.mean(metric)
    }

    /// The labels of the devices and servers, in alphabetical order.
    pub fn devices(&self) -> impl Iterator<Item = &str> {
        self.devices.keys().map(String::as_str)
    }

    /// A device's fields at the end.
    pub fn state(&self, device: &str) -> Option<&Value> {
        self.devices.get(device).map(|(state, _)| state)
    }

    /// A device's weights at the end, tensor by tensor in the order of a PyTorch `state_dict`. A linear
    /// layer's matrix is `[in, out]`, the transpose of PyTorch's. A dry run has none.
    pub fn model(&self, device: &str) -> Option<&[f32]> {
        self.devices.get(device)?.1.as_ref().map(|weights| &weights[..])
    }
}

impl Evaluation {
    /// The server's score if there is one, else the mean over devices; `None` if it was not measured.
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        self.mean_of(metric.name())
    }

    /// The label and score of each device that was scored.
    pub fn scores(&self, metric: Metric) -> impl Iterator<Item = (&str, f32)> {
        self.scores_of(metric.name())
    }

    /// The names of all its scores, such as `accuracy`, `validation/loss` or that of a metric of yours.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.scores.columns.iter().map(|column| &*column.name)
    }

    /// As [`Evaluation::mean`], for any of those names.
    pub fn mean_of(&self, name: &str) -> Option<f64> {
        Some(self.scores.column(name)?.spread.mean)
    }

    /// As [`Evaluation::scores`], likewise. A group's name has none.
    pub fn scores_of<'a>(&'a self, name: &str) -> impl Iterator<Item = (&'a str, f32)> + use<'a> {
        let scores = self.scores.column(name).into_iter().flat_map(|column| &column.scores);
        scores.map(|(device, score)| (&*self.labels[device], *score))
    }

    /// Its place among the run's evaluations, from 0.
    pub fn number(&self) -> u32 {
        self.scores.number
    }

    /// The built-in metrics that were measured.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }
}

impl Experiment {
    /// Gives what makes each of a run's evaluations one for a user.
    pub fn evaluations(&self) -> impl Fn(sim_core::Evaluation) -> Evaluation + use<> {
        let scored = self.evaluation_plan.views.iter().flat_map(|view| view.scored_devices());
        let all = (0..self.fleet.group_of.len() as u32).map(DeviceId);
        let scored = scored.chain(all.filter(|_| self.evaluation_plan.tracks_epsilon));
        let labels = Arc::new(scored.map(|device| (device, self.label(device))).collect());
        let metrics = self.evaluation_plan.metrics.clone();
        move |scores| {
            let Position { time, encounter_index, round, totals, .. } = scores.position;
            let (labels, metrics) = (Arc::clone(&labels), metrics.clone());
            Evaluation {
                time,
                encounter_index,
                round,
                bytes_sent: totals.bytes_sent,
                labels,
                metrics,
                scores,
            }
        }
    }
}

impl Message {
    pub(crate) fn of(record: &MessageRecord, experiment: &Experiment) -> Self {
        let &MessageRecord { from, to, kind, bits, sent, ended, delivered, .. } = record;
        let [sender, receiver] = [from, to].map(|each| experiment.label(each));
        Self { sender, receiver, kind, bytes: bits.div_ceil(8), sent, ended, delivered }
    }
}

/// Keeps the records that make up [`Results`].
#[derive(Default)]
pub(crate) struct Collector {
    evaluations: Vec<sim_core::Evaluation>,
    states: BTreeMap<DeviceId, DeviceState>,
    /// Usage is recorded just before the last checkpoint, the only one whose values are wanted.
    is_ending: bool,
    privacy: Option<PrivacyReport>,
    values: BTreeMap<ValueId, Arc<Floats>>,
}

impl Recorder for Collector {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        match record {
            Record::Telemetry(Telemetry::Evaluation(evaluation)) => {
                self.evaluations.push(*evaluation)
            }
            Record::Event(SimEvent::State(state)) => _ = self.states.insert(state.device, state),
            Record::Event(SimEvent::Usage(_)) => self.is_ending = true,
            Record::Telemetry(Telemetry::CheckpointValue(_, id, floats)) if self.is_ending => {
                _ = self.values.insert(id, floats)
            }
            Record::Telemetry(Telemetry::Report(report)) => self.privacy = report.privacy,
            _ => {}
        }
        Ok(())
    }
}

impl Collector {
    pub fn results(self, experiment: &Experiment, outcome: Outcome) -> Results {
        let label = |&device| experiment.label(device);
        let last = |state: &DeviceState| {
            let fields = serde_json::from_str(&state.state).unwrap_or_default();
            (fields, self.values.get(&state.model).cloned())
        };
        let evaluations = self.evaluations.into_iter().map(experiment.evaluations()).collect();
        let totals = outcome.position.totals;
        let of_inputs = experiment.loaded_inputs.warnings.iter();
        let of_inputs = of_inputs.map(|message| Warning::new(WarningKind::Input, message));
        Results {
            digest: outcome.digest,
            privacy: self.privacy,
            time: outcome.position.time,
            rounds: outcome.position.round,
            messages_delivered: totals.messages_delivered,
            messages_lost: totals.messages_lost,
            bytes_sent: totals.bytes_sent,
            train_steps: totals.train_steps,
            warnings: outcome.warnings.into_iter().chain(of_inputs).collect(),
            devices: self.states.keys().map(label).zip(self.states.values().map(last)).collect(),
            evaluations,
        }
    }
}
