//! The scenario's `training` section.

use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Augmentation, ClassWeights, Loss, Optimizer};

/// How a device trains each time its algorithm says so. Optimizers are PyTorch's.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Training {
    /// The update rule.
    pub optimizer: OptimizerName,
    /// The step size: 0.1 by default, but 0.001 for `adam` and `adamw` and 1 for `adadelta`.
    #[schemars(range(min = 0, max = 1e30))]
    pub learning_rate: Option<f64>,
    /// The samples in one step, or `"full"` for all of the device's.
    pub batch_size: BatchSize,
    /// Passes over the device's samples in one training; 1 unless `steps` is set.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub epochs: Option<u32>,
    /// Batches in one training, in place of `epochs`.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub steps: Option<u32>,
    /// What is minimised: by default `cross_entropy` for labels and `mse` for numbers.
    pub loss: Option<Loss>,
    /// The share of each target that is spread evenly over all labels.
    #[schemars(range(min = 0, max = 1))]
    pub label_smoothing: Option<f64>,
    /// How much each label counts, or `"balanced"`. In `binary_cross_entropy`, how much each output's
    /// positive samples do.
    pub class_weights: Option<ClassWeights>,
    /// What is done to each image, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub augmentation: Vec<Augmentation>,
    /// The share of the velocity that a step keeps: 0.9 for `momentum`, and 0 for `sgd` by default.
    #[schemars(range(min = 0), extend("exclusiveMaximum" = 1))]
    pub momentum: Option<f64>,
    /// Whether momentum is Nesterov's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nesterov: bool,
    /// The decay of Adam's two moments; `[0.9, 0.999]` by default.
    pub betas: Option<[f64; 2]>,
    /// The decay of Adadelta's running means; 0.9 by default.
    #[schemars(range(min = 0, max = 1))]
    pub rho: Option<f64>,
    /// Keeps a denominator from zero: by default 1e-8 in Adam and 1e-6 in Adadelta.
    #[schemars(range(min = 1e-30, max = 1))]
    pub epsilon: Option<f64>,
    /// The L2 penalty: 0 by default, but 0.01 for `adamw`.
    #[schemars(range(min = 0, max = 1e30))]
    pub weight_decay: Option<f64>,
    /// A longer gradient is scaled down to this Euclidean norm.
    #[schemars(range(min = 1e-30, max = 1e30))]
    pub clip_norm: Option<f64>,
    /// How the rate falls with the epochs that a model has been trained for, on any device. With
    /// `steps`, an epoch is a pass over as many samples as the mean device has.
    pub schedule: Option<Schedule>,
    /// How the batch size grows with those epochs.
    pub batch_growth: Option<BatchGrowth>,
    /// What becomes of the optimizer's state between one training of a device and its next.
    #[serde(skip_serializing_if = "KeptState::is_auto")]
    pub optimizer_state: KeptState,
    /// Layers or tensors that do not train, by PyTorch name, such as `"0"` or `"2.weight"`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frozen_layers: Vec<String>,
    /// Layers or tensors that each device trains for itself, and never sends. The devices' own models are then scored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private_layers: Vec<String>,
}

/// An update rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OptimizerName {
    /// Stochastic gradient descent.
    #[default]
    Sgd,
    /// SGD with momentum.
    Momentum,
    /// Adam.
    Adam,
    /// Adam with decoupled weight decay.
    AdamW,
    /// Adadelta.
    Adadelta,
}

/// The samples in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum BatchSize {
    /// This many, or all if there are fewer.
    Samples(#[schemars(range(min = 1))] u32),
    /// All.
    Full(FullBatch),
}

/// The word for a batch of all samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FullBatch {
    /// All of the device's samples.
    Full,
}

impl BatchSize {
    /// The samples of a whole batch, for a device that has so many.
    pub fn of(self, samples: usize) -> usize {
        match self {
            Self::Samples(size) => size as usize,
            Self::Full(_) => samples,
        }
    }
}

impl Default for BatchSize {
    fn default() -> Self {
        Self::Samples(32)
    }
}

/// A falling learning rate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Schedule {
    /// Multiplies the rate every so many epochs, as PyTorch's `StepLR`.
    #[non_exhaustive]
    Step {
        /// The epochs between two changes.
        #[schemars(range(min = 1))]
        every_epochs: u32,
        /// What each change multiplies the rate by.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        factor: f64,
    },
    /// Follows half a cosine wave down, as PyTorch's `CosineAnnealingLR`, and then stays there.
    #[non_exhaustive]
    Cosine {
        /// The epochs until the lowest rate.
        #[schemars(range(min = 1))]
        epochs: u32,
        /// The lowest rate.
        #[serde(default)]
        #[schemars(range(min = 0, max = 1e30))]
        final_learning_rate: f64,
    },
}

/// A growing batch size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BatchGrowth {
    /// The epochs between two changes.
    #[schemars(range(min = 1))]
    pub every_epochs: u32,
    /// What each change multiplies the size by.
    #[schemars(extend("exclusiveMinimum" = 1))]
    pub factor: f64,
    /// The largest size; by default all of the device's samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max: Option<u32>,
}

/// What becomes of an optimizer's velocity or moments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum KeptState {
    /// As in the algorithm's paper: `reset` in `fedavg` and `decentralized-fedavg`, and `keep`
    /// in the others and in your own. A device sees the one that holds.
    #[default]
    Auto,
    /// Each training starts from zeros.
    Reset,
    /// The device keeps it. It is never sent.
    Keep,
}

impl KeptState {
    fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

impl Training {
    /// The learning rate before any schedule.
    pub fn rate(&self) -> f64 {
        self.learning_rate.unwrap_or(match self.optimizer {
            OptimizerName::Sgd | OptimizerName::Momentum => 0.1,
            OptimizerName::Adam | OptimizerName::AdamW => 0.001,
            OptimizerName::Adadelta => 1.0,
        })
    }

    pub(crate) fn decay(&self) -> f64 {
        self.weight_decay.unwrap_or(if self.optimizer == OptimizerName::AdamW { 0.01 } else { 0.0 })
    }

    /// The optimizer with its defaults filled in.
    pub fn update_rule(&self) -> Optimizer {
        let or = |setting: Option<f64>, default: f64| setting.unwrap_or(default) as f32;
        match self.optimizer {
            OptimizerName::Sgd if or(self.momentum, 0.0) == 0.0 => Optimizer::Sgd,
            OptimizerName::Sgd | OptimizerName::Momentum => {
                Optimizer::Momentum { momentum: or(self.momentum, 0.9), nesterov: self.nesterov }
            }
            OptimizerName::Adam | OptimizerName::AdamW => {
                let [beta1, beta2] = self.betas.unwrap_or([0.9, 0.999]).map(|beta| beta as f32);
                let decoupled = self.optimizer == OptimizerName::AdamW;
                Optimizer::Adam { beta1, beta2, epsilon: or(self.epsilon, 1e-8), decoupled }
            }
            OptimizerName::Adadelta => {
                Optimizer::Adadelta { rho: or(self.rho, 0.9), epsilon: or(self.epsilon, 1e-6) }
            }
        }
    }

    /// Settles `optimizer_state` with what the algorithm does by `default`, for devices that have
    /// at most so many samples.
    ///
    /// # Errors
    /// A message that begins with the key at fault, if momentum could then never act.
    #[doc(hidden)]
    pub fn settle_state(
        &mut self,
        default: KeptState,
        samples_max: usize,
    ) -> Result<(), Diagnostic> {
        if self.optimizer_state == KeptState::Auto {
            self.optimizer_state =
                if default == KeptState::Reset { default } else { KeptState::Keep };
        }
        let is_one_step = self.steps_on(samples_max) == 1;
        let needs_history = match self.update_rule() {
            Optimizer::Momentum { momentum, .. } => momentum > 0.0,
            _ => self.betas.is_some(),
        };
        if self.optimizer_state == KeptState::Reset && is_one_step && needs_history {
            return Err(diagnostic!(
                "training.optimizer_state" => "each training is one step from a state that is \
                 reset, so momentum would do nothing"; "set it to \"keep\", or train for more steps"
            ));
        }
        Ok(())
    }

    /// The first key that is set although it matters only to [`Context::train`](crate::Context::train)
    /// and not to a bare gradient. An algorithm that never trains refuses such a key in its plan.
    #[doc(hidden)]
    pub fn key_that_needs_training(&self) -> Option<&'static str> {
        let keys = [
            ("optimizer", self.update_rule() != Optimizer::Sgd),
            ("epochs", self.epochs.is_some_and(|epochs| epochs != 1)),
            ("steps", self.steps.is_some_and(|steps| steps != 1)),
            ("weight_decay", self.decay() != 0.0),
            ("clip_norm", self.clip_norm.is_some()),
            ("schedule", self.schedule.is_some()),
            ("batch_growth", self.batch_growth.is_some()),
        ];
        keys.into_iter().find_map(|(key, set)| set.then_some(key))
    }

    /// Refuses settings that contradict each other or would do nothing, and fills in the defaults
    /// that depend on others. Tokens count as labels.
    #[doc(hidden)]
    pub fn resolve(&mut self, has_labels: bool) -> Result<(), Diagnostic> {
        let rule = self.update_rule();
        let has_velocity = matches!(rule, Optimizer::Momentum { .. });
        let is_adam = matches!(rule, Optimizer::Adam { .. });
        let is_adadelta = matches!(rule, Optimizer::Adadelta { .. });
        let bad_beta =
            self.betas.iter().flatten().any(|&beta| !(0.0..1.0).contains(&(beta as f32)));
        let start = match self.batch_size {
            BatchSize::Samples(size) => size,
            BatchSize::Full(_) => u32::MAX,
        };
        let faults = [
            (
                self.momentum.is_some() && (is_adam || is_adadelta),
                "momentum",
                "applies only to the optimizers sgd and momentum; remove it",
            ),
            (
                self.nesterov && !has_velocity,
                "nesterov",
                "needs momentum; set \"optimizer\": \"momentum\", or remove it",
            ),
            (
                self.betas.is_some() && !is_adam,
                "betas",
                "applies only to the optimizers adam and adamw; remove it",
            ),
            (bad_beta, "betas", "each must be at least 0 and below 1, as in [0.9, 0.999]"),
            (
                self.rho.is_some() && !is_adadelta,
                "rho",
                "applies only to the optimizer adadelta; remove it",
            ),
            (
                self.epsilon.is_some() && !is_adam && !is_adadelta,
                "epsilon",
                "applies only to the optimizers adam, adamw and adadelta; remove it",
            ),
            (
                self.optimizer_state == KeptState::Keep && rule == Optimizer::Sgd,
                "optimizer_state",
                "plain sgd has no state to keep; choose another optimizer, or remove it",
            ),
            (
                self.epochs.is_some() && self.steps.is_some(),
                "steps",
                "stands in place of epochs; remove one of the two",
            ),
            (
                self.batch_growth.is_some_and(|growth| growth.max.unwrap_or(u32::MAX) <= start),
                "batch_growth",
                "the batch size has no room to grow; start with a smaller batch_size",
            ),
        ];
        if let Some((_, key, problem)) = faults.into_iter().find(|(found, ..)| *found) {
            return Err(Diagnostic::from(problem).at_key(key).within("training"));
        }
        self.learning_rate = Some(self.rate());
        self.weight_decay = Some(self.decay());
        self.loss.get_or_insert(if has_labels { Loss::CrossEntropy } else { Loss::Mse });
        self.epochs = self.epochs.or(self.steps.is_none().then_some(1));
        Ok(())
    }
}
