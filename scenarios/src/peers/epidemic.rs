//! Epidemic Learning, in its local form (de Vos, Farhadkhani, Guerraoui, Kermarrec, Pires and Sharma, 2023).
//!
//! ```text
//! as a period begins:  θ ← train(θ, own)        i ── θ ──► s neighbours, drawn afresh
//! as it ends:          θ ← the mean of θ and all that came
//! ```
//!
//! Nobody waits. A model that is late counts in the period in which it arrives.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Model, Outline, Plan};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Pace;
use crate::reach::some_neighbours;

/// Each period a device trains, sends its model to a few random neighbours, and averages with all that came.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// s, how many neighbours it sends to.
    #[schemars(range(min = 1))]
    pub peers: u32,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

impl Default for Settings {
    fn default() -> Self {
        Self { peers: 3, pace: Pace::default() }
    }
}

#[derive(Serialize)]
pub struct Epidemic {
    model: Model,
    /// By sender, since float addition is not associative. The messages are recorded anyway.
    #[serde(skip)]
    received: BTreeMap<DeviceId, Model>,
}

impl Device for Epidemic {
    type Settings = Settings;
    type Message = Model;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        settings.pace.plan_by_clock(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), received: BTreeMap::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if cx.settings().pace.tick(cx, tag) {
            self.model = cx.train(&self.model);
            for peer in some_neighbours(cx, cx.settings().peers as usize) {
                cx.send(peer, self.model.clone());
            }
        } else if !self.received.is_empty() {
            self.model = Model::mean(
                [&self.model].into_iter().chain(std::mem::take(&mut self.received).values()),
            );
        }
    }

    fn on_message(&mut self, _: &mut Context<Self>, from: DeviceId, theirs: Model) {
        self.received.insert(from, theirs);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
