//! Decentralized parallel SGD (Lian, Zhang, Zhang, Hsieh, Zhang and Liu, 2017).
//!
//! ```text
//! each round:  i ◄── θ and the number of neighbours d ──► every neighbour j
//! θi ← train(Σ wij θj, own), with wij = 1 / (1 + max(di, dj)) and wii the rest
//! ```
//!
//! The paper takes the gradient before averaging, and notes that the order can be swapped, as it is here.

use device_api::{Context, DeviceId, Model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lock_step::{Heard, LockStep, Mixing, mix};
use crate::Rounds;

/// In lock step, each device averages its model with all its neighbours', and then trains.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// When it acts.
    #[serde(flatten)]
    pub pace: Rounds,
}

#[derive(Serialize)]
pub struct DPsgd {
    model: Model,
}

impl Mixing for DPsgd {
    type Settings = Settings;
    type Content = Model;

    fn pace(settings: &Settings) -> Rounds {
        settings.pace
    }

    fn new(cx: &mut Context<LockStep<Self>>) -> Self {
        Self { model: cx.initial_model() }
    }

    fn model(&self) -> &Model {
        &self.model
    }

    fn content_for(&mut self, _: DeviceId) -> Model {
        self.model.clone()
    }

    fn end(&mut self, cx: &mut Context<LockStep<Self>>, _: u64, heard: &[Heard<Model>]) {
        self.model = cx.train(&mix(heard.iter().map(|it| (it.weight, it.content)), &self.model));
    }
}
