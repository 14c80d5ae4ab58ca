//! Stochastic gradient tracking (Pu and Nedić, 2021). The update was checked against `gradient_tracking.py` of DISROPT.
//!
//! ```text
//! each round:  i ◄── θ and y ──► every neighbour j
//! θ′ = Σ wij θj − ηy        y′ = Σ wij yj + g(θ′) − g(θ), from y = g(θ)
//! ```
//!
//! The mean of all y stays that of the latest gradients, so unlike data do not pull the devices apart. That holds
//! while both ends of a link count it in the same rounds; a link that closes between their messages leaves a bias.

use device_api::{Context, DeviceId, Model, Outline, Stepper, Tensor};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lock_step::{Heard, LockStep, Mixing, mix};
use crate::{Rounds, unsuited};

/// In lock step, each device averages with its neighbours, and steps along its estimate of everybody's gradient.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// When it acts.
    #[serde(flatten)]
    pub pace: Rounds,
}

#[derive(Serialize)]
pub struct Content {
    model: Model,
    tracker: Tensor,
}

#[derive(Serialize)]
pub struct GradientTracking {
    model: Model,
    /// y.
    tracker: Tensor,
    /// The last, once there is one.
    gradient: Option<Tensor>,
    optimizer: Stepper,
    #[serde(skip)]
    epochs: f64,
}

impl Mixing for GradientTracking {
    type Settings = Settings;
    type Content = Content;

    fn pace(settings: &Settings) -> Rounds {
        settings.pace
    }

    fn check(outline: &Outline) -> Result<(), Diagnostic> {
        unsuited::refuse_longer_trainings(outline)?;
        unsuited::refuse_rules(
            outline,
            "only the plain one keeps the sum that gradient tracking rests on",
        )
    }

    fn new(cx: &mut Context<LockStep<Self>>) -> Self {
        let model = cx.initial_model();
        Self {
            tracker: model.filled_like(0.0).as_state(),
            model,
            gradient: None,
            optimizer: Stepper::default(),
            epochs: 0.0,
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }

    fn begin(&mut self, cx: &mut Context<LockStep<Self>>) {
        let gradient = cx.gradient(&self.model);
        let change =
            self.gradient.as_ref().map_or_else(|| gradient.clone(), |last| &gradient - last);
        (self.tracker, self.gradient) =
            ((&self.tracker + &change.as_state()).as_state(), Some(gradient));
    }

    fn content_for(&mut self, _: DeviceId) -> Content {
        Content { model: self.model.clone(), tracker: self.tracker.clone() }
    }

    fn end(&mut self, cx: &mut Context<LockStep<Self>>, round: u64, heard: &[Heard<Content>]) {
        let mixed = mix(heard.iter().map(|it| (it.weight, &it.content.model)), &self.model);
        let direction = self
            .gradient
            .iter()
            .fold(self.tracker.as_update(), |it, last| it.with_statistics_of(last));
        self.model = cx.apply_gradient(&mut self.optimizer, &mixed, &direction, self.epochs);
        let samples = cx.samples().len();
        self.epochs += cx.training().batch_at(samples, self.epochs) as f64 / samples.max(1) as f64;
        let current = heard.iter().filter(|it| it.round == round);
        self.tracker = mix(current.map(|it| (it.weight, &it.content.tracker)), &self.tracker);
    }
}
