//! The scenario's `initial_weights` and `pretrain` sections.

use std::path::PathBuf;

use device_api::TrainOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the initial weights come from.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InitialWeights {
    /// A safetensors file with the `state_dict` of the matching PyTorch model, or an `.h5` file of Keras.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "path"))]
    pub path: Option<PathBuf>,
    /// Whether each device draws weights of its own; by default only if the algorithm needs that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub independent: Option<bool>,
    /// Whose way of drawing them to follow.
    #[serde(skip_serializing_if = "Scheme::is_default")]
    pub scheme: Scheme,
}

/// How dense layers and convolutions start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    /// Weights and biases are uniform in ±1/√(fan in).
    #[default]
    PyTorch,
    /// Weights are uniform in ±√(6 / (fan in + fan out)), and biases are zero. All devices share them.
    Keras,
}

impl Scheme {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// Training of the shared initial model, with the optimizer of `training`. Its `frozen_layers`
/// train here, and are frozen afterwards.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pretrain {
    /// The share of the training samples to set aside for it.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    pub fraction: f64,
    /// Passes over them.
    #[serde(default = "one_epoch")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: u32,
    /// By default that of `training`, with its schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1e30))]
    pub learning_rate: Option<f64>,
    /// By default that of `training`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub batch_size: Option<u32>,
}

fn one_epoch() -> u32 {
    1
}

impl Pretrain {
    pub fn options(&self) -> TrainOptions {
        let options = TrainOptions::default().epochs(self.epochs);
        let options = self.learning_rate.into_iter().fold(options, TrainOptions::learning_rate);
        self.batch_size.into_iter().fold(options, TrainOptions::batch_size)
    }
}
