//! Server optimizers: momentum (Hsu, Qi and Brown, 2019), Adam and Yogi (Reddi et al., 2021).
//!
//! ```text
//! momentum:    m ← βm + Δ                θ ← θ + ηm
//! adam, yogi:  m ← β₁m + (1 − β₁)Δ       θ ← θ + ηm / (√v + τ), from v = τ²
//! adam:        v ← β₂v + (1 − β₂)Δ²
//! yogi:        v ← v − (1 − β₂)Δ² sign(v − Δ²)
//! ```
//!
//! As in that paper, and unlike PyTorch's Adam, there is no bias correction.

use device_api::{Model, Tensor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the server applies the mean change Δ.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum ServerOptimizer {
    /// Adds a multiple of it.
    Sgd {
        /// The multiple.
        #[schemars(range(min = 0, max = 1e30))]
        learning_rate: f64,
    },
    /// FedAvgM.
    Momentum(Momentum),
    /// FedAdam.
    Adam(Adaptive),
    /// FedYogi.
    Yogi(Adaptive),
}

/// The settings of FedAvgM.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Momentum {
    /// η, the step size.
    #[schemars(range(min = 0, max = 1e30))]
    pub learning_rate: f64,
    /// β, the share of the velocity that a round keeps.
    #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
    pub momentum: f64,
}

impl Default for Momentum {
    fn default() -> Self {
        Self { learning_rate: 1.0, momentum: 0.9 }
    }
}

/// The settings of FedAdam and FedYogi.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Adaptive {
    /// η, the step size.
    #[schemars(range(min = 0, max = 1e30))]
    pub learning_rate: f64,
    /// β₁ and β₂, the decays of the first moment and of the second.
    #[schemars(extend("items" = { "type": "number", "minimum": 0, "exclusiveMaximum": 1 }))]
    pub betas: [f64; 2],
    /// τ, which is added to the denominator. The smaller, the more the steps adapt.
    #[schemars(range(min = 1e-15, max = 1e15))]
    pub epsilon: f64,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self { learning_rate: 0.01, betas: [0.9, 0.99], epsilon: 1e-3 }
    }
}

/// A server optimizer's state.
#[derive(Default, Serialize)]
pub(super) struct Moments {
    #[serde(skip_serializing_if = "Option::is_none")]
    first_moment: Option<Tensor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_moment: Option<Tensor>,
}

impl Moments {
    /// `model` after one step along `change`, with the running statistics that led to that.
    pub fn step(&mut self, optimizer: ServerOptimizer, model: &Model, change: &Tensor) -> Model {
        let (rate, direction) = match optimizer {
            ServerOptimizer::Sgd { learning_rate } => (learning_rate, change.clone()),
            ServerOptimizer::Momentum(Momentum { learning_rate, momentum }) => {
                (learning_rate, self.advance_first(momentum, 1.0, change))
            }
            ServerOptimizer::Adam(rule) | ServerOptimizer::Yogi(rule) => {
                let first = self.advance_first(rule.betas[0], 1.0 - rule.betas[0], change);
                let is_yogi = matches!(optimizer, ServerOptimizer::Yogi(_));
                let second = self.advance_second(rule, is_yogi, change);
                (rule.learning_rate, &first / &(&second.sqrt() + rule.epsilon as f32))
            }
        };
        Model::combine([(1.0, model), (rate as f32, &direction)]).with_statistics_of(change)
    }

    fn advance_first(&mut self, kept: f64, added: f64, change: &Tensor) -> Tensor {
        let old = self.first_moment.iter().map(|old| (kept as f32, old));
        let new = Tensor::combine(old.chain([(added as f32, change)]));
        self.first_moment.insert(new).clone()
    }

    fn advance_second(&mut self, rule: Adaptive, is_yogi: bool, change: &Tensor) -> Tensor {
        let start = || change.filled_like((rule.epsilon * rule.epsilon) as f32);
        let (old, square) = (self.second_moment.take().unwrap_or_else(start), change * change);
        let excess = &old - &square;
        let fall = if is_yogi { &square * &excess.sign() } else { excess };
        let new = Tensor::combine([(1.0, &old), ((rule.betas[1] - 1.0) as f32, &fall)]);
        self.second_moment.insert(new).clone()
    }
}
