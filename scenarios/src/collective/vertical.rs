//! Vertical learning: feature distributed machine learning (Hu, Niu, Yang and Zhou, 2019).
//!
//! ```text
//! device j ── its sub-model's predictions for batch t ──► server: sums all devices' latest
//! device j ◄── the loss's gradient at that sum ──        once the slowest has reached t − staleness
//! ```
//!
//! Every device holds its own columns of all training rows, and all take the same batches, from a
//! shared seed. For a device that has not reached a batch, the server uses what it last predicted
//! for those rows, at first zero. In the paper the devices have the labels and are sent the sum;
//! here only the server has them. To be scored, it is shown the sub-models after each round, at no
//! cost in bits. A device that is gone is left out of the sums and of the model.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use device_api::{Context, Device, DeviceId, ForwardPass, KeptState, Keys, Model, Outline, Part};
use device_api::{Plan, Presence, Samples, Server, Stepper, Tensor};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::prediction_tables::PredictionTables;
use super::progress::Progress;
use crate::reach::all_devices;

/// Devices hold different columns of the same rows, and a server sums their predictions.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// How many steps a device may be ahead of the slowest.
    pub staleness: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, staleness: 0 }
    }
}

/// What the devices and the server send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A sub-model's outputs for its next batch.
    Predictions {
        /// `[samples, outputs]`.
        outputs: Tensor,
        /// The batch's rows, ascending. They follow from the shared seed, and cost no bits.
        #[serde(skip)]
        rows: Rc<[usize]>,
    },
    /// The gradient of the loss at the sum of all predictions.
    Gradient(Tensor),
    /// What the server is shown.
    Report {
        /// The round that is over.
        #[serde(skip)]
        round: u64,
        #[serde(skip)]
        weights: Model,
    },
}

/// A device with some of the columns, or the server.
#[derive(Serialize)]
pub struct Vertical {
    /// A device's sub-model, which is zero elsewhere; on the server, their sum.
    model: Model,
    #[serde(flatten)]
    progress: Progress,
    optimizer: Stepper,
    #[serde(skip)]
    rows: Samples,
    /// `None` on the server.
    #[serde(skip)]
    party: Option<Party>,
    #[serde(skip)]
    server: ServerState,
}

struct Party {
    part: Part,
    /// The rows in this epoch's order.
    order: Vec<usize>,
    /// The pass that awaits its gradient, and whether its batch ends the epoch.
    pending: Option<(ForwardPass, bool)>,
}

/// What the server knows of the devices that are not gone.
#[derive(Default)]
struct ServerState {
    parties: BTreeMap<DeviceId, PartyState>,
    /// Their steps, slowest first.
    clocks: BTreeSet<(u64, DeviceId)>,
    /// The same, of those that wait for a gradient.
    waiting: BTreeSet<(u64, DeviceId)>,
    /// Without staleness they are not needed.
    tables: Option<PredictionTables>,
    /// The sub-models, by round.
    reports: BTreeMap<u64, BTreeMap<DeviceId, Model>>,
}

impl ServerState {
    fn new(cx: &Context<Vertical>, rows: usize) -> Self {
        let tables = || PredictionTables::new(cx.devices(), rows * cx.model_outline().outputs());
        Self {
            parties: all_devices(cx).map(|device| (device, PartyState::default())).collect(),
            clocks: all_devices(cx).map(|device| (0, device)).collect(),
            tables: (cx.settings().staleness > 0).then(tables),
            ..Self::default()
        }
    }

    fn remove(&mut self, device: DeviceId) {
        let Some(PartyState { steps, .. }) = self.parties.remove(&device) else { return };
        self.clocks.remove(&(steps, device));
        self.waiting.remove(&(steps, device));
        self.tables.iter_mut().for_each(|tables| tables.remove(device));
        self.reports.values_mut().for_each(|reports| drop(reports.remove(&device)));
    }
}

#[derive(Default)]
struct PartyState {
    steps: u64,
    /// The latest batch and its predictions.
    latest: Option<(Rc<[usize]>, Tensor)>,
}

impl Vertical {
    fn predict(&mut self, cx: &mut Context<Self>) {
        let (Some(party), Some(server)) = (&mut self.party, cx.server()) else { return };
        if self.progress.begins_epoch() {
            cx.shared_random(self.progress.epochs).shuffle(&mut party.order);
        }
        let (batch, all) = (self.progress.batch(cx.training(), self.rows.len()), self.rows.len());
        let mut rows = party.order[batch.start..batch.end.min(all)].to_vec();
        rows.sort_unstable();
        let pass = cx.forward(&party.part, &self.model, &self.rows.select(rows.iter().copied()));
        let outputs = pass.output().clone();
        cx.send_reliably(server, Message::Predictions { outputs, rows: rows.into() });
        party.pending = Some((pass, batch.end >= all));
    }

    fn learn(&mut self, cx: &mut Context<Self>, server: DeviceId, gradient: &Tensor) {
        let pending = self.party.as_mut().and_then(|party| party.pending.take());
        let Some((pass, ends_epoch)) = pending else { return };
        let (gradient, epochs) =
            (cx.backward(&pass, gradient).weights, self.progress.epochs as f64);
        self.model = cx.apply_gradient(&mut self.optimizer, &self.model, &gradient, epochs);
        if self.progress.advance(cx.training(), ends_epoch) {
            let (round, weights) = (self.progress.rounds, self.model.clone());
            cx.send_reliably(server, Message::Report { round, weights });
            if cx.training().optimizer_state == KeptState::Reset {
                self.optimizer = Stepper::default();
            }
        }
        if self.progress.rounds < cx.settings().rounds {
            self.predict(cx);
        }
    }

    fn note(&mut self, cx: &mut Context<Self>, from: DeviceId, rows: Rc<[usize]>, outputs: Tensor) {
        let ServerState { parties, clocks, waiting, tables, .. } = &mut self.server;
        let Some(party) = parties.get_mut(&from) else { return };
        if let Some(tables) = tables {
            tables.put(cx, from, &keys(cx, &rows), &outputs);
        }
        clocks.remove(&(party.steps, from));
        *party = PartyState { steps: party.steps + 1, latest: Some((rows, outputs)) };
        clocks.insert((party.steps, from));
        waiting.insert((party.steps, from));
    }

    /// Answers the devices that are within the bound, and ends the rounds that all have reported.
    fn serve(&mut self, cx: &mut Context<Self>) {
        let Some(&(slowest, _)) = self.server.clocks.first() else { return };
        let beyond = (slowest + u64::from(cx.settings().staleness) + 1, DeviceId(0));
        let mut due: Vec<_> = self.server.waiting.extract_if(..beyond, |_| true).collect();
        due.sort_unstable_by_key(|&(_, device)| device);
        let mut gradients = BTreeMap::new();
        for (step, device) in due {
            let gradient = gradients.entry(step).or_insert_with(|| self.gradient_for(cx, device));
            cx.note_staleness(step - slowest);
            cx.send_reliably(device, Message::Gradient(gradient.clone()));
        }
        while let Some(round) = self.server.reports.first_entry()
            && round.get().len() == self.server.parties.len()
        {
            self.model = Tensor::combine(round.remove().values().map(|part| (1.0, part)));
            self.progress.rounds += 1;
            cx.end_round();
        }
    }

    fn gradient_for(&self, cx: &mut Context<Self>, device: DeviceId) -> Tensor {
        let ServerState { parties, tables, .. } = &self.server;
        let (rows, _) =
            parties[&device].latest.as_ref().expect("a device that waits has predicted");
        let sum = tables.as_ref().and_then(|tables| tables.sum(&keys(cx, rows)));
        // Without staleness, all have reached this batch and none has gone beyond it.
        let sum = sum.unwrap_or_else(|| {
            let latest = parties.values().filter_map(|party| party.latest.as_ref());
            Tensor::combine(latest.map(|(_, outputs)| (1.0, outputs)))
        });
        cx.loss_gradient(&sum, &self.rows.select(rows.iter().copied()))
    }
}

/// Where the outputs for these rows lie among those for all.
fn keys(cx: &Context<Vertical>, rows: &[usize]) -> Keys {
    let each = cx.model_outline().outputs();
    rows.iter().map(|row| row * each..(row + 1) * each).collect()
}

impl Device for Vertical {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        super::check_passes_suffice(outline)?;
        if let Some(name) = &outline.poisoning_group {
            return Err(
                diagnostic!("groups.{name}.attack" => "in vertical learning no sample is one device's, so none is theirs to change"; "remove it"),
            );
        }
        if outline.lacks_data {
            let key = if outline.lacks_devices { "devices" } else { "data_of" };
            return Err(diagnostic!(
                "without.{key}" => "in vertical learning no sample is one device's, so none can be left out with it";
                "leave out columns with data.ignore"
            ));
        }
        if outline.training.augmentation.iter().any(|it| it.is_random()) {
            return Err(diagnostic!(
                "training.augmentation" => "a crop or a flip would move features from one device to another";
                "keep only \"normalize\""
            ));
        }
        match (outline.model.column_parts_max, outline.devices) {
            (0, _) => Err(diagnostic!(
                "model" => "vertical learning cuts a model of dense layers alone, which ends in \
                 one"; "use \"linear\" or \"mlp\""
            )),
            (most, devices) if most < devices => Err(diagnostic!(
                "model" => "each of the {devices} devices needs a feature and a unit of every \
                 hidden layer, and there are enough for {most}";
                "use fewer devices, or wider layers"
            )),
            _ => Ok(Plan::default()
                .with_server(Server::WithoutData)
                .with_rounds(settings.rounds)
                .with_one_course()),
        }
    }

    fn new(cx: &mut Context<Self>) -> Self {
        // Listed once, so that selecting a batch need not list them again.
        let (mut model, rows) = (cx.initial_model(), cx.shared_rows().range(0..usize::MAX));
        let party = (!cx.is_server()).then(|| {
            let part = cx.column_part();
            model = part.weights_of(&model);
            Party { part, order: (0..rows.len()).collect(), pending: None }
        });
        let server =
            if cx.is_server() { ServerState::new(cx, rows.len()) } else { ServerState::default() };
        let (progress, optimizer) = Default::default();
        Self { model, progress, optimizer, rows, party, server }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        self.server.parties.keys().for_each(|&device| cx.watch(device));
        self.predict(cx);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match message {
            Message::Gradient(gradient) => return self.learn(cx, from, &gradient),
            Message::Predictions { outputs, rows } => self.note(cx, from, rows, outputs),
            Message::Report { round, weights } => {
                if self.server.parties.contains_key(&from) {
                    self.server.reports.entry(round).or_default().insert(from, weights);
                }
            }
        }
        self.serve(cx);
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        if presence == Presence::Gone {
            self.server.remove(device);
            self.serve(cx);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
