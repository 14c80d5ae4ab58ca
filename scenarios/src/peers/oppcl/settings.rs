//! OppCL's settings.

use device_api::Outline;
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gate::Gate;
use crate::Pace;

/// Each device has its neighbours train its model towards its own goal labels.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Which neighbours a device learns from, and how.
    pub strategy: Strategy,
    /// How all but `greedy` compare Q, uniform over the goal labels, with P, the
    /// neighbour's label distribution; `overlap` by default.
    pub gate: Option<Gate>,
    /// The least overlap, 0.2 by default, or the greatest divergence, 0.5 by default.
    #[schemars(range(min = 0, max = 1))]
    pub threshold: Option<f64>,
    /// The most rounds with one neighbour in one encounter.
    #[schemars(range(min = 1))]
    pub max_rounds: u32,
    /// What a neighbour sends back.
    pub reply: Reply,
    /// For `momentum` and `replay`: ρ, the factor on the remembered changes; 1 by default.
    #[schemars(range(min = 0, max = 1e6))]
    pub apply_rate: Option<f64>,
    /// For `replay`: what the weight of each remembered change is multiplied by after an encounter;
    /// 0.998 by default.
    #[schemars(range(min = 0, max = 1))]
    pub fading: Option<f64>,
    /// For `momentum`: whether all steps shrink as the model leaves its start θ₀, by the least value
    /// so far of sigmoid(κ(φ − ‖θ − θ₀‖)); by default only if `kappa` or `offset` is set.
    pub decay: Option<bool>,
    /// κ, the steepness of that decay; 7 by default.
    #[schemars(range(min = 0, max = 1e6))]
    pub kappa: Option<f64>,
    /// φ, the distance at which it halves the steps; 0.96 by default, as in the authors' simulator.
    #[schemars(range(min = 0, max = 1e30))]
    pub offset: Option<f64>,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            strategy: Strategy::Similar,
            gate: None,
            threshold: None,
            max_rounds: 1,
            reply: Reply::Model,
            apply_rate: None,
            fading: None,
            decay: None,
            kappa: None,
            offset: None,
            pace: Pace::default(),
        }
    }
}

/// Which neighbours a device learns from, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// All.
    Greedy,
    /// Those whose labels pass the gate.
    Similar,
    /// The same, but it remembers each label set's change to its model, and replays their mean.
    Momentum,
    /// Swarm's gradient replay: it replays their sum, each weighted by its likeness to the goal.
    Replay,
}

/// What a neighbour makes of a learner's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The model after the scenario's training, with a fresh optimizer.
    Model,
    /// The gradient of one batch, which the learner's own optimizer applies.
    Gradient,
}

impl Settings {
    pub(super) fn decays(&self) -> bool {
        // No distance suits every model and start, so only one that was asked for stops learning.
        self.decay.unwrap_or(self.kappa.or(self.offset).is_some())
    }

    pub(super) fn apply_rate(&self) -> f64 {
        self.apply_rate.unwrap_or(1.0)
    }

    pub(super) fn check(&self, outline: &Outline) -> Result<(), Diagnostic> {
        let gate = [("threshold", self.threshold.is_some()), ("gate", self.gate.is_some())];
        let decay = [("kappa", self.kappa.is_some()), ("offset", self.offset.is_some())];
        if self.strategy == Strategy::Greedy {
            crate::refuse(&gate, "the strategy greedy has no gate; remove it, or use \"similar\"")?;
        } else if !outline.has_labels {
            let problem = "it compares labels, and this data set has none; use \"greedy\"";
            return Err(Diagnostic::from(problem).at_key("algorithm.strategy"));
        }
        let remembers = matches!(self.strategy, Strategy::Momentum | Strategy::Replay);
        crate::refuse(
            &[("apply_rate", self.apply_rate.is_some() && !remembers)],
            "applies only to the strategies momentum and replay; remove it",
        )?;
        crate::refuse(
            &[("fading", self.fading.is_some() && self.strategy != Strategy::Replay)],
            "applies only to the strategy replay; remove it",
        )?;
        let takes_several_steps = outline.training.steps_on(outline.largest_share) > 1;
        crate::refuse(
            &[("reply", self.reply == Reply::Gradient && takes_several_steps)],
            "a gradient is one step; set training.steps to 1, or use \"model\"",
        )?;
        if self.strategy != Strategy::Momentum {
            let keys = [decay[0], decay[1], ("decay", self.decay.is_some())];
            crate::refuse(&keys, "applies only to the strategy momentum; remove it")?;
        } else if !self.decays() {
            crate::refuse(&decay, "shapes the decay, which is switched off; remove it")?;
        }
        Ok(())
    }
}
