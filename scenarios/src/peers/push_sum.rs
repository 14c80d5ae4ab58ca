//! Stochastic gradient push (Nedić and Olshevsky, 2016; Assran, Loizou, Ballas and Rabbat, 2019). The division by w was
//! checked against the lines around `ps_numerator` in FairScale's gossip module.
//!
//! ```text
//! x ← x − η g(x / w), from w = 1        i ── equal parts of x and w ──► itself and those that it sends to
//! ```
//!
//! A device keeps and sends θ = x / w, so that a step has the rate η / w, and adding up x is a mean weighted by w. The
//! sum of all w stays, and so the devices agree on the true mean although links go one way. A lost part returns to its sender.

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, TrainOptions};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reach::some_neighbours;
use crate::{Pace, refuse};

/// Each device trains, and shares out its model and a weight. Nobody answers, and nobody waits.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Each period it sends to so many random neighbours; by default to all. One that is seldom drawn is left with a
    /// small weight, and takes long steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub peers: Option<u32>,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

#[derive(Serialize)]
pub struct Part {
    model: Model,
    weight: f64,
}

#[derive(Serialize)]
pub struct PushSum {
    model: Model,
    weight: f64,
    /// Those of this period, each with where it came from.
    #[serde(skip)]
    received: Vec<(DeviceId, Part)>,
}

impl PushSum {
    fn train_and_push(&mut self, cx: &mut Context<Self>, peers: &[DeviceId]) {
        self.model =
            cx.train_with(&self.model, &TrainOptions::default().rate_factor(1.0 / self.weight));
        self.weight = (self.weight / (peers.len() + 1) as f64).max(WEIGHT_MIN);
        for &peer in peers {
            cx.send(peer, Part { model: self.model.clone(), weight: self.weight });
        }
    }

    fn take(&mut self, cx: &Context<Self>, from: DeviceId, part: Part) {
        self.received.push((from, part));
        if !cx.settings().pace.is_periodic() || cx.now() >= cx.settings().pace.end(cx) {
            self.add_up();
        }
    }

    fn add_up(&mut self) {
        let mut parts = std::mem::take(&mut self.received);
        if !parts.is_empty() {
            parts.sort_by_key(|it| it.0);
            let others = parts.iter().map(|(_, it)| (it.weight, &it.model));
            self.model =
                Model::weighted_mean([(self.weight, &self.model)].into_iter().chain(others));
            self.weight += parts.iter().map(|it| it.1.weight).sum::<f64>();
        }
    }
}

/// Keeps the rate of a device that never hears anything finite.
const WEIGHT_MIN: f64 = 1e-20;

impl Device for PushSum {
    type Settings = Settings;
    type Message = Part;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        let plan = settings.pace.plan(outline)?;
        let is_idle = settings.peers.is_some() && !settings.pace.is_periodic();
        refuse(
            &[("peers", is_idle)],
            "at an encounter a device sends to the one that it meets; remove it, or set algorithm.period_seconds",
        )?;
        Ok(plan)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), weight: 1.0, received: Vec::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            self.train_and_push(cx, &[encounter.peer]);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if !cx.settings().pace.tick(cx, tag) {
            return self.add_up();
        }
        let peers = some_neighbours(cx, cx.settings().peers.map_or(usize::MAX, |it| it as usize));
        self.train_and_push(cx, &peers);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, part: Part) {
        self.take(cx, from, part);
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, _: DeviceId, part: Part) {
        self.take(cx, cx.id(), part);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
