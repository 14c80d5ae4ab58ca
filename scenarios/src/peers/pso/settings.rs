//! A swarm's settings.

use device_api::{BatchSize, OptimizerName, Outline, Plan, Server, Training};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::coefficient::Coefficient;
use crate::{Pace, refuse};

/// What a device of the variant `master` reads for itself.
const DEVICE_KEYS: &[&str] = &[
    "algorithm.inertia",
    "algorithm.cognitive",
    "algorithm.social",
    "algorithm.random_factors",
    "algorithm.gradient_rate",
    "algorithm.local_steps",
    "algorithm.server_fraction",
    "training.batch_size",
];

/// Devices hold particles that start from their own random weights, and pass on the best they know.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How the particles move, and who tells them the best.
    pub variant: Variant,
    /// ω, the share of the velocity that a step keeps.
    pub inertia: Coefficient,
    /// α, the pull towards the particle's own best.
    pub cognitive: Coefficient,
    /// β, the pull towards the best that it has heard of.
    pub social: Coefficient,
    /// Whether r₁ and r₂ are drawn for each element, or are 1.
    pub random_factors: bool,
    /// For all but `plain`: η, the pull down the gradient; by default `training.learning_rate`,
    /// without its schedule. With 0, the swarm step computes no gradient.
    pub gradient_rate: Option<Coefficient>,
    /// For `multi`: the particles on each device; 4 by default.
    #[schemars(range(min = 1, max = 1000))]
    pub particles: Option<u32>,
    /// For `multi` and `master`: the swarm steps that a device takes before the refinement; 3 by
    /// default.
    #[schemars(range(min = 1, max = 1000))]
    pub local_steps: Option<u32>,
    /// For `master`: the share of each device's samples that the server gets in its place; 0.1 by
    /// default.
    #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    pub server_fraction: Option<f64>,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            variant: Variant::Plain,
            inertia: 0.7.into(),
            cognitive: 1.4.into(),
            social: 1.4.into(),
            random_factors: true,
            gradient_rate: None,
            particles: None,
            local_steps: None,
            server_fraction: None,
            pace: Pace::default(),
        }
    }
}

/// How particles move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    /// By the swarm alone: η = 0.
    Plain,
    /// Also down the gradient of one batch.
    Gradient,
    /// By the scenario's training, and then by the swarm step.
    Hybrid,
    /// Several particles a device take several steps, and the scenario's training refines the best.
    Multi,
    /// A server picks the best of the pbests and its last choice, refines it with Adam, and
    /// broadcasts it. It leads 100 rounds by default, each as soon as the last has ended unless
    /// there is a period.
    Master,
}

impl Settings {
    pub(super) fn plan(&self, outline: &Outline) -> Result<Plan, Diagnostic> {
        self.check(outline)?;
        let plan = match (self.variant, self.pace.period_seconds) {
            (Variant::Master, None) => Plan::default().with_rounds(self.pace.rounds.unwrap_or(100)),
            _ => self.pace.plan(outline)?,
        };
        // From one shared start, a swarm would never move.
        let plan = plan.with_independent_starts();
        Ok(match self.variant {
            Variant::Master => plan.with_server(Server::WithoutData).with_group_keys(DEVICE_KEYS),
            _ => plan,
        })
    }

    /// The swarm steps for each best that a device hears of.
    pub(super) fn local_steps(&self) -> u32 {
        self.local_steps.unwrap_or(if self.repeats_steps() { 3 } else { 1 })
    }

    fn repeats_steps(&self) -> bool {
        matches!(self.variant, Variant::Multi | Variant::Master)
    }

    pub(super) fn descends(&self) -> bool {
        self.variant != Variant::Plain && self.gradient_rate != Some(0.0.into())
    }

    /// For the variants that never train: a key of `training` that their steps do not read.
    fn idle_key(&self, training: &Training) -> Option<&'static str> {
        let has_own_rate = !self.descends() || self.gradient_rate.is_some();
        let keys = [
            ("learning_rate", has_own_rate && training.rate() != Training::default().rate()),
            ("batch_size", !self.descends() && training.batch_size != BatchSize::default()),
            (
                "augmentation",
                !self.descends() && training.augmentation.iter().any(|it| it.is_random()),
            ),
        ];
        training
            .key_that_needs_training()
            .or(keys.into_iter().find_map(|(key, is)| is.then_some(key)))
    }

    fn check(&self, outline: &Outline) -> Result<(), Diagnostic> {
        let training = &outline.training;
        let trains = !matches!(self.variant, Variant::Plain | Variant::Gradient);
        if let Some(key) = self.idle_key(training).filter(|_| !trains) {
            return Err(diagnostic!(
                "training.{key}" => "particles move by their own rule, so this would do nothing";
                "remove it"
            ));
        }
        refuse(
            &[("gradient_rate", self.gradient_rate.is_some() && self.variant == Variant::Plain)],
            "the variant plain computes no gradient; remove it, or use \"gradient\"",
        )?;
        refuse(
            &[("particles", self.particles.is_some() && self.variant != Variant::Multi)],
            "applies only to the variant multi; remove it",
        )?;
        refuse(
            &[("local_steps", self.local_steps.is_some() && !self.repeats_steps())],
            "applies only to the variants multi and master; remove it",
        )?;
        if self.variant != Variant::Master {
            let key = ("server_fraction", self.server_fraction.is_some());
            return refuse(&[key], "applies only to the variant master; remove it");
        }
        let is_adam = matches!(training.optimizer, OptimizerName::Adam | OptimizerName::AdamW);
        if !is_adam && training.update_rule() != device_api::Optimizer::Sgd {
            return Err(diagnostic!(
                "training.optimizer" => "the server refines with Adam"; "use \"adam\""
            ));
        }
        Ok(())
    }
}
