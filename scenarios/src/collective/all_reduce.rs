//! Synchronous data-parallel SGD, with the all-reduces of Patarasuk and Yuan (2009) for the ring,
//! and of Thakur, Rabenseifner and Gropp (2005) for the butterfly.
//!
//! ```text
//! each step:  i ── chunks of Σ ni ∇i so far ──► j     reduce
//!             i ── chunks of the whole sum  ──► j     gather
//! every device: θ ← step(θ, Σ ni ∇i / Σ ni), with ni samples in its batch
//! ```
//!
//! An epoch lasts until the largest share is used up, and smaller shares add nothing to its last
//! steps. Each connected component is a team of its own. A team waits for a member that is off, and
//! stops for good if one is gone, as in MPI.

use std::rc::Rc;

use device_api::{
    Context, Device, DeviceId, KeptState, Model, Outline, Plan, Samples, Stepper, Time,
};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use super::reduction::{Pattern, Reduction, Tally, Transfer};
use super::routing::{Routed, route};

/// All devices take every step together, with the mean of their gradients.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times the scenario's training is done.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// How the gradients are summed.
    pub pattern: Pattern,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 10, pattern: Pattern::default() }
    }
}

/// A member of a team.
#[derive(Serialize)]
pub struct AllReduce {
    model: Model,
    #[serde(flatten)]
    progress: Progress,
    optimizer: Stepper,
    /// Its samples in this epoch's order.
    #[serde(skip)]
    samples: Samples,
    #[serde(skip)]
    team: Rc<[DeviceId]>,
    #[serde(skip)]
    reduction: Reduction,
}

impl AllReduce {
    fn go_on(&mut self, cx: &mut Context<Self>) {
        let send = |cx: &mut Context<Self>, rank: usize, sums| route(cx, self.team[rank], sums);
        let Some((mean, tally)) = self.reduction.advance(cx, send) else { return };
        if tally.samples > 0 {
            let epochs = self.progress.epochs as f64;
            self.model = cx.apply_gradient(&mut self.optimizer, &self.model, &mean, epochs);
        }
        if self.progress.advance(cx.training(), !tally.has_more) {
            cx.end_round();
            if cx.training().optimizer_state == KeptState::Reset {
                self.optimizer = Stepper::default();
            }
        }
        if self.progress.rounds < cx.settings().rounds {
            // In a hook of its own, since a round that this hook ends would include its work.
            cx.set_timer(Time::ZERO, 0);
        }
    }
}

impl Device for AllReduce {
    type Settings = Settings;
    type Message = Routed<Transfer>;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        if !outline.links_last {
            return Err(diagnostic!(
                "algorithm" => "all-reduce needs a static topology";
                "use one without redraw_seconds, such as {{ \"kind\": \"ring\", \"devices\": 8 }}"
            ));
        }
        crate::refuse_compression_momentum(outline)?;
        super::refuse_a_missing_device(outline)?;
        Ok(Plan::default().with_rounds(settings.rounds).with_one_training_schedule())
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let team = cx.component();
        let rank = team.partition_point(|&member| member < cx.id());
        Self {
            model: cx.initial_model(),
            progress: Progress::default(),
            optimizer: Stepper::default(),
            samples: cx.samples(),
            reduction: Reduction::new(cx.settings().pattern, team.len(), rank),
            team,
        }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.set_timer(Time::ZERO, 0);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        if self.progress.begins_epoch() {
            self.samples = self.samples.shuffled(&mut cx.random());
        }
        let positions = self.progress.batch(cx.training(), self.samples.len());
        let has_more = positions.end < self.samples.len();
        let batch = self.samples.range(positions);
        let sum = &cx.gradient_on(&self.model, &batch) * batch.len() as f32;
        self.reduction.begin(&sum, Tally { samples: batch.len(), has_more });
        self.go_on(cx);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Self::Message) {
        if let Some(transfer) = message.open(cx) {
            self.reduction.take(transfer);
            self.go_on(cx);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
